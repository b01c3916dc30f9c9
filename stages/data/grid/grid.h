/* A grid: named layers on one raster. The value holds only hashes. Each tile of each layer is an object of
 * its own in the cache, so memory does not grow with a grid, and grids share the layers that they have in
 * common.
 *
 *     Grid grid = grid_new(call, &raster);
 *     grid_add_layer(call->arena, &grid, "bio1");
 *     ... in a parallel_for() over raster_tile_count(): grid_write(&grid, 0, tile, values, err)
 *     stage_yield(call, &grid);
 */
#pragma once

#include "engine/stage/stage.h"
#include "stages/data/grid/raster.h"

/* Of the cells that have a value. */
typedef struct {
    size_t cells;
    double least, greatest, sum; /* the first two are NAN without cells */
} CellSummary;

typedef struct {
    Hash object; /* none if no cell has a value */
    CellSummary summary;
    bool needs_doubles; /* single precision would lose something */
} StoredTile;

typedef struct {
    const char *name; /* unique in its grid */
    /* For a layer of categories, the values that cells may hold, ascending, and a unique label for each. */
    const double *codes;
    Names labels;
    StoredTile *tiles;
} GridLayer;

typedef struct {
    Raster raster;
    VECTOR(GridLayer) layers;
    Store *store;
} Grid;

extern const ValueKind grid_kind;

static inline const Grid *input_grid(const StageCall *call, Input input, Error *err)
{
    return stage_input(call, input, err);
}

static inline bool layer_is_categorical(const GridLayer *layer)
{
    return layer->codes != NULL;
}

/* Without layers. To share a layer of another grid on the same raster, PUSH a copy of it. */
Grid grid_new(const StageCall *call, const Raster *raster);
/* A layer in which no cell has a value yet. The pointer is good until the next is added. */
GridLayer *grid_add_layer(Arena *arena, Grid *grid, const char *name);
/* The same for categories, whose codes count from 1. */
GridLayer *grid_add_categories(Arena *arena, Grid *grid, const char *name, Names labels);
/* Stores a tile's values, in which NAN is no data; an infinite value becomes that. Threads may write
 * different tiles or layers at once. */
bool grid_write(const Grid *grid, size_t layer, Tile tile, const double *values, Error *err);
/* The same for a whole layer that is in memory, on all threads. */
bool grid_write_layer(const Grid *grid, size_t layer, const double *values, Error *err);

/* Fills `tile.cells` values. Any thread may read. */
bool grid_read(const Grid *grid, size_t layer, Tile tile, double *values, Error *err);
/* Any rows, up to the whole layer; NULL on failure. */
double *grid_read_rows(Arena *arena, const Grid *grid, size_t layer, size_t first_row, size_t rows,
                       Error *err);

Names grid_layer_names(Arena *arena, const Grid *grid);
/* Fails with the nearest name; `grid_name` is what the message calls the grid, such as ROLE("grid"). */
bool grid_find_layer(const Grid *grid, const char *grid_name, const char *name, size_t *layer, Error *err);
/* Reads no tile. */
CellSummary grid_layer_summary(const Grid *grid, size_t layer);
/* Of several layers that follow one another, together. */
CellSummary grid_layers_summary(const Grid *grid, size_t first, size_t count);
/* A code's position among a layer's categories, or NOT_FOUND. */
size_t layer_find_code(const GridLayer *layer, double code);
/* Values of a layer as a column with its name: the numbers, or for categories their labels. */
Column layer_column(Arena *arena, const GridLayer *layer, const double *values, size_t count);
