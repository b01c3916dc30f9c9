/* Linear regression that large residuals cannot dominate (Huber's M-estimator), with the constants of `rlm`
 * in the R package MASS. */
#pragma once

#include "stages/numerics/matrix.h"

typedef enum { ROBUST_CONVERGED, ROBUST_UNFINISHED, ROBUST_COLLINEAR } RobustOutcome;

/* `terms` has a row for each term, the intercept included, and a column for each sample. For weighted
 * regression, multiply it and y by the square roots of the weights. */
RobustOutcome robust_regression(const Matrix *terms, const double *y, double *coefficients);
