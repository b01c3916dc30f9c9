/* analogues and significance. */
#include "tests/support/checks.h"

#include <math.h>

static const char ANALOGUES[] = "  check: {uses: analogues, model: fit, data: core}",
                  SIGNIFICANCE[] = "  check: {uses: significance, model: fit, data: core}";

/* Invented. D is in one lake, and Z in none. */
static Project on_lakes(Arena *arena, const char *check, const char *core)
{
    const Project project = project_new(
        arena,
        text_format(arena,
                    "stages:\n  lakes: {uses: ingest, file: lakes.csv, taxa: {from: A}, units: counts}\n"
                    "  core: {uses: ingest, file: core.csv, taxa: {from: A}, units: counts}\n"
                    "  fit: {uses: train, data: lakes, target: pH, learner: {type: wa}}\n"
                    "  past: {uses: predict, model: fit, data: core}\n"
                    "  check: {model: fit, data: core, %s}\n",
                    check));
    project_write(
        &project, "lakes.csv",
        "sample,pH,A,B,C,D\nL1,4.5,64,36,0,0\nL2,5.1,36,64,0,0\nL3,6.2,0,64,36,0\nL4,7.4,0,16,48,36\n");
    project_write(&project, "core.csv", core);
    return project;
}

TEST(distances_and_shares_are_those_worked_by_hand)
{
    const Project project = on_lakes(arena, "uses: analogues, rare_below: 2",
                                     "sample,A,B,C,D,Z\nF1,32,18,0,0,0\nF2,0,0,0,0,0\nF3,0,0,0,36,64\n");
    const Table table = project_show(&project, "check", "analogues"),
                usual = project_show(&project, "check", "percentiles");
    assert_int_equal(table.rows, 2);
    assert_string_equal(text_at(arena, &table, "analogue", 0), "L1");
    assert_near(numbers_of(&table, "distance")[0], 0, 1e-12);
    assert_string_equal(text_at(arena, &table, "sample", 1), "F3");
    assert_string_equal(text_at(arena, &table, "analogue", 1), "L4");
    assert_near(numbers_of(&table, "distance")[1], 0.16 + 0.48 + 0.64, 1e-12);
    assert_near(numbers_of(&table, "percentile")[1], 100, 0);
    assert_near(numbers_of(&table, "unknown")[1], 0.64, 1e-12);
    assert_near(numbers_of(&table, "rare")[1], 0.36, 1e-12);
    assert_near(numbers_of(&usual, "distance")[0], 0.08, 1e-12); /* between L1 and L2 */
    assert_verdict(&project, "analogues_taxa", "warn");
}

TEST(a_core_from_inside_has_analogues_and_one_from_far_beyond_has_none)
{
    const Project inside = project_simulated(arena, "", WAPLS_OF_GRADIENT, ANALOGUES),
                  beyond = project_simulated(arena, "core_beyond: 4",
                                             "data: modern, target: biome, learner: {type: lda}", ANALOGUES);
    assert_verdict(&inside, "analogues", "pass");
    assert_verdict(&inside, "analogues_taxa", "pass");
    assert_verdict(&beyond, "analogues", "fail");
}

TEST(the_variance_explained_is_that_of_a_regression_of_each_taxon)
{
    const Project project = on_lakes(
        arena, "uses: significance",
        "sample,A,B,C,Z\nF1,60,30,5,5\nF2,40,40,10,10\nF3,20,50,30,0\nF4,5,40,50,5\nF5,30,20,20,30\n");
    const Table core = project_show(&project, "core", NULL), past = project_show(&project, "past", NULL),
                result = project_show(&project, "check", "significance");
    const double *x = numbers_of(&past, "estimate");
    double explained = 0, total = 0;
    for (size_t taxon = core.columns.count - 4; taxon < core.columns.count; taxon++) {
        double sx = 0, sy = 0, xx = 0, xy = 0, yy = 0;
        for (size_t i = 0; i < 5; i++) {
            const double y = sqrt(core.columns.items[taxon].numbers[i] / 100);
            sx += x[i];
            sy += y;
            xx += x[i] * x[i];
            xy += x[i] * y;
            yy += y * y;
        }
        explained += pow(xy - sx * sy / 5, 2) / (xx - sx * sx / 5);
        total += yy - sy * sy / 5;
    }
    assert_near(numbers_of(&result, "explained")[0], explained / total, 1e-10);
    assert_true(numbers_of(&result, "most")[0] >= explained / total);
    assert_verdict(&project, "significance_spatial", "skipped");
}

static Project on_worlds(Arena *arena, const char *world)
{
    return project_simulated(
        arena, text_format(arena, "replicate: $world, samples: 80, taxa: 25, core_samples: 40, %s", world),
        WAPLS_OF_GRADIENT,
        "  check: {uses: significance, model: fit, data: core, repeats: 19, replicate: $world}\n"
        "sweep: {world: {from: 1, to: 40}}");
}

TEST(a_variable_that_the_taxa_follow_passes_more_often_than_one_that_they_do_not)
{
    const Project real = on_worlds(arena, "gradients: 2, tolerance: 0.5"),
                  unrelated = on_worlds(arena, "gradients: 2, tolerance: 0.5, signal: 0");
    const double power = 1 - share_firing(&real, "check", "significance_spatial", 40),
                 size = 1 - share_firing(&unrelated, "check", "significance_spatial", 40),
                 plain_size = 1 - share_firing(&unrelated, "check", "significance_plain", 40);
    print_message("passed: %.2f of real variables, %.2f of unrelated ones, %.2f by the plain test\n", power,
                  size, plain_size);
    assert_true(power >= 0.3);
    assert_true(size <= 0.05 + 3 * sqrt(0.05 * 0.95 / 40));
    assert_true(plain_size > size); /* smooth variables fool it */
}

TEST(they_say_why_they_do_not_apply)
{
    static const char SPECIES[] =
        "data: modern, target: presence, predictors: [gradient1], learner: {type: logistic}";
    static const char *const cases[][4] = {
        {"analogues", SPECIES, ANALOGUES, "not abundances"},
        {"significance", SPECIES, SIGNIFICANCE, "not abundances"},
        {"analogues", WAPLS_OF_GRADIENT, "  check: {uses: analogues, model: fit}", "'data'"},
        {"significance", WAPLS_OF_GRADIENT, "  check: {uses: significance, model: fit}", "'data'"},
        {"significance", "data: modern, target: biome, learner: {type: lda}", SIGNIFICANCE, "Classes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Project project = project_simulated(arena, "", cases[i][1], cases[i][2]);
        const Table row = assert_verdict(&project, cases[i][0], "skipped");
        assert_contains(text_at(arena, &row, "message", 0), cases[i][3]);
    }
    const Project alike = on_lakes(arena, "uses: significance",
                                   "sample,A,B\nF1,1,2\nF2,1,2\nF3,1,2\nF4,2,4\nF5,1,2\n"),
                  few = on_lakes(arena, "uses: significance, repeats: 9", "sample,A\nF1,1\n");
    assert_verdict(&alike, "significance", "skipped");
    assert_contains(project_run_failing(&few, 2), "use at least 19");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(distances_and_shares_are_those_worked_by_hand),
        CASE(a_core_from_inside_has_analogues_and_one_from_far_beyond_has_none),
        CASE(the_variance_explained_is_that_of_a_regression_of_each_taxon),
        CASE(a_variable_that_the_taxa_follow_passes_more_often_than_one_that_they_do_not),
        CASE(they_say_why_they_do_not_apply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
