/* A new cell is taken to be a quadrilateral on the old raster, and is quartered for as long as its sides are
 * too bent for that, as they are near a pole, a seam or the edge of the world. */
#include "stages/data/grid/resample/footprint.h"

#include "stages/data/grid/resample/sketch.h"

enum { MOST_QUARTERINGS = 5, POINTS = 5 /* four corners in order, and the centre */ };

typedef struct {
    Arena *arena;
    const Resampler *resampler;
    CellAxis across, down; /* of the old raster */
    double turn;           /* its columns around the globe, or 0 if it is projected */
    Sketch sketch;
    uint32_t target; /* the new cell in hand */
    TileOverlaps *tiles;
    Tile tile;     /* that was last added to */
    double *areas; /* work space for this many old cells */
    size_t room;
} Tracing;

/* Room for `count` more, on cells of an old row. `offset` gets that of the row in its tile. */
ALWAYS_INLINE Overlaps *room_on_row(Tracing *job, size_t row, size_t count, size_t *offset)
{
    enum { LEAST = 16, MOST = 1024 };
    if (row - job->tile.first_row >= job->tile.rows)
        job->tile = raster_tile_of_row(&job->resampler->from, row);
    *offset = (row - job->tile.first_row) * job->across.count;
    Overlaps *last = job->tiles[job->tile.index];
    if (last && last->count + count <= last->room)
        return last;
    const size_t room = count + (!last ? LEAST : last->room < MOST ? 2 * last->room : MOST);
    Overlaps *added = arena_unset(job->arena, 1, sizeof *added + room * sizeof *added->items);
    *added = (Overlaps){last, 0, room};
    return job->tiles[job->tile.index] = added;
}

/* Brings the corners to the centre's side of the seam, and returns about how far the cell's true sides stray
 * from straight ones. A projection that keeps angles leaves the centre at the corners' mean, and shows its
 * bend only as a twist. */
static double bend(const Tracing *job, Point2 points[POINTS])
{
    const double turn = job->turn;
    Point2 mean = {0, 0};
    for (size_t i = 0; i < 4; i++) {
        if (turn > 0 && fabs(points[i].x - points[4].x) > turn / 2)
            points[i].x += points[i].x < points[4].x ? turn : -turn;
        mean.x += points[i].x / 4;
        mean.y += points[i].y / 4;
    }
    const Point2 twist = {points[0].x - points[1].x + points[2].x - points[3].x,
                          points[0].y - points[1].y + points[2].y - points[3].y};
    return fabs(mean.x - points[4].x) + fabs(mean.y - points[4].y) + (fabs(twist.x) + fabs(twist.y)) / 8;
}

/* `part` is the quadrilateral's share of the new cell, and `shift` moves it east. */
static void add_covered(Tracing *job, const Point2 points[4], double shift, double part)
{
    Point2 corners[4];
    for (size_t i = 0; i < 4; i++)
        corners[i] = (Point2){points[i].x + shift, points[i].y};
    const Squares box = quadrilateral_squares(corners, job->across.count, job->down.count);
    const double area = quadrilateral_area(corners);
    if (box.rows == 0 || area == 0)
        return;
    if (box.rows * box.columns > job->room) {
        job->room = 2 * box.rows * box.columns;
        job->areas = NEW_UNSET(job->arena, double, job->room);
    }
    quadrilateral_coverage(corners, box, job->areas);
    const double *common = job->areas, per_area = 1 / area;
    for (size_t row = box.top, offset; row < box.top + box.rows; row++) {
        Overlaps *list = room_on_row(job, row, box.columns, &offset);
        size_t count = list->count;
        for (size_t column = box.left; column < box.left + box.columns; column++, common++) {
            list->items[count] =
                (Overlap){(uint32_t)(offset + column), job->target, part * *common * per_area, fabs(*common)};
            count += *common * per_area > 1e-9;
        }
        list->count = count;
    }
}

/* Whether the corners are all well beyond one side of the old raster, where bends cannot matter. */
static bool far_off(const Tracing *job, const Point2 points[POINTS], double bent)
{
    bool north = true, south = true, west = job->turn == 0, east = west;
    for (size_t i = 0; i < POINTS; i++) {
        north &= points[i].y < -2 * bent;
        south &= points[i].y > (double)job->down.count + 2 * bent;
        west &= points[i].x < -2 * bent;
        east &= points[i].x > (double)job->across.count + 2 * bent;
    }
    return north || south || west || east;
}

static bool trace_quarters(Tracing *job, Point2 corner, double side, const Point2 known[POINTS], Error *err);

/* `corner` and `side` are in new cells, and `known` in old ones. */
static bool trace(Tracing *job, Point2 corner, double side, const Point2 known[POINTS], Error *err)
{
    Point2 points[POINTS] = {known[0], known[1], known[2], known[3], known[4]};
    const double bent = bend(job, points), turn = job->turn;
    bool any = false;
    for (size_t i = 0; i < POINTS; i++)
        any |= !isnan(points[i].x + points[i].y);
    if (!any || far_off(job, points, bent))
        return true;
    const bool smallest = side * (1 << MOST_QUARTERINGS) <= 1;
    /* What is still far more bent than it is wide lies across a tear in the old system, and is left out. */
    const double diagonal = fabs(points[0].x - points[2].x) + fabs(points[0].y - points[2].y);
    if (bent <= MOST_BEND || (smallest && (turn > 0 ? bent <= turn : bent <= diagonal / 8))) {
        add_covered(job, points, 0, side * side);
        if (turn > 0)
            add_covered(job, points, points[4].x < turn / 2 ? turn : -turn, side * side);
        return true;
    }
    return smallest || trace_quarters(job, corner, side, known, err);
}

/* Only the middles of the sides and the centres of the quarters are new. */
static bool trace_quarters(Tracing *job, Point2 corner, double side, const Point2 known[POINTS], Error *err)
{
    double x[] = {0.5, 1, 0.5, 0, 0.25, 0.75, 0.25, 0.75}, y[] = {0, 0.5, 1, 0.5, 0.25, 0.25, 0.75, 0.75};
    Point2 added[COUNT_OF(x)];
    for (size_t i = 0; i < COUNT_OF(x); i++) {
        x[i] = corner.x + x[i] * side;
        y[i] = corner.y + y[i] * side;
    }
    if (!points_carry(job->resampler, x, y, COUNT_OF(x), err))
        return false;
    for (size_t i = 0; i < COUNT_OF(x); i++)
        added[i] = (Point2){x[i], y[i]};
    const Point2 north = added[0], east = added[1], south = added[2], west = added[3], centre = known[4];
    const Point2 quarters[4][POINTS] = {{known[0], north, centre, west, added[4]},
                                        {north, known[1], east, centre, added[5]},
                                        {west, centre, south, known[3], added[6]},
                                        {centre, east, known[2], south, added[7]}};
    const double half = side / 2;
    for (int i = 0; i < 4; i++)
        if (!trace(job, (Point2){corner.x + (i & 1) * half, corner.y + (i >> 1) * half}, half, quarters[i],
                   err))
            return false;
    return true;
}

static void add_point(Tracing *job, double x, double y, Sharing sharing)
{
    Share across[2], down[2];
    const size_t columns = axis_point_shares(&job->across, x, sharing, across),
                 rows = axis_point_shares(&job->down, y, sharing, down);
    for (size_t i = 0, offset; i < rows; i++) {
        Overlaps *list = room_on_row(job, down[i].source, columns, &offset);
        for (size_t j = 0; j < columns; j++)
            list->items[list->count++] = (Overlap){(uint32_t)(offset + across[j].source), job->target,
                                                   down[i].of_target * across[j].of_target, 1};
    }
}

/* Some cells of one row. `edge` is left as their lower edge, and if it is set is their upper one. */
static bool trace_run(Tracing *job, Sharing sharing, Point2 first, size_t count, Line *edge, Error *err)
{
    Line centres, top = *edge;
    if (sharing != SHARE_BY_OVERLAP) {
        const bool ok = line_carry(job->arena, job->resampler, (Point2){first.x + 0.5, first.y + 0.5}, 1,
                                   count, &centres, err);
        for (size_t i = 0; ok && i < count; i++, job->target++)
            add_point(job, centres.x[i], centres.y[i], sharing);
        return ok;
    }
    if ((!top.x && !sketch_line(&job->sketch, first, count, false, &top, err)) ||
        !sketch_line(&job->sketch, (Point2){first.x, first.y + 0.5}, count, true, &centres, err) ||
        !sketch_line(&job->sketch, (Point2){first.x, first.y + 1}, count, false, edge, err))
        return false;
    for (size_t i = 0; i < count; i++, job->target++) {
        const Point2 points[POINTS] = {{top.x[i], top.y[i]},
                                       {top.x[i + 1], top.y[i + 1]},
                                       {edge->x[i + 1], edge->y[i + 1]},
                                       {edge->x[i], edge->y[i]},
                                       {centres.x[i], centres.y[i]}};
        if (!trace(job, (Point2){first.x + (double)i, first.y}, 1, points, err))
            return false;
    }
    return true;
}

const TileOverlaps *footprints(Arena *arena, const Resampler *resampler, Sharing sharing, size_t first_cell,
                               size_t count, Error *err)
{
    const Raster *from = &resampler->from;
    const size_t width = resampler->to.columns;
    Tracing job = {arena,
                   resampler,
                   column_axis(from),
                   row_axis(from),
                   from->projection ? 0 : 360 / from->width,
                   {arena, resampler, .tall = count / width >= SKETCH_KNOTS},
                   .tiles = NEW(arena, TileOverlaps, raster_tile_count(from))};
    Line edge = {0};
    for (size_t done = 0; done < count;) {
        const size_t row = (first_cell + done) / width, column = (first_cell + done) % width;
        const size_t run = count - done < width - column ? count - done : width - column;
        if (!trace_run(&job, sharing, (Point2){(double)column, (double)row}, run, &edge, err))
            return NULL;
        edge = column == 0 ? edge : (Line){0};
        done += run;
    }
    return job.tiles;
}

bool footprint_size(const Resampler *resampler, Tile tile, double *cells, Error *err)
{
    enum { PROBES = 16 };
    *cells = 1;
    for (size_t probe = 0; probe < PROBES; probe++) {
        const double along = ((double)probe + 0.5) / PROBES, left = along * (double)resampler->to.columns,
                     top = (double)tile.first_row + along * (double)tile.rows, step = 0.01;
        double x[] = {left, left + step, left}, y[] = {top, top, top + step};
        if (!points_carry(resampler, x, y, COUNT_OF(x), err))
            return false;
        *cells =
            fmax(*cells, fabs((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])) / (step * step));
    }
    return true;
}
