/* The forward and backward passes of multivariate adaptive regression splines (Friedman 1991). */
#pragma once

#include "stages/learners/mars/model.h"

typedef struct {
    size_t degree;
    size_t steps;              /* the most; each adds one term or two */
    double threshold;          /* the least part of the variance that a step must explain */
    size_t min_span, end_span; /* 0 for Friedman's rules */
    double penalty;            /* for each knot, in GCV */
    bool prune;
} MarsRules;

/* Terms are in the order of their coming, a falling hinge straight after its rising one. */
Mars mars_fit(Arena *arena, const Examples *examples, const MarsRules *rules);
