#include "stages/data/read/read.h"

typedef IngestOptions Options;

#define SETTING(setting, field, of_type) \
    .name = (setting), .type = &(of_type), .offset = offsetof(Options, read.field)
#define NAMES_SETTING(setting, field) \
    SETTING(setting, field, param_list), .item = ITEM(param_text, .help = "")

static const Param params[] = {
    PARAMS_SOURCE(Options),
    {NAMES_SETTING("id", id),
     .help =
         "The column of sample ids, several to join, or `row` for row numbers. By default a column called "
         "`sample`, `id` or the like; else the first, if it is text and unique; else the row number."},
    {SETTING("lon", roles[ROLE_LON], param_text),
     .help = "The column of longitudes. By default one named so."},
    {SETTING("lat", roles[ROLE_LAT], param_text),
     .help = "The column of latitudes. By default one named so."},
    {SETTING("depth", roles[ROLE_DEPTH], param_text),
     .help = "The column of depths, which becomes `depth`. It is in cm unless its name says m or mm, and is "
             "then converted."},
    {SETTING("age", roles[ROLE_AGE], param_text),
     .help = "The column of ages, or a Tilia or Neotoma chronology."},
    {SETTING("taxa", taxa, param_selection),
     .help = "Which columns are taxa. By default the numeric ones that are not recognised as descriptive; "
             "`except` alone takes some away from those."},
    {PARAM_SELECTION(Options, columns),
     .help = "Which descriptive columns to keep, besides coordinates, depth and age. By default all."},
    {SETTING("units", units, param_choice), .choices = units_names,
     .help = "What the taxa's values are. By default this is worked out from the rows' sums. Only `other` "
             "allows negative and missing values."},
    {SETTING("layout", layout, param_choice), .choices = WORDS("wide", "transposed", "long"),
     .help = "A sample in each row, a sample in each column, or a row for each sample and taxon. By default "
             "this is recognised from the names."},
    {SETTING("taxon_column", taxon_column, param_text),
     .help = "In a long table, the column of the taxa's names."},
    {SETTING("value_column", value_column, param_text),
     .help = "In a long table, the column of counts or other values."},
    {NAMES_SETTING("groups", groups), .help = "The ecological groups that make up the sum, such as `[TRSH, "
                                              "UPHE]`. By default all but laboratory data."},
    {NAMES_SETTING("elements", elements), .help = "The elements to keep, such as `pollen`. By default pollen "
                                                  "and spores, or all if there is no pollen."},
    {SETTING("records", records, param_choice), .choices = WORDS("clean", "all"),
     .help = "`clean` removes occurrences that are absences, have no coordinates, lie at 0,0 or are "
             "duplicates. It is the default for GBIF downloads only."},
    {SETTING("blanks", blanks, param_choice), .choices = WORDS("zero"),
     .help = "Read a taxon's blank cells as 0 even though the file writes other zeros."},
    {SETTING("marks", marks, param_map), .item = ITEM(param_real, .min = 0, .max = INFINITY),
     .help = "Values for marks among the taxa, as in `{\"+\": 0.5, x: 0}`."},
    {SETTING("duplicates", duplicates, param_choice), .choices = WORDS("sum"),
     .help = "Add up a taxon that appears twice."},
    {NAMES_SETTING("missing", format.missing),
     .help = "Words and numbers that mark a gap, besides blanks and `NA`. They replace the usual codes, such "
             "as -9999."},
    {SETTING("sheet", format.sheet, param_text),
     .help = "A workbook's sheet, by name or number. By default the only one that holds a table."},
    {NAMES_SETTING("object", format.objects),
     .help = "The table within R data, as in `Oak_phylo2/H11`. Several with the same rows are put side by "
             "side: `[SWAP/pH, SWAP/spec]`."},
    {SETTING("encoding", format.encoding, param_text),
     .help = "The text's encoding, such as `windows-1252`, if it is not UTF-8."},
    {SETTING("separator", format.separator, param_choice),
     .choices = WORDS("tab", "semicolon", "comma", "bar", "space"),
     .help = "What separates the cells. By default whichever splits the lines most evenly."},
    {SETTING("decimal", format.decimal, param_choice), .choices = WORDS("point", "comma"),
     .help = "The decimal mark; the other may then group thousands. By default whichever the numbers use."},
    {SETTING("header", format.header, param_int), .min = 1, .max = 1e9,
     .help = "The line or row that holds the names. By default titles and comments are skipped to find it."},
    {0},
};

static bool keep_columns(const StageCall *call, const Selection *wanted, Dataset *data, Error *err)
{
    const Table all = data->columns;
    bool *chosen;
    if (!selection_apply(call->arena, wanted, table_names(call->arena, &all), "descriptive column", &chosen,
                         err))
        return fail_within(err, "columns");
    data->columns = (Table){.rows = all.rows};
    for (size_t i = 0; i < all.columns.count; i++) {
        for (size_t role = 0; role < ROLE_COUNT; role++)
            chosen[i] |= text_equal(data->roles[role], all.columns.items[i].name);
        if (chosen[i])
            table_add(call->arena, &data->columns, all.columns.items[i]);
    }
    return true;
}

static bool run(const StageCall *call, Error *err)
{
    const Options *options = call->options;
    Dataset *data = NEW(call->arena, Dataset, 1);
    ReadOptions read = options->read;
    read.only_to_store = true;
    if (!read_dataset(call->arena, stage_file(call, options->file), NAME_OF_FILE, &read, call->notes, data,
                      err) ||
        (options->columns.given && !keep_columns(call, &options->columns, data, err)))
        return false;
    stage_yield(call, data);
    return true;
}

const StageType ingest_stage = {
    .spec =
        {.name = "ingest",
         .summary = "Reads samples from a table: an assemblage, a table of climate, or occurrences.",
         .details =
             "The file may be delimited text, an Excel workbook or R data, plain or compressed; its content "
             "says which, never its name. Whatever is assumed or left out is noted, and what is ambiguous "
             "stops the run. [Reading data](reading-data.md) lists the forms, the faults and the limits.",
         .methods = "[found.taxa:A table of {found.samples:#sample} and "
                    "[found.units=other:{found.taxa:#variable}|:{found.taxa:#taxon/taxa}]["
                    "found.units=counts:, as counts,|found.units=percent:, as "
                    "percentages,|found.units=proportion:, as proportions,]|:A table of "
                    "{found.samples:#record}] was read from {file:text}[records=clean:, without absences, "
                    "duplicates and records that lack coordinates][groups:, with the groups {groups} as the "
                    "sum][duplicates:, and taxa that appeared twice were summed].",
         .params = params,
         .options_size = sizeof(Options)},
    .yields = &dataset_kind,
    .run = run,
};
