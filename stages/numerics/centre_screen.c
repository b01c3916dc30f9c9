#include "stages/numerics/centre_screen.h"

#include "engine/base/compiler.h"

#include <float.h>
#include <math.h>
#include <string.h>

Screen screen_new(Arena *arena, const Matrix *x)
{
    const size_t blocks = (x->rows + SCREEN_ROWS - 1) / SCREEN_ROWS;
    double *origin = NEW(arena, double, x->columns), furthest = 0;
    for (size_t i = 0; i < x->rows; i++)
        vector_add(origin, 1 / (double)x->rows, matrix_row(x, i), x->columns);
    for (size_t i = 0; i < x->rows; i++)
        for (size_t c = 0; c < x->columns; c++) {
            const double offset = fabs(matrix_row(x, i)[c] - origin[c]);
            furthest = offset > furthest ? offset : furthest;
        }
    const double scale = furthest > DBL_MIN ? 1 / furthest : 1;
    const size_t padded = blocks * SCREEN_ROWS, values = padded * x->columns;
    float *cells = NEW(arena, float, values), *squares = NEW(arena, float, padded);
    const Screen screen = {x->rows, x->columns, blocks, origin, scale, cells, squares};
    for (size_t i = 0; i < x->rows; i++)
        for (size_t c = 0; c < x->columns; c++) {
            const float value = (float)((matrix_row(x, i)[c] - origin[c]) * scale);
            cells[screen_offset(&screen, i) + c * SCREEN_ROWS] = value;
            squares[i] += value * value;
        }
    return screen;
}

Sighting sighting_new(Arena *arena, const Screen *screen, size_t centres)
{
    const size_t padded = screen->blocks * SCREEN_ROWS, values = centres * (screen->columns + 1);
    return (Sighting){.centres = NEW_UNSET(arena, float, values),
                      .count = centres,
                      .nearest = NEW_UNSET(arena, uint32_t, padded),
                      .first = NEW_UNSET(arena, float, padded),
                      .second = NEW_UNSET(arena, float, padded)};
}

/* The most that rounding can alter a squared distance, as a share of the squared lengths of its two ends. */
static float rounding_share(const Screen *screen)
{
    return 2 * FLT_EPSILON * (float)(screen->columns + 4);
}

void sighting_aim(Sighting *sighting, const Screen *screen, const Matrix *centres)
{
    double longest = 0;
    for (size_t k = 0; k < centres->rows; k++) {
        float *out = sighting->centres + k * (screen->columns + 1);
        double square = 0;
        for (size_t c = 0; c < screen->columns; c++) {
            const double value = (matrix_row(centres, k)[c] - screen->origin[c]) * screen->scale;
            out[c + 1] = (float)(-2 * value);
            square += value * value;
        }
        out[0] = (float)square;
        longest = square > longest ? square : longest;
    }
    sighting->slack = rounding_share(screen) * (float)longest + FLT_MIN;
}

VECTORIZED uint64_t screen_block(const Screen *screen, const Sighting *sighting, size_t block,
                                 const uint32_t *labels)
{
    const size_t columns = screen->columns, start = block * SCREEN_ROWS;
    const float *cells = screen->cells + start * columns, *centre = sighting->centres;
    float first[SCREEN_ROWS], second[SCREEN_ROWS];
    uint32_t which[SCREEN_ROWS] = {0};
    for (size_t i = 0; i < SCREEN_ROWS; i++)
        first[i] = second[i] = INFINITY;
    for (uint32_t k = 0; k < sighting->count; k++, centre += columns + 1) {
        float sums[SCREEN_ROWS];
        for (size_t i = 0; i < SCREEN_ROWS; i++)
            sums[i] = centre[0];
        for (size_t c = 0; c < columns; c++)
            for (size_t i = 0; i < SCREEN_ROWS; i++)
                sums[i] += centre[c + 1] * cells[c * SCREEN_ROWS + i];
        for (size_t i = 0; i < SCREEN_ROWS; i++) {
            const float further = sums[i] > first[i] ? sums[i] : first[i];
            second[i] = further < second[i] ? further : second[i];
            /* As a maximum, because a plain choice is compiled to a branch. */
            const uint32_t nearer = k & -(uint32_t)(sums[i] < first[i]);
            which[i] = nearer > which[i] ? nearer : which[i];
            first[i] = sums[i] < first[i] ? sums[i] : first[i];
        }
    }
    const float share = rounding_share(screen), slack = sighting->slack;
    uint8_t doubtful[SCREEN_ROWS];
    for (size_t i = 0; i < SCREEN_ROWS; i++) {
        const float square = screen->squares[start + i];
        first[i] += square + (share * square + slack);
        second[i] += square - (share * square + slack);
        doubtful[i] = (which[i] != labels[start + i]) | (first[i] >= second[i]);
    }
    memcpy(sighting->first + start, first, sizeof first);
    memcpy(sighting->second + start, second, sizeof second);
    memcpy(sighting->nearest + start, which, sizeof which);
    return screen_bits(screen, block, doubtful);
}
