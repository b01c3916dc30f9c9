/* How much estimates and coefficients move when a model is refitted on bootstrap resamples of its samples. */
#pragma once

#include "stages/learners/method/method.h"
#include "stages/numerics/summary.h"

/* What many refits gave, a row for each; NAN where one failed or had no answer. */
typedef struct {
    Matrix estimates;    /* of the queries; see prediction_estimate() */
    Matrix coefficients; /* of the predictors; it has no columns unless the learner gives one for each */
    const double *out_of_fold; /* for each example, the mean estimate of the refits that tested it */
} Replicates;

/* Refits the method, keeping its settings, on `count` bootstrap resamples. `queries` may be NULL. Fails only
 * if every refit does; otherwise failures are noted. Not for classes, whose estimates have no mean. */
bool method_bootstrap(Arena *arena, const Method *method, const Examples *examples, size_t count, Rng rng,
                      const Queries *queries, Notes *notes, Replicates *out, Error *err);

/* The `coefficient` of each predictor, or NULL if the learner has no such thing. */
const double *fitted_coefficients(Arena *arena, const Fitted *fitted, const Examples *examples);
