#include "stages/checks/parts.h"
#include "stages/checks/verdict.h"
#include "stages/data/treatment.h"
#include "stages/figures/figure.h"
#include "stages/learners/method/spread.h"
#include "stages/numerics/sort.h"

static const char CHECK[] = "amalgamation";

/* A taxon with this share in one part is as good as unmerged. */
static const double NEARLY_ALL = 0.95;
enum { LEAST_UNCHANGED = 5 };

typedef struct {
    Input model, parts;
    long min_occurrences, bootstrap;
    double max_effect, warn_above, fail_above;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, model), .required = true, .kinds = KINDS(&model_kind),
     .help = "A model whose taxa were amalgamated."},
    {PARAM_INPUT(Options, parts), .kinds = KINDS(&dataset_kind),
     .help = "Its training samples before they were amalgamated. Without them the check is skipped."},
    {PARAM_INT(Options, min_occurrences), .fallback = "10", .min = 1, .max = INFINITY,
     .help = "Parts in fewer training samples are left out, as too rare for anyone to use by themselves."},
    {PARAM_INT(Options, bootstrap), .fallback = "1000", .min = 10, .max = 1e6,
     .help = "Refits on resampled training sets, with the taxa merged and again with them apart."},
    {PARAM_REAL(Options, max_effect), .fallback = "1.2", .min = 0, .max = INFINITY, .above_min = true,
     .help = "A merge does harm if its `effect` is more than this. With 1000 refits an SD is itself "
             "uncertain by 2%, and by 15% for a rare taxon, so less than 1.2 may be chance."},
    {PARAM_REAL(Options, warn_above), .fallback = "0.1", .min = 0, .max = 1,
     .help = "Warn if harmful merges hold more than this share of the training set's abundance. An estimate "
             "is a mean weighted by abundance, so below a tenth they can hardly move it."},
    {PARAM_REAL(Options, fail_above), .fallback = "0.5", .min = 0, .max = 1,
     .help = "Fail above this share: most of each estimate then rests on taxa that were better apart."},
    {0},
};

static const TableSpec tables[] = {
    VERDICT_TABLE,
    {"merged", TABLE_DETAIL,
     "Each merged `taxon`: its common enough `parts`, its `occurrences` and `share` of all abundance, its "
     "`coefficient` and `sd`, the abundance-weighted mean `parts_sd`, the `ratio` of the two, and that over "
     "the median ratio of unchanged taxa, the `effect` of merging."},
    {"parts", TABLE_DETAIL,
     "Each common enough part: the `taxon` that it joins, `part`, `occurrences`, `share`, `coefficient`, "
     "`sd`."},
    {0},
};

static bool any_merged(const Apart *apart)
{
    for (size_t i = 0; i < apart->examples.x.columns; i++)
        if (apart->sizes[apart->wholes[i]] > 1)
            return true;
    return false;
}

/* By predictor. */
typedef struct {
    double *occurrences, *totals, *sd;
    const double *coefficients;
} Taxa;

/* The model and its parts draw the same resamples, so the difference between them is not that of the draws.
 */
static bool measure(const StageCall *call, const Method *method, const Examples *examples, Taxa *out,
                    Error *err)
{
    Arena *arena = call->arena;
    const size_t taxa = examples->x.columns, count = (size_t)((const Options *)call->options)->bootstrap;
    Fitted fitted;
    Replicates refits;
    if (!method_fit(arena, method, examples, NULL, &fitted, err) ||
        !method_bootstrap(arena, method, examples, count, call->rng, NULL, call->notes, &refits, err))
        return false;
    *out = (Taxa){NEW(arena, double, taxa), NEW(arena, double, taxa), numbers_missing(arena, taxa),
                  fitted_coefficients(arena, &fitted, examples)};
    const Moments *moments = column_moments(arena, &refits.coefficients);
    for (size_t i = 0; i < refits.coefficients.columns; i++)
        out->sd[i] = moments_sd(moments[i]);
    for (size_t row = 0; row < examples->x.rows; row++)
        for (size_t i = 0; i < taxa; i++) {
            out->occurrences[i] += matrix_row(&examples->x, row)[i] > 0;
            out->totals[i] += matrix_row(&examples->x, row)[i];
        }
    return out->coefficients || fail(err, "the refit gave no coefficient for each taxon");
}

static void add_measures(Arena *arena, Table *table, const Taxa *taxa, double total)
{
    table_add(arena, table, (Column){.name = "occurrences", .numbers = taxa->occurrences});
    double *shares = table_add_numbers(arena, table, "share");
    for (size_t i = 0; i < table->rows; i++)
        shares[i] = taxa->totals[i] / total;
    table_add(arena, table, (Column){.name = "coefficient", .numbers = taxa->coefficients});
    table_add(arena, table, (Column){.name = "sd", .numbers = taxa->sd});
}

static void write_parts(const StageCall *call, Names merged, const Apart *apart, const Taxa *parts,
                        double total)
{
    Arena *arena = call->arena;
    Table table = {.rows = apart->examples.x.columns};
    const char **wholes = table_add_texts(arena, &table, "taxon");
    double *places = numbers_missing(arena, table.rows);
    for (size_t i = 0; i < table.rows; i++) {
        wholes[i] = merged.items[apart->wholes[i]];
        if (apart->sizes[apart->wholes[i]] > 1)
            places[i] = (double)apart->wholes[i];
    }
    table_add(arena, &table, (Column){.name = "part", .texts = apart->examples.predictors.items});
    add_measures(arena, &table, parts, total);
    table = table_take(arena, &table, sort_present(arena, places, table.rows));
    stage_table(call, "parts", &table);
}

/* For each of the model's predictors, what its parts come to. */
typedef struct {
    double *counts, *sd, *ratios;
    bool *compared;  /* it was merged, and has a ratio */
    bool *unchanged; /* one part is all or nearly all of it */
} Pooled;

static Pooled pool_parts(Arena *arena, size_t taxa, const Apart *apart, const Taxa *merged, const Taxa *parts)
{
    const Pooled pooled = {NEW(arena, double, taxa), NEW(arena, double, taxa), numbers_missing(arena, taxa),
                           NEW(arena, bool, taxa), NEW(arena, bool, taxa)};
    double *weights = NEW(arena, double, taxa), *largest = NEW(arena, double, taxa);
    for (size_t i = 0; i < apart->examples.x.columns; i++) {
        const size_t whole = apart->wholes[i];
        if (isnan(parts->sd[i]))
            continue;
        pooled.counts[whole]++;
        pooled.sd[whole] += parts->totals[i] * parts->sd[i];
        weights[whole] += parts->totals[i];
        largest[whole] = fmax(largest[whole], parts->totals[i]);
    }
    for (size_t i = 0; i < taxa; i++)
        if (pooled.sd[i] > 0) {
            pooled.sd[i] /= weights[i];
            pooled.ratios[i] = merged->sd[i] / pooled.sd[i];
            pooled.compared[i] = apart->sizes[i] > 1 && !isnan(pooled.ratios[i]);
            pooled.unchanged[i] = largest[i] >= NEARLY_ALL * merged->totals[i];
        }
    return pooled;
}

/* Taking taxa apart alters the whole model, and so the SD even of those that stay as they were. */
static double ratio_of_unchanged(Arena *arena, const Pooled *pooled, size_t taxa)
{
    double *ratios = numbers_missing(arena, taxa);
    for (size_t i = 0; i < taxa; i++)
        if (pooled->unchanged[i])
            ratios[i] = pooled->ratios[i];
    const Sorted sorted = sorted_values(arena, ratios, taxa, 1);
    return sorted.count < LEAST_UNCHANGED ? 1 : sorted_quantile(sorted, 0.5);
}

static Table merged_table(Arena *arena, Names names, const Taxa *merged, const Pooled *pooled, double total,
                          double unchanged)
{
    Table table = {.rows = names.count};
    table_add(arena, &table, (Column){.name = "taxon", .texts = names.items});
    table_add(arena, &table, (Column){.name = "parts", .numbers = pooled->counts});
    add_measures(arena, &table, merged, total);
    table_add(arena, &table, (Column){.name = "parts_sd", .numbers = pooled->sd});
    table_add(arena, &table, (Column){.name = "ratio", .numbers = pooled->ratios});
    double *effects = table_add_numbers(arena, &table, "effect");
    for (size_t i = 0; i < names.count; i++)
        effects[i] = pooled->ratios[i] / unchanged;
    return table_take(arena, &table, rows_flagged(arena, pooled->compared, names.count));
}

static void judge(const StageCall *call, const Table *merged, double unchanged)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const double *effects = table_find(merged, "effect")->numbers,
                 *shares = table_find(merged, "share")->numbers;
    const uint32_t *order = sort_order(arena, shares, merged->rows);
    NameVector harmed = {0};
    double share = 0;
    for (size_t rank = merged->rows; rank-- > 0;) {
        const size_t i = order[rank];
        if (effects[i] <= opt->max_effect)
            continue;
        share += shares[i];
        PUSH(arena, &harmed,
             text_format(arena, "%s (%.1f times)", table_find(merged, "taxon")->texts[i], effects[i]));
    }
    const VerdictStatus status = verdict_above(share, opt->warn_above, opt->fail_above);
    const char *harm =
        harmed.count == 0
            ? "No merge makes a coefficient much less steady."
            : text_format(arena, "Merging unsteadies %s, with %.2g%% of the training set's abundance%s.",
                          names_join(arena, NAMES_OF(harmed), 4), 100 * share,
                          status == VERDICT_PASS
                              ? ""
                              : "; parts that live in different conditions are better kept apart");
    const Sorted ratios = sorted_values(arena, table_find(merged, "ratio")->numbers, merged->rows, 1);
    const char *message = text_format(
        arena, "Over %zu merged tax%s, the median coefficient SD is %.2f times that of the parts%s. %s",
        merged->rows, merged->rows == 1 ? "on" : "a", sorted_quantile(ratios, 0.5),
        unchanged == 1
            ? ""
            : text_format(arena, ", against %.2f for taxa that merging leaves as they were", unchanged),
        harm);
    verdicts_write(call, &(Verdict){CHECK, status, share, message}, 1);
}

static bool compare(const StageCall *call, const OpenModel *open, const Apart *apart, Error *err)
{
    Arena *arena = call->arena;
    const Names names = open->set.examples.predictors;
    Taxa merged, parts;
    if (!measure(call, &open->method, &open->set.examples, &merged, err) ||
        !measure(call, &open->method, &apart->examples, &parts, err))
        return false;
    model_note_refitting(open, (Folds){0}, call->notes);
    const double total = vector_sum(merged.totals, names.count);
    const Pooled pooled = pool_parts(arena, names.count, apart, &merged, &parts);
    const double unchanged = ratio_of_unchanged(arena, &pooled, names.count);
    const Table table = merged_table(arena, names, &merged, &pooled, total, unchanged);
    if (table.rows == 0)
        return verdict_skip(call, CHECK, "The coefficients of the parts do not vary between refits.");
    judge(call, &table, unchanged);
    stage_table(call, "merged", &table);
    write_parts(call, names, apart, &parts, total);
    const char *target = open->model->formula.target;
    figure_add(
        call,
        &(Figure){
            .name = "merged",
            .title = "Merged taxa against their parts",
            .caption =
                "A point for each merged taxon. Below the line, its coefficient is steadier than theirs.",
            .x_label = text_format(arena, "Coefficient SD of the parts (%s)", target),
            .y_label = text_format(arena, "Coefficient SD when merged (%s)", target),
            .log_x = true,
            .log_y = true,
            .diagonal = true,
            LAYERS({MARK_POINTS, "merged", .x = "parts_sd", .y = "sd"})});
    return true;
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    OpenModel open;
    if (!model_open(call, opt->model, &open, err))
        return false;
    const Examples *examples = &open.set.examples;
    if (examples->units == UNITS_OTHER)
        return verdict_skip(call, CHECK, "The model's predictors are not all abundances of taxa.");
    if (examples->type == TARGET_CLASSES || !fitted_coefficients(call->arena, &open.model->fitted, examples))
        return verdict_skip(call, CHECK, "This model has no single coefficient for each taxon.");
    if (!opt->parts.given)
        return verdict_skip(call, CHECK,
                            treatment_merges(open.set.data.treatment)
                                ? "Give 'parts', the training samples before they were amalgamated."
                                : "The model's taxa were not amalgamated.");
    const Dataset *unmerged = input_dataset(call, opt->parts, err);
    Parts parts;
    Apart apart;
    if (!unmerged || !parts_trace(call->arena, &open.set.data, unmerged, &parts, err) ||
        !parts_take_apart(call, &open.set, &parts, (size_t)opt->min_occurrences, &apart, err))
        return false;
    if (!any_merged(&apart))
        return verdict_skip(
            call, CHECK, "None of the model's taxa was merged from parts that are common enough to compare.");
    return compare(call, &open, &apart, err);
}

const StageType amalgamation_stage = {
    .spec = {.name = CHECK,
             .summary = "Checks that merging taxa made their coefficients steadier.",
             .details =
                 "The model is refitted on bootstrap resamples twice: as it is, and with its merged taxa "
                 "taken apart. Each merged taxon's coefficient SD is set against the mean SD of its parts, "
                 "weighted by their abundance (Turner et al. 2021). Parts that live alike gain from being "
                 "pooled; parts that live far apart make a taxon that says little.\n\n"
                 "Taking taxa apart alters the whole model, so the ratio is judged against that of the taxa "
                 "which are unmerged or 95% one part, if there are five or more. The verdict's value is the "
                 "share of the training set's abundance in merges that do harm. A steady coefficient need "
                 "not be a useful one: `response_surface` shows whether a merged taxon still has one peak.",
             .methods = "The variability of the coefficients of merged taxa was compared with that of their "
                        "parts in {parts:name}, over {bootstrap:#bootstrap refit} (@turner2021).",
             .params = params,
             .options_size = sizeof(Options)},
    .tables = tables,
    .draws = always_draws,
    .run = run,
};
