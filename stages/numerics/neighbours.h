/* Exact nearest neighbours, in memory that is linear in the number of samples. */
#pragma once

#include "engine/stage/table.h"
#include "stages/numerics/distance.h"
#include "stages/numerics/matrix.h"

typedef struct NeighbourIndex NeighbourIndex;

/* `points` must be finite, and must outlive the index. */
const NeighbourIndex *neighbours_index(Arena *arena, const Matrix *points, DistanceMetric metric);
/* The same in less memory, for points that it may overwrite. */
const NeighbourIndex *neighbours_index_in_place(Arena *arena, const Matrix *points, DistanceMetric metric);

typedef struct {
    Matrix x; /* the queries, with the columns of the points */
    /* Optional: further columns of the queries, which are 0 in every point. Minkowski ignores them. */
    Matrix unknown;
    size_t k;                /* at least 1 */
    const uint32_t *allowed; /* optional: a point is passed over where this is 0 */
    Rows only;               /* optional: the rows of `x` to search for, in place of all */
} NeighbourSearch;

static inline size_t search_count(const NeighbourSearch *search)
{
    return search->only.items ? search->only.count : search->x.rows;
}

static inline size_t search_row(const NeighbourSearch *search, size_t query)
{
    return search->only.items ? search->only.items[query] : query;
}

typedef struct {
    double distance;
    uint32_t row;
} Neighbour;

/* Nearest first, and the earlier row of equals. There are fewer than k if there are too few points, and none
 * for a query that is not finite. */
typedef struct {
    Neighbour *items;
    size_t count;
} Neighbours;

/* A list for each query, found on all threads. */
Neighbours *neighbours_find(Arena *arena, const NeighbourIndex *index, const NeighbourSearch *search);
