/* What correspondence analysis and its detrended and constrained forms have in common: reciprocal averaging
 * between samples and taxa. */
#pragma once

#include "stages/numerics/sparse.h"

typedef struct {
    Sparse cells; /* samples by taxa */
    const double *sample_sums, *taxon_sums;
    double total;
    double inertia; /* chi-squared over the total */
} Abundances;

/* No value may be negative, and no row or column all zeros. */
Abundances abundances_new(Arena *arena, const Matrix *values);
/* Each sample's weighted average of its taxa's scores. */
void abundances_average(const Abundances *abundances, const double *taxon_scores, double *sample_scores);

/* Something done to sample scores in each round of averaging, to keep them clear of earlier axes or within
 * constraints. It must be linear, and self-adjoint under the samples' weights. */
typedef struct {
    void (*apply)(const void *context, double *sample_scores); /* NULL for nothing */
    const void *context;
} ScoreFilter;

/* The taxon scores on which averaging settles, uncorrelated with the rows of `earlier`. They have weighted
 * mean 0 and variance 1, and the furthest from 0 is positive. Returns the eigenvalue: 0 if there is no such
 * axis. */
double abundances_axis(const Abundances *abundances, ScoreFilter filter, const Matrix *earlier,
                       double *taxon_scores);

/* Hill's factors for playing down taxa with less than a fifth of the effective occurrences of the commonest.
 */
const double *rare_taxon_weights(Arena *arena, const Matrix *values);

/* Axes on which a sample's score is the weighted average of its taxa's. Matrices have a row for each axis. */
typedef struct {
    Matrix samples, taxa;
    double *eigenvalues;
} Axes;

/* With room for `most`, and none yet. */
Axes axes_new(Arena *arena, const Abundances *abundances, size_t most);
