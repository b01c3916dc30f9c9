/* Every learner's `fit_batch` must give what plain refitting gives. See tests/support/trials.h. */
#include "stages/numerics/resample.h"
#include "tests/support/test.h"
#include "tests/support/trials.h"

enum { BATCH_SAMPLES = 36 };

/* A fold for each awkward case: omitted rows, most rows omitted, no training rows, no test rows, and a class
 * that only the test rows have. */
static Folds awkward_folds(Arena *arena, const Examples *examples)
{
    const uint32_t *all = rows_all(arena, BATCH_SAMPLES).items;
    const Fold folds[] = {
        {.test = {all + 4, 1}, .omitted = {all + 5, 6}},
        {.test = {all, 3}, .omitted = {all + 3, BATCH_SAMPLES - 17}},
        {.test = {all, 2}, .omitted = {all + 2, BATCH_SAMPLES - 2}},
        {.omitted = {all, 5}},
        {.test =
             examples->type == TARGET_QUANTITY ? (Rows){all, 9} : rows_of_class(arena, examples, 1, true)},
    };
    return (Folds){COPY(arena, Fold, folds, COUNT_OF(folds)), COUNT_OF(folds)};
}

static void require_same_refit(const Trial *trial, const char *what, const Batch *batch,
                               const Delivered *fast, const Delivered *plain)
{
    REQUIRE(trial, fast->deliveries == 1, "%s: %zu deliveries", what, fast->deliveries);
    REQUIRE(trial, !fast->failure == !plain->failure, "%s: only %s fails: %s", what,
            fast->failure ? "fit_batch" : "plain refitting", fast->failure ? fast->failure : plain->failure);
    if (fast->failure)
        return;
    if (batch->classes_only) {
        for (size_t i = 0; i < plain->test.values.rows; i++)
            if (predictions_class(&fast->test, i) != predictions_class(&plain->test, i))
                require_same(trial, what, &fast->test, &plain->test, trial->row.tolerance);
        return;
    }
    require_same(trial, what, &fast->test, &plain->test, trial->row.tolerance);
    require_same(trial, what, &fast->extra, &plain->extra, trial->row.tolerance);
    require_same(trial, what, &fast->from_fitted, &plain->from_fitted, trial->row.tolerance);
}

/* The trials are the batch's settings. Returns whether the learner took the batch. */
static bool compare_batch(Arena *arena, const Trial *trials, Batch batch, const char *what)
{
    const LearnerType *learner = trials->learner;
    const Deliveries *fast = keep_deliveries(arena, learner, &batch);
    if (!learner->fit_batch(&batch)) {
        for (size_t i = 0; i < batch.option_count * batch.folds.count; i++)
            REQUIRE(trials, fast->items[i].deliveries == 0, "%s: it delivers, and then declines", what);
        return false;
    }
    const Deliveries *plain = keep_deliveries(arena, learner, &batch);
    learner_refit_plainly(learner, &batch);
    for (size_t i = 0; i < batch.option_count * batch.folds.count; i++)
        require_same_refit(&trials[i / batch.folds.count],
                           text_format(arena, "%s, fold %zu", what, i % batch.folds.count), &batch,
                           &fast->items[i], &plain->items[i]);
    return true;
}

static bool compare_folds(Arena *arena, const Trial *trials, Batch batch, const char *weights)
{
    const Rng rng = rng_seeded(5);
    const Folds four = folds_kfold(arena, BATCH_SAMPLES, 4, NO_STRATA, rng);
    const struct {
        const char *name;
        Folds folds;
        bool without_extra, wants_fitted, classes_only;
    } cases[] = {
        {"k-fold", .folds = four},
        {"k-fold, wanting the fits", four, .wants_fitted = true},
        {"k-fold, wanting only classes", four, .without_extra = true,
         .classes_only = trials->type != TARGET_QUANTITY},
        {"leave-one-out", .folds = folds_leave_one_out(arena, BATCH_SAMPLES)},
        {"bootstrap", .folds = folds_bootstrap(arena, BATCH_SAMPLES, 5, NO_STRATA, rng)},
        {"awkward folds", .folds = awkward_folds(arena, batch.examples)},
    };
    const Queries *extra = batch.extra;
    bool taken = false;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        batch.folds = cases[i].folds;
        batch.extra = cases[i].without_extra ? NULL : extra;
        batch.wants_fitted = cases[i].wants_fitted;
        batch.classes_only = cases[i].classes_only;
        taken |= compare_batch(arena, trials, batch,
                               text_format(arena, "%s with %s weights", cases[i].name, weights));
    }
    return taken;
}

/* Returns whether the learner took any batch. */
static bool compare_batches(Arena *arena, const Trial *trials, size_t count)
{
    Trial data = trials[0];
    const void **options = NEW(arena, const void *, count);
    for (size_t i = 0; i < count; i++) {
        options[i] = trials[i].variant.options;
        data.row.shares |= trials[i].row.shares;
    }
    Examples examples = trial_examples(arena, &data, BATCH_SAMPLES, true, 1);
    const Queries extra = {trial_examples(arena, &data, 6, false, 2).x, matrix_zeroed(arena, 6, 2)};
    extra.unknown.values[2] = 0.1;
    const Batch batch = {&examples, options, count, .extra = &extra, .rng = rng_seeded(7)};
    bool taken = compare_folds(arena, trials, batch, "no");
    if (!data.learner->takes_weights)
        return taken;
    if (data.type != TARGET_QUANTITY) {
        examples.weights = examples_balanced_weights(arena, &examples);
        examples.balanced = true;
        taken |= compare_folds(arena, trials, batch, "balanced");
        examples.balanced = false;
    }
    double *weights = NEW(arena, double, BATCH_SAMPLES);
    for (size_t i = 0; i < BATCH_SAMPLES; i++)
        weights[i] = 0.5 + 0.75 * (double)(i % 4);
    examples.weights = weights;
    return compare_folds(arena, trials, batch, "uneven") || taken;
}

TEST(a_batch_equals_plain_refitting)
{
    const Trials trials = trials_list(arena);
    bool taken = false;
    for (const Trial *first = trials.items, *end = first + trials.count, *next; first < end; first = next) {
        for (next = first; next < end && next->learner == first->learner && next->type == first->type;)
            next++;
        if (!first->learner->fit_batch)
            continue;
        if (compare_batches(arena, first, (size_t)(next - first)))
            taken = true;
        else
            for (const Trial *one = first; one < next; one++)
                taken |= compare_batches(arena, one, 1);
        if (next == end || next->learner != first->learner) {
            REQUIRE(first, taken, "fit_batch declines every batch, so it is not tested");
            taken = false;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(a_batch_equals_plain_refitting)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
