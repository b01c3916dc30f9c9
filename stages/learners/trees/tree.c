#include "stages/learners/trees/tree.h"

#include "stages/learners/trees/splitter.h"

/* A node that has yet to be weighed and split. */
typedef struct {
    uint32_t node, first; /* its samples start at rows[first] */
    size_t frames;
    Rng rng;
} Bud;

typedef struct {
    const TreeTask *task;
    Splitter splitter;
    uint32_t *rows, *spare; /* every node's samples lie together, ascending */
    TreeNode *nodes;
    Matrix values; /* its rows count the nodes so far */
    double root_weight;
    VECTOR(Bud) buds;
} Grower;

/* Returns how many go left. */
static uint32_t part_rows(const Grower *grower, uint32_t *rows, uint32_t count, const Split *split)
{
    const uint32_t *places = grower->task->ranks->columns[split->column].places, first_right = split->place;
    uint32_t *spare = grower->spare;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t row = rows[i];
        rows[left] = spare[i - left] = row;
        left += places[row] < first_right;
    }
    memcpy(rows + left, spare, (count - left) * sizeof *rows);
    return (uint32_t)left;
}

static void grow_bud(Arena *scratch, Grower *grower, Bud bud)
{
    const TreeTask *task = grower->task;
    Splitter *splitter = &grower->splitter;
    TreeNode *node = &grower->nodes[bud.node];
    const Rows rows = {grower->rows + bud.first, node->samples};
    const bool mixed = splitter_weigh(splitter, rows, matrix_row(&grower->values, bud.node));
    if (bud.node == 0)
        grower->root_weight = (double)splitter->weight;
    node->share = (double)splitter->weight / grower->root_weight;
    if (!mixed || !limits_allow(&task->limits, node) || rows.count / 2 < task->rule.min_leaf)
        return;

    const size_t frames = lister_enter(&splitter->lister, rows, bud.frames);
    const Rng for_left = {rng_next(&bud.rng)}, for_right = {rng_next(&bud.rng)};
    const Split split = splitter_search(splitter, &bud.rng);
    const double gain = split.gain / grower->root_weight;
    if (!split.found || gain < task->limits.min_gain)
        return;
    node->left = (uint32_t)grower->values.rows;
    node->column = task->ranks->columns[split.column].column;
    node->threshold = split.threshold;
    node->gain = gain;

    const uint32_t left = part_rows(grower, grower->rows + bud.first, node->samples, &split);
    grower->nodes[node->left] = (TreeNode){.samples = left, .depth = node->depth + 1};
    grower->nodes[node->left + 1] = (TreeNode){.samples = node->samples - left, .depth = node->depth + 1};
    grower->values.rows += 2;
    PUSH(scratch, &grower->buds, (Bud){node->left + 1, bud.first + left, frames, for_right});
    PUSH(scratch, &grower->buds, (Bud){node->left, bud.first, frames, for_left});
}

Tree tree_grow(Arena *scratch, const TreeTask *task, Rng rng)
{
    uint32_t *rows = NEW_UNSET(scratch, uint32_t, task->ranks->samples), count = 0;
    for (uint32_t i = 0; i < task->ranks->samples; i++) {
        rows[count] = i;
        count += task->weights[i] > 0;
    }
    const size_t most_nodes = 2 * (size_t)count;
    Grower grower = {.task = task,
                     .splitter = splitter_new(scratch, task),
                     .rows = rows,
                     .spare = NEW_UNSET(scratch, uint32_t, count),
                     .nodes = NEW_UNSET(scratch, TreeNode, most_nodes),
                     .values = matrix_unset(scratch, most_nodes, task->classes ? task->classes : 1)};
    grower.nodes[0] = (TreeNode){.samples = count};
    grower.values.rows = 1;
    PUSH(scratch, &grower.buds, (Bud){.rng = rng});
    while (grower.buds.count)
        grow_bud(scratch, &grower, grower.buds.items[--grower.buds.count]);
    return (Tree){grower.nodes, grower.values};
}

Tree tree_copy(Arena *arena, const Tree *tree)
{
    return (Tree){COPY(arena, TreeNode, tree->nodes, tree->values.rows), matrix_copy(arena, &tree->values)};
}
