#include "stages/numerics/matrix.h"

#include "engine/base/huge_pages.h"

#include <math.h>
#include <string.h>

static Matrix to_be_filled(Matrix matrix)
{
    huge_pages_supply(matrix.values, matrix.rows * matrix.columns * sizeof(double));
    return matrix;
}

Matrix matrix_zeroed(Arena *arena, size_t rows, size_t columns)
{
    return to_be_filled((Matrix){rows, columns, arena_zeroed(arena, rows, columns * sizeof(double))});
}

Matrix matrix_unset(Arena *arena, size_t rows, size_t columns)
{
    return (Matrix){rows, columns, arena_unset(arena, rows, columns * sizeof(double))};
}

Matrix matrix_copy(Arena *arena, const Matrix *matrix)
{
    const Matrix copy = to_be_filled(matrix_unset(arena, matrix->rows, matrix->columns));
    if (matrix->values)
        memcpy(copy.values, matrix->values, matrix->rows * matrix->columns * sizeof(double));
    return copy;
}

Matrix matrix_slice(const Matrix *matrix, size_t first_row, size_t rows)
{
    return (Matrix){rows, matrix->columns, matrix_row(matrix, first_row)};
}

Matrix matrix_take_rows(Arena *arena, const Matrix *matrix, const uint32_t *rows, size_t count)
{
    const Matrix taken = to_be_filled(matrix_unset(arena, count, matrix->columns));
    for (size_t i = 0; i < count && matrix->columns > 0; i++)
        memcpy(matrix_row(&taken, i), matrix_row(matrix, rows[i]), matrix->columns * sizeof(double));
    return taken;
}

Matrix matrix_take_columns(Arena *arena, const Matrix *matrix, const size_t *columns, size_t count)
{
    const Matrix taken = to_be_filled(matrix_unset(arena, matrix->rows, count));
    for (size_t row = 0; row < matrix->rows; row++) {
        const double *from = matrix_row(matrix, row);
        double *to = matrix_row(&taken, row);
        for (size_t i = 0; i < count; i++)
            to[i] = columns[i] == NOT_FOUND ? 0 : from[columns[i]];
    }
    return taken;
}

Matrix matrix_transposed(Arena *arena, const Matrix *matrix)
{
    enum { BAND = 16 }; /* rows at a time, so that each cache line written is filled at once */
    const Matrix turned = to_be_filled(matrix_unset(arena, matrix->columns, matrix->rows));
    for (size_t first = 0; first < matrix->rows; first += BAND)
        for (size_t column = 0; column < matrix->columns; column++)
            for (size_t row = first; row < first + BAND && row < matrix->rows; row++)
                matrix_row(&turned, column)[row] = matrix_row(matrix, row)[column];
    return turned;
}

VECTORIZED double vector_sum(const double *values, size_t count)
{
    enum { LANES = 8 }; /* fixed, so that every processor adds in the same order */
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += values[i + lane];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    for (; i < count; i++)
        sum += values[i];
    return sum;
}

double *matrix_column_sums(Arena *arena, const Matrix *matrix)
{
    double *sums = NEW(arena, double, matrix->columns);
    for (size_t row = 0; row < matrix->rows; row++)
        vector_add(sums, 1, matrix_row(matrix, row), matrix->columns);
    return sums;
}

double matrix_row_sum(const Matrix *matrix, size_t row)
{
    return vector_sum(matrix_row(matrix, row), matrix->columns);
}

VECTORIZED double vector_dot(const double *a, const double *b, size_t count)
{
    enum { LANES = 16 }; /* fixed, so that every processor adds in the same order */
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

VECTORIZED void vector_add(double *restrict to, double scale, const double *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += scale * from[i];
}

/* Sizes sort as their bits do, with NAN last, and the compiler can vectorise that. */
VECTORIZED double vector_largest_size(const double *values, size_t count)
{
    int64_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        bits &= INT64_MAX;
        largest = bits > largest ? bits : largest;
    }
    double size;
    memcpy(&size, &largest, sizeof size);
    return size;
}

void vector_make_largest_positive(double *vector, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fabs(vector[i]) > fabs(largest) ? vector[i] : largest;
    for (size_t i = 0; largest < 0 && i < count; i++)
        vector[i] = -vector[i];
}
