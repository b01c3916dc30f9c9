/* Fewer, larger cells, for drawing. */
#pragma once

#include "stages/data/grid/grid.h"

/* A cell for each block of `factor` by `factor`, on all threads and a few tiles at a time. A block
 * has the mean of those of its cells that have a value; but of categories or `patches`, one that most of them
 * have, if any does. NULL on failure. */
Raster raster_reduce(const Raster *raster, size_t factor);
double *layer_reduce(Arena *arena, const Grid *grid, size_t layer, size_t factor, bool patches, Error *err);
