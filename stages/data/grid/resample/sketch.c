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

static bool carry_into(const Resampler *resampler, Point2 first, double step, size_t count, Line out,
                       Error *err)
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

/* The polynomial through a stretch's evenly spaced knots, in Newton's form. */
typedef struct {
    double terms[SKETCH_KNOTS];
    double miss; /* about the most by which it can be wrong */
} Curve;

ALWAYS_INLINE double curve_at(const Curve *curve, double cells)
{
    const double gaps = cells * GAPS / STRETCH;
    double value = curve->terms[GAPS];
    for (int i = GAPS - 1; i >= 0; i--)
        value = curve->terms[i] + (gaps - i) * value;
    return value;
}

/* A smooth line is missed by far less than its fourth difference. A kink or a sharp turn may leave that at 0,
 * but shows in the third. */
ALWAYS_INLINE Curve curve_through(const double k[SKETCH_KNOTS])
{
    const double third = k[3] - k[0] - 3 * (k[2] - k[1]), fourth = k[4] - k[1] - 3 * (k[3] - k[2]) - third;
    return (Curve){{k[0], k[1] - k[0], (k[2] - 2 * k[1] + k[0]) / 2, third * (1.0 / 6), fourth * (1.0 / 24)},
                   fabs(fourth) + fabs(third) * (MOST_MISS / MOST_BEND)};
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
        const Curve x = curve_through(xs), y = curve_through(ys);
        out->x[i] = curve_at(&x, first.y - top);
        out->y[i] = curve_at(&y, first.y - top);
        if (!(x.miss + y.miss < MOST_MISS) &&
            !carry_into(sketch->resampler, (Point2){first.x + (double)i * gap, first.y}, 0, 1,
                        (Line){out->x + i, out->y + i}, err))
            return false;
    }
    return true;
}

VECTORIZED bool sketch_line(Sketch *sketch, Point2 first, size_t cells, bool centred, Line *out, Error *err)
{
    const size_t stretches = cells / STRETCH + 1;
    const double shift = centred ? 0.5 : 0;
    Line knots;
    if (!find_knots(sketch, first, stretches, &knots, err))
        return false;
    *out = line_new(sketch->arena, stretches * STRETCH);
    for (size_t i = 0; i < stretches; i++) {
        const Line part = {out->x + i * STRETCH, out->y + i * STRETCH};
        const Curve x = curve_through(knots.x + GAPS * i), y = curve_through(knots.y + GAPS * i);
        for (int j = 0; j < STRETCH; j++) {
            part.x[j] = curve_at(&x, j + shift);
            part.y[j] = curve_at(&y, j + shift);
        }
        if (!(x.miss + y.miss < MOST_MISS) &&
            !carry_into(sketch->resampler, (Point2){first.x + (double)(i * STRETCH) + shift, first.y}, 1,
                        STRETCH, part, err))
            return false;
    }
    return true;
}
