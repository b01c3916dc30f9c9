/* Unpenalised linear and logistic regression. */
#pragma once

#include "stages/learners/learner.h"

typedef enum { REGRESSION_CONVERGED, REGRESSION_SEPARATED, REGRESSION_UNFINISHED } RegressionEnd;

typedef struct {
    double *coefficients; /* of each term; 0 if it is redundant */
    bool *redundant;      /* it is a combination of the terms before it */
    RegressionEnd end;
} Regression;

/* `terms` has a row for each term, the first all ones, and a column for each sample; it is overwritten.
 * `least_sizes` is for each term the root mean square below which it is mere rounding. The examples give the
 * weights and the target: a quantity, or presence with both outcomes. */
Regression regression_fit(Arena *arena, const Matrix *terms, const double *least_sizes,
                          const Examples *examples);
