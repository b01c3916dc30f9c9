/* The old cells under each new one, where the two rasters are in different coordinate systems. */
#pragma once

#include "stages/data/grid/resample/parts.h"

typedef struct {
    uint32_t offset;             /* of an old cell, in its tile */
    uint32_t target;             /* a new cell, counted from the first that was asked for */
    double of_target, of_source; /* as in Share */
} Overlap;

/* Some of those on one old tile. */
typedef struct Overlaps {
    const struct Overlaps *more;
    size_t count, room;
    Overlap items[];
} Overlaps, *TileOverlaps;

/* Those of `count` new cells from `first_cell` on, for each old tile. Returns NULL on failure. */
const TileOverlaps *footprints(Arena *arena, const Resampler *resampler, Sharing sharing, size_t first_cell,
                               size_t count, Error *err);
/* About the most old cells that lie under any new cell of a tile. */
bool footprint_size(const Resampler *resampler, Tile tile, double *cells, Error *err);
