#include "stages/learners/trees/tree.h"

#include "stages/learners/trees/splitter.h"

#include <math.h>
#include <string.h>

/* The task's queries that reach a node. */
typedef struct {
    const double **items;
    size_t count;
} Asked;

/* A node that has yet to be weighed and split. */
typedef struct {
    uint32_t node, first; /* its samples start at rows[first] */
    size_t frames;        /* the depth of its parent's stack */
    Rng rng;
    Rows sibling; /* set only if it is grown straight after its parent */
    Asked asked;
} Bud;

/* The values on either side of a split. They are seldom in the cache, so all are fetched together at the end.
 */
typedef struct {
    const double *low, *high;
} Gap;

typedef struct {
    const TreeTask *task;
    Splitter splitter;
    uint32_t *rows, *spare; /* every node's samples lie together, ascending */
    TreeNode *nodes;
    Matrix values; /* its rows count the nodes so far */
    Gap *gaps;     /* for each pair of children */
    double root_weight, root_impurity;
    VECTOR(Bud) buds;
    Weight *bud_classes; /* for each bud, the weight of each class */
} Grower;

/* Returns how many go left. Only here do the values on either side of a split come to light. */
static uint32_t part_rows(const Grower *grower, uint32_t *rows, uint32_t count, const Split *split, Gap *gap)
{
    const RankedColumn *column = &grower->task->ranks->columns[split->trial.column];
    const uint32_t *places = column->places, first_right = split->place;
    uint32_t *spare = grower->spare;
    /* Counting up from the split, and wrapping round, its right neighbour comes first and its left last. */
    uint32_t first = UINT32_MAX, last = 0;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t row = rows[i], distance = places[row] - first_right;
        rows[left] = spare[i - left] = row;
        left += distance >> 31;
        first = distance < first ? distance : first;
        last = distance > last ? distance : last;
    }
    memcpy(rows + left, spare, (count - left) * sizeof *rows);
    *gap = (Gap){&column->values[first_right + last], &column->values[first_right + first]};
    return (uint32_t)left;
}

static double midway(Gap gap)
{
    const double middle = *gap.low / 2 + *gap.high / 2;
    return middle < *gap.high ? middle : *gap.low;
}

static void part_queries(const Grower *grower, const TreeNode *node, Asked asked, Bud children[2])
{
    const double threshold =
        grower->task->rule.random_thresholds ? node->threshold : midway(grower->gaps[node->left / 2]);
    const size_t column = node->column;
    size_t left = 0;
    for (size_t i = 0; i < asked.count; i++) {
        const double *query = asked.items[i];
        asked.items[i] = asked.items[left];
        asked.items[left] = query;
        left += query[column] <= threshold;
    }
    children[0].asked = (Asked){asked.items, left};
    children[1].asked = (Asked){asked.items + left, asked.count - left};
}

static void grow_bud(Arena *scratch, Grower *grower, Bud bud)
{
    const TreeTask *task = grower->task;
    Splitter *splitter = &grower->splitter;
    TreeNode *node = &grower->nodes[bud.node];
    const Rows rows = {grower->rows + bud.first, node->samples};
    Weight *by_class = grower->bud_classes + grower->buds.count * task->classes;
    const bool mixed = totals_weigh(&splitter->totals, rows, by_class, matrix_row(&grower->values, bud.node));
    if (bud.node == 0)
        grower->root_weight = (double)splitter->totals.weight;
    node->share = (double)splitter->totals.weight / grower->root_weight;
    if (!mixed || !limits_allow(&task->limits, node) || rows.count / 2 < task->rule.min_leaf ||
        (task->queries && !bud.asked.count))
        return;

    const size_t frames = splitter_enter(splitter, rows, bud.sibling, bud.frames);
    const Rng for_left = {rng_next(&bud.rng)}, for_right = {rng_next(&bud.rng)};
    const Split split = splitter_search(splitter, rows, bud.rng);
    if (bud.node == 0)
        grower->root_impurity =
            splitter->totals.impurity * (task->rule.entropy ? M_LOG2E : 1) / grower->root_weight;
    const double gain = split.gain / grower->root_weight;
    if (!split.place || gain < task->limits.min_gain)
        return;
    node->left = (uint32_t)grower->values.rows;
    node->column = task->ranks->columns[split.trial.column].column;
    node->threshold = split.threshold;
    node->gain = gain;

    const uint32_t left =
        part_rows(grower, grower->rows + bud.first, node->samples, &split, &grower->gaps[node->left / 2]);
    grower->nodes[node->left] = (TreeNode){.samples = left, .depth = node->depth + 1};
    grower->nodes[node->left + 1] = (TreeNode){.samples = node->samples - left, .depth = node->depth + 1};
    grower->values.rows += 2;
    /* The larger child goes next, since it differs least from its parent. */
    Bud children[] = {{node->left, bud.first, frames, for_left, {rows.items + left, rows.count - left}, {0}},
                      {node->left + 1, bud.first + left, frames, for_right, {rows.items, left}, {0}}};
    if (task->queries)
        part_queries(grower, node, bud.asked, children);
    const bool larger = 2 * (size_t)left < rows.count;
    totals_part_classes(&splitter->totals, split.on_right, by_class + !larger * task->classes,
                        by_class + larger * task->classes);
    Bud smaller = children[!larger];
    smaller.sibling.count = 0;
    PUSH(scratch, &grower->buds, smaller);
    PUSH(scratch, &grower->buds, children[larger]);
}

static void set_thresholds_midway(const Grower *grower)
{
    for (TreeNode *node = grower->nodes; node < grower->nodes + grower->values.rows; node++)
        node->threshold = midway(grower->gaps[node->left / 2]);
}

static Asked all_asked(Arena *arena, const Matrix *queries)
{
    const size_t count = queries ? queries->rows : 0;
    const Asked asked = {NEW_UNSET(arena, const double *, count), count};
    for (size_t i = 0; i < count; i++)
        asked.items[i] = matrix_row(queries, i);
    return asked;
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
                     .splitter = splitter_new(scratch, task, (Rows){rows, count}),
                     .bud_classes = NEW_UNSET(scratch, Weight, count * task->classes),
                     .rows = rows,
                     .spare = NEW_UNSET(scratch, uint32_t, count),
                     .gaps = NEW_UNSET(scratch, Gap, count),
                     .nodes = NEW_UNSET(scratch, TreeNode, most_nodes),
                     .values = matrix_unset(scratch, most_nodes, task->classes ? task->classes : 1)};
    grower.nodes[0] = (TreeNode){.samples = count};
    grower.values.rows = 1;
    memset(grower.bud_classes, 0, task->classes * sizeof(Weight));
    for (size_t i = 0; task->classes && i < count; i++) {
        const Sample *sample = &grower.splitter.totals.samples[rows[i]];
        grower.bud_classes[sample->class_number] += sample->weight;
    }
    PUSH(scratch, &grower.buds, (Bud){.rng = rng, .asked = all_asked(scratch, task->queries)});
    while (grower.buds.count)
        grow_bud(scratch, &grower, grower.buds.items[--grower.buds.count]);
    if (!task->rule.random_thresholds && grower.values.rows > 1)
        set_thresholds_midway(&grower);
    return (Tree){grower.nodes, grower.values, grower.root_impurity};
}

Tree tree_copy(Arena *arena, const Tree *tree)
{
    return (Tree){COPY(arena, TreeNode, tree->nodes, tree->values.rows), matrix_copy(arena, &tree->values),
                  tree->impurity};
}
