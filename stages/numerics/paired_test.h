/* Whether one model's errors are smaller than another's on the same samples (van der Voet 1994). The tests
 * are one-sided, on the differences of squared errors. A pair with a missing error is left out. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/rng.h"

typedef struct {
    const double *before, *after; /* the errors of the simpler model, and of the one that may be better */
    size_t count;
} PairedErrors;

/* The normal approximation to the randomisation test, which needs no random numbers. 1 if nothing differs. */
double paired_test_normal(PairedErrors errors);
/* The share of `draws` sets of random signs, and the observed set, that favour `after` at least as much. */
double paired_test_randomised(Arena *scratch, PairedErrors errors, size_t draws, Rng rng);
