/* The expected values are those of vegan 2.7-5. */
#include "tests/support/project.h"

#include <math.h>

/* Invented. */
static const char LAKES[] = "sample,pH,water,rock,A,B,C,D,E,F,G,H,I\n"
                            "L01,4.3,12,granite,29,39,15,7,1,0,0,0,0\n"
                            "L02,4.7,16,slate,25,54,32,11,1,0,0,0,0\n"
                            "L03,5.1,9,chalk,20,39,40,32,9,4,0,0,0\n"
                            "L04,5.1,9,granite,15,32,46,23,7,3,1,1,0\n"
                            "L05,5.6,5,slate,4,21,40,49,29,14,2,0,0\n"
                            "L06,5.9,10,chalk,4,11,33,35,33,13,7,0,0\n"
                            "L07,6.1,7,granite,0,12,20,42,39,27,14,3,0\n"
                            "L08,6.6,8,slate,0,3,7,27,33,39,35,10,1\n"
                            "L09,6.4,18,chalk,0,1,5,14,16,11,12,6,1\n"
                            "L10,7.2,6,granite,0,0,0,4,21,38,48,23,17\n"
                            "L11,7,12,slate,0,0,1,11,16,29,35,24,10\n"
                            "L12,7.2,6,chalk,0,1,0,6,12,31,42,22,14\n"
                            "L13,7.6,7,granite,0,0,0,0,2,16,45,20,34\n"
                            "L14,8.1,16,slate,0,0,0,0,2,1,16,35,23\n";

/* Its taxa are in another order and case, some are absent, and one is unknown. */
static const char CORE[] =
    "sample,depth,f,e,d,c,b,Zostera\nF1,1,5,18,30,11,2,0\nF2,2,5,18,30,11,2,66\nF3,3,0,0,0,0,0,9\n";

/* decorana stops iterating early, so its later axes move in the third decimal when its columns are
 * reordered. Its values here are medians over 201 orders. */
static const double EXACT = 1e-8, DECORANA = 5e-4;

static Project on_lakes(Arena *arena, const char *settings)
{
    const Project project = project_new(
        arena,
        text_format(arena,
                    "stages:\n  lakes: {uses: ingest, file: lakes.csv, taxa: {from: A}, units: counts}\n"
                    "  core: {uses: ingest, file: core.csv, units: counts}\n  out: {uses: ordinate, data: "
                    "lakes, %s}\n",
                    settings));
    project_write(&project, "lakes.csv", LAKES);
    project_write(&project, "core.csv", CORE);
    return project;
}

static Project on_africa(Arena *arena, const char *settings)
{
    return project_new(arena, text_format(arena,
                                          "stages:\n  pollen: {uses: ingest, file: '%s', id: OSN, taxa: "
                                          "{from: ACANTHACEA}, units: percent}\n"
                                          "  out: {uses: ordinate, data: pollen, %s}\n",
                                          shared_path(arena, "data/africa/OlsenVeg.csv"), settings));
}

#define VALUES(...) (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__}))

static void assert_column(const Project *project, const char *name, const char *column, double tolerance,
                          const double *wanted, size_t count)
{
    const Table table = project_show(project, "out", name);
    assert_int_equal(table.rows, count);
    for (size_t row = 0; row < count; row++)
        assert_near(numbers_of(&table, column)[row], wanted[row], tolerance);
}

static double first_score(const Project *project, const Table *table, const char *prefix, size_t axis)
{
    return numbers_of(table, text_format(project->arena, "%s%zu", prefix, axis + 1))[0];
}

/* The first row of a table. An axis may point either way, which `taxon`, vegan's first taxon, settles. */
static void assert_scores(const Project *project, const double *taxon, const char *name, const char *prefix,
                          double tolerance, const double *wanted, size_t count)
{
    const Table taxa = project_show(project, "out", "taxa"), table = project_show(project, "out", name);
    for (size_t axis = 0; axis < count; axis++) {
        const double ours = first_score(project, &taxa, "axis", axis), sign = ours * taxon[axis] < 0 ? -1 : 1;
        assert_near(sign * ours, taxon[axis], tolerance);
        assert_near(sign * first_score(project, &table, prefix, axis), wanted[axis], tolerance);
    }
}

TEST(dca_matches_decorana)
{
    const Project project = on_lakes(arena, "passive: core, colour: rock");
    assert_column(&project, "axes", "eigenvalue", DECORANA, VALUES(0.661573, 0.097888, 0.040967, 0.079945));
    assert_column(&project, "axes", "decorana_value", EXACT,
                  VALUES(0.6886416316, 0.02537457861, 0.004337468945, 0.002646055773));
    assert_column(&project, "axes", "length", DECORANA, VALUES(4.074823, 0.916802, 0.864453, 1.078748));
    const double taxon[] = {-0.811025, 0.273472, 1.934958, 1.374776};
    assert_scores(&project, taxon, "samples", "axis", DECORANA, VALUES(0, 0.500366, 0.864453, 0.745741));
    assert_scores(&project, taxon, "passive", "axis", DECORANA,
                  VALUES(1.613114, 0.741196, 0.566654, 0.276106));
    const Project plain = on_lakes(arena, "transform: sqrt, segments: 12, rescalings: 0");
    assert_column(&plain, "axes", "decorana_value", EXACT,
                  VALUES(0.529748036, 0.034310315, 0.007036697705, 0.004139214319));
    assert_column(&plain, "axes", "length", DECORANA, VALUES(3.367751, 1.545067, 1.081786, 1.000753));
}

TEST(pca_matches_rda)
{
    const Project roots = on_lakes(arena, "method: pca, transform: sqrt, passive: core");
    assert_column(&roots, "axes", "eigenvalue", EXACT,
                  VALUES(29.50237944, 7.898434839, 0.866175223, 0.3510184034));
    const double taxon[] = {-0.3264522894, 0.3060079055, -0.321677608, -0.1932701149};
    assert_scores(&roots, taxon, "samples", "axis", EXACT,
                  VALUES(-6.968218672, 3.853564751, -1.085253048, -0.7332857603));
    assert_scores(&roots, taxon, "passive", "axis", EXACT,
                  VALUES(-3.067503153, -4.030105427, 2.040490458, 0.5558298961));
    assert_contains(project_notes(&roots, "out"), "Turned counts into percentages");
    const Project scaled = on_lakes(arena, "method: pca, standardize: true, passive: core, axes: 2");
    assert_column(&scaled, "axes", "percent", EXACT, VALUES(513.743223 / 9, 273.5124319 / 9));
    assert_scores(&scaled, (double[]){-0.3380673966, 0.3185257447}, "passive", "axis", EXACT,
                  VALUES(-1.423856533, -2.933621682));
}

TEST(ca_and_cca_match_cca)
{
    const Project free = on_lakes(arena, "method: ca, passive: core");
    assert_column(&free, "axes", "eigenvalue", EXACT,
                  VALUES(0.6886416316, 0.2536932611, 0.07185741598, 0.0267421153));
    assert_scores(&free, (double[]){-1.514369915, 1.742700218}, "passive", "axis", EXACT,
                  VALUES(-0.3427016887, -0.8670445883));

    const Project project = on_lakes(
        arena, "method: cca, constraints: [pH, water], passive: core, test_each: true, permutations: 9999");
    assert_column(&project, "axes", "eigenvalue", EXACT,
                  VALUES(0.6786786395, 0.05326940657, 0.2110758242, 0.07827446347));
    assert_column(&project, "inertia", "inertia", EXACT, VALUES(1.060766954, 0, 0.7319480461, 0.3288189081));
    const double taxon[] = {-1.594671844, -1.635243744, -1.66363465, 0.8366600415};
    assert_scores(&project, taxon, "samples", "axis", EXACT,
                  VALUES(-1.268602874, -0.8033596957, -0.779080617, 0.4318752542));
    assert_scores(&project, taxon, "samples", "fitted", EXACT, VALUES(-1.487683568, -0.09306324503));
    assert_scores(&project, taxon, "passive", "axis", EXACT, VALUES(-0.316397032, 0.7279990026));
    assert_scores(&project, taxon, "constraints", "axis", EXACT, VALUES(0.9999944112, -0.003343275145));
    assert_column(&project, "test", "pseudo_f", 1e-5, VALUES(12.24295, 21.99377, 1.78226));
    /* Both are estimates from 9999 permutations; their difference has a standard error of 0.005. */
    assert_column(&project, "test", "p_value", 0.02, VALUES(0.0001, 0.0001, 0.1597));
}

TEST(partial_cca_with_classes_matches_cca)
{
    const Project project =
        on_lakes(arena, "method: cca, constraints: [water, rock], conditions: pH, permutations: 9999");
    assert_column(&project, "axes", "eigenvalue", EXACT,
                  VALUES(0.0767185093, 0.00957529492, 0.001142593147, 0.1823117459));
    assert_column(&project, "inertia", "inertia", EXACT,
                  VALUES(1.060766954, 0.678671649, 0.08743639737, 0.2946589078));
    const double taxon[] = {-1.76933358, 0.5670693879, -1.855896085, -1.615107016};
    assert_scores(&project, taxon, "samples", "axis", EXACT,
                  VALUES(-0.891324436, 0.2688587539, 0.1117603918, -0.4988308074));
    assert_scores(&project, taxon, "constraints", "axis", EXACT,
                  VALUES(-0.7974366802, -0.5298932179, -0.2248718748));
    assert_column(&project, "test", "df", 0, VALUES(3));
    assert_column(&project, "test", "pseudo_f", 1e-5, VALUES(0.89021));
    assert_column(&project, "test", "p_value", 0.028, VALUES(0.4706)); /* four standard errors, as above */
    assert_string_equal(project_notes(&project, "out"), "");
}

TEST(the_african_data_match_vegan)
{
    const Project dca = on_africa(arena, "colour: BIO_N");
    assert_column(&dca, "axes", "eigenvalue", 1e-4, VALUES(0.598059, 0.462133, 0.415577, 0.406501));
    assert_column(&dca, "axes", "length", DECORANA, VALUES(5.083192, 4.486957, 4.083817, 4.100114));
    assert_scores(&dca, (double[]){1.31101, 2.791974, 2.591392, 3.216483}, "samples", "axis", DECORANA,
                  VALUES(1.605093, 2.08226, 1.457635, 2.049118));
    const Project common = on_africa(arena, "downweight: true");
    assert_column(&common, "axes", "length", DECORANA, VALUES(4.318418, 3.798407, 3.225573, 3.609056));
    const Project pca = on_africa(arena, "method: pca");
    assert_column(&pca, "axes", "eigenvalue", EXACT,
                  VALUES(752.1124565, 338.6287378, 264.1557898, 142.4489975));
    const Project cca =
        on_africa(arena, "method: cca, constraints: BIO_N, conditions: LAT, permutations: 99");
    assert_column(&cca, "axes", "eigenvalue", EXACT,
                  VALUES(0.3319996446, 0.1979589161, 0.1426314837, 0.09260649738));
    assert_column(&cca, "test", "pseudo_f", EXACT, VALUES(7.724155868));
    assert_column(&cca, "test", "p_value", 0, VALUES(0.01));
}

TEST(what_a_passive_sample_loses_is_reported)
{
    const Project project = on_lakes(arena, "passive: core");
    assert_column(&project, "passive", "matched", 0, VALUES(1, 0.5, 0));
    assert_column(&project, "passive", "axis1", DECORANA, VALUES(1.613114197, 1.613114197, NAN));
    const char *notes = project_notes(&project, "out");
    assert_contains(notes, "not in the ordination: Zostera");
    assert_contains(notes, "2 passive samples: F2, F3");
}

TEST(a_raw_copy_of_a_sample_lands_on_it)
{
    const char *const methods[] = {"dca, downweight: true", "pca, standardize: true", "ca, transform: log1p"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        const Project project = project_new(
            arena,
            text_format(arena,
                        "stages:\n  raw: {uses: simulate, samples: 60}\n"
                        "  merged: {uses: amalgamate, data: raw, rules: {match: '^taxon0', into: early}}\n"
                        "  common: {uses: filter_taxa, data: merged, min_peak: 10}\n"
                        "  shares: {uses: normalize, data: common, to: percent}\n"
                        "  out: {uses: ordinate, data: shares, passive: raw, method: %s}\n",
                        methods[i]));
        const Table active = project_show(&project, "out", "samples");
        assert_column(&project, "passive", "axis3", 1e-10, numbers_of(&active, "axis3"), 60);
    }
}

TEST(results_do_not_depend_on_the_threads)
{
    const char *const methods[] = {"dca", "pca", "cca, constraints: [gradient2, biome], permutations: 30"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        const Project project = project_new(
            arena, text_format(arena,
                               "stages:\n  raw: {uses: simulate, samples: 5000, taxa: 12, count: 30}\n"
                               "  out: {uses: ordinate, data: raw, method: %s}\n",
                               methods[i]));
        const char *one =
            VARVE(&project, "show", "recipe.yaml", "out", "taxa", "-j", "1", "--cache", "a").out;
        assert_contains(one, "taxon12");
        assert_string_equal(
            VARVE(&project, "show", "recipe.yaml", "out", "taxa", "-j", "8", "--cache", "b").out, one);
    }
}

TEST(empty_samples_and_taxa_take_no_part)
{
    const Project project = on_lakes(arena, "method: ca");
    project_write(&project, "lakes.csv", "sample,A,B,C\na,3,1,0\nb,0,0,0\nc,1,3,0\nd,2,2,0\n");
    assert_column(&project, "axes", "eigenvalue", EXACT, VALUES(1.0 / 6));
    assert_contains(project_notes(&project, "out"), "no taxon occurs: b");
    assert_contains(project_notes(&project, "out"), "never occur: C");
}

TEST(the_report_draws_the_samples_by_class)
{
    const Project project =
        on_lakes(arena, "method: cca, constraints: [pH, water], colour: rock, passive: core");
    project_set_recipe(
        &project, text_format(arena, "%s  report: {uses: report}\n", project_read(&project, "recipe.yaml")));
    project_run(&project);
    const char *samples = project_read(&project, "results/recipe/figures/out-samples.svg");
    assert_contains(samples, "granite");
    assert_contains(samples, "passive samples");
    assert_contains(project_read(&project, "results/recipe/figures/out-constraints.svg"), "water");
    assert_contains(project_read(&project, "results/recipe/figures/out-passive.svg"), "Depth (cm)");
}

TEST(mistakes_are_refused)
{
    const struct {
        const char *settings, *lakes;
        int status;
        const char *message;
    } cases[] = {
        {"constraints: pH", LAKES, 2, "'constraints' does not belong to method 'dca'"},
        {"method: cca", LAKES, 2, "needs 'constraints'"},
        {"method: cca, constraints: watre", LAKES, 1, "did you mean 'water'"},
        {"method: cca, constraints: pH, conditions: pH", LAKES, 1, "can explain nothing"},
        {"method: cca, constraints: sample", LAKES, 1, "fit 14 samples exactly"},
        {"method: cca, constraints: B", LAKES, 1, "one of the taxa"},
        {"colour: rocks", LAKES, 1, "did you mean 'rock'"},
        {"method: cca, constraints: pH", "sample,pH,A,B\na,5,3,1\nb,,1,1\nc,7,1,3\n", 1,
         "'pH' is missing in sample b"},
        {"method: dca", "sample,A,B,X,Y\na,3,1,0,0\nb,1,2,0,0\nc,1,5,0,0\nd,0,0,2,7\n", 1,
         "some samples (d) share"},
        {"method: ca", "sample,A,B\na,3,1\nb,6,2\nc,9,3\n", 1, "same composition"},
        {"method: pca", "sample,A,B\na,3,1\nb,6,2\nc,9,3\n", 1, "same composition"},
        {"method: dca", "sample,A,B\na,3,1\nb,1,2\n", 1, "at least 3 samples"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Project project = on_lakes(arena, cases[i].settings);
        project_write(&project, "lakes.csv", cases[i].lakes);
        assert_contains(project_run_failing(&project, cases[i].status), cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(dca_matches_decorana),
        CASE(pca_matches_rda),
        CASE(ca_and_cca_match_cca),
        CASE(partial_cca_with_classes_matches_cca),
        CASE(the_african_data_match_vegan),
        CASE(what_a_passive_sample_loses_is_reported),
        CASE(a_raw_copy_of_a_sample_lands_on_it),
        CASE(results_do_not_depend_on_the_threads),
        CASE(empty_samples_and_taxa_take_no_part),
        CASE(the_report_draws_the_samples_by_class),
        CASE(mistakes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
