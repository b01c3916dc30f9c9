#include "stages/data/grid/cells.h"

#include "engine/base/pool.h"
#include "stages/data/grid/packed_tile.h"

#include <string.h>

CellPredictors cell_predictors_all(Arena *arena, const Grid *grid)
{
    NameVector names = {0};
    VECTOR(CellPredictor) items = {0};
    for (size_t i = 0; i < grid->layers.count; i++) {
        const GridLayer *layer = &grid->layers.items[i];
        if (!layer_is_categorical(layer)) {
            PUSH(arena, &names, layer->name);
            PUSH(arena, &items, (CellPredictor){.layer = i});
        }
        for (size_t j = 0; j < layer->labels.count; j++) {
            PUSH(arena, &names, text_format(arena, "%s=%s", layer->name, layer->labels.items[j]));
            PUSH(arena, &items, (CellPredictor){i, true, layer->codes[j]});
        }
    }
    return (CellPredictors){NAMES_OF(names), items.items};
}

CellPredictors cell_predictors_plain(Arena *arena, const Grid *grid)
{
    CellPredictor *items = NEW(arena, CellPredictor, grid->layers.count);
    for (size_t i = 0; i < grid->layers.count; i++)
        items[i].layer = i;
    return (CellPredictors){grid_layer_names(arena, grid), items};
}

static bool find_predictor(const Grid *grid, const char *grid_name, const char *name, CellPredictor *out,
                           Error *err)
{
    *out = (CellPredictor){0};
    const bool is_layer = grid_find_layer(grid, grid_name, name, &out->layer, err);
    for (size_t i = 0; !is_layer && i < grid->layers.count; i++) {
        const GridLayer *layer = &grid->layers.items[i];
        if (!text_starts_with(name, layer->name) || name[strlen(layer->name)] != '=')
            continue;
        if (!layer_is_categorical(layer))
            return fail(err,
                        "'%s' is wanted as categories, but in %s it holds numbers; declare it alike in both, "
                        "with 'categorical' or 'labels'",
                        layer->name, grid_name);
        const size_t category = names_find(layer->labels, name + strlen(layer->name) + 1);
        *out = (CellPredictor){i, true, category == NOT_FOUND ? (double)NAN : layer->codes[category]};
        return true;
    }
    if (!is_layer)
        return false;
    return !layer_is_categorical(&grid->layers.items[out->layer]) ||
           fail(err, "'%s' is wanted as a number, but in %s it holds categories; declare it alike in both",
                name, grid_name);
}

bool cell_predictors_find(Arena *arena, const Grid *grid, const char *grid_name, Names names,
                          CellPredictors *out, Error *err)
{
    CellPredictor *items = NEW(arena, CellPredictor, names.count);
    *out = (CellPredictors){names, items};
    for (size_t i = 0; i < names.count; i++)
        if (!find_predictor(grid, grid_name, names.items[i], &items[i], err))
            return false;
    return true;
}

/* The tile of each layer that the predictors use. Those of the others are left zeroed. */
static PackedTile *read_layers(Arena *arena, const Grid *grid, const CellPredictors *predictors, Tile tile,
                               Error *err)
{
    PackedTile *layers = NEW(arena, PackedTile, grid->layers.count);
    for (size_t i = 0; i < predictors->names.count; i++) {
        const size_t layer = predictors->items[i].layer;
        if (!layers[layer].present && !grid_read_packed(arena, grid, layer, tile, &layers[layer], err))
            return NULL;
    }
    return layers;
}

VECTORIZED static Rows complete_offsets(Arena *arena, const PackedTile *layers, size_t layer_count,
                                        size_t cells)
{
    uint32_t *offsets = NEW_UNSET(arena, uint32_t, cells);
    size_t count = 0;
    for (uint32_t first = 0; first < cells; first += WORD_CELLS) {
        uint64_t bits = cells - first < WORD_CELLS ? (1ULL << (cells - first)) - 1 : UINT64_MAX;
        for (size_t i = 0; i < layer_count; i++)
            bits &= layers[i].present ? layers[i].present[first / WORD_CELLS] : UINT64_MAX;
        if (bits == UINT64_MAX) {
            for (uint32_t i = 0; i < WORD_CELLS; i++)
                offsets[count++] = first + i;
            continue;
        }
        for (; bits; bits &= bits - 1)
            offsets[count++] = first + (uint32_t)__builtin_ctzll(bits);
    }
    return (Rows){offsets, count};
}

/* A few rows at a time, which stay in the processor's cache until each column has been filled. */
VECTORIZED static void fill_rows(const CellPredictors *predictors, const PackedTile *layers, Rows offsets,
                                 Matrix out)
{
    enum { ROWS_AT_ONCE = 128 };
    for (size_t first = 0; first < out.rows; first += ROWS_AT_ONCE)
        for (size_t column = 0; column < out.columns; column++) {
            const CellPredictor predictor = predictors->items[column];
            const PackedTile layer = layers[predictor.layer];
            const bool in_step = layer.count == out.rows;
            for (size_t row = first; row < first + ROWS_AT_ONCE && row < out.rows; row++) {
                const double value =
                    packed_value(&layer, in_step ? row : packed_rank(&layer, offsets.items[row]));
                matrix_row(&out, row)[column] = cell_predictor_value(&predictor, value);
            }
        }
}

bool cells_complete(Arena *arena, const Grid *grid, const CellPredictors *predictors, Tile tile,
                    CompleteCells *out, Error *err)
{
    Arena *scratch = arena_create();
    const PackedTile *layers = read_layers(scratch, grid, predictors, tile, err);
    if (layers) {
        out->offsets = complete_offsets(arena, layers, grid->layers.count, tile.cells);
        out->values = matrix_unset(arena, out->offsets.count, predictors->names.count);
        fill_rows(predictors, layers, out->offsets, out->values);
    }
    arena_destroy(scratch);
    return layers != NULL;
}

bool cells_fail_incomplete(Arena *arena, const char *grid_name, Names layers, Error *err)
{
    return fail(err, "no cell of %s has data in all of %s; the table 'layers' counts the cells of each",
                grid_name, names_join(arena, layers, 12));
}

typedef struct {
    uint32_t row;    /* of the output */
    uint32_t offset; /* in its tile */
} Pick;

typedef struct {
    const Grid *grid;
    const CellPredictors *predictors;
    const Pick *picks;    /* tile by tile */
    const size_t *starts; /* of each tile's */
    Matrix *out;
} Picking;

/* One layer at a time, which stays in the processor's cache. */
VECTORIZED static bool pick_from_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Picking *job = context;
    const Pick *first = job->picks + job->starts[index], *end = job->picks + job->starts[index + 1];
    if (first == end)
        return true;
    const Tile tile = raster_tile(&job->grid->raster, index);
    PackedTile layer;
    for (size_t i = 0; i < job->predictors->names.count; i++) {
        const CellPredictor *predictor = &job->predictors->items[i];
        if (i == 0 || predictor->layer != predictor[-1].layer) {
            arena_clear(scratch);
            if (!grid_read_packed(scratch, job->grid, predictor->layer, tile, &layer, err))
                return false;
        }
        for (const Pick *pick = first; pick < end; pick++)
            matrix_row(job->out, pick->row)[i] =
                cell_predictor_value(predictor, packed_cell(&layer, pick->offset));
    }
    return true;
}

bool cells_at(Arena *arena, const Grid *grid, const CellPredictors *predictors, const size_t *cells,
              size_t count, Matrix *out, Error *err)
{
    const size_t tiles = raster_tile_count(&grid->raster), tile_cells = raster_tile(&grid->raster, 0).cells,
                 columns = predictors->names.count;
    *out = (Matrix){count, columns, numbers_missing(arena, count * columns)};
    Arena *scratch = arena_create();
    /* A counting sort, in which each tile's count moves down a place to become its start. */
    size_t *starts = NEW(scratch, size_t, tiles + 2);
    for (size_t row = 0; row < count; row++)
        if (cells[row] != NOT_FOUND)
            starts[cells[row] / tile_cells + 2]++;
    for (size_t i = 2; i <= tiles; i++)
        starts[i] += starts[i - 1];
    Pick *picks = NEW_UNSET(scratch, Pick, count);
    for (size_t row = 0; row < count; row++)
        if (cells[row] != NOT_FOUND)
            picks[starts[cells[row] / tile_cells + 1]++] =
                (Pick){(uint32_t)row, (uint32_t)(cells[row] % tile_cells)};
    const bool ok =
        parallel_for(tiles, pick_from_tile, &(Picking){grid, predictors, picks, starts, out}, err);
    arena_destroy(scratch);
    return ok;
}
