#include "stages/learners/trees/forest.h"

#include "stages/learners/trees/lanes.h"
#include "stages/learners/trees/walk.h"
#include "stages/numerics/extremes.h"

#include <string.h>

static void add_leaves(const PackedTree *tree, size_t classes, const uint32_t *leaves, size_t rows,
                       double *restrict sums)
{
    for (size_t row = 0; !classes && row < rows; row++)
        sums[row] += packed_number(&tree->nodes[leaves[row]]);
    for (size_t row = 0; classes && row < rows; row++, sums += classes) {
        const LeafShare *share = &tree->shares[tree->nodes[leaves[row]].low];
        do
            sums[share->class_number] += share->share;
        while (share++->more);
    }
}

void forest_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch)
{
    const Forest *forest = fitted;
    const size_t rows = queries->x.rows, size = rows * out->values.columns;
    double *sums = memset(out->values.values, 0, size * sizeof *sums);
    uint32_t *leaves = NEW_UNSET(scratch, uint32_t, rows);
    Walk *walk = walk_new(scratch, &queries->x);
    QueryLanes **parts = NEW_UNSET(scratch, QueryLanes *, rows / LANES + 1);
    for (size_t first = 0; first < rows; first += LANES) {
        const Matrix x = matrix_slice(&queries->x, first, fewer(rows - first, LANES));
        parts[first / LANES] = query_lanes_new(scratch, &x, forest->count);
    }
    for (const PackedTree *tree = forest->trees; tree < forest->trees + forest->count; tree++) {
        for (size_t first = 0; first < rows; first += LANES)
            if (!query_lanes_find_leaves(parts[first / LANES], tree, leaves + first))
                walk_start(walk, first, fewer(rows - first, LANES));
        walk_finish(walk, tree, leaves);
        add_leaves(tree, forest->classes, leaves, rows, sums);
    }
    for (size_t i = 0; i < size; i++)
        sums[i] /= (double)forest->count;
}

void forest_save(const void *fitted, Writer *to)
{
    const Forest *forest = fitted;
    write_size(to, forest->classes);
    write_size(to, forest->count);
    for (size_t t = 0; t < forest->count; t++)
        packed_save(&forest->trees[t], forest->classes, to);
}

const void *forest_load(Reader *from)
{
    Forest *forest = NEW(from->arena, Forest, 1);
    forest->classes = read_size(from);
    forest->count = read_count(from);
    PackedTree *trees = NEW(from->arena, PackedTree, forest->count);
    for (size_t t = 0; t < forest->count; t++)
        trees[t] = packed_load(from, forest->classes);
    forest->trees = trees;
    return forest;
}
