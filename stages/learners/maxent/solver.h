/* Maxent as a lasso-penalised logistic regression of presences against a heavily weighted background. */
#pragma once

#include "stages/learners/maxent/candidates.h"

typedef struct {
    double *coefficients; /* of each candidate; most are 0 */
    bool converged;
} MaxentSolution;

MaxentSolution maxent_solve(Arena *arena, const Candidates *candidates);
