/* The check response_surface. */
#include "engine/base/rng.h"
#include "tests/support/project.h"

#include <math.h>

static double bell(double x, double centre)
{
    return exp(-(x - centre) * (x - centre) / 2);
}

/* Two species of Aster thrive at 2 and at 8. The samples fill the triangle rain < warmth. */
static Project project_with(Arena *arena, const char *settings)
{
    const Project project = project_new(
        arena,
        text_format(arena,
                    "stages:\n"
                    "  raw: {uses: ingest, file: pollen.csv, taxa: {after: light}, units: counts}\n"
                    "  merged: {uses: amalgamate, data: raw, rules: [{match: '^Aster ', into: Aster}]}\n"
                    "  fit: {uses: train, data: merged, target: warmth, learner: {type: wa}}\n"
                    "  shapes: {uses: response_surface, model: fit, %s}\n",
                    settings));
    Buffer csv = {0};
    buffer_text(&csv, "site,warmth,rain,light,Aster cold,Aster warm,Quercus,Rara,Poaceae\n");
    Rng rng = rng_seeded(1);
    for (int i = 0; i < 300; i++) {
        const double warmth = 10 * rng_uniform(&rng), rain = warmth * rng_uniform(&rng);
        const double cold = round(300 * bell(warmth, 2) * exp(0.2 * rng_normal(&rng)));
        const double warm = round(200 * bell(warmth, 8) * exp(0.2 * rng_normal(&rng)));
        const double oak = round(300 * bell(warmth, 5) * exp(0.2 * rng_normal(&rng)));
        buffer_format(&csv, "s%d,%g,%g,%g,%g,%g,%g,%d,%g\n", i, warmth, rain, rng_uniform(&rng), cold, warm,
                      oak, i < 3, 1000 - cold - warm - oak);
    }
    project_write(&project, "pollen.csv", buffer_finish(&csv, arena));
    return project;
}

TEST(a_merged_taxon_has_two_peaks_and_its_parts_one_each)
{
    const Project project = project_with(arena, "taxa: [Aster, Quercus, Rara], parts: raw");
    const Table responses = project_show(&project, "shapes", "responses");
    const char *const taxa[] = {"Aster", "Aster cold", "Aster warm", "Quercus"};
    const double peaks[] = {2, 1, 1, 1}, optima[] = {2, 2, 8, 5};
    assert_int_equal(responses.rows, COUNT_OF(taxa));
    for (size_t i = 0; i < COUNT_OF(taxa); i++) {
        assert_string_equal(text_at(arena, &responses, "taxon", i), taxa[i]);
        assert_near(numbers_of(&responses, "peaks")[i], peaks[i], 0);
        assert_near(numbers_of(&responses, "optimum")[i] - optima[i], 0, 0.3);
    }
    assert_string_equal(text_at(arena, &responses, "part_of", 2), "Aster");
    const Table verdict = project_show(&project, "shapes", NULL);
    assert_string_equal(text_at(arena, &verdict, "status", 0), "warn");
    assert_near(numbers_of(&verdict, "value")[0], 5.0 / 8, 0.07);
    assert_contains(project_notes(&project, "shapes"), "Rara has no surface");
}

TEST(slices_are_trimmed_to_the_samples)
{
    const Project project =
        project_with(arena, "taxa: Quercus, variables: [warmth, rain, light], slices: [0.5, 3]");
    const Table slices = project_show(&project, "shapes", "slices");
    assert_in_range(slices.rows, 350, 500);
    for (size_t i = 0; i < slices.rows; i++) {
        assert_true(numbers_of(&slices, "y")[i] < numbers_of(&slices, "x")[i]);
        assert_near(numbers_of(&slices, "percent")[i] - 30 * bell(numbers_of(&slices, "x")[i], 5), 0, 4);
    }
    /* Quercus is centred on a warmth of 5, where there is never more rain than that. */
    const Table curves = project_show(&project, "shapes", "curves"),
                rain = rows_where(arena, &curves, "variable", "rain");
    assert_near(numbers_of(&rain, "value")[rain.rows - 1] - 5, 0, 0.4);
    assert_contains(project_notes(&project, "shapes"), "light = 3 lies outside the samples");
    const Table verdict = project_show(&project, "shapes", NULL);
    assert_string_equal(text_at(arena, &verdict, "status", 0), "pass");
}

TEST(bad_settings_are_refused)
{
    const Project sliced = project_with(arena, "slices: 1");
    assert_contains(project_run_failing(&sliced, 2), "name three");
    const Project misspelt = project_with(arena, "variables: warmt");
    assert_contains(project_run_failing(&misspelt, 1), "did you mean 'warmth'");
}

/* From mgcv 1.9-4: gam(Artemisia ~ s(MTCO, bs = "ps") + s(MI, bs = "ps") + s(GDD0, bs = "ps"), quasibinomial,
 * control = list(newton = list(conv.tol = 1e-9))). */
TEST(smpds_matches_mgcv)
{
    const Project project = project_new(
        arena,
        text_format(
            arena,
            "stages:\n"
            "  modern: {uses: ingest, file: %s, id: id, taxa: {from: Abies}, units: proportion}\n"
            "  fit: {uses: train, data: modern, target: MTCO, learner: {type: wa}}\n"
            "  shapes: {uses: response_surface, model: fit, taxa: Artemisia, variables: [MTCO, MI, GDD0]}\n",
            shared_path(arena, "data/smpds/smpds_195.csv.gz")));
    const Table responses = project_show(&project, "shapes", "responses");
    assert_near(numbers_of(&responses, "deviance_explained")[0], 0.4731594, 1e-5);
    assert_near(numbers_of(&responses, "edf")[0], 21.640439, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_merged_taxon_has_two_peaks_and_its_parts_one_each),
        CASE(slices_are_trimmed_to_the_samples),
        CASE(bad_settings_are_refused),
        CASE(smpds_matches_mgcv),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
