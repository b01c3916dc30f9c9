/* Files and paths. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/text.h"

/* `path` as seen from `folder`; an absolute one is left alone. */
const char *path_join(Arena *arena, const char *folder, const char *path);
/* "." for a bare name. */
const char *path_folder(Arena *arena, const char *path);
const char *path_name(const char *path);
/* The name at the end of an address, without any query or fragment. */
const char *address_name(Arena *arena, const char *url);
/* Whether a relative path cannot lead out of the folder that it starts from. */
bool path_stays_inside(const char *path);

bool file_exists(const char *path);
bool file_is_folder(const char *path);
/* Reads a whole file of at most `limit` bytes, and puts a NUL after them. */
bool file_read(Arena *arena, const char *path, size_t limit, Bytes *out, Error *err);
/* For a file that is never changed, only replaced: a large one is mapped rather than copied. No NUL follows.
 */
bool file_view(Arena *arena, const char *path, Bytes *out, Error *err);
/* Writes aside and renames, making folders as needed: a reader sees the old file or the new, never a part. */
bool file_write(const char *path, Bytes content, Error *err);
/* The same for content in two parts. */
bool file_write_both(const char *path, Bytes first, Bytes second, Error *err);

/* The steps of that, for files that come in many parts or must appear together. `aside` is from file_aside().
 * After any failure the file is closed, and nothing is left there. */
typedef struct {
    const char *aside, *path;
    int file;
} AsideFile;

bool aside_open(const char *aside, const char *path, AsideFile *out, Error *err);
bool aside_add(const AsideFile *to, Bytes content, Error *err);
bool aside_close(const AsideFile *to, Error *err);
bool file_put_in_place(const char *aside, const char *path, Error *err);

/* Makes the folders that would hold this file. */
bool file_make_folders(const char *path, Error *err);
/* A name beside `path` that no other writer, on any machine, will choose. */
const char *file_aside(Arena *arena, const char *path);
bool file_is_aside(const char *path);
/* To a new file, which its owner may read, write and execute. */
bool file_copy(const char *from, const char *to, Error *err);

/* Enough of a file's status to tell that it has not been written to. */
typedef struct {
    uint64_t size, inode;
    int64_t modified_ns, changed_ns;
} FileStamp;

/* Fails for anything but a regular file. */
bool file_stamp(const char *path, FileStamp *out, Error *err);
bool file_stamp_equal(FileStamp a, FileStamp b);
