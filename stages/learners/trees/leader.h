/* The best split of a node so far. Cuts may be offered in any order: the winner is the same. */
#pragma once

#include "stages/learners/trees/totals.h"

#include <math.h>

/* A column being tried. */
typedef struct {
    const uint32_t *place_of;
    uint32_t column; /* of the ranks */
    uint32_t turn;   /* in the order of drawing */
} Trial;

typedef struct {
    Trial trial;
    uint32_t place;   /* the samples from this place up go right; 0 if there is no split */
    double threshold; /* only if it was drawn at random */
    double gain;      /* the fall in impurity, times the node's weight */
    Weight *on_right; /* for each class that is present */
} Split;

typedef struct {
    Split split;
    double tolerance;
    double bar; /* a cut that scores no more cannot win */
} Leader;

/* Gains within a hair of each other are equal, so that rounding never chooses a split. A split that gains
 * nothing is still better than none: the next may gain from it. */
static inline Leader leader_start(const Totals *totals, Weight *on_right)
{
    return (Leader){.split = {.gain = -INFINITY, .on_right = on_right},
                    .tolerance = 1e-10 * totals->impurity,
                    .bar = -INFINITY};
}

/* Of equal cuts, the one in the column drawn first wins, and then the higher. */
static inline bool leader_offer(Leader *leader, const Totals *totals, Trial trial, uint32_t place,
                                const Side *right)
{
    const Split *best = &leader->split;
    const double gain = totals_gain(totals, right);
    const bool first =
        trial.turn < best->trial.turn || (trial.turn == best->trial.turn && place > best->place);
    if (!(gain > (first ? leader->bar : best->gain + leader->tolerance)))
        return false;
    leader->split = (Split){.trial = trial, .place = place, .gain = gain, .on_right = best->on_right};
    for (size_t i = 0; i < totals->present_count; i++)
        best->on_right[totals->present[i]] = right->by_class[totals->present[i]];
    leader->bar = gain - leader->tolerance;
    return true;
}
