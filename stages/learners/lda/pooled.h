/* The classes' means and their pooled scatter W, the weighted sum of squares and products about them. */
#pragma once

#include "stages/learners/learner.h"

typedef struct {
    size_t samples;
    double *totals; /* each class's weight */
    Matrix means;   /* exact for a column that is constant in the class, which then adds exactly 0 to W */
    Matrix sums;    /* the lower triangle of W; empty if it is not wanted */
} Pooled;

/* Of no samples. */
Pooled pooled_new(Arena *arena, const Examples *examples, bool with_sums);
Pooled pooled_copy(Arena *arena, const Pooled *pooled);
void pooled_add(Pooled *pooled, const Examples *examples, Rows rows);
/* Adds one Pooled to another. */
void pooled_merge(void *pooled, const void *other);
/* Each sample's deviation from its class's mean, times the root of its weight. */
Matrix pooled_deviations(Arena *arena, const Pooled *pooled, const Examples *examples);
