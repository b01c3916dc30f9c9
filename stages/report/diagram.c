#include "stages/data/dataset.h"
#include "stages/data/selection.h"
#include "stages/figures/figure.h"
#include "stages/numerics/sort.h"

typedef struct {
    Input data;
    const char *against;
    Selection taxa;
    long top;
    double exaggeration;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, data), .required = true, .kinds = KINDS(&dataset_kind),
     .help = "The samples of one core or section."},
    {PARAM_TEXT(Options, against), .help = "The column of numbers that runs down the diagram. By default the "
                                           "samples' age, or else their depth."},
    {PARAM_SELECTION(Options, taxa), .help = "The taxa to choose from. By default, all."},
    {PARAM_INT(Options, top), .fallback = "18", .min = 1, .max = 60,
     .help = "How many of them to draw: those with the highest mean percent."},
    {PARAM_REAL(Options, exaggeration), .fallback = "5", .min = 1, .max = 100,
     .help = "A pale curve shows each taxon this many times larger. 1 draws none."},
    {0},
};

static bool find_levels(Arena *arena, const Dataset *data, const char *name, Column *out, Error *err)
{
    if (!name)
        name = data->roles[ROLE_AGE] ? data->roles[ROLE_AGE] : data->roles[ROLE_DEPTH];
    if (!name)
        return fail(
            err,
            "the samples of " NAME_OF_DATA
            " have no age or depth; set 'age' or 'depth' where they are read, or name a column in 'against'");
    if (!dataset_column(arena, data, name, out, err))
        return false;
    return out->numbers ||
           fail(err, "'%s' holds text; a diagram needs numbers, such as ages or depths", name);
}

static double percent(const Dataset *data, size_t sample, size_t taxon)
{
    const double value = matrix_row(&data->values, sample)[taxon];
    return data->units == UNITS_OTHER ? value : 100 * value / data->sums[sample];
}

/* From the top down. */
static Rows order_samples(const StageCall *call, const Dataset *data, const Column *levels)
{
    double *keys = COPY(call->arena, double, levels->numbers, data->values.rows);
    NameVector unplaced = {0}, barren = {0};
    for (size_t i = 0; i < data->values.rows; i++)
        if (isnan(keys[i])) {
            PUSH(call->arena, &unplaced, data->ids.names.items[i]);
        } else if (data->units != UNITS_OTHER && data->sums[i] == 0) {
            PUSH(call->arena, &barren, data->ids.names.items[i]);
            keys[i] = NAN;
        }
    if (unplaced.count)
        note(call->notes, "Left out %zu sample%s with no '%s': %s.", unplaced.count, plural(unplaced.count),
             levels->name, names_join(call->arena, NAMES_OF(unplaced), 5));
    if (barren.count)
        note(call->notes, "Left out %zu barren sample%s: %s.", barren.count, plural(barren.count),
             names_join(call->arena, NAMES_OF(barren), 5));
    const Rows samples = sort_present(call->arena, keys, data->values.rows);
    size_t repeats = 0;
    for (size_t i = 1; i < samples.count; i++)
        repeats += keys[samples.items[i]] == keys[samples.items[i - 1]];
    if (repeats)
        note(call->notes,
             "%zu sample%s the '%s' of another; if these are several cores, choose one with filter_samples.",
             repeats, repeats == 1 ? " has" : "s have", levels->name);
    return samples;
}

/* Those that occur, the most abundant first. */
static Rows order_taxa(Arena *arena, const Dataset *data, const bool *chosen, Rows samples)
{
    double *keys = NEW(arena, double, data->taxa.count);
    for (size_t taxon = 0; taxon < data->taxa.count; taxon++) {
        double total = 0;
        for (size_t i = 0; (!chosen || chosen[taxon]) && i < samples.count; i++)
            total += fmax(fabs(percent(data, samples.items[i], taxon)), 0); /* fmax() passes over NAN */
        keys[taxon] = total > 0 ? -total : NAN;
    }
    return sort_present(arena, keys, data->taxa.count);
}

static void describe(const StageCall *call, const Dataset *data, const char *against, size_t drawn,
                     size_t present)
{
    const Options *opt = call->options;
    const bool is_percent = data->units != UNITS_OTHER, exaggerated = is_percent && opt->exaggeration > 1;
    const char *pale =
        exaggerated ? text_format(call->arena, " Pale curves are exaggerated %g times.", opt->exaggeration)
                    : "";
    figure_add(call, &(Figure){
                         .name = "diagram",
                         .title = "Stratigraphic diagram",
                         .caption = text_format(
                             call->arena, "%s, all at one scale.%s",
                             drawn < present ? text_format(call->arena, "The %zu most abundant taxa", drawn)
                                             : "The taxa in order of abundance",
                             pale),
                         .x_label = is_percent ? "Percent of the sum" : "Value",
                         .y_label = against,
                         LAYERS({MARK_SILHOUETTE, "curves", .x = "value", .y = "level",
                                 .high = exaggerated ? "exaggerated" : NULL}),
                         .facet = "taxon",
                         .strips = true,
                         .reverse_y = true,
                     });
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const Dataset *data = input_dataset(call, opt->data, err);
    Column levels;
    bool *chosen = NULL;
    if (!data || !find_levels(arena, data, opt->against, &levels, err) ||
        (opt->taxa.given && !selection_apply(arena, &opt->taxa, data->taxa, "taxon", &chosen, err)))
        return false;
    const Rows samples = order_samples(call, data, &levels), taxa = order_taxa(arena, data, chosen, samples);
    if (!taxa.count)
        return fail(err,
                    "there is nothing to draw: no chosen taxon occurs in a sample of " NAME_OF_DATA
                    " that has '%s'",
                    levels.name);
    const size_t drawn = taxa.count < (size_t)opt->top ? taxa.count : (size_t)opt->top;
    Table curves = {.rows = drawn * samples.count};
    const char **names = table_add_texts(arena, &curves, "taxon");
    double *level = table_add_numbers(arena, &curves, "level"),
           *value = table_add_numbers(arena, &curves, "value");
    double *exaggerated = table_add_numbers(arena, &curves, "exaggerated");
    for (size_t t = 0, row = 0; t < drawn; t++)
        for (size_t i = 0; i < samples.count; i++, row++) {
            names[row] = data->taxa.items[taxa.items[t]];
            level[row] = levels.numbers[samples.items[i]];
            value[row] = percent(data, samples.items[i], taxa.items[t]);
            exaggerated[row] = value[row] * opt->exaggeration;
        }
    stage_table(call, "curves", &curves);
    describe(call, data, levels.name, drawn, taxa.count);
    return true;
}

const StageType diagram_stage = {
    .spec =
        {
            .name = "diagram",
            .summary = "Draws a stratigraphic (pollen) diagram in the report: the leading taxa against age "
                       "or depth.",
            .details =
                "Each taxon is a percent of its sample's sum, which choosing or filtering taxa does not "
                "change; use `normalize` first to sum again. Data whose units are `other` are drawn as they "
                "are. Taxa stand in order of mean abundance, and ages or depths increase downwards.",
            .methods = "",
            .params = params,
            .options_size = sizeof(Options),
        },
    .tables = (const TableSpec[]){{"curves", TABLE_DETAIL,
                                   "Each taxon drawn, in each sample: `taxon`, `level` (the age or depth), "
                                   "`value`, `exaggerated`."},
                                  {0}},
    .run = run,
};
