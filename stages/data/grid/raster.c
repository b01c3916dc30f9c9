#include "stages/data/grid/raster.h"

#include "stages/data/grid/projection.h"
#include "stages/numerics/sphere.h"

#include <math.h>
#include <string.h>

/* Half a megabyte of numbers: a tile of several layers stays in a core's cache, and files are not too many.
 */
enum { TILE_CELLS = 65536 };
static const double EDGE_TOLERANCE = 0.01; /* of a cell */

bool raster_check(const Raster *raster, Error *err)
{
    if (raster->columns == 0 || raster->rows == 0 || !(raster->width > 0 && raster->height > 0) ||
        !isfinite(raster->west + raster->north + raster->width + raster->height))
        return fail(err, "the grid would have no cells; check its extent and cell size");
    return (raster->columns <= MOST_RASTER_SIDE && raster->rows <= MOST_RASTER_SIDE &&
            (double)raster_cells(raster) <= MOST_RASTER_CELLS) ||
           fail(err,
                "a grid of %zu x %zu cells is past the limit of %d on a side and %.0f in all; use larger "
                "cells or a smaller extent",
                raster->columns, raster->rows, MOST_RASTER_SIDE, MOST_RASTER_CELLS);
}

bool raster_circles_globe(const Raster *raster)
{
    return !raster->projection &&
           fabs((double)raster->columns * raster->width - 360) <= EDGE_TOLERANCE * raster->width;
}

size_t raster_recentre(Raster *raster)
{
    if (raster->projection)
        return 0;
    if (raster->west >= 180 || raster->west + (double)raster->columns * raster->width <= -180)
        raster->west -= 360 * floor((raster->west + 180) / 360);
    if (!raster_circles_globe(raster))
        return 0;
    /* The first column is the first whose centre is not west of the 180th meridian. */
    const double turn = ceil((-180 - raster->west) / raster->width - 0.5 - EDGE_TOLERANCE),
                 columns = (double)raster->columns;
    const double first = turn - columns * floor(turn / columns);
    if (first > 0)
        raster->west += first * raster->width - (turn < 0 ? 360 : 0);
    return (size_t)first;
}

const char *raster_text(Arena *arena, const Raster *raster)
{
    return text_format(arena,
                       "%zu x %zu cells of %.9g x %.9g %s, with the north-west corner at (%.10g, %.10g)",
                       raster->columns, raster->rows, raster->width, raster->height,
                       raster->projection ? "projected units" : "degrees", raster->west, raster->north);
}

static bool edges_match(double start_a, double step_a, double start_b, double step_b, size_t steps)
{
    const double tolerance = EDGE_TOLERANCE * fabs(step_a), gap = start_a - start_b;
    return fabs(gap) <= tolerance && fabs(gap + (step_a - step_b) * (double)steps) <= tolerance;
}

static bool cells_match(const Raster *a, const Raster *b)
{
    return a->columns == b->columns && a->rows == b->rows &&
           edges_match(a->west, a->width, b->west, b->width, a->columns) &&
           edges_match(a->north, -a->height, b->north, -b->height, a->rows);
}

static bool rasters_match(const Raster *a, const Raster *b)
{
    return cells_match(a, b) &&
           (text_equal(a->projection, b->projection) ||
            (a->projection && b->projection && projections_match(a->projection, b->projection)));
}

bool rasters_must_match(const Raster *a, const char *a_name, const Raster *b, const char *b_name, Error *err)
{
    if (rasters_match(a, b))
        return true;
    Arena *scratch = arena_create();
    if (cells_match(a, b))
        error_set(err,
                  "%s and %s are in different coordinate systems; put one on the other's cells with 'regrid'",
                  a_name, b_name);
    else
        error_set(err,
                  "the cells differ: %s has %s, but %s has %s; correct the file, or put one on the other's "
                  "cells with 'regrid'",
                  a_name, raster_text(scratch, a), b_name, raster_text(scratch, b));
    arena_destroy(scratch);
    return false;
}

static size_t tile_rows(const Raster *raster)
{
    return raster->columns < TILE_CELLS ? TILE_CELLS / raster->columns : 1;
}

size_t raster_tile_count(const Raster *raster)
{
    return (raster->rows + tile_rows(raster) - 1) / tile_rows(raster);
}

Tile raster_tile(const Raster *raster, size_t index)
{
    const size_t first_row = index * tile_rows(raster), left = raster->rows - first_row;
    const size_t rows = left < tile_rows(raster) ? left : tile_rows(raster);
    return (Tile){index, first_row, rows, first_row * raster->columns, rows * raster->columns};
}

Tile raster_tile_of_row(const Raster *raster, size_t row)
{
    return raster_tile(raster, row / tile_rows(raster));
}

/* The slack keeps a place that is on an edge in decimals from falling short of it in binary. */
static size_t step_holding(double distance, double step, size_t steps)
{
    const double slack = 1e-9, at = distance / step + slack;
    if (!(at >= 0 && at <= (double)steps + 2 * slack))
        return NOT_FOUND;
    return at < (double)steps ? (size_t)at : steps - 1;
}

size_t raster_cell_holding(const Raster *raster, double x, double y)
{
    const size_t row = step_holding(raster->north - y, raster->height, raster->rows);
    size_t column = step_holding(x - raster->west, raster->width, raster->columns);
    if (column == NOT_FOUND && !raster->projection)
        column = step_holding(x - raster->west - 360 * floor((x - raster->west) / 360), raster->width,
                              raster->columns);
    return row == NOT_FOUND || column == NOT_FOUND ? NOT_FOUND : row * raster->columns + column;
}

bool raster_locate(const Raster *raster, const double *lon, const double *lat, size_t count, size_t *cells,
                   Error *err)
{
    enum { BLOCK = 512 };
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t size = count - first < BLOCK ? count - first : BLOCK;
        double x[BLOCK], y[BLOCK];
        memcpy(x, lon + first, size * sizeof *x);
        memcpy(y, lat + first, size * sizeof *y);
        if (raster->projection && !projection_from_degrees(raster->projection, x, y, size, err))
            return false;
        for (size_t i = 0; i < size; i++)
            cells[first + i] = raster_cell_holding(raster, x[i], y[i]);
    }
    return true;
}

bool raster_centres(const Raster *raster, size_t first_cell, const uint32_t *offsets, size_t count,
                    double *lon, double *lat, Error *err)
{
    for (size_t i = 0; i < count; i++) {
        const size_t cell = first_cell + (offsets ? offsets[i] : i), row = cell / raster->columns;
        const double x = raster->west + ((double)(cell - row * raster->columns) + 0.5) * raster->width;
        lon[i] = raster->projection ? x : longitude_wrapped(x);
        lat[i] = raster->north - ((double)row + 0.5) * raster->height;
    }
    return !raster->projection || projection_to_degrees(raster->projection, lon, lat, count, err);
}

/* From the cells' corners on the ground, since most projections do not keep areas. */
static bool projected_areas(Arena *scratch, const Raster *raster, Tile tile, double *areas, Error *err)
{
    const size_t across = raster->columns + 1, count = across * (tile.rows + 1);
    double *x = NEW_UNSET(scratch, double, count), *y = NEW_UNSET(scratch, double, count);
    for (size_t row = 0, at = 0; row <= tile.rows; row++)
        for (size_t column = 0; column < across; column++, at++) {
            x[at] = raster->west + (double)column * raster->width;
            y[at] = raster->north - (double)(tile.first_row + row) * raster->height;
        }
    if (!projection_to_degrees(raster->projection, x, y, count, err))
        return false;
    Point3 *corners = NEW_UNSET(scratch, Point3, count);
    for (size_t i = 0; i < count; i++)
        corners[i] = sphere_point(x[i], y[i]);
    for (size_t row = 0, i = 0; row < tile.rows; row++)
        for (size_t column = 0; column < raster->columns; column++, i++) {
            const Point3 *first = corners + row * across + column;
            const double area = sphere_quadrilateral_km2(
                (const Point3[]){first[0], first[1], first[across + 1], first[across]});
            areas[i] = isnan(area) ? 0 : area; /* off the edge of the world */
        }
    return true;
}

const double *raster_areas(Arena *arena, const Raster *raster, Tile tile, Error *err)
{
    double *areas = NEW_UNSET(arena, double, tile.cells);
    if (raster->projection) {
        Arena *scratch = arena_create();
        const bool ok = projected_areas(scratch, raster, tile, areas, err);
        arena_destroy(scratch);
        return ok ? areas : NULL;
    }
    for (size_t row = 0; row < tile.rows; row++) {
        const double north = raster->north - (double)(tile.first_row + row) * raster->height;
        const double area = sphere_cell_km2(raster->width, north - raster->height, north);
        for (size_t column = 0; column < raster->columns; column++)
            areas[row * raster->columns + column] = area;
    }
    return areas;
}

void raster_save(const Raster *raster, Writer *to)
{
    write_size(to, raster->columns);
    write_size(to, raster->rows);
    write_number(to, raster->west);
    write_number(to, raster->north);
    write_number(to, raster->width);
    write_number(to, raster->height);
    write_text(to, raster->projection);
}

Raster raster_load(Reader *from)
{
    Raster raster;
    raster.columns = read_size(from);
    raster.rows = read_size(from);
    raster.west = read_number(from);
    raster.north = read_number(from);
    raster.width = read_number(from);
    raster.height = read_number(from);
    raster.projection = read_text(from);
    return raster;
}
