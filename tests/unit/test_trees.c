#include "stages/learners/trees/forest.h"
#include "stages/learners/trees/lanes.h"
#include "tests/support/test.h"
#include "tests/unit/tree_examples.h"

static Variant learner(Arena *arena, const char *settings)
{
    Variant variant;
    Error err;
    assert_ok(variant_read(arena, &learner_family, node_literal(arena, settings), &variant, &err), err);
    return variant;
}

static const Forest *fit(Arena *arena, const char *settings, const Examples *examples, uint64_t seed)
{
    const Variant variant = learner(arena, settings);
    const void *fitted = NULL;
    Error err;
    const Fit call = {arena, variant.options, examples, rng_seeded(seed), NULL};
    assert_ok(learner_of(&variant)->fit(&call, &fitted, &err), err);
    return fitted;
}

static Matrix predict(Arena *arena, const Forest *forest, const Matrix *x)
{
    const Predictions out = predictions_new(arena, x->rows, forest->classes ? forest->classes : 1);
    forest_predict(forest, &(Queries){.x = *x}, &out, arena);
    return out.values;
}

static void assert_alike(Matrix actual, Matrix expected, double tolerance)
{
    assert_int_equal(actual.rows * actual.columns, expected.rows * expected.columns);
    for (size_t i = 0; i < actual.rows * actual.columns; i++)
        assert_near(actual.values[i], expected.values[i], tolerance);
}

static Examples by_hand(Arena *arena, size_t columns, size_t samples, const double *x, const double *y)
{
    return (Examples){
        .x = {samples, columns, COPY(arena, double, x, samples *columns)}, .type = TARGET_QUANTITY, .y = y};
}

TEST(thresholds_lie_midway_or_evenly_between_the_values)
{
    const Examples examples = by_hand(arena, 1, 3, (double[]){0, 0, 4}, (double[]){1, 1, 9});
    const Forest *best = fit(arena, "{type: tree}", &examples, 1);
    const Matrix queries = {4, 1, (double[]){-1, 1, 2, 2.001}};
    assert_alike(predict(arena, best, &queries), (Matrix){4, 1, (double[]){1, 1, 1, 9}}, 0);
    const char *random = "{type: forest, trees: 4000, splitter: random, bootstrap: false, min_split: 2}";
    assert_alike(predict(arena, fit(arena, random, &examples, 1), &queries),
                 (Matrix){4, 1, (double[]){1, 3, 5, 5}}, 0.06);
}

TEST(neighbouring_and_huge_values_are_parted)
{
    const double above_1 = nextafter(1, 2),
                 x[] = {-1.7e308, 1, above_1, nextafter(above_1, 2), 1.6e308, 1.7e308};
    const Examples examples = by_hand(arena, 1, 6, x, (double[]){1e9, 1e9 + 1e-3, 1e9, 3, 4, 5});
    for (size_t i = 0; i < 2; i++) {
        const Forest *tree = fit(arena, i ? "{type: tree, splitter: random}" : "{type: tree}", &examples, 1);
        assert_memory_equal(predict(arena, tree, &examples.x).values, examples.y, sizeof x);
    }
}

TEST(a_split_that_gains_nothing_can_lead_to_one_that_does)
{
    const Examples examples =
        by_hand(arena, 2, 4, (double[]){0, 0, 0, 1, 1, 0, 1, 1}, (double[]){0, 1, 1, 0});
    assert_memory_equal(predict(arena, fit(arena, "{type: tree}", &examples, 1), &examples.x).values,
                        examples.y, 4 * sizeof(double));
    assert_int_equal(fit(arena, "{type: tree, min_gain: 0.01}", &examples, 1)->trees->node_count, 1);
}

TEST(weights_may_differ_enormously)
{
    Rng rng = rng_seeded(10);
    for (size_t classes = 0; classes <= 4; classes += 2) {
        Examples examples = simulate(arena, &rng, 3000, 4, classes, false);
        double *weights = NEW(arena, double, examples.x.rows);
        for (size_t i = 0; i < examples.x.rows; i++)
            weights[i] = pow(10, 40 * rng_uniform(&rng));
        examples.weights = weights;
        const Matrix values = predict(arena, fit(arena, "{type: tree}", &examples, 1), &examples.x);
        for (size_t i = 0; i < examples.x.rows; i++)
            assert_near(matrix_row(&values, i)[classes ? (size_t)examples.y[i] : 0],
                        classes ? 1 : examples.y[i], 0);
    }
}

TEST(constant_predictors_do_not_stop_growth)
{
    Rng rng = rng_seeded(4);
    const Examples examples = simulate(arena, &rng, 200, 12, 0, false);
    const Forest *tree = fit(arena, "{type: tree, max_features: 1}", &examples, 1);
    assert_memory_equal(predict(arena, tree, &examples.x).values, examples.y, 200 * sizeof(double));
}

TEST(limits_stop_growth)
{
    Rng rng = rng_seeded(5);
    const Examples examples = simulate(arena, &rng, 100, 6, 0, false);
    const struct {
        const char *settings;
        size_t nodes;
    } cases[] = {{"", 199},
                 {"max_depth: 1", 3},
                 {"min_split: 100", 3},
                 {"min_split: 101", 1},
                 {"min_split_fraction: 0.991", 3},
                 {"min_leaf: 51", 1},
                 {"min_leaf_fraction: 0.34", 3}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *settings = text_format(arena, "{type: tree, %s}", cases[i].settings);
        assert_int_equal(fit(arena, settings, &examples, 1)->trees->node_count, cases[i].nodes);
    }
}

TEST(whole_weights_are_copies)
{
    Rng rng = rng_seeded(6);
    for (size_t round = 0; round < 30; round++) {
        const size_t classes = (size_t[]){0, 2, 4}[round % 3];
        const Examples weighted = simulate(arena, &rng, 150, 9, classes, true);
        VECTOR(uint32_t) rows = {0};
        for (uint32_t i = 0; i < weighted.x.rows; i++)
            for (int copy = 0; copy < weighted.weights[i]; copy++)
                PUSH(arena, &rows, i);
        Examples copied = examples_take(arena, &weighted, (Rows){rows.items, rows.count});
        copied.weights = NULL;
        const char *settings =
            text_format(arena, "{type: tree, max_features: %d, max_depth: 7, %s}", round % 4 ? 9 : 3,
                        classes && round % 2 ? "criterion: entropy, class_weight: balanced" : "");
        const Matrix queries = simulate(arena, &rng, 200, 9, 0, false).x;
        assert_alike(predict(arena, fit(arena, settings, &weighted, round), &queries),
                     predict(arena, fit(arena, settings, &copied, round), &queries), 1e-12);
    }
}

TEST(balancing_evens_the_classes)
{
    Rng rng = rng_seeded(7);
    const Examples examples = simulate(arena, &rng, 300, 4, 3, true);
    const Matrix query = matrix_slice(&examples.x, 0, 1), even = {1, 3, (double[]){1. / 3, 1. / 3, 1. / 3}};
    const char *stumps[] = {"{type: tree, min_split: 999, class_weight: balanced}",
                            "{type: forest, trees: 1, min_split: 999, class_weight: balanced_subsample}",
                            "{type: forest, trees: 1, min_split: 999, class_weight: balanced}"};
    assert_alike(predict(arena, fit(arena, stumps[0], &examples, 1), &query), even, 1e-12);
    assert_alike(predict(arena, fit(arena, stumps[1], &examples, 1), &query), even, 1e-12);
    const Matrix resampled = predict(arena, fit(arena, stumps[2], &examples, 1), &query);
    assert_alike(resampled, even, 0.15);
    assert_true(fabs(resampled.values[0] - 1. / 3) > 1e-6);
}

TEST(a_saved_forest_is_small_and_predicts_alike)
{
    Rng rng = rng_seeded(8);
    for (size_t classes = 0; classes <= 4; classes += 2) {
        const Examples examples = simulate(arena, &rng, 300, 8, classes, true);
        const Forest *forest = fit(arena, "{type: forest, trees: 10, min_split: 3}", &examples, 1);
        Writer to = {0};
        forest_save(forest, &to);
        size_t nodes = 0;
        for (size_t t = 0; t < forest->count; t++)
            nodes += forest->trees[t].node_count;
        assert_true(to.bytes.size < 10 * nodes);
        Reader from = reader_open(arena, buffer_bytes(&to.bytes));
        const Forest *loaded = forest_load(&from);
        assert_true(!from.broken && from.at == from.end);
        writer_free(&to);
        assert_alike(predict(arena, loaded, &examples.x), predict(arena, forest, &examples.x), 0);
    }
}

enum { SETTINGS = 14, FOLDS = 6 };

typedef struct {
    Arena *arena;
    Matrix values[SETTINGS][FOLDS];
    size_t deliveries[SETTINGS][FOLDS];
} Outcomes;

static void keep(const Batch *batch, const Refit *refit)
{
    Outcomes *outcomes = batch->context;
    outcomes->deliveries[refit->setting][refit->fold]++;
    if (!refit->failure)
        outcomes->values[refit->setting][refit->fold] =
            matrix_copy(outcomes->arena, batch->extra ? &refit->extra.values : &refit->test.values);
}

static const char *draw_settings(Arena *arena, Rng *rng, bool forest)
{
    const char *kinds[] = {"max_features: sqrt", "splitter: random", "min_leaf_fraction: 0.02",
                           "criterion: entropy, class_weight: balanced"};
    const char *limits[] = {"min_split_fraction: 0.2", "min_split: 9", "max_depth: 3", "min_gain: 0.004", ""};
    const char *type = forest ? text_format(arena, "forest, trees: %zu", 1 + rng_below(rng, 8))
                              : text_format(arena, "tree, cp: 0.0%zu", rng_below(rng, 4));
    const char *kind = kinds[rng_below(rng, COUNT_OF(kinds))];
    return text_format(arena, "{type: %s, %s, %s}", type, kind, limits[rng_below(rng, COUNT_OF(limits))]);
}

TEST(a_batch_equals_plain_refitting_to_the_bit)
{
    Rng rng = rng_seeded(9);
    const Rows all = rows_all(arena, 160);
    const Fold folds[FOLDS] = {
        {.test = {all.items, 40}},
        {.test = {all.items + 90, 30}, .omitted = {all.items + 120, 25}},
        {.test = {all.items, 3}, .drawn = {(uint32_t[]){5, 5, 6, 9, 9, 9, 20, 31, 77}, 9}},
        {.test = {all.items + 50, 16}},
        {.test = {all.items + 7, 1}},
        {.test = all}};
    for (size_t round = 0; round < 18; round++) {
        Examples examples =
            simulate(arena, &rng, all.count, 14, (size_t[]){0, 2, 4}[round % 3], round / 6 == 1);
        examples.balanced = round / 6 == 2 && examples.classes.count;
        examples.weights = examples.balanced ? examples_balanced_weights(arena, &examples) : examples.weights;
        const void *options[SETTINGS];
        Variant variant;
        for (size_t s = 0; s < SETTINGS; s++) {
            variant = learner(arena, draw_settings(arena, &rng, round % 2));
            options[s] = variant.options;
        }
        Outcomes shared = {.arena = arena}, plain = {.arena = arena};
        const Queries extra = {.x = simulate(arena, &rng, 50, 14, 0, false).x};
        Batch batch = {.examples = &examples,
                       .options = options,
                       .option_count = SETTINGS,
                       .folds = {folds, FOLDS},
                       .extra = round % 4 < 2 ? NULL : &extra,
                       .rng = rng,
                       .deliver = keep,
                       .context = &shared};
        assert_true(learner_of(&variant)->fit_batch(&batch));
        batch.context = &plain;
        learner_refit_plainly(learner_of(&variant), &batch);
        assert_memory_equal(shared.deliveries, plain.deliveries, sizeof plain.deliveries);
        for (size_t s = 0; s < SETTINGS; s++)
            for (size_t f = 0; f < FOLDS; f++)
                assert_alike(shared.values[s][f], plain.values[s][f], 0);
    }
}

TEST(unsuitable_settings_are_refused)
{
    Variant variant;
    Error err;
    assert_false(variant_read(arena, &learner_family, node_literal(arena, "{type: tree, max_features: 2.5}"),
                              &variant, &err));
    assert_contains(err.message, "whole number");
    const Examples quantity = by_hand(arena, 1, 2, (double[]){0, 1}, (double[]){0.5, 7});
    const char *settings[] = {"{type: forest, criterion: gini}", "{type: tree, class_weight: balanced}"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        variant = learner(arena, settings[i]);
        const void *fitted;
        const Fit call = {arena, variant.options, &quantity, rng_seeded(1), NULL};
        assert_false(learner_of(&variant)->fit(&call, &fitted, &err));
        assert_contains(err.message, "needs classes");
    }
}

/* One query alone is always walked down. Some here lie on thresholds, and the largest trees are too large for
 * lanes. */
TEST(a_block_in_lanes_predicts_as_its_queries_do_alone)
{
    const struct {
        size_t samples, classes, queries;
        bool in_lanes;
    } cases[] = {
        {200, 0, 256, true}, {200, 2, 255, true}, {60, 4, 64, true}, {2, 0, 100, true}, {900, 0, 70, false}};
    Rng rng = rng_seeded(8);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Examples examples = simulate(arena, &rng, cases[i].samples, 6, cases[i].classes, true);
        const Forest *forest = fit(arena, "{type: forest, trees: 48, min_split: 4}", &examples, i);
        const Matrix x = simulate(arena, &rng, cases[i].queries, 6, 0, false).x;
        for (size_t t = 0; t < forest->count; t++)
            if (forest->trees[t].nodes->slot)
                matrix_row(&x, t)[forest->trees[t].nodes->slot - 1] = packed_number(forest->trees[t].nodes);
        matrix_row(&x, 60)[1] = NAN;
        QueryLanes *lanes = query_lanes_new(arena, &x, forest->count);
        assert_non_null(lanes);
        assert_int_equal(query_lanes_find_leaves(lanes, forest->trees, NEW(arena, uint32_t, x.rows)),
                         cases[i].in_lanes);
        const Matrix together = predict(arena, forest, &x);
        for (size_t row = 0; row < x.rows; row++) {
            const Matrix one = matrix_slice(&x, row, 1);
            assert_alike(matrix_slice(&together, row, 1), predict(arena, forest, &one), 0);
        }
    }
}

static double plain_mean(const Forest *forest, const double *x)
{
    double sum = 0;
    for (const PackedTree *tree = forest->trees; tree < forest->trees + forest->count; tree++) {
        const PackedNode *node = tree->nodes;
        while (node->slot)
            node = &tree->nodes[node->left + (x[node->slot - 1] > packed_number(node))];
        sum += packed_number(node);
    }
    return sum / (double)forest->count;
}

/* Values far from zero differ only in the low halves of their keys, and whole ones fall on thresholds. */
TEST(walking_decides_as_comparing_doubles_does)
{
    const struct {
        double origin, step;
    } scales[] = {{0, 1},       {0, 0.1},      {1e9, 1},    {-1e9, 0.1},
                  {1, 0x1p-23}, {-1, 0x1p-52}, {0, 5e-324}, {0, 1e306}};
    Rng rng = rng_seeded(9);
    for (size_t s = 0; s < COUNT_OF(scales); s++) {
        const Examples examples = simulate(arena, &rng, 300, 3, 0, false);
        const Matrix x = matrix_unset(arena, 700 + s, 3);
        for (size_t i = 0; i < 3 * examples.x.rows; i++)
            examples.x.values[i] = scales[s].origin + scales[s].step * (2 * (double)rng_below(&rng, 41) - 40);
        for (size_t i = 0; i < 3 * x.rows; i++)
            x.values[i] = scales[s].origin + scales[s].step * ((double)rng_below(&rng, 91) - 45);
        memcpy(x.values, (double[]){NAN, -NAN, -0.0, INFINITY, -INFINITY}, 5 * sizeof(double));
        const Forest *forest =
            fit(arena, s % 2 ? "{type: forest, trees: 5}" : "{type: forest, trees: 30}", &examples, s);
        assert_true(forest->trees->node_count > 50);
        const Matrix predicted = predict(arena, forest, &x);
        for (size_t row = 0; row < x.rows; row++)
            assert_true(predicted.values[row] == plain_mean(forest, matrix_row(&x, row)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(thresholds_lie_midway_or_evenly_between_the_values),
        CASE(neighbouring_and_huge_values_are_parted),
        CASE(a_split_that_gains_nothing_can_lead_to_one_that_does),
        CASE(weights_may_differ_enormously),
        CASE(constant_predictors_do_not_stop_growth),
        CASE(limits_stop_growth),
        CASE(whole_weights_are_copies),
        CASE(balancing_evens_the_classes),
        CASE(a_saved_forest_is_small_and_predicts_alike),
        CASE(a_batch_equals_plain_refitting_to_the_bit),
        CASE(a_block_in_lanes_predicts_as_its_queries_do_alone),
        CASE(walking_decides_as_comparing_doubles_does),
        CASE(unsuitable_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
