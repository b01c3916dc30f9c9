/* A fitted Maxent model. */
#pragma once

#include "stages/learners/maxent/candidates.h"

typedef struct {
    size_t predictors, count;
    const double *lows, *highs; /* of each predictor in training */
    Feature *features;          /* those that are used */
    double *lambdas;
    bool clamp;
    double intercept; /* which makes the sum the complementary log-log of the prediction */
    double entropy, aicc;
} Maxent;

/* From a coefficient for each candidate. */
const Maxent *maxent_new(Arena *arena, const Candidates *candidates, const double *coefficients, bool clamp,
                         Arena *scratch);

/* These are a LearnerType's functions. */
void maxent_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch);
void maxent_save(const void *fitted, Writer *to);
const void *maxent_load(Reader *from);
Table maxent_coefficients(Arena *arena, const void *fitted, const Examples *examples);
