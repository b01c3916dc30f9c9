/* Tries every cut through short lists of samples. Loops over one list at a time would spend most of their
 * time on mispredicted branches, so the lists of a node are laid end to end and ordered and scored as one. */
#pragma once

#include "stages/learners/trees/leader.h"

enum {
    LONGEST_LIST = 64,
    MOST_LISTS = 64,
    MOST_ENTRIES = 2 * SHORT_COLUMN,
    ENTRY_GROUP = 16,
};

typedef struct {
    Trial trial;
    uint32_t start;
    Side base; /* what lies to the right of all its samples */
} List;

typedef struct Entries Entries;

typedef struct {
    bool ordered; /* they come highest first, and may then be as long as a SHORT_COLUMN */
    size_t count, entries;
    size_t based; /* the lists from this one on have empty bases */
    List items[MOST_LISTS + 1];
    uint8_t list_of[MOST_ENTRIES + ENTRY_GROUP]; /* for each entry */
    uint32_t *rows;                              /* likewise, and then room for a whole node's */
    /* Work space. */
    Entries *sorted;
    Weight *running; /* the classes of a side for each list */
    Side side;
} Lists;

Lists *lists_new(Arena *arena, size_t classes, size_t samples);
/* Offers the best of their cuts, and empties the lists. */
void lists_search(Lists *lists, const Totals *totals, Leader *leader);

static inline bool lists_are_full(const Lists *lists)
{
    return lists->count == MOST_LISTS || lists->entries + SHORT_COLUMN > MOST_ENTRIES;
}

/* Where the next list's samples are to be put. */
static inline uint32_t *lists_next_rows(const Lists *lists)
{
    return lists->rows + lists->entries;
}

/* The next list's base, which is empty unless it is filled in through this. */
static inline Side *lists_next_base(Lists *lists)
{
    lists->based = lists->count + 1;
    return &lists->items[lists->count].base;
}

/* Adds that list, unless it is empty. Its cuts include the one just below it, so the node's samples that are
 * neither in it nor in its base must all be lower. Lists must come in order of turn, and the higher first. */
ALWAYS_INLINE void lists_add(Lists *lists, Trial trial, size_t length)
{
    const size_t count = lists->count, entries = lists->entries;
    lists->items[count].trial = trial;
    lists->items[count].start = (uint32_t)entries;
    typedef uint8_t Bytes32 __attribute__((vector_size(32), aligned(1)));
    for (size_t i = 0; i < LONGEST_LIST; i += sizeof(Bytes32))
        *(Bytes32 *)&lists->list_of[entries + i] = (Bytes32){0} + (uint8_t)count;
    lists->count = count + (length > 0);
    lists->entries = entries + length;
}
