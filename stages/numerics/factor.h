/* The Cholesky factor R of a matrix R'R that gains and loses a row and column at a time. */
#pragma once

#include "stages/numerics/matrix.h"

/* Vectors given to these functions have `capacity` elements, and are zero past `size`. */
typedef struct {
    size_t size, capacity;
    Matrix above;        /* R above its diagonal; zero elsewhere */
    double *reciprocals; /* of its diagonal */
} Factor;

/* The capacity is rounded up. */
Factor factor_new(Arena *arena, size_t capacity);
/* Adds a last column, given without its `corner` on the diagonal, and overwrites it with the new column of R.
 * The square of R's new diagonal element is at least `least_pivot`, even if the matrix is singular. */
void factor_append(Factor *factor, double *column, double corner, double least_pivot);
/* `first` and `second` are solutions of R'x = b, and remain so for b without that element. */
void factor_remove(Factor *factor, size_t position, double *first, double *second);

/* Replace b with the solution of R'x = b, and of Rx = b. */
void factor_solve_transposed(const Factor *factor, double *b);
void factor_solve(const Factor *factor, double *b);
double factor_dot(const Factor *factor, const double *a, const double *b);
