#include "stages/learners/rules/sketch.h"

#include "stages/learners/rules/budget.h"
#include "stages/numerics/sort.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A new branch is only a guess, whose cuts are then moved, so it is grown on no more samples than this. */
enum { GROWTH_SAMPLES = 512 };

static const Examples *sorted_by_class(Arena *arena, const Examples *examples)
{
    const Rows order = {sort_order(arena, examples->y, examples->x.rows), examples->x.rows};
    const Examples sorted = examples_take(arena, examples, order);
    return COPY(arena, Examples, &sorted, 1);
}

Ground ground_new(Arena *arena, const Examples *given, size_t min_leaf)
{
    const Examples *examples = sorted_by_class(arena, given);
    Span *spans = NEW(arena, Span, examples->classes.count);
    const size_t samples = examples->x.rows, words = (samples + SET_WORD - 1) / SET_WORD;
    double *weights = NEW_UNSET(arena, double, samples);
    uint64_t *all = NEW(arena, uint64_t, words), **of_class = NEW(arena, uint64_t *, examples->classes.count);
    for (size_t c = 0; c < examples->classes.count; c++)
        of_class[c] = NEW(arena, uint64_t, words);
    const Matrix columns = matrix_zeroed(arena, examples->x.columns, words * SET_WORD);
    for (size_t i = 0; i < samples; i++) {
        weights[i] = examples_weight(examples, i);
        all[i / SET_WORD] |= (uint64_t)1 << i % SET_WORD;
        of_class[(size_t)examples->y[i]][i / SET_WORD] |= (uint64_t)1 << i % SET_WORD;
        Span *span = &spans[(size_t)examples->y[i]];
        *span = (Span){span->end ? span->first : i / SET_WORD, i / SET_WORD + 1};
        for (size_t c = 0; c < columns.rows; c++)
            matrix_row(&columns, c)[i] = matrix_row(&examples->x, i)[c];
    }
    return (Ground){.examples = examples,
                    .ranks = ranks_make(arena, &examples->x, examples->predictors),
                    .weights = weights,
                    .min_leaf = min_leaf,
                    .words = words,
                    .columns = columns,
                    .all = all,
                    .class_words = spans,
                    .of_class = (const uint64_t *const *)of_class};
}

VECTORIZED const uint64_t *ground_above(Arena *arena, const Ground *ground, size_t column, double threshold)
{
    const double *values = matrix_row(&ground->columns, column);
    uint64_t *set = NEW_UNSET(arena, uint64_t, ground->words);
    for (size_t word = 0; word < ground->words; word++) {
        uint64_t bits = 0;
        for (size_t i = 0; i < SET_WORD; i++)
            bits |= (uint64_t)(values[word * SET_WORD + i] > threshold) << i;
        set[word] = bits;
    }
    return set;
}

/* Adds a leaf's weights to `totals`, by class, and returns its samples. */
VECTORIZED static uint32_t weigh_leaf(const Ground *ground, const uint64_t *set, double *totals)
{
    uint32_t samples = 0;
    if (ground->examples->weights) {
        FOR_MEMBERS (row, set, ground->words) {
            totals[(size_t)ground->examples->y[row]] += ground->weights[row];
            samples++;
        }
        return samples;
    }
    for (size_t c = 0; c < ground->examples->classes.count; c++) {
        uint32_t count = 0;
        for (size_t word = ground->class_words[c].first; word < ground->class_words[c].end; word++)
            count += (uint32_t)__builtin_popcountll(set[word] & ground->of_class[c][word]);
        totals[c] = count;
        samples += count;
    }
    return samples;
}

static Matrix weigh_nodes(Arena *arena, const Ground *ground, TreeNode *nodes, size_t count,
                          const uint64_t *const *reaching)
{
    const Matrix values = matrix_zeroed(arena, count, ground->examples->classes.count);
    for (size_t i = count; i-- > 0;) {
        const size_t left = nodes[i].left;
        nodes[i].samples = !reaching[i] ? 0
                           : left       ? nodes[left].samples + nodes[left + 1].samples
                                        : weigh_leaf(ground, reaching[i], matrix_row(&values, i));
        for (size_t c = 0; left && c < values.columns; c++)
            matrix_row(&values, i)[c] = matrix_row(&values, left)[c] + matrix_row(&values, left + 1)[c];
    }
    const double whole = matrix_row_sum(&values, 0);
    for (size_t i = 0; i < count; i++) {
        const double weight = matrix_row_sum(&values, i);
        nodes[i].share = weight / whole;
        for (size_t c = 0; weight > 0 && c < values.columns; c++)
            matrix_row(&values, i)[c] /= weight;
    }
    return values;
}

Sketch sketch_new(Arena *arena, const Ground *ground, const TreeNode *nodes, size_t count,
                  const uint64_t *const *above)
{
    const size_t words = ground->words;
    TreeNode *own = COPY(arena, TreeNode, nodes, count);
    const uint64_t **rights = NEW(arena, const uint64_t *, count),
                   **reaching = NEW(arena, const uint64_t *, count);
    reaching[0] = ground->all;
    for (size_t i = 0; i < count; i++) {
        const uint32_t left = own[i].left = reaching[i] ? own[i].left : 0;
        if (!left)
            continue;
        rights[i] =
            above && above[i] ? above[i] : ground_above(arena, ground, own[i].column, own[i].threshold);
        uint64_t *sides = NEW_UNSET(arena, uint64_t, 2 * words);
        for (size_t word = 0; word < words; word++) {
            sides[word] = reaching[i][word] & ~rights[i][word];
            sides[words + word] = reaching[i][word] & rights[i][word];
        }
        reaching[left] = sides;
        reaching[left + 1] = sides + words;
        own[left].depth = own[left + 1].depth = own[i].depth + 1;
    }
    return (Sketch){{own, weigh_nodes(arena, ground, own, count, reaching), 0}, rights, reaching};
}

Sketch sketch_copy(Arena *arena, const Ground *ground, const Sketch *sketch)
{
    const size_t count = sketch->tree.values.rows;
    const uint64_t **above = NEW(arena, const uint64_t *, count);
    for (size_t i = 0; i < count; i++)
        if (sketch->above[i])
            above[i] = COPY(arena, uint64_t, sketch->above[i], ground->words);
    return sketch_new(arena, ground, sketch->tree.nodes, count, above);
}

Sketch sketch_pruned(Arena *arena, const Ground *ground, const Sketch *sketch, size_t leaves)
{
    const Budgets *budgets = budgets_find(arena, &sketch->tree, leaves, ground->min_leaf);
    const uint32_t *origins;
    const Tree tree = tree_keep(arena, &sketch->tree, budgets_splits(arena, budgets, leaves), &origins);
    const uint64_t **above = NEW(arena, const uint64_t *, tree.values.rows),
                   **reaching = NEW(arena, const uint64_t *, tree.values.rows);
    for (size_t i = 0; i < tree.values.rows; i++) {
        above[i] = tree.nodes[i].left ? sketch->above[origins[i]] : NULL;
        reaching[i] = sketch->reaching[origins[i]];
    }
    return (Sketch){tree, above, reaching};
}

Sketch sketch_regrown(Arena *arena, const Ground *ground, const Sketch *sketch, size_t node, size_t depth,
                      size_t tries, Rng rng)
{
    double *weights = NEW(arena, double, ground->examples->x.rows);
    const size_t step = 1 + (sketch->tree.nodes[node].samples - 1) / GROWTH_SAMPLES;
    size_t wait = rng_below(&rng, step);
    FOR_MEMBERS (row, sketch->reaching[node], ground->words) {
        weights[row] = wait == 0 ? ground->weights[row] : 0;
        wait = wait == 0 ? step - 1 : wait - 1;
    }
    const TreeTask task = {
        .ranks = &ground->ranks,
        .y = ground->examples->y,
        .classes = ground->examples->classes.count,
        .weights = weights,
        .rule = {.random_columns = true, .tries = tries, .min_leaf = (ground->min_leaf + step - 1) / step},
        .limits = {.min_split = 2, .max_depth = depth}};
    const Tree branch = tree_grow(arena, &task, rng);
    /* The branch's root takes the node's place, and the rest of it goes at the end. */
    const size_t old = sketch->tree.values.rows, count = old + branch.values.rows - 1;
    TreeNode *nodes = memcpy(NEW_UNSET(arena, TreeNode, count), sketch->tree.nodes, old * sizeof *nodes);
    const uint64_t **above = NEW(arena, const uint64_t *, count);
    for (size_t i = 0; i < old; i++)
        above[i] = i == node ? NULL : sketch->above[i];
    for (size_t i = 0; i < branch.values.rows; i++) {
        TreeNode *grafted = &nodes[i == 0 ? node : old + i - 1];
        *grafted = branch.nodes[i];
        grafted->left += grafted->left ? (uint32_t)old - 1 : 0;
    }
    return sketch_new(arena, ground, nodes, count, above);
}

static double plain_threshold(double below, double above)
{
    const double middle = below / 2 + above / 2, leeway = above / 4 - below / 4;
    for (int digits = 1; digits <= 17; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, middle);
        const double rounded = strtod(text, NULL);
        if (fabs(rounded - middle) <= leeway && rounded >= below && rounded < above)
            return rounded;
    }
    return below;
}

static double gini_cost(const Tree *tree, size_t node)
{
    const double *shares = matrix_row(&tree->values, node);
    return tree->nodes[node].share * (1 - vector_dot(shares, shares, tree->values.columns));
}

Tree sketch_finish(Arena *arena, const Ground *ground, const Sketch *sketch)
{
    const Tree *tree = &sketch->tree;
    TreeNode *nodes = COPY(arena, TreeNode, tree->nodes, tree->values.rows);
    for (size_t i = 0; i < tree->values.rows; i++) {
        const size_t left = nodes[i].left;
        if (!left)
            continue;
        const double *values = matrix_row(&ground->columns, nodes[i].column);
        double below = -INFINITY, above = INFINITY;
        FOR_MEMBERS (row, sketch->reaching[left], ground->words)
            below = values[row] > below ? values[row] : below;
        FOR_MEMBERS (row, sketch->reaching[left + 1], ground->words)
            above = values[row] < above ? values[row] : above;
        nodes[i].threshold = plain_threshold(below, above);
        nodes[i].gain = fmax(0, gini_cost(tree, i) - gini_cost(tree, left) - gini_cost(tree, left + 1));
    }
    return (Tree){nodes, matrix_copy(arena, &tree->values), gini_cost(tree, 0)};
}
