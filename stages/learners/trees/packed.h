/* A tree reduced to what prediction needs. */
#pragma once

#include "engine/base/serial.h"
#include "stages/learners/trees/tree.h"
#include "stages/numerics/order_key.h"

/* A leaf is a split that leads back to itself, so a query may take more steps than it needs. */
typedef struct {
    /* The halves of the order key of the threshold, or of a leaf's quantity. A leaf of classes has the
     * greatest `high`, and in `low` where its shares start. */
    uint32_t low, high;
    uint32_t slot; /* the column plus one; 0 in a leaf */
    uint32_t left; /* the right child follows it */
} PackedNode;

ALWAYS_INLINE uint64_t packed_key(const PackedNode *node)
{
    return (uint64_t)node->high << 32 | node->low;
}

ALWAYS_INLINE double packed_number(const PackedNode *node)
{
    return order_key_number(packed_key(node));
}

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

/* The part of a tree that is reached through the nodes marked in `splits`; see pruning.h. `classes` is 0 for
 * a quantity. */
PackedTree tree_pack(Arena *arena, const Tree *tree, size_t classes, const bool *splits, Arena *scratch);
void packed_save(const PackedTree *tree, size_t classes, Writer *to);
PackedTree packed_load(Reader *from, size_t classes);
