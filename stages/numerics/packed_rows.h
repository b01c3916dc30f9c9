/* Rows in little space: a zero takes one bit, and a small count two bytes. A large assemblage goes from its
 * file to the cache in this form, without the time and memory that its whole matrix would take. */
#pragma once

#include "stages/numerics/matrix.h"

/* One row, as the cells that are not zero. */
typedef struct {
    size_t columns, count;
    uint64_t *flags; /* a bit for each column */
    double *values;  /* `count` of them, in the columns' order */
} Nonzeros;

/* With room for any row, and all zeros. */
Nonzeros nonzeros_new(Arena *arena, size_t columns);
void nonzeros_clear(Nonzeros *row);
void nonzeros_gather(Nonzeros *row, const double *cells);
/* Leaves the other cells as they are. */
void nonzeros_spread(const Nonzeros *row, double *cells);

/* Columns must come in order. The value may be zero. */
ALWAYS_INLINE void nonzeros_add(Nonzeros *row, size_t column, double value)
{
    if (value == 0)
        return;
    row->flags[column / 64] |= (uint64_t)1 << column % 64;
    row->values[row->count++] = value;
}

ALWAYS_INLINE bool is_small_count(double value)
{
    return (value >= 0) & (value <= UINT16_MAX) & (value == (value + 0x1p52) - 0x1p52);
}

/* The most bytes that a row can take. */
size_t packed_row_limit(size_t columns);
/* Returns the bytes taken. */
size_t nonzeros_pack(const Nonzeros *row, char *out);
/* Returns the bytes taken, or 0 if `packed` does not start with a row. */
size_t nonzeros_unpack(Nonzeros *row, Bytes packed);

typedef struct {
    size_t rows, columns;
    Bytes *row_bytes;
} PackedRows;

double packed_rows_cell(const PackedRows *packed, size_t row, size_t column);
Matrix packed_rows_expand(Arena *arena, const PackedRows *packed);
/* As matrix_save() would its matrix, if most of that is zeros. */
void packed_rows_save(const PackedRows *packed, Writer *to);
