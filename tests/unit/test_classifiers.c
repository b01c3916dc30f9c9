/* lda, bayes and knn against scikit-learn, and what is particular to each. */
#include "stages/numerics/resample.h"
#include "tests/support/africa.h"
#include "tests/support/learning.h"
#include "tests/support/test.h"

static void assert_same_values(const Matrix *actual, const Matrix *expected, double tolerance)
{
    assert_int_equal(actual->rows * actual->columns, expected->rows * expected->columns);
    for (size_t i = 0; i < expected->rows * expected->columns; i++)
        assert_near(actual->values[i], expected->values[i], tolerance);
}

TEST(predictions_are_those_of_scikit_learn)
{
    static const char *const models[][2] = {
        {"lda", "{type: lda}"},
        {"bayes_bernoulli", "{type: bayes, distribution: bernoulli, alpha: 0.97375551884146}"},
        {"bayes_multinomial", "{type: bayes, distribution: multinomial, alpha: 0.97375551884146}"},
        {"bayes_gaussian", "{type: bayes}"},
        {"knn", "{type: knn, k: 6, weights: distance, p: 1}"},
    };
    const Africa africa = africa_load(arena);
    for (size_t m = 0; m < COUNT_OF(models); m++) {
        const Predictions ours = fit_and_predict(arena, models[m][1], &africa.training, &africa.test);
        const Predictions theirs = africa_reference(arena, models[m][0]);
        assert_same_values(&ours.values, &theirs.values, 1e-8);
        for (size_t i = 0; i < theirs.values.rows; i++)
            assert_int_equal(predictions_class(&ours, i), theirs.classes[i]);
    }
}

TEST(every_candidate_of_the_search_scores_as_in_scikit_learn)
{
    /* scikit-learn has no rule for which of two equally distant samples it takes. */
    const double two_samples = 2.0 / 990;
    const Africa africa = africa_load(arena);
    for (const char *const *learner = WORDS("bayes", "knn"); *learner; learner++) {
        const AfricaSearch search = africa_search(arena, *learner);
        const double *scores = africa_search_scores(arena, &africa, &search);
        for (size_t i = 0; i < search.count; i++)
            assert_near(scores[i], search.scores[i], text_equal(*learner, "knn") ? two_samples : 1e-6);
    }
}

/* The rare taxa make some folds lose a direction, and those must be noticed. */
TEST(lda_leaves_real_samples_out_exactly)
{
    const Africa africa = africa_load(arena);
    const Examples some = examples_take(arena, &africa.all,
                                        folds_kfold(arena, 1109, 3, NO_STRATA, rng_seeded(1)).items[0].test);
    const Variant lda = learner_from(arena, "{type: lda}");
    Batch batch = {&some, &lda.options, 1, .folds = folds_leave_one_out(arena, some.x.rows)};
    batch.folds.count = 150;
    const Deliveries *fast = keep_deliveries(arena, learner_of(&lda), &batch);
    assert_true(learner_of(&lda)->fit_batch(&batch));
    const Deliveries *plain = keep_deliveries(arena, learner_of(&lda), &batch);
    learner_refit_plainly(learner_of(&lda), &batch);
    for (size_t i = 0; i < batch.folds.count; i++)
        assert_same_values(&fast->items[i].test.values, &plain->items[i].test.values, 1e-8);
}

static Examples random_examples(Arena *arena, size_t samples, size_t columns)
{
    static const char *const classes[] = {"a", "b", "c"};
    double *y = NEW(arena, double, samples);
    const char **names = NEW(arena, const char *, columns);
    const Examples examples = {matrix_zeroed(arena, samples, columns),
                               {names, columns},
                               UNITS_OTHER,
                               TARGET_CLASSES,
                               y,
                               .classes = {classes, 3}};
    Rng rng = rng_seeded(samples);
    for (size_t j = 0; j < columns; j++)
        names[j] = text_format(arena, "x%zu", j + 1);
    for (size_t i = 0; i < samples; i++) {
        y[i] = (double)(i % 3);
        for (size_t j = 0; j < columns; j++)
            matrix_row(&examples.x, i)[j] = rng_normal(&rng) + 0.5 * (i % 3 == j % 3);
    }
    return examples;
}

TEST(lda_gains_nothing_from_a_column_that_completes_the_sum)
{
    const Examples all = random_examples(arena, 60, 5);
    for (size_t i = 0; i < all.x.rows; i++)
        matrix_row(&all.x, i)[4] += 1 - matrix_row_sum(&all.x, i);
    Examples fewer = all;
    fewer.x = matrix_take_columns(arena, &all.x, (size_t[]){0, 1, 2, 3}, 4);
    const Predictions with = fit_and_predict(arena, "{type: lda}", &all, &(Queries){.x = all.x});
    const Predictions without = fit_and_predict(arena, "{type: lda}", &fewer, &(Queries){.x = fewer.x});
    assert_same_values(&with.values, &without.values, 1e-10);
}

/* Weights keep the table wider than it is long, and copies do not: so the two ways to solve must agree. */
TEST(lda_takes_more_predictors_than_samples)
{
    enum { SAMPLES = 12, COPIES = 3 };
    Examples wide = random_examples(arena, SAMPLES, 20);
    uint32_t rows[SAMPLES * COPIES];
    double weights[SAMPLES];
    for (uint32_t i = 0; i < COUNT_OF(rows); i++) {
        rows[i] = i / COPIES;
        weights[i / COPIES] = COPIES;
    }
    const Examples tall = examples_take(arena, &wide, (Rows){rows, COUNT_OF(rows)});
    wide.weights = weights;
    const Queries queries = {.x = random_examples(arena, 30, 20).x};
    const Predictions from_wide = fit_and_predict(arena, "{type: lda}", &wide, &queries);
    const Predictions from_tall = fit_and_predict(arena, "{type: lda}", &tall, &queries);
    assert_same_values(&from_wide.values, &from_tall.values, 1e-9);
}

TEST(lda_names_a_predictor_that_it_cannot_use)
{
    const Examples examples = random_examples(arena, 30, 3);
    for (size_t i = 0; i < examples.x.rows; i++)
        matrix_row(&examples.x, i)[1] = 0.1 * examples.y[i];
    const Variant lda = learner_from(arena, "{type: lda}");
    Notes notes = {.arena = arena};
    const Table table =
        learner_of(&lda)->coefficients(arena, fit_learner(arena, &lda, &examples, &notes), &examples);
    assert_int_equal(notes.list.count, 1);
    assert_contains(notes.list.items[0].text, "ignores x2");
    const Table ignored = rows_where(arena, &table, "predictor", "x2");
    assert_int_equal(ignored.rows, 3);
    assert_near(numbers_of(&ignored, "coefficient")[2], 0, 0);
}

TEST(unsuitable_data_is_refused_with_the_remedy)
{
    const Examples examples = random_examples(arena, 6, 2);
    const Variant bayes = learner_from(arena, "{type: bayes, distribution: multinomial}");
    const Variant knn = learner_from(arena, "{type: knn, k: 7}"), mat = learner_from(arena, "{type: mat}");
    assert_contains(fit_failure(arena, &bayes, &examples), "'x1' has a negative value");
    assert_contains(fit_failure(arena, &knn, &examples), "more than the 6 samples to train on; lower k");
    assert_contains(fit_failure(arena, &mat, &examples), "use knn");
}

TEST(knn_averages_a_quantity)
{
    double x[] = {0, 1, 1, 4}, at[] = {0.25, 1, NAN};
    const double y[] = {10, 20, 40, 80};
    const Examples examples = {{4, 1, x}, names_from(WORDS("x")), UNITS_OTHER, TARGET_QUANTITY, .y = y};
    const Queries queries = {.x = {3, 1, at}};
    const Predictions uniform = fit_and_predict(arena, "{type: knn, k: 2}", &examples, &queries);
    assert_same_values(&uniform.values, &(Matrix){3, 1, (double[]){15, 30, NAN}}, 1e-15);
    const Predictions weighted =
        fit_and_predict(arena, "{type: knn, k: 3, weights: distance}", &examples, &queries);
    assert_same_values(&weighted.values, &(Matrix){3, 1, (double[]){(3 * 10 + 20 + 40) / 5.0, 30, NAN}},
                       1e-15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(predictions_are_those_of_scikit_learn),
        CASE(every_candidate_of_the_search_scores_as_in_scikit_learn),
        CASE(lda_leaves_real_samples_out_exactly),
        CASE(lda_gains_nothing_from_a_column_that_completes_the_sum),
        CASE(lda_takes_more_predictors_than_samples),
        CASE(lda_names_a_predictor_that_it_cannot_use),
        CASE(unsuitable_data_is_refused_with_the_remedy),
        CASE(knn_averages_a_quantity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
