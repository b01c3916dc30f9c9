/* Whether places lie within the convex hull of some points, in a few dimensions. */
#pragma once

#include "stages/numerics/matrix.h"

enum { HULL_MOST_DIMENSIONS = 3 };

/* A flag for each row of `places`. The boundary is inside, and a flat hull is allowed. There must be a point.
 * It is fastest when each place is near the one before, as on a grid. */
const bool *hull_contains(Arena *arena, const Matrix *points, const Matrix *places);
