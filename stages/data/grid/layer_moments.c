#include "stages/data/grid/layer_moments.h"

#include "engine/base/pool.h"

bool numeric_layers(Arena *arena, const Grid *grid, const char *grid_name, CellPredictors *out, Error *err)
{
    NameVector names = {0};
    for (size_t i = 0; i < grid->layers.count; i++)
        if (!layer_is_categorical(&grid->layers.items[i]))
            PUSH(arena, &names, grid->layers.items[i].name);
    if (names.count == 0)
        return fail(err, "%s has only layers of categories", grid_name);
    return cell_predictors_find(arena, grid, grid_name, NAMES_OF(names), out, err);
}

typedef struct {
    const Grid *grid;
    const CellPredictors *layers;
    bool crossed;
    LayerMoments *parts;
    size_t first_tile;
} Summing;

static bool sum_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Summing *job = context;
    CompleteCells cells;
    if (!cells_complete(scratch, job->grid, job->layers,
                        raster_tile(&job->grid->raster, job->first_tile + index), &cells, err))
        return false;
    const Matrix by_layer = matrix_transposed(scratch, &cells.values);
    const size_t count = by_layer.columns;
    LayerMoments *part = &job->parts[index];
    part->count = (double)count;
    for (size_t i = 0; count > 0 && i < by_layer.rows; i++) {
        /* As offsets from the first, so that a constant layer has exactly no spread. */
        double *values = matrix_row(&by_layer, i), offsets = 0;
        for (size_t cell = 0; cell < count; cell++)
            offsets += values[cell] - values[0];
        const double mean = part->means[i] = values[0] + offsets / part->count;
        for (size_t cell = 0; cell < count; cell++)
            values[cell] -= mean;
        for (size_t j = job->crossed ? 0 : i; j <= i; j++)
            matrix_row(&part->products, i)[j] = matrix_row(&part->products, j)[i] =
                vector_dot(values, matrix_row(&by_layer, j), count);
    }
    return true;
}

static void merge(LayerMoments *all, const LayerMoments *part)
{
    const size_t size = all->products.rows;
    const double share = part->count / (all->count + part->count);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            matrix_row(&all->products, i)[j] +=
                matrix_row(&part->products, i)[j] +
                (part->means[i] - all->means[i]) * (part->means[j] - all->means[j]) * (all->count * share);
    for (size_t i = 0; i < size; i++)
        all->means[i] += (part->means[i] - all->means[i]) * share;
    all->count += part->count;
}

static LayerMoments moments_new(Arena *arena, size_t layers)
{
    return (LayerMoments){0, NEW(arena, double, layers), matrix_zeroed(arena, layers, layers)};
}

bool layer_moments(Arena *arena, const Grid *grid, const char *grid_name, const CellPredictors *layers,
                   bool crossed, LayerMoments *out, Error *err)
{
    enum { WAVE = 64 }; /* tiles whose sums are held at once */
    const size_t tiles = raster_tile_count(&grid->raster);
    LayerMoments parts[WAVE];
    for (size_t i = 0; i < WAVE && i < tiles; i++)
        parts[i] = moments_new(arena, layers->names.count);
    *out = moments_new(arena, layers->names.count);
    for (size_t first = 0; first < tiles; first += WAVE) {
        const size_t count = tiles - first < WAVE ? tiles - first : WAVE;
        if (!parallel_for(count, sum_tile, &(Summing){grid, layers, crossed, parts, first}, err))
            return false;
        for (size_t i = 0; i < count; i++)
            if (parts[i].count > 0)
                merge(out, &parts[i]);
    }
    return out->count >= 2 || fail(err, "fewer than two cells of %s have data in every layer", grid_name);
}

const double *layer_deviations(const StageCall *call, const LayerMoments *moments, Names names, double spent)
{
    double *deviations = NEW(call->arena, double, names.count);
    for (size_t i = 0; i < names.count; i++) {
        const double squares = matrix_row(&moments->products, i)[i];
        deviations[i] = squares > 0 ? sqrt(squares / (moments->count - spent)) : 1;
        if (!(squares > 0))
            note_warning(call->notes, "'%s' is the same in every cell, so it was only centred.",
                         names.items[i]);
    }
    return deviations;
}

typedef struct {
    const Grid *grid, *out;
    const CellPredictors *layers;
    CellMap map;
    const void *context;
} Mapping;

static bool map_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Mapping *job = context;
    const Tile tile = raster_tile(&job->grid->raster, index);
    CompleteCells cells;
    if (!cells_complete(scratch, job->grid, job->layers, tile, &cells, err))
        return false;
    if (cells.offsets.count == 0)
        return true;
    const Matrix mapped = job->map(scratch, job->context, &cells.values);
    for (size_t i = 0; i < mapped.columns; i++)
        if (!cells_write(job->out, i, tile, cells.offsets, mapped.values + i, mapped.columns, err))
            return false;
    return true;
}

bool cells_map(const Grid *grid, const CellPredictors *layers, CellMap map, const void *context,
               const Grid *out, Error *err)
{
    return parallel_for(raster_tile_count(&grid->raster), map_tile,
                        &(Mapping){grid, out, layers, map, context}, err);
}
