/* Two stages that centre and scale layers: `standardize`, and `ordinate` on a grid, which goes on to rotate
 * them. */
#include "stages/data/grid/layer_moments.h"
#include "stages/grids/layers.h"
#include "stages/numerics/pca.h"

enum { DIVIDE_BY_N, DIVIDE_BY_N_LESS_1 };

typedef struct {
    Input data, reference;
    int divisor, method;
    long axes;
    bool standardize;
} Options;

#define PARAMS_GRIDS \
    {PARAM_GRID(Options, data), .required = true, .help = "The layers."}, \
    { \
        PARAM_GRID(Options, reference), \
            .help = \
                "A grid with the same layers from which to take the scaling, as the present for a future." \
    }

static const Param standardize_params[] = {
    PARAMS_GRIDS,
    {PARAM_CHOICE(Options, divisor), .fallback = "n", .choices = WORDS("n", "n-1"),
     .help = "Of the variance: `n` as in scikit-learn, or `n-1` as in R."},
    {0},
};

static const Param ordinate_params[] = {
    PARAMS_GRIDS,
    {PARAM_CHOICE(Options, method), .fallback = "pca", .choices = WORDS("pca"),
     .help = "Principal components."},
    {PARAM_INT(Options, axes), .fallback = "4", .min = 1, .max = 1000,
     .help = "The most components to keep."},
    {PARAM_BOOL(Options, standardize), .fallback = "true",
     .help = "Give every layer a variance of 1 first, as layers in different units need."},
    {0},
};

typedef struct {
    const Grid *grid;
    CellPredictors layers; /* in that grid */
    LayerMoments moments;  /* of the reference */
    const double *deviations;
    Pca pca;
} Scaling;

static bool measure(const StageCall *call, bool crossed, Scaling *out, Error *err)
{
    const Options *opt = call->options;
    const char *name = opt->reference.given ? ROLE("reference") : NAME_OF_DATA;
    *out = (Scaling){.grid = input_grid(call, opt->data, err)};
    const Grid *reference =
        out->grid && opt->reference.given ? input_grid(call, opt->reference, err) : out->grid;
    CellPredictors layers;
    return reference && numeric_layers(call->arena, reference, name, &layers, err) &&
           cell_predictors_find(call->arena, out->grid, NAME_OF_DATA, layers.names, &out->layers, err) &&
           layer_moments(call->arena, reference, name, &layers, crossed, &out->moments, err);
}

static Table scaling_table(Arena *arena, const Scaling *scaling)
{
    Table table = {.rows = scaling->layers.names.count};
    table_add(arena, &table, (Column){.name = "layer", .texts = scaling->layers.names.items});
    table_add(arena, &table, (Column){.name = "mean", .numbers = scaling->moments.means});
    table_add(arena, &table, (Column){.name = "sd", .numbers = scaling->deviations});
    return table;
}

static Matrix scale_cells(Arena *scratch, const void *context, const Matrix *values)
{
    const Scaling *scaling = context;
    for (size_t row = 0; row < values->rows; row++)
        for (size_t i = 0; i < values->columns; i++)
            matrix_row(values, row)[i] =
                (matrix_row(values, row)[i] - scaling->moments.means[i]) / scaling->deviations[i];
    return scaling->pca.means ? pca_project(scratch, &scaling->pca, values) : *values;
}

/* `out` has the new layers, empty. */
static bool yield_scaled(const StageCall *call, const Scaling *scaling, Grid *out, Error *err)
{
    if (!cells_map(scaling->grid, &scaling->layers, scale_cells, scaling, out, err))
        return false;
    const size_t cells = grid_layer_summary(out, 0).cells;
    if (cells == 0)
        return cells_fail_incomplete(call->arena, NAME_OF_DATA, scaling->layers.names, err);
    for (size_t i = 0; i < scaling->grid->layers.count; i++) {
        const GridLayer *layer = &scaling->grid->layers.items[i];
        if (names_find(scaling->layers.names, layer->name) != NOT_FOUND) {
            if (grid_layer_summary(scaling->grid, i).cells > cells)
                note(call->notes, "Only the %zu cells that have every layer were kept.", cells);
        } else if (layer_is_categorical(layer) &&
                   names_find(grid_layer_names(call->arena, out), layer->name) == NOT_FOUND) {
            PUSH(call->arena, &out->layers, *layer);
        } else {
            note_warning(call->notes, "Left out '%s', which has no part in the scaling.", layer->name);
        }
    }
    stage_yield(call, out);
    return true;
}

static bool run_standardize(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Scaling scaling;
    if (!measure(call, false, &scaling, err))
        return false;
    const Names names = scaling.layers.names;
    scaling.deviations = layer_deviations(call, &scaling.moments, names, opt->divisor == DIVIDE_BY_N_LESS_1);
    const Table table = scaling_table(call->arena, &scaling);
    stage_table(call, "scaling", &table);
    Grid out = grid_new(call, &scaling.grid->raster);
    for (size_t i = 0; i < names.count; i++)
        grid_add_layer(call->arena, &out, names.items[i]);
    return yield_scaled(call, &scaling, &out, err);
}

static void report_axes(const StageCall *call, const Scaling *scaling, Names names)
{
    Arena *arena = call->arena;
    const Pca *pca = &scaling->pca;
    Table axes = {.rows = names.count}, loadings = scaling_table(arena, scaling);
    table_add(arena, &axes, (Column){.name = "axis", .texts = names.items});
    table_add(arena, &axes, (Column){.name = "eigenvalue", .numbers = pca->variances});
    double *percent = table_add_numbers(arena, &axes, "percent"),
           *cumulative = table_add_numbers(arena, &axes, "cumulative");
    for (size_t i = 0; i < names.count; i++) {
        percent[i] = 100 * pca->variances[i] / pca->total_variance;
        cumulative[i] = percent[i] + (i ? cumulative[i - 1] : 0);
        table_add(arena, &loadings, (Column){.name = names.items[i], .numbers = matrix_row(&pca->axes, i)});
    }
    stage_table(call, "axes", &axes);
    stage_table(call, "loadings", &loadings);
}

static bool run_ordinate(const StageCall *call, Error *err)
{
    Arena *arena = call->arena;
    const Options *opt = call->options;
    Scaling scaling;
    if (!measure(call, true, &scaling, err))
        return false;
    const size_t size = scaling.layers.names.count;
    double *ones = NEW(arena, double, size);
    for (size_t i = 0; i < size; i++)
        ones[i] = 1;
    scaling.deviations =
        opt->standardize ? layer_deviations(call, &scaling.moments, scaling.layers.names, 1) : ones;
    const Matrix covariance = matrix_copy(arena, &scaling.moments.products);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            matrix_row(&covariance, i)[j] /=
                scaling.deviations[i] * scaling.deviations[j] * (scaling.moments.count - 1);
    if (!pca_of_covariance(arena, &covariance, NEW(arena, double, size), (size_t)opt->axes, &scaling.pca,
                           err))
        return false;
    if (scaling.pca.axes.rows == 0)
        return fail(err, "every cell has the same values, so there are no components");
    if (scaling.pca.axes.rows < (size_t)opt->axes)
        note(call->notes, "The layers have only %zu component%s.", scaling.pca.axes.rows,
             plural(scaling.pca.axes.rows));
    Grid out = grid_new(call, &scaling.grid->raster);
    for (size_t i = 0; i < scaling.pca.axes.rows; i++)
        grid_add_layer(arena, &out, text_format(arena, "PC%zu", i + 1));
    report_axes(call, &scaling, grid_layer_names(arena, &out));
    return yield_scaled(call, &scaling, &out, err);
}

#define CELLS_HELP \
    "Only cells that have every layer of numbers take part and are kept, and each counts alike, whatever " \
    "its area. Layers of categories pass through unchanged."

const StageType standardize_stage = {
    .spec = {.name = "standardize",
             .summary = "Gives each layer of a grid a mean of 0 and a standard deviation of 1.",
             .details = CELLS_HELP,
             .methods =
                 "Each layer of the grid{data} was centred and scaled by [reference:the mean and standard "
                 "deviation of that layer in {reference:name}|:its mean and standard deviation].",
             .params = standardize_params,
             .options_size = sizeof(Options)},
    .yields = &grid_kind,
    .tables =
        (const TableSpec[]){
            {"scaling", TABLE_HEADLINE, "Each `layer`: its `mean` and `sd` in its own units."}, {0}},
    .run = run_standardize,
};

const StageType ordinate_grid_stage = {
    .spec = {.name = "ordinate",
             .summary = "Replaces the layers of a grid by their principal components, `PC1` and onwards.",
             .details =
                 CELLS_HELP " Variances divide by n - 1, and a component's largest loading is positive.",
             .methods = "The [standardize:standardised ]layers of the grid{data} were reduced to at most "
                        "{axes:#principal component}[reference:, as defined on {reference:name}].",
             .params = ordinate_params,
             .options_size = sizeof(Options)},
    .form = {"data", &grid_kind},
    .yields = &grid_kind,
    .tables =
        (const TableSpec[]){
            {"axes", TABLE_HEADLINE,
             "Each `axis`: its `eigenvalue`, its `percent` of the variance, and that `cumulative`."},
            {"loadings", TABLE_DETAIL,
             "Each `layer`: the `mean` taken off, the `sd` divided by, and its weight in each axis."},
            {0}},
    .run = run_ordinate,
};
