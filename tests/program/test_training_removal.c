/* training_density and training_gaps. */
#include "tests/support/checks.h"

#include <math.h>

static const char DENSITY[] = "  check: {uses: training_density, model: fit, data: core}",
                  GAPS[] = "  check: {uses: training_gaps, model: fit, data: core}",
                  MAT[] = "data: modern, target: gradient1, learner: {type: mat}",
                  BIOMES[] = "data: modern, target: biome, learner: {type: lda}";

TEST(a_large_set_has_samples_to_spare)
{
    const Project project = project_simulated(arena, "samples: 600", WAPLS_OF_GRADIENT, DENSITY);
    assert_verdict(&project, "training_density", "pass");
    assert_verdict(&project, "training_density_estimates", "pass");
    const Table density = project_show(&project, "check", "density");
    static const double left[] = {600, 540, 420, 300, 180, 60};
    assert_int_equal(density.rows, COUNT_OF(left));
    for (size_t i = 0; i < density.rows; i++)
        assert_near(numbers_of(&density, "samples")[i], left[i], 0);
    const double *spread = numbers_of(&density, "spread");
    assert_true(spread[1] > 0 && spread[3] > spread[1] && spread[5] > spread[3]);
    assert_int_equal(project_show(&project, "check", "repeats").rows, 50);
}

TEST(a_small_one_has_not)
{
    const Project project = project_simulated(arena, "samples: 30, gradients: 1", MAT, DENSITY);
    assert_verdict(&project, "training_density", "warn");
    const Table verdict = project_show(&project, "check", "verdict");
    assert_string_not_equal(text_at(arena, &verdict, "status", 1), "pass");
}

TEST(thinning_keeps_the_ends)
{
    /* The one analogue of a core beyond the range is the sample at the end, in every repeat. */
    const Project project =
        project_simulated(arena, "samples: 40, gradients: 1, noise: 0, count: 100000, core_beyond: 0",
                          "data: modern, target: gradient1, learner: {type: mat, k: 1}", DENSITY);
    const Table density = project_show(&project, "check", "density");
    assert_near(numbers_of(&density, "samples")[5], 4, 0);
    assert_near(numbers_of(&density, "shift")[5], 0, 0);
}

TEST(classes_and_presence_are_thinned_too)
{
    const Project
        biomes = project_simulated(arena, "samples: 1000, taxa: 15", BIOMES, DENSITY),
        species = project_simulated(
            arena, "",
            "data: modern, target: presence, predictors: [gradient1, gradient2], learner: {type: logistic}",
            "  check: {uses: training_density, model: fit}");
    const Table classes = assert_verdict(&biomes, "training_density", "pass"),
                presence = assert_verdict(&species, "training_density", "pass");
    assert_contains(text_at(arena, &classes, "message", 0), "accuracy");
    assert_contains(text_at(arena, &presence, "message", 0), "auc");
}

TEST(wide_niches_bridge_a_gap)
{
    const Project project = project_simulated(arena, "", WAPLS_OF_GRADIENT, GAPS);
    assert_verdict(&project, "training_gaps", "pass");
    assert_verdict(&project, "training_gaps_estimates", "pass");
    const Table all = project_show(&project, "check", "gaps"),
                gaps = rows_where(arena, &all, "removal", "gap");
    assert_true(all.rows == 14 && gaps.rows == 8);
    for (size_t i = 0; i < gaps.rows; i++) {
        assert_near(numbers_of(&gaps, "first")[i], 31 + 30 * (double)i, 0);
        assert_near(numbers_of(&gaps, "last")[i], 60 + 30 * (double)i, 0);
    }
    for (size_t i = 1; i < all.rows; i++)
        assert_near(numbers_of(&all, "samples")[i], 270, 0);
}

TEST(narrow_niches_do_not)
{
    const Project project =
        project_simulated(arena, "gradients: 1, tolerance: 0.05, taxa: 60",
                          "data: modern, target: gradient1, learner: {type: wapls, components: 5}", GAPS);
    assert_verdict(&project, "training_gaps", "warn");
    assert_verdict(&project, "training_gaps_estimates", "fail");
}

TEST(the_weighted_sd_is_that_of_the_bootstrap_of_predict)
{
    const Project project = project_simulated(
        arena, "", WAPLS_OF_GRADIENT,
        "  check: {uses: training_gaps, model: fit, parts: 3, repeats: 1, bootstrap: 2000}\n"
        "  past: {uses: predict, model: fit, data: core, bootstrap: 2000}");
    const Table coefficients = project_show(&project, "past", "coefficients"),
                samples = project_show(&project, "modern", NULL),
                gaps = project_show(&project, "check", "gaps");
    double expected = 0;
    for (size_t taxon = 0; taxon < coefficients.rows; taxon++)
        for (size_t i = 0; i < samples.rows; i++) /* 300 samples of 300 grains */
            expected += numbers_of(&samples, text_at(arena, &coefficients, "taxon", taxon))[i] / (300 * 300) *
                        numbers_of(&coefficients, "sd")[taxon];
    assert_near(numbers_of(&gaps, "coefficient_sd")[0] / expected, 1, 0.05);
}

TEST(a_gap_needs_a_gradient_and_something_to_measure)
{
    const Project biomes = project_simulated(arena, "", BIOMES, GAPS),
                  along = project_simulated(
                      arena, "", BIOMES,
                      "  check: {uses: training_gaps, model: fit, data: core, along: gradient1}"),
                  bare = project_simulated(arena, "", MAT, "  check: {uses: training_gaps, model: fit}"),
                  few = project_simulated(arena, "samples: 19", MAT, GAPS);
    assert_verdict(&biomes, "training_gaps", "skipped");
    assert_verdict(&along, "training_gaps_estimates", "pass");
    assert_verdict(&bare, "training_gaps", "skipped");
    assert_verdict(&few, "training_gaps", "skipped");
}

TEST(the_first_gap_of_smpds_starts_where_the_paper_says)
{
    const Project project = project_new(
        arena,
        text_format(
            arena,
            "stages:\n  smpds: {uses: ingest, file: '%s', id: id, taxa: {from: Abies}, units: proportion}\n"
            "  fit: {uses: train, data: smpds, target: MTCO, learner: {type: wapls, components: 3}}\n"
            "  check: {uses: training_gaps, model: fit, bootstrap: 32, repeats: 2}\n",
            shared_path(arena, "data/smpds/smpds_195.csv.gz")));
    const Table gaps = project_show(&project, "check", "gaps");
    assert_near(numbers_of(&gaps, "first")[1], 647, 0);
    assert_near(numbers_of(&gaps, "from")[1] + 14.554, 0, 0.0005);
    assert_verdict(&project, "training_gaps", "pass");
}

TEST(results_do_not_depend_on_the_threads)
{
    const Project project = project_simulated(
        arena, "samples: 60, taxa: 12",
        "data: modern, target: gradient1, preprocess: [sqrt, {pca: 4}], learner: {type: forest, trees: 5}",
        "  density: {uses: training_density, model: fit, data: core, repeats: 2}\n"
        "  gaps: {uses: training_gaps, model: fit, data: core}\n"
        "  test: {uses: significance, model: fit, data: core, repeats: 19}");
    assert_status(VARVE(&project, "run", "recipe.yaml", "-j1", "--cache", "a", "--out", "one"), 0);
    assert_status(VARVE(&project, "run", "recipe.yaml", "-j4", "--cache", "b", "--out", "four"), 0);
    static const char *const tables[] = {"density/repeats", "gaps/gaps", "test/random"};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        assert_string_equal(project_read(&project, text_format(arena, "one/%s.csv", tables[i])),
                            project_read(&project, text_format(arena, "four/%s.csv", tables[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_large_set_has_samples_to_spare),
        CASE(a_small_one_has_not),
        CASE(thinning_keeps_the_ends),
        CASE(classes_and_presence_are_thinned_too),
        CASE(wide_niches_bridge_a_gap),
        CASE(narrow_niches_do_not),
        CASE(the_weighted_sd_is_that_of_the_bootstrap_of_predict),
        CASE(a_gap_needs_a_gradient_and_something_to_measure),
        CASE(the_first_gap_of_smpds_starts_where_the_paper_says),
        CASE(results_do_not_depend_on_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
