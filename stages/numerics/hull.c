/* A place is in the hull if it is a weighted mean of the points. The first phase of the simplex method finds
 * such weights, or else a plane that parts the place from all the points. No faces are built, so repeated and
 * coplanar points need no special care. */
#include "stages/numerics/hull.h"

#include <math.h>

enum { SIZE = HULL_MOST_DIMENSIONS + 1, MOST_PIVOTS = 500 };

#define SLACK 1e-9 /* as a share of the points' range */

/* Coordinates scaled so that the points span 0 to 1, padded with zeros, and then 1, which makes the weights
 * sum to 1. */
typedef struct {
    double at[SIZE];
} Vector;

typedef struct {
    Arena *arena;
    const Vector *points;
    size_t count;
    VECTOR(Vector) corners; /* the points that have been of use, which are tried first */
    Vector plane;           /* the last found; no point is on its positive side */
} Hull;

/* Each row of the basis holds a point or a shortfall, which must be driven to zero. */
typedef struct {
    Vector inverse[SIZE];
    double amounts[SIZE];
    bool has_point[SIZE];
} Basis;

static double dot(const Vector *a, const Vector *b)
{
    double sum = 0;
    for (size_t i = 0; i < SIZE; i++)
        sum += a->at[i] * b->at[i];
    return sum;
}

/* The farthest on the positive side of the plane, or NULL if there is none. */
static const Vector *farthest(const Vector *points, size_t count, const Vector *plane)
{
    const Vector *found = NULL;
    double height = SLACK / 10;
    for (const Vector *point = points; point < points + count; point++)
        if (dot(point, plane) > height) {
            height = dot(point, plane);
            found = point;
        }
    return found;
}

static void bring_in(Basis *basis, const Vector *point)
{
    double rates[SIZE];
    size_t out = NOT_FOUND;
    for (size_t row = 0; row < SIZE; row++) {
        rates[row] = dot(&basis->inverse[row], point);
        if (rates[row] > SLACK / 100 &&
            (out == NOT_FOUND || basis->amounts[row] / rates[row] < basis->amounts[out] / rates[out]))
            out = row;
    }
    if (out == NOT_FOUND)
        return;
    basis->has_point[out] = true;
    basis->amounts[out] /= rates[out];
    for (size_t i = 0; i < SIZE; i++)
        basis->inverse[out].at[i] /= rates[out];
    for (size_t row = 0; row < SIZE; row++) {
        if (row == out)
            continue;
        basis->amounts[row] -= rates[row] * basis->amounts[out];
        for (size_t i = 0; i < SIZE; i++)
            basis->inverse[row].at[i] -= rates[row] * basis->inverse[out].at[i];
    }
}

static bool contains(Hull *hull, const Vector *place)
{
    Basis basis = {0};
    for (size_t row = 0; row < SIZE; row++) {
        if (!(place->at[row] >= -SLACK && place->at[row] <= 1 + SLACK))
            return false;
        basis.inverse[row].at[row] = 1;
        basis.amounts[row] = fmax(place->at[row], 0);
    }
    if (dot(&hull->plane, place) > SLACK)
        return false;
    for (size_t pivots = 0; pivots < MOST_PIVOTS; pivots++) {
        Vector plane = {0};
        double shortfall = 0;
        for (size_t row = 0; row < SIZE; row++) {
            shortfall += basis.has_point[row] ? 0 : basis.amounts[row];
            for (size_t i = 0; !basis.has_point[row] && i < SIZE; i++)
                plane.at[i] += basis.inverse[row].at[i];
        }
        if (shortfall <= SLACK)
            return true;
        const Vector *point =
            hull->corners.count ? farthest(hull->corners.items, hull->corners.count, &plane) : NULL;
        if (!point) {
            point = farthest(hull->points, hull->count, &plane);
            if (!point) {
                hull->plane = plane;
                return false;
            }
            PUSH(hull->arena, &hull->corners, *point);
        }
        bring_in(&basis, point);
    }
    return false;
}

static const Vector *scaled_like(Arena *arena, const Matrix *rows, const Matrix *points)
{
    Vector *vectors = NEW(arena, Vector, rows->rows);
    for (size_t axis = 0; axis < points->columns; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < points->rows; i++) {
            low = fmin(low, matrix_row(points, i)[axis]);
            high = fmax(high, matrix_row(points, i)[axis]);
        }
        for (size_t i = 0; i < rows->rows; i++)
            vectors[i].at[axis] = (matrix_row(rows, i)[axis] - low) / (high > low ? high - low : 1);
    }
    for (size_t i = 0; i < rows->rows; i++)
        vectors[i].at[SIZE - 1] = 1;
    return vectors;
}

const bool *hull_contains(Arena *arena, const Matrix *points, const Matrix *places)
{
    bool *inside = NEW(arena, bool, places->rows);
    Arena *scratch = arena_create();
    Hull hull = {.arena = scratch, .points = scaled_like(scratch, points, points), .count = points->rows};
    const Vector *scaled = scaled_like(scratch, places, points);
    for (size_t i = 0; i < places->rows; i++)
        inside[i] = contains(&hull, &scaled[i]);
    arena_destroy(scratch);
    return inside;
}
