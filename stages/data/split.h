/* A split: folds of named samples. */
#pragma once

#include "stages/data/dataset.h"
#include "stages/numerics/folds.h"

typedef struct {
    SampleIds ids;
    Folds folds;    /* rows of `ids` */
    Names labels;   /* of the folds */
    bool separated; /* the folds are groups or places, which differ from each other, rather than random draws
                     */
} Split;

extern const ValueKind split_kind;

static inline const Split *input_split(const StageCall *call, Input input, Error *err)
{
    return stage_input(call, input, err);
}

/* The split's folds as rows of `data`, which must be the same samples, though in any order. */
bool split_folds(Arena *arena, const Split *split, const SampleIds *data, Folds *out, Error *err);
