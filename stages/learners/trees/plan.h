/* From the settings of `tree` and `forest` to the trees that they ask for. */
#pragma once

#include "stages/learners/trees/forest.h"
#include "stages/learners/trees/pruning.h"

/* The positions of the settings' words. */
enum { CRITERION_GINI, CRITERION_ENTROPY, CRITERION_SQUARED_ERROR };
enum { SPLITTER_BEST, SPLITTER_RANDOM };
enum { FEATURES_ALL, FEATURES_SQRT, FEATURES_LOG2, FEATURES_THIRD, FEATURES_AUTO };
enum { BALANCE_NONE, BALANCE_SAMPLES, BALANCE_EACH_TREE };

typedef struct {
    int criterion, splitter, class_weight;
    NumberOrWord max_features;
    long min_split, min_leaf, max_depth;
    double min_split_fraction, min_leaf_fraction, min_gain;
    double cp; /* zero for a forest */
    /* Zero for a single tree. */
    long trees;
    bool bootstrap;
    double sample_fraction;
} TreeOptions;

/* The samples to learn from: some rows of examples that have been ranked. */
typedef struct {
    const Examples *examples;
    const Ranks *ranks;
    Rows rows;             /* ascending, none twice */
    const double *weights; /* for each of `rows`, or NULL */
    const Matrix *queries; /* as in a TreeTask */
} Training;

typedef struct {
    /* What makes tree number t the tree it is. */
    SplitRule rule;
    int balance;
    size_t draws; /* with replacement, for each tree; 0 for every sample once */
    /* How much is kept of those trees. */
    size_t trees;
    TreeLimits limits;
    Complexity complexity;
} Plan;

/* Fails if a setting does not suit the type of target. */
bool plan_make(const TreeOptions *options, const Training *training, Plan *out, Error *err);
/* Whether they differ only in how much they keep. */
bool plans_share_trees(const Plan *a, const Plan *b);
/* Grows tree `number` of the forest whose stream is `rng`, in `scratch`. */
Tree plan_grow(Arena *scratch, const Plan *plan, const Training *training, Rng rng, size_t number);
/* What the plan keeps of a tree that was grown under its own limits or looser ones. */
PackedTree plan_pack(Arena *arena, const Plan *plan, const Tree *tree, size_t classes, Arena *scratch);
