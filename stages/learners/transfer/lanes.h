/* Fitting a batch's folds side by side, up to SPARSE_LANES at a time. */
#pragma once

#include "stages/learners/transfer/transfer.h"

/* Some fits to make, each with every one of some settings. */
typedef struct {
    const Training *training;
    const void *const *options;
    size_t option_count;
    const Fold *folds[SPARSE_LANES];
    size_t count;       /* of folds: 1, SPARSE_FEW_LANES or SPARSE_LANES */
    const void *shared; /* what the caller worked out once for the batch, if anything */
} Lanes;

/* A spare lane repeats the fold before it, and nothing is read from its fit. */
static inline bool lanes_spare(const Lanes *lanes, size_t lane)
{
    return lane > 0 && lanes->folds[lane] == lanes->folds[lane - 1];
}

/* How much each sample counts in each fit: samples by lanes. */
Matrix lanes_weights(Arena *arena, const Lanes *lanes);

/* A matrix with those values in every lane. */
Matrix lanes_repeat(Arena *arena, const double *values, size_t rows, size_t lanes);

/* Returns a Transfer for each setting. A lane that has no taxa to learn from gives none of them a weight. */
typedef const Transfer *(*FitLanes)(Arena *arena, const Lanes *lanes);

/* A learner's `fit`, as a single lane. */
bool lanes_fit_one(const Fit *fit, FitLanes fit_lanes, const void **fitted, Error *err);
/* A learner's `fit_batch`, which may decline. `share` is optional, and makes the lanes' `shared`. */
bool lanes_fit_batch(const Batch *batch, FitLanes fit_lanes,
                     const void *(*share)(Arena *arena, const Training *training, Folds folds));
