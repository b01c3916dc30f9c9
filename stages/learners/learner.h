/* A learner is a constant table of functions. Tuning, evaluation and the checks never ask which one they
 * hold. Randomness is passed in, and what is fitted is read-only, so threads can share it. */
#pragma once

#include "stages/data/dataset.h"
#include "stages/numerics/folds.h"

typedef enum { TARGET_CLASSES, TARGET_QUANTITY, TARGET_PRESENCE } TargetType;
extern const char *const target_type_names[]; /* in that order, for `choices` */

enum {
    LEARNS_CLASSES = 1 << TARGET_CLASSES,
    LEARNS_QUANTITY = 1 << TARGET_QUANTITY,
    LEARNS_PRESENCE = 1 << TARGET_PRESENCE,
};

/* What a learner learns from. There is at least one sample and one predictor, and every number is finite. */
typedef struct {
    Matrix x;
    Names predictors;
    Units units; /* of x: never counts; `other` after preprocessing */
    TargetType type;
    const double *y; /* the quantity, or the position in `classes` */
    /* Sorted; "0" and "1" for presence; none for a quantity. A part of the samples may lack some of them. */
    Names classes;
    const double *weights; /* positive; NULL if all are 1. A whole weight means that many copies. */
    /* The weights are those that give every class the same total, so examples_take() works them out anew. */
    bool balanced;
} Examples;

/* The numbers in one prediction: a probability for each class (two for presence), or the quantity. */
static inline size_t examples_outputs(const Examples *examples)
{
    return examples->type == TARGET_QUANTITY ? 1 : examples->classes.count;
}

static inline double examples_weight(const Examples *examples, size_t sample)
{
    return examples->weights ? examples->weights[sample] : 1;
}

Examples examples_take(Arena *arena, const Examples *examples, Rows rows);
/* For each sample, samples / (classes present x samples of its class), whatever weights it has now. */
const double *examples_balanced_weights(Arena *arena, const Examples *examples);

/* Samples to predict. */
typedef struct {
    Matrix x; /* the training set's predictors, in its order */
    /* Optional: taxa of the same samples that the model does not know, treated like the rest. Most learners
     * ignore them; a distance between assemblages does not. */
    Matrix unknown;
} Queries;

/* Where a learner puts its predictions. The class predicted is the likeliest, and the first of equals. */
typedef struct {
    Matrix values; /* a row of examples_outputs() for each query; all NAN if it cannot say */
    /* Optional, for a learner whose rule for the class is not "the likeliest" (a vote, say). It starts as
     * UNSET_CHOICE for each query, and may be left so. */
    int *classes;
} Predictions;

Predictions predictions_new(Arena *arena, size_t rows, size_t outputs);
Predictions predictions_slice(const Predictions *predictions, size_t first_row, size_t rows);
/* The class predicted for a query, or UNSET_CHOICE if there is no prediction. */
int predictions_class(const Predictions *predictions, size_t row);

typedef struct {
    Arena *arena; /* for what is fitted, which may point into the options and the examples; keep scratch out
                     of it */
    const void *options;
    const Examples *examples;
    Rng rng;
    Notes *notes; /* may be NULL; a fit that did not converge says so here */
} Fit;

#define NO_TRAINING_SAMPLES "no samples are left to train on"

/* The outcome of fitting one of the settings on one of the folds. It is valid only during the delivery. */
typedef struct {
    size_t setting, fold;
    const char *failure; /* why there is no fit, or NULL */
    Predictions test;    /* for the fold's test samples */
    Predictions extra;   /* for the batch's `extra` samples, if it has any */
    const Notes *notes;  /* may be NULL */
    const void *fitted;  /* only if the batch `wants_fitted` */
} Refit;

/* Every one of some settings on every one of some folds. */
typedef struct Batch Batch;

struct Batch {
    const Examples *examples; /* all samples */
    const void *const *options;
    size_t option_count;
    Folds folds;
    const Queries *extra; /* optional: further samples for every refit to predict, such as a fossil core */
    bool wants_fitted;
    /* The receiver will look only at predictions_class(), so a learner may skip calibrating probabilities. */
    bool classes_only;
    Rng rng;
    size_t first_number; /* of the first fold, if these are only some of a split's */
    /* Called once for each pair, in any order and from any thread. */
    void (*deliver)(const Batch *batch, const Refit *refit);
    void *context;
};

/* A fold has the same stream whatever the setting, and whichever folds are fitted with it. */
static inline Rng batch_fold_rng(const Batch *batch, size_t fold)
{
    return rng_derive(batch->rng, batch->first_number + fold);
}

typedef struct {
    Spec spec;
    unsigned learns;    /* LEARNS_ flags */
    bool takes_weights; /* if not, `train` refuses weights rather than ignore them */
    /* Multiplying all weights changes its fit, so `train` warns of weights that are far from 1. */
    bool feels_weight_scale;
    bool needs_shares; /* x must be abundances, so no standardising or PCA */
    /* Optional: whether the random stream matters under these options. */
    bool (*draws)(const void *options);
    /* Optional: decisions that `train` takes once, from all samples or from files that the settings name, and
     * that every refit keeps. Returns the settings with those decisions made, or NULL on failure. */
    const Node *(*settle)(const StageCall *call, const Variant *learner, const Examples *examples,
                          Error *err);

    bool (*fit)(const Fit *fit, const void **fitted, Error *err);
    /* A query's prediction must not depend on which others come with it. The caller shares blocks of queries
     * out among threads. */
    void (*predict)(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch);
    /* Optional: asks for larger blocks, of up to this many numbers. Their size then depends on the threads,
     * so it must not change even the rounding. */
    size_t block_numbers;
    /* What is saved must predict by itself, without the options or the examples. */
    void (*save)(const void *fitted, Writer *to);
    const void *(*load)(Reader *from);

    /* Optional: a faster way to do a batch, with the results of plain refitting; a shared test holds it to
     * that. It returns false, having delivered nothing, to decline a batch that it has no fast way for. */
    bool (*fit_batch)(const Batch *batch);

    /* Optional: the `coefficients` table of `train`. Its names and numbers must live in `arena` or in
     * `fitted`. */
    Table (*coefficients)(Arena *arena, const void *fitted, const Examples *examples);
    /* Optional: for a model that grows in steps, the whole-number setting that counts them, and the most
     * steps worth showing. `evaluate` scores every number of steps up to that. */
    const char *steps_setting;
    size_t (*most_steps)(const void *options);
} LearnerType;

/* Every learner: see learners.def. */
extern const Family learner_family;

static inline const LearnerType *learner_of(const Variant *variant)
{
    return (const LearnerType *)variant->spec; /* its first member */
}

/* The steps that a learner is set to take; 0 if it does not grow in steps, or has yet to settle how many. */
size_t learner_steps(const Variant *learner);
/* A learner that does grow in steps, set to take that many. */
bool learner_with_steps(Arena *arena, const Variant *learner, size_t steps, Variant *out, Error *err);

/* Predicts any number of queries, on all threads. */
Predictions learner_predict(Arena *arena, const LearnerType *learner, const void *fitted,
                            const Queries *queries, size_t outputs);
/* Does a batch on all threads, the fast way if the learner has one. */
void learner_refit(const LearnerType *learner, const Batch *batch);
/* Does it by plain refitting. */
void learner_refit_plainly(const LearnerType *learner, const Batch *batch);
/* Predicts with one fit of a batch and delivers it; for `fit_batch` functions that share only the fitting.
 * `refit` comes with its setting, fold and notes, and either `fitted` or `failure`. */
void batch_deliver_fitted(const LearnerType *learner, const Batch *batch, Refit refit, Arena *scratch);
/* Fits one pair plainly and delivers it; for those that a `fit_batch` function has no fast way for. */
void batch_refit_one(const LearnerType *learner, const Batch *batch, size_t setting, size_t fold,
                     Arena *scratch);
