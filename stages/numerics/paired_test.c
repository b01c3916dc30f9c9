#include "stages/numerics/paired_test.h"

#include <math.h>

static double improvement(PairedErrors errors, size_t i)
{
    const double gain = errors.before[i] * errors.before[i] - errors.after[i] * errors.after[i];
    return isnan(gain) ? 0 : gain;
}

double paired_test_normal(PairedErrors errors)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < errors.count; i++) {
        const double gain = improvement(errors, i);
        sum += gain;
        squares += gain * gain;
    }
    return squares > 0 ? erfc(sum / sqrt(2 * squares)) / 2 : 1;
}

enum { GROUP = 8, SUBSETS = 1 << GROUP, SIGNS_IN_A_DRAW = 64 };

/* The summed improvement of every subset of the group of samples that starts at `first`. */
static void sum_subsets(PairedErrors errors, size_t first, double sums[SUBSETS])
{
    sums[0] = 0;
    for (size_t bit = 0, known = 1; bit < GROUP; bit++, known *= 2) {
        const double gain = first + bit < errors.count ? improvement(errors, first + bit) : 0;
        for (size_t subset = 0; subset < known; subset++)
            sums[known + subset] = sums[subset] + gain;
    }
}

/* Flipping some signs does at least as well as flipping none exactly when the flipped improvements sum to 0
 * or less. A random byte picks the flips of eight samples, whose sum is looked up. */
double paired_test_randomised(Arena *scratch, PairedErrors errors, size_t draws, Rng rng)
{
    double *flipped = NEW(scratch, double, draws);
    for (size_t first = 0; first < errors.count; first += SIGNS_IN_A_DRAW) {
        double sums[SIGNS_IN_A_DRAW / GROUP][SUBSETS];
        for (size_t group = 0; group < SIGNS_IN_A_DRAW / GROUP; group++)
            sum_subsets(errors, first + group * GROUP, sums[group]);
        for (size_t draw = 0; draw < draws; draw++) {
            uint64_t signs = rng_next(&rng);
            for (size_t group = 0; group < SIGNS_IN_A_DRAW / GROUP; group++, signs >>= GROUP)
                flipped[draw] += sums[group][signs % SUBSETS];
        }
    }
    size_t as_good = 1;
    for (size_t draw = 0; draw < draws; draw++)
        as_good += flipped[draw] <= 0;
    return (double)as_good / (double)(draws + 1);
}
