#include "stages/learners/model_cells.h"

#include "engine/base/pool.h"
#include "stages/data/coordinates.h"

typedef struct {
    const Grid *grid;
    size_t land; /* the layer whose cells get a coordinate */
    ColumnRole role;
    bool eastings; /* longitudes run from 0 to 360 */
} Locating;

static bool locate_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Locating *job = context;
    const Tile tile = raster_tile(&job->grid->raster, index);
    double *lon = NEW_UNSET(scratch, double, tile.cells), *lat = NEW_UNSET(scratch, double, tile.cells),
           *values = NEW_UNSET(scratch, double, tile.cells);
    if (!grid_read(job->grid, job->land, tile, values, err) ||
        !raster_centres(&job->grid->raster, tile.first_cell, NULL, tile.cells, lon, lat, err))
        return false;
    if (job->eastings)
        longitudes_make_eastings(lon, tile.cells);
    for (size_t i = 0; i < tile.cells; i++)
        if (!isnan(values[i]))
            values[i] = job->role == ROLE_LON ? lon[i] : lat[i];
    return grid_write(job->grid, job->grid->layers.count - 1, tile, values, err);
}

/* Adds a layer for each coordinate that is a predictor, written as the training samples wrote it. */
static bool add_coordinates(Arena *arena, const Dataset *training, Names predictors, Grid *grid, Error *err)
{
    const Names layers = grid_layer_names(arena, grid);
    Locating job = {.grid = grid};
    for (size_t i = layers.count; i-- > 0;)
        job.land = names_find(predictors, layers.items[i]) == NOT_FOUND ? job.land : i;
    for (job.role = ROLE_LON; job.role <= ROLE_LAT; job.role++) {
        const char *name = training->roles[job.role];
        if (!name || names_find(predictors, name) == NOT_FOUND || names_find(layers, name) != NOT_FOUND)
            continue;
        job.eastings = longitudes_are_eastings(dataset_role(training, job.role), training->ids.names.count);
        grid_add_layer(arena, grid, name);
        if (!parallel_for(raster_tile_count(&grid->raster), locate_tile, &job, err))
            return false;
    }
    return true;
}

static bool uses_layer(const CellPredictors *predictors, size_t layer)
{
    for (size_t i = 0; i < predictors->names.count; i++)
        if (predictors->items[i].layer == layer)
            return true;
    return false;
}

static bool any_sample_has(Arena *arena, const Dataset *training, const char *category)
{
    const double *marks;
    if (!dataset_numbers(arena, training, category, &marks, &(Error){0}))
        return false;
    for (size_t row = 0; row < training->ids.names.count; row++)
        if (marks[row] > 0)
            return true;
    return false;
}

static bool find_unseen(Arena *arena, const Dataset *training, ModelCells *cells, Error *err)
{
    const CellPredictors all = cell_predictors_all(arena, &cells->grid);
    size_t *counts = NEW(arena, size_t, cells->grid.layers.count);
    NameVector unseen = {0};
    for (size_t i = 0; i < all.names.count; i++) {
        const size_t layer = all.items[i].layer;
        if (!all.items[i].indicator || !uses_layer(&cells->predictors, layer) ||
            any_sample_has(arena, training, all.names.items[i]))
            continue;
        PUSH(arena, &unseen, all.names.items[i]);
        const GridLayer *own = &cells->grid.layers.items[layer];
        if (++counts[layer] == own->labels.count)
            return fail(err,
                        NAME_OF_MODEL " was trained on none of the categories of '%s' in " NAME_OF_DATA
                                      " (%s); give that layer the same 'labels' as in training",
                        own->name, names_join(arena, own->labels, 6));
    }
    cells->unseen = NAMES_OF(unseen);
    return true;
}

bool model_cells(Arena *arena, const OpenModel *open, const Grid *grid, Notes *notes, ModelCells *out,
                 Error *err)
{
    const Model *model = open->model;
    if (model_takes_shares(model))
        return fail(err,
                    NAME_OF_MODEL " was trained on abundances (%s), which a grid does not hold; if its "
                                  "predictors are measurements, set 'units: other' where they are read",
                    units_names[model->units]);
    *out = (ModelCells){.grid = {.raster = grid->raster, .store = grid->store}};
    for (size_t i = 0; i < grid->layers.count; i++)
        PUSH(arena, &out->grid.layers, grid->layers.items[i]);
    const Names predictors = formula_predictors(arena, &model->formula);
    if (!add_coordinates(arena, &open->set.data, predictors, &out->grid, err))
        return false;
    if (!cell_predictors_find(arena, &out->grid, NAME_OF_DATA, predictors, &out->predictors, err))
        return fail_within(err, "a predictor of " NAME_OF_MODEL " is missing");
    if (!find_unseen(arena, &open->set.data, out, err))
        return false;
    if (out->unseen.count > 0)
        note_warning(
            notes, "No training sample had %s, so the model is guessing on those cells of " NAME_OF_DATA ".",
            names_join(arena, out->unseen, 10));
    return true;
}
