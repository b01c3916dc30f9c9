/* The forms and faults in tests/inputs/tables, through the command line. clean.csv is the reference. */
#include "tests/support/inputs.h"
#include "tests/support/project.h"

#include "stages/data/names.h"

#include <math.h>

/* `settings` are the inside of a YAML flow mapping. */
static Project ingesting(Arena *arena, const char *name, const char *settings)
{
    return project_new(arena, text_format(arena, "stages:\n  data: {uses: ingest, file: '%s', %s}\n",
                                          input_path(arena, name), settings));
}

typedef struct {
    Table samples, taxa;
    const char *notes;
} Read;

static Read ingest(Arena *arena, const char *name, const char *settings)
{
    const Project project = ingesting(arena, name, settings);
    return (Read){project_show(&project, "data", NULL), project_show(&project, "data", "taxa"),
                  project_notes(&project, "data")};
}

static void assert_stops(Arena *arena, const char *name, const char *settings, const char *const *parts)
{
    const Project project = ingesting(arena, name, settings);
    const char *message = project_run_failing(&project, 1);
    assert_contains(message, name);
    for (; *parts; parts++)
        assert_contains(message, *parts);
}

#define PARTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* By name, and despite R's dots. The reference's samples must come first. */
static void assert_columns(Arena *arena, const Table *read, const Table *reference, size_t first,
                           double tolerance)
{
    for (size_t i = first; i < reference->columns.count; i++) {
        const Column *wanted = &reference->columns.items[i];
        size_t found;
        Error err;
        assert_ok(name_lookup(arena, table_names(arena, read), wanted->name, "column", &found, &err), err);
        const Column *column = &read->columns.items[found];
        for (size_t row = 0; row < reference->rows; row++)
            if (wanted->numbers)
                assert_near(numbers_of(read, column->name)[row] - wanted->numbers[row], 0, tolerance);
            else
                assert_string_equal(cell_text(arena, column, row), wanted->texts[row]);
    }
}

static Table reference(Arena *arena, const char *name)
{
    return read_csv(arena, input_path(arena, name));
}

static Read same(Arena *arena, const char *name, const char *settings)
{
    const Read read = ingest(arena, name, settings);
    const Table clean = reference(arena, "clean.csv");
    assert_int_equal(read.samples.rows, 8);
    assert_int_equal(read.taxa.rows, 8);
    assert_columns(arena, &read.samples, &clean, 0, 0);
    return read;
}

static Table as_percent(Arena *arena, const char *name)
{
    const Project project =
        project_new(arena, text_format(arena,
                                       "stages:\n  data: {uses: ingest, file: '%s'}\n"
                                       "  shares: {uses: normalize, data: data, to: percent}\n",
                                       input_path(arena, name)));
    return project_show(&project, "shares", NULL);
}

TEST(plain_forms_give_the_same_samples)
{
    const char *const *name =
        PARTS("clean.csv", "excel_title_rows.csv", "excel_utf8_bom.csv", "taxa_in_rows.csv", "long.csv",
              "r_write_csv_numbered.csv", "r_write_csv_rownames.csv", "r_write_table.txt",
              "fault_columns_reordered.csv", "fault_taxon_case.csv");
    for (; *name; name++) {
        const Read read = same(arena, *name, "");
        assert_int_equal(read.samples.columns.count, 10);
        assert_contains(read.notes, "units to be counts");
    }
    const Read dotted = ingest(arena, "r_write_table.txt", "");
    assert_non_null(table_find(&dotted.samples, "Quercus.deciduous"));
}

TEST(workbooks)
{
    const Read read = same(arena, "excel_title_rows.xlsx", "");
    assert_contains(read.notes, "sheet 'Counts'");
    assert_contains(read.notes, "'Total' equals the row sum");
    assert_contains(read.notes, "13 blanks as 0");
    same(arena, "excel_title_rows.xlsx", "sheet: Counts");
    same(arena, "excel_97.xls", "");
    same(arena, "excel_sheets.xlsx", "sheet: Merged");
    same(arena, "excel_sheets.xlsx", "sheet: 2");
    assert_stops(arena, "excel_sheets.xlsx", "", PARTS("'sheet'", "Merged, Turned"));
    assert_stops(arena, "excel_sheets.xlsx", "sheet: Uncalculated", PARTS("#UNCALCULATED!", "MM01", "Pinus"));
    same(arena, "excel_dates.xlsx", "sheet: Column");
    assert_stops(arena, "excel_dates.xlsx", "sheet: Slip", PARTS("'2019-02-01'", "MM01", "Pinus"));
    assert_stops(arena, "excel_97.xls", "sheet: Uncalculated", PARTS("#UNCALCULATED!", "MM01", "Pinus"));
    assert_stops(arena, "excel_97.xls", "sheet: Count", PARTS("did you mean 'Counts'"));
    assert_stops(arena, "clean.csv", "sheet: Counts", PARTS("not a workbook"));
}

TEST(every_kind_of_cell_is_the_same_in_old_workbooks)
{
    const Read modern = same(arena, "excel_kinds.xlsx", "");
    assert_string_equal(text_at(arena, &modern.samples, "Checked", 0), "TRUE");
    assert_string_equal(text_at(arena, &modern.samples, "Remark", 1), "#DIV/0!");
    for (const char *const *name = PARTS("excel_kinds_97.xls", "excel_kinds_95.xls"); *name; name++) {
        const Read old = same(arena, *name, "");
        for (size_t i = 0; i < modern.samples.columns.count; i++) {
            const Column *column = &modern.samples.columns.items[i];
            for (size_t row = 0; row < modern.samples.rows; row++)
                assert_true(text_equal(cell_text(arena, &old.samples.columns.items[i], row),
                                       cell_text(arena, column, row)));
        }
    }
}

TEST(an_encoding_is_declared_and_never_guessed)
{
    same(arena, "european_semicolon.csv", "encoding: windows-1252");
    assert_stops(arena, "european_semicolon.csv", "", PARTS("line 1", "not UTF-8", "encoding: windows-1252"));
}

TEST(tilia_and_neotoma_choose_the_sum_by_group)
{
    for (const char *const *name = PARTS("tilia_export.csv", "neotoma_explorer.csv", "neotoma2_samples.csv");
         *name; name++) {
        same(arena, *name, "groups: [TRSH, UPHE], elements: pollen");
        const Read all = ingest(arena, *name, "");
        assert_int_equal(all.taxa.rows, 9);
        assert_near(numbers_of(&all.samples, "Nymphaea")[3], 11, 0);
        assert_near(numbers_of(&all.samples, "Pinus")[5], 168.5, 0);
        assert_stops(arena, *name, "groups: TRHS", PARTS("did you mean 'TRSH'"));
    }
    const Read tilia = ingest(arena, "tilia_export.csv", "");
    assert_near(numbers_of(&tilia.samples, "Chron1.Old")[1], 1590, 0);
    const Read both = ingest(arena, "neotoma_explorer.csv", "elements: [pollen, stomate], age: Chronology 2");
    assert_near(numbers_of(&both.samples, "Pinus")[5], 168.5, 0);
    assert_near(numbers_of(&both.samples, "Pinus (stomate)")[5], 4, 0);
    assert_near(numbers_of(&both.samples, "Chronology 2")[1], 1450, 0);
    assert_near(numbers_of(&both.samples, "Chronology 2 older")[1], 1590, 0);
}

TEST(archives_of_published_records)
{
    const Read pangaea = same(arena, "pangaea.tab", "");
    assert_non_null(table_find(&pangaea.samples, "Pinus"));
    const Read noaa = same(arena, "noaa_template.txt", "");
    assert_near(numbers_of(&noaa.samples, "age_calBP")[6], 11820, 0);
    assert_true(isnan(numbers_of(&noaa.samples, "age_calBP")[7]));

    const Table clean = reference(arena, "clean.csv");
    const Read legacy = ingest(arena, "legacypollen.csv", "");
    const Table record = rows_where(arena, &legacy.samples, "Dataset_ID", "90001");
    assert_int_equal(legacy.taxa.rows, 8);
    assert_int_equal(record.rows, 8);
    assert_columns(arena, &record, &clean, 1, 0);
    assert_int_equal(rows_where(arena, &legacy.samples, "Dataset_ID", "90007").rows, 2);

    const Read epd = ingest(arena, "epd_long.tsv", "");
    assert_int_equal(epd.taxa.rows, 8);
    assert_columns(arena, &epd.samples, &clean, 2, 0);
    assert_contains(epd.notes, "Poaceae (from Gramineae, Poaceae undiff.)");
}

TEST(blanks_marks_and_codes)
{
    assert_contains(same(arena, "fault_blanks_for_zero.csv", "").notes, "13 blanks as 0");
    assert_stops(arena, "fault_one_blank_count.csv", "",
                 PARTS("MM03", "line 4", "Quercus deciduous", "blanks: zero"));
    const Read declared = ingest(arena, "fault_one_blank_count.csv", "blanks: zero");
    assert_near(numbers_of(&declared.samples, "Quercus deciduous")[2], 0, 0);
    assert_stops(arena, "fault_presence_marks.csv", "",
                 PARTS("'+' (sample 'MM02', Artemisia", "'x' (sample 'MM03', Chenopodiaceae/Amaranthaceae",
                       "'<1' (sample 'MM05', Hippophaë", "marks"));
    same(arena, "fault_presence_marks.csv", "marks: {'+': 0, x: 0, '<1': 0}");
    assert_stops(arena, "fault_9999_count.csv", "blanks: zero", PARTS("MM04", "Poaceae", "-9999"));
}

TEST(totals_are_no_taxa_and_no_samples)
{
    assert_contains(same(arena, "fault_total_column.csv", "").notes, "'Pollen sum' equals the row sum");
    same(arena, "fault_total_column.csv", "taxa: {after: sample}");
    assert_contains(same(arena, "fault_total_row.csv", "").notes, "equals the column sums");
    assert_contains(same(arena, "fault_subtotal_columns.csv", "").notes,
                    "'AP', 'NAP' look like sums of other columns");
    assert_lacks(same(arena, "fault_subtotal_columns.csv", "taxa: {except: [AP, NAP]}").notes, "sums");
}

TEST(duplicates)
{
    assert_stops(arena, "fault_duplicate_taxon.csv", "",
                 PARTS("Betula", "columns 4 and 11", "duplicates: sum"));
    same(arena, "fault_duplicate_taxon.csv", "duplicates: sum");
    const Read renamed = ingest(arena, "fault_duplicate_taxon_r.csv", "");
    assert_contains(renamed.notes, "'Betula.1' looks like a second 'Betula'");
    assert_int_equal(renamed.taxa.rows, 9);
    same(arena, "fault_duplicate_taxon_r.csv", "duplicates: sum");
    assert_stops(arena, "fault_duplicate_sample.csv", "", PARTS("MM04", "lines 5 and 6"));
}

TEST(short_rows_and_barren_samples)
{
    assert_stops(arena, "fault_short_row.csv", "", PARTS("line 7 has 9 fields and the header 10"));
    const Read read = ingest(arena, "fault_all_zero_sample.csv", "");
    const Table clean = reference(arena, "clean.csv");
    assert_contains(read.notes, "barren, with no taxon above 0: MM09");
    assert_columns(arena, &read.samples, &clean, 0, 0);
}

TEST(units_are_never_mixed)
{
    assert_contains(ingest(arena, "clean_percent.csv", "").notes, "units to be percent");
    assert_contains(ingest(arena, "fault_percent_rows_mixed.csv", "").notes, "MM06, MM07, MM08");
    assert_stops(arena, "fault_proportions.csv", "units: percent", PARTS("units: proportion"));
    assert_stops(arena, "clean.csv", "units: proportion", PARTS("MM01", "'units'"));
    assert_stops(arena, "fault_percent_column_mixed.csv", "", PARTS("'Pinus (%)'"));
    const Table percent = reference(arena, "clean_percent.csv");
    const Table mixed = as_percent(arena, "fault_percent_rows_mixed.csv");
    assert_columns(arena, &mixed, &percent, 0, 0.01);
    const Table proportions = as_percent(arena, "fault_proportions.csv");
    assert_columns(arena, &proportions, &percent, 0, 0.001);
}

TEST(climate_tables_have_no_taxa)
{
    const Read read = ingest(arena, "climate.csv", "");
    const Table climate = reference(arena, "climate.csv");
    assert_int_equal(read.taxa.rows, 0);
    assert_columns(arena, &read.samples, &climate, 0, 0);
    const Read coded = ingest(arena, "fault_climate_9999.csv", "");
    assert_true(isnan(numbers_of(&coded.samples, "MTCO")[3]));
    assert_contains(coded.notes, "-9999 under 'MTCO' as missing, in sample 'T04'");
    assert_stops(arena, "fault_climate_latlon_swapped.csv", "", PARTS("T03", "104.3", "swapped"));
}

static Read same_points(Arena *arena, const char *name, const char *lon, const char *lat)
{
    const Read read = ingest(arena, name, "");
    const Table clean = reference(arena, "occ_clean.csv");
    assert_int_equal(read.samples.rows, 8);
    assert_memory_equal(numbers_of(&read.samples, lon), numbers_of(&clean, "lon"), 8 * sizeof(double));
    assert_memory_equal(numbers_of(&read.samples, lat), numbers_of(&clean, "lat"), 8 * sizeof(double));
    return read;
}

TEST(occurrences)
{
    assert_int_equal(same_points(arena, "occ_clean.csv", "lon", "lat").taxa.rows, 0);
    same_points(arena, "occ_lat_first.csv", "Longitude", "Latitude");
    same_points(arena, "maxent_samples.csv", "dd long", "dd lat");
    const Read gbif = same_points(arena, "gbif_simple.csv", "decimalLongitude", "decimalLatitude");
    assert_int_equal(gbif.taxa.rows, 0);
    assert_contains(gbif.notes, "Read 12 records");
    assert_contains(gbif.notes, "1 marked ABSENT, 1 without coordinates, 1 at 0,0, 1 duplicate");
    assert_string_equal(text_at(arena, &gbif.samples, "locality", 0), "\"Upper\" meadow, by the ford");
    assert_int_equal(ingest(arena, "gbif_simple.csv", "records: all").samples.rows, 12);

    const Read presences = same_points(arena, "maxent_swd.csv", "x", "y");
    const Read background = ingest(arena, "maxent_swd_background.csv", "");
    assert_int_equal(presences.taxa.rows, 2);
    assert_int_equal(background.taxa.rows, 2);
    assert_int_equal(background.samples.rows, 10);
    assert_near(numbers_of(&presences.samples, "bio1")[0], 8.25, 0);
    assert_near(numbers_of(&background.samples, "bio1")[0], 8.75, 0);
}

TEST(unwanted_columns_are_left_out)
{
    const Project project =
        project_new(arena, "stages:\n  data: {uses: ingest, file: core.csv, columns: [analyst]}\n"
                           "  slip: {uses: ingest, file: core.csv, columns: [analist]}\n");
    project_write(&project, "core.csv",
                  "sample,age,analyst,remark,Pinus,Poaceae\na,10,AB,wet,120,30\nb,20,CD,dry,90,70\n");
    assert_string_equal(VARVE(&project, "show", "recipe.yaml", "data").out,
                        "sample,age,analyst,Pinus,Poaceae\na,10,AB,120,30\nb,20,CD,90,70\n");
    assert_contains(project_run_failing(&project, 1), "did you mean 'analyst'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(plain_forms_give_the_same_samples),
        CASE(workbooks),
        CASE(every_kind_of_cell_is_the_same_in_old_workbooks),
        CASE(an_encoding_is_declared_and_never_guessed),
        CASE(tilia_and_neotoma_choose_the_sum_by_group),
        CASE(archives_of_published_records),
        CASE(blanks_marks_and_codes),
        CASE(totals_are_no_taxa_and_no_samples),
        CASE(duplicates),
        CASE(short_rows_and_barren_samples),
        CASE(units_are_never_mixed),
        CASE(climate_tables_have_no_taxa),
        CASE(occurrences),
        CASE(unwanted_columns_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
