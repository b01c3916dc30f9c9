/* Where along a gradient each taxon lives, as weighted averaging sees it. */
#pragma once

#include "stages/learners/transfer/transfer.h"

/* All are samples by lanes. */
typedef struct {
    const Matrix *x;
    const Matrix *copies; /* how many times each sample counts */
    const Matrix *scales; /* optional: what each sample's abundances are multiplied by */
} NicheSamples;

/* Both are taxa by lanes, and NAN for a taxon that is absent. */
typedef struct {
    Matrix optima; /* the mean of x, weighted by abundance */
    /* The standard deviation, corrected for the effective number of occurrences: NAN if that is one. */
    Matrix tolerances;
} Niches;

Niches niches_find(Arena *arena, const Sparse *y, NicheSamples samples);
/* The average of the optima. With `tolerances`, each counts inversely as the square of its tolerance, and not
 * at all if that is 0 or NAN. */
Average niches_average(Arena *arena, const Matrix *optima, const Matrix *tolerances);
/* Makes one lane of an average give offset + slope x what it gave. */
void average_rescale(const Average *average, size_t lane, double offset, double slope);
