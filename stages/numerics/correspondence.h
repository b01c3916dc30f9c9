/* What correspondence analysis and its detrended and constrained forms have in common: reciprocal averaging
 * between samples and taxa. */
#pragma once

#include "stages/numerics/sparse.h"

typedef struct {
    Sparse cells; /* samples by taxa */
    const double *sample_sums, *taxon_sums;
    double total;
    double inertia; /* chi-squared over the total */
    Matrix shared;  /* taxa by taxa: abundances_round() as a matrix; empty where that would not pay */
} Abundances;

/* The sum, over the rows, of each row's outer product with itself over its divisor. */
Matrix sparse_cross_products(Arena *arena, const Sparse *cells, const double *divisors);

/* No value may be negative, and no row or column all zeros. */
Abundances abundances_new(Arena *arena, const Matrix *values);
/* Each sample's weighted average of its taxa's scores. */
void abundances_average(const Abundances *abundances, const double *taxon_scores, double *sample_scores);

/* Those averages, summed again for each taxon by its abundances. */
void abundances_round(const Abundances *abundances, const double *taxon_scores, double *sums);

/* Such a round with something done to the sample scores halfway, to keep them clear of earlier axes or within
 * constraints. It must remain a symmetric map. */
typedef struct {
    void (*apply)(const void *context, const double *taxon_scores, double *sums);
    const void *context;
} Round;

/* The taxon scores on which rounds settle, uncorrelated with the rows of `earlier`. They have weighted mean 0
 * and variance 1, and the furthest from 0 is positive. Returns the eigenvalue: 0 if there is no such axis. */
double abundances_axis(const Abundances *abundances, Round round, const Matrix *earlier,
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
