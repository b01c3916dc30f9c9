/* Penalised logistic regression by Newton's method, with preconditioned conjugate gradients for each step. */
#pragma once

#include "stages/learners/linear.h"

/* Everything that defines a fit but the penalty. */
typedef struct {
    bool intercept, balanced, one_against_rest;
} LogisticForm;

typedef struct LogisticSolver LogisticSolver;

LogisticSolver *logistic_start(Arena *arena, const Examples *examples, LogisticForm form);
/* Readies a solver that has been used to be followed by many. */
void logistic_lead(LogisticSolver *solver);
/* Makes the solver go on from where another of the same form ended, if their samples have the same classes.
 */
void logistic_follow(LogisticSolver *solver, const LogisticSolver *other);
/* Goes on from the last solution, and returns whether it converged. If not, it has tried from nothing too, so
 * that no result depends on where it started. */
bool logistic_solve(LogisticSolver *solver, double cost, size_t most_steps);
const LinearModel *logistic_model(Arena *arena, const LogisticSolver *solver);
