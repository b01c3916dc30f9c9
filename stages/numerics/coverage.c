#include "stages/numerics/coverage.h"

#include "stages/numerics/extremes.h"
#include "stages/numerics/matrix.h"

#include <stdint.h>

double quadrilateral_area(const Point2 corners[4])
{
    const Point2 *p = corners;
    return ((p[3].x - p[1].x) * (p[2].y - p[0].y) - (p[2].x - p[0].x) * (p[3].y - p[1].y)) / 2;
}

Squares quadrilateral_squares(const Point2 corners[4], size_t columns, size_t rows)
{
    Point2 low = corners[0], high = low;
    for (size_t i = 1; i < 4; i++) {
        low = (Point2){lesser(low.x, corners[i].x), lesser(low.y, corners[i].y)};
        high = (Point2){greater(high.x, corners[i].x), greater(high.y, corners[i].y)};
    }
    if (!(low.x < (double)columns && high.x > 0 && low.y < (double)rows && high.y > 0))
        return (Squares){0};
    const size_t left = (size_t)greater(low.x, 0), top = (size_t)greater(low.y, 0);
    return (Squares){left, top, (size_t)lesser(high.x, (double)columns - 1) + 1 - left,
                     (size_t)lesser(high.y, (double)rows - 1) + 1 - top};
}

/* A number for each side. These are macros, since how a function passes vectors depends on the processor. */
typedef Four Sides;
typedef int64_t SideFlags __attribute__((vector_size(sizeof(Sides))));

#define CHOSEN(flags, a, b) ((Sides)(((flags) & (SideFlags)(a)) | (~(flags) & (SideFlags)(b))))
#define LESSER(a, b) CHOSEN((a) < (b), a, b)
#define GREATER(a, b) CHOSEN((a) > (b), a, b)

/* Within a row, sides that run down add what is to their right, and those that run up take it away, which
 * leaves the inside. */
VECTORIZED void quadrilateral_coverage(const Point2 corners[4], Squares box, double *areas)
{
    const Point2 *p = corners;
    const Sides zero = {0}, x = (Sides){p[0].x, p[1].x, p[2].x, p[3].x} - (double)box.left,
                y = (Sides){p[0].y, p[1].y, p[2].y, p[3].y} - (double)box.top,
                end_x = {x[1], x[2], x[3], x[0]}, end_y = {y[1], y[2], y[3], y[0]}, top = LESSER(y, end_y),
                bottom = GREATER(y, end_y), slope = CHOSEN(top < bottom, (end_x - x) / (end_y - y), zero);
    for (int row = 0; row < (int)box.rows; row++) {
        const Sides upper = zero + (double)row, lower = upper + 1, below = GREATER(upper, top),
                    above = LESSER(lower, bottom), from = LESSER(below, bottom), to = GREATER(above, from),
                    height = CHOSEN(end_y > y, to - from, from - to), first = x + slope * (from - y),
                    last = x + slope * (to - y), low = LESSER(first, last), high = GREATER(first, last),
                    curve = CHOSEN(high > low, 0.5 / (high - low), zero);
        double before = 0;
        for (int column = 0; column <= (int)box.columns; column++) {
            const Sides edge = zero + (double)column, reached = GREATER(edge, low),
                        held = LESSER(reached, high),
                        parts = height * ((held - low) * (held - low) * curve + (reached - held));
            const double so_far = (parts[0] + parts[2]) + (parts[1] + parts[3]);
            if (column > 0)
                *areas++ = so_far - before;
            before = so_far;
        }
    }
}
