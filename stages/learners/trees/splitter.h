/* Finds the best split of a node. */
#pragma once

#include "stages/learners/trees/lister.h"
#include "stages/learners/trees/tree.h"

/* Weights are whole numbers of a tiny unit, so that their sums and differences are exact. */
typedef int64_t Weight;

typedef struct {
    Weight weight;
    union {
        double deviation; /* times the weight, from the mean of the node being split */
        size_t class_number;
    };
} Sample;

typedef struct {
    Weight total, right; /* in the node, and to the right of a cut */
    double scale, pull;  /* see scan_classes() */
} ClassTally;

typedef struct {
    bool found;
    size_t column;  /* of the ranks */
    uint32_t place; /* the first that goes right */
    double threshold;
    double gain; /* the fall in impurity, times the node's weight */
} Split;

typedef struct {
    const TreeTask *task;
    bool by_class; /* Gini's impurity of two classes is twice the variance of 0 and 1, which is quicker */
    Lister lister;
    Sample *samples;
    uint32_t *columns, *picks; /* the columns, in order between nodes, and how they were shuffled */
    /* The node. */
    Weight weight;
    double mean;
    ClassTally *tallies;
    uint32_t *present; /* its classes */
    size_t present_count;
    double impurity; /* times the weight */
    double concentration;
    Split best;
    double bar; /* what a gain must exceed to replace the best */
} Splitter;

Splitter splitter_new(Arena *arena, const TreeTask *task);
/* Turns to a node: sets `weight`, and fills `value` with its class shares or its mean. Returns whether its
 * samples differ in the target. */
bool splitter_weigh(Splitter *splitter, Rows rows, double *value);
/* For the node last weighed, which the lister must have entered. */
Split splitter_search(Splitter *splitter, Rng *rng);
