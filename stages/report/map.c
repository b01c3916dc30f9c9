#include "stages/figures/map.h"

typedef struct {
    Input data;
    Names layers;
    const char *title, *caption, *colour_label;
    double low, high;
    bool same_scale, diverging;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, data), .required = true, .kinds = KINDS(&grid_kind), .help = "The grid to draw."},
    {PARAM_NAMES(Options, layers), .help = "The layers to draw, a panel for each. By default, all."},
    {PARAM_TEXT(Options, title), .help = "The figure's title."},
    {PARAM_TEXT(Options, caption), .help = "What follows the title."},
    {PARAM_TEXT(Options, colour_label),
     .help = "What the legend calls the values, with their units. By default, the layer's name."},
    {PARAM_BOOL(Options, same_scale), .fallback = "false",
     .help = "Whether all layers share one colour scale, as they may if they have the same units."},
    {PARAM_REAL(Options, low), .help = "The bottom of the colour scale, for all layers. Needs `high`."},
    {PARAM_REAL(Options, high), .help = "Its top."},
    {PARAM_BOOL(Options, diverging), .fallback = "false",
     .help = "Whether the scale is centred on zero, from blue to red, as for a change."},
    {0},
};

static bool check(const void *options, Error *err)
{
    const Options *opt = options;
    return (isnan(opt->low) && isnan(opt->high)) || opt->low < opt->high ||
           fail(err, "set both 'low' and 'high', with 'low' the less, or set neither");
}

static const char *usual_title(Arena *arena, Names layers)
{
    NameVector named = {0};
    for (size_t i = 0; i < layers.count; i++)
        PUSH(arena, &named, text_format(arena, NAMED, layers.items[i]));
    return text_format(arena, "Map of %s", names_join(arena, NAMES_OF(named), 4));
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    const Grid *grid = input_grid(call, opt->data, err);
    if (!grid)
        return false;
    for (size_t i = 0, layer; i < opt->layers.count; i++)
        if (!grid_find_layer(grid, NAME_OF_DATA, opt->layers.items[i], &layer, err))
            return false;
    const Names layers = opt->layers.count ? opt->layers : grid_layer_names(call->arena, grid);
    const bool fixed = !isnan(opt->low);
    const Map map = {
        .name = "map",
        .title = opt->title ? opt->title : usual_title(call->arena, layers),
        .caption = opt->caption,
        .colour_label = opt->colour_label,
        .layers = layers,
        .own_scales = !opt->same_scale && !fixed,
        .low = fixed ? opt->low : 0,
        .high = fixed ? opt->high : 0,
        .diverging = opt->diverging,
    };
    return map_add(call, grid, &map, err);
}

const StageType map_stage = {
    .spec =
        {
            .name = "map",
            .summary = "Draws a grid's layers as maps in the report.",
            .details =
                "Categories get a legend and numbers a colour scale, which the tasks of a sweep share. At "
                "most 24 maps are drawn, and the figure says which. The land's outline is the edge between "
                "cells with a value and those without.\n\n"
                "A projected grid is drawn in its own projection. Any other is equirectangular, with "
                "distances true at its middle latitude, or at the equator if it spans the world. A grid "
                "finer than the page is drawn as the means of blocks of cells, or their majority category. "
                "If a few extreme cells would leave the rest one colour, the scale stops at about the 1st or "
                "99th percentile, and the figure says so; `low` and `high` prevent that.",
            .methods = "",
            .params = params,
            .options_size = sizeof(Options),
            .check = check,
        },
    .run = run,
};
