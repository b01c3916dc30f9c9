/* Finds the samples of a node that are off a sparse column's floor, without visiting the others.
 *
 * A frame is a set of samples with a bit for each sample and column, so that one AND passes over 64 zeros.
 * A node uses its parent's frame until it fills half of it or less, and then stacks a smaller one on top. */
#pragma once

#include "engine/stage/table.h"
#include "stages/learners/trees/ranks.h"

typedef struct {
    size_t words, room; /* of 64 samples */
    uint32_t *rows;     /* the samples */
    uint64_t *flags;    /* for each word, a stride of masks: one for each column */
} Frame;

typedef struct {
    Arena *arena;
    const Ranks *ranks;
    size_t stride;
    Frame stack[32];
    uint32_t *slots; /* each sample's position in the newest frame that holds it */
    Frame current;
    uint64_t *members; /* the node's samples in it */
} Frames;

Frames frames_new(Arena *arena, const Ranks *ranks);
/* Turns to a node, given the depth of its parent's stack (0 for the root), and returns the depth of its own.
 * Nodes must come depth first. If it is the last node but for some samples, giving those as `gone` saves
 * time. */
size_t frames_enter(Frames *frames, Rows rows, Rows gone, size_t depth);

/* Whether any sample of the node is off that column's floor. */
ALWAYS_INLINE bool frames_hold_any(const Frames *frames, size_t column)
{
    uint64_t any = 0;
    for (size_t w = 0; w < frames->current.words; w++)
        any |= frames->current.flags[w * frames->stride + column] & frames->members[w];
    return any;
}

enum { FOUND_AT_ONCE = 4 };

/* Lists those that are, and returns their count. `found` needs room for FOUND_AT_ONCE more. */
ALWAYS_INLINE size_t frames_find(const Frames *frames, size_t column, uint32_t *found)
{
    const uint64_t *flags = frames->current.flags + column, *members = frames->members;
    const uint32_t *rows = frames->current.rows;
    const size_t words = frames->current.words, stride = frames->stride;
    uint32_t *end = found;
    for (size_t w = 0; w < words; w++, flags += stride, rows += 64) {
        uint64_t mask = *flags & members[w];
        uint32_t *next = end;
        end += __builtin_popcountll(mask);
        /* Several at a time, even if there are fewer, makes the loop's length predictable. */
        do {
            for (int i = 0; i < FOUND_AT_ONCE; i++, mask &= mask - 1)
                *next++ = rows[(unsigned)__builtin_ctzll(mask | (uint64_t)1 << 63)];
        } while (next < end);
    }
    return (size_t)(end - found);
}
