/* Finds each row's nearest centre in single precision, with a bound on the rounding, so that only a near tie
 * needs double precision. That takes less time than keeping bounds for each row; but see centre_watch.h. */
#pragma once

#include "engine/base/compiler.h"
#include "stages/numerics/matrix.h"

#include <string.h>

enum { SCREEN_ROWS = 64 }; /* in a block, a bit for each */

/* The rows, less `origin` and times `scale`. */
typedef struct {
    size_t rows, columns, blocks;
    const double *origin; /* their mean */
    double scale;
    const float *cells;   /* for each block and column, SCREEN_ROWS values */
    const float *squares; /* of each row's length */
} Screen;

Screen screen_new(Arena *arena, const Matrix *x);

/* Of a row's first cell. */
static inline size_t screen_offset(const Screen *screen, size_t row)
{
    return row / SCREEN_ROWS * screen->columns * SCREEN_ROWS + row % SCREEN_ROWS;
}

/* A bit for each of a block's rows whose flag is 1. */
ALWAYS_INLINE uint64_t screen_bits(const Screen *screen, size_t block, const uint8_t flags[SCREEN_ROWS])
{
    uint64_t bits = 0;
    for (size_t i = 0; i < SCREEN_ROWS; i += 8) {
        uint64_t eight;
        memcpy(&eight, flags + i, sizeof eight);
        bits |= eight * 0x0102040810204080 >> 56 << i; /* gathers the lowest bit of each byte */
    }
    const size_t left = screen->rows - block * SCREEN_ROWS;
    return left < SCREEN_ROWS ? bits & (((uint64_t)1 << left) - 1) : bits;
}

/* Arrays by row are filled up to whole blocks. */
typedef struct {
    float *centres; /* for each, its squared length and then -2 times its values */
    size_t count;
    uint32_t *nearest;
    float *first, *second; /* squared distances: at least that to the nearest, and at most that to the next */
    float slack;
} Sighting;

Sighting sighting_new(Arena *arena, const Screen *screen, size_t centres);
void sighting_aim(Sighting *sighting, const Screen *screen, const Matrix *centres);
/* Fills the sighting for one block. Returns the rows for which `labels` may not name the nearest centre. A
 * row's `nearest` is certain only if its `first` is below its `second`. */
uint64_t screen_block(const Screen *screen, const Sighting *sighting, size_t block, const uint32_t *labels);
