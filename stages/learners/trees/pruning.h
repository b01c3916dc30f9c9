/* Which splits of a grown tree are kept. */
#pragma once

#include "stages/learners/trees/tree.h"

/* Cost-complexity pruning (Breiman et al. 1984). */
typedef struct {
    double cp;          /* the price of a split, as a fraction of the root's cost; 0 prunes nothing */
    bool counts_errors; /* a leaf's cost is the weight that it misclassifies, else its impurity */
} Complexity;

/* For each node, whether it is still split once the tree is cut back to the limits and then to the smallest
 * subtree with the least sum of costs and prices. Marks below a node that is not split mean nothing. */
const bool *tree_prune(Arena *arena, const Tree *tree, const TreeLimits *limits, Complexity complexity);
