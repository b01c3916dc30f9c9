/* filter_samples, filter_taxa and normalize. */
#include "engine/base/rng.h"
#include "tests/support/project.h"

static const char POLLEN[] = "sample,biome,age,Pinus,Betula,Poaceae,Ephedra\n"
                             "A1,forest,100,60,33,7,0\n"
                             "A2,forest,200,150,48,2,0\n"
                             "A3,forest,,20,20,0,0\n"
                             "B1,steppe,400,97,0,0,3\n"
                             "B2,steppe,500,300,0,0,0\n"
                             "C1,desert,600,0,0,0,0\n"
                             "C2,,700,5,5,0,0\n";

/* The stage `out` is the last of `stages`, and `pollen` the samples above. */
static Project with_stages(Arena *arena, const char *stages)
{
    const Project project = project_new(
        arena,
        text_format(
            arena,
            "stages:\n  pollen: {uses: ingest, file: pollen.csv, taxa: {from: Pinus}, units: counts}\n%s\n",
            stages));
    project_write(&project, "pollen.csv", POLLEN);
    return project;
}

static Project with_stage(Arena *arena, const char *uses, const char *settings)
{
    return with_stages(arena, text_format(arena, "  out: {uses: %s, data: pollen, %s}", uses, settings));
}

static const char *listed(const Project *project, const char *table, const char *column)
{
    const Table shown = project_show(project, "out", table);
    return names_join(project->arena, (Names){table_find(&shown, column)->texts, shown.rows}, SIZE_MAX);
}

TEST(samples_are_kept_by_each_kind_of_condition)
{
    const char *const cases[][2] = {
        {"where: {}", "A1, A2, A3, B1, B2, C1, C2"},
        {"where: {biome: steppe}", "B1, B2"},
        {"where: {biome: [desert, steppe]}", "B1, B2, C1"},
        {"where: {biome: {except: forest}}", "B1, B2, C1"},
        {"where: {biome: {except: forest, missing: true}}", "B1, B2, C1, C2"},
        {"where: {age: 2e2}", "A2"},
        {"where: {age: {from: 200, to: 500}}", "A2, B1, B2"},
        {"where: {age: {above: 200, below: 500}}", "B1"},
        {"where: {age: {missing: true}}", "A3"},
        {"where: {age: {missing: false}, sample: {match: '^A'}}", "A1, A2"},
        {"where: {Ephedra: {above: 0}}", "B1"},
        {"min_count: 100", "A1, A2, B1, B2"},
        {"min_class_size: {biome: 2}", "A1, A2, A3, B1, B2"},
        {"min_class_size: {biome: 2}, where: {age: {to: 400}}", "A1, A2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Project project = with_stage(arena, "filter_samples", cases[i][0]);
        assert_string_equal(listed(&project, "samples", "sample"), cases[i][1]);
    }
}

TEST(dropped_samples_are_noted)
{
    const Project project =
        with_stage(arena, "filter_samples", "min_class_size: {biome: 2}, where: {biome: {except: Forrest}}");
    const char *notes = project_notes(&project, "out");
    assert_contains(notes, "did you mean 'forest'");
    assert_contains(notes, "1 sample (C2) with no value of 'biome'");
    assert_contains(notes, "1 sample (C1) in classes of 'biome' with fewer than 2 samples: desert (1)");
}

TEST(mistakes_stop_the_run)
{
    const struct {
        const char *uses, *settings;
        int status;
        const char *message;
    } cases[] = {
        {"filter_samples", "where: {boime: steppe}", 1, "did you mean 'biome'"},
        {"filter_samples", "where: {biome: tundra}", 1, "its values are forest, steppe, desert"},
        {"filter_samples", "where: {biome: {from: 1}}", 1, "a range needs numbers"},
        {"filter_samples", "where: {age: {from: 9, to: 1}}", 2, "swap them"},
        {"filter_samples", "where: {biome: {match: '('}}", 2, "not a valid pattern"},
        {"filter_samples", "min_count: 1000", 1, "count below 1000"},
        {"filter_taxa", "min_occurrences: 9", 1, "fewer than 9 samples"},
        {"filter_taxa", "drop: [Betual]", 1, "did you mean 'Betula'"},
        {"normalize", "to: counts", 2, "percent, proportion"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Project project = with_stage(arena, cases[i].uses, cases[i].settings);
        assert_contains(project_run_failing(&project, cases[i].status), cases[i].message);
    }
}

TEST(counts_outlast_a_change_of_units)
{
    const Project project = with_stages(arena, "  shares: {uses: normalize, data: pollen, to: percent}\n"
                                               "  out: {uses: filter_samples, data: shares, min_count: 200}");
    assert_string_equal(listed(&project, "samples", "sample"), "A2, B2");
}

TEST(taxa_are_kept_by_each_filter)
{
    const char *const cases[][2] = {
        {"min_occurrences: 0", "Pinus, Betula, Poaceae, Ephedra"},
        {"min_peak: 2.9", "Pinus, Betula, Poaceae, Ephedra"},
        {"min_peak: 3", "Pinus, Betula, Poaceae"},
        {"min_occurrences: 4", "Pinus, Betula"},
        {"keep: {match: '^P'}", "Pinus, Poaceae"},
        {"keep: [Ephedra, betula, Pinus], drop: Pinus", "Betula, Ephedra"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Project project = with_stage(arena, "filter_taxa", cases[i][0]);
        assert_string_equal(listed(&project, "taxa", "taxon"), cases[i][1]);
    }
}

TEST(a_peak_is_the_same_in_any_units)
{
    const Project project = with_stages(arena, "  shares: {uses: normalize, data: pollen, to: proportion}\n"
                                               "  out: {uses: filter_taxa, data: shares, min_peak: 7}");
    assert_string_equal(listed(&project, "taxa", "taxon"), "Pinus, Betula");
    assert_contains(project_notes(&project, "out"), "2 taxa never above 7% of a sample: Poaceae, Ephedra");
}

TEST(a_fossil_sheet_is_amalgamated_before_its_taxa_are_sought)
{
    const Project project = with_stages(
        arena, "  core: {uses: ingest, file: core.csv, units: counts}\n"
               "  merged: {uses: amalgamate, data: pollen, rules: {match: '^Pinus', into: Pines}}\n"
               "  out: {uses: filter_taxa, data: merged, present_in: core}");
    project_write(&project, "core.csv", "sample,Pinus nigra,POACEAE,Betula\nF1,3,4,0\nF2,6,1,0\n");
    assert_string_equal(listed(&project, "taxa", "taxon"), "Pines, Poaceae");
}

TEST(an_edit_that_keeps_the_same_taxa_goes_no_further)
{
    const Project project =
        with_stages(arena, "  common: {uses: filter_taxa, data: pollen, min_peak: $peak}\n"
                           "  out: {uses: normalize, data: common, to: percent}\n"
                           "params: {peak: 3}");
    project_run(&project);
    assert_contains(VARVE(&project, "run", "recipe.yaml", "--set", "peak=5").out, "1 ran, 2 cached");
    assert_contains(VARVE(&project, "run", "recipe.yaml", "--set", "peak=8").out, "2 ran, 1 cached");
}

TEST(the_sum_is_new_or_old_as_asked)
{
    const Project project =
        with_stages(arena, "  some: {uses: filter_taxa, data: pollen, drop: Pinus}\n"
                           "  new: {uses: normalize, data: some, to: percent}\n"
                           "  old: {uses: normalize, data: some, to: proportion, resum: false}");
    const Table summed = project_show(&project, "new", NULL), kept = project_show(&project, "old", NULL);
    assert_near(numbers_of(&summed, "Betula")[1], 96, 1e-14);
    assert_near(numbers_of(&kept, "Betula")[1], 0.24, 1e-14);
    assert_near(numbers_of(&summed, "Betula")[4], 0, 0);
    assert_contains(project_notes(&project, "new"), "2 samples (B2, C1), left as all zeros");
}

TEST(random_filters_keep_exactly_what_they_should)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        Rng rng = rng_seeded(seed);
        const double from = rng_uniform(&rng) - 1;
        const size_t least = rng_below(&rng, 8);
        const Project project = project_new(
            arena, text_format(arena,
                               "seed: %d\nstages:\n  all: {uses: simulate, samples: 80, taxa: 5}\n"
                               "  out: {uses: filter_samples, data: all, where: {gradient1: {from: %.17g}}, "
                               "min_class_size: {biome: %zu}}\n",
                               (int)seed, from, least));
        const Table all = project_show(&project, "all", NULL), out = project_show(&project, "out", NULL);
        const double *gradient = numbers_of(&all, "gradient1");
        size_t sizes[128] = {0}, kept = 0;
        for (size_t row = 0; row < all.rows; row++)
            sizes[(size_t)text_at(arena, &all, "biome", row)[0]] += gradient[row] >= from;
        for (size_t row = 0; row < all.rows; row++)
            if (gradient[row] >= from && sizes[(size_t)text_at(arena, &all, "biome", row)[0]] >= least) {
                assert_true(kept < out.rows);
                assert_string_equal(text_at(arena, &out, "sample", kept),
                                    text_at(arena, &all, "sample", row));
                assert_near(numbers_of(&out, "taxon3")[kept++], numbers_of(&all, "taxon3")[row], 0);
            }
        assert_int_equal(kept, out.rows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(samples_are_kept_by_each_kind_of_condition),
        CASE(dropped_samples_are_noted),
        CASE(mistakes_stop_the_run),
        CASE(counts_outlast_a_change_of_units),
        CASE(taxa_are_kept_by_each_filter),
        CASE(a_peak_is_the_same_in_any_units),
        CASE(a_fossil_sheet_is_amalgamated_before_its_taxa_are_sought),
        CASE(an_edit_that_keeps_the_same_taxa_goes_no_further),
        CASE(the_sum_is_new_or_old_as_asked),
        CASE(random_filters_keep_exactly_what_they_should),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
