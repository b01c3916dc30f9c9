/* One decision tree (Breiman et al. 1984), and the grower that all tree learners share.
 *
 * Every node has a random stream of its own, derived from its parent's. What becomes of one node therefore
 * changes no other, and a tree grown under tighter limits is exactly a pruning of one grown under looser. */
#pragma once

#include "engine/base/rng.h"
#include "stages/learners/trees/ranks.h"

typedef struct {
    uint32_t left;    /* the right child follows it; 0 in a leaf */
    uint32_t column;  /* of the matrix */
    double threshold; /* values up to this go left; meaningless in a leaf */
    uint32_t samples; /* whatever their weights */
    uint32_t depth;   /* 0 at the root */
    double share;     /* of the root's weight */
    double gain;      /* the split's fall in impurity (entropy in bits), times `share` */
} TreeNode;

/* The root comes first, and children after their parent. */
typedef struct {
    const TreeNode *nodes;
    Matrix values;   /* for every node, the share of each class or the mean */
    double impurity; /* of the root, in the units of `gain`; only if the root is split */
} Tree;

/* Where growth stops. */
typedef struct {
    size_t min_split, max_depth;
    double min_gain;
} TreeLimits;

static inline bool limits_allow(const TreeLimits *limits, const TreeNode *node)
{
    return node->samples >= limits->min_split && node->depth < limits->max_depth;
}

/* How a node's split is chosen. */
typedef struct {
    bool entropy;           /* else Gini's impurity, or the variance of a quantity */
    bool random_thresholds; /* one for each column tried, in place of its best */
    bool random_columns;    /* else they are tried in order; the first of equal splits wins */
    size_t tries;           /* columns, and then more until one gives a split */
    size_t min_leaf;
} SplitRule;

typedef struct {
    const Ranks *ranks;
    const double *y;       /* the quantity, or the number of the class */
    size_t classes;        /* 0 for a quantity */
    const double *weights; /* 0 leaves a sample out; at least one is positive */
    SplitRule rule;
    TreeLimits limits;
    /* If not NULL, all that the tree will ever predict, with no NAN. Nodes that none of them reaches are not
     * split. */
    const Matrix *queries;
} TreeTask;

/* The tree and the room to grow it both come from `scratch`; keep it with tree_copy(). */
Tree tree_grow(Arena *scratch, const TreeTask *task, Rng rng);
Tree tree_copy(Arena *arena, const Tree *tree);
