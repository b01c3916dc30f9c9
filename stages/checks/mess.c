#include "engine/base/pool.h"
#include "stages/checks/verdict.h"
#include "stages/figures/map.h"
#include "stages/learners/model_cells.h"
#include "stages/numerics/similarity.h"

typedef struct {
    Input model, data;
    double warn_above, fail_above;
} Options;

#define PARAMS_MESS(kind, what) \
    {PARAM_INPUT(Options, model), .required = true, .kinds = KINDS(&model_kind), \
     .help = "The model, whose training samples are the reference."}, \
        {PARAM_INPUT(Options, data), .required = true, .kinds = KINDS(&(kind)), .help = (what)}, \
        {PARAM_REAL(Options, warn_above), .fallback = "0.1", .min = 0, .max = 1, \
         .help = "The share outside the training range that gives a warning."}, \
    { \
        PARAM_REAL(Options, fail_above), .fallback = "0.5", .min = 0, .max = 1, \
                                         .help = "The share that fails." \
    }

static const Param sample_params[] = {PARAMS_MESS(dataset_kind, "The samples to be predicted."), {0}};
static const Param grid_params[] = {PARAMS_MESS(grid_kind, "The grid to be predicted."), {0}};

#define PREDICTORS_TABLE \
    { \
        "predictors", TABLE_DETAIL, \
            "Each `predictor`, and the `percent` that is outside the training range with it as the least " \
            "similar." \
    }

static const TableSpec sample_tables[] = {
    VERDICT_TABLE,
    {"similarity", TABLE_DETAIL, "Each `sample`: its `mess`, and the predictor that is `least_similar`."},
    PREDICTORS_TABLE,
    {0}};
static const TableSpec grid_tables[] = {VERDICT_TABLE, PREDICTORS_TABLE, {0}};

typedef struct {
    Names predictors;
    Sorted *values;
    bool *two_valued;
} Reference;

/* `predictors` may go on past those of the examples, with categories that none of them has. */
static Reference reference_of(Arena *arena, const Examples *examples, Names predictors)
{
    static const double never = 0;
    const Matrix *x = &examples->x;
    const Reference reference = {predictors, NEW(arena, Sorted, predictors.count),
                                 NEW(arena, bool, predictors.count)};
    for (size_t i = x->columns; i < predictors.count; i++)
        reference.values[i] = (Sorted){&never, 1};
    for (size_t i = 0; i < x->columns; i++) {
        const Sorted sorted = reference.values[i] = sorted_values(arena, x->values + i, x->rows, x->columns);
        size_t changes = 0;
        for (size_t row = 1; row < sorted.count; row++)
            changes += sorted.values[row] != sorted.values[row - 1];
        reference.two_valued[i] = changes == 1;
    }
    return reference;
}

/* A category that training saw is familiar, though as 0 or 1 it lies at an end of the range. */
static double least_similarity(const Reference *reference, const double *sample, size_t *predictor)
{
    double least = INFINITY;
    for (size_t i = 0; i < reference->predictors.count; i++) {
        double similarity = similarity_to(reference->values[i], sample[i]);
        similarity = reference->two_valued[i] && similarity >= 0 ? 100 : similarity;
        *predictor = similarity < least ? i : *predictor;
        least = similarity < least ? similarity : least;
    }
    return least;
}

/* `tally` has the weight outside for each predictor, and then the weight inside. */
static void score_rows(const Reference *reference, const Matrix *x, const double *weights, double *mess,
                       double *least_similar, double *tally)
{
    for (size_t row = 0; row < x->rows; row++) {
        size_t predictor = 0;
        mess[row] = least_similarity(reference, matrix_row(x, row), &predictor);
        least_similar[row] = (double)predictor + 1;
        tally[mess[row] < 0 ? predictor : x->columns] += weights ? weights[row] : 1;
    }
}

static void judge(const StageCall *call, Names predictors, const double *tally, const char *whole)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    double outside = 0;
    size_t worst = 0;
    for (size_t i = 0; i < predictors.count; i++) {
        outside += tally[i];
        worst = tally[i] > tally[worst] ? i : worst;
    }
    const double total = outside + tally[predictors.count], share = outside / total;
    Table table = {.rows = predictors.count};
    table_add(arena, &table, (Column){.name = "predictor", .texts = predictors.items});
    double *percent = table_add_numbers(arena, &table, "percent");
    for (size_t i = 0; i < predictors.count; i++)
        percent[i] = 100 * tally[i] / total;
    const char *message =
        outside == 0
            ? text_format(arena, "All of %s lies within the training range of every predictor.", whole)
            : text_format(arena,
                          "%.1f%% of %s lies outside the training range of some predictor, most often %s. "
                          "There the model extrapolates, and its held-out score says nothing.",
                          100 * share, whole, predictors.items[worst]);
    verdicts_write(
        call, &(Verdict){"mess", verdict_above(share, opt->warn_above, opt->fail_above), share, message}, 1);
    stage_table(call, "predictors", &table);
}

static bool run_on_samples(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const Dataset *data = input_dataset(call, opt->data, err);
    OpenModel open;
    ModelQueries queries;
    if (!data || !model_open(call, opt->model, &open, err))
        return false;
    if (model_takes_shares(open.model))
        return verdict_skip(call, "mess",
                            "The predictors are abundances, for which `analogues` is the test.");
    if (!model_queries(arena, open.model, data, call->notes, &queries, err))
        return false;
    const Reference reference = reference_of(arena, &open.set.examples, open.set.examples.predictors);
    Table table = {.rows = queries.rows.count};
    table_add(arena, &table,
              column_take(arena, &(Column){.name = "sample", .texts = data->ids.names.items}, queries.rows));
    double *codes = NEW(arena, double, table.rows),
           *tally = NEW(arena, double, reference.predictors.count + 1);
    score_rows(&reference, &queries.queries.x, NULL, table_add_numbers(arena, &table, "mess"), codes, tally);
    const char **names = table_add_texts(arena, &table, "least_similar");
    for (size_t i = 0; i < table.rows; i++)
        names[i] = reference.predictors.items[(size_t)codes[i] - 1];
    judge(call, reference.predictors, tally, "the set of samples");
    stage_table(call, "similarity", &table);
    return true;
}

typedef struct {
    const Grid *from;
    CellPredictors predictors;
    Reference reference;
    Grid to;
    Matrix tallies; /* a row for each tile */
} Surface;

static bool score_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Surface *job = context;
    const Tile tile = raster_tile(&job->from->raster, index);
    const double *areas = raster_areas(scratch, &job->from->raster, tile, err);
    CompleteCells cells;
    if (!areas || !cells_complete(scratch, job->from, &job->predictors, tile, &cells, err))
        return false;
    double *mess = NEW_UNSET(scratch, double, cells.offsets.count),
           *codes = NEW_UNSET(scratch, double, cells.offsets.count);
    score_rows(&job->reference, &cells.values,
               column_take(scratch, &(Column){.numbers = areas}, cells.offsets).numbers, mess, codes,
               matrix_row(&job->tallies, index));
    return cells_write(&job->to, 0, tile, cells.offsets, mess, 1, err) &&
           cells_write(&job->to, 1, tile, cells.offsets, codes, 1, err);
}

static Names with_unseen(Arena *arena, const ModelCells *cells)
{
    const Names own = cells->predictors.names;
    const char **all = NEW(arena, const char *, own.count + cells->unseen.count);
    size_t count = 0;
    for (; count < own.count; count++)
        all[count] = own.items[count];
    for (size_t i = 0; i < cells->unseen.count; i++)
        if (names_find(own, cells->unseen.items[i]) == NOT_FOUND)
            all[count++] = cells->unseen.items[i];
    return (Names){all, count};
}

static bool run_on_grid(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const Grid *grid = input_grid(call, opt->data, err);
    OpenModel open;
    ModelCells cells;
    if (!grid || !model_open(call, opt->model, &open, err) ||
        !model_cells(arena, &open, grid, call->notes, &cells, err))
        return false;
    const Names predictors = with_unseen(arena, &cells);
    Surface job = {.from = &cells.grid, .reference = reference_of(arena, &open.set.examples, predictors)};
    if (!cell_predictors_find(arena, job.from, NAME_OF_DATA, predictors, &job.predictors, err))
        return false;
    job.tallies = matrix_zeroed(arena, raster_tile_count(&job.from->raster), predictors.count + 1);
    job.to = grid_new(call, &job.from->raster);
    grid_add_layer(arena, &job.to, "mess");
    grid_add_categories(arena, &job.to, "least_similar", predictors);
    if (!parallel_for(job.tallies.rows, score_tile, &job, err))
        return false;
    if (grid_layer_summary(&job.to, 0).cells == 0)
        return cells_fail_incomplete(arena, NAME_OF_DATA, cells.predictors.names, err);
    judge(call, predictors, matrix_column_sums(arena, &job.tallies), "the area");
    stage_yield(call, &job.to);
    return map_add(
        call, &job.to,
        &(Map){.name = "mess",
               .title = "Similarity to the training samples",
               .caption = "Below 0 (red), some predictor is outside the range that the model was trained on.",
               .colour_label = "MESS",
               .layers = {WORDS("mess"), 1},
               .diverging = true,
               .reversed = true},
        err);
}

const StageType mess_stage = {
    .spec = {.name = "mess",
             .summary = "Shows where a model would extrapolate, predictor by predictor.",
             .details =
                 "The multivariate environmental similarity surface of Elith, Kearney & Phillips (2010). For "
                 "each predictor, similarity is 100 at the training median and 0 at either end of the "
                 "training range, and negative beyond, in percent of that range. A place scores as its least "
                 "similar predictor. It cannot see a new combination of familiar values.",
             .methods = "Extrapolation by the model{model} to the samples {data:name} was measured by "
                        "multivariate environmental similarity (@elith2010).",
             .params = sample_params,
             .options_size = sizeof(Options)},
    .tables = sample_tables,
    .run = run_on_samples,
};

const StageType mess_grid_stage = {
    .spec = {.name = "mess",
             .summary = "Maps it, in the layers `mess` and `least_similar`, and judges by area. A category "
                        "that no training sample had scores -100.",
             .methods = "Extrapolation by the model{model} over the grid {data:name} was mapped as a "
                        "multivariate environmental similarity surface (@elith2010).",
             .params = grid_params,
             .options_size = sizeof(Options)},
    .form = {"data", &grid_kind},
    .yields = &grid_kind,
    .tables = grid_tables,
    .run = run_on_grid,
};
