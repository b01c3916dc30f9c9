/* A long list of samples is not sorted but summed into bins by value. The sums give the score of the cut
 * after each bin, and a bound on the scores of the cuts within it; only the few bins whose bound could beat
 * the best split need a closer look. Nothing is approximated. */
#pragma once

#include "stages/learners/trees/leader.h"

enum { BIN_GROUP = 8, MOST_BINS = 256, BIN_ROOM = MOST_BINS + BIN_GROUP };

/* Work space. A node's dense columns all sum the same samples, so those are laid side by side once. */
typedef struct {
    bool ready;       /* clear it on turning to another node */
    uint32_t *cells;  /* first each sample's place, then where it counts */
    uint32_t *starts; /* of its row of sums: that of its class, or of the sign of its deviation */
    Weight *weights;
    double *deviations;
} Summands;

/* For up to that many samples. */
Summands summands_new(Arena *arena, size_t classes, size_t samples);

/* Bin 0 has the highest values, and cut b has the bins before b on its right. */
typedef struct {
    /* For each bin, the score of the cut after it, and the most that this or a cut within it can score. They
     * are -INFINITY if there is no such cut. */
    double scores[BIN_ROOM], bounds[BIN_ROOM];
    /* For each cut, its right side. */
    Weight weights[BIN_ROOM];
    double deviations[BIN_ROOM];
    uint32_t counts[BIN_ROOM]; /* all 0 if `min_leaf` is 1, which weights are enough to check */
    Weight (*by_class)[BIN_ROOM];

    Trial trial;
    size_t count;
    uint32_t top, bottom; /* places */
    uint32_t scale;       /* bins for each place, times 2^31 */
    size_t best;          /* the bin with the best score */
    uint8_t *numbers;     /* each sample's bin */
    Summands *summands;
} Bins;

Bins *bins_new(Arena *arena, size_t classes, size_t samples, Summands *summands);
/* `right` is what lies to the right of all these samples. */
void bins_fill(Bins *bins, const Totals *totals, const Side *right, Rows rows, Trial trial);

static inline bool bins_are_single_values(const Bins *bins)
{
    return bins->scale >> 31;
}

/* The lowest place that would fall in a bin. */
static inline uint32_t bins_lowest_place(const Bins *bins, size_t bin)
{
    const uint64_t span = (((bin + 1) << 31) - 1) / bins->scale;
    return span < bins->top - bins->bottom ? bins->top - (uint32_t)span : bins->bottom;
}

static inline void bins_side(const Bins *bins, const Totals *totals, size_t cut, Side *out)
{
    *out = (Side){bins->counts[cut], bins->weights[cut], bins->deviations[cut], out->by_class};
    for (size_t i = 0; i < totals->present_count; i++)
        out->by_class[totals->present[i]] = bins->by_class[totals->present[i]][cut];
}
