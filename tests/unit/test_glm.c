#include "tests/support/learning.h"
#include "tests/support/oak.h"
#include "tests/support/test.h"

enum { COLUMNS = 3 };

typedef struct {
    Table coefficients;
    const double *values; /* of the coefficients */
    Matrix predictions;   /* of the training samples */
    const char *notes;
} Result;

static Result result_of(Arena *arena, const char *settings, const Examples *examples)
{
    const Variant variant = learner_from(arena, settings);
    const LearnerType *learner = learner_of(&variant);
    Notes notes = {.arena = arena};
    const void *fitted = fit_learner(arena, &variant, examples, &notes);
    Result result = {learner->coefficients(arena, fitted, examples), .notes = ""};
    result.values = numbers_of(&result.coefficients, "coefficient");
    result.predictions =
        learner_predict(arena, learner, fitted, &(Queries){.x = examples->x}, examples_outputs(examples))
            .values;
    for (size_t i = 0; i < notes.list.count; i++)
        result.notes = text_format(arena, "%s%s\n", result.notes, notes.list.items[i].text);
    return result;
}

TEST(held_out_predictions_are_those_of_r)
{
    const Oak oak = oak_load(arena);
    const double *ours = oak_held_out(arena, &oak, "{type: glm}", true);
    for (size_t i = 0; i < oak.held_out.rows; i++)
        assert_near(ours[i], numbers_of(&oak.held_out, "glm")[i], 1e-6);
}

TEST(coefficients_are_those_of_r)
{
    const Oak oak = oak_load(arena);
    const Examples weighted = oak_weighted(arena, &oak.examples);
    const Table all = read_csv(arena, shared_path(arena, "reference/sdm/oak_h11_coefficients.csv"));
    const Table theirs = rows_where(arena, &all, "learner", "glm");
    const Result ours = result_of(arena, "{type: glm}", &weighted);
    assert_int_equal(ours.coefficients.rows, theirs.rows);
    for (size_t t = 0; t < theirs.rows; t++)
        assert_near(ours.values[t], numbers_of(&theirs, "coefficient")[t], 1e-6);
    assert_string_equal(ours.notes, "");
}

/* Predictors far from 0 and on unlike scales, uneven weights, and a noisy target with an optimum. */
static Examples random_examples(Arena *arena, TargetType type, size_t samples, uint64_t seed)
{
    static const char *const names[] = {"a", "b", "c"}, *const classes[] = {"0", "1"};
    double *y = NEW(arena, double, samples), *weights = NEW(arena, double, samples);
    const Matrix x = matrix_unset(arena, samples, COLUMNS);
    Rng rng = rng_seeded(seed);
    for (size_t i = 0; i < samples; i++) {
        const double a = rng_normal(&rng), b = rng_normal(&rng), c = rng_normal(&rng);
        matrix_row(&x, i)[0] = 280 + a;
        matrix_row(&x, i)[1] = 1e-4 * (a + b);
        matrix_row(&x, i)[2] = 1e3 * c;
        const double response = 1 - a * a + b + 2 * rng_normal(&rng);
        y[i] = type == TARGET_QUANTITY ? response : response > 0;
        weights[i] = 0.1 + rng_uniform(&rng);
    }
    return (Examples){.x = x,
                      .predictors = {names, COLUMNS},
                      .type = type,
                      .y = y,
                      .classes = {classes, type == TARGET_QUANTITY ? 0 : 2},
                      .weights = weights};
}

static double term_of(const double *x, size_t term)
{
    return term == 0 ? 1 : term <= COLUMNS ? x[term - 1] : pow(x[term - 1 - COLUMNS], 2);
}

TEST(residuals_are_unrelated_to_every_term_and_the_table_gives_the_predictions)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        const TargetType type = seed % 2 ? TARGET_QUANTITY : TARGET_PRESENCE;
        const Examples examples = random_examples(arena, type, 200, seed);
        const Result result = result_of(arena, "{type: glm, quadratic: true}", &examples);
        assert_string_equal(result.notes, "");
        assert_string_equal(text_at(arena, &result.coefficients, "predictor", 5), "b^2");
        double products[1 + 2 * COLUMNS] = {0}, sizes[1 + 2 * COLUMNS] = {0};
        for (size_t i = 0; i < examples.x.rows; i++) {
            const double predicted = matrix_row(&result.predictions, i)[type == TARGET_PRESENCE];
            double sum = 0;
            for (size_t t = 0; t < COUNT_OF(products); t++) {
                const double term = term_of(matrix_row(&examples.x, i), t);
                sum += result.values[t] * term;
                products[t] += examples.weights[i] * term * (examples.y[i] - predicted);
                sizes[t] += fabs(term);
            }
            assert_near(predicted, type == TARGET_QUANTITY ? sum : 1 / (1 + exp(-sum)), 1e-8);
        }
        for (size_t t = 0; t < COUNT_OF(products); t++)
            assert_near(products[t] / sizes[t], 0, 1e-11);
    }
}

TEST(a_redundant_term_is_named_and_changes_nothing)
{
    Examples examples = random_examples(arena, TARGET_PRESENCE, 100, 1), fewer = examples;
    fewer.x = matrix_take_columns(arena, &examples.x, (const size_t[]){0, 1}, 2);
    fewer.predictors.count = 2;
    const Result expected = result_of(arena, "{type: glm}", &fewer);
    for (int constant = 0; constant < 2; constant++) {
        for (size_t i = 0; i < examples.x.rows; i++) {
            double *x = matrix_row(&examples.x, i);
            x[2] = !constant ? 3 * x[0] - 1e4 * x[1] : i % 2 ? 0.3 : 0.1 + 0.2;
        }
        const Result result = result_of(arena, "{type: glm}", &examples);
        assert_contains(result.notes, "before them: c.");
        assert_true(isnan(result.values[3]));
        for (size_t t = 0; t < 3; t++)
            assert_near(result.values[t], expected.values[t], 1e-9);
    }
}

TEST(complete_separation_warns_and_predicts)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        Examples examples = random_examples(arena, TARGET_PRESENCE, 20 + 50 * seed, seed);
        double *y = NEW(arena, double, examples.x.rows);
        for (size_t i = 0; i < examples.x.rows; i++)
            y[i] = matrix_row(&examples.x, i)[0] > 280;
        examples.y = y;
        const Result result = result_of(arena, "{type: glm}", &examples);
        assert_contains(result.notes, "separation");
        for (size_t i = 0; i < examples.x.rows; i++)
            assert_near(matrix_row(&result.predictions, i)[1], y[i], 1e-4);
    }
}

TEST(partial_separation_warns_and_leaves_the_other_samples_their_own_fit)
{
    const Examples examples = random_examples(arena, TARGET_PRESENCE, 300, 2);
    bool *ordinary = NEW(arena, bool, examples.x.rows);
    for (size_t i = 0; i < examples.x.rows; i++) {
        ordinary[i] = examples.y[i] > 0 || i % 10 != 0;
        matrix_row(&examples.x, i)[2] = !ordinary[i];
    }
    const Examples rest = examples_take(arena, &examples, rows_flagged(arena, ordinary, examples.x.rows));
    const Result result = result_of(arena, "{type: glm}", &examples);
    const Result expected = result_of(arena, "{type: glm}", &rest);
    assert_contains(result.notes, "separation");
    assert_lacks(expected.notes, "separation");
    for (size_t t = 0; t < 3; t++)
        assert_near(result.values[t], expected.values[t], 1e-6);
}

TEST(too_little_to_go_on_is_said)
{
    const Examples few = random_examples(arena, TARGET_QUANTITY, 3, 1);
    assert_contains(result_of(arena, "{type: glm}", &few).notes, "as many terms as samples");
    Examples absent = random_examples(arena, TARGET_PRESENCE, 10, 1);
    absent.y = NEW(arena, double, 10);
    const Variant learner = learner_from(arena, "{type: glm}");
    assert_contains(fit_failure(arena, &learner, &absent), "no presences");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(held_out_predictions_are_those_of_r),
        CASE(coefficients_are_those_of_r),
        CASE(residuals_are_unrelated_to_every_term_and_the_table_gives_the_predictions),
        CASE(a_redundant_term_is_named_and_changes_nothing),
        CASE(complete_separation_warns_and_predicts),
        CASE(partial_separation_warns_and_leaves_the_other_samples_their_own_fit),
        CASE(too_little_to_go_on_is_said),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
