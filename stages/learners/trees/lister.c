#include "stages/learners/trees/lister.h"

Lister lister_new(Arena *arena, const Ranks *ranks)
{
    /* Whole vectors are read past the end of a list, and arrays this long start on a cache line. */
    const size_t room = ranks->samples + 64, words = ranks->samples / 64 + 1;
    const Lister lister = {
        .arena = arena,
        .ranks = ranks,
        .stride = 64 * ranks->flag_words + 8, /* no power of two, which would crowd one set of the cache */
        .slots = NEW_UNSET(arena, uint32_t, room),
        .members = NEW_UNSET(arena, uint64_t, words),
        .found = NEW_UNSET(arena, uint32_t, room),
        .places = NEW_UNSET(arena, uint32_t, room),
        .before = NEW_UNSET(arena, uint32_t, words + 64),
        .taken = NEW(arena, uint64_t, words),
        .taken_words = NEW(arena, uint64_t, words / 64 + 1),
        .entries = NEW_UNSET(arena, Entry, room),
    };
    memset(lister.places, 0, FEW * sizeof *lister.places);
    lister.entries[0] = (Entry){0};
    return lister;
}

typedef uint64_t FlagGroup __attribute__((vector_size(FLAG_GROUP * sizeof(uint64_t)), aligned(8)));

/* Transposes squares of 64 by 64 bits, one in each lane, by swapping ever smaller quarters. */
ALWAYS_INLINE void transpose_bits(FlagGroup *square)
{
    uint64_t low = UINT32_MAX;
#pragma GCC unroll 6
    for (size_t half = 32; half; half /= 2, low ^= low << half)
        for (size_t corner = 0; corner < 64; corner += 2 * half)
            for (size_t i = corner; i < corner + half; i++) {
                const FlagGroup swapped = ((square[i] >> half) ^ square[i + half]) & low;
                square[i] ^= swapped << half;
                square[i + half] ^= swapped;
            }
}

/* From the flags of up to 64 samples to a mask of those samples for each column. */
VECTORIZED static void flags_by_column(const Ranks *ranks, const uint32_t *rows, size_t count,
                                       uint64_t *masks)
{
    const size_t words = ranks->flag_words;
    for (size_t w = 0; w < words; w += FLAG_GROUP) {
        FlagGroup square[64];
        for (size_t i = 0; i < 64; i++)
            square[i] = i < count ? *(const FlagGroup *)&ranks->flags[rows[i] * words + w] : (FlagGroup){0};
        transpose_bits(square);
        for (size_t bit = 0; bit < 64; bit++)
            *(FlagGroup *)&masks[bit * words + w] = square[bit];
    }
}

static void make_frame(Lister *lister, size_t level, size_t words)
{
    Frame *frame = &lister->frames[level];
    if (words > lister->frame_room[level]) {
        /* Enough for any later frame at this level, nearly always. */
        const size_t room = level ? (words + lister->frames[level - 1].words) / 2 : words;
        frame->rows = NEW(lister->arena, uint32_t, 64 * room);
        frame->flags = NEW_UNSET(lister->arena, uint64_t, room * lister->stride);
        lister->frame_room[level] = room;
    }
    frame->words = words;
    const Rows rows = lister->rows;
    for (uint32_t i = 0; i < rows.count; i++) {
        frame->rows[i] = rows.items[i];
        lister->slots[rows.items[i]] = i;
    }
    for (size_t w = 0; w < words; w++)
        flags_by_column(lister->ranks, rows.items + 64 * w, rows.count - 64 * w,
                        frame->flags + w * lister->stride);
}

VECTORIZED static void mark_members(const Lister *lister)
{
    uint64_t *members = lister->members, mask = 0;
    memset(members, 0, lister->frame.words * sizeof *members);
    /* The slots ascend, so a word can be built up in a register. */
    for (size_t i = 0, word = 0; i < lister->rows.count; i++) {
        const uint32_t slot = lister->slots[lister->rows.items[i]];
        mask = (mask & -(uint64_t)(slot / 64 == word)) | (uint64_t)1 << slot % 64;
        word = slot / 64;
        members[word] = mask;
    }
}

size_t lister_enter(Lister *lister, Rows rows, size_t frames)
{
    lister->rows = rows;
    if (!lister->ranks->flags)
        return 0;
    const size_t words = (rows.count + 63) / 64;
    if (frames == 0 || 2 * words <= lister->frames[frames - 1].words)
        make_frame(lister, frames++, words);
    lister->frame = lister->frames[frames - 1];
    mark_members(lister);
    return frames;
}
