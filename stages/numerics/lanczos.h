/* The leading eigenvector of a symmetric matrix that is known only by what it does to a vector (Lanczos's
 * method, with full reorthogonalisation). A few dozen products usually suffice. */
#pragma once

#include "stages/numerics/matrix.h"

/* It may have no negative eigenvalue. */
typedef struct {
    size_t size;
    void (*apply)(void *context, const double *in, double *out);
    void *context;
    double negligible; /* an eigenvalue below this is rounding error, and counts as 0 */
} SymmetricMap;

/* Returns the largest eigenvalue among the directions at right angles to the orthonormal rows of `known`, and
 * fills `vector` with a unit vector for it. That means nothing if the value is 0. */
double lanczos_leading(const SymmetricMap *map, const Matrix *known, double *vector);

/* Removes from `vector` its part along each of those rows, and returns the length of what is left. */
double orthogonalise(const Matrix *known, double *vector);
