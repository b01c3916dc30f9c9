/* Lists the samples of a node in order of one column, leaving out those on its floor, in time proportional
 * to the number listed.
 *
 * They are found in a frame: a set of samples with a bit for each sample and column, so that one AND passes
 * over 64 zeros. A node uses its parent's frame until it fills too little of it. They are put in order
 * without branches, which would be mispredicted: every sample's place in the list is counted directly. */
#pragma once

#include "engine/stage/table.h"
#include "stages/learners/trees/ranks.h"

#include <string.h>

typedef struct {
    uint32_t row, place;
} Entry;

typedef struct {
    size_t words;    /* of 64 samples */
    uint32_t *rows;  /* the samples */
    uint64_t *flags; /* for each word, a stride of masks: one for each column */
} Frame;

enum {
    MOST_FRAMES = 34, /* each is under half of the one before */
    LANES = 8,
    FEW = 6 * LANES, /* so many entries are put in order by comparing all pairs */
};

typedef struct {
    Arena *arena;
    const Ranks *ranks;
    size_t stride;
    Frame frames[MOST_FRAMES];
    size_t frame_room[MOST_FRAMES]; /* in words */
    uint32_t *slots;                /* each sample's position in the newest frame that holds it */
    /* The node. */
    Rows rows;
    Frame frame;
    uint64_t *members; /* its samples in that frame */
    /* Work space. */
    uint32_t *found, *places, *before;
    uint64_t *taken, *taken_words; /* a bit for each place, and for each word of those; zero between uses */
    Entry *entries;                /* the list, from 1; entry 0 stands for the floor */
} Lister;

Lister lister_new(Arena *arena, const Ranks *ranks);
/* Turns to a node, given the frames that its parent had (0 for the root), and returns how many it has. Nodes
 * must come depth first. */
size_t lister_enter(Lister *lister, Rows rows, size_t frames);

ALWAYS_INLINE uint32_t bits_set(uint64_t word)
{
    return (uint32_t)__builtin_popcountll(word);
}

/* 63 if there is none. */
ALWAYS_INLINE size_t lowest_bit(uint64_t word)
{
    return (size_t)__builtin_ctzll(word | (uint64_t)1 << 63);
}

ALWAYS_INLINE size_t find_off_floor(const Lister *lister, size_t column)
{
    const uint64_t *flags = lister->frame.flags + column;
    uint32_t *found = lister->found;
    for (size_t w = 0; w < lister->frame.words; w++, flags += lister->stride) {
        const uint32_t *rows = lister->frame.rows + 64 * w;
        uint64_t mask = *flags & lister->members[w];
        uint32_t *next = found;
        found += bits_set(mask);
        /* Four at a time, even if there are fewer, makes the loop's length predictable. */
        do {
            for (int i = 0; i < 4; i++, mask &= mask - 1)
                *next++ = rows[lowest_bit(mask)];
        } while (mask);
    }
    return (size_t)(found - lister->found);
}

typedef int32_t Lanes __attribute__((vector_size(LANES * sizeof(int32_t))));

ALWAYS_INLINE void order_few(const Lister *lister, const uint32_t *rows, size_t count,
                             const uint32_t *place_of, size_t vectors)
{
    uint32_t *places = lister->places;
    for (size_t i = 0; i < count; i++)
        places[i] = place_of[rows[i]];
    const Lanes *own = (const Lanes *)places;
    Lanes lower[FEW / LANES];
    for (size_t v = 0; v < vectors; v++)
        lower[v] = (Lanes){0};
    for (size_t i = 0; i < count; i++)
        for (size_t v = 0; v < vectors; v++)
            lower[v] -= ((int32_t)places[i] - own[v]) >> 31;
    for (size_t v = 0; v < vectors; v++)
        ((Lanes *)lister->before)[v] = lower[v];
    for (size_t i = 0; i < count; i++)
        lister->entries[1 + lister->before[i]] = (Entry){rows[i], places[i]};
}

/* Marks the places that are taken; an entry's position is then the number of marks before its own. If the
 * marks are `scattered`, a second level of bits finds the words that have any. */
ALWAYS_INLINE void order_many(const Lister *lister, const uint32_t *rows, size_t count,
                              const RankedColumn *column, bool scattered)
{
    uint32_t *restrict places = lister->places, *restrict before = lister->before;
    uint64_t *restrict taken = lister->taken, *restrict taken_words = lister->taken_words;
    const uint32_t *place_of = column->places;
    const size_t words = column->listed / 64 + 1;
    for (size_t i = 0; i < count; i++)
        places[i] = place_of[rows[i]];
    for (size_t i = 0; i < count; i++) {
        taken[places[i] / 64] |= (uint64_t)1 << places[i] % 64;
        if (scattered)
            taken_words[places[i] / 4096] |= (uint64_t)1 << places[i] / 64 % 64;
    }
    uint32_t position = 1;
    for (size_t w = 0; !scattered && w < words; w++) {
        before[w] = position;
        position += bits_set(taken[w]);
    }
    for (size_t group = 0; scattered && group * 64 < words; taken_words[group++] = 0)
        for (uint64_t mask = taken_words[group]; mask; mask &= mask - 1) {
            const size_t w = group * 64 + lowest_bit(mask);
            before[w] = position;
            position += bits_set(taken[w]);
        }
    Entry *restrict entries = lister->entries;
    for (size_t i = 0; i < count; i++) {
        const uint32_t place = places[i], w = place / 64;
        entries[before[w] + bits_set(taken[w] & (((uint64_t)1 << place % 64) - 1))] = (Entry){rows[i], place};
    }
    for (size_t i = 0; scattered && i < count; i++)
        taken[places[i] / 64] = 0;
    if (!scattered)
        memset(taken, 0, words * sizeof *taken);
}

/* Fills `entries` and returns their count. */
ALWAYS_INLINE size_t lister_list(const Lister *lister, size_t column)
{
    const RankedColumn *ranked = &lister->ranks->columns[column];
    const uint32_t *rows = ranked->sparse ? lister->found : lister->rows.items;
    const size_t count = ranked->sparse ? find_off_floor(lister, column) : lister->rows.count;
    if (count == 0)
        return 0;
    if (count <= LANES)
        order_few(lister, rows, count, ranked->places, 1);
    else if (count <= FEW / 2)
        order_few(lister, rows, count, ranked->places, FEW / LANES / 2);
    else if (count <= FEW)
        order_few(lister, rows, count, ranked->places, FEW / LANES);
    else if (count * 256 < ranked->listed)
        order_many(lister, rows, count, ranked, true);
    else
        order_many(lister, rows, count, ranked, false);
    return count;
}
