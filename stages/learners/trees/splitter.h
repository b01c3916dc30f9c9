/* Finds the best split of a node. It draws columns, finds the samples off each one's floor (frames.h), and
 * hands them to lists.h if they are few, or else to bins.h, which leaves only a few. What those find goes to
 * leader.h; totals.h has the mathematics. */
#pragma once

#include "stages/learners/trees/bins.h"
#include "stages/learners/trees/frames.h"
#include "stages/learners/trees/lists.h"

/* Every level of bins narrows the range of places at least eightfold. */
enum { MOST_BIN_LEVELS = 12, MOST_WAITING = 8 };

typedef struct {
    Arena *arena;
    const Ranks *ranks;
    size_t room; /* in samples */
    SplitRule rule;
    Totals totals;
    Frames frames;
    Leader leader;
    uint32_t *columns, *picks; /* the columns, in order between nodes, and how they were shuffled */
    uint8_t *inside;           /* for each sample, whether it is in the node, if that is sifted */
    /* Work space. */
    Trial *trials;
    Lists *lists;
    Bins *bins[MOST_BIN_LEVELS];
    /* Dense columns whose bins wait for the best cut between all of them, which rules out more. */
    Bins *waiting[MOST_WAITING];
    size_t waiting_count;
    uint32_t *buckets[MOST_BIN_LEVELS], *kept;
    Summands summands;
    Side right, other;
} Splitter;

/* `rows` are the root's. */
Splitter splitter_new(Arena *arena, const TreeTask *task, Rows rows);
/* Turns to the node that its totals last weighed. The arguments and the result are as for frames_enter(). */
size_t splitter_enter(Splitter *splitter, Rows rows, Rows gone, size_t depth);
Split splitter_search(Splitter *splitter, Rows rows, Rng rng);
