/* Regression by the normal equations, which pass over the samples a block at a time and copy none. They
 * square the terms' condition, so they are given up unless each term has a clear part of its own. */
#pragma once

#include "stages/learners/glm/terms.h"
#include "stages/learners/learner.h"

typedef enum {
    REGRESSION_CONVERGED,
    REGRESSION_SEPARATED,
    REGRESSION_UNFINISHED,
    REGRESSION_COLLINEAR
} RegressionEnd;

typedef struct {
    const Examples *examples;
    Terms terms;
    bool orthonormal; /* then it is never given up */
} Design;

/* Sums of the weighted products of the terms and, last, of the quantity: `before`, or if NULL 0, plus the
 * rows'. */
Matrix least_squares_sums(Arena *arena, const Design *design, const Matrix *before, Rows rows);
RegressionEnd least_squares(Arena *arena, const Design *design, const Matrix *sums, double *coefficients);

typedef struct {
    double *coefficients;
    Matrix factor; /* Cholesky's, of the mean second derivatives at or near them */
} Likeliest;

/* Logistic regression by Newton's method. `start`, if not NULL, is the result for similar samples. */
RegressionEnd most_likely(Arena *arena, const Design *design, Rows rows, const Likeliest *start,
                          Likeliest *out);
