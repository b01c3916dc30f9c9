#include "stages/learners/trees/bins.h"

#include "stages/numerics/extremes.h"

#include <math.h>
#include <string.h>

Summands summands_new(Arena *arena, size_t classes, size_t samples)
{
    const size_t padded = round_up(samples, 64), deviations = classes ? 0 : samples;
    return (Summands){.cells = NEW_UNSET(arena, uint32_t, padded),
                      .starts = NEW(arena, uint32_t, padded),
                      .weights = NEW_UNSET(arena, Weight, samples),
                      .deviations = NEW_UNSET(arena, double, deviations)};
}

Bins *bins_new(Arena *arena, size_t classes, size_t samples, Summands *summands)
{
    Bins *bins = NEW(arena, Bins, 1);
    bins->by_class = arena_unset(arena, classes, sizeof *bins->by_class);
    bins->summands = summands;
    bins->numbers = NEW_UNSET(arena, uint8_t, samples + 64);
    return bins;
}

/* What scores and bounds are made from, for each bin and in totals.h's terms. */
typedef struct {
    double after[BIN_ROOM];  /* D^2 after it */
    double within[BIN_ROOM]; /* the most that D^2 can reach within it */
    /* Near either end L or R is too small to divide by. But D / R and D / L are mean deviations, so the most
     * that D times a deviation can reach also bounds D^2 / R and D^2 / L. */
    double steepest[BIN_ROOM];
} Reach;

ALWAYS_INLINE bool is_node(Rows rows, const Totals *totals)
{
    return rows.count == totals->count;
}

ALWAYS_INLINE void gather(Summands *out, const Totals *totals, Rows rows)
{
    out->ready = true;
    const volatile Sample *samples = totals->samples; /* as in place_at() */
    uint32_t *restrict starts = out->starts;
    Weight *restrict weights = out->weights;
    double *restrict deviations = out->deviations;
    if (totals->by_class)
        for (size_t i = 0; i < rows.count; i++) {
            const volatile Sample *sample = &samples[rows.items[i]];
            weights[i] = sample->weight;
            starts[i] = sample->class_number * BIN_ROOM;
        }
    else
        for (size_t i = 0; i < rows.count; i++) {
            const volatile Sample *sample = &samples[rows.items[i]];
            weights[i] = sample->weight;
            deviations[i] = sample->deviation;
            starts[i] = (deviations[i] < 0) * BIN_ROOM;
        }
}

/* By whole groups, since memset() is slow to start. */
ALWAYS_INLINE void clear_sums(Weight *sums, size_t count)
{
    typedef Weight Group __attribute__((vector_size(BIN_GROUP * sizeof(Weight)), aligned(8), may_alias));
    for (size_t g = 0; g < count / BIN_GROUP; g++)
        ((volatile Group *)sums)[g] = (Group){0};
}

ALWAYS_INLINE void lay_out(Bins *bins, size_t classes, Rows rows, const uint32_t *place_of)
{
    uint32_t *restrict places = bins->summands->cells;
    const uint32_t *restrict starts = bins->summands->starts;
    uint8_t *restrict numbers = bins->numbers;
    const size_t padded = round_up(rows.count, 64);
    const uint32_t any = place_of[rows.items[0]];
    for (size_t i = 0; i < 64; i++)
        places[padded - 64 + i] = any;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows.count; i++)
        places[i] = place_at(place_of, rows.items[i]);
    uint32_t top = 0, bottom = UINT32_MAX;
    for (size_t i = 0; i < padded; i++) {
        top = places[i] > top ? places[i] : top;
        bottom = places[i] < bottom ? places[i] : bottom;
    }
    /* More bins cost more to score, for each class; fewer leave more samples to look at closely. */
    const size_t wanted = round_up((size_t)((classes > 2 ? 2 : 3) * sqrt((double)rows.count)), BIN_GROUP),
                 span = top - bottom + 1;
    const size_t most = wanted < MOST_BINS ? wanted : MOST_BINS, used = span < most ? span : most;
    const uint32_t scale = (uint32_t)((used << 31) / span);
    for (size_t i = 0; i < padded; i++) {
        const uint32_t number = (uint32_t)((uint64_t)(top - places[i]) * scale >> 31);
        numbers[i] = (uint8_t)number;
        places[i] = starts[i] + number;
    }
    bins->count = used;
    bins->top = top;
    bins->bottom = bottom;
    bins->scale = scale;
}

/* Turns the sums of bins, which start at 1, into those of cuts. */
ALWAYS_INLINE void accumulate(Weight *sums, size_t count, Weight start)
{
    sums[0] = start;
#pragma GCC unroll 8
    for (size_t b = 0; b < count; b++)
        sums[b + 1] = start += sums[b + 1];
}

ALWAYS_INLINE void sum_quantity(Bins *restrict bins, size_t count, const Totals *totals, const Side *right,
                                Rows rows, Reach *restrict reach)
{
    double moves[2][BIN_ROOM]; /* up and down */
    memset(moves[0], 0, count * sizeof(double));
    memset(moves[1], 0, count * sizeof(double));
    const Summands summands = *bins->summands;
    const uint8_t *numbers = bins->numbers;
    const size_t gathered = is_node(rows, totals) ? rows.count : 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < gathered; i++) {
        bins->weights[(size_t)numbers[i] + 1] += summands.weights[i];
        ((double *)moves)[summands.cells[i]] += summands.deviations[i];
    }
    const Sample *samples = totals->samples;
    for (size_t i = gathered; i < rows.count; i++) {
        const Sample sample = samples[rows.items[i]];
        bins->weights[numbers[i] + 1] += sample.weight;
        moves[sample.deviation < 0][numbers[i]] += sample.deviation;
    }
    accumulate(bins->weights, count, right->weight);
    double deviation = bins->deviations[0] = right->deviation;
    for (size_t b = 0; b < count; b++)
        bins->deviations[b + 1] = deviation += moves[0][b] + moves[1][b];
    const double farthest = totals->farthest;
    for (size_t b = 0; b < count; b++) {
        const double most = greater(bins->deviations[b] + moves[0][b], -bins->deviations[b] - moves[1][b]);
        reach->after[b] = bins->deviations[b + 1] * bins->deviations[b + 1];
        reach->within[b] = most * most;
        reach->steepest[b] = most * farthest;
    }
}

ALWAYS_INLINE void add_class(const Weight *restrict sums, const Weight *restrict weights, size_t count,
                             ClassTotal class, bool first, Reach *restrict reach)
{
    const double farthest = greater(class.share, 1 - class.share);
    for (size_t b = 0; b < count; b++) {
        /* The class's excess is at its extremes if its samples come first in the bin, or last. */
        const double before = (double)sums[b] - class.share * (double)weights[b];
        const double after = (double)sums[b + 1] - class.share * (double)weights[b + 1];
        const double rise = (1 - class.share) * ((double)sums[b + 1] - (double)sums[b]);
        const double most = greater(before + rise, rise - after);
        reach->after[b] = (first ? 0 : reach->after[b]) + class.scale * after * after;
        reach->within[b] = (first ? 0 : reach->within[b]) + class.scale * most * most;
        reach->steepest[b] = (first ? 0 : reach->steepest[b]) + class.scale * most * farthest;
    }
}

ALWAYS_INLINE void sum_classes(Bins *restrict bins, size_t count, const Totals *totals, const Side *right,
                               Rows rows, Reach *restrict reach)
{
    Weight(*by_class)[BIN_ROOM] = bins->by_class;
    const uint32_t *present = totals->present;
    const size_t classes = totals->present_count;
    for (size_t i = 0; i < classes; i++)
        clear_sums(by_class[present[i]] + 1, count);
    const Summands summands = *bins->summands;
    Weight *sums_from_1 = (Weight *)by_class + 1;
    const size_t gathered = is_node(rows, totals) ? rows.count : 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < gathered; i++)
        sums_from_1[summands.cells[i]] += summands.weights[i];
    const Sample *samples = totals->samples;
    const uint8_t *numbers = bins->numbers;
#pragma GCC unroll 4
    for (size_t i = gathered; i < rows.count; i++) {
        const Sample *sample = &samples[rows.items[i]];
        sums_from_1[sample->class_number * BIN_ROOM + numbers[i]] += sample->weight;
    }
    for (size_t i = 0; i < classes; i++)
        accumulate(by_class[present[i]], count, right->by_class[present[i]]);
    bins->weights[0] = right->weight;
    for (size_t i = 0; i < classes; i++) {
        const Weight *restrict sums = by_class[present[i]];
        for (size_t b = 0; b < count; b++)
            bins->weights[b + 1] += sums[b + 1];
    }
    add_class(by_class[present[0]], bins->weights, count, totals->classes[present[0]], true, reach);
    for (size_t i = 1; i < classes; i++)
        add_class(by_class[present[i]], bins->weights, count, totals->classes[present[i]], false, reach);
}

ALWAYS_INLINE void count_samples(Bins *bins, size_t count, size_t before, size_t samples)
{
    memset(bins->counts + 1, 0, count * sizeof *bins->counts);
    for (size_t i = 0; i < samples; i++)
        bins->counts[bins->numbers[i] + 1]++;
    bins->counts[0] = (uint32_t)before;
    for (size_t b = 0; b < count; b++)
        bins->counts[b + 1] += bins->counts[b];
}

ALWAYS_INLINE void score(Bins *restrict bins, size_t count, const Totals *restrict totals,
                         const Reach *restrict reach)
{
    const Weight weight = totals->weight;
    int64_t best = INT64_MIN;
    for (size_t b = 0; b < count; b++) {
        const double left = (double)(weight - bins->weights[b + 1]);
        const double bound = lesser(reach->within[b] / (double)bins->weights[b], reach->steepest[b]) +
                             lesser(reach->within[b] / left, reach->steepest[b]);
        bins->bounds[b] = bins->weights[b] == bins->weights[b + 1] ? -INFINITY : bound;
        const double after = reach->after[b] * (double)weight / (left * (double)bins->weights[b + 1]);
        bins->scores[b] = totals_allow(totals, bins->weights[b + 1], bins->counts[b + 1]) ? after : -INFINITY;
        const int64_t key = score_key(bins->scores[b], b);
        best = key > best ? key : best;
    }
    bins->best = position_in(best);
}

VECTORIZED static void fill(Bins *bins, const Totals *totals, const Side *right, Rows rows,
                            const uint32_t *place_of)
{
    if (is_node(rows, totals) && !bins->summands->ready)
        gather(bins->summands, totals, rows);
    lay_out(bins, totals->present_count, rows, place_of);
    const size_t count = round_up(bins->count, BIN_GROUP);
    clear_sums(bins->weights + 1, count);
    Reach reach;
    if (totals->by_class)
        sum_classes(bins, count, totals, right, rows, &reach);
    else
        sum_quantity(bins, count, totals, right, rows, &reach);
    if (totals->min_leaf > 1)
        count_samples(bins, count, right->count, rows.count);
    score(bins, count, totals, &reach);
}

void bins_fill(Bins *bins, const Totals *totals, const Side *right, Rows rows, Trial trial)
{
    bins->trial = trial;
    fill(bins, totals, right, rows, trial.place_of);
}
