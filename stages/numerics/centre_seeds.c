#include "stages/numerics/centre_seeds.h"

#include "stages/numerics/row_block.h"

#include <math.h>
#include <string.h>

/* Each row's squared distance to the nearest centre so far. Rows are summed by their places in the blocks. */
typedef struct {
    double *squares;
    double by_place[BLOCK_ROWS], total;
} Gaps;

typedef struct {
    Gaps gaps; /* once its row is a centre too */
    uint32_t row;
} Trial;

/* All trials share one pass, so that each block is fetched once. */
VECTORIZED static void find_gaps(const Matrix *x, const Matrix *blocks, const Gaps *old, Trial *trials,
                                 size_t count)
{
    for (Trial *trial = trials; trial < trials + count; trial++)
        trial->gaps = (Gaps){.squares = trial->gaps.squares};
    for (size_t b = 0; b < blocks->rows; b++)
        for (Trial *trial = trials; trial < trials + count; trial++) {
            const double *restrict before = old->squares + b * BLOCK_ROWS;
            double *restrict after = trial->gaps.squares + b * BLOCK_ROWS, squares[BLOCK_ROWS];
            row_block_squares(matrix_row(blocks, b), matrix_row(x, trial->row), x->columns, squares);
            for (size_t i = 0; i < BLOCK_ROWS; i++)
                squares[i] = squares[i] < before[i] ? squares[i] : before[i];
            for (size_t i = 0; i < BLOCK_ROWS; i++)
                trial->gaps.by_place[i] += squares[i];
            memcpy(after, squares, sizeof squares);
        }
    for (Trial *trial = trials; trial < trials + count; trial++)
        for (size_t i = 0; i < BLOCK_ROWS; i++)
            trial->gaps.total += trial->gaps.by_place[i];
}

static size_t draw_by_weight(const double *weights, size_t count, size_t stride, double total, Rng *rng)
{
    double left = rng_uniform(rng) * total;
    size_t drawn = 0;
    for (size_t i = 0; i < count && left >= 0; i++) {
        drawn = weights[i * stride] > 0 ? i : drawn;
        left -= weights[i * stride];
    }
    return drawn;
}

static size_t draw_row(const Gaps *gaps, size_t blocks, Rng *rng)
{
    const size_t place = draw_by_weight(gaps->by_place, BLOCK_ROWS, 1, gaps->total, rng);
    return place +
           BLOCK_ROWS * draw_by_weight(gaps->squares + place, blocks, BLOCK_ROWS, gaps->by_place[place], rng);
}

Matrix seed_centres(Arena *arena, const Matrix *x, const Matrix *blocks, size_t k, Rng rng)
{
    const size_t padded = blocks->rows * BLOCK_ROWS, most_trials = 2 + (size_t)log((double)k);
    Gaps gaps = {.squares = NEW(arena, double, padded), .total = INFINITY};
    for (size_t i = 0; i < x->rows; i++)
        gaps.squares[i] = INFINITY;
    Trial *trials = NEW(arena, Trial, most_trials);
    for (size_t t = 0; t < most_trials; t++)
        trials[t].gaps.squares = NEW_UNSET(arena, double, padded);
    uint32_t *seeds = NEW(arena, uint32_t, k);
    size_t count = 0;
    for (; count < k && gaps.total > 0; count++) {
        const size_t tried = count ? most_trials : 1;
        for (size_t t = 0; t < tried; t++)
            trials[t].row =
                (uint32_t)(count ? draw_row(&gaps, blocks->rows, &rng) : rng_below(&rng, x->rows));
        find_gaps(x, blocks, &gaps, trials, tried);
        Trial *best = trials;
        for (size_t t = 1; t < tried; t++)
            best = trials[t].gaps.total < best->gaps.total ? &trials[t] : best;
        seeds[count] = best->row;
        double *spare = gaps.squares;
        gaps = best->gaps;
        best->gaps.squares = spare;
    }
    return matrix_take_rows(arena, x, seeds, count);
}
