#include "stages/data/grid/grid.h"

#include "stages/data/grid/geotiff.h"
#include "stages/data/grid/geotiff_compare.h"

enum { MOST_CELLS_SHOWN = 2000000 };

Grid grid_new(const StageCall *call, const Raster *raster)
{
    return (Grid){.raster = *raster, .store = call->store};
}

GridLayer *grid_add_layer(Arena *arena, Grid *grid, const char *name)
{
    PUSH(arena, &grid->layers,
         (GridLayer){.name = name, .tiles = NEW(arena, StoredTile, raster_tile_count(&grid->raster))});
    return &grid->layers.items[grid->layers.count - 1];
}

GridLayer *grid_add_categories(Arena *arena, Grid *grid, const char *name, Names labels)
{
    double *codes = NEW(arena, double, labels.count);
    for (size_t i = 0; i < labels.count; i++)
        codes[i] = (double)i + 1;
    GridLayer *layer = grid_add_layer(arena, grid, name);
    layer->codes = codes;
    layer->labels = labels;
    return layer;
}

Names grid_layer_names(Arena *arena, const Grid *grid)
{
    const char **names = NEW(arena, const char *, grid->layers.count);
    for (size_t i = 0; i < grid->layers.count; i++)
        names[i] = grid->layers.items[i].name;
    return (Names){names, grid->layers.count};
}

bool grid_find_layer(const Grid *grid, const char *grid_name, const char *name, size_t *layer, Error *err)
{
    Arena *scratch = arena_create();
    const Names names = grid_layer_names(scratch, grid);
    *layer = names_find(names, name);
    if (*layer == NOT_FOUND)
        error_set(err, "%s has no layer '%s'; %s", grid_name, name, names_hint(scratch, names, name));
    arena_destroy(scratch);
    return *layer != NOT_FOUND;
}

CellSummary grid_layers_summary(const Grid *grid, size_t first, size_t count)
{
    CellSummary all = {.least = NAN, .greatest = NAN};
    for (size_t layer = first; layer < first + count; layer++)
        for (size_t i = 0; i < raster_tile_count(&grid->raster); i++) {
            const CellSummary part = grid->layers.items[layer].tiles[i].summary;
            if (part.cells > 0)
                all = (CellSummary){all.cells + part.cells, fmin(all.least, part.least),
                                    fmax(all.greatest, part.greatest), all.sum + part.sum};
        }
    return all;
}

CellSummary grid_layer_summary(const Grid *grid, size_t layer)
{
    return grid_layers_summary(grid, layer, 1);
}

size_t layer_find_code(const GridLayer *layer, double code)
{
    size_t low = 0, high = layer->labels.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (layer->codes[middle] < code)
            low = middle + 1;
        else
            high = middle;
    }
    return low < layer->labels.count && layer->codes[low] == code ? low : NOT_FOUND;
}

static void save(const void *value, Writer *to)
{
    const Grid *grid = value;
    raster_save(&grid->raster, to);
    write_size(to, grid->layers.count);
    for (size_t i = 0; i < grid->layers.count; i++) {
        const GridLayer *layer = &grid->layers.items[i];
        write_text(to, layer->name);
        write_size(to, layer_is_categorical(layer));
        write_names(to, layer->labels);
        WRITE_ARRAY(to, layer->codes, layer->labels.count);
        for (size_t j = 0; j < raster_tile_count(&grid->raster); j++) {
            const CellSummary summary = layer->tiles[j].summary;
            write_size(to, summary.cells);
            if (summary.cells == 0)
                continue;
            write_reference(to, layer->tiles[j].object);
            write_number(to, summary.least);
            write_number(to, summary.greatest);
            write_number(to, summary.sum);
            write_size(to, layer->tiles[j].needs_doubles);
        }
    }
}

static const void *load(Reader *from)
{
    Grid *grid = NEW(from->arena, Grid, 1);
    *grid = (Grid){.raster = raster_load(from), .store = from->store};
    for (size_t left = read_count(from); left > 0; left--) {
        GridLayer *layer = grid_add_layer(from->arena, grid, read_text(from));
        const bool categorical = read_size(from);
        layer->labels = read_names(from);
        layer->codes = categorical ? READ_ARRAY(from, double, layer->labels.count) : NULL;
        for (size_t j = 0; j < raster_tile_count(&grid->raster); j++) {
            CellSummary *summary = &layer->tiles[j].summary;
            summary->cells = read_size(from);
            if (summary->cells == 0)
                continue;
            layer->tiles[j].object = read_hash(from);
            summary->least = read_number(from);
            summary->greatest = read_number(from);
            summary->sum = read_number(from);
            layer->tiles[j].needs_doubles = read_size(from);
        }
    }
    return grid;
}

static Table layers_table(Arena *arena, const void *value)
{
    const Grid *grid = value;
    Table table = {.rows = grid->layers.count};
    table_add(arena, &table, (Column){.name = "layer", .texts = grid_layer_names(arena, grid).items});
    double *cells = table_add_numbers(arena, &table, "cells"),
           *least = table_add_numbers(arena, &table, "min"), *mean = table_add_numbers(arena, &table, "mean"),
           *greatest = table_add_numbers(arena, &table, "max");
    for (size_t i = 0; i < table.rows; i++) {
        const CellSummary summary = grid_layer_summary(grid, i);
        cells[i] = (double)summary.cells;
        if (summary.cells == 0 || layer_is_categorical(&grid->layers.items[i]))
            continue;
        least[i] = summary.least;
        mean[i] = summary.sum / cells[i];
        greatest[i] = summary.greatest;
    }
    return table;
}

Column layer_column(Arena *arena, const GridLayer *layer, const double *values, size_t count)
{
    if (!layer_is_categorical(layer))
        return (Column){.name = layer->name, .numbers = values};
    const char **labels = NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const size_t category = layer_find_code(layer, values[i]);
        labels[i] = category == NOT_FOUND ? NULL : layer->labels.items[category];
    }
    return (Column){.name = layer->name, .texts = labels};
}

static bool cells_table(Arena *arena, const void *value, Table *table, Error *err)
{
    const Grid *grid = value;
    const Raster *raster = &grid->raster;
    if (raster_cells(raster) > MOST_CELLS_SHOWN)
        return fail(
            err,
            "a grid of %zu cells is past the limit of %d for a table; 'export: true' writes it as GeoTIFF",
            raster_cells(raster), MOST_CELLS_SHOWN);
    const double **layers = NEW(arena, const double *, grid->layers.count);
    for (size_t i = 0; i < grid->layers.count; i++)
        if (!(layers[i] = grid_read_rows(arena, grid, i, 0, raster->rows, err)))
            return false;
    VECTOR(uint32_t) filled = {0};
    for (uint32_t cell = 0; cell < raster_cells(raster); cell++) {
        size_t layer = 0;
        while (layer < grid->layers.count && isnan(layers[layer][cell]))
            layer++;
        if (layer < grid->layers.count)
            PUSH(arena, &filled, cell);
    }
    *table = (Table){.rows = filled.count};
    double *lon = table_add_numbers(arena, table, "lon"), *lat = table_add_numbers(arena, table, "lat");
    for (size_t i = 0; i < grid->layers.count; i++) {
        const Column taken =
            column_take(arena, &(Column){.numbers = layers[i]}, (Rows){filled.items, filled.count});
        table_add(arena, table, layer_column(arena, &grid->layers.items[i], taken.numbers, filled.count));
    }
    return raster_centres(raster, 0, filled.items, filled.count, lon, lat, err);
}

static bool write_file(const void *value, const char *path, Error *err)
{
    return geotiff_write(value, path, err);
}

static void state_facts(const StageCall *call, const void *value)
{
    const Grid *grid = value;
    const Raster *raster = &grid->raster;
    const char *unit = raster->projection ? "" : "°";
    stage_fact_number(call, "layers", (double)grid->layers.count);
    stage_fact_text(call, "cells",
                    text_format(call->arena, "%.4g%s × %.4g%s cells%s", raster->width, unit, raster->height,
                                unit, raster->projection ? " (in projected units)" : ""));
}

const ValueKind grid_kind = {
    .name = "grid",
    .save = save,
    .load = load,
    .view = {"cells", TABLE_SHOWN, "Each cell with any data: `lon` and `lat` of its centre, and each layer."},
    .make_view = cells_table,
    .digest = {"layers", TABLE_DETAIL,
               "Each `layer`: its `cells` with data, and their `min`, `mean` and `max`."},
    .make_digest = layers_table,
    .state_facts = state_facts,
    .file_suffix = ".tif",
    .write_file = write_file,
    .compare_files = geotiff_compare,
};
