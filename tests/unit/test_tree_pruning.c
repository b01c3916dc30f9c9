#include "stages/learners/trees/forest.h"
#include "tests/support/learning.h"
#include "tests/support/test.h"
#include "tests/unit/tree_examples.h"

static const PackedTree *tree_of(Arena *arena, const char *settings, const Examples *examples)
{
    const Variant learner = learner_from(arena, settings);
    return ((const Forest *)fit_learner(arena, &learner, examples, NULL))->trees;
}

/* Of one leaf for those samples: the weight misclassified, or else the sum of squares. */
static double leaf_cost(const Examples *examples, Rows rows)
{
    double weight = 0, sum = 0, squares = 0, by_class[4] = {0}, likeliest = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const double w = examples->weights ? examples->weights[rows.items[i]] : 1,
                     y = examples->y[rows.items[i]];
        weight += w;
        sum += w * y;
        squares += w * y * y;
        if (examples->type == TARGET_CLASSES)
            likeliest = fmax(likeliest, by_class[(size_t)y] += w);
    }
    return examples->type == TARGET_CLASSES ? weight - likeliest : squares - sum * sum / weight;
}

enum { MOST_SPLITS = 31 };

typedef struct {
    double
        by_splits[MOST_SPLITS + 1]; /* the least cost of a subtree with so many; infinite if there is none */
} Costs;

static Costs subtree_costs(Arena *arena, const PackedTree *tree, size_t index, const Examples *examples,
                           Rows rows)
{
    Costs costs = {{leaf_cost(examples, rows)}};
    for (size_t k = 1; k <= MOST_SPLITS; k++)
        costs.by_splits[k] = INFINITY;
    const PackedNode node = tree->nodes[index];
    if (!node.slot)
        return costs;
    Costs sides[2];
    for (size_t side = 0; side < 2; side++) {
        VECTOR(uint32_t) own = {0};
        for (size_t i = 0; i < rows.count; i++)
            if ((matrix_row(&examples->x, rows.items[i])[node.slot - 1] > packed_number(&node)) == side)
                PUSH(arena, &own, rows.items[i]);
        sides[side] = subtree_costs(arena, tree, node.left + side, examples, (Rows){own.items, own.count});
    }
    for (size_t k = 1; k <= MOST_SPLITS; k++)
        for (size_t left = 0; left < k; left++)
            costs.by_splits[k] =
                fmin(costs.by_splits[k], sides[0].by_splits[left] + sides[1].by_splits[k - 1 - left]);
    return costs;
}

TEST(pruning_keeps_the_smallest_of_the_cheapest_subtrees)
{
    Rng rng = rng_seeded(1);
    size_t partly_pruned = 0;
    for (size_t round = 0; round < 90; round++) {
        const Examples examples = simulate(arena, &rng, 120, 5, (size_t[]){0, 2, 4}[round % 3], round % 2);
        const Rows all = rows_all(arena, examples.x.rows);
        const PackedTree *full = tree_of(arena, "{type: tree, max_depth: 5}", &examples);
        const Costs costs = subtree_costs(arena, full, 0, &examples, all);
        const double cp = 0.005 * (double)(1 + rng_below(&rng, 12)), root = costs.by_splits[0];
        size_t best = 0;
        for (size_t k = 1; k <= MOST_SPLITS; k++)
            if ((costs.by_splits[best] - costs.by_splits[k]) / root > cp * (double)(k - best) + 1e-10)
                best = k;
        const PackedTree *pruned =
            tree_of(arena, text_format(arena, "{type: tree, max_depth: 5, cp: %g}", cp), &examples);
        assert_int_equal(pruned->node_count, 2 * best + 1);
        assert_near(subtree_costs(arena, pruned, 0, &examples, all).by_splits[best], costs.by_splits[best],
                    1e-10);
        partly_pruned += best > 0 && pruned->node_count < full->node_count;
    }
    assert_true(partly_pruned > 60);
}

TEST(a_split_that_gains_nothing_stays_if_those_below_pay_for_it)
{
    const Examples examples = {.x = {4, 2, (double[]){0, 0, 0, 1, 1, 0, 1, 1}},
                               .type = TARGET_PRESENCE,
                               .y = (double[]){0, 1, 1, 0},
                               .classes = {(const char *const[]){"0", "1"}, 2}};
    assert_int_equal(tree_of(arena, "{type: tree, cp: 0.33}", &examples)->node_count, 7);
    assert_int_equal(tree_of(arena, "{type: tree, cp: 0.34}", &examples)->node_count, 1);
    assert_int_equal(tree_of(arena, "{type: tree, cp: 0.33, criterion: entropy}", &examples)->node_count, 7);
    assert_int_equal(tree_of(arena, "{type: tree, cp: 0.34, criterion: entropy}", &examples)->node_count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(pruning_keeps_the_smallest_of_the_cheapest_subtrees),
        CASE(a_split_that_gains_nothing_stays_if_those_below_pay_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
