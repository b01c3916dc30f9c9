/* A figure with a row for each task cannot show a large sweep. */
#pragma once

#include "stages/figures/figure.h"

/* For SWEEP_AS_ROWS, with points at `x` and perhaps an interval from the same table. A long axis of numbers
 * becomes the x axis of lines. Axes of draws, and then the longest others until the rest can be read, give
 * way to their mean and range. Replaces the figure, its tables and their axes, unless there is no need. */
void sweep_condense(Arena *arena, Names draw_axes, Figure *figure, Products *tables, Names *axes);
