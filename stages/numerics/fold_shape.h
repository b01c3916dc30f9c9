/* What can be told of a fold without a pass over the samples. */
#pragma once

#include "stages/numerics/folds.h"

static inline bool fold_leaves_one_out(const Fold *fold)
{
    return fold->test.count == 1 && fold->omitted.count == 0 && !fold->drawn.items;
}

static inline bool folds_all_leave_one_out(Folds folds)
{
    for (size_t i = 0; i < folds.count; i++)
        if (!fold_leaves_one_out(&folds.items[i]))
            return false;
    return true;
}

/* Repeats count. */
static inline size_t fold_training_size(const Fold *fold, size_t samples)
{
    return fold->drawn.items ? fold->drawn.count : samples - fold->test.count - fold->omitted.count;
}
