/* Dense linear algebra, on one thread. To use the cores, cut the work into blocks of a fixed size and hand
 * those to parallel_for(). A row of a product has the same bits whatever rows come with it. Only eigenvalues
 * need OpenBLAS and LAPACKE, which take some milliseconds to load. */
#pragma once

#include "engine/base/error.h"
#include "stages/numerics/matrix.h"

typedef enum { AS_IS, TRANSPOSED } Orientation;

/* out = scale a b + keep out. */
void linalg_multiply(double scale, const Matrix *a, Orientation a_as, const Matrix *b, Orientation b_as,
                     double keep, const Matrix *out);
/* a b in a new matrix. */
Matrix linalg_product(Arena *arena, const Matrix *a, Orientation a_as, const Matrix *b, Orientation b_as);
/* a' a. */
Matrix linalg_gram(Arena *arena, const Matrix *a);
/* Adds a a' to the lower triangle of `sums`. */
void linalg_add_row_products(const Matrix *a, const Matrix *sums);
/* The same for a' a. */
void linalg_add_column_products(const Matrix *a, const Matrix *sums);

/* The eigenvalues of a symmetric matrix, largest first, and a row of `vectors` for each. A vector's largest
 * element is positive. */
bool linalg_eigen(Arena *arena, const Matrix *symmetric, const double **values, Matrix *vectors, Error *err);

/* The routines that OpenBLAS chose for this processor. */
const char *linalg_kernel(void);
