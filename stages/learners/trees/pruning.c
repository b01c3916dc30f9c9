#include "stages/learners/trees/pruning.h"

#include <math.h>

/* A branch must beat its price by this part of the root's cost, so that rounding never keeps one. */
static const double HAIR = 1e-12;

static double misclassified(const Tree *tree, size_t node)
{
    double likeliest = 0;
    for (size_t c = 0; c < tree->values.columns; c++)
        likeliest = fmax(likeliest, matrix_row(&tree->values, node)[c]);
    return tree->nodes[node].share * (1 - likeliest);
}

static double fall_in_errors(const Tree *tree, size_t node)
{
    const size_t left = tree->nodes[node].left;
    return misclassified(tree, node) - misclassified(tree, left) - misclassified(tree, left + 1);
}

static void drop_unprofitable(Arena *arena, const Tree *tree, Complexity complexity, bool *splits)
{
    const double root_cost = complexity.counts_errors ? misclassified(tree, 0) : tree->impurity;
    double *profits = NEW(arena, double, tree->values.rows); /* of the best branch from each node */
    for (size_t i = tree->values.rows; i-- > 0;) {
        if (!splits[i])
            continue;
        const TreeNode *node = &tree->nodes[i];
        const double saving = complexity.counts_errors ? fall_in_errors(tree, i) : node->gain;
        const double profit =
            saving - complexity.cp * root_cost + profits[node->left] + profits[node->left + 1];
        splits[i] = profit > HAIR * root_cost;
        profits[i] = splits[i] ? profit : 0;
    }
}

const bool *tree_prune(Arena *arena, const Tree *tree, const TreeLimits *limits, Complexity complexity)
{
    bool *splits = NEW_UNSET(arena, bool, tree->values.rows);
    for (size_t i = 0; i < tree->values.rows; i++) {
        const TreeNode *node = &tree->nodes[i];
        splits[i] = (node->left != 0) & limits_allow(limits, node) & (node->gain >= limits->min_gain);
    }
    if (complexity.cp > 0)
        drop_unprofitable(arena, tree, complexity, splits);
    return splits;
}
