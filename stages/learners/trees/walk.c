#include "stages/learners/trees/walk.h"

#include <math.h>

enum {
    ABREAST = 16,
    LATER_STEPS = 4, /* between looks for those that have arrived */
    FETCHED_PER_WALKER = 32,
    CACHE_LINE = 64,
};

typedef struct {
    const uint32_t *halves; /* of its keys, by slot */
    uint32_t node, row;
} Walker;

struct Walk {
    Matrix x;
    uint32_t *halves;
    Walker *walkers;
    bool *going; /* for each walker, whether it has yet to arrive */
    size_t count;
};

/* Taking 1 off changes the half only of a short number, such as a whole one. That then falls just below a
 * threshold that it equals, which is common, and needs no second look. */
VECTORIZED static void halve_keys(const Matrix *x, uint32_t *restrict halves)
{
    const size_t columns = x->columns;
    for (size_t row = 0; row < x->rows; row++, halves += columns + 1) {
        const double *values = matrix_row(x, row);
        halves[0] = 0; /* less than in any leaf */
        for (size_t c = 0; c < columns; c++)
            halves[c + 1] = isnan(values[c]) ? 0 : (uint32_t)((order_key(values[c]) - 1) >> 32);
    }
}

Walk *walk_new(Arena *arena, const Matrix *x)
{
    Walk *walk = NEW(arena, Walk, 1);
    *walk = (Walk){.x = *x,
                   .halves = NEW_UNSET(arena, uint32_t, x->rows * (x->columns + 1)),
                   .walkers = NEW_UNSET(arena, Walker, x->rows + ABREAST),
                   .going = NEW_UNSET(arena, bool, x->rows + ABREAST)};
    halve_keys(x, walk->halves);
    return walk;
}

void walk_start(Walk *walk, size_t first_row, size_t rows)
{
    Walker *restrict next = walk->walkers + walk->count;
    const size_t slots = walk->x.columns + 1;
    const uint32_t *halves = walk->halves + first_row * slots;
    for (size_t i = 0; i < rows; i++, halves += slots)
        next[i] = (Walker){halves, 0, (uint32_t)(first_row + i)};
    walk->count += rows;
}

__attribute__((cold, noinline)) static size_t child_exactly(const Matrix *x, size_t row,
                                                            const PackedNode *node)
{
    return node->left + (size_t)(matrix_row(x, row)[node->slot - 1] > packed_number(node));
}

/* The walkers take turns, so that no step waits for the one before. They are volatile to leave the registers
 * to their nodes. */
__attribute__((noinline)) static void step_abreast(const Matrix *x, const PackedNode *nodes,
                                                   volatile Walker *walkers, size_t steps, bool *going)
{
    size_t at[ABREAST];
#pragma GCC unroll 16
    for (size_t i = 0; i < ABREAST; i++)
        at[i] = walkers[i].node;
#pragma GCC unroll 1
    for (; steps > 0; steps--) {
#pragma GCC unroll 16
        for (size_t i = 0; i < ABREAST; i++) {
            const PackedNode *node = &nodes[at[i]];
            const uint32_t half = walkers[i].halves[node->slot];
            at[i] = node->left + (size_t)(half > node->high);
            if (half == node->high)
                at[i] = child_exactly(x, walkers[i].row, node);
        }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < ABREAST; i++) {
        walkers[i].node = (uint32_t)at[i];
        going[i] = nodes[at[i]].slot != 0;
    }
}

static size_t drop_arrivals(Walker *restrict walkers, size_t count, const bool *going,
                            uint32_t *restrict leaves)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        leaves[walkers[i].row] = walkers[i].node;
        walkers[kept] = walkers[i];
        kept += going[i];
    }
    return kept;
}

/* A large forest is far off in memory, and comes several times faster when read in order than node by node as
 * it is reached. These are loads, since the processor drops a flood of hints. */
static void fetch_top(const PackedTree *tree, size_t walkers)
{
    const size_t wanted = walkers * FETCHED_PER_WALKER,
                 count = wanted < tree->node_count ? wanted : tree->node_count;
    const volatile PackedNode *nodes = tree->nodes;
    for (size_t i = 0; i < count; i += CACHE_LINE / sizeof *nodes)
        (void)nodes[i].left;
}

void walk_finish(Walk *walk, const PackedTree *tree, uint32_t *leaves)
{
    fetch_top(tree, walk->count);
    /* Few arrive sooner than they would in a balanced tree. */
    for (size_t steps = 64 - (size_t)__builtin_clzll(tree->node_count); walk->count; steps = LATER_STEPS) {
        for (size_t i = 0; i < ABREAST; i++)
            walk->walkers[walk->count + i] = walk->walkers[0];
        for (size_t i = 0; i < walk->count; i += ABREAST)
            step_abreast(&walk->x, tree->nodes, walk->walkers + i, steps, walk->going + i);
        walk->count = drop_arrivals(walk->walkers, walk->count, walk->going, leaves);
    }
}
