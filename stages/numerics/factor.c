#include "stages/numerics/factor.h"

#include "engine/base/compiler.h"

#include <math.h>
#include <string.h>

/* Rows are short, so loops run over whole blocks, zeros included, rather than pay for their ragged ends. */
enum { BLOCK = 8 };
typedef double Block __attribute__((vector_size(BLOCK * sizeof(double)), aligned(sizeof(double)), may_alias));

static size_t blocks_in(size_t count)
{
    return (count + BLOCK - 1) / BLOCK;
}

Factor factor_new(Arena *arena, size_t capacity)
{
    /* A spare block lets a row be read one place on; an odd number spreads a column over the cache. */
    capacity = (blocks_in(capacity + BLOCK) | 1) * BLOCK;
    return (Factor){0, capacity, matrix_zeroed(arena, capacity, capacity), NEW(arena, double, capacity)};
}

ALWAYS_INLINE double dot_blocks(const double *a, const double *b, size_t first, size_t end)
{
    Block sums = {0};
    for (size_t k = end; k-- > first;)
        sums += ((const Block *)a)[k] * ((const Block *)b)[k];
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

VECTORIZED double factor_dot(const Factor *factor, const double *a, const double *b)
{
    return dot_blocks(a, b, 0, blocks_in(factor->size));
}

/* Both solvers take a block of unknowns at a time: within it each waits for the last, but the rest of the
 * work does not. Rows past the size are zero, and so are their reciprocals. */
VECTORIZED void factor_solve_transposed(const Factor *factor, double *b)
{
    const size_t blocks = blocks_in(factor->size), stride = factor->capacity;
    for (size_t block = 0; block < blocks; block++) {
        const size_t first = block * BLOCK;
        const double *rows = matrix_row(&factor->above, first);
        double x[BLOCK];
#pragma GCC unroll 8
        for (size_t i = 0; i < BLOCK; i++) {
            double rest = b[first + i];
#pragma GCC unroll 8
            for (size_t k = 0; k < i; k++)
                rest -= x[k] * rows[k * stride + first + i];
            b[first + i] = x[i] = rest * factor->reciprocals[first + i];
        }
        for (size_t later = block + 1; later < blocks; later++) {
            Block rest = ((Block *)b)[later];
            for (size_t i = 0; i < BLOCK; i++)
                rest -= x[i] * ((const Block *)(rows + i * stride))[later];
            ((Block *)b)[later] = rest;
        }
    }
}

VECTORIZED void factor_solve(const Factor *factor, double *b)
{
    const size_t blocks = blocks_in(factor->size), stride = factor->capacity;
    for (size_t block = blocks; block-- > 0;) {
        const size_t first = block * BLOCK;
        const double *rows = matrix_row(&factor->above, first);
        double x[BLOCK];
#pragma GCC unroll 8
        for (size_t done = 0; done < BLOCK; done++) {
            const size_t i = BLOCK - 1 - done;
            double rest = b[first + i] - dot_blocks(rows + i * stride, b, block + 1, blocks);
#pragma GCC unroll 8
            for (size_t k = BLOCK - 1; k > i; k--)
                rest -= rows[i * stride + first + k] * x[k];
            b[first + i] = x[i] = rest * factor->reciprocals[first + i];
        }
    }
}

void factor_append(Factor *factor, double *column, double corner, double least_pivot)
{
    factor_solve_transposed(factor, column);
    const double pivot = corner - factor_dot(factor, column, column);
    for (size_t i = 0; i < factor->size; i++)
        matrix_row(&factor->above, i)[factor->size] = column[i];
    factor->reciprocals[factor->size++] = 1 / sqrt(fmax(pivot, least_pivot));
}

static void close_gap(double *values, size_t position, size_t size)
{
    memmove(values + position, values + position + 1, (size - position - 1) * sizeof *values);
    values[size - 1] = 0;
}

/* Stores the upper of a rotated pair and returns the lower. Were both stored side by side, GCC 12 would fuse
 * their multiplications in spite of -ffp-contract=off, and the bits would depend on the processor. */
static double rotate(double *pair, double upper, double cosine, double sine)
{
    pair[0] = cosine * upper + sine * pair[1];
    return cosine * pair[1] - sine * upper;
}

/* Without its column, each later row has one element below the diagonal, which a Givens rotation clears. */
VECTORIZED void factor_remove(Factor *factor, size_t position, double *first, double *second)
{
    const size_t size = factor->size--;
    for (size_t i = 0; i <= position; i++)
        close_gap(matrix_row(&factor->above, i), position, size);
    double first_carried = first[position], second_carried = second[position];
    for (size_t i = position; i + 1 < size; i++) {
        double *upper = matrix_row(&factor->above, i), *lower = matrix_row(&factor->above, i + 1);
        const double on = upper[i], below = 1 / factor->reciprocals[i + 1];
        const double reciprocal = 1 / sqrt(on * on + below * below);
        const double cosine = on * reciprocal, sine = below * reciprocal;
        for (size_t block = (i + 1) / BLOCK; block < blocks_in(size); block++) {
            const Block kept = ((Block *)upper)[block], shifted = ((Block *)(lower + 1))[block];
            ((Block *)upper)[block] = cosine * kept + sine * shifted;
            ((Block *)lower)[block] = cosine * shifted - sine * kept;
        }
        upper[i] = lower[i] = 0;
        factor->reciprocals[i] = reciprocal;
        first_carried = rotate(first + i, first_carried, cosine, sine);
        second_carried = rotate(second + i, second_carried, cosine, sine);
    }
    factor->reciprocals[size - 1] = first[size - 1] = second[size - 1] = 0;
}
