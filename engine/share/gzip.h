/* Writing a gzip file quickly. It is one stream, as every unpacker reads, and holds no date. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/error.h"

typedef struct GzipFile GzipFile;

/* NULL on failure. */
GzipFile *gzip_create(Arena *arena, const char *path, Error *err);
/* A block that looks compressed already is stored as it is, so blocks should be some tens of kilobytes. */
bool gzip_write(GzipFile *file, Bytes block, Error *err);
bool gzip_close(GzipFile *file, Error *err);
