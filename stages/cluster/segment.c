#include "engine/base/pool.h"
#include "stages/data/grid/cells.h"
#include "stages/figures/map.h"
#include "stages/numerics/scaling.h"
#include "stages/numerics/segmentation.h"
#include "stages/numerics/summary.h"

#include <string.h>

typedef struct {
    Input data;
    double scale;
    long min_size;
    bool standardize, wrap;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, data), .required = true, .kinds = KINDS(&grid_kind),
     .help = "The layers. Only cells that have them all are segmented."},
    {PARAM_REAL(Options, scale), .fallback = "0.5", .min = 0, .above_min = true, .max = INFINITY,
     .help = "How readily regions join; more gives fewer and larger segments. Two lone cells join if they "
             "differ by less than this."},
    {PARAM_INT(Options, min_size), .fallback = "3", .min = 1, .max = INFINITY,
     .help = "The fewest cells in a segment. An island with fewer is left out."},
    {PARAM_BOOL(Options, standardize), .fallback = "true",
     .help = "Measure each layer in its standard deviations over those cells, so that all weigh alike."},
    {PARAM_BOOL(Options, wrap), .fallback = "false",
     .help = "Let segments cross from the last column to the first, on a grid that circles the globe."},
    {0},
};

static const TableSpec tables[] = {
    {"summary", TABLE_HEADLINE,
     "One row: the `cells` that have every layer, the `segments`, and the cells `dropped` with small "
     "islands."},
    {0},
};

typedef struct {
    const Grid *grid;
    CellPredictors predictors;
    CellGraph graph;
    uint32_t *nodes;
    /* Each tile is read into as many rows as it might need, from `starts`, and fills `counts` of them. */
    size_t *starts, *counts;
    Segments segments;
    Grid out;
} Job;

static bool read_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Job *job = context;
    const Tile tile = raster_tile(&job->grid->raster, index);
    CompleteCells cells;
    if (!cells_complete(scratch, job->grid, &job->predictors, tile, &cells, err))
        return false;
    uint32_t *nodes = job->nodes + tile.first_cell;
    for (size_t i = 0; i < tile.cells; i++)
        nodes[i] = NO_NODE;
    for (size_t i = 0; i < cells.offsets.count; i++)
        nodes[cells.offsets.items[i]] = 0;
    job->counts[index] = cells.values.rows;
    memcpy(matrix_row(&job->graph.values, job->starts[index]), cells.values.values,
           cells.values.rows * cells.values.columns * sizeof(double));
    return true;
}

static bool read_graph(Arena *arena, Job *job, Error *err)
{
    const Raster *raster = &job->grid->raster;
    const size_t tiles = raster_tile_count(raster);
    job->starts = NEW(arena, size_t, tiles + 1);
    job->counts = NEW(arena, size_t, tiles);
    for (size_t i = 0; i < tiles; i++)
        job->starts[i + 1] = job->starts[i] + job->grid->layers.items[0].tiles[i].summary.cells;
    if (job->starts[tiles] > MOST_NODES)
        return fail(err, "%zu cells are past the limit of %d; regrid to larger cells first",
                    job->starts[tiles], MOST_NODES);
    Matrix *values = &job->graph.values;
    *values = matrix_unset(arena, job->starts[tiles], job->predictors.names.count);
    job->graph.nodes = job->nodes = NEW_UNSET(arena, uint32_t, raster_cells(raster));
    if (!parallel_for(tiles, read_tile, job, err))
        return false;
    values->rows = 0;
    for (size_t i = 0; i < tiles; values->rows += job->counts[i++])
        memmove(matrix_row(values, values->rows), matrix_row(values, job->starts[i]),
                job->counts[i] * values->columns * sizeof(double));
    for (size_t cell = 0, count = 0; cell < raster_cells(raster); cell++)
        if (job->nodes[cell] != NO_NODE)
            job->nodes[cell] = (uint32_t)count++;
    return values->rows > 0 || cells_fail_incomplete(arena, NAME_OF_DATA, job->predictors.names, err);
}

static bool write_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Job *job = context;
    const Tile tile = raster_tile(&job->grid->raster, index);
    double *numbers = NEW_UNSET(scratch, double, tile.cells);
    for (size_t i = 0; i < tile.cells; i++) {
        const uint32_t node = job->nodes[tile.first_cell + i];
        const uint32_t segment = node == NO_NODE ? NO_NODE : job->segments.of[node];
        numbers[i] = segment == NO_NODE ? (double)NAN : segment + 1;
    }
    return grid_write(&job->out, 0, tile, numbers, err);
}

static void summarise(const StageCall *call, const Job *job)
{
    const Options *opt = call->options;
    const size_t cells = job->graph.values.rows, dropped = cells - grid_layer_summary(&job->out, 0).cells;
    if (dropped > 0)
        note(call->notes, "Left out %zu cell%s on islands of fewer than %ld.", dropped, plural(dropped),
             opt->min_size);
    Table table = {.rows = 1};
    table_add_numbers(call->arena, &table, "cells")[0] = (double)cells;
    table_add_numbers(call->arena, &table, "segments")[0] = (double)job->segments.count;
    table_add_numbers(call->arena, &table, "dropped")[0] = (double)dropped;
    stage_table(call, "summary", &table);
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    const Grid *grid = input_grid(call, opt->data, err);
    if (!grid)
        return false;
    if (opt->wrap && !raster_circles_globe(&grid->raster))
        return fail(err, "'wrap' needs a grid that circles the globe, but " NAME_OF_DATA " has %s",
                    raster_text(call->arena, &grid->raster));
    Job job = {.grid = grid,
               .predictors = cell_predictors_all(call->arena, grid),
               .graph = {.columns = grid->raster.columns, .rows = grid->raster.rows, .wraps = opt->wrap},
               .out = grid_new(call, &grid->raster)};
    if (!read_graph(call->arena, &job, err))
        return false;
    if (opt->standardize)
        matrix_standardise(&job.graph.values, SD_OF_POPULATION);
    job.segments = segments_find(call->arena, &job.graph, opt->scale, (size_t)opt->min_size);
    if (job.segments.count == 0)
        return fail(err, "no %ld cells of " NAME_OF_DATA " touch; lower 'min_size'", opt->min_size);
    grid_add_layer(call->arena, &job.out, "segment");
    if (!parallel_for(raster_tile_count(&grid->raster), write_tile, &job, err))
        return false;
    stage_yield(call, &job.out);
    summarise(call, &job);
    return map_add(
        call, &job.out,
        &(Map){.name = "segments",
               .title = "Segments",
               .caption = "Connected regions of like cells. The colours only tell neighbours apart.",
               .patches = true},
        err);
}

const StageType segment_stage = {
    .spec =
        {.name = "segment",
         .summary = "Cuts a grid into connected regions of like cells.",
         .details =
             "The method of Felzenszwalb & Huttenlocher (2004), without smoothing. Each cell is linked to "
             "its eight neighbours by the Euclidean distance over all layers. Links are taken from the "
             "shortest, and one joins two regions if it is shorter than each one's longest so far plus "
             "`scale` over its number of cells. Regions under `min_size` then join the neighbour to which "
             "they have the shortest link. scikit-image's `scale` is 255 times this one.\n\n"
             "The result has one layer, `segment`, numbered from 1 in the order of the cells. `zonal` turns "
             "it into a dataset of medians, and `paint` puts any column of that back on the map.\n\n"
             "Cells count alike whatever their area. A layer of categories counts as a layer of 0 and 1 for "
             "each. All cells are held at once, which takes about 210 bytes for each with data, and 8 more "
             "for each layer.",
         .methods = "The grid{data} was cut into {summary.segments:#connected region} of like cells by the "
                    "method of @felzenszwalb2004(), on [standardize:standardised|:unscaled] layers, with a "
                    "scale of {scale} and at least {min_size:#cell} in a region.",
         .params = params,
         .options_size = sizeof(Options)},
    .yields = &grid_kind,
    .tables = tables,
    .run = run,
};
