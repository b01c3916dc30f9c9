#include "stages/learners/rules/improve.h"

#include "stages/learners/rules/budget.h"
#include "stages/learners/rules/cuts.h"

enum { LEAST_REGROWTH = 2, MOST_REGROWTH = 4 }; /* levels */

typedef struct {
    const Ground *ground;
    size_t leaves;
    Cutter *cutter;
} Search;

/* Chooses each cut again, from the leaves up, so that no node's samples change before its turn. */
VECTORIZED static Sketch move_cuts(Arena *arena, const Search *search, const Sketch *sketch)
{
    const Ground *ground = search->ground;
    const size_t count = sketch->tree.values.rows, words = ground->words;
    TreeNode *nodes = COPY(arena, TreeNode, sketch->tree.nodes, count);
    const uint64_t **above = COPY(arena, const uint64_t *, sketch->above, count);
    const uint64_t **suits =
        NEW(arena, const uint64_t *, count); /* the samples that a branch would get right */
    const Wishes wishes = {NEW_UNSET(arena, uint64_t, words), NEW_UNSET(arena, uint64_t, words)};
    bool moved = false;
    for (size_t i = count; i-- > 0;) {
        if (!nodes[i].left) {
            suits[i] = ground->of_class[tree_class(&sketch->tree, i)];
            continue;
        }
        const uint64_t *left = suits[nodes[i].left], *right = suits[nodes[i].left + 1];
        for (size_t word = 0; word < words; word++) {
            wishes.left[word] = sketch->reaching[i][word] & left[word] & ~right[word];
            wishes.right[word] = sketch->reaching[i][word] & right[word] & ~left[word];
        }
        const Cut cut = cutter_best(search->cutter, wishes);
        if (cut.merit > 0 && cut.merit > cut_merit(ground, wishes, above[i])) {
            nodes[i].column = cut.column;
            nodes[i].threshold = cut.threshold;
            above[i] = ground_above(arena, ground, cut.column, cut.threshold);
            moved = true;
        }
        uint64_t *own = NEW_UNSET(arena, uint64_t, words);
        for (size_t word = 0; word < words; word++)
            own[word] = (above[i][word] & right[word]) | (~above[i][word] & left[word]);
        suits[i] = own;
    }
    return moved ? sketch_new(arena, ground, nodes, count, above) : *sketch;
}

static Sketch settled(Arena *arena, const Search *search, Sketch sketch)
{
    for (;;) {
        const Sketch moved = move_cuts(arena, search, &sketch),
                     next = sketch_pruned(arena, search->ground, &moved, search->leaves);
        if (tree_agreement(&next.tree) <= tree_agreement(&sketch.tree) + SHARE_HAIR)
            return sketch;
        sketch = next;
    }
}

static Sketch shaken(Arena *arena, const Search *search, const Sketch *sketch, Rng rng)
{
    const Ground *ground = search->ground;
    const TreeNode *nodes = sketch->tree.nodes;
    size_t fork;
    do
        fork = rng_below(&rng, sketch->tree.values.rows);
    while (nodes[0].left && !nodes[fork].left);
    const size_t depth = LEAST_REGROWTH + rng_below(&rng, MOST_REGROWTH - LEAST_REGROWTH + 1);
    const Sketch regrown =
        sketch_regrown(arena, ground, sketch, fork, depth, (ground->ranks.count + 1) / 2, rng);
    const Sketch moved = move_cuts(arena, search, &regrown);
    return settled(arena, search, sketch_pruned(arena, ground, &moved, search->leaves));
}

Sketch sketch_improved(Arena *arena, const Ground *ground, const Sketch *start, size_t leaves, size_t trials,
                       Rng rng)
{
    const Search search = {ground, leaves, cutter_new(arena, ground)};
    Sketch best = settled(arena, &search, *start);
    Arena *held = arena_create(), *spare = arena_create(), *scratch = arena_create();
    for (size_t trial = 0; trial < trials && tree_agreement(&best.tree) < 1 - SHARE_HAIR; trial++) {
        arena_clear(scratch);
        const Sketch next = shaken(scratch, &search, &best, rng_derive(rng, trial));
        if (tree_agreement(&next.tree) < tree_agreement(&best.tree) - SHARE_HAIR)
            continue;
        best = sketch_copy(spare, ground, &next); /* before clearing, as `next` shares the held sets */
        Arena *stale = held;
        held = spare;
        arena_clear(spare = stale);
    }
    best = sketch_copy(arena, ground, &best);
    arena_destroy(held);
    arena_destroy(spare);
    arena_destroy(scratch);
    return best;
}
