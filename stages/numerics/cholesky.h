/* Symmetric positive definite systems of a few dozen unknowns, which take less time to solve than LAPACK
 * takes to load. */
#pragma once

#include "stages/numerics/matrix.h"

/* Replaces the lower triangle, which is all that is read, by L, where L L' is the matrix. False if some
 * column is, to within rounding, a combination of those before it. */
bool cholesky_factor(const Matrix *matrix);
/* Replaces b by the solution of L L' x = b. */
void cholesky_solve(const Matrix *factor, double *b);
