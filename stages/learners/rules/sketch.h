/* A small tree that is being edited. Sets of samples are rows of bits, so that finding where every sample
 * ends up takes a few operations for each 64. */
#pragma once

#include "stages/learners/learner.h"
#include "stages/learners/trees/tree.h"

enum { SET_WORD = 64 };

typedef struct {
    size_t first, end;
} Span;

/* What the trees of one fit are made from. */
typedef struct {
    const Examples *examples; /* in order of class, so that a class lies in few words */
    Ranks ranks;
    const double *weights; /* never NULL */
    size_t min_leaf;
    size_t words;   /* in a set */
    Matrix columns; /* the predictors, one to a row, filled up to whole words */
    const uint64_t *all;
    const uint64_t *const *of_class;
    const Span *class_words;
} Ground;

Ground ground_new(Arena *arena, const Examples *given, size_t min_leaf);
/* The samples whose value is above the threshold. */
const uint64_t *ground_above(Arena *arena, const Ground *ground, size_t column, double threshold);

/* Loops over the members of a set. `break` does not leave it. */
#define FOR_MEMBERS(row, set, words) \
    for (size_t word_ = 0; word_ < (words); word_++) \
        for (uint64_t bits_ = (set)[word_], row; \
             bits_ && ((row) = word_ * SET_WORD + (size_t)__builtin_ctzll(bits_), true); bits_ &= bits_ - 1)

typedef struct {
    Tree tree; /* without gains */
    const uint64_t *const
        *above; /* for each fork, the samples of the whole ground that it would send right */
    const uint64_t *const *reaching; /* for each node, its samples */
} Sketch;

/* Counts the samples of some nodes, of which only `left`, `column` and `threshold` are read. Nodes that the
 * root does not lead to get none. `above` may be NULL, or hold NULL, for what is not known yet. */
Sketch sketch_new(Arena *arena, const Ground *ground, const TreeNode *nodes, size_t count,
                  const uint64_t *const *above);
Sketch sketch_copy(Arena *arena, const Ground *ground, const Sketch *sketch);
/* Its best pruning to at most that many leaves. */
Sketch sketch_pruned(Arena *arena, const Ground *ground, const Sketch *sketch, size_t leaves);
/* With a branch grown on some of a node's samples, of which there must be at least one, in place of that
 * node's. */
Sketch sketch_regrown(Arena *arena, const Ground *ground, const Sketch *sketch, size_t node, size_t depth,
                      size_t tries, Rng rng);
/* As a tree to keep: with gains, and with each threshold the shortest decimal near the middle of its gap. */
Tree sketch_finish(Arena *arena, const Ground *ground, const Sketch *sketch);
