#include "stages/figures/figure.h"
#include "stages/figures/map.h"
#include "stages/spatial/partition.h"
#include "stages/spatial/regions.h"

enum { MOST_REGIONS_DRAWN = 25 };

typedef struct {
    Input grids;
    const char *layer;
    RegionOptions regions;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, grids), .required = true, .gathers = true, .kinds = KINDS(&grid_kind),
     .one_axis_fault =
         "a partition needs two or more axes in 'over'; for the spread over one, use 'ensemble'",
     .help = "The maps, over two or more axes."},
    PARAM_MEMBER_LAYER(Options),
    PARAMS_REGIONS(Options),
    {0},
};

static const TableSpec tables[] = {
    {"summary", TABLE_HEADLINE,
     "Each `region` (`all` for the whole grid) and `factor` (an axis, or `interaction`): its `percent` of "
     "the variance, as a mean over cells."},
    {"regions", TABLE_DETAIL,
     "Each `region`: its `cells`, and the means over them of the maps' `mean` and `sd`."},
    {"share_boxes", TABLE_INTERNAL, NULL},
    {"sd_boxes", TABLE_INTERNAL, NULL},
    {0},
};

static bool check(const void *options, Error *err)
{
    return regions_check(&((const Options *)options)->regions, err);
}

static bool read_design(const StageCall *call, Members members, Design *out, Error *err)
{
    const Options *opt = call->options;
    if (names_find(members.axes, "interaction") != NOT_FOUND)
        return fail(err,
                    "an axis called 'interaction' cannot be told from the interaction of axes; rename it");
    size_t *levels = NEW(call->arena, size_t, members.axes.count);
    double combinations = 1;
    for (size_t axis = 0; axis < members.axes.count; axis++) {
        levels[axis] = members_labels(call->arena, members, axis).count;
        combinations *= (double)levels[axis];
    }
    if (combinations != (double)members.count)
        return fail(err,
                    "a partition needs every combination of its axes, but " ROLE(
                        "grids") " has %zu of %.0f; exclude whole labels or none",
                    members.count, combinations);
    *out = (Design){members_open(call, members, opt->layer, err), levels, members.axes.count};
    if (!out->layers)
        return false;
    const GridLayer *layer = &out->layers->grid->layers.items[out->layers->layer];
    return !layer_is_categorical(layer) ||
           fail(err,
                "the layer '%s' holds categories, which have no variance; predict with 'probabilities: "
                "true', and set 'layer' to one of those",
                layer->name);
}

static void write_shares(const StageCall *call, RegionSummaries regions, Names factors)
{
    Arena *arena = call->arena;
    Table summary = {.rows = regions.count * factors.count};
    const char **names = table_add_texts(arena, &summary, "region"),
               **which = table_add_texts(arena, &summary, "factor");
    Table drawn = table_copy(arena, &summary);
    double *percent = table_add_numbers(arena, &summary, "percent");
    BoxSummary *boxes = NEW(arena, BoxSummary, summary.rows);
    for (size_t row = 0; row < summary.rows; row++) {
        const RegionSummary *region = &regions.items[row / factors.count];
        const RegionLayer *share = &region->layers[PARTITION_FIRST_SHARE + row % factors.count];
        names[row] = region->name;
        which[row] = factors.items[row % factors.count];
        percent[row] = share->mean;
        boxes[row] = share->box;
    }
    stage_table(call, "summary", &summary);
    if (regions.count > MOST_REGIONS_DRAWN)
        return;
    table_add_boxes(arena, &drawn, boxes);
    stage_table(call, "share_boxes", &drawn);
    figure_add(call, &(Figure){.name = "shares_by_region",
                               .title = "Shares of the variance, by region",
                               .caption = "Each box holds the middle half of a region's cells.",
                               .x_label = "Region",
                               .y_label = "Share of the variance (%)",
                               .colour_label = "Factor",
                               LAYERS({MARK_BOXES, "share_boxes", .x = "region", .colour = "factor"})});
}

static void write_spreads(const StageCall *call, RegionSummaries regions)
{
    Arena *arena = call->arena;
    Table table = {.rows = regions.count};
    const char **names = table_add_texts(arena, &table, "region");
    Table drawn = table_copy(arena, &table);
    double *cells = table_add_numbers(arena, &table, "cells"),
           *mean = table_add_numbers(arena, &table, "mean"), *sd = table_add_numbers(arena, &table, "sd");
    BoxSummary *boxes = NEW(arena, BoxSummary, table.rows);
    for (size_t row = 0; row < table.rows; row++) {
        names[row] = regions.items[row].name;
        cells[row] = (double)regions.items[row].cells;
        mean[row] = regions.items[row].layers[PARTITION_MEAN].mean;
        sd[row] = regions.items[row].layers[PARTITION_SD].mean;
        boxes[row] = regions.items[row].layers[PARTITION_SD].box;
    }
    stage_table(call, "regions", &table);
    if (regions.count > MOST_REGIONS_DRAWN)
        return;
    table_add_boxes(arena, &drawn, boxes);
    stage_table(call, "sd_boxes", &drawn);
    figure_add(call, &(Figure){.name = "sd_by_region",
                               .title = "Spread of the maps, by region",
                               .caption = "A large share of a small spread matters little.",
                               .x_label = "Region",
                               .y_label = "Standard deviation",
                               .zero_y = true,
                               .sweep = SWEEP_OVERLAY,
                               LAYERS({MARK_BOXES, "sd_boxes", .x = "region"})});
}

static bool draw_maps(const StageCall *call, const Grid *grid, Error *err)
{
    const Names all = grid_layer_names(call->arena, grid);
    return map_add(call, grid,
                   &(Map){.name = "spread",
                          .title = "Spread of the maps",
                          .colour_label = "Standard deviation",
                          .layers = {all.items + PARTITION_SD, 1}},
                   err) &&
           map_add(call, grid,
                   &(Map){.name = "shares",
                          .title = "Where the spread comes from",
                          .colour_label = "Share of the variance (%)",
                          .layers = {all.items + PARTITION_FIRST_SHARE, all.count - PARTITION_FIRST_SHARE},
                          .high = 100},
                   err);
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const Members members = stage_members(call, opt->grids);
    Design design;
    if (!read_design(call, members, &design, err))
        return false;
    Grid grid = grid_new(call, &design.layers->grid->raster);
    grid_add_layer(arena, &grid, "mean");
    grid_add_layer(arena, &grid, "sd");
    NameVector factors = {0};
    for (size_t i = 0; i <= members.axes.count; i++) {
        PUSH(arena, &factors, i < members.axes.count ? members.axes.items[i] : "interaction");
        grid_add_layer(arena, &grid, text_format(arena, "percent_%s", factors.items[i]));
    }
    if (!partition_variance(&design, &grid, err))
        return false;
    const size_t cells = grid_layer_summary(&grid, PARTITION_MEAN).cells;
    if (cells == 0)
        return fail(err, "no cell has data in every map of " ROLE("grids"));
    members_note_gaps(call, design.layers, members.count, cells);
    RegionSummaries regions;
    if (!regions_summarise(call, &opt->regions, &grid, &regions, err))
        return false;
    write_shares(call, regions, NAMES_OF(factors));
    write_spreads(call, regions);
    stage_yield(call, &grid);
    return draw_maps(call, &grid, err);
}

const StageType variance_stage = {
    .spec =
        {.name = "variance",
         .summary = "Says which axes of a sweep the spread among its maps comes from.",
         .details =
             "In each cell, an axis's part is the mean squared distance of its labels' means from the grand "
             "mean, and `interaction` is all that is left of the variance, which divides by the number of "
             "maps (Déqué et al. 2012; Iturbide et al. 2018). The layers are `mean`, `sd` and "
             "`percent_FACTOR`.\n\n"
             "Where nothing varies every share is 0, so a region's shares may sum to less than 100. Regional "
             "means count cells equally, whatever their area. A cell that any map lacks has no data.",
         .methods =
             "The variance among the maps{grids} was partitioned in each cell into parts due to {over} and "
             "their interaction (@iturbide2018), and the shares were averaged over the grid[polygons: and "
             "within regions|boxes: and within {boxes:count} regions|divide: and within regions].",
         .params = params,
         .options_size = sizeof(Options),
         .check = check},
    .yields = &grid_kind,
    .exports = true,
    .tables = tables,
    .run = run,
};
