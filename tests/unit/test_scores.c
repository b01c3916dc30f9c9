#include "tests/support/test.h"

#include "engine/base/rng.h"
#include "stages/numerics/scores.h"
#include "stages/numerics/summary.h"

#include <math.h>

static Scores of_classes(Arena *arena, Pairs pairs)
{
    const Matrix confusion = confusion_count(arena, pairs, 4);
    return confusion_scores(&confusion);
}

static Scores of_quantity(Arena *arena, Pairs pairs)
{
    (void)arena;
    return quantity_scores(pairs);
}

TEST(class_scores_follow_their_definitions)
{
    /* Class 2 is only predicted, class 3 never seen, and the last sample has no prediction. */
    const Scores scores = of_classes(
        arena, (Pairs){(const double[]){0, 0, 0, 1, 1, 1}, (const double[]){0, 0, 1, 1, 2, NAN}, NULL, 6});
    assert_near(scores.of[METRIC_ACCURACY], 0.5, 1e-15);
    assert_near(scores.of[METRIC_KAPPA], (0.5 - 12.0 / 36) / (1 - 12.0 / 36), 1e-15);
    assert_near(scores.of[METRIC_PRECISION], 0.75, 1e-15);
    assert_near(scores.of[METRIC_F1], (0.8 + 0.4) / 2, 1e-15);
    assert_near(scores.of[METRIC_BALANCED_ACCURACY], 0.5, 1e-15);
    assert_near(scores.of[METRIC_MACRO_RECALL], 1.0 / 3, 1e-15);
}

TEST(auc_and_tss_equal_brute_force_with_ties)
{
    enum { COUNT = 40 };
    Rng rng = rng_seeded(3);
    for (int trial = 0; trial < 100; trial++) {
        double observed[COUNT], predicted[COUNT], totals[2] = {0}, wins = 0, best = 0;
        for (size_t i = 0; i < COUNT; i++) {
            observed[i] = (double)(i < 2 ? i : rng_below(&rng, 2));
            predicted[i] = (double)rng_below(&rng, 8) + observed[i];
            totals[(size_t)observed[i]]++;
        }
        for (size_t i = 0; i < COUNT; i++) {
            double tss = 0;
            for (size_t j = 0; j < COUNT; j++) {
                wins += observed[i] * (1 - observed[j]) *
                        ((predicted[i] > predicted[j]) + 0.5 * (predicted[i] == predicted[j]));
                tss += (predicted[j] >= predicted[i]) * (observed[j] > 0 ? 1 / totals[1] : -1 / totals[0]);
            }
            best = fmax(best, tss);
        }
        const Scores scores = presence_scores(arena, (Pairs){observed, predicted, NULL, COUNT});
        assert_near(scores.of[METRIC_AUC], wins / (totals[0] * totals[1]), 1e-12);
        assert_near(scores.of[METRIC_TSS], best, 1e-12);
        assert_near(scores.of[METRIC_SENSITIVITY] + scores.of[METRIC_SPECIFICITY] - 1, best, 1e-12);
    }
}

TEST(the_boyce_index_tells_a_rising_share_from_a_falling_one)
{
    enum { COUNT = 4000 };
    double *predicted = NEW(arena, double, COUNT), *rising = NEW(arena, double, COUNT),
           *falling = NEW(arena, double, COUNT);
    Rng rng = rng_seeded(4);
    for (size_t i = 0; i < COUNT; i++) {
        predicted[i] = rng_uniform(&rng);
        rising[i] = rng_uniform(&rng) < predicted[i];
        falling[i] = 1 - rising[i];
    }
    assert_true(presence_scores(arena, (Pairs){rising, predicted, NULL, COUNT}).of[METRIC_BOYCE] > 0.98);
    assert_true(presence_scores(arena, (Pairs){falling, predicted, NULL, COUNT}).of[METRIC_BOYCE] < -0.98);
}

TEST(a_weight_is_that_many_copies)
{
    enum { COUNT = 30 };
    Scores (*const scorers[])(Arena *, Pairs) = {presence_scores, of_classes, of_quantity};
    Rng rng = rng_seeded(5);
    for (size_t trial = 0; trial < 60; trial++) {
        double observed[COUNT], predicted[COUNT], weights[COUNT], all_observed[3 * COUNT],
            all_predicted[3 * COUNT];
        size_t copies = 0;
        for (size_t i = 0; i < COUNT; i++) {
            observed[i] = (double)rng_below(&rng, trial % 3 ? 4 : 2);
            predicted[i] = (double)rng_below(&rng, 4);
            weights[i] = (double)(1 + rng_below(&rng, 3));
            for (size_t j = 0; j < (size_t)weights[i]; j++, copies++) {
                all_observed[copies] = observed[i];
                all_predicted[copies] = predicted[i];
            }
        }
        const Scores weighted = scorers[trial % 3](arena, (Pairs){observed, predicted, weights, COUNT});
        const Scores copied = scorers[trial % 3](arena, (Pairs){all_observed, all_predicted, NULL, copies});
        for (size_t i = 0; i < METRIC_COUNT; i++)
            assert_near(weighted.of[i], copied.of[i], 1e-12);
    }
}

TEST(presence_scores_match_the_reference)
{
    const Table held = read_csv(arena, shared_path(arena, "reference/sdm/oak_h11_heldout.csv"));
    const Table expected = read_csv(arena, shared_path(arena, "reference/sdm/oak_h11_scores.csv"));
    for (size_t row = 0; row < expected.rows; row++) {
        const double *predicted = numbers_of(&held, expected.columns.items[0].texts[row]);
        const Scores scores =
            presence_scores(arena, (Pairs){numbers_of(&held, "presence"), predicted, NULL, held.rows});
        assert_near(scores.of[METRIC_AUC], numbers_of(&expected, "auc_rank")[row], 1e-6);
        assert_near(scores.of[METRIC_TSS], numbers_of(&expected, "tss_exact_max")[row], 1e-6);
    }
}

TEST(quantiles_and_moments_pass_over_missing_values)
{
    const double values[] = {4, NAN, 1, 3, 2};
    assert_near(sorted_quantile(sorted_values(arena, values, 5, 1), 0.25), 1.75, 1e-15);
    assert_near(moments_sd(moments_of(values, 5, 1)), sqrt(5.0 / 3), 1e-15);
    assert_near(moments_mean(moments_of(values + 1, 1, 1)), NAN, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(class_scores_follow_their_definitions),
        CASE(auc_and_tss_equal_brute_force_with_ties),
        CASE(the_boyce_index_tells_a_rising_share_from_a_falling_one),
        CASE(a_weight_is_that_many_copies),
        CASE(presence_scores_match_the_reference),
        CASE(quantiles_and_moments_pass_over_missing_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
