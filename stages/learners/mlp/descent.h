/* Trains a network by Adam on shuffled minibatches. */
#pragma once

#include "stages/learners/mlp/network.h"

typedef struct {
    double learning_rate;
    double alpha; /* a batch's loss gains alpha / 2 times the squared weights, over its samples */
    size_t batch_size, epochs;
    /* Training ends early after more than `patience` epochs in a row that fail to better the least loss by
     * `tolerance`. */
    double tolerance;
    size_t patience;
} Schedule;

typedef enum { DESCENT_SETTLED, DESCENT_UNFINISHED, DESCENT_DIVERGED } DescentOutcome;

/* `all` holds every sample, with shares whose mean is 1. */
DescentOutcome network_descend(Arena *scratch, const Network *network, const Minibatch *all,
                               const Schedule *schedule, Rng *rng);
