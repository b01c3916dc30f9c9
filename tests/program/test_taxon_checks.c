/* taxon_count, taxon_exclusion and amalgamation. */
#include "tests/support/checks.h"

#include <math.h>

static const char WAPLS[] = "target: gradient1, learner: {type: wapls, components: 2}";

/* `stages` follow a simulated `modern` set, its `core`, and a model `fit` of the stage `data`. */
static Project simulated(Arena *arena, const char *world, const char *data, const char *model,
                         const char *stages)
{
    return project_simulated(arena, text_format(arena, "core_samples: 20, %s", world),
                             text_format(arena, "data: %s, %s", data, model), stages);
}

static const char *verdict(const Project *project, const char *column)
{
    const Table table = project_show(project, "check", "verdict");
    return text_at(project->arena, &table, column, 0);
}

static double number_where(Arena *arena, const Table *table, const char *key, const char *value,
                           const char *column)
{
    const Table rows = rows_where(arena, table, key, value);
    assert_int_equal(rows.rows, 1);
    return numbers_of(&rows, column)[0];
}

static const char COUNT[] =
    "  check: {uses: taxon_count, model: fit, data: core, repeats: 20, significance: 1}";

TEST(many_taxa_stand_in_for_each_other)
{
    const Project project = simulated(arena, "taxa: 100, count: 100, signal: 0.95", "modern", WAPLS, COUNT);
    assert_string_equal(verdict(&project, "status"), "pass");
    assert_contains(verdict(&project, "message"), "80 of the 100 taxa");
    const Table counts = project_show(&project, "check", "counts");
    assert_int_equal(counts.rows, 9);
    const double *spread = numbers_of(&counts, "spread"), *rmse = numbers_of(&counts, "rmse");
    assert_true(spread[0] > 1.5 * spread[4] && spread[4] > 1.5 * spread[8] && spread[8] > 0);
    assert_true(rmse[0] > rmse[8]);
    assert_int_equal(rows_where(arena, &counts, "levels_off", "true").rows, 1);
}

TEST(a_few_taxa_do_not)
{
    const Project project =
        simulated(arena, "taxa: 6, gradients: 1, count: 5000, noise: 0", "modern", WAPLS, COUNT);
    assert_string_equal(verdict(&project, "status"), "warn");
    assert_contains(verdict(&project, "message"), "rests on a few taxa");
}

TEST(a_subset_of_all_taxa_is_the_model)
{
    const Project project =
        simulated(arena, "taxa: 20", "modern", WAPLS,
                  "  check: {uses: taxon_count, model: fit, data: core, repeats: 5, counts: [20]}");
    const Table counts = project_show(&project, "check", "counts");
    assert_near(number_where(arena, &counts, "taxa", "20", "spread"), 0, 1e-12);
    assert_near(number_where(arena, &counts, "taxa", "20", "shift"), 0, 1e-12);
}

TEST(only_significant_runs_are_kept)
{
    static const char check[] =
        "  check: {uses: taxon_count, model: fit, data: core, repeats: 10, counts: [2]}";
    const Project stepped = simulated(arena, "taxa: 40", "modern", WAPLS, check);
    const Table counts = project_show(&stepped, "check", "counts");
    assert_near(number_where(arena, &counts, "taxa", "2", "runs"), 0, 0); /* two taxa hold one component */
    assert_near(number_where(arena, &counts, "taxa", "32", "runs"), 10, 0);

    const Project needless =
        simulated(arena, "taxa: 40", "modern", "target: gradient1, learner: {type: mat, k: 20}", check);
    assert_contains(project_notes(&needless, "check"), "need only beat the mean");
    assert_contains(verdict(&needless, "message"), "With a random 32 of the 40 taxa");

    const Project blind =
        simulated(arena, "signal: 0, local: 1", "modern", "target: gradient1, learner: {type: wa}", check);
    assert_string_equal(verdict(&blind, "status"), "skipped");
    assert_contains(verdict(&blind, "message"), "Only 0 of 10 runs");
}

TEST(threads_change_nothing)
{
    const Project project = simulated(arena, "taxa: 20", "modern", WAPLS, COUNT);
    assert_status(VARVE(&project, "run", "recipe.yaml", "-j", "1", "--cache", "a", "--out", "one"), 0);
    assert_status(VARVE(&project, "run", "recipe.yaml", "-j", "4", "--cache", "b", "--out", "four"), 0);
    assert_string_equal(project_read(&project, "one/check/counts.csv"),
                        project_read(&project, "four/check/counts.csv"));
}

TEST(an_exclusion_equals_a_model_trained_without_the_taxa)
{
    const Project project =
        simulated(arena, "taxa: 40", "modern", WAPLS,
                  text_format(arena,
                              "  loo: {uses: split, data: modern, method: loo}\n"
                              "  check: {uses: taxon_exclusion, model: fit, data: core, split: loo, exclude: "
                              "[taxon03, taxon07]}\n"
                              "  fewer: {uses: filter_taxa, data: modern, drop: [taxon03, taxon07]}\n"
                              "  refit: {uses: train, data: fewer, %s}\n"
                              "  scores: {uses: evaluate, model: refit, split: loo}\n"
                              "  down_core: {uses: predict, model: refit, data: core}",
                              WAPLS));
    assert_string_equal(verdict(&project, "status"), "pass");
    const Table trials = project_show(&project, "check", "scores"),
                scores = project_show(&project, "scores", "metrics");
    assert_near(number_where(arena, &trials, "trial", "excluded", "rmse"),
                number_where(arena, &scores, "components", "2", "rmse"), 1e-10);
    const Table curves = project_show(&project, "check", "reconstructions"),
                without = rows_where(arena, &curves, "curve", "Without taxon03, taxon07"),
                direct = project_show(&project, "down_core", "predictions");
    assert_int_equal(without.rows, 20);
    for (size_t i = 0; i < without.rows; i++)
        assert_near(numbers_of(&without, "estimate")[i], numbers_of(&direct, "estimate")[i], 1e-10);
}

TEST(a_reconstruction_that_hangs_on_its_commonest_taxon_fails)
{
    const Project project = simulated(arena, "taxa: 6, gradients: 1, count: 5000, noise: 0", "modern", WAPLS,
                                      "  check: {uses: taxon_exclusion, model: fit, data: core}");
    assert_string_equal(verdict(&project, "status"), "fail");
    assert_contains(verdict(&project, "message"), "needs a reason");
}

TEST(exclusion_takes_classes_and_keeps_to_the_fossil_taxa)
{
    const Project project =
        simulated(arena, "taxa: 40", "modern", "target: biome, learner: {type: knn}",
                  "  poor: {uses: filter_taxa, data: core, keep: {to: taxon30}}\n"
                  "  taxa: {uses: filter_taxa, data: poor, min_occurrences: 1}\n"
                  "  check: {uses: taxon_exclusion, model: fit, data: poor, exclude: none}");
    assert_contains(verdict(&project, "message"), "change class");
    const Table trials = project_show(&project, "check", "scores");
    assert_int_equal(trials.rows, 2);
    assert_near(number_where(arena, &trials, "trial", "fossil_only", "taxa"),
                (double)project_show(&project, "taxa", "taxa").rows, 0);
}

static const char WORLD[] = "taxa: 12, gradients: 1, tolerance: 0.5";

/* Merges the simulated taxa in pairs: neighbours along the gradient, or else each with one half its length
 * away. */
static Project merged_in_pairs(Arena *arena, bool neighbours, const char *check)
{
    const Project world = simulated(arena, WORLD, "modern", WAPLS, "");
    const Table truth = project_show(&world, "modern", "truth");
    const double *optima = numbers_of(&truth, "optimum1");
    const char *by_rank[12], *merges = "";
    for (size_t i = 0; i < COUNT_OF(by_rank); i++) {
        size_t rank = 0;
        for (size_t other = 0; other < COUNT_OF(by_rank); other++)
            rank += optima[other] < optima[i];
        by_rank[rank] = text_at(arena, &truth, "taxon", i);
    }
    for (size_t i = 0; i < 6; i++)
        merges = text_format(arena, "%s%spair%zu: [%s, %s]", merges, i ? ", " : "", i,
                             by_rank[neighbours ? 2 * i : i], by_rank[neighbours ? 2 * i + 1 : i + 6]);
    return simulated(
        arena, WORLD, "merged", WAPLS,
        text_format(arena, "  merged: {uses: amalgamate, data: modern, merge: {%s}}\n%s", merges, check));
}

static const char AMALGAMATION[] =
    "  check: {uses: amalgamation, model: fit, parts: modern, bootstrap: 200}\n";

TEST(merging_taxa_that_live_alike_passes)
{
    const Project project = merged_in_pairs(
        arena, true, text_format(arena, "%s  apart: {uses: train, data: modern, %s}", AMALGAMATION, WAPLS));
    assert_string_equal(verdict(&project, "status"), "pass");
    const Table merged = project_show(&project, "check", "merged"),
                parts = project_show(&project, "check", "parts"),
                direct = project_show(&project, "apart", "coefficients");
    assert_int_equal(merged.rows, 6);
    assert_int_equal(parts.rows, 12);
    for (size_t i = 0; i < parts.rows; i++)
        assert_near(numbers_of(&parts, "coefficient")[i],
                    number_where(arena, &direct, "taxon", text_at(arena, &parts, "part", i), "coefficient"),
                    1e-10);
    const Table pair = rows_where(arena, &parts, "taxon", "pair2");
    const double *share = numbers_of(&pair, "share"), *sd = numbers_of(&pair, "sd");
    assert_near(number_where(arena, &merged, "taxon", "pair2", "parts_sd"),
                (share[0] * sd[0] + share[1] * sd[1]) / (share[0] + share[1]), 1e-12);
}

TEST(merging_taxa_that_live_apart_fails)
{
    const Project project = merged_in_pairs(arena, false, AMALGAMATION);
    assert_string_equal(verdict(&project, "status"), "fail");
    assert_contains(verdict(&project, "message"), "better kept apart");
}

TEST(a_check_that_does_not_apply_says_why)
{
    static const char *const cases[][3] = {
        {WAPLS, "taxon_count", "Give 'data'"},
        {"target: biome, learner: {type: knn}", "taxon_count, data: core", "Classes have no mean"},
        {"target: gradient1, predictors: [gradient2], learner: {type: knn}", "taxon_count",
         "not all abundances"},
        {WAPLS, "taxon_exclusion", "Give 'data'"},
        {WAPLS, "taxon_exclusion, exclude: none", "no taxon to leave out"},
        {WAPLS, "amalgamation", "were not amalgamated"},
        {WAPLS, "amalgamation, parts: modern", "None of the model's taxa was merged"},
        {"target: gradient1, learner: {type: mat}", "amalgamation, parts: modern", "no single coefficient"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Project project = simulated(arena, "taxa: 10", "modern", cases[i][0],
                                          text_format(arena, "  check: {model: fit, uses: %s}", cases[i][1]));
        assert_string_equal(verdict(&project, "status"), "skipped");
        assert_contains(verdict(&project, "message"), cases[i][2]);
    }
    const Project merged = merged_in_pairs(arena, true, "  check: {uses: amalgamation, model: fit}");
    assert_contains(verdict(&merged, "message"), "Give 'parts'");
}

TEST(mistaken_settings_are_named)
{
    static const char *const cases[][2] = {
        {"taxon_count, data: core, counts: [11]", "only 10 taxa"},
        {"taxon_exclusion, exclude: [taxon1]", "did you mean"},
        {"taxon_exclusion, exclude: {match: Pinus}", "matches none"},
        {"taxon_exclusion, exclude: {match: taxon}", "leaves none"},
        {"amalgamation, parts: core", "lacks the training sample 'M001'"},
        {"amalgamation, parts: other", "do not add up"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Project project = simulated(
            arena, "taxa: 10", "modern", WAPLS,
            text_format(arena,
                        "  other: {uses: simulate, taxa: 10, replicate: 2}\n  check: {model: fit, uses: %s}",
                        cases[i][0]));
        assert_contains(project_run_failing(&project, 1), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(many_taxa_stand_in_for_each_other),
        CASE(a_few_taxa_do_not),
        CASE(a_subset_of_all_taxa_is_the_model),
        CASE(only_significant_runs_are_kept),
        CASE(threads_change_nothing),
        CASE(an_exclusion_equals_a_model_trained_without_the_taxa),
        CASE(a_reconstruction_that_hangs_on_its_commonest_taxon_fails),
        CASE(exclusion_takes_classes_and_keeps_to_the_fossil_taxa),
        CASE(merging_taxa_that_live_alike_passes),
        CASE(merging_taxa_that_live_apart_fails),
        CASE(a_check_that_does_not_apply_says_why),
        CASE(mistaken_settings_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
