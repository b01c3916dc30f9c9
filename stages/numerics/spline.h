/* The terms of an additive model: for each variable, cubic B-splines on evenly spaced knots, with a penalty
 * on the second differences of their coefficients (P-splines; Eilers & Marx 1996). The knots are those of `bs
 * = "ps"` in the R package mgcv. */
#pragma once

#include "stages/numerics/matrix.h"

enum { SPLINE_MOST_VARIABLES = 3, SPLINE_SPAN = 4 /* splines that are not zero at any one place */ };

/* Coefficients run variable after variable, `size` of them for each. */
typedef struct {
    size_t variables, size;
    double starts[SPLINE_MOST_VARIABLES], steps[SPLINE_MOST_VARIABLES]; /* of the knots */
} SplineBasis;

/* The part of a row of the design matrix that belongs to one variable. */
typedef struct {
    size_t first; /* the coefficient that the first value goes with */
    double values[SPLINE_SPAN];
} SplineRow;

/* `x` has a column for each variable, and none may be constant. `size` is at least SPLINE_SPAN. */
SplineBasis spline_basis(const Matrix *x, size_t size);
/* Meant for values within the range that the basis was made from. */
SplineRow spline_row(const SplineBasis *basis, size_t variable, double value);
/* Adds that many times the variable's penalty to a matrix of all coefficients by all. */
void spline_add_penalty(const SplineBasis *basis, size_t variable, double times, const Matrix *to);

static inline double spline_value(const SplineRow *row, const double *coefficients)
{
    double sum = 0;
    for (size_t k = 0; k < SPLINE_SPAN; k++)
        sum += row->values[k] * coefficients[row->first + k];
    return sum;
}
