#include "stages/learners/maxent/model.h"
#include "stages/learners/maxent/solver.h"
#include "stages/numerics/scores.h"
#include "tests/support/learning.h"
#include "tests/support/oak.h"
#include "tests/support/test.h"

#include <string.h>

enum { COLUMNS = 4, SOIL = 3, EVERY_CLASS = 31 };

static double auc_of(Arena *arena, const Oak *oak, const double *predicted)
{
    const size_t count = oak->examples.x.rows;
    return presence_scores(arena, (Pairs){oak->examples.y, predicted, NULL, count}).of[METRIC_AUC];
}

TEST(held_out_predictions_are_close_to_those_of_maxnet)
{
    const Oak oak = oak_load(arena);
    const double *ours = oak_held_out(arena, &oak, "{type: maxent}", false);
    const double *theirs = numbers_of(&oak.held_out, "maxnet");
    const Scores agreement = quantity_scores((Pairs){theirs, ours, NULL, oak.held_out.rows});
    print_message("AUC %.5f, maxnet %.5f; correlation %.6f; RMS difference %.5f\n", auc_of(arena, &oak, ours),
                  auc_of(arena, &oak, theirs), sqrt(agreement.of[METRIC_R2]), agreement.of[METRIC_RMSE]);
    assert_true(auc_of(arena, &oak, ours) > auc_of(arena, &oak, theirs) - 0.01);
    assert_true(sqrt(agreement.of[METRIC_R2]) > 0.99);
    assert_true(agreement.of[METRIC_RMSE] < 0.01);
}

/* From maxnet 0.1.4 with glmnet's `thresh` at 1e-13, fitted to the first few presences and all the
 * background, with bio9 cut into codes. They are the predictions of every fiftieth sample. */
TEST(every_class_of_feature_is_penalised_as_in_maxnet)
{
    static const struct {
        const char *features;
        size_t presences;
        double expected[5];
    } cases[] = {
        {"l", 8, {0.621994, 0.454678, 0.677927, 0.599105, 0.478938}},
        {"lq", 12, {0.384913, 0.665480, 0.625230, 0.701204, 0.238390}},
        {"lqpt", 25, {0.505799, 0.786541, 0.456156, 0.841102, 0.043994}},
        {"lqh", 40, {0.275885, 0.832200, 0.354069, 0.520259, 0.021265}},
    };
    const Examples all = oak_load(arena).examples;
    bool *used = NEW(arena, bool, all.x.rows);
    for (size_t i = 0; i < all.x.rows; i++)
        matrix_row(&all.x, i)[2] = floor(5 * matrix_row(&all.x, i)[2]);
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        for (size_t i = 0; i < all.x.rows; i++)
            used[i] = i < cases[c].presences || all.y[i] == 0;
        const Examples training = examples_take(arena, &all, rows_flagged(arena, used, all.x.rows));
        const char *settings =
            text_format(arena, "{type: maxent, categorical: bio9, features: %s}", cases[c].features);
        const Predictions ours = fit_and_predict(arena, settings, &training, &(Queries){.x = all.x});
        for (size_t k = 0; k < COUNT_OF(cases[c].expected); k++)
            assert_near(matrix_row(&ours.values, 50 * k)[1], cases[c].expected[k], 1e-4);
    }
}

/* The presences come first, and prefer middling warmth, much rain and soil 2. Rain is in whole numbers, so
 * that some samples lie on knots. */
static Examples random_examples(Arena *arena, size_t presences, size_t background, uint64_t seed)
{
    static const char *const names[] = {"warmth", "rain", "noise", "soil"}, *const classes[] = {"0", "1"};
    const Matrix x = matrix_unset(arena, presences + background, COLUMNS);
    double *y = NEW(arena, double, x.rows);
    Rng rng = rng_seeded(seed);
    for (size_t i = 0; i < x.rows; i++) {
        double *row = matrix_row(&x, i);
        y[i] = i < presences;
        row[0] = 280 + (i < presences ? 2 : 6) * rng_normal(&rng);
        row[1] = (double)(i < presences ? 30 + rng_below(&rng, 22) : rng_below(&rng, 52));
        row[2] = 1e-3 * rng_normal(&rng);
        row[SOIL] = i < presences && i % 3 ? 2 : (double)rng_below(&rng, 5);
    }
    return (Examples){
        .x = x, .predictors = {names, COLUMNS}, .type = TARGET_PRESENCE, .y = y, .classes = {classes, 2}};
}

static const Maxent *fitted_to(Arena *arena, const char *settings, const Examples *examples)
{
    const Variant learner = learner_from(arena, settings);
    return fit_learner(arena, &learner, examples, NULL);
}

static double chance_at(Arena *arena, const Maxent *model, const double *x)
{
    const Predictions out = predictions_new(arena, 1, 2);
    maxent_predict(model, &(Queries){.x = {1, COLUMNS, COPY(arena, double, x, COLUMNS)}}, &out, arena);
    return out.values.values[1];
}

static double *values_of(Arena *arena, const Feature *feature, const Sites *sites)
{
    double *values = NEW(arena, double, sites->layers.columns);
    feature_add(feature, 1, false, (Stretch){&sites->layers, 0, sites->layers.columns}, values);
    return values;
}

/* Of the weighted log loss by each site's log odds, at the best intercept, which is found by bisection. */
static const double *site_slopes(Arena *arena, const Sites *sites, const double *sums)
{
    double *slopes = NEW(arena, double, sites->layers.columns), low = -1e4, high = 1e4;
    for (int turn = 0; turn < 60; turn++) {
        double total = 0;
        for (size_t i = 0; i < sites->layers.columns; i++) {
            const double chance = 1 / (1 + exp(-sums[i] - (low + high) / 2));
            total += slopes[i] = 100 * sites->background[i] * chance - sites->present[i] * (1 - chance);
        }
        *(total > 0 ? &high : &low) = (low + high) / 2;
    }
    return slopes;
}

/* Checked with every feature written out, which the solver never does. */
TEST(the_fit_is_the_minimum_over_all_candidates)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        const Examples examples = random_examples(arena, 3 + 2 * seed * seed, 50 + 250 * seed, seed);
        const Sites sites = sites_from(arena, &examples);
        const Candidates all = candidates_new(arena, &sites, EVERY_CLASS,
                                              (const bool[COLUMNS]){[SOIL] = true}, seed % 3 ? 1 : 0.05);
        const MaxentSolution solution = maxent_solve(arena, &all);
        assert_true(solution.converged);
        double *sums = NEW(arena, double, examples.x.rows);
        for (size_t f = 0; f < all.features.count; f++)
            vector_add(sums, solution.coefficients[f], values_of(arena, &all.features.items[f], &sites),
                       examples.x.rows);
        const double *slopes = site_slopes(arena, &sites, sums);
        for (size_t f = 0; f < all.features.count; f++) {
            const double *values = values_of(arena, &all.features.items[f], &sites);
            const double slope = vector_dot(values, slopes, examples.x.rows) / all.penalties[f];
            if (solution.coefficients[f] == 0)
                assert_true(fabs(slope) < 1 + 1e-4);
            else
                assert_near(slope, -copysign(1, solution.coefficients[f]), 1e-4);
        }
    }
}

TEST(presences_join_the_background_only_if_it_lacks_them)
{
    const Examples examples = random_examples(arena, 4, 3, 1);
    memcpy(matrix_row(&examples.x, 1), matrix_row(&examples.x, 0), COLUMNS * sizeof(double));
    memcpy(matrix_row(&examples.x, 2), matrix_row(&examples.x, 5), COLUMNS * sizeof(double));
    memcpy(matrix_row(&examples.x, 3), matrix_row(&examples.x, 5), COLUMNS * sizeof(double));
    const double *background = sites_from(arena, &examples).background;
    assert_true(background[0] == 1 && background[1] == 1 && background[2] == 0 && background[3] == 0);
    assert_true(background[5] == 1);
}

static bool predict_alike(Arena *arena, const Examples *examples, const Maxent *a, const Maxent *b)
{
    for (size_t i = 0; i < examples->x.rows; i++)
        if (chance_at(arena, a, matrix_row(&examples->x, i)) !=
            chance_at(arena, b, matrix_row(&examples->x, i)))
            return false;
    return true;
}

TEST(the_classes_of_feature_follow_the_number_of_presences)
{
    static const char *const classes[] = {"l", "LQ", "lqh", "hpql"};
    static const size_t presences[] = {9, 10, 14, 15, 79, 80};
    for (size_t k = 0; k < COUNT_OF(presences); k++) {
        const Examples examples = random_examples(arena, presences[k], 200, k);
        const Maxent *automatic = fitted_to(arena, "{type: maxent}", &examples);
        for (size_t c = 0; c < COUNT_OF(classes); c++) {
            const Maxent *given =
                fitted_to(arena, text_format(arena, "{type: maxent, features: %s}", classes[c]), &examples);
            if (c <= (k + 1) / 2)
                assert_int_equal(predict_alike(arena, &examples, automatic, given), c == (k + 1) / 2);
        }
    }
}

TEST(balanced_weights_change_nothing)
{
    const Examples plain = random_examples(arena, 30, 200, 1);
    Examples balanced = plain;
    balanced.weights = examples_balanced_weights(arena, &plain);
    balanced.balanced = true;
    assert_true(predict_alike(arena, &plain, fitted_to(arena, "{type: maxent}", &plain),
                              fitted_to(arena, "{type: maxent}", &balanced)));
}

TEST(clamping_holds_predictions_beyond_the_training_range)
{
    const Examples examples = random_examples(arena, 100, 500, 1);
    const Maxent *clamped = fitted_to(arena, "{type: maxent, features: lqp}", &examples);
    const Maxent *loose = fitted_to(arena, "{type: maxent, features: lqp, clamp: false}", &examples);
    const double edge[] = {280, 51, 0, 2}, beyond[] = {280, 70, 0, 2};
    assert_true(chance_at(arena, clamped, beyond) == chance_at(arena, clamped, edge));
    assert_near(chance_at(arena, loose, edge), chance_at(arena, clamped, edge), 1e-12);
    assert_true(fabs(chance_at(arena, loose, beyond) - chance_at(arena, loose, edge)) > 0.01);
}

TEST(codes_have_no_order)
{
    const Examples examples = random_examples(arena, 100, 500, 1);
    const Maxent *model = fitted_to(arena, "{type: maxent, categorical: soil}", &examples);
    const double liked = chance_at(arena, model, (const double[]){280, 40, 0, 2});
    const double unseen = chance_at(arena, model, (const double[]){280, 40, 0, 2.5});
    for (int code = 0; code < 5; code++)
        assert_true(code == 2 || liked > chance_at(arena, model, (const double[]){280, 40, 0, code}));
    assert_true(chance_at(arena, model, (const double[]){280, 40, 0, 99}) == unseen);
    for (size_t i = 0; i < examples.x.rows; i++)
        matrix_row(&examples.x, i)[SOIL] = fmod(matrix_row(&examples.x, i)[SOIL] + 2, 5);
    const Maxent *recoded = fitted_to(arena, "{type: maxent, categorical: soil}", &examples);
    assert_near(chance_at(arena, recoded, (const double[]){280, 40, 0, 4}), liked, 1e-5);
}

TEST(the_entropy_and_aicc_follow_from_the_predictions)
{
    const Examples examples = random_examples(arena, 60, 300, 1);
    const Maxent *model = fitted_to(arena, "{type: maxent}", &examples);
    const Table table = maxent_coefficients(arena, model, &examples);
    const double entropy = numbers_of(&table, "entropy")[0], k = (double)table.rows - 1;
    double total = 0, found = 0, log_likelihood = 0;
    for (size_t i = 0; i < examples.x.rows; i++) {
        const double raw = -log1p(-chance_at(arena, model, matrix_row(&examples.x, i))) / exp(entropy);
        total += raw;
        found -= raw * log(raw);
        log_likelihood += examples.y[i] * log(raw);
    }
    assert_near(total, 1, 1e-9);
    assert_near(entropy, found, 1e-9);
    assert_near(numbers_of(&table, "aicc")[0], 2 * k - 2 * log_likelihood + 2 * k * (k + 1) / (60 - k - 1),
                1e-9);
    const Examples few = random_examples(arena, 4, 300, 1);
    assert_true(isnan(fitted_to(arena, "{type: maxent, features: lqh, regularization: 0.01}", &few)->aicc));
}

typedef struct {
    Fit fit;
    const LearnerType *learner;
    const void *fitted;
} Job;

static void do_fit(void *context)
{
    Job *job = context;
    Error err;
    job->learner->fit(&job->fit, &job->fitted, &err);
}

TEST(threads_leave_no_trace_in_a_large_fit)
{
    const Examples examples = random_examples(arena, 100, 7000, 1);
    const Variant learner = learner_from(arena, "{type: maxent}");
    Job job = {{arena, learner.options, .examples = &examples}, .learner = learner_of(&learner)};
    run_in_pool(4, do_fit, &job);
    assert_non_null(job.fitted);
    assert_true(predict_alike(arena, &examples, job.fitted, fitted_to(arena, "{type: maxent}", &examples)));
}

static const char *failure_of(Arena *arena, const char *settings, size_t presences, size_t background)
{
    const Variant learner = learner_from(arena, settings);
    const Examples examples = random_examples(arena, presences, background, 1);
    return fit_failure(arena, &learner, &examples);
}

TEST(what_cannot_be_fitted_is_explained)
{
    assert_contains(failure_of(arena, "{type: maxent}", 0, 20), "no presences");
    assert_contains(failure_of(arena, "{type: maxent}", 1, 20), "only one");
    assert_contains(failure_of(arena, "{type: maxent}", 20, 0), "needs background");
    assert_contains(failure_of(arena, "{type: maxent, categorical: soils}", 20, 20), "did you mean 'soil'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(held_out_predictions_are_close_to_those_of_maxnet),
        CASE(every_class_of_feature_is_penalised_as_in_maxnet),
        CASE(the_fit_is_the_minimum_over_all_candidates),
        CASE(presences_join_the_background_only_if_it_lacks_them),
        CASE(the_classes_of_feature_follow_the_number_of_presences),
        CASE(balanced_weights_change_nothing),
        CASE(clamping_holds_predictions_beyond_the_training_range),
        CASE(codes_have_no_order),
        CASE(the_entropy_and_aicc_follow_from_the_predictions),
        CASE(threads_leave_no_trace_in_a_large_fit),
        CASE(what_cannot_be_fitted_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
