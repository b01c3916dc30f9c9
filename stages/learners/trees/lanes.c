#include "stages/learners/trees/lanes.h"

#include "stages/numerics/sort.h"

#include <math.h>

enum { FEWEST_QUERIES = 64, TREES_PER_COLUMN = 8, PATIENCE = 4 };

typedef struct {
    uint64_t ascending[LANES]; /* order keys, padded with the greatest */
    int16_t ranks[LANES];
} RankedQueries;

typedef struct {
    uint64_t least, greatest;
} Span;

struct QueryLanes {
    size_t count;
    RankedQueries *columns;
    Span *spans;
    int patience; /* falls with each tree that proves too large, and rises with each that does not */
};

QueryLanes *query_lanes_new(Arena *arena, const Matrix *x, size_t trees)
{
    if (x->rows < FEWEST_QUERIES || x->rows > LANES || trees < TREES_PER_COLUMN * x->columns)
        return NULL;
    QueryLanes *lanes = NEW(arena, QueryLanes, 1);
    *lanes =
        (QueryLanes){x->rows, NEW(arena, RankedQueries, x->columns), NEW(arena, Span, x->columns), PATIENCE};
    for (size_t column = 0; column < x->columns; column++) {
        double values[LANES];
        for (size_t row = 0; row < x->rows; row++) /* a NAN goes left, as it does when walking */
            values[row] = isnan(matrix_row(x, row)[column]) ? -(double)INFINITY : matrix_row(x, row)[column];
        const uint32_t *order = sort_order(arena, values, x->rows);
        RankedQueries *ranked = &lanes->columns[column];
        for (size_t rank = 0; rank < LANES; rank++) {
            ranked->ascending[rank] = rank < x->rows ? order_key(values[order[rank]]) : UINT64_MAX;
            ranked->ranks[rank < x->rows ? order[rank] : rank] = (int16_t)rank;
        }
        lanes->spans[column] = (Span){ranked->ascending[0], ranked->ascending[x->rows - 1]};
    }
    return lanes;
}

/* Lists the splits that the block's range can reach, parents first. Stops once there are over `most`. */
static size_t reachable_splits(const QueryLanes *lanes, const PackedNode *nodes, size_t most,
                               uint32_t *splits)
{
    size_t count = nodes[0].slot != 0;
    splits[0] = 0;
    for (size_t i = 0; i < count && count <= most; i++) {
        const PackedNode node = nodes[splits[i]];
        const Span span = lanes->spans[node.slot - 1];
        splits[count] = node.left;
        count += (size_t)(span.least <= packed_key(&node)) & (nodes[node.left].slot != 0);
        splits[count] = node.left + 1;
        count += (size_t)(span.greatest > packed_key(&node)) & (nodes[node.left + 1].slot != 0);
    }
    return count;
}

/* The rank of the last query that goes left, or -1, by bisection without branches. */
static int16_t last_on_left(const uint64_t *ascending, uint64_t threshold)
{
    size_t count = 0;
    for (size_t step = LANES / 2; step > 0; step /= 2)
        count += step & -(size_t)(ascending[count + step - 1] <= threshold);
    return (int16_t)((int)count - (ascending[count] > threshold));
}

/* Inlined, the compiler would fuse two of these and then not vectorise them. */
VECTORIZED static void pass_split(uint16_t *restrict at, uint16_t node, uint16_t left,
                                  const int16_t *restrict ranks, int16_t cut)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        const uint16_t child = ranks[lane] > cut ? (uint16_t)(left + 1) : left;
        at[lane] = at[lane] == node ? child : at[lane];
    }
}

static void pass_splits(const QueryLanes *lanes, const PackedNode *nodes, const uint32_t *splits,
                        size_t count, uint32_t *restrict leaves)
{
    int16_t cuts[LANES];
    for (size_t i = 0; i < count; i++)
        cuts[i] =
            last_on_left(lanes->columns[nodes[splits[i]].slot - 1].ascending, packed_key(&nodes[splits[i]]));
    _Alignas(64) uint16_t at[LANES] = {0};
    for (size_t i = 0; i < count; i++) {
        const PackedNode *node = &nodes[splits[i]];
        pass_split(at, (uint16_t)splits[i], (uint16_t)node->left, lanes->columns[node->slot - 1].ranks,
                   cuts[i]);
    }
    for (size_t lane = 0; lane < lanes->count; lane++)
        leaves[lane] = at[lane];
}

bool query_lanes_find_leaves(QueryLanes *lanes, const PackedTree *tree, uint32_t *leaves)
{
    if (!lanes || !lanes->patience || tree->node_count > UINT16_MAX)
        return false;
    uint32_t splits[LANES + 2];
    const size_t most = lanes->count * 3 / 4;
    const size_t count = reachable_splits(lanes, tree->nodes, most, splits);
    lanes->patience += count > most ? -1 : 1;
    if (count > most)
        return false;
    pass_splits(lanes, tree->nodes, splits, count, leaves);
    return true;
}
