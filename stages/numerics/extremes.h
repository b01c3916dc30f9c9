/* Unlike fmin() and fmax(), these are one instruction each. They give `b` if either is NAN. */
#pragma once

#include "engine/base/compiler.h"

#include <stddef.h>

ALWAYS_INLINE double lesser(double a, double b)
{
    return a < b ? a : b;
}

ALWAYS_INLINE double greater(double a, double b)
{
    return a > b ? a : b;
}

ALWAYS_INLINE size_t fewer(size_t a, size_t b)
{
    return a < b ? a : b;
}
