#include "stages/spatial/regions.h"

#include "engine/base/index.h"
#include "engine/base/pool.h"
#include "stages/data/grid/polygons.h"
#include "stages/numerics/matrix.h"

#include <pthread.h>

enum { BINS = 1000 };

bool regions_check(const RegionOptions *options, Error *err)
{
    for (size_t i = 0; i < options->boxes.count; i++) {
        const Extent *box = options->boxes.items[i];
        if (box->south < -90 || box->north > 90)
            return fail(
                err,
                "the box '%s' must be in degrees, even on a projected grid, with latitudes from -90 to 90",
                options->boxes.keys[i]);
    }
    return !options->divide.items || options->divide.count == 2 ||
           fail(err, "'divide' must be [columns, rows], such as [3, 2]");
}

/* A polygon, or else a window of the grid's rows and columns. */
typedef struct {
    const char *name;
    const Polygon *polygon;
    size_t first_row, end_row, first_column, end_column;
} Region;

typedef VECTOR(Region) Regions;

static void add_windows(Arena *arena, const Raster *raster, size_t across, size_t down, Regions *regions)
{
    for (size_t row = 0; row < down; row++)
        for (size_t column = 0; column < across; column++)
            PUSH(arena, regions,
                 (Region){text_format(arena, "r%zuc%zu", row + 1, column + 1), NULL,
                          row * raster->rows / down, (row + 1) * raster->rows / down,
                          column * raster->columns / across, (column + 1) * raster->columns / across});
}

static bool list_regions(const StageCall *call, const RegionOptions *options, const Raster *raster,
                         Regions *out, Error *err)
{
    Arena *arena = call->arena;
    Polygons polygons = {0};
    if (options->polygons.given &&
        !polygons_read(arena, stage_file(call, options->polygons), options->named_by, &polygons, err))
        return fail_within(err, ROLE("polygons"));
    for (size_t i = 0; i < options->boxes.count; i++)
        PUSH(arena, &polygons, polygon_box(arena, options->boxes.keys[i], *options->boxes.items[i]));
    PUSH(arena, out, (Region){.name = "all", .end_row = raster->rows, .end_column = raster->columns});
    for (size_t i = 0; i < polygons.count; i++)
        PUSH(arena, out, (Region){.name = polygons.items[i].name, .polygon = &polygons.items[i]});
    if (options->divide.items)
        add_windows(arena, raster, (size_t)options->divide.items[0], (size_t)options->divide.items[1], out);
    Index *names = index_create(arena, out->count);
    for (size_t i = 0; i < out->count; i++)
        if (index_add(names, out->items[i].name, i) != i)
            return fail(err, "two regions are called '%s'; rename one", out->items[i].name);
    return true;
}

static bool region_cells(Arena *arena, const Region *region, const Raster *raster, Tile tile, Rows *out,
                         Error *err)
{
    if (region->polygon)
        return polygon_cells(arena, region->polygon, raster, tile, out, err);
    uint32_t *offsets = NEW_UNSET(arena, uint32_t, tile.rows * (region->end_column - region->first_column));
    *out = (Rows){offsets, 0};
    for (size_t row = 0; row < tile.rows; row++)
        if (tile.first_row + row >= region->first_row && tile.first_row + row < region->end_row)
            for (size_t column = region->first_column; column < region->end_column; column++)
                offsets[out->count++] = (uint32_t)(row * raster->columns + column);
    return true;
}

typedef struct {
    const Grid *grid;
    Regions regions;
    const CellSummary *spans; /* of each layer */
    Matrix sums;              /* for each tile, by region and then layer */
    /* A row for each region and layer. These are whole numbers, so the order of adding cannot matter. */
    Matrix histograms;
    pthread_mutex_t lock;
} Summarising;

static void add_cells(Summarising *job, size_t tile, size_t slot, const double *values, Rows cells)
{
    const CellSummary span = job->spans[slot % job->grid->layers.count];
    const double scale = span.greatest > span.least ? BINS / (span.greatest - span.least) : 0;
    double histogram[BINS] = {0}, sum = 0;
    for (size_t i = 0; i < cells.count; i++) {
        const double value = values[cells.items[i]];
        if (isnan(value))
            continue;
        const size_t bin = (size_t)((value - span.least) * scale);
        histogram[bin < BINS ? bin : BINS - 1]++;
        sum += value;
    }
    matrix_row(&job->sums, tile)[slot] = sum;
    pthread_mutex_lock(&job->lock);
    vector_add(matrix_row(&job->histograms, slot), 1, histogram, BINS);
    pthread_mutex_unlock(&job->lock);
}

static bool summarise_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    Summarising *job = context;
    const Grid *grid = job->grid;
    const Tile tile = raster_tile(&grid->raster, index);
    const Matrix layers = matrix_unset(scratch, grid->layers.count, tile.cells);
    for (size_t layer = 0; layer < layers.rows; layer++)
        if (!grid_read(grid, layer, tile, matrix_row(&layers, layer), err))
            return false;
    Arena *each = arena_create();
    bool ok = true;
    for (size_t region = 0; ok && region < job->regions.count; region++, arena_clear(each)) {
        Rows cells;
        ok = region_cells(each, &job->regions.items[region], &grid->raster, tile, &cells, err);
        for (size_t layer = 0; ok && cells.count > 0 && layer < layers.rows; layer++)
            add_cells(job, index, region * layers.rows + layer, matrix_row(&layers, layer), cells);
    }
    arena_destroy(each);
    return ok;
}

static RegionSummary summary_of(Arena *arena, const Summarising *job, const double *sums, size_t region)
{
    const size_t count = job->grid->layers.count, first = region * count;
    RegionLayer *layers = NEW(arena, RegionLayer, count);
    for (size_t layer = 0; layer < count; layer++) {
        layers[layer].mean = sums[first + layer] / matrix_row_sum(&job->histograms, first + layer);
        layers[layer].box = box_of_histogram(matrix_row(&job->histograms, first + layer), BINS,
                                             job->spans[layer].least, job->spans[layer].greatest);
    }
    return (RegionSummary){job->regions.items[region].name, (size_t)matrix_row_sum(&job->histograms, first),
                           layers};
}

bool regions_summarise(const StageCall *call, const RegionOptions *options, const Grid *grid,
                       RegionSummaries *out, Error *err)
{
    Arena *arena = call->arena;
    CellSummary *spans = NEW(arena, CellSummary, grid->layers.count);
    for (size_t layer = 0; layer < grid->layers.count; layer++)
        spans[layer] = grid_layer_summary(grid, layer);
    Summarising job = {.grid = grid, .spans = spans, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!list_regions(call, options, &grid->raster, &job.regions, err))
        return false;
    const size_t slots = job.regions.count * grid->layers.count;
    job.sums = matrix_zeroed(arena, raster_tile_count(&grid->raster), slots);
    job.histograms = matrix_zeroed(arena, slots, BINS);
    if (!parallel_for(job.sums.rows, summarise_tile, &job, err))
        return false;
    const double *sums = matrix_column_sums(arena, &job.sums);
    *out = (RegionSummaries){0};
    NameVector empty = {0};
    for (size_t region = 0; region < job.regions.count; region++) {
        const RegionSummary summary = summary_of(arena, &job, sums, region);
        if (summary.cells > 0)
            PUSH(arena, out, summary);
        else
            PUSH(arena, &empty, summary.name);
    }
    if (empty.count > 0)
        (out->count > 1 ? note : note_warning)(call->notes, "Left out %zu region%s without any cell: %s.",
                                               empty.count, plural(empty.count),
                                               names_join(arena, NAMES_OF(empty), 12));
    return true;
}
