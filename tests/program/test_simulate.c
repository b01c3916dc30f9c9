#include "tests/support/project.h"

#include <math.h>

static Project simulating(Arena *arena, const char *settings)
{
    return project_new(arena, text_format(arena,
                                          "stages:\n  modern: {uses: simulate, %s}\n"
                                          "  core: {uses: simulate, part: core, %s}\n",
                                          settings, settings));
}

static double correlation(const double *a, const double *b, size_t count)
{
    double sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0;
    for (size_t i = 0; i < count; i++) {
        sum_a += a[i];
        sum_b += b[i];
        aa += a[i] * a[i];
        bb += b[i] * b[i];
        ab += a[i] * b[i];
    }
    const double n = (double)count;
    return (n * ab - sum_a * sum_b) / sqrt((n * aa - sum_a * sum_a) * (n * bb - sum_b * sum_b));
}

/* How well the average of the modern world's true optima follows the first gradient in a stage's samples. */
static double recovery(const Project *project, const char *stage)
{
    Arena *arena = project->arena;
    const Table truth = project_show(project, "modern", "truth"),
                samples = project_show(project, stage, NULL);
    double *estimates = NEW(arena, double, samples.rows);
    for (size_t taxon = 0; taxon < truth.rows; taxon++) {
        const double *counts = numbers_of(&samples, text_at(arena, &truth, "taxon", taxon));
        for (size_t row = 0; row < samples.rows; row++)
            estimates[row] += counts[row] * numbers_of(&truth, "optimum1")[taxon];
    }
    return correlation(estimates, numbers_of(&samples, "gradient1"), samples.rows);
}

TEST(the_two_parts_share_a_world_whose_truth_can_be_recovered)
{
    const Project project = simulating(arena, "");
    assert_true(recovery(&project, "modern") > 0.9);
    assert_true(recovery(&project, "core") > 0.9);
    assert_contains(VARVE(&project, "show", "recipe.yaml", "modern").out,
                    "sample,lon,lat,gradient1,gradient2,biome,suitability,presence,taxon01,");
    assert_contains(VARVE(&project, "show", "recipe.yaml", "core").out, "sample,depth,age,gradient1,");
}

TEST(without_signal_the_taxa_say_nothing)
{
    const Project project = simulating(arena, "signal: 0, range_km: 30, samples: 2000, taxa: 20, count: 50");
    assert_true(fabs(recovery(&project, "modern")) < 0.08);
}

TEST(counts_follow_the_stated_responses)
{
    const Project project = simulating(arena, "noise: 0, gradients: 1, taxa: 5, samples: 20, count: 100000");
    const Table truth = project_show(&project, "modern", "truth"),
                samples = project_show(&project, "modern", NULL);
    for (size_t row = 0; row < samples.rows; row++) {
        double expected[5], total = 0, counted = 0;
        for (size_t i = 0; i < 5; i++) {
            const double off = (numbers_of(&samples, "gradient1")[row] - numbers_of(&truth, "optimum1")[i]) /
                               numbers_of(&truth, "tolerance1")[i];
            total += expected[i] = numbers_of(&truth, "height")[i] * exp(-off * off / 2);
        }
        for (size_t i = 0; i < 5; i++) {
            const double count = numbers_of(&samples, text_at(arena, &truth, "taxon", i))[row];
            assert_near(count / 100000, expected[i] / total, 0.008); /* five standard errors at most */
            counted += count;
        }
        assert_near(counted, 100000, 0);
    }
}

static double likeness_of_neighbours(Arena *arena, const char *settings)
{
    const Project project = simulating(arena, settings);
    const Table sites = project_show(&project, "modern", NULL);
    const double *lon = numbers_of(&sites, "lon"), *lat = numbers_of(&sites, "lat"),
                 *own = numbers_of(&sites, "gradient1");
    double *nearest = NEW(arena, double, sites.rows);
    for (size_t i = 0; i < sites.rows; i++) {
        double least = INFINITY;
        for (size_t j = 0; j < sites.rows; j++)
            if (j != i && hypot(lon[i] - lon[j], lat[i] - lat[j]) < least) {
                least = hypot(lon[i] - lon[j], lat[i] - lat[j]);
                nearest[i] = own[j];
            }
    }
    return correlation(own, nearest, sites.rows);
}

TEST(gradients_are_spatially_structured_unless_local)
{
    assert_true(likeness_of_neighbours(arena, "taxa: 2") > 0.7);
    assert_true(fabs(likeness_of_neighbours(arena, "taxa: 2, local: 1")) < 0.25);
}

TEST(a_core_can_lie_beyond_the_modern_range)
{
    const Project project = simulating(arena, "core_beyond: 1, tolerance: 0.5");
    const Table modern = project_show(&project, "modern", NULL), core = project_show(&project, "core", NULL);
    double highest = -INFINITY, lowest = INFINITY;
    for (size_t row = 0; row < modern.rows; row++)
        highest = fmax(highest, numbers_of(&modern, "gradient1")[row]);
    for (size_t row = 0; row < core.rows; row++)
        lowest = fmin(lowest, numbers_of(&core, "gradient1")[row]);
    assert_near(lowest, highest + 0.5, 1e-12);
}

TEST(the_seed_matters_and_the_threads_do_not)
{
    const Project project = simulating(arena, "signal: 0.5");
    const char *one = VARVE(&project, "show", "recipe.yaml", "modern", "-j", "1", "--cache", "a").out;
    assert_contains(one, "M300");
    assert_string_equal(VARVE(&project, "show", "recipe.yaml", "modern", "-j", "8", "--cache", "b").out, one);
    assert_string_not_equal(VARVE(&project, "show", "recipe.yaml", "modern", "--seed", "9").out, one);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_two_parts_share_a_world_whose_truth_can_be_recovered),
        CASE(without_signal_the_taxa_say_nothing),
        CASE(counts_follow_the_stated_responses),
        CASE(gradients_are_spatially_structured_unless_local),
        CASE(a_core_can_lie_beyond_the_modern_range),
        CASE(the_seed_matters_and_the_threads_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
