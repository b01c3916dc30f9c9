#include "stages/numerics/sparse.h"

#include "stages/numerics/extremes.h"

#include <string.h>

VECTORIZED static size_t count_non_zeros(const double *cells, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += cells[i] != 0;
    return found;
}

enum { GROUP = 64 }; /* cells that share one word of flags */
enum { AHEAD = 8 * GROUP };

VECTORIZED static void list_non_zeros(const double *cells, size_t count, const double *end,
                                      uint32_t *positions, double *values)
{
    for (size_t first = 0; first < count; first += GROUP) {
        const size_t size = fewer(count - first, GROUP);
        /* The branches of one group end the processor's own reading ahead. */
        for (size_t line = 0; line < size && (size_t)(end - cells) > first + line + AHEAD; line += 8)
            __builtin_prefetch(cells + first + line + AHEAD);
        uint64_t flags = 0;
        for (size_t i = 0; i < size; i++)
            flags |= (uint64_t)(cells[first + i] != 0) << i;
        for (; flags; flags &= flags - 1) {
            const size_t column = first + (size_t)__builtin_ctzll(flags);
            *positions++ = (uint32_t)column;
            *values++ = cells[column];
        }
    }
}

Sparse sparse_from_matrix(Arena *arena, const Matrix *matrix)
{
    size_t *starts = NEW(arena, size_t, matrix->rows + 1);
    for (size_t row = 0; row < matrix->rows; row++)
        starts[row + 1] = starts[row] + count_non_zeros(matrix_row(matrix, row), matrix->columns);
    uint32_t *positions = NEW_UNSET(arena, uint32_t, starts[matrix->rows]);
    double *values = NEW_UNSET(arena, double, starts[matrix->rows]);
    for (size_t row = 0; row < matrix->rows; row++)
        list_non_zeros(matrix_row(matrix, row), matrix->columns, matrix_row(matrix, matrix->rows),
                       positions + starts[row], values + starts[row]);
    return (Sparse){matrix->rows, matrix->columns, starts, positions, values};
}

Sparse sparse_slice(const Sparse *sparse, size_t first_row, size_t rows)
{
    return (Sparse){rows, sparse->columns, sparse->starts + first_row, sparse->positions, sparse->values};
}

/* These two do `lanes` neighbouring columns. That is a constant wherever they are called, so that one row's
 * lanes stay in registers. */

ALWAYS_INLINE void gather(Sparse a, const double *restrict b, double *restrict out, size_t stride,
                          size_t lanes)
{
    for (size_t row = 0; row < a.rows; row++) {
        double sums[SPARSE_LANES] = {0};
        for (size_t cell = a.starts[row]; cell < a.starts[row + 1]; cell++) {
            const double value = a.values[cell], *from = b + a.positions[cell] * stride;
#pragma GCC unroll 32 /* or the compiler interleaves cells instead, without vectors */
            for (size_t lane = 0; lane < lanes; lane++)
                sums[lane] += value * from[lane];
        }
        for (size_t lane = 0; lane < lanes; lane++)
            out[row * stride + lane] = sums[lane];
    }
}

ALWAYS_INLINE void scatter(Sparse a, const double *restrict b, double *restrict out, size_t stride,
                           size_t lanes)
{
    for (size_t row = 0; row < a.rows; row++) {
        double from[SPARSE_LANES];
        memcpy(from, b + row * stride, lanes * sizeof *from);
        for (size_t cell = a.starts[row]; cell < a.starts[row + 1]; cell++) {
            const double value = a.values[cell];
            double *to = out + a.positions[cell] * stride;
#pragma GCC unroll 4 /* unrolled whole before it is vectorised, this stays scalar */
            for (size_t lane = 0; lane < lanes; lane++)
                to[lane] += value * from[lane];
        }
    }
}

VECTORIZED void sparse_multiply(const Sparse *a, const Matrix *b, const Matrix *out)
{
    if (b->columns == SPARSE_LANES)
        gather(*a, b->values, out->values, SPARSE_LANES, SPARSE_LANES);
    else if (b->columns == SPARSE_FEW_LANES)
        gather(*a, b->values, out->values, SPARSE_FEW_LANES, SPARSE_FEW_LANES);
    else if (b->columns == 1)
        gather(*a, b->values, out->values, 1, 1);
    else
        for (size_t column = 0; column < b->columns; column++)
            gather(*a, b->values + column, out->values + column, b->columns, 1);
}

VECTORIZED void sparse_add_transposed(const Sparse *a, const Matrix *b, const Matrix *out)
{
    if (b->columns == SPARSE_LANES)
        scatter(*a, b->values, out->values, SPARSE_LANES, SPARSE_LANES);
    else if (b->columns == SPARSE_FEW_LANES)
        scatter(*a, b->values, out->values, SPARSE_FEW_LANES, SPARSE_FEW_LANES);
    else if (b->columns == 1)
        scatter(*a, b->values, out->values, 1, 1);
    else
        for (size_t column = 0; column < b->columns; column++)
            scatter(*a, b->values + column, out->values + column, b->columns, 1);
}
