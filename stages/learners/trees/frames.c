#include "stages/learners/trees/frames.h"

#include <string.h>

Frames frames_new(Arena *arena, const Ranks *ranks)
{
    return (Frames){
        .arena = arena,
        .ranks = ranks,
        .stride = 64 * ranks->flag_words + 8, /* no power of two, which would crowd one set of the cache */
        .slots = NEW_UNSET(arena, uint32_t, ranks->samples),
        .members = NEW_UNSET(arena, uint64_t, ranks->samples / 64 + 1),
    };
}

typedef uint64_t FlagGroup __attribute__((vector_size(FLAG_GROUP * sizeof(uint64_t)), aligned(8)));

/* Transposes squares of 64 by 64 bits, one in each lane, by swapping ever smaller quarters. */
ALWAYS_INLINE void transpose_bits(FlagGroup *square)
{
    uint64_t low = UINT32_MAX;
#pragma GCC unroll 6
    for (size_t half = 32; half; half /= 2, low ^= low << half)
#pragma GCC unroll 32
        for (size_t pair = 0; pair < 32; pair++) {
            const size_t i = pair / half * half + pair;
            const FlagGroup swapped = ((square[i] >> half) ^ square[i + half]) & low;
            square[i] ^= swapped << half;
            square[i + half] ^= swapped;
        }
}

/* From the flags of 64 samples to a mask of those samples for each column. */
VECTORIZED static void flags_by_column(const Ranks *ranks, const uint32_t *rows, uint64_t *masks)
{
    const size_t words = ranks->flag_words;
    const uint64_t *flags = ranks->flags;
    for (size_t w = 0; w < words; w += FLAG_GROUP) {
        FlagGroup square[64];
#pragma GCC unroll 8
        for (size_t i = 0; i < 64; i++)
            square[i] = *(const FlagGroup *)&flags[rows[i] * words + w];
        transpose_bits(square);
#pragma GCC unroll 8
        for (size_t bit = 0; bit < 64; bit++)
            *(FlagGroup *)&masks[bit * words + w] = square[bit];
    }
}

static void make_frame(Frames *frames, size_t level, Rows rows)
{
    Frame *frame = &frames->stack[level];
    frame->words = (rows.count + 63) / 64;
    if (frame->words > frame->room) {
        frame->room = level ? frames->stack[level - 1].room / 2 : frame->words;
        frame->rows = NEW(frames->arena, uint32_t, 64 * frame->room);
        frame->flags = NEW_UNSET(frames->arena, uint64_t, frame->room * frames->stride);
    }
    for (uint32_t i = 0; i < rows.count; i++) {
        frame->rows[i] = rows.items[i];
        frames->slots[rows.items[i]] = i;
    }
    /* The last word is filled up with whichever samples were there before, none of them a member. */
    for (size_t w = 0; w < frame->words; w++) {
        flags_by_column(frames->ranks, frame->rows + 64 * w, frame->flags + w * frames->stride);
        frames->members[w] = UINT64_MAX;
    }
    frames->members[frame->words - 1] >>= 64 * frame->words - rows.count;
}

VECTORIZED static void flip_members(const Frames *frames, Rows rows)
{
    uint64_t *members = frames->members;
    const uint32_t *slots = frames->slots;
    for (size_t i = 0; i < rows.count; i++)
        members[slots[rows.items[i]] / 64] ^= (uint64_t)1 << slots[rows.items[i]] % 64;
}

size_t frames_enter(Frames *frames, Rows rows, Rows gone, size_t depth)
{
    if (!frames->ranks->flags)
        return 0;
    if (depth == 0 || 2 * ((rows.count + 63) / 64) <= frames->stack[depth - 1].words) {
        make_frame(frames, depth++, rows);
    } else if (gone.count) {
        flip_members(frames, gone);
    } else {
        memset(frames->members, 0, frames->stack[depth - 1].words * sizeof *frames->members);
        flip_members(frames, rows);
    }
    frames->current = frames->stack[depth - 1];
    return depth;
}
