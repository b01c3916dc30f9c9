/* Sums over each fold's training samples, without a pass over them for each fold. The folds are halved again
 * and again, and each half first adds the samples that all its folds train on. So a sample is added about
 * log2(folds) times, and only once under k-fold; and nothing is subtracted, so nothing is lost to rounding.
 */
#pragma once

#include "stages/numerics/folds.h"

typedef struct {
    /* Returns new sums: those given, which are NULL at first, plus the rows, which may repeat or be none. */
    void *(*extend)(const void *context, Arena *arena, const void *sums, Rows rows);
    /* Adds the sums over other samples. */
    void (*merge)(void *sums, const void *other);
    /* Called once for each fold, in any order and from any thread. */
    void (*finish)(const void *context, Arena *scratch, const void *sums, size_t fold);
    const void *context;
} FoldSums;

void folds_sum(Folds folds, size_t samples, FoldSums how);
