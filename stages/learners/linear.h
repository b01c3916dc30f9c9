/* A classifier whose score for each class is linear in the predictors. */
#pragma once

#include "stages/learners/learner.h"

typedef struct {
    Matrix slopes;      /* classes by predictors */
    double *intercepts; /* minus infinity for a class that was not seen */
    /* Scores are logarithms of probabilities, up to a constant, or else log odds against the other classes.
     */
    bool one_against_rest;
} LinearModel;

/* With no slopes, and no class seen. */
LinearModel *linear_new(Arena *arena, size_t classes, size_t predictors);

/* These are a LearnerType's functions. */
void linear_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch);
void linear_save(const void *fitted, Writer *to);
const void *linear_load(Reader *from);
Table linear_coefficients(Arena *arena, const void *fitted, const Examples *examples);
