/* Where points of the new raster lie on the old one, in cells from each raster's north-west corner. */
#pragma once

#include "stages/data/grid/resample/parts.h"
#include "stages/numerics/coverage.h"

/* How far, in old cells, a traced side may stray from the true one. */
#define MOST_BEND 0.05

/* In place. A point that has no place there is NAN. */
bool points_carry(const Resampler *resampler, double *x, double *y, size_t count, Error *err);

typedef struct {
    double *x, *y;
} Line;

/* `count` points that lie `step` cells apart along a new row. */
bool line_carry(Arena *arena, const Resampler *resampler, Point2 first, double step, size_t count, Line *out,
                Error *err);

enum { SKETCH_KNOTS = 5 };

/* Converting points is the greatest cost, so most are interpolated where that is good enough. */
typedef struct {
    Arena *arena;
    const Resampler *resampler;
    bool tall;                /* so many rows will be wanted that it pays to interpolate between them too */
    Point2 corner;            /* of the band of rows whose knots are held */
    size_t stretches;         /* of that band; 0 at first */
    Line knots[SKETCH_KNOTS]; /* from its top to its bottom */
} Sketch;

/* The points a cell apart from `first` on: `cells` + 1 corners, or with `centred` the `cells` between those.
 */
bool sketch_line(Sketch *sketch, Point2 first, size_t cells, bool centred, Line *out, Error *err);
