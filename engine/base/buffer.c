#include "engine/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *buffer_extend(Buffer *buffer, size_t size)
{
    if (!buffer->data || size >= buffer->capacity - buffer->size) {
        buffer->capacity = buffer->size + buffer->size / 2 + size + 256;
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
    }
    char *added = buffer->data + buffer->size;
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return added;
}

void buffer_truncate(Buffer *buffer, size_t size)
{
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = '\0';
    }
}

void buffer_append(Buffer *buffer, const void *data, size_t size)
{
    void *added = buffer_extend(buffer, size);
    if (size)
        memcpy(added, data, size);
}

void buffer_text(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_char(Buffer *buffer, char c)
{
    *(char *)buffer_extend(buffer, 1) = c;
}

void buffer_vformat(Buffer *buffer, const char *format, va_list args)
{
    char short_text[256];
    va_list again;
    va_copy(again, args);
    const int length = vsnprintf(short_text, sizeof short_text, format, args);
    if (length >= (int)sizeof short_text)
        vsnprintf(buffer_extend(buffer, (size_t)length), (size_t)length + 1, format, again);
    else if (length >= 0)
        buffer_append(buffer, short_text, (size_t)length);
    va_end(again);
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buffer_vformat(buffer, format, args);
    va_end(args);
}

Bytes buffer_bytes(const Buffer *buffer)
{
    return (Bytes){buffer->data ? buffer->data : "", buffer->size};
}

char *buffer_finish(Buffer *buffer, Arena *arena)
{
    char *text = COPY(arena, char, buffer_bytes(buffer).data, buffer->size + 1);
    buffer_free(buffer);
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
