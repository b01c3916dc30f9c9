/* Predictions for the test samples of each fold, and their scores. */
#pragma once

#include "stages/learners/method/method.h"
#include "stages/numerics/paired_test.h"
#include "stages/numerics/scores.h"

typedef struct {
    TargetType type;
    Names classes;
    bool separated; /* as in Split */
    size_t fold_count;
    const size_t *starts; /* where each fold begins in the arrays below, and one more for the end */
    const uint32_t *rows; /* of the examples; a sample may be tested more than once */
    const double *observed;
    double *predicted; /* see prediction_estimate() */
    Matrix chances;    /* of each class, if they were asked for */
} HeldOut;

static inline size_t held_out_count(const HeldOut *held)
{
    return held->starts[held->fold_count];
}

/* With every prediction still missing. */
HeldOut held_out_new(Arena *arena, const Examples *examples, Folds folds, bool separated);

typedef struct {
    const Examples *examples;
    Folds folds;
    Names fold_labels; /* optional, for messages */
    bool separated;
    const Variant *settings; /* optional, as in Refits */
    size_t setting_count;
    bool wants_chances;
} Validation;

typedef struct {
    HeldOut held;
    Notes notes;
    const char *failure; /* of the first fold that could not be fitted, or NULL */
} Validated;

/* One for each setting, or just one for the method's own. */
const Validated *method_validate(Arena *arena, const Method *method, const Validation *validation);

/* From the pooled predictions. But the folds of a separated split differ in prevalence, which pooling would
 * count as skill, so there presence scores are means over the folds that have both classes. */
Scores held_out_scores(Arena *scratch, const HeldOut *held);
Scores held_out_fold_scores(Arena *scratch, const HeldOut *held, size_t fold);

/* Observed minus predicted. */
const double *held_out_residuals(Arena *arena, const HeldOut *held);
/* Those of a simpler model on the same folds, or for NULL those of the mean, beside the model's own. */
PairedErrors held_out_paired_errors(Arena *arena, const HeldOut *held, const HeldOut *simpler);

/* The scores of `count` bootstrap resamples, a row each. What is drawn is samples, or whole folds where they
 * are separated and at least 8. Equal samples, folds and streams give equal draws, so scores can be paired.
 */
Matrix held_out_bootstrap(Arena *arena, const HeldOut *held, size_t count, Rng rng);

typedef LIST_OF(Metric) Metrics;

/* Those of a type of target, in the order of its tables. */
Metrics metrics_of(TargetType type);
/* The one that a `metric` setting names, or if it is unset accuracy, rmse or auc. */
bool metric_choose(int setting, TargetType type, Metric *out, Error *err);

#define PARAM_METRIC(Options) \
    { \
        PARAM_CHOICE(Options, metric), .choices = metric_names, \
                                       .help = "The score to go by; by default accuracy, rmse or auc." \
    }
