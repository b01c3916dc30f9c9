/* Finding leaves for a block of queries at once, a split at a time. Each query is a short lane of a vector,
 * which holds the node that it has reached, and is compared by its rank in the block. That beats walking each
 * query down while the splits within the block's range are well under the number of its queries: small trees,
 * or neighbouring cells of a grid. */
#pragma once

#include "stages/learners/trees/packed.h"

enum { LANES = 256 };

typedef struct QueryLanes QueryLanes;

/* For up to LANES queries. NULL if ranking these queries would not pay for so many trees. */
QueryLanes *query_lanes_new(Arena *arena, const Matrix *x, size_t trees);
/* Fills in each query's leaf, or returns false if the tree is too large for this to pay, as too many
 * before it were, or `lanes` is NULL. */
bool query_lanes_find_leaves(QueryLanes *lanes, const PackedTree *tree, uint32_t *leaves);
