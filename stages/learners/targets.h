/* Facts about the target of some examples. */
#pragma once

#include "stages/learners/learner.h"

/* The classes that have a sample, ascending. */
Rows examples_classes_seen(Arena *arena, const Examples *examples);

typedef struct {
    double mean, deviation;
} TargetScale;

/* The weighted mean and standard deviation of `y`. The deviation is 0 if it is constant. */
TargetScale examples_target_scale(const Examples *examples);
