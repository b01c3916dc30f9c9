/* What every learner must do. See tests/support/trials.h, and test_learner_batches.c for `fit_batch`. */
#include "stages/numerics/resample.h"
#include "tests/support/test.h"
#include "tests/support/trials.h"

#include <string.h>

enum { SAMPLES = 90, QUERIES = 45 };

/* Defines a test whose body runs for each `trial`. */
#define EACH_TRIAL(name) \
    static void name##_trial(Arena *arena, const Trial *trial); \
    TEST(name) \
    { \
        const Trials trials = trials_list(arena); \
        for (size_t i = 0; i < trials.count; i++) \
            name##_trial(arena, &trials.items[i]); \
    } \
    static void name##_trial(Arena *arena, const Trial *trial)

static bool draws(const Trial *trial)
{
    return trial->learner->draws && trial->learner->draws(trial->variant.options);
}

static bool try_fit(Arena *arena, const Trial *trial, const Examples *examples, uint64_t seed,
                    const void **fitted, Error *err)
{
    return trial->learner->fit(&(Fit){arena, trial->variant.options, examples, rng_seeded(seed), NULL},
                               fitted, err);
}

static const void *fitted_to(Arena *arena, const Trial *trial, const Examples *examples, uint64_t seed)
{
    const void *fitted;
    Error err;
    REQUIRE(trial, try_fit(arena, trial, examples, seed, &fitted, &err), "%s", err.message);
    return fitted;
}

/* They must be finite, and probabilities must sum to 1. */
static Predictions predicted_by(Arena *arena, const Trial *trial, const void *fitted, const Examples *test)
{
    const Predictions out =
        learner_predict(arena, trial->learner, fitted, &(Queries){.x = test->x}, examples_outputs(test));
    for (size_t i = 0; i < out.values.rows; i++) {
        const double sum = matrix_row_sum(&out.values, i);
        REQUIRE(trial, isfinite(sum), "query %zu has no finite prediction", i);
        for (size_t c = 0; trial->type != TARGET_QUANTITY && c < out.values.columns; c++)
            REQUIRE(trial, matrix_row(&out.values, i)[c] >= 0 && fabs(sum - 1) < 1e-6,
                    "query %zu has improper probabilities, which sum to %g", i, sum);
    }
    return out;
}

static Predictions predicted_from(Arena *arena, const Trial *trial, const Examples *training,
                                  const Examples *test)
{
    return predicted_by(arena, trial, fitted_to(arena, trial, training, 1), test);
}

static Examples noisy_examples(Arena *arena, const Trial *trial)
{
    return trial_examples(arena, trial, SAMPLES, true, 1);
}

static Examples test_examples(Arena *arena, const Trial *trial)
{
    return trial_examples(arena, trial, QUERIES, false, 2);
}

/* The share of classes that are right, or of the variance that is explained, must be 0.8 or more. */
static void require_learnt(Arena *arena, const Trial *trial, const Examples *training, const Examples *test)
{
    const Predictions out = predicted_from(arena, trial, training, test);
    double mean = 0, errors = 0, squares = 0;
    for (size_t i = 0; i < test->x.rows; i++)
        mean += test->y[i] / (double)test->x.rows;
    for (size_t i = 0; i < test->x.rows; i++) {
        const bool quantity = trial->type == TARGET_QUANTITY;
        errors +=
            quantity ? pow(out.values.values[i] - test->y[i], 2) : predictions_class(&out, i) != test->y[i];
        squares += quantity ? pow(test->y[i] - mean, 2) : 1;
    }
    REQUIRE(trial, errors <= 0.2 * squares || trial->row.excused & NOT_EASY, "it scores only %.2f",
            1 - errors / squares);
}

EACH_TRIAL(learns_an_easy_problem)
{
    const Examples training = trial_examples(arena, trial, SAMPLES, false, 1),
                   test = test_examples(arena, trial);
    require_learnt(arena, trial, &training, &test);
}

EACH_TRIAL(the_seed_matters_only_if_it_says_so)
{
    if (draws(trial))
        return;
    const Examples training = noisy_examples(arena, trial), test = test_examples(arena, trial);
    const Predictions first = predicted_from(arena, trial, &training, &test);
    const Predictions second = predicted_by(arena, trial, fitted_to(arena, trial, &training, 2), &test);
    require_same(trial, "with another seed", &second, &first, 0);
}

static Bytes saved(Arena *arena, const Trial *trial, const void *fitted)
{
    Writer to = {0};
    trial->learner->save(fitted, &to);
    const Bytes bytes = {COPY(arena, char, to.bytes.data, to.bytes.size), to.bytes.size};
    writer_free(&to);
    return bytes;
}

static bool same_bytes(Bytes a, Bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

EACH_TRIAL(a_saved_model_predicts_alike)
{
    Examples training = noisy_examples(arena, trial);
    if (trial->learner->takes_weights)
        training = with_whole_weights(arena, &training);
    const Examples test = test_examples(arena, trial);
    const void *fitted = fitted_to(arena, trial, &training, 1);
    const Predictions before = predicted_by(arena, trial, fitted, &test);
    const Bytes bytes = saved(arena, trial, fitted);
    Reader from = reader_open(arena, bytes);
    const void *loaded = trial->learner->load(&from);
    REQUIRE(trial, !from.broken && from.at == from.end, "it does not load what it saved");
    const Predictions after = predicted_by(arena, trial, loaded, &test);
    require_same(trial, "after loading", &after, &before, 0);
    REQUIRE(trial, same_bytes(saved(arena, trial, loaded), bytes), "what it loads, it saves differently");
}

EACH_TRIAL(a_whole_weight_is_that_many_copies)
{
    if (!trial->learner->takes_weights)
        return;
    const Examples plain = noisy_examples(arena, trial), test = test_examples(arena, trial);
    const Examples weighted = with_whole_weights(arena, &plain);
    const Predictions from_weights = predicted_from(arena, trial, &weighted, &test);
    if (draws(trial) || trial->row.excused & NOT_COPIES) {
        const Matrix without = predicted_from(arena, trial, &plain, &test).values;
        REQUIRE(trial,
                memcmp(without.values, from_weights.values.values,
                       without.rows * without.columns * sizeof(double)),
                "weights have no effect");
        return;
    }
    VECTOR(uint32_t) repeated = {0};
    for (uint32_t i = 0; i < plain.x.rows; i++)
        for (int copy = 0; copy < (int)weighted.weights[i]; copy++)
            PUSH(arena, &repeated, i);
    const Examples copies = examples_take(arena, &plain, (Rows){repeated.items, repeated.count});
    const Predictions from_copies = predicted_from(arena, trial, &copies, &test);
    require_same(trial, "with weights for copies", &from_weights, &from_copies, trial->row.tolerance);
}

/* With little to go on, a learner gives a valid prediction or says why it cannot. */
static void require_valid_or_error(Arena *arena, const Trial *trial, const Examples *training,
                                   const Examples *test)
{
    const void *fitted;
    Error err = {""};
    if (try_fit(arena, trial, training, 1, &fitted, &err))
        predicted_by(arena, trial, fitted, test);
    else
        REQUIRE(trial, strlen(err.message) > 20, "'%s' is no explanation", err.message);
}

EACH_TRIAL(a_class_may_be_missing)
{
    const Examples all = trial_examples(arena, trial, SAMPLES, false, 1), test = test_examples(arena, trial);
    for (size_t missing = 0; missing < all.classes.count; missing++) {
        const Examples rest = examples_take(arena, &all, rows_of_class(arena, &all, (double)missing, false));
        const Examples alone = examples_take(arena, &all, rows_of_class(arena, &all, (double)missing, true));
        require_valid_or_error(arena, trial, &alone, &test);
        if (trial->type == TARGET_PRESENCE || trial->row.excused & NOT_MISSING_CLASS)
            continue;
        const Examples others =
            examples_take(arena, &test, rows_of_class(arena, &test, (double)missing, false));
        require_learnt(arena, trial, &rest, &others);
        const Predictions out = predicted_from(arena, trial, &rest, &test);
        for (size_t i = 0; i < test.x.rows; i++)
            REQUIRE(trial, predictions_class(&out, i) != (int)missing,
                    "it predicts a class that it never saw");
    }
}

EACH_TRIAL(one_sample_gives_a_prediction_or_an_error)
{
    for (size_t samples = 1; samples <= 3; samples++) {
        const Examples few = trial_examples(arena, trial, samples, false, 1);
        require_valid_or_error(arena, trial, &few, &few);
    }
}

static void fill_column(const Examples *examples, size_t column, double value)
{
    for (size_t i = 0; i < examples->x.rows; i++)
        matrix_row(&examples->x, i)[column] = value;
}

EACH_TRIAL(columns_may_be_constant)
{
    const Examples training = trial_examples(arena, trial, SAMPLES, false, 1),
                   test = test_examples(arena, trial);
    const Examples varying = test_examples(arena, trial);
    for (const Examples *const *set = (const Examples *const[]){&training, &test, NULL}; *set; set++) {
        fill_column(*set, 0, 0);
        fill_column(*set, training.x.columns - 1, 0.01);
    }
    require_learnt(arena, trial, &training, &test);
    predicted_from(arena, trial, &training, &varying);
    for (size_t column = 0; column < training.x.columns; column++)
        fill_column(&training, column, 0.1);
    require_valid_or_error(arena, trial, &training, &varying);
}

static Examples with_columns_reversed(Arena *arena, const Examples *examples)
{
    const size_t count = examples->x.columns;
    size_t *order = NEW(arena, size_t, count);
    const char **names = NEW(arena, const char *, count);
    for (size_t j = 0; j < count; j++) {
        order[j] = count - 1 - j;
        names[j] = examples->predictors.items[order[j]];
    }
    Examples reversed = *examples;
    reversed.x = matrix_take_columns(arena, &examples->x, order, count);
    reversed.predictors = (Names){names, count};
    return reversed;
}

EACH_TRIAL(the_order_of_columns_does_not_matter)
{
    const bool exactly = !draws(trial) && !(trial->row.excused & NOT_COLUMN_ORDER);
    const Examples training = trial_examples(arena, trial, SAMPLES, exactly, 1),
                   test = test_examples(arena, trial);
    const Examples reversed = with_columns_reversed(arena, &training);
    const Examples reversed_test = with_columns_reversed(arena, &test);
    if (!exactly) {
        require_learnt(arena, trial, &reversed, &reversed_test);
        return;
    }
    const Predictions expected = predicted_from(arena, trial, &training, &test);
    const Predictions actual = predicted_from(arena, trial, &reversed, &reversed_test);
    require_same(trial, "with the columns reversed", &actual, &expected, trial->row.tolerance);
}

EACH_TRIAL(a_prediction_does_not_depend_on_the_other_queries)
{
    const Examples training = noisy_examples(arena, trial),
                   many = trial_examples(arena, trial, 300, false, 2);
    const void *fitted = fitted_to(arena, trial, &training, 1);
    const Predictions together = predicted_by(arena, trial, fitted, &many);
    for (uint32_t row = 0; row < many.x.rows; row += 23) {
        const Examples one = examples_take(arena, &many, (Rows){&row, 1});
        const Predictions alone = predicted_by(arena, trial, fitted, &one),
                          among = predictions_slice(&together, row, 1);
        require_same(trial, "alone", &alone, &among, 0);
    }
}

typedef struct {
    Arena *arena;
    const Trial *trial;
    const Examples *training;
    Batch batch;
    const void *fitted;
    Predictions predictions;
} Work;

static void do_work(void *context)
{
    Work *work = context;
    Error err;
    if (try_fit(work->arena, work->trial, work->training, 1, &work->fitted, &err))
        work->predictions = learner_predict(work->arena, work->trial->learner, work->fitted,
                                            work->batch.extra, examples_outputs(work->training));
    learner_refit(work->trial->learner, &work->batch);
}

EACH_TRIAL(the_number_of_threads_does_not_matter)
{
    const Examples training = noisy_examples(arena, trial);
    const Queries queries = {.x = trial_examples(arena, trial, 300, false, 2).x};
    const Folds folds = folds_kfold(arena, SAMPLES, 3, NO_STRATA, rng_seeded(1));
    Work works[2];
    const Deliveries *kept[2];
    for (size_t i = 0; i < 2; i++) {
        works[i] = (Work){arena, trial, &training,
                          .batch = {&training, &trial->variant.options, 1, folds, .extra = &queries}};
        kept[i] = keep_deliveries(arena, trial->learner, &works[i].batch);
        run_in_pool(i ? 4 : 1, do_work, &works[i]);
        REQUIRE(trial, works[i].predictions.classes, "the fit failed");
    }
    REQUIRE(trial, same_bytes(saved(arena, trial, works[0].fitted), saved(arena, trial, works[1].fitted)),
            "the saved model differs on four threads");
    require_same(trial, "on four threads", &works[1].predictions, &works[0].predictions, 0);
    for (size_t fold = 0; fold < folds.count; fold++)
        require_same(trial, "in a batch on four threads", &kept[1]->items[fold].extra,
                     &kept[0]->items[fold].extra, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(learns_an_easy_problem),
        CASE(the_seed_matters_only_if_it_says_so),
        CASE(a_saved_model_predicts_alike),
        CASE(a_whole_weight_is_that_many_copies),
        CASE(a_class_may_be_missing),
        CASE(one_sample_gives_a_prediction_or_an_error),
        CASE(columns_may_be_constant),
        CASE(the_order_of_columns_does_not_matter),
        CASE(a_prediction_does_not_depend_on_the_other_queries),
        CASE(the_number_of_threads_does_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
