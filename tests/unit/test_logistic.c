#include "stages/numerics/resample.h"
#include "tests/support/africa.h"
#include "tests/support/learning.h"
#include "tests/support/project.h"
#include "tests/support/test.h"

TEST(predictions_are_those_of_scikit_learn)
{
    const Africa africa = africa_load(arena);
    const Predictions theirs = africa_reference(arena, "logistic");
    const Predictions ours = fit_and_predict(arena, "{type: logistic, C: 973.755518841459, intercept: false}",
                                             &africa.training, &africa.test);
    for (size_t i = 0; i < theirs.values.rows * theirs.values.columns; i++)
        assert_near(ours.values.values[i], theirs.values.values[i], 1e-4);
    for (size_t i = 0; i < theirs.values.rows; i++)
        assert_int_equal(predictions_class(&ours, i), theirs.classes[i]);
}

/* The reference stopped at 100 iterations, so only nearly. */
TEST(every_candidate_of_the_search_scores_as_in_scikit_learn)
{
    skip_if_instrumented();
    const Africa africa = africa_load(arena);
    const AfricaSearch search = africa_search(arena, "logistic");
    const double *scores = africa_search_scores(arena, &africa, &search);
    for (size_t i = 0; i < search.count; i++)
        assert_near(scores[i], search.scores[i], 0.015);
}

static void assert_warm_starts_leave_no_trace(Arena *arena, const LearnerType *learner, Batch batch)
{
    const Deliveries *warm = keep_deliveries(arena, learner, &batch);
    learner_refit(learner, &batch);
    const Deliveries *cold = keep_deliveries(arena, learner, &batch);
    learner_refit_plainly(learner, &batch);
    for (size_t i = 0; i < batch.option_count * batch.folds.count; i++) {
        const Matrix *expected = &cold->items[i].test.values;
        for (size_t cell = 0; cell < expected->rows * expected->columns; cell++)
            assert_near(warm->items[i].test.values.values[cell], expected->values[cell], 1e-5);
    }
}

TEST(warm_starts_leave_no_trace_on_real_data)
{
    const Africa africa = africa_load(arena);
    const AfricaSearch search = africa_search(arena, "logistic");
    Batch batch = {&africa.training, search.options, 16, .folds = {africa.folds.items, 3}};
    assert_warm_starts_leave_no_trace(arena, search.learner, batch);
}

/* Correlated predictors, far from 0 and on scales from 0.01 to 1,000, as raw climate layers are. */
static Examples raw_examples(Arena *arena, size_t samples, size_t columns, size_t classes)
{
    const char **names = NEW(arena, const char *, columns + classes);
    for (size_t j = 0; j < columns + classes; j++)
        names[j] = text_format(arena, "%03zu", j);
    double *y = NEW(arena, double, samples);
    const Examples examples = {matrix_zeroed(arena, samples, columns),
                               {names, columns},
                               UNITS_OTHER,
                               TARGET_CLASSES,
                               y,
                               .classes = {names, classes}};
    Rng rng = rng_seeded(columns);
    for (size_t i = 0; i < samples; i++) {
        const double common = rng_normal(&rng);
        y[i] = (double)(i % classes);
        for (size_t j = 0; j < columns; j++)
            matrix_row(&examples.x, i)[j] =
                pow(10, (double)(j % 6) - 2) *
                (10 + common + 0.3 * rng_normal(&rng) + 0.5 * (j % classes == i % classes));
    }
    return examples;
}

/* At the minimum each coefficient is C times the sum of its predictor's products with the residuals, and for
 * the intercept that sum is 0. */
static void assert_at_minimum(Arena *arena, const Examples *examples, double cost, bool against_rest)
{
    const Variant logistic = learner_from(arena, text_format(arena, "{type: logistic, C: %g, multiclass: %s}",
                                                             cost, against_rest ? "ovr" : "multinomial"));
    Notes notes = {.arena = arena};
    const void *fitted = fit_learner(arena, &logistic, examples, &notes);
    assert_int_equal(notes.list.count, 0);
    const Table table = learner_of(&logistic)->coefficients(arena, fitted, examples);
    const size_t classes = examples->classes.count, columns = examples->x.columns;
    const Matrix chances =
        learner_predict(arena, learner_of(&logistic), fitted, &(Queries){.x = examples->x}, classes).values;
    for (size_t c = classes == 2; c < classes; c++) {
        const double *coefficients = numbers_of(&table, "coefficient") + c * (1 + columns);
        for (size_t i = 0; against_rest && i < chances.rows; i++)
            matrix_row(&chances, i)[c] =
                1 / (1 + exp(-coefficients[0] -
                             vector_dot(coefficients + 1, matrix_row(&examples->x, i), columns)));
        for (size_t term = 0; term <= columns; term++) {
            double slope = term ? -coefficients[term] / cost : 0, size = 0;
            for (size_t i = 0; i < chances.rows; i++) {
                const double value = term ? matrix_row(&examples->x, i)[term - 1] : 1;
                slope += value * ((examples->y[i] == (double)c) - matrix_row(&chances, i)[c]);
                size += fabs(value);
            }
            assert_near(slope / size, 0, 1e-6);
        }
    }
}

TEST(raw_predictors_converge_to_the_minimum)
{
    static const size_t class_counts[] = {2, 3, 8, 11};
    for (size_t i = 0; i < COUNT_OF(class_counts); i++)
        for (int against_rest = 0; against_rest < 2; against_rest++) {
            const Examples examples = raw_examples(arena, 200, 12, class_counts[i]);
            assert_at_minimum(arena, &examples, 0.01, against_rest);
            assert_at_minimum(arena, &examples, 1, against_rest);
            assert_at_minimum(arena, &examples, 1e4, against_rest);
        }
}

TEST(so_does_a_table_large_enough_for_matrix_products)
{
    const Examples examples = raw_examples(arena, 2301, 20, 11);
    assert_at_minimum(arena, &examples, 1, false);
    assert_at_minimum(arena, &examples, 1e4, false);
    assert_at_minimum(arena, &examples, 1e4, true);
}

/* Here the derivatives are found from some of the samples, which a rare predictor can escape; and the folds
 * inherit what the fit to all samples has learnt of them. */
TEST(shortcuts_leave_no_trace_on_a_large_table)
{
    for (size_t classes = 2; classes <= 5; classes += 3) {
        const Examples examples = raw_examples(arena, 2000, 14, classes);
        for (size_t i = 0; i < examples.x.rows; i++)
            matrix_row(&examples.x, i)[3] = i % 97 == 0;
        assert_at_minimum(arena, &examples, 1e8, false);
        const Variant logistic = learner_from(arena, "{type: logistic, C: 1e4}");
        Batch batch = {&examples, &logistic.options, 1,
                       .folds = folds_kfold(arena, examples.x.rows, 3, NO_STRATA, rng_seeded(1))};
        assert_warm_starts_leave_no_trace(arena, learner_of(&logistic), batch);
    }
}

TEST(predictors_with_a_few_huge_values_converge_too)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        const Examples examples = raw_examples(arena, 240, 45, 6);
        Rng rng = rng_seeded(seed);
        for (size_t i = 0; i < examples.x.rows; i++)
            for (size_t j = 0; j < examples.x.columns; j++)
                matrix_row(&examples.x, i)[j] = pow(10, 1.5 * (rng_normal(&rng) + 1.5 * (j == i % 6)));
        assert_at_minimum(arena, &examples, 1, false);
    }
}

TEST(so_do_more_predictors_than_can_be_factored)
{
    const Examples examples = raw_examples(arena, 40, 1100, 3);
    assert_at_minimum(arena, &examples, 1, false);
}

/* The intercept takes up any shift, but a large one hides all other directions from a careless solver. */
TEST(shifting_the_predictors_changes_nothing)
{
    static const size_t widths[] = {1, 6, 20};
    for (size_t w = 0; w < COUNT_OF(widths); w++)
        for (size_t classes = 2; classes <= 3; classes++) {
            const Examples near = raw_examples(arena, 150, widths[w], classes);
            const Matrix expected =
                fit_and_predict(arena, "{type: logistic, C: 100}", &near, &(Queries){.x = near.x}).values;
            for (int digits = 1; digits <= 6; digits++) {
                Examples far = near;
                far.x = matrix_copy(arena, &near.x);
                for (size_t i = 0; i < far.x.rows * far.x.columns; i++)
                    far.x.values[i] += pow(10, digits);
                const Matrix actual =
                    fit_and_predict(arena, "{type: logistic, C: 100}", &far, &(Queries){.x = far.x}).values;
                for (size_t i = 0; i < expected.rows * expected.columns; i++)
                    assert_near(actual.values[i], expected.values[i], 1e-5);
            }
        }
}

TEST(a_fit_that_does_not_converge_says_so)
{
    const Examples examples = raw_examples(arena, 60, 4, 3);
    const Variant hasty = learner_from(arena, "{type: logistic, max_iterations: 2}");
    Notes notes = {.arena = arena};
    fit_learner(arena, &hasty, &examples, &notes);
    assert_int_equal(notes.list.count, 1);
    assert_int_equal(notes.list.items[0].level, NOTE_WARNING);
    assert_contains(notes.list.items[0].text, "did not converge in 2 iterations");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(predictions_are_those_of_scikit_learn),
        CASE(every_candidate_of_the_search_scores_as_in_scikit_learn),
        CASE(warm_starts_leave_no_trace_on_real_data),
        CASE(raw_predictors_converge_to_the_minimum),
        CASE(so_does_a_table_large_enough_for_matrix_products),
        CASE(shortcuts_leave_no_trace_on_a_large_table),
        CASE(predictors_with_a_few_huge_values_converge_too),
        CASE(so_do_more_predictors_than_can_be_factored),
        CASE(shifting_the_predictors_changes_nothing),
        CASE(a_fit_that_does_not_converge_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
