/* A map is stored as a figure, by which the report groups tasks, and a grid that shares the original's tiles
 * unless that is too large. So it costs a task next to nothing, and only panels that are drawn are read. */
#include "stages/figures/map.h"

#include "stages/figures/reduce.h"

enum { LONGEST_SIDE = 1440 };

#define MAP_FLAGS(m) \
    &(m)->own_scales, &(m)->diverging, &(m)->reversed, &(m)->patches, &(m)->pale_first, &(m)->outline_only

static const char *attachment_name(Arena *arena, const char *figure)
{
    return text_format(arena, "map:%s", figure);
}

static bool add_layer(Arena *arena, const Grid *grid, size_t index, size_t factor, bool patches, Grid *shown,
                      Error *err)
{
    const GridLayer *layer = &grid->layers.items[index];
    if (factor == 1) {
        PUSH(arena, &shown->layers, *layer);
        return true;
    }
    GridLayer *reduced = grid_add_layer(arena, shown, layer->name);
    reduced->codes = layer->codes;
    reduced->labels = layer->labels;
    Arena *scratch = arena_create();
    const double *values = layer_reduce(scratch, grid, index, factor, patches, err);
    const bool ok = values && grid_write_layer(shown, shown->layers.count - 1, values, err);
    arena_destroy(scratch);
    return ok;
}

bool map_add(const StageCall *call, const Grid *grid, const Map *map, Error *err)
{
    const Names names = map->layers.count ? map->layers : grid_layer_names(call->arena, grid);
    const size_t side = grid->raster.columns > grid->raster.rows ? grid->raster.columns : grid->raster.rows;
    const size_t factor = (side + LONGEST_SIDE - 1) / LONGEST_SIDE;
    const Raster raster = raster_reduce(&grid->raster, factor);
    Grid shown = grid_new(call, &raster);
    for (size_t i = 0, layer; i < names.count && i < (map->outline_only ? 1 : MOST_MAPS); i++)
        if (!grid_find_layer(grid, "the grid", names.items[i], &layer, err) ||
            !add_layer(call->arena, grid, layer, factor, map->patches, &shown, err))
            return false;
    Writer to = {0};
    const bool *const flags[] = {MAP_FLAGS(map)};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        write_size(&to, *flags[i]);
    write_number(&to, map->low);
    write_number(&to, map->high);
    write_size(&to, map->outline_only ? shown.layers.count : names.count);
    grid_kind.save(&shown, &to);
    stage_attach_written(call, attachment_name(call->arena, map->name), &to);
    writer_free(&to);
    /* With the projection in it, grids that cannot share a frame get separate figures. */
    figure_add(call, &(Figure){.name = map->name,
                               .title = map->title,
                               .caption = map->caption,
                               .colour_label = map->colour_label,
                               LAYERS({MARK_MAP, map->points, .colour = map->points_colour,
                                       .group = raster.projection})});
    return true;
}

bool map_read(Arena *arena, Store *store, const Products *own, const Figure *figure, MapSheet *out)
{
    const Product *attachment = products_find(own, PRODUCT_ATTACHMENT, attachment_name(arena, figure->name));
    if (!attachment)
        return false;
    Reader from = reader_open(arena, attachment->content);
    from.store = store;
    *out = (MapSheet){0};
    bool *const flags[] = {MAP_FLAGS(&out->map)};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *flags[i] = read_size(&from);
    out->map.low = read_number(&from);
    out->map.high = read_number(&from);
    out->all_layers = read_size(&from);
    out->grid = *(const Grid *)grid_kind.load(&from);
    return !from.broken;
}
