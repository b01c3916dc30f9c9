#include "stages/learners/trees/tree.h"
#include "stages/numerics/sort.h"
#include "tests/support/test.h"
#include "tests/unit/tree_examples.h"

/* Sums over some samples, from which the definitions of impurity follow. */
typedef struct {
    size_t samples;
    double weight, sum, squares, by_class[8];
} Sums;

static void add_sample(Sums *sums, const TreeTask *task, uint32_t row)
{
    const double weight = task->weights[row], y = task->y[row];
    sums->samples++;
    sums->weight += weight;
    sums->sum += weight * y;
    sums->squares += weight * y * y;
    sums->by_class[task->classes ? (size_t)y : 0] += weight;
}

static Sums sum_side(const TreeTask *task, const Matrix *x, Rows rows, size_t column, double low, double high)
{
    Sums sums = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const double value = matrix_row(x, rows.items[i])[column];
        if (value > low && value <= high)
            add_sample(&sums, task, rows.items[i]);
    }
    return sums;
}

static double impurity(const TreeTask *task, Sums sums)
{
    double total = task->classes ? 0 : sums.squares - sums.sum * sums.sum / sums.weight;
    for (size_t c = 0; c < task->classes; c++) {
        const double share = sums.by_class[c] / sums.weight;
        if (share > 0)
            total += sums.by_class[c] * (task->rule.entropy ? -log2(share) : 1 - share);
    }
    return total;
}

/* -1 if the split is not allowed. */
static double gain_at(const TreeTask *task, const Matrix *x, Rows rows, size_t column, double threshold)
{
    const Sums left = sum_side(task, x, rows, column, -INFINITY, threshold);
    const Sums right = sum_side(task, x, rows, column, threshold, INFINITY);
    if (left.samples < task->rule.min_leaf || right.samples < task->rule.min_leaf)
        return -1;
    const Sums whole = sum_side(task, x, rows, column, -INFINITY, INFINITY);
    return impurity(task, whole) - impurity(task, left) - impurity(task, right);
}

/* Tries every split, by summing each side in order of value. */
static double best_gain(const TreeTask *task, const Matrix *x, Rows rows)
{
    Arena *scratch = arena_create();
    double best = -1, *values = NEW(scratch, double, rows.count), *above = NEW(scratch, double, rows.count);
    for (size_t c = 0; c < x->columns; c++) {
        for (size_t i = 0; i < rows.count; i++)
            values[i] = matrix_row(x, rows.items[i])[c];
        const uint32_t *order = sort_order(scratch, values, rows.count);
        Sums right = {0}, left = {0};
        for (size_t i = rows.count; i-- > 0;) {
            add_sample(&right, task, rows.items[order[i]]);
            above[i] = impurity(task, right);
        }
        for (size_t i = 1; i + task->rule.min_leaf <= rows.count; i++) {
            add_sample(&left, task, rows.items[order[i - 1]]);
            if (i >= task->rule.min_leaf && values[order[i - 1]] < values[order[i]])
                best = fmax(best, above[0] - impurity(task, left) - above[i]);
        }
    }
    arena_destroy(scratch);
    return best;
}

/* Checks every node against the samples that reach it. */
static void check_tree(Arena *arena, const TreeTask *task, const Matrix *x, const Tree *tree)
{
    const bool search = task->rule.tries == x->columns && !task->rule.random_thresholds;
    VECTOR(uint32_t) *reach = arena_zeroed(arena, tree->values.rows, sizeof *reach);
    double total = 0;
    for (uint32_t i = 0; i < x->rows; i++) {
        total += task->weights[i];
        if (task->weights[i] > 0)
            PUSH(arena, &reach[0], i);
    }
    for (size_t n = 0; n < tree->values.rows; n++) {
        const TreeNode *node = &tree->nodes[n];
        const Rows rows = {reach[n].items, reach[n].count};
        const Sums sums = sum_side(task, x, rows, 0, -INFINITY, INFINITY);
        assert_int_equal(node->samples, rows.count);
        assert_near(node->share, sums.weight / total, 1e-12);
        for (size_t c = 0; c < tree->values.columns; c++)
            assert_near(matrix_row(&tree->values, n)[c],
                        (task->classes ? sums.by_class[c] : sums.sum) / sums.weight, 1e-12);
        if (!node->left) {
            assert_true(!search || impurity(task, sums) < 1e-9 || best_gain(task, x, rows) == -1);
            continue;
        }
        const double gain = gain_at(task, x, rows, node->column, node->threshold);
        assert_near(node->gain * total, gain, 1e-8);
        if (search)
            assert_near(gain, best_gain(task, x, rows), 1e-8);
        for (size_t i = 0; i < rows.count; i++)
            PUSH(arena, &reach[node->left + (matrix_row(x, rows.items[i])[node->column] > node->threshold)],
                 rows.items[i]);
    }
}

static void grow_and_check(Arena *arena, Rng *rng, const Examples *examples, SplitRule rule)
{
    Ranks ranks = ranks_make(arena, &examples->x, examples->predictors);
    double *weights = NEW(arena, double, examples->x.rows);
    for (size_t i = 0; i < examples->x.rows; i++)
        weights[i] = i && rng_below(rng, 4) == 0 ? 0 : 0.1 + rng_uniform(rng);
    const TreeTask task = {&ranks,           examples->y, examples->classes.count, weights, rule,
                           {2, SIZE_MAX, 0}, NULL};
    const Tree tree = tree_grow(arena, &task, *rng);
    check_tree(arena, &task, &examples->x, &tree);
    /* Long columns are searched in another way, which must settle even ties alike. */
    ranks.short_columns = false;
    const Tree other = tree_grow(arena, &task, *rng);
    assert_int_equal(other.values.rows, tree.values.rows);
    for (size_t n = 0; n < tree.values.rows; n++)
        assert_true(other.nodes[n].column == tree.nodes[n].column &&
                    other.nodes[n].threshold == tree.nodes[n].threshold);
}

TEST(every_split_is_the_one_that_brute_force_finds)
{
    Rng rng = rng_seeded(1);
    for (size_t round = 0; round < 90; round++) {
        const size_t classes = (size_t[]){0, 2, 5}[round % 3], columns = 1 + rng_below(&rng, 12);
        const size_t samples = 1 + rng_below(&rng, round % 5 ? 150 : 1500);
        const Examples examples = simulate(arena, &rng, samples, columns, classes, false);
        const SplitRule rule = {.entropy = classes && round % 2,
                                .random_columns = rng_below(&rng, 2),
                                .tries = columns,
                                .min_leaf = rng_below(&rng, 2) ? 1 : 1 + rng_below(&rng, 6)};
        grow_and_check(arena, &rng, &examples, rule);
    }
}

TEST(splits_are_exact_in_wide_and_in_long_data)
{
    Rng rng = rng_seeded(2);
    const Examples wide = simulate(arena, &rng, 100, 300, 3, false);
    grow_and_check(arena, &rng, &wide, (SplitRule){.tries = 300, .min_leaf = 1});
    for (size_t round = 0; round < 3; round++) {
        const Examples tall = simulate(arena, &rng, 30000, 3, round ? 4 : 0, false);
        grow_and_check(arena, &rng, &tall,
                       (SplitRule){.entropy = round == 2, .tries = 3, .min_leaf = round == 1 ? 1 : 70});
    }
}

TEST(random_splits_are_what_they_say)
{
    Rng rng = rng_seeded(3);
    for (size_t round = 0; round < 24; round++) {
        const Examples examples = simulate(arena, &rng, 300, 12, (size_t[]){0, 2, 5}[round % 3], false);
        const SplitRule rule = {
            .random_thresholds = round % 2, .random_columns = true, .tries = 3, .min_leaf = 1 + round / 6};
        grow_and_check(arena, &rng, &examples, rule);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_split_is_the_one_that_brute_force_finds),
        CASE(splits_are_exact_in_wide_and_in_long_data),
        CASE(random_splits_are_what_they_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
