/* The axis along which a core's samples are drawn: age if the dataset has one, or else depth. */
#pragma once

#include "stages/data/dataset.h"

typedef struct {
    const char *label;
    const double *values; /* for every sample */
    Rows order;           /* the samples that have a value, from the least */
} CoreAxis;

/* Whether the dataset has either. */
bool dataset_core_axis(Arena *arena, const Dataset *data, CoreAxis *out);
