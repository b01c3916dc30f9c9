/* Least squares on terms that come one at a time and then go one at a time. */
#pragma once

#include "stages/numerics/matrix.h"

typedef struct {
    Arena *arena;
    size_t samples, count;
    double **directions; /* orthonormal; the first k span the first k terms */
    double *along;       /* the target's product with each */
    Matrix inverse;      /* a term's coefficient is its row times `along` */
    double *residual;
    double squares; /* of the residual */
} Basis;

/* With no terms and room for `most`. The target becomes the residual. */
Basis basis_start(Arena *arena, double *target, size_t samples, size_t most);
/* Takes a term's values, which become a direction, unless earlier terms span it. False if they do. */
bool basis_add(Basis *basis, double *values);

/* The backward pass, in which the first term stays and of the others the least missed goes next. */
typedef struct {
    /* Row k is for the model of k + 1 terms, with NAN for those that have gone. */
    Matrix coefficients;
    const double *squares;
} Subsets;

Subsets basis_subsets(Arena *arena, const Basis *basis);
