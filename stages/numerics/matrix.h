/* A dense matrix, row after row. */
#pragma once

#include "engine/base/serial.h"

typedef struct {
    size_t rows, columns;
    double *values;
} Matrix;

/* Neighbouring cells, wherever they lie, as a vector that every processor handles well. */
typedef double Four __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double)), may_alias));

static inline double *matrix_row(const Matrix *matrix, size_t row)
{
    return matrix->values + row * matrix->columns;
}

/* Starts bringing a row into the processor's cache, for a loop that skips about. Along a long one the
 * processor then reads ahead by itself. */
ALWAYS_INLINE void matrix_prefetch_row(const Matrix *matrix, size_t row)
{
    for (size_t column = 0; column < matrix->columns && column < 256; column += 8)
        __builtin_prefetch(matrix_row(matrix, row) + column);
}

Matrix matrix_zeroed(Arena *arena, size_t rows, size_t columns);
/* Takes memory only as it is written to, so it may be made larger than will be needed. */
Matrix matrix_unset(Arena *arena, size_t rows, size_t columns);
Matrix matrix_copy(Arena *arena, const Matrix *matrix);
/* Consecutive rows, without copying. */
Matrix matrix_slice(const Matrix *matrix, size_t first_row, size_t rows);
Matrix matrix_take_rows(Arena *arena, const Matrix *matrix, const uint32_t *rows, size_t count);
/* A column given as NOT_FOUND is all zeros. */
Matrix matrix_take_columns(Arena *arena, const Matrix *matrix, const size_t *columns, size_t count);
Matrix matrix_transposed(Arena *arena, const Matrix *matrix);
double matrix_row_sum(const Matrix *matrix, size_t row);
/* The rows are added in order. */
double *matrix_column_sums(Arena *arena, const Matrix *matrix);
double vector_sum(const double *values, size_t count);
double vector_dot(const double *a, const double *b, size_t count);
/* to += scale from. */
void vector_add(double *restrict to, double scale, const double *restrict from, size_t count);
/* The largest absolute value, or NAN if any is. */
double vector_largest_size(const double *values, size_t count);
/* Settles the sign of an eigenvector. */
void vector_make_largest_positive(double *vector, size_t count);

/* Packed (packed_rows.h), unless that would save little. */
void matrix_save(const Matrix *matrix, Writer *to);
/* What is loaded must not be written to. */
Matrix matrix_load(Reader *from);
