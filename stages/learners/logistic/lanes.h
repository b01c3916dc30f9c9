/* Loops over a row of scores, whose width is 1 or a multiple of LANES. */
#pragma once

#include "engine/base/compiler.h"
#include "stages/numerics/matrix.h"

enum { LANES = 8 };

/* Each kernel takes `lanes` scores at a time, out of `width`. These are constants where it matters. */
#define WITH_LANES(width, kernel, ...) \
    ((width) == 1       ? kernel(1, 1, __VA_ARGS__) \
     : (width) == LANES ? kernel(LANES, LANES, __VA_ARGS__) \
                        : kernel(LANES, width, __VA_ARGS__))
/* Unless it is kept as a loop, the compiler vectorises the one around it instead, and badly. */
#define EACH_LANE _Pragma("GCC unroll 1") for (size_t lane = 0; lane < lanes; lane++)

/* For a width that is not 1. */
ALWAYS_INLINE double lanes_dot(const double *a, const double *b, size_t width)
{
    Four sums = {0};
    for (size_t at = 0; at < width; at += LANES) {
        const Four *left = (const Four *)(a + at), *right = (const Four *)(b + at);
        sums += left[0] * right[0] + left[1] * right[1];
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}
