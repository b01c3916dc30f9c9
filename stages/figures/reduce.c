#include "stages/figures/reduce.h"

#include "engine/base/pool.h"

/* Tiles at the ends of a band are read twice, so a band is several tiles tall. */
enum { TILES_TO_A_BAND = 8 };

Raster raster_reduce(const Raster *raster, size_t factor)
{
    Raster reduced = *raster;
    reduced.columns = (raster->columns + factor - 1) / factor;
    reduced.rows = (raster->rows + factor - 1) / factor;
    reduced.width *= (double)raster->columns / (double)reduced.columns;
    reduced.height *= (double)raster->rows / (double)reduced.rows;
    return reduced;
}

typedef struct {
    const Grid *grid;
    size_t layer, factor;
    bool votes;
    Raster reduced;
    size_t band_rows; /* of the reduced raster */
    double *values;
} Reduction;

/* Votes are Boyer and Moore's: `values` holds the leader and `counts` its lead. */
static void add_row(const Reduction *job, const double *row, double *values, double *counts)
{
    const size_t columns = job->grid->raster.columns;
    for (size_t block = 0, column = 0; column < columns; block++) {
        double value = values[block], count = counts[block];
        for (const size_t end = column + job->factor; column < end && column < columns; column++) {
            if (isnan(row[column]))
                continue;
            if (count == 0)
                value = row[column];
            else if (!job->votes)
                value += row[column];
            count += !job->votes || value == row[column] ? 1 : -1;
        }
        values[block] = value;
        counts[block] = count;
    }
}

static bool reduce_band(void *context, size_t band, Arena *scratch, Error *err)
{
    const Reduction *job = context;
    const Raster *raster = &job->grid->raster;
    const size_t first = band * job->band_rows, left = job->reduced.rows - first;
    const size_t rows = left < job->band_rows ? left : job->band_rows, across = job->reduced.columns;
    double *values = job->values + first * across, *counts = NEW(scratch, double, rows *across);
    double *cells = NEW_UNSET(scratch, double, raster_tile(raster, 0).cells);
    Tile tile = {0};
    for (size_t row = first * job->factor; row < (first + rows) * job->factor && row < raster->rows; row++) {
        if (row >= tile.first_row + tile.rows) {
            tile = raster_tile_of_row(raster, row);
            if (!grid_read(job->grid, job->layer, tile, cells, err))
                return false;
        }
        const size_t offset = (row / job->factor - first) * across;
        add_row(job, cells + (row - tile.first_row) * raster->columns, values + offset, counts + offset);
    }
    for (size_t i = 0; !job->votes && i < rows * across; i++)
        values[i] /= counts[i];
    return true;
}

double *layer_reduce(Arena *arena, const Grid *grid, size_t layer, size_t factor, bool patches, Error *err)
{
    Reduction job = {grid, layer, factor, patches || layer_is_categorical(&grid->layers.items[layer]),
                     .reduced = raster_reduce(&grid->raster, factor)};
    job.band_rows = TILES_TO_A_BAND * raster_tile(&grid->raster, 0).rows / factor + 1;
    job.values = numbers_missing(arena, raster_cells(&job.reduced));
    return parallel_for((job.reduced.rows + job.band_rows - 1) / job.band_rows, reduce_band, &job, err)
               ? job.values
               : NULL;
}
