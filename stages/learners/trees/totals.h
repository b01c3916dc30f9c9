/* The sums over a node's samples, and what a cut through them gains.
 *
 * With L and R the weights of a cut's sides, its *score* is D^2 (1 / L + 1 / R). For a quantity, D is the
 * right side's weighted sum of deviations from the node's mean, and the score is the fall in the sum of
 * squares. For classes, D^2 is the sum of (r - R p)^2, with r a class's weight on the right and p its share
 * of the node, and the score is the fall in Gini's impurity. Scaling each term by 1 / p makes it Pearson's
 * chi-squared, which the fall in entropy never exceeds. So no cut gains more than it scores. */
#pragma once

#include "engine/stage/table.h"
#include "stages/learners/trees/tree.h"

/* Weights are whole numbers of a tiny unit, so that their sums and differences are exact. */
typedef int64_t Weight;

typedef struct {
    Weight weight;
    union {
        double deviation; /* times the weight, from the mean of the node being split */
        uint32_t class_number;
    };
} Sample;

typedef struct {
    Weight total;
    double share, scale;
} ClassTotal;

typedef struct {
    const TreeTask *task;
    bool by_class;
    size_t min_leaf;
    Sample *samples;
    /* The node. */
    size_t count;
    Weight weight;
    double impurity;       /* times the weight */
    double mean, farthest; /* the largest deviation, either way */
    ClassTotal *classes;
    uint32_t *present; /* the numbers of the classes that it has */
    size_t present_count;
    double concentration; /* the sum of scale x share^2 */
} Totals;

/* The samples to the right of a cut. */
typedef struct {
    size_t count; /* not kept up if `min_leaf` is 1 */
    Weight weight;
    double deviation;
    Weight *by_class; /* set only for the classes present */
} Side;

/* `rows` are the root's. */
Totals totals_new(Arena *arena, const TreeTask *task, Rows rows);
/* Turns to a node, given the weight of each class if there are classes, and fills `value` with its class
 * shares or its mean. Returns whether its samples differ in the target. */
bool totals_weigh(Totals *totals, Rows rows, const Weight *by_class, double *value);
/* Those weights for that node's children, from the right side of its split. */
void totals_part_classes(const Totals *totals, const Weight *on_right, Weight *left, Weight *right);
/* Completes the totals of that node, if it is to be split. */
void totals_prepare(Totals *totals, Rows rows);

/* Whether a cut with that much on its right leaves enough on each side. */
ALWAYS_INLINE bool totals_allow(const Totals *totals, Weight weight, size_t count)
{
    const bool enough = (count >= totals->min_leaf) & (count + totals->min_leaf <= totals->count);
    return (weight > 0) & (weight < totals->weight) & (enough | (totals->min_leaf == 1));
}

ALWAYS_INLINE void side_clear(Side *side, const Totals *totals)
{
    *side = (Side){.by_class = side->by_class};
    for (size_t i = 0; i < totals->present_count; i++)
        side->by_class[totals->present[i]] = 0;
}

ALWAYS_INLINE void side_add(Side *side, const Totals *totals, uint32_t row)
{
    const Sample sample = totals->samples[row];
    side->weight += sample.weight;
    if (totals->by_class)
        side->by_class[sample.class_number] += sample.weight;
    else
        side->deviation += sample.deviation;
}

/* Loops over whole groups need no scalar tail, whose length would be mispredicted. */
ALWAYS_INLINE size_t round_up(size_t count, size_t group)
{
    return (count + group - 1) / group * group;
}

enum { KEYED_POSITIONS = 4096 };

/* The greatest of such keys has the first of the best scores, and a loop that finds it can be vectorised.
 * Numbers that are not negative order as their bits do, and the last few bits are given up to the position.
 */
ALWAYS_INLINE int64_t score_key(double score, size_t position)
{
    const union {
        double number;
        int64_t bits;
    } same = {score};
    return (same.bits | (KEYED_POSITIONS - 1)) - (int64_t)position;
}

ALWAYS_INLINE size_t position_in(int64_t key)
{
    return ~(size_t)key % KEYED_POSITIONS;
}

/* The fall in impurity, times the node's weight (entropy in nats). Neither side may be empty. */
double totals_gain(const Totals *totals, const Side *right);
/* The most entropy that a cut can gain whose right side lies between these two. */
double totals_entropy_bound(const Totals *totals, const Side *smaller, const Side *larger);
