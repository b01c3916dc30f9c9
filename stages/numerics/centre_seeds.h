/* Greedy k-means++ (Arthur & Vassilvitskii 2007): each centre is the best of a few rows, drawn by their
 * squared distances from the centres so far. */
#pragma once

#include "engine/base/rng.h"
#include "stages/numerics/matrix.h"

/* `blocks` is row_blocks() of x. There are fewer than k only if there are fewer distinct rows. */
Matrix seed_centres(Arena *arena, const Matrix *x, const Matrix *blocks, size_t k, Rng rng);
