#include "stages/data/grid/resample/sketch.h"

#include "stages/data/grid/projection.h"

#include <string.h>

enum { STRETCH = 16 }; /* new cells over which positions are interpolated, across and down */
enum { GAPS = SKETCH_KNOTS - 1 };
static const double MOST_MISS = MOST_BEND / 20; /* in each direction */

/* Some systems, such as the sinusoidal, carry on past the edge of the world and repeat it. A place out there
 * does not convert back to itself. */
static bool degrees_on_map(const Raster *raster, double *x, double *y, size_t count, Error *err)
{
    enum { BLOCK = 256 };
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t size = count - first < BLOCK ? count - first : BLOCK;
        double lon[BLOCK], lat[BLOCK], back_x[BLOCK], back_y[BLOCK];
        memcpy(lon, x + first, size * sizeof *x);
        memcpy(lat, y + first, size * sizeof *y);
        if (!projection_to_degrees(raster->projection, lon, lat, size, err))
            return false;
        memcpy(back_x, lon, size * sizeof *x);
        memcpy(back_y, lat, size * sizeof *y);
        if (!projection_from_degrees(raster->projection, back_x, back_y, size, err))
            return false;
        for (size_t i = 0; i < size; i++) {
            /* In metres this is far more than a datum's rounding, and far less than the width of the world.
             */
            const bool returns = fabs(back_x[i] - x[first + i]) + fabs(back_y[i] - y[first + i]) <
                                 fmax(raster->width / 100, 100);
            x[first + i] = returns ? lon[i] : (double)NAN;
            y[first + i] = returns ? lat[i] : (double)NAN;
        }
    }
    return true;
}

bool points_carry(const Resampler *resampler, double *x, double *y, size_t count, Error *err)
{
    const Raster *from = &resampler->from, *to = &resampler->to;
    for (size_t i = 0; i < count; i++) {
        x[i] = to->west + x[i] * to->width;
        y[i] = to->north - y[i] * to->height;
    }
    if ((to->projection && !degrees_on_map(to, x, y, count, err)) ||
        (from->projection && !projection_from_degrees(from->projection, x, y, count, err)))
        return false;
    const CellAxis across = column_axis(from), down = row_axis(from);
    for (size_t i = 0; i < count; i++) {
        x[i] = axis_position(&across, x[i]);
        y[i] = axis_position(&down, -y[i]);
    }
    return true;
}

static Line line_new(Arena *arena, size_t count)
{
    return (Line){NEW_UNSET(arena, double, count), NEW_UNSET(arena, double, count)};
}

static bool carry_into(const Resampler *resampler, Point2 first, double step, size_t count, Line out, Error *err)
{
    for (size_t i = 0; i < count; i++) {
        out.x[i] = first.x + (double)i * step;
        out.y[i] = first.y;
    }
    return points_carry(resampler, out.x, out.y, count, err);
}

bool line_carry(Arena *arena, const Resampler *resampler, Point2 first, double step, size_t count, Line *out,
                Error *err)
{
    *out = line_new(arena, count);
    return carry_into(resampler, first, step, count, *out, err);
}

/* Through the ends and middle of a stretch's evenly spaced knots. */
typedef struct {
    double start, slope, curve;
    double miss; /* of the other two knots */
} Parabola;

static double parabola_at(Parabola parabola, double cells)
{
    return parabola.start + cells / STRETCH * (parabola.slope + cells / STRETCH * parabola.curve);
}

static Parabola parabola_through(const double knots[SKETCH_KNOTS])
{
    const double curve = 2 * (knots[0] - 2 * knots[2] + knots[4]);
    Parabola parabola = {knots[0], knots[4] - knots[0] - curve, curve, 0};
    parabola.miss = fabs(parabola_at(parabola, 0.25 * STRETCH) - knots[1]) +
                    fabs(parabola_at(parabola, 0.75 * STRETCH) - knots[3]);
    return parabola;
}

static bool hold_band(Sketch *sketch, Point2 corner, size_t stretches, Error *err)
{
    if (sketch->stretches == stretches && sketch->corner.x == corner.x && sketch->corner.y == corner.y)
        return true;
    sketch->corner = corner;
    sketch->stretches = stretches;
    const double gap = (double)STRETCH / GAPS;
    for (size_t i = 0; i < SKETCH_KNOTS; i++)
        if (!line_carry(sketch->arena, sketch->resampler, (Point2){corner.x, corner.y + (double)i * gap}, gap,
                        GAPS * stretches + 1, &sketch->knots[i], err))
            return false;
    return true;
}

/* Those of one line. */
static bool find_knots(Sketch *sketch, Point2 first, size_t stretches, Line *out, Error *err)
{
    const double gap = (double)STRETCH / GAPS, top = STRETCH * floor(first.y / STRETCH);
    const size_t count = GAPS * stretches + 1;
    if (!sketch->tall)
        return line_carry(sketch->arena, sketch->resampler, first, gap, count, out, err);
    if (!hold_band(sketch, (Point2){first.x, top}, stretches, err))
        return false;
    *out = line_new(sketch->arena, count);
    for (size_t i = 0; i < count; i++) {
        double xs[SKETCH_KNOTS], ys[SKETCH_KNOTS];
        for (size_t j = 0; j < SKETCH_KNOTS; j++) {
            xs[j] = sketch->knots[j].x[i];
            ys[j] = sketch->knots[j].y[i];
        }
        const Parabola x = parabola_through(xs), y = parabola_through(ys);
        out->x[i] = parabola_at(x, first.y - top);
        out->y[i] = parabola_at(y, first.y - top);
        if (!(x.miss + y.miss < MOST_MISS) &&
            !carry_into(sketch->resampler, (Point2){first.x + (double)i * gap, first.y}, 0, 1,
                        (Line){out->x + i, out->y + i}, err))
            return false;
    }
    return true;
}

bool sketch_line(Sketch *sketch, Point2 first, size_t cells, bool centred, Line *out, Error *err)
{
    const size_t stretches = cells / STRETCH + 1;
    const double shift = centred ? 0.5 : 0;
    Line knots;
    if (!find_knots(sketch, first, stretches, &knots, err))
        return false;
    *out = line_new(sketch->arena, stretches * STRETCH);
    for (size_t i = 0; i < stretches; i++) {
        const Line part = {out->x + i * STRETCH, out->y + i * STRETCH};
        const Parabola x = parabola_through(knots.x + GAPS * i), y = parabola_through(knots.y + GAPS * i);
        for (int j = 0; j < STRETCH; j++) {
            part.x[j] = parabola_at(x, j + shift);
            part.y[j] = parabola_at(y, j + shift);
        }
        if (!(x.miss + y.miss < MOST_MISS) &&
            !carry_into(sketch->resampler, (Point2){first.x + (double)(i * STRETCH) + shift, first.y}, 1, STRETCH,
                        part, err))
            return false;
    }
    return true;
}
