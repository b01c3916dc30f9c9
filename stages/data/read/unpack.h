/* Files that may be compressed, and ZIP archives. Both are known by their content, never by their names. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/text.h"

#define FILE_SIZE_LIMIT ((size_t)16 << 30)
#define UNPACKED_SIZE_LIMIT ((size_t)2 << 30)

/* A whole file, unpacked if it is gzip, bzip2, xz or zstd. The bytes are the caller's own, and a NUL follows
 * them. Errors about the content do not name the file: the caller adds that. */
bool unpack_file(Arena *arena, const char *path, Bytes *out, Error *err);
/* The same for bytes in memory, with a limit of the caller's. Bytes that are not compressed come back as they
 * are. */
bool unpack_bytes(Arena *arena, Bytes packed, size_t limit, Bytes *out, Error *err);

bool bytes_start_with(Bytes bytes, const char *magic);

bool is_zip(Bytes bytes);
/* The files in a ZIP archive, without folders. */
bool zip_names(Arena *arena, Bytes zip, Names *out, Error *err);
/* One of them, with a NUL after it. */
bool zip_member(Arena *arena, Bytes zip, const char *name, Bytes *out, Error *err);
