/* The faults in tests/inputs/tables that show only when a model is trained on a file or applied to it. */
#include "tests/support/inputs.h"
#include "tests/support/project.h"

#include <math.h>

/* The settings are the inside of YAML flow mappings. */
typedef struct {
    const char *core, *climate;
    const char *join, *train;
} Study;

static Project project_of(Arena *arena, Study study)
{
    return project_new(arena,
                       text_format(arena,
                                   "stages:\n"
                                   "  modern: {uses: ingest, file: '%s'}\n"
                                   "  climate: {uses: ingest, file: '%s'}\n"
                                   "  core: {uses: ingest, file: '%s'}\n"
                                   "  both: {uses: join, data: modern, with: climate, %s}\n"
                                   "  fit: {uses: train, data: both, learner: wa, %s}\n"
                                   "  past: {uses: predict, model: fit, data: core}\n",
                                   input_path(arena, "modern.csv"),
                                   input_path(arena, study.climate ? study.climate : "climate.csv"),
                                   input_path(arena, study.core ? study.core : "clean.csv"),
                                   study.join ? study.join : "", study.train ? study.train : "target: MTCO"));
}

static const double *estimates(const Project *project)
{
    const Table predictions = project_show(project, "past", "predictions");
    return numbers_of(&predictions, "estimate");
}

static Project as_with_clean_files(Arena *arena, Study study, double tolerance)
{
    const Project clean = project_of(arena, (Study){0}), project = project_of(arena, study);
    const double *wanted = estimates(&clean), *found = estimates(&project);
    for (size_t i = 0; i < 8; i++) {
        assert_true(isfinite(wanted[i]));
        assert_near(found[i], wanted[i], tolerance);
    }
    return project;
}

TEST(taxa_match_by_name)
{
    as_with_clean_files(arena, (Study){.core = "fault_columns_reordered.csv"}, 1e-9);
    const Project cased = as_with_clean_files(arena, (Study){.core = "fault_taxon_case.csv"}, 1e-9);
    assert_contains(project_notes(&cased, "past"), "PINUS");
    assert_contains(project_notes(&cased, "past"), "artemisia");
    const char *const dotted[] = {"r_write_csv_numbered.csv", "r_write_csv_rownames.csv",
                                  "r_write_table.txt"};
    for (size_t i = 0; i < COUNT_OF(dotted); i++) {
        const Project project = as_with_clean_files(arena, (Study){.core = dotted[i]}, 1e-9);
        assert_contains(project_notes(&project, "past"), "Quercus.deciduous");
    }
}

TEST(a_misspelling_never_matches)
{
    const Project project = project_of(arena, (Study){.core = "fault_taxon_misspelt.csv"});
    const char *notes = project_notes(&project, "past");
    assert_contains(notes, "Artemesia");
    assert_contains(notes, "Artemisia");
    assert_contains(notes, "33.8");
    assert_contains(notes, "MM08");
    const Table predictions = project_show(&project, "past", "predictions");
    assert_near(numbers_of(&predictions, "matched")[7], 1 - 121 / 357.5, 1e-9);
}

TEST(units_are_converted_to_the_models)
{
    as_with_clean_files(arena, (Study){.core = "clean_percent.csv"}, 1e-6);
    as_with_clean_files(arena, (Study){.core = "fault_proportions.csv"}, 1e-4);
    as_with_clean_files(arena, (Study){.core = "fault_percent_rows_mixed.csv"}, 1e-3);
}

TEST(a_barren_sample_gets_no_estimate)
{
    const Project project = as_with_clean_files(arena, (Study){.core = "fault_all_zero_sample.csv"}, 1e-9);
    const Table predictions = project_show(&project, "past", "predictions");
    const Table barren = rows_where(arena, &predictions, "sample", "MM09");
    assert_int_equal(barren.rows, 1);
    assert_true(isnan(numbers_of(&barren, "estimate")[0]));
    assert_contains(project_notes(&project, "past"), "MM09");
}

TEST(climate_joins_by_id)
{
    as_with_clean_files(arena, (Study){.climate = "fault_climate_reordered.csv"}, 0);
}

TEST(a_missing_target_stops_or_is_dropped)
{
    const Study dropping[] = {
        {.climate = "fault_climate_blank.csv", .train = "target: MTCO, missing: drop"},
        {.climate = "fault_climate_9999.csv", .train = "target: MTCO, missing: drop"},
        {.climate = "fault_climate_missing_sample.csv", .join = "unmatched: drop"},
    };
    const double *first = NULL;
    for (size_t i = 0; i < COUNT_OF(dropping); i++) {
        const Project undeclared = project_of(arena, (Study){.climate = dropping[i].climate});
        const char *message = project_run_failing(&undeclared, 1);
        assert_contains(message, "T04");
        assert_contains(message, "drop");

        const Project project = project_of(arena, dropping[i]);
        const Table summary = project_show(&project, "fit", "summary");
        assert_near(numbers_of(&summary, "samples")[0], 9, 0);
        assert_contains(project_notes(&project, dropping[i].join ? "both" : "fit"), "T04");
        first = first ? first : estimates(&project);
        assert_memory_equal(estimates(&project), first, 8 * sizeof *first);
    }
}

TEST(a_taxon_cannot_be_the_target)
{
    const Project project = project_of(arena, (Study){.train = "target: Pinus"});
    const char *message = project_run_failing(&project, 1);
    assert_contains(message, "Pinus");
    assert_contains(message, "taxa");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(taxa_match_by_name),
        CASE(a_misspelling_never_matches),
        CASE(units_are_converted_to_the_models),
        CASE(a_barren_sample_gets_no_estimate),
        CASE(climate_joins_by_id),
        CASE(a_missing_target_stops_or_is_dropped),
        CASE(a_taxon_cannot_be_the_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
