#include "engine/base/pool.h"
#include "stages/figures/map.h"
#include "stages/learners/model_cells.h"
#include "stages/spatial/extrapolation.h"

typedef struct {
    Input model, data, split;
    long fold;
    bool probabilities;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, model), .required = true, .kinds = KINDS(&model_kind), .help = "The model."},
    {PARAM_INPUT(Options, data), .required = true, .kinds = KINDS(&grid_kind),
     .help = "A grid with a layer for each of the model's predictors."},
    {PARAM_INPUT(Options, split), .kinds = KINDS(&split_kind),
     .help = "Folds of the model's samples, for `fold`."},
    {PARAM_INT(Options, fold), .min = 1, .max = INFINITY,
     .help = "Predict from the model as refitted without this fold, counting from 1. Make it an axis to map "
             "every fold's model."},
    {PARAM_BOOL(Options, probabilities), .fallback = "false",
     .help = "For classes, add a layer `p_CLASS` for each."},
    {0},
};

static const TableSpec tables[] = {EXTRAPOLATION_TABLE, {0}};

static bool check(const void *options, Error *err)
{
    const Options *opt = options;
    return opt->split.given == (opt->fold != UNSET_INT) ||
           fail(err, "'split' and 'fold' go together; to map every fold, write 'fold: $fold' and sweep it");
}

typedef struct {
    ModelCells from;
    TargetType type;
    const Fitted *fitted;
    Extrapolation *extrapolation;
    Grid to;
    bool ok;
    Error *err;
} Projection;

static bool predict_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Projection *job = context;
    const Tile tile = raster_tile(&job->to.raster, index);
    CompleteCells cells;
    if (!cells_complete(scratch, &job->from.grid, &job->from.predictors, tile, &cells, err))
        return false;
    extrapolation_add(job->extrapolation, index, &cells.values);
    const Predictions predictions = fitted_predict(scratch, job->fitted, &(Queries){.x = cells.values});
    double *estimates = NEW_UNSET(scratch, double, cells.offsets.count);
    for (size_t i = 0; i < cells.offsets.count; i++)
        estimates[i] = prediction_estimate(&predictions, job->type, i) + (job->type == TARGET_CLASSES);
    bool ok = cells_write(&job->to, 0, tile, cells.offsets, estimates, 1, err);
    for (size_t layer = 1; ok && layer < job->to.layers.count; layer++)
        ok = cells_write(&job->to, layer, tile, cells.offsets, predictions.values.values + layer - 1,
                         predictions.values.columns, err);
    return ok;
}

static bool project(Projection *job, const Fitted *fitted)
{
    job->fitted = fitted;
    return parallel_for(raster_tile_count(&job->to.raster), predict_tile, job, job->err);
}

static void project_refit(void *context, const Refit *refit, const Fitted *fitted)
{
    Projection *job = context;
    job->ok = fitted ? project(job, fitted) : fail(job->err, "%s", refit->failure);
}

static bool project_fold(const StageCall *call, const OpenModel *open, Projection *job, Error *err)
{
    const Options *opt = call->options;
    const Split *split = input_split(call, opt->split, err);
    Validation validation;
    if (!split || !training_validation(call->arena, &open->set, split, &validation, err))
        return false;
    if ((size_t)opt->fold > validation.folds.count)
        return fail(err, "'fold' is %ld, but " ROLE("split") " has %zu", opt->fold, validation.folds.count);
    const Fold *fold = &validation.folds.items[opt->fold - 1];
    const Matrix *x = &open->set.examples.x;
    const Rows rows = fold_training(call->arena, fold, x->rows);
    const Matrix training = matrix_take_rows(call->arena, x, rows.items, rows.count);
    job->extrapolation = extrapolation_new(call->arena, &training, raster_tile_count(&job->to.raster));
    model_note_refitting(open, (Folds){fold, 1}, call->notes);
    method_refit(&open->method, &(Refits){.examples = &open->set.examples,
                                          .folds = {fold, 1},
                                          .first_number = (size_t)opt->fold - 1,
                                          .wants_fitted = true,
                                          .deliver = project_refit,
                                          .context = job});
    return job->ok || fail_within(err, "fold %s", validation.fold_labels.items[opt->fold - 1]);
}

static Grid empty_prediction(const StageCall *call, const Model *model, const Raster *raster)
{
    const Options *opt = call->options;
    Grid grid = grid_new(call, raster);
    if (model->formula.type != TARGET_CLASSES) {
        grid_add_layer(call->arena, &grid, "estimate");
        return grid;
    }
    grid_add_categories(call->arena, &grid, "estimate", model->classes);
    for (size_t i = 0; opt->probabilities && i < model->classes.count; i++)
        grid_add_layer(call->arena, &grid, text_format(call->arena, "p_%s", model->classes.items[i]));
    return grid;
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    const Grid *grid = input_grid(call, opt->data, err);
    Projection job = {.err = err};
    OpenModel open;
    if (!grid || !model_open(call, opt->model, &open, err) ||
        !model_cells(call->arena, &open, grid, call->notes, &job.from, err))
        return false;
    const Formula *formula = &open.model->formula;
    job.type = formula->type;
    job.to = empty_prediction(call, open.model, &grid->raster);
    if (!opt->split.given)
        job.extrapolation =
            extrapolation_new(call->arena, &open.set.examples.x, raster_tile_count(&grid->raster));
    if (!(opt->split.given ? project_fold(call, &open, &job, err) : project(&job, &open.model->fitted)))
        return false;
    if (extrapolation_cells(job.extrapolation) == 0)
        return cells_fail_incomplete(call->arena, NAME_OF_DATA, job.from.predictors.names, err);
    extrapolation_report(call, job.extrapolation, job.from.predictors.names);
    stage_yield(call, &job.to);
    const bool presence = job.type == TARGET_PRESENCE;
    return map_add(call, &job.to,
                   &(Map){.name = "estimate",
                          .title = text_format(call->arena, "Predicted " NAMED, formula->target),
                          .colour_label = presence ? "Suitability" : formula->target,
                          .layers = {WORDS("estimate"), 1},
                          .high = presence},
                   err);
}

const StageType predict_grid_stage = {
    .spec = {.name = "predict",
             .summary = "Applies a model to every cell that has all of its predictors.",
             .details =
                 "The layer `estimate` holds the suitability from 0 to 1, the quantity or the class. Layers "
                 "are matched to predictors by name, and the samples' longitude and latitude, if they are "
                 "predictors, to the cells' centres. The work is done tile by tile, so memory does not grow "
                 "with the grid. Where most cells lie outside a predictor's training range there is a "
                 "warning, since the units may differ; `mess` maps lesser extrapolation.",
             .methods = "The model{model} was projected onto the grid {data:name}[fold:, as refitted without "
                        "fold {fold}].",
             .params = params,
             .options_size = sizeof(Options),
             .check = check},
    .form = {"data", &grid_kind},
    .yields = &grid_kind,
    .tables = tables,
    .run = run,
};
