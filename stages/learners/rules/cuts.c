#include "stages/learners/rules/cuts.h"

#include <stdlib.h>
#include <string.h>

enum { BINS = 256, LANES = 16, MOST_TALLIES = 32, MOST_SUMS = 1 << 21, STRETCHES = 32 };

/* How many samples wish each way, in each stretch of words. */
typedef struct {
    int32_t left[STRETCHES], right[STRETCHES];
} Census;

/* For each bin and ranked column, the weight that wishes to go left less that which wishes to go right. */
typedef struct {
    Wishes wishes;
    double *sums;
    Cut best;
    Census census;
    size_t last_used;
} Tally;

struct Cutter {
    const Ground *ground;
    size_t columns;
    uint32_t *places; /* for each sample and ranked column, where it counts in a tally's sums */
    Matrix tops;      /* the greatest value in each bin and ranked column */
    Tally tallies[MOST_TALLIES];
    size_t tally_count, clock;
    Tally empty;
};

static void make_bins(const Cutter *cutter, size_t c)
{
    const RankedColumn *column = &cutter->ground->ranks.columns[c];
    const size_t samples = cutter->ground->ranks.samples;
    uint32_t last = 0;
    for (size_t i = 0; i < samples; i++)
        last = column->places[i] > last ? column->places[i] : last;
    const double per_place = BINS / (last + 1.0);
    for (size_t i = 0; i < samples; i++)
        cutter->places[i * cutter->columns + c] =
            (uint32_t)((size_t)(column->places[i] * per_place) * cutter->columns + c);
    for (uint32_t bin = 0, place = 0; bin < BINS; bin++) {
        while (place < last && (size_t)((place + 1) * per_place) <= bin)
            place++;
        matrix_row(&cutter->tops, bin)[c] = column->values[place];
    }
}

static Tally tally_new(Arena *arena, size_t words, size_t sums)
{
    return (Tally){.wishes = {NEW(arena, uint64_t, words), NEW(arena, uint64_t, words)},
                   .sums = NEW(arena, double, sums + LANES)}; /* a sweep reads past the last column */
}

Cutter *cutter_new(Arena *arena, const Ground *ground)
{
    const size_t columns = ground->ranks.count, sums = BINS * columns,
                 places = ground->ranks.samples * columns;
    Cutter *cutter = NEW(arena, Cutter, 1);
    *cutter = (Cutter){.ground = ground,
                       .columns = columns,
                       .places = NEW_UNSET(arena, uint32_t, places),
                       .tops = matrix_unset(arena, BINS, columns),
                       .empty = tally_new(arena, ground->words, sums)};
    for (size_t c = 0; c < columns; c++)
        make_bins(cutter, c);
    do
        cutter->tallies[cutter->tally_count++] = tally_new(arena, ground->words, sums);
    while (cutter->tally_count < MOST_TALLIES && cutter->tally_count * sums < MOST_SUMS);
    return cutter;
}

ALWAYS_INLINE Census take_census(Wishes wishes, size_t words)
{
    Census census = {0};
    const size_t length = (words + STRETCHES - 1) / STRETCHES;
    for (size_t word = 0, stretch = 0, end = length; word < words; word++) {
        census.left[stretch] += __builtin_popcountll(wishes.left[word]);
        census.right[stretch] += __builtin_popcountll(wishes.right[word]);
        stretch += word + 1 == end;
        end += word + 1 == end ? length : 0;
    }
    return census;
}

/* At least so many samples wish differently. */
ALWAYS_INLINE size_t least_changes(const Census *a, const Census *b)
{
    int32_t sum = 0;
    for (size_t i = 0; i < STRETCHES; i++) {
        const int32_t left = abs(a->left[i] - b->left[i]), right = abs(a->right[i] - b->right[i]);
        sum += left > right ? left : right;
    }
    return (size_t)sum;
}

/* How many samples wish differently; the count stops at `enough`. */
ALWAYS_INLINE size_t count_changes(Wishes a, Wishes b, size_t words, size_t enough)
{
    size_t count = 0;
    for (size_t word = 0; word < words && count < enough; word++)
        count +=
            (size_t)__builtin_popcountll((a.left[word] ^ b.left[word]) | (a.right[word] ^ b.right[word]));
    return count;
}

ALWAYS_INLINE int wish_of(Wishes wishes, size_t word, int bit)
{
    return (int)(wishes.left[word] >> bit & 1) - (int)(wishes.right[word] >> bit & 1);
}

ALWAYS_INLINE void retally(const Cutter *cutter, const Tally *from, Wishes wishes, const Tally *to)
{
    const size_t columns = cutter->columns;
    const Wishes old = from->wishes;
    double *sums = memmove(to->sums, from->sums, BINS * columns * sizeof *sums);
    for (size_t word = 0; word < cutter->ground->words; word++) {
        for (uint64_t bits = (old.left[word] ^ wishes.left[word]) | (old.right[word] ^ wishes.right[word]);
             bits; bits &= bits - 1) {
            const int bit = __builtin_ctzll(bits);
            const size_t row = word * SET_WORD + (size_t)bit;
            const double change =
                (wish_of(wishes, word, bit) - wish_of(old, word, bit)) * cutter->ground->weights[row];
            const uint32_t *places = cutter->places + row * columns;
#pragma GCC unroll 4
            for (size_t c = 0; c < columns; c++)
                sums[places[c]] += change;
        }
        to->wishes.left[word] = wishes.left[word];
        to->wishes.right[word] = wishes.right[word];
    }
}

/* A few columns at a time, so that their running sums stay in registers. Only the best is then swept again to
 * find where it peaks. */
ALWAYS_INLINE Cut sweep_bins(const Cutter *cutter, const double *sums)
{
    const size_t columns = cutter->columns;
    size_t best = 0, bin = 0;
    double merit = 0;
    for (size_t first = 0; first < columns; first += LANES) {
        double running[LANES] = {0}, most[LANES] = {0};
        for (const double *row = sums + first; row < sums + BINS * columns; row += columns)
#pragma GCC unroll 1
            for (size_t i = 0; i < LANES; i++) {
                running[i] += row[i];
                most[i] = running[i] > most[i] ? running[i] : most[i];
            }
        for (size_t i = 0; i < LANES && first + i < columns; i++)
            if (most[i] > merit)
                merit = most[i], best = first + i;
    }
    for (double running = sums[best]; running < merit && bin + 1 < BINS;)
        running += sums[++bin * columns + best];
    return (Cut){cutter->ground->ranks.columns[best].column, matrix_row(&cutter->tops, bin)[best], merit};
}

/* The likeliest goes first, so that the census rules out most of the others. */
ALWAYS_INLINE Tally *nearest_tally(Cutter *cutter, Wishes wishes, const Census *census, size_t *changes)
{
    size_t bounds[MOST_TALLIES] = {0}, likeliest = 0;
    for (size_t t = 0; t < cutter->tally_count; t++) {
        bounds[t] = least_changes(census, &cutter->tallies[t].census);
        likeliest = bounds[t] < bounds[likeliest] ? t : likeliest;
    }
    Tally *nearest = &cutter->empty;
    size_t fewest = 0;
    for (size_t i = 0; i < STRETCHES; i++)
        fewest += (size_t)(census->left[i] + census->right[i]);
    for (size_t turn = 0; turn < cutter->tally_count; turn++) {
        const size_t t = turn == 0 ? likeliest : turn - (turn <= likeliest);
        if (bounds[t] >= fewest)
            continue;
        const size_t count = count_changes(wishes, cutter->tallies[t].wishes, cutter->ground->words, fewest);
        if (count < fewest)
            fewest = count, nearest = &cutter->tallies[t];
    }
    *changes = fewest;
    return nearest;
}

VECTORIZED Cut cutter_best(Cutter *cutter, Wishes wishes)
{
    const Census census = take_census(wishes, cutter->ground->words);
    size_t fewest;
    Tally *nearest = nearest_tally(cutter, wishes, &census, &fewest), *stalest = cutter->tallies;
    for (Tally *tally = cutter->tallies; tally < cutter->tallies + cutter->tally_count; tally++)
        stalest = tally->last_used < stalest->last_used ? tally : stalest;
    nearest->last_used = ++cutter->clock;
    if (fewest == 0)
        return nearest->best;
    retally(cutter, nearest, wishes, stalest);
    stalest->census = census;
    stalest->last_used = cutter->clock;
    return stalest->best = sweep_bins(cutter, stalest->sums);
}

VECTORIZED double cut_merit(const Ground *ground, Wishes wishes, const uint64_t *above)
{
    double sum = 0;
    for (size_t word = 0; word < ground->words; word++) {
        const uint64_t won = wishes.left[word] & ~above[word], lost = wishes.right[word] & ~above[word];
        if (!ground->examples->weights) {
            sum += __builtin_popcountll(won) - __builtin_popcountll(lost);
            continue;
        }
        for (uint64_t bits = won | lost; bits; bits &= bits - 1) {
            const int bit = __builtin_ctzll(bits);
            sum += wish_of(wishes, word, bit) * ground->weights[word * SET_WORD + (size_t)bit];
        }
    }
    return sum;
}
