/* The binomial log loss of some log odds, as Newton's method moves them. */
#pragma once

#include "engine/base/arena.h"

#include <stdbool.h>

enum { BINOMIAL_HALVINGS = 40 }; /* of a step, at most */

typedef struct {
    size_t count;
    const double *ones, *zeros; /* the weight with which each sample is a 1, and a 0 */
    double *log_odds;
    double loss;
    double *slopes, *curvatures; /* of the loss, by each sample's log odds */
    double *trial;
} Binomial;

/* Sets the loss, slopes and curvatures from the log odds. */
void binomial_evaluate(Binomial *binomial);
/* Whether a step has made a fair share of the change in the loss that its slope promised, give or take
 * rounding. */
bool binomial_gains_enough(double before, double after, double promised);

/* Starts every sample at the overall log odds. There must be weight on both outcomes. */
Binomial binomial_start(Arena *arena, const double *ones, const double *zeros, size_t count);
/* Halves `step` until it lowers the loss enough, and takes it. `cost` is what the whole step adds to a convex
 * penalty. Returns the share that was taken, or 0 if none would do. */
double binomial_advance(Binomial *binomial, const double *step, double cost);
