/* Bytes or text that grow at the end. Empty when zeroed; the owner calls buffer_free() or buffer_finish(). */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/compiler.h"

#include <stdarg.h>

typedef struct {
    char *data; /* NULL until something is added; then always followed by a NUL */
    size_t size, capacity;
} Buffer;

/* Borrowed bytes. */
typedef struct {
    const void *data;
    size_t size;
} Bytes;

/* Lengthens the buffer and returns the new, unset part. */
void *buffer_extend(Buffer *buffer, size_t size) ALLOCATES;
void buffer_truncate(Buffer *buffer, size_t size);
void buffer_append(Buffer *buffer, const void *data, size_t size);
void buffer_text(Buffer *buffer, const char *text);
void buffer_char(Buffer *buffer, char c);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vformat(Buffer *buffer, const char *format, va_list args) PRINTF_LIKE(2, 0);
Bytes buffer_bytes(const Buffer *buffer);
/* Moves the text into the arena and frees the buffer. */
char *buffer_finish(Buffer *buffer, Arena *arena) ALLOCATES;
void buffer_free(Buffer *buffer);
