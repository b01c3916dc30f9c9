/* Walking queries down a tree, many at a time and without branches.
 *
 * A step compares only the high halves of two order keys, so that twice the queries fit the cache. In the
 * rare case that those are equal it compares the whole keys: nothing is approximated. */
#pragma once

#include "stages/learners/trees/packed.h"

typedef struct Walk Walk;

Walk *walk_new(Arena *arena, const Matrix *x);
/* Puts those queries at the root. */
void walk_start(Walk *walk, size_t first_row, size_t rows);
/* Takes them to their leaves, which it notes at their rows. A NAN goes left. */
void walk_finish(Walk *walk, const PackedTree *tree, uint32_t *leaves);
