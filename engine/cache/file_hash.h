/* The hashes of input files, remembered so that a large file that has not changed is not read again.
 *
 * A file counts as unchanged if its size, its inode and both its change times are as they were. A write
 * within the same tick of the file system's clock would change none of them, so a hash is remembered only if
 * the file was already old when the hashing began. */
#pragma once

#include "engine/base/file.h"
#include "engine/cache/store.h"

typedef struct {
    const char *path;
    Hash hash;
    FileStamp stamp;
    bool settled; /* old enough that any write would change the stamp */
} HashedFile;

bool file_hash(const Store *store, const char *path, HashedFile *out, Error *err);
/* Whether the file still is, and all along was, as it was when hashed. */
bool file_is_unchanged(const HashedFile *file);
