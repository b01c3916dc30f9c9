/* The mean of packed trees. A single tree is a forest of one. */
#pragma once

#include "stages/learners/learner.h"
#include "stages/learners/trees/packed.h"

typedef struct {
    size_t classes; /* 0 for a quantity */
    size_t count;
    const PackedTree *trees;
} Forest;

/* For a learner's table, where `fitted` is a Forest. A block of queries is as large as will stay in a core's
 * cache, since every tree is fetched again for every block. */
enum { FOREST_BLOCK_NUMBERS = 1 << 17 };
void forest_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch);
void forest_save(const void *fitted, Writer *to);
const void *forest_load(Reader *from);
