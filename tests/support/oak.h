/* The oak's presences and pseudo-absences in ten fixed folds, and what R's learners made of them. */
#pragma once

#include "stages/learners/learner.h"

typedef struct {
    Examples examples;
    const double *folds; /* of each sample, from 1 */
    Table held_out;      /* a column of predictions for each of R's learners */
} Oak;

/* Skips the test if the shared files are absent. */
Oak oak_load(Arena *arena);
/* With mopa's weights: 10 for an absence, and for a presence the whole number that best balances them. */
Examples oak_weighted(Arena *arena, const Examples *examples);
/* Each sample's chance of presence, from a fit to the other folds. */
const double *oak_held_out(Arena *arena, const Oak *oak, const char *settings, bool weighted);
