/* A tile as it is stored, for work that would spend most of its time on spreading the values out. */
#pragma once

#include "stages/data/grid/grid.h"

enum { WORD_CELLS = 64 };

static inline size_t words_for(size_t cells)
{
    return (cells + WORD_CELLS - 1) / WORD_CELLS;
}

typedef struct {
    const uint64_t *present; /* a bit for each cell that has a value */
    const uint32_t *before;  /* for each word of those, how many values come before its own */
    size_t count;
    const void *values;
    bool single; /* floats, or else doubles */
} PackedTile;

bool grid_read_packed(Arena *arena, const Grid *grid, size_t layer, Tile tile, PackedTile *out, Error *err);

ALWAYS_INLINE double packed_value(const PackedTile *tile, size_t at)
{
    return tile->single ? (double)((const float *)tile->values)[at] : ((const double *)tile->values)[at];
}

/* How many of the cells before this one have a value. */
ALWAYS_INLINE size_t packed_rank(const PackedTile *tile, size_t offset)
{
    const uint64_t earlier = tile->present[offset / WORD_CELLS] & ((1ULL << offset % WORD_CELLS) - 1);
    return tile->before[offset / WORD_CELLS] + (size_t)__builtin_popcountll(earlier);
}

ALWAYS_INLINE bool packed_has(const PackedTile *tile, size_t offset)
{
    return tile->present[offset / WORD_CELLS] >> offset % WORD_CELLS & 1;
}

ALWAYS_INLINE double packed_cell(const PackedTile *tile, size_t offset)
{
    return packed_has(tile, offset) ? packed_value(tile, packed_rank(tile, offset)) : (double)NAN;
}

/* For each of `count` cells from `first` on that has a value, adds that times `weight` to its place in
 * `sums`, and `cover` to its place in `covers`. */
void packed_add(const PackedTile *tile, size_t first, size_t count, double weight, double cover, double *sums,
                double *covers);
