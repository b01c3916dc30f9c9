/* A row is a byte that gives the width of its values, the flags to a whole byte, and the values: as doubles
 * or, if all are small counts, in two bytes each. Nothing is aligned. */
#include "stages/numerics/packed_rows.h"

#include "engine/base/pool.h"

#include <string.h>

static size_t flag_words(size_t columns)
{
    return (columns + 63) / 64;
}

static size_t head_size(size_t columns)
{
    return 1 + (columns + 7) / 8;
}

Nonzeros nonzeros_new(Arena *arena, size_t columns)
{
    return (Nonzeros){columns, 0, NEW(arena, uint64_t, flag_words(columns)),
                      NEW_UNSET(arena, double, columns)};
}

void nonzeros_clear(Nonzeros *row)
{
    memset(row->flags, 0, flag_words(row->columns) * sizeof(uint64_t));
    row->count = 0;
}

/* The branches of each word of flags end the processor's own reading ahead. */
ALWAYS_INLINE void fetch_ahead(const double *cells)
{
    for (size_t line = 0; line < 64; line += 8)
        __builtin_prefetch(cells + 512 + line);
}

VECTORIZED void nonzeros_gather(Nonzeros *row, const double *cells)
{
    double *to = row->values;
    for (size_t first = 0; first < row->columns; first += 64) {
        const size_t count = row->columns - first < 64 ? row->columns - first : 64;
        fetch_ahead(cells + first);
        uint64_t flags = 0;
        for (size_t i = 0; i < count; i++)
            flags |= (uint64_t)(cells[first + i] != 0) << i;
        row->flags[first / 64] = flags;
        for (; flags; flags &= flags - 1)
            *to++ = cells[first + (size_t)__builtin_ctzll(flags)];
    }
    row->count = (size_t)(to - row->values);
}

VECTORIZED void nonzeros_spread(const Nonzeros *row, double *cells)
{
    const double *from = row->values;
    if (row->count == row->columns) {
        memcpy(cells, from, row->count * sizeof(double));
        return;
    }
    for (size_t first = 0; first < row->columns; first += 64) {
        fetch_ahead(cells + first);
        for (uint64_t flags = row->flags[first / 64]; flags; flags &= flags - 1)
            cells[first + (size_t)__builtin_ctzll(flags)] = *from++;
    }
}

size_t packed_row_limit(size_t columns)
{
    return head_size(columns) + columns * sizeof(double);
}

VECTORIZED size_t nonzeros_pack(const Nonzeros *row, char *out)
{
    const size_t head = head_size(row->columns), count = row->count;
    const double *values = row->values;
    uint64_t wide = 0;
    for (size_t i = 0; i < count; i++)
        wide |= (uint64_t)!is_small_count(values[i]);
    const size_t width = wide ? sizeof(double) : sizeof(uint16_t);
    *out = (char)width;
    memcpy(out + 1, row->flags, head - 1);
    if (wide)
        memcpy(out + head, values, count * width);
    else
        for (size_t i = 0; i < count; i++)
            memcpy(out + head + i * sizeof(uint16_t), &(uint16_t){(uint16_t)values[i]}, sizeof(uint16_t));
    return head + count * width;
}

ALWAYS_INLINE double value_at(const char *values, bool wide, size_t position)
{
    double value;
    uint16_t small;
    if (wide)
        memcpy(&value, values + position * sizeof value, sizeof value);
    else
        memcpy(&small, values + position * sizeof small, sizeof small);
    return wide ? value : small;
}

VECTORIZED size_t nonzeros_unpack(Nonzeros *row, Bytes packed)
{
    const char *in = packed.data;
    const size_t head = head_size(row->columns), words = flag_words(row->columns);
    if (packed.size < head)
        return 0;
    memcpy(row->flags, in + 1, head - 1);
    if (row->columns % 64)
        row->flags[words - 1] &= ((uint64_t)1 << row->columns % 64) - 1;
    size_t count = 0;
    for (size_t i = 0; i < words; i++)
        count += (size_t)__builtin_popcountll(row->flags[i]);
    const bool wide = *in == sizeof(double);
    const size_t size = head + count * (wide ? sizeof(double) : sizeof(uint16_t));
    if (packed.size < size)
        return 0;
    double *restrict values = row->values;
    for (size_t i = 0; i < count; i++)
        values[i] = value_at(in + head, wide, i);
    row->count = count;
    return size;
}

VECTORIZED double packed_rows_cell(const PackedRows *packed, size_t row, size_t column)
{
    const char *in = packed->row_bytes[row].data;
    const uint8_t *flags = (const uint8_t *)in + 1;
    if (!(flags[column / 8] >> column % 8 & 1))
        return 0;
    int before = __builtin_popcount(flags[column / 8] & ((1U << column % 8) - 1));
    for (size_t i = 0; i < column / 8; i++)
        before += __builtin_popcount(flags[i]);
    return value_at(in + head_size(packed->columns), *in == sizeof(double), (size_t)before);
}

enum { BLOCK_ROWS = 256 };

typedef struct {
    const PackedRows *packed;
    Matrix matrix;
} Expansion;

static bool expand_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)err;
    const Expansion *job = context;
    Nonzeros cells = nonzeros_new(scratch, job->matrix.columns);
    for (size_t row = block * BLOCK_ROWS; row < (block + 1) * BLOCK_ROWS && row < job->matrix.rows; row++) {
        nonzeros_unpack(&cells, job->packed->row_bytes[row]);
        nonzeros_spread(&cells, matrix_row(&job->matrix, row));
    }
    return true;
}

Matrix packed_rows_expand(Arena *arena, const PackedRows *packed)
{
    Expansion job = {packed, matrix_zeroed(arena, packed->rows, packed->columns)};
    parallel_for((packed->rows + BLOCK_ROWS - 1) / BLOCK_ROWS, expand_block, &job, NULL);
    return job.matrix;
}
