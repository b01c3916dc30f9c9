/* Trees reduced to what prediction needs. A single tree is a forest of one. */
#pragma once

#include "stages/learners/learner.h"
#include "stages/learners/trees/tree.h"

typedef struct {
    uint32_t left;   /* the right child follows it; 0 in a leaf */
    uint32_t column; /* in a leaf of classes, where its shares start */
    double number;   /* the threshold, or a leaf's quantity */
} PackedNode;

/* A leaf lists only the classes that it has, which is mostly one. */
typedef struct {
    uint32_t class_number;
    uint32_t more; /* how many of the leaf's follow */
    double share;
} LeafShare;

typedef struct {
    const PackedNode *nodes; /* breadth first */
    const LeafShare *shares; /* starts with one for a pure leaf of each class */
    size_t node_count, share_count;
} PackedTree;

typedef struct {
    size_t classes; /* 0 for a quantity */
    size_t count;
    const PackedTree *trees;
} Forest;

/* The part of a tree that is reached through the nodes marked in `splits`; see pruning.h. */
PackedTree tree_pack(Arena *arena, const Tree *tree, size_t classes, const bool *splits, Arena *scratch);

/* The mean over the trees. These three are for a learner's table, and `fitted` is a Forest. */
void forest_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch);
void forest_save(const void *fitted, Writer *to);
const void *forest_load(Reader *from);
