/* Unpenalised linear and logistic regression, whatever the terms. */
#pragma once

#include "stages/learners/glm/equations.h"

typedef struct {
    double *coefficients; /* of each term; 0 if it is redundant */
    bool *redundant;      /* it is a combination of the terms before it */
    RegressionEnd end;    /* never COLLINEAR */
} Regression;

/* The target is a quantity, or presence with both outcomes. */
Regression regression_fit(Arena *arena, Terms terms, const Examples *examples);
