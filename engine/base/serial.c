#include "engine/base/serial.h"

#include "engine/base/huge_pages.h"

#include <math.h>
#include <string.h>

/* Seven bits to a byte, lowest first; the top bit says that more follow. */
void write_size(Writer *to, size_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_char(&to->bytes, (char)(value | 0x80));
    buffer_char(&to->bytes, (char)value);
}

ALWAYS_INLINE double canonical_number(double value)
{
    return isnan(value) ? (double)NAN : value + 0.0;
}

void write_number(Writer *to, double value)
{
    const double canonical = canonical_number(value);
    buffer_append(&to->bytes, &canonical, sizeof canonical);
}

void write_text(Writer *to, const char *text)
{
    const size_t size = text ? strlen(text) + 1 : 0;
    write_size(to, size);
    buffer_append(&to->bytes, text, size);
}

void write_names(Writer *to, Names names)
{
    write_size(to, names.count);
    for (size_t i = 0; i < names.count; i++)
        write_text(to, names.items[i]);
}

void write_hash(Writer *to, Hash hash)
{
    buffer_append(&to->bytes, &hash, sizeof hash);
}

void write_reference(Writer *to, Hash hash)
{
    write_hash(to, hash);
    buffer_append(&to->references, &hash, sizeof hash);
}

void write_array(Writer *to, const void *items, size_t count, size_t size)
{
    buffer_append(&to->bytes, items, count * size);
}

/* The bytes that bring an offset to the start of a number. */
static size_t padding(size_t offset)
{
    return -offset % sizeof(double);
}

VECTORIZED static void copy_canonical(const double *restrict from, size_t count, double *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = canonical_number(from[i]);
}

void write_doubles(Writer *to, const double *numbers, size_t count)
{
    buffer_append(&to->bytes, &(double){0}, padding(to->bytes.size));
    double *added = buffer_extend(&to->bytes, count * sizeof(double));
    huge_pages_supply(added, count * sizeof(double));
    copy_canonical(numbers, count, added);
}

void writer_free(Writer *to)
{
    buffer_free(&to->bytes);
    buffer_free(&to->references);
}

Hash writer_hash(Writer *to)
{
    const Hash hash = hash_bytes(buffer_bytes(&to->bytes));
    writer_free(to);
    return hash;
}

Reader reader_open(Arena *arena, Bytes bytes)
{
    const char *start = bytes.data;
    return (Reader){.arena = arena, .start = start, .at = start, .end = start + bytes.size};
}

Reader reader_borrowing(Arena *arena, Bytes bytes)
{
    Reader from = reader_open(arena, bytes);
    from.borrows = true;
    return from;
}

const void *read_in_place(Reader *from, size_t size)
{
    if (size > (size_t)(from->end - from->at)) {
        from->at = from->end;
        from->broken = true;
        return NULL;
    }
    from->at += size;
    return from->at - size;
}

static void read_into(Reader *from, void *out, size_t size)
{
    const void *bytes = read_in_place(from, size);
    if (bytes)
        memcpy(out, bytes, size);
    else
        memset(out, 0, size);
}

size_t read_size(Reader *from)
{
    size_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint8_t *byte = read_in_place(from, 1);
        value |= byte ? (size_t)(*byte & 0x7f) << shift : 0;
        if (!byte || *byte < 0x80)
            break;
    }
    return value;
}

size_t read_count(Reader *from)
{
    const size_t count = read_size(from);
    if (count <= (size_t)(from->end - from->at))
        return count;
    from->broken = true;
    return 0;
}

double read_number(Reader *from)
{
    double value;
    read_into(from, &value, sizeof value);
    return value;
}

const char *read_text(Reader *from)
{
    const size_t size = read_size(from);
    if (size == 0)
        return NULL;
    const char *text = read_in_place(from, size);
    if (!text || text[size - 1] != '\0') {
        from->broken = true;
        return "";
    }
    return from->borrows ? text : COPY(from->arena, char, text, size);
}

Names read_names(Reader *from)
{
    const size_t count = read_count(from);
    const char **items = NEW_UNSET(from->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = read_text(from);
    return (Names){items, count};
}

Hash read_hash(Reader *from)
{
    Hash hash;
    read_into(from, &hash, sizeof hash);
    return hash;
}

void *read_array(Reader *from, size_t count, size_t size)
{
    void *items = arena_unset(from->arena, count, size);
    read_into(from, items, count * size);
    return items;
}

const double *read_doubles(Reader *from, size_t count)
{
    read_in_place(from, padding((size_t)(from->at - from->start)));
    const bool in_place = from->borrows && padding((uintptr_t)from->at) == 0 &&
                          count <= (size_t)(from->end - from->at) / sizeof(double);
    return in_place ? read_in_place(from, count * sizeof(double)) : READ_ARRAY(from, double, count);
}
