/* Every feature that a fit may choose, with its penalty. Their values are never held: a sum over the sites
 * for all of a predictor's hinges, thresholds or categories follows from sums between its knots. */
#pragma once

#include "stages/learners/maxent/feature.h"
#include "stages/learners/maxent/sites.h"

/* Consecutive features that are summed together: one polynomial, or one class on one predictor. */
typedef struct {
    size_t first, count;
    const uint32_t *bins; /* of each site; not for a polynomial */
} FeatureRun;

typedef struct {
    const Sites *sites;
    VECTOR(Feature) features;
    VECTOR(FeatureRun) runs;
    double *means;     /* over the presences */
    double *penalties; /* for each unit of a coefficient, against the log likelihood of all presences */
} Candidates;

/* `classes` has the bit 1 << class for each one wanted. Constant predictors give no features. */
Candidates candidates_new(Arena *arena, const Sites *sites, unsigned classes, const bool *categorical,
                          double regularization);
/* For each feature, the sum over the sites of its value times theirs. */
void candidates_sum(const Candidates *candidates, const double *values, double *sums);
