/* Sorting numbers, in linear time. */
#pragma once

#include "engine/base/arena.h"

#include <stdint.h>

/* The positions of the values in ascending order, equal ones in their own order. None may be NAN. The arena
 * also gives 16 bytes a value of work space. */
uint32_t *sort_order(Arena *arena, const double *values, size_t count);
