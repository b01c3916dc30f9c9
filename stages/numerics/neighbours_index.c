#include "stages/numerics/neighbours_index.h"

#include "engine/base/pool.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/lanczos.h"
#include "stages/numerics/sort.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { LEAST_TILES_FOR_AXES = 32 }; /* among fewer, too little is ruled out to pay for them */

typedef struct {
    double *low, *high;
} Extent;

VECTORIZED static Extent extent_of(Arena *arena, const Matrix *points, const uint32_t *rows, size_t count)
{
    double *restrict low = NEW_UNSET(arena, double, points->columns);
    double *restrict high = NEW_UNSET(arena, double, points->columns);
    for (size_t j = 0; j < points->columns; j++) {
        low[j] = INFINITY;
        high[j] = -INFINITY;
    }
    for (size_t i = 0; i < count; i++) {
        const double *point = matrix_row(points, rows[i]);
        for (size_t j = 0; j < points->columns; j++) {
            low[j] = point[j] < low[j] ? point[j] : low[j];
            high[j] = point[j] > high[j] ? point[j] : high[j];
        }
    }
    return (Extent){low, high};
}

/* Puts the rows in the order of one column. */
static void sort_rows(const Matrix *points, size_t column, uint32_t *rows, size_t count)
{
    Arena *scratch = arena_create();
    const uint32_t *before = COPY(scratch, uint32_t, rows, count);
    double *values = NEW_UNSET(scratch, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = matrix_row(points, rows[i])[column];
    const uint32_t *order = sort_order(scratch, values, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = before[order[i]];
    arena_destroy(scratch);
}

/* Orders `count` rows, the first of which starts a tile, so that each tile holds points that lie together. */
static const Box *grow_tree(Arena *arena, const Matrix *points, uint32_t *order, size_t tile, size_t count)
{
    uint32_t *rows = order + tile * TILE;
    const Extent extent = extent_of(arena, points, rows, count);
    Box *box = NEW(arena, Box, 1);
    *box = (Box){extent.low, extent.high, .first_tile = tile, .tiles = (count + TILE - 1) / TILE};
    if (count <= TILE)
        return box;
    for (size_t j = 1; j < points->columns; j++)
        if (extent.high[j] - extent.low[j] > extent.high[box->axis] - extent.low[box->axis])
            box->axis = j;
    const size_t lower_tiles = box->tiles / 2, lower = lower_tiles * TILE;
    sort_rows(points, box->axis, rows, count);
    box->halves[0] = grow_tree(arena, points, order, tile, lower);
    box->halves[1] = grow_tree(arena, points, order, tile + lower_tiles, count - lower);
    return box;
}

/* Single precision has few digits to spare, so a column that lies away from 0 is moved there; one that
 * reaches 0 keeps its zeros. A power of two then brings every value within 1. */
static void choose_screen_units(Arena *arena, NeighbourIndex *index)
{
    const Extent extent = extent_of(arena, &index->points, index->order, index->points.rows);
    double *centres = NEW(arena, double, index->points.columns), largest = 0;
    for (size_t j = 0; j < index->points.columns; j++) {
        if (index->term != TERM_CHI && (extent.low[j] > 0 || extent.high[j] < 0))
            centres[j] = extent.low[j] / 2 + extent.high[j] / 2;
        largest = fmax(largest, fmax(extent.high[j] - centres[j], centres[j] - extent.low[j]));
    }
    index->centres = centres;
    index->scale = largest > 1e-90 ? ldexp(0.5, -ilogb(largest)) : 1;
    index->term_scale = pow(index->scale, index->term == TERM_CUBE ? 3 : index->term == TERM_SQUARE ? 2 : 1);
    /* Each column rounds the running sum once, and the cubes in it add up to five times those from the
     * centre.
     */
    index->slack = 3 * FLT_EPSILON * ((double)index->points.columns + 16);
}

VECTORIZED Screened neighbours_screened(const NeighbourIndex *index, const double *values, Entry *room)
{
    enum { GROUP = 64 }; /* columns that share one word of flags */
    const size_t columns = index->points.columns;
    const double *centres = index->centres, scale = index->scale;
    const Term term = index->term;
    Screened sample = {room, 0, 0};
    for (size_t first = 0; first < columns; first += GROUP) {
        const size_t width = fewer(columns - first, GROUP);
        uint64_t flags = 0;
        for (size_t j = 0; j < width; j++)
            flags |= (uint64_t)(values[first + j] != centres[first + j]) << j;
        for (; flags; flags &= flags - 1) {
            const size_t j = first + (size_t)__builtin_ctzll(flags);
            const double value = (values[j] - centres[j]) * scale, gap = fabs(value);
            room[sample.count] = (Entry){(uint32_t)(j * TILE), (float)value};
            sample.count += (float)value != 0;
            sample.size += term == TERM_SQUARE ? gap * gap : term == TERM_CUBE ? gap * gap * gap : gap;
        }
    }
    room[sample.count] = (Entry){END_OF_ENTRIES, 0};
    return sample;
}

VECTORIZED void neighbours_place(const NeighbourIndex *index, const Screened *sample, double *out)
{
    double place[AXES] = {0};
    for (const Entry *entry = sample->entries; entry->offset != END_OF_ENTRIES; entry++) {
        const double value = entry->value, *direction = index->axes[entry->offset / TILE];
#pragma GCC unroll 1
        for (size_t axis = 0; axis < AXES; axis++)
            place[axis] += value * direction[axis];
    }
    for (size_t axis = 0; axis < AXES; axis++)
        place[axis] /= index->scale;
    memcpy(out, place, sizeof place);
}

/* Roughly the principal axes, from a few rounds of power iteration on some of the points. Only speed hangs on
 * how good they are. An axis that the points leave no room for is zeros. */
static void choose_axes(Arena *arena, NeighbourIndex *index, Arena *scratch)
{
    enum { SOME = 256, ROUNDS = 3 };
    const size_t columns = index->points.columns;
    const Matrix some = matrix_unset(scratch, SOME, columns), axes = matrix_zeroed(scratch, AXES, columns);
    double *mean = NEW(scratch, double, columns);
    for (size_t i = 0; i < SOME; i++) {
        const double *point = matrix_row(&index->points, i * index->points.rows / SOME);
        for (size_t j = 0; j < columns; j++)
            matrix_row(&some, i)[j] = (point[j] - index->centres[j]) * index->scale;
        vector_add(mean, 1.0 / SOME, matrix_row(&some, i), columns);
    }
    for (size_t i = 0; i < SOME; i++)
        vector_add(matrix_row(&some, i), -1, mean, columns);
    for (size_t axis = 0; axis < AXES; axis++) {
        const Matrix earlier = matrix_slice(&axes, 0, axis);
        double *direction = matrix_row(&axes, axis), along[SOME] = {0};
        along[axis * SOME / AXES] = 1;
        for (size_t round = 0; round <= ROUNDS; round++) {
            for (size_t i = 0; round > 0 && i < SOME; i++)
                along[i] = vector_dot(matrix_row(&some, i), direction, columns);
            memset(direction, 0, columns * sizeof *direction);
            for (size_t i = 0; i < SOME; i++)
                vector_add(direction, along[i], matrix_row(&some, i), columns);
            const double whole = sqrt(vector_dot(direction, direction, columns));
            const double left = orthogonalise(&earlier, direction);
            for (size_t j = 0; j < columns; j++)
                direction[j] = left > 1e-6 * whole && left > 1e-100 ? direction[j] / left : 0;
        }
    }
    index->axes = (const double(*)[AXES])matrix_transposed(arena, &axes).values;
}

static const Box *grow_tree_on_axes(Arena *arena, NeighbourIndex *index, uint32_t *order)
{
    Arena *scratch = arena_create();
    choose_axes(arena, index, scratch);
    const Matrix places = matrix_unset(scratch, index->points.rows, AXES);
    Entry *room = NEW_UNSET(scratch, Entry, index->points.columns + 1);
    for (size_t i = 0; i < places.rows; i++) {
        const Screened point = neighbours_screened(index, matrix_row(&index->points, i), room);
        neighbours_place(index, &point, matrix_row(&places, i));
    }
    const Box *tree = grow_tree(arena, &places, order, 0, places.rows);
    arena_destroy(scratch);
    return tree;
}

static bool fill_tile(void *context, size_t tile, Arena *scratch, Error *err)
{
    (void)err;
    const NeighbourIndex *index = context;
    const size_t columns = index->points.columns;
    Entry *room = NEW_UNSET(scratch, Entry, columns + 1);
    float *cells = memset(index->cells + tile * columns * TILE, 0, columns * TILE * sizeof *cells);
    for (size_t lane = 0, at = tile * TILE; lane < TILE && at < index->points.rows; lane++, at++) {
        const Screened point = neighbours_screened(index, matrix_row(&index->points, index->order[at]), room);
        index->bases[at] = (float)(point.size * (1 - index->slack));
        for (const Entry *entry = room; entry < room + point.count; entry++)
            cells[entry->offset + lane] = entry->value;
    }
    return true;
}

/* `prepared` is room for the points, if the metric transforms them. */
static NeighbourIndex *build(Arena *arena, const Matrix *points, DistanceMetric metric, Matrix prepared)
{
    NeighbourIndex *index = NEW(arena, NeighbourIndex, 1);
    *index =
        (NeighbourIndex){metric, metric_term(metric), prepared, .tiles = (points->rows + TILE - 1) / TILE};
    for (size_t i = 0; metric_transforms(metric) && i < points->rows; i++)
        metric_prepare(metric, matrix_row(points, i), points->columns, matrix_row(&prepared, i));
    double *totals = NEW(arena, double, points->rows);
    for (size_t i = 0; metric.distance == DISTANCE_BRAY && i < points->rows; i++) {
        totals[i] = matrix_row_sum(&index->points, i);
        index->largest_total = fmax(index->largest_total, totals[i]);
    }
    index->totals = totals;

    uint32_t *order = NEW_UNSET(arena, uint32_t, points->rows);
    for (size_t i = 0; i < points->rows; i++)
        order[i] = (uint32_t)i;
    index->order = order;
    choose_screen_units(arena, index);
    if (points->columns <= MOST_TREE_COLUMNS && points->rows > TILE)
        index->tree = grow_tree(arena, &index->points, order, 0, points->rows);
    else if (index->term == TERM_SQUARE && index->tiles >= LEAST_TILES_FOR_AXES && index->term_scale > 0)
        index->tree = grow_tree_on_axes(arena, index, order);

    index->cells = NEW_UNSET(arena, float, index->tiles * points->columns * TILE);
    index->bases = NEW_UNSET(arena, float, index->tiles *TILE);
    for (size_t at = points->rows; at < index->tiles * TILE; at++)
        index->bases[at] = INFINITY;
    parallel_for(index->tiles, fill_tile, index, NULL);
    return index;
}

const NeighbourIndex *neighbours_index(Arena *arena, const Matrix *points, DistanceMetric metric)
{
    NeighbourIndex *index =
        build(arena, points, metric,
              metric_transforms(metric) ? matrix_unset(arena, points->rows, points->columns) : *points);
    index->given = points->values;
    return index;
}

const NeighbourIndex *neighbours_index_in_place(Arena *arena, const Matrix *points, DistanceMetric metric)
{
    return build(arena, points, metric, *points);
}
