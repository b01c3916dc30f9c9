/* The inverse of a scatter matrix W, scaled to a diagonal of ones, in the directions in which it varies. */
#pragma once

#include "engine/base/error.h"
#include "stages/numerics/matrix.h"

/* A direction in which the standardised predictors vary less than this within classes is ignored. */
#define LEAST_VARIANCE 1e-8

typedef struct {
    Matrix kept;                     /* T, where T'T is that inverse */
    Matrix dropped;                  /* the other directions, orthonormal, if they are known */
    double least_kept, most_dropped; /* bounds on the eigenvalues */
} Whitening;

bool whiten(Arena *arena, const Matrix *scatter, Whitening *out, Error *err);
/* Where W is the product of fewer deviations than predictors, those between samples make a smaller problem.
 */
bool whiten_deviations(Arena *arena, const Matrix *deviations, Whitening *out, Error *err);
