#include "stages/numerics/centre_watch.h"

#include "stages/numerics/distance.h"
#include "stages/numerics/extremes.h"

#include <float.h>
#include <math.h>

enum {
    STEPS = 5, /* the margin, in steps as long as the last */
    PART = 3,  /* it pays for no more than one row in so many */
};

Watch watch_new(Arena *arena, const Screen *all, size_t centres)
{
    const size_t room = all->blocks / PART * SCREEN_ROWS, values = room * all->columns;
    return (Watch){.rows = NEW_UNSET(arena, uint32_t, room + SCREEN_ROWS),
                   .labels = NEW(arena, uint32_t, room),
                   .anchors = matrix_unset(arena, centres, all->columns),
                   .room = room,
                   .cells = NEW(arena, float, values),
                   .squares = NEW(arena, float, room)};
}

/* The most that any two centres have moved between them. */
static double drift(const Matrix *from, const Matrix *to)
{
    double most = 0, next = 0;
    for (size_t c = 0; c < from->rows; c++) {
        const double square = term_sum(TERM_SQUARE, matrix_row(from, c), matrix_row(to, c), from->columns);
        next = greater(next, lesser(most, square));
        most = greater(most, square);
    }
    return sqrt(most) + sqrt(next);
}

/* Stops once there are over `room`. */
VECTORIZED static size_t list_close_calls(const Screen *all, const Sighting *sighting, float margin,
                                          size_t room, uint32_t *rows)
{
    size_t count = 0;
    for (size_t block = 0; block < all->blocks && count <= room; block++) {
        const float *first = sighting->first + block * SCREEN_ROWS,
                    *second = sighting->second + block * SCREEN_ROWS;
        uint8_t close[SCREEN_ROWS];
        for (size_t i = 0; i < SCREEN_ROWS; i++) {
            const float reach = sqrtf(first[i]) + margin;
            close[i] = second[i] <= reach * reach * (1 + 8 * FLT_EPSILON);
        }
        for (uint64_t bits = screen_bits(all, block, close); bits; bits &= bits - 1)
            rows[count++] = (uint32_t)(block * SCREEN_ROWS) + (uint32_t)__builtin_ctzll(bits);
    }
    return count;
}

void watch_start(Watch *watch, const Screen *all, const Sighting *sighting, const uint32_t *labels,
                 const Matrix *centres)
{
    watch->margin = STEPS * drift(&watch->anchors, centres);
    const size_t count =
        list_close_calls(all, sighting, (float)(watch->margin * all->scale), watch->room, watch->rows);
    watch->on = count <= watch->room;
    if (!watch->on)
        return;
    for (size_t i = 0; i < count; i++) {
        const size_t row = watch->rows[i];
        const float *from = all->cells + screen_offset(all, row);
        float *to = watch->cells + screen_offset(all, i);
        for (size_t at = 0; at < all->columns * SCREEN_ROWS; at += SCREEN_ROWS)
            to[at] = from[at];
        watch->squares[i] = all->squares[row];
        watch->labels[i] = labels[row];
    }
    watch->screen = *all;
    watch->screen.rows = count;
    watch->screen.blocks = (count + SCREEN_ROWS - 1) / SCREEN_ROWS;
    watch->screen.cells = watch->cells;
    watch->screen.squares = watch->squares;
}

bool watch_holds(const Watch *watch, const Matrix *centres)
{
    return watch->on && drift(&watch->anchors, centres) < watch->margin;
}
