#include "stages/data/core_axis.h"
#include "stages/figures/figure.h"
#include "stages/learners/model.h"
#include "stages/model/predict_spread.h"

typedef struct {
    Input model, data;
    long bootstrap;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, model), .required = true, .kinds = KINDS(&model_kind), .help = "The model."},
    {PARAM_INPUT(Options, data), .required = true, .kinds = KINDS(&dataset_kind),
     .help = "The samples to predict, such as a fossil count sheet."},
    {PARAM_INT(Options, bootstrap), .fallback = "0", .min = 0, .max = 1e6,
     .help = "Refits on resampled training sets, for `sd` and `sep`. Not for classes."},
    {0},
};

static const TableSpec tables[] = {
    {"predictions", TABLE_HEADLINE,
     "Each `sample`: its descriptive columns, `estimate`, then `sd` and `sep` or `p_CLASS` for each class, "
     "and `matched`, the share of it in taxa that the model knows."},
    {"coefficients", TABLE_DETAIL,
     "With `bootstrap`, each `taxon`: `coefficient`, its `sd`, its `occurrences`, and the `replicates` that "
     "held it."},
    {"drivers", TABLE_DETAIL,
     "With `bootstrap`, the three taxa that add most to each sample's spread: `sample`, `rank`, `taxon`, its "
     "`share` of the sample, its `coefficient_sd`, and their product, `contribution`."},
    {"series", TABLE_INTERNAL, NULL},
    {0},
};

static bool check(const void *options, Error *err)
{
    return ((const Options *)options)->bootstrap != 1 ||
           fail(err, "a spread needs a 'bootstrap' of at least 2; 1000 is usual");
}

static bool draws(const void *options)
{
    return ((const Options *)options)->bootstrap > 0;
}

static Table estimate_columns(Arena *arena, const Model *model, const ModelQueries *queries, size_t samples)
{
    const Predictions predictions = fitted_predict(arena, &model->fitted, &queries->queries);
    const TargetType type = model->formula.type;
    Table table = {.rows = samples};
    if (type != TARGET_CLASSES) {
        model_queries_column(arena, queries, predictions.values.values + (type == TARGET_PRESENCE),
                             predictions.values.columns, &table, "estimate");
        return table;
    }
    const char **estimates = table_add_texts(arena, &table, "estimate");
    for (size_t i = 0; i < queries->rows.count; i++) {
        const int class = predictions_class(&predictions, i);
        estimates[queries->rows.items[i]] = class == UNSET_CHOICE ? NULL : model->classes.items[class];
    }
    for (size_t i = 0; i < model->classes.count; i++)
        model_queries_column(arena, queries, predictions.values.values + i, model->classes.count, &table,
                             text_format(arena, "p_%s", model->classes.items[i]));
    return table;
}

/* A row for each sample, or for each sample and class, in the order of the core. */
static Table series_table(Arena *arena, const Model *model, const Table *results, const CoreAxis *axis)
{
    const bool classes = model->formula.type == TARGET_CLASSES;
    const Column *sd = table_find(results, "sd");
    const size_t lines = classes ? model->classes.count : 1;
    Table series = {.rows = lines * axis->order.count};
    double *x = table_add_numbers(arena, &series, "x"), *y = table_add_numbers(arena, &series, "y");
    double *low = table_add_numbers(arena, &series, "low"), *high = table_add_numbers(arena, &series, "high");
    const char **names = table_add_texts(arena, &series, "class");
    for (size_t line = 0, at = 0; line < lines; line++)
        for (size_t i = 0; i < axis->order.count; i++, at++) {
            const size_t row = axis->order.items[i];
            x[at] = axis->values[row];
            y[at] = results->columns.items[classes + line].numbers[row];
            low[at] = sd ? y[at] - 2 * sd->numbers[row] : (double)NAN;
            high[at] = sd ? y[at] + 2 * sd->numbers[row] : (double)NAN;
            names[at] = classes ? model->classes.items[line] : NULL;
            if (classes) { /* stacked */
                low[at] = line ? high[at - axis->order.count] : 0;
                high[at] = low[at] + y[at];
            }
        }
    return series;
}

static void draw_series(const StageCall *call, const Model *model, const Dataset *data, const Table *results)
{
    Arena *arena = call->arena;
    CoreAxis axis;
    if (!dataset_core_axis(arena, data, &axis))
        return;
    const Table series = series_table(arena, model, results, &axis);
    stage_table(call, "series", &series);
    const bool classes = model->formula.type == TARGET_CLASSES, banded = table_find(results, "sd") != NULL;
    const Layer layers[] = {
        {MARK_BAND, "series", .x = "x", .low = "low", .high = "high", .colour = classes ? "class" : NULL},
        {MARK_LINE, "series", .x = "x", .y = "y"}};
    figure_add(
        call,
        &(Figure){.name = "reconstruction",
                  .title = text_format(arena, "Estimated " NAMED " down the core", model->formula.target),
                  .caption = banded ? "The band is two bootstrap standard deviations on each side." : NULL,
                  .x_label = axis.label,
                  .y_label = model->formula.type == TARGET_QUANTITY ? model->formula.target : "Probability",
                  .colour_label = classes ? model->formula.target : NULL,
                  .layers = layers + !(banded || classes),
                  .layer_count = 1 + (size_t)banded,
                  .sweep = classes ? SWEEP_PANELS : SWEEP_OVERLAY});
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const Model *model = input_model(call, opt->model, err);
    const Dataset *data = model ? input_dataset(call, opt->data, err) : NULL;
    ModelQueries queries;
    if (!data || !model_queries(arena, model, data, call->notes, &queries, err))
        return false;
    Table results = estimate_columns(arena, model, &queries, data->ids.names.count);
    if (opt->bootstrap > 0 && model->formula.type == TARGET_CLASSES)
        note(call->notes, "'bootstrap' does not apply to classes, whose probabilities already say how sure "
                          "each estimate is.");
    else if (opt->bootstrap > 0 &&
             !add_spread(call, opt->model, (size_t)opt->bootstrap, data, &queries, &results, err))
        return false;
    draw_series(call, model, data, &results);
    if (queries.matched)
        table_add(arena, &results, (Column){.name = "matched", .numbers = queries.matched});

    Table table = dataset_sample_table(arena, data);
    for (size_t i = 0; i < table.columns.count; i++) {
        Column *own = &table.columns.items[i];
        if (table_find(&results, own->name))
            own->name = text_format(arena, "%s_in_data", own->name);
    }
    table_add_all(arena, &table, &results);
    stage_table(call, "predictions", &table);
    return true;
}

const StageType predict_stage = {
    .spec = {.name = "predict",
             .summary = "Applies a model to other samples, such as a fossil core.",
             .details = "The samples are treated exactly as the training set was: amalgamated by the same "
                        "scheme, and converted to the model's units over the same sum. Taxa are matched by "
                        "name. A taxon that the samples lack counts as 0; those that the model does not know "
                        "are reported, with the share of each sample that they make up.\n\n"
                        "`sd` is the spread of a sample's estimate over the bootstrap refits (Turner et al. "
                        "2021). `sep` adds the error of predicting training samples that a refit left out, "
                        "as rioja does. Refits keep the model's settings.",
             .methods = "The model{model} was applied to the samples {data:name}[first:, which were treated "
                        "as the training set had been][bootstrap:, and errors were estimated from "
                        "{bootstrap:#bootstrap refit} (@birks1990; @turner2021)].",
             .params = params,
             .options_size = sizeof(Options),
             .check = check},
    .tables = tables,
    .draws = draws,
    .run = run,
};
