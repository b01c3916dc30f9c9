#include "stages/cluster/zones.h"

#include "engine/base/number.h"
#include "stages/numerics/summary.h"

typedef VECTOR(double) Codes;

static bool choose_layer(Arena *arena, const char *grid_name, const char *setting, Zones *zones, Error *err)
{
    const Grid *grid = zones->grid;
    size_t categorical = 0;
    for (size_t i = 0; i < grid->layers.count; i++)
        if (layer_is_categorical(&grid->layers.items[i]) && categorical++ == 0)
            zones->layer = i;
    return grid->layers.count == 1 || categorical == 1 ||
           fail(err, "%s has several layers; name one under '%s': %s", grid_name, setting,
                names_join(arena, grid_layer_names(arena, grid), 20));
}

static void add_distinct(Arena *arena, Codes *codes, const double *values, size_t count, Arena *scratch)
{
    const Sorted sorted = sorted_values(scratch, values, count, 1);
    for (size_t i = 0; i < sorted.count; i++)
        if (i == 0 || sorted.values[i] != sorted.values[i - 1])
            PUSH(arena, codes, sorted.values[i]);
}

static bool add_tile_codes(Arena *arena, const Zones *zones, Tile tile, Codes *codes, Arena *scratch,
                           Error *err)
{
    double *values = grid_read_rows(scratch, zones->grid, zones->layer, tile.first_row, tile.rows, err);
    if (!values)
        return false;
    size_t runs = 0;
    for (size_t i = 0; i < tile.cells; i++) {
        if (isnan(values[i]) || (runs > 0 && values[i] == values[runs - 1]))
            continue;
        if (values[i] != trunc(values[i]))
            return fail(err,
                        "the layer '%s' holds %g, but zones need categories or whole numbers; if it was "
                        "regridded, use the mode or the nearest cell",
                        zones->all.name, values[i]);
        values[runs++] = values[i];
    }
    add_distinct(arena, codes, values, runs, scratch);
    return true;
}

static bool list_numbers(Arena *arena, Zones *zones, Error *err)
{
    const Raster *raster = &zones->grid->raster;
    Arena *scratch = arena_create();
    Codes by_tile = {0}, codes = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < raster_tile_count(raster); i++, arena_clear(scratch))
        ok = add_tile_codes(arena, zones, raster_tile(raster, i), &by_tile, scratch, err);
    add_distinct(arena, &codes, by_tile.items, by_tile.count, scratch);
    arena_destroy(scratch);
    const char **labels = NEW(arena, const char *, codes.count);
    for (size_t i = 0; i < codes.count; i++)
        labels[i] = number_text(arena, codes.items[i]);
    zones->all.codes = codes.items;
    zones->all.labels = (Names){labels, codes.count};
    return ok;
}

bool zones_open(Arena *arena, const Grid *grid, const char *grid_name, const char *layer, const char *setting,
                Zones *out, Error *err)
{
    *out = (Zones){.grid = grid};
    if (!(layer ? grid_find_layer(grid, grid_name, layer, &out->layer, err)
                : choose_layer(arena, grid_name, setting, out, err)))
        return false;
    out->all = grid->layers.items[out->layer];
    out->numbered = !layer_is_categorical(&out->all);
    if (grid_layer_summary(grid, out->layer).cells == 0)
        return fail(err, "no cell of the layer '%s' in %s has a value", out->all.name, grid_name);
    return !out->numbered || list_numbers(arena, out, err) || fail_within(err, "%s", grid_name);
}

const uint32_t *zones_read(Arena *arena, const Zones *zones, Tile tile, Error *err)
{
    const double *values = grid_read_rows(arena, zones->grid, zones->layer, tile.first_row, tile.rows, err);
    if (!values)
        return NULL;
    uint32_t *of = NEW_UNSET(arena, uint32_t, tile.cells);
    for (size_t i = 0; i < tile.cells; i++)
        of[i] = isnan(values[i])                      ? NO_ZONE
                : i > 0 && values[i] == values[i - 1] ? of[i - 1]
                                                      : (uint32_t)layer_find_code(&zones->all, values[i]);
    return of;
}

Hash zones_identity(const Zones *zones)
{
    if (!zones->numbered)
        return (Hash){0};
    Writer to = {0};
    for (size_t i = 0; i < raster_tile_count(&zones->grid->raster); i++)
        write_hash(&to, zones->all.tiles[i].object);
    return writer_hash(&to);
}
