#include "stages/learners/trees/splitter.h"

#include <string.h>

Splitter splitter_new(Arena *arena, const TreeTask *task, Rows rows)
{
    const size_t columns = task->ranks->count, samples = rows.count;
    const Splitter splitter = {
        .arena = arena,
        .rule = task->rule,
        .totals = totals_new(arena, task, rows),
        .frames = frames_new(arena, task->ranks),
        .leader.split.on_right = NEW(arena, Weight, task->classes),
        .columns = NEW_UNSET(arena, uint32_t, columns),
        .picks = NEW_UNSET(arena, uint32_t, columns),
        .right = {.by_class = NEW(arena, Weight, task->classes)},
        .other = {.by_class = NEW(arena, Weight, task->classes)},
        .inside = NEW_UNSET(arena, uint8_t, task->ranks->samples),
        .trials = NEW_UNSET(arena, Trial, columns),
        .lists = lists_new(arena, task->classes, samples),
        .summands = summands_new(arena, task->classes, samples),
        .kept = NEW_UNSET(arena, uint32_t, samples),
        .ranks = task->ranks,
        .room = samples,
    };
    for (uint32_t c = 0; c < columns; c++)
        splitter.columns[c] = c;
    return splitter;
}

/* A node with this part of all samples or more is quicker to sift out of short columns, which are in order,
 * than to gather and put in order. */
enum { SIFTED_PART = 8 };

size_t splitter_enter(Splitter *splitter, Rows rows, Rows gone, size_t depth)
{
    const Ranks *ranks = splitter->ranks;
    splitter->lists->ordered = ranks->short_columns && !splitter->rule.random_thresholds &&
                               rows.count * SIFTED_PART >= ranks->samples;
    if (!splitter->lists->ordered)
        return frames_enter(&splitter->frames, rows, gone, depth);
    uint8_t *inside = splitter->inside;
    if (!gone.count)
        memset(inside, 0, ranks->samples);
    const Rows changed = gone.count ? gone : rows;
    for (size_t i = 0; i < changed.count; i++)
        inside[changed.items[i]] = !gone.count;
    return 0;
}

ALWAYS_INLINE size_t sift(Rows rows, const uint8_t *inside, uint32_t *out)
{
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t row = rows.items[i];
        out[count] = row;
        count += inside[row];
    }
    return count;
}

ALWAYS_INLINE void add_list(Splitter *splitter, Trial trial, size_t length)
{
    lists_add(splitter->lists, trial, length);
    if (lists_are_full(splitter->lists))
        lists_search(splitter->lists, &splitter->totals, &splitter->leader);
}

ALWAYS_INLINE void offer_after_bin(Splitter *splitter, const Bins *bins, size_t bin)
{
    if (!(bins->scores[bin] > splitter->leader.bar))
        return;
    bins_side(bins, &splitter->totals, bin + 1, &splitter->right);
    leader_offer(&splitter->leader, &splitter->totals, bins->trial, bins_lowest_place(bins, bin),
                 &splitter->right);
}

/* The bins that may hold a better cut. */
typedef struct {
    size_t count;
    uint8_t numbers[MOST_BINS];
    uint8_t wanted[MOST_BINS];
    uint32_t ends[MOST_BINS]; /* of their samples, which follow one another in a bucket */
} Shortlist;

ALWAYS_INLINE bool may_gain_entropy(Splitter *splitter, const Bins *bins, size_t bin)
{
    bins_side(bins, &splitter->totals, bin, &splitter->other);
    bins_side(bins, &splitter->totals, bin + 1, &splitter->right);
    return totals_entropy_bound(&splitter->totals, &splitter->other, &splitter->right) > splitter->leader.bar;
}

ALWAYS_INLINE void make_shortlist(Splitter *splitter, const Bins *bins, Shortlist *restrict list)
{
    const double bar = splitter->leader.bar;
    const bool entropy = splitter->rule.entropy;
    size_t count = 0;
    for (size_t b = 0; b < bins->count; b++) {
        bool wanted = bins->bounds[b] > bar;
        if (entropy && wanted)
            wanted = may_gain_entropy(splitter, bins, b);
        list->numbers[count] = (uint8_t)b;
        list->wanted[b] = wanted;
        list->ends[b] = 0;
        count += wanted;
    }
    list->count = count;
}

ALWAYS_INLINE void fill_bucket(const Bins *bins, Shortlist *list, Rows rows, uint32_t *kept, uint32_t *bucket)
{
    const uint8_t *numbers = bins->numbers;
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows.count; i++) {
        kept[count] = (uint32_t)i;
        count += list->wanted[numbers[i]];
    }
    for (size_t i = 0; i < count; i++)
        list->ends[numbers[kept[i]]]++;
    for (uint32_t i = 0, start = 0; i < list->count; i++) {
        const uint32_t size = list->ends[list->numbers[i]];
        list->ends[list->numbers[i]] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        bucket[list->ends[numbers[kept[i]]]++] = rows.items[kept[i]];
}

/* Sums samples into the bins in that slot. `splitter->right` must hold all the node's higher samples, and its
 * others must all be lower. */
ALWAYS_INLINE const Bins *survey(Splitter *splitter, Bins **slot, Trial trial, Rows rows)
{
    if (!*slot)
        *slot =
            bins_new(splitter->arena, splitter->totals.task->classes, splitter->room, &splitter->summands);
    bins_fill(*slot, &splitter->totals, &splitter->right, rows, trial);
    offer_after_bin(splitter, *slot, (*slot)->best);
    return *slot;
}

/* Looks inside the bins that may hold a better cut. */
VECTORIZED static void search_bins(Splitter *splitter, const Bins *bins, Rows rows, size_t level)
{
    const Totals *totals = &splitter->totals;
    Shortlist list;
    make_shortlist(splitter, bins, &list);
    if (list.count == 0 || bins_are_single_values(bins)) {
        for (size_t i = 0; i < list.count; i++)
            offer_after_bin(splitter, bins, list.numbers[i]);
        return;
    }
    if (!splitter->buckets[level])
        splitter->buckets[level] = NEW_UNSET(splitter->arena, uint32_t, splitter->room);
    fill_bucket(bins, &list, rows, splitter->kept, splitter->buckets[level]);
    for (size_t i = 0, start = 0; i < list.count; start = list.ends[list.numbers[i++]]) {
        const size_t bin = list.numbers[i];
        const Rows inside = {splitter->buckets[level] + start, list.ends[bin] - start};
        if (inside.count <= LONGEST_LIST) {
            memcpy(lists_next_rows(splitter->lists), inside.items, inside.count * sizeof *inside.items);
            bins_side(bins, totals, bin, lists_next_base(splitter->lists));
            add_list(splitter, bins->trial, inside.count);
        } else if (bins->bounds[bin] > splitter->leader.bar) {
            bins_side(bins, totals, bin, &splitter->right);
            search_bins(splitter, survey(splitter, &splitter->bins[level + 1], bins->trial, inside), inside,
                        level + 1);
        }
    }
}

/* Tries one threshold, `along` the way from the node's least value to its greatest. */
static void search_at_random(Splitter *splitter, Trial trial, Rows rows, double along)
{
    const Totals *totals = &splitter->totals;
    const double *values = splitter->ranks->columns[trial.column].values;
    uint32_t *places = splitter->summands.cells, top = 0,
             bottom = rows.count < totals->count ? 0 : UINT32_MAX;
    for (size_t i = 0; i < rows.count; i++) {
        places[i] = trial.place_of[rows.items[i]];
        top = places[i] > top ? places[i] : top;
        bottom = places[i] < bottom ? places[i] : bottom;
    }
    const double drawn = (1 - along) * values[bottom] + along * values[top];
    const double threshold = drawn >= values[bottom] && drawn < values[top] ? drawn : values[bottom];
    uint32_t last_left = bottom;
    for (uint32_t span = top - bottom + 1; span > 1; span -= span / 2)
        last_left += values[last_left + span / 2] <= threshold ? span / 2 : 0;

    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        splitter->kept[count] = rows.items[i];
        count += places[i] > last_left;
    }
    Side *right = &splitter->right;
    side_clear(right, totals);
    for (size_t i = 0; i < count; i++)
        side_add(right, totals, splitter->kept[i]);
    if (totals_allow(totals, right->weight, count) &&
        leader_offer(&splitter->leader, totals, trial, last_left + 1, right))
        splitter->leader.split.threshold = threshold;
}

ALWAYS_INLINE void search_column(Splitter *splitter, Rows rows, Trial trial, Rng rng)
{
    uint32_t *listed = lists_next_rows(splitter->lists);
    const RankedColumn *column = &splitter->ranks->columns[trial.column];
    if (splitter->lists->ordered) {
        add_list(splitter, trial, sift(column->listed, splitter->inside, listed));
        return;
    }
    const bool sparse = column->sparse;
    if (sparse)
        rows = (Rows){listed, frames_find(&splitter->frames, trial.column, listed)};
    if (splitter->rule.random_thresholds) {
        rng = rng_derive(rng, trial.turn);
        search_at_random(splitter, trial, rows, rng_uniform(&rng));
    } else if (rows.count > LONGEST_LIST) {
        side_clear(&splitter->right, &splitter->totals);
        if (sparse)
            search_bins(splitter, survey(splitter, &splitter->bins[0], trial, rows), rows, 0);
        else
            survey(splitter, &splitter->waiting[splitter->waiting_count++], trial, rows);
    } else {
        if (!sparse)
            memcpy(listed, rows.items, rows.count * sizeof *listed);
        add_list(splitter, trial, rows.count);
    }
}

/* Draws columns up to turn `enough`, and on until one has samples off its floor. Those that have become the
 * trials, whose count is returned. */
ALWAYS_INLINE size_t draw_columns(Splitter *splitter, uint32_t *next_turn, size_t enough, Rng *rng)
{
    const RankedColumn *ranked = splitter->ranks->columns;
    const size_t count = splitter->ranks->count;
    const bool random = splitter->rule.random_columns,
               framed = splitter->ranks->flags && !splitter->lists->ordered;
    uint32_t *columns = splitter->columns, *picks = splitter->picks, turn = *next_turn;
    Trial *trials = splitter->trials;
    size_t found = 0;
    for (; turn < enough || (!found && turn < count); turn++) {
        const size_t pick = random ? turn + rng_below(rng, count - turn) : turn;
        const uint32_t column = columns[pick];
        columns[pick] = columns[turn];
        picks[turn] = (uint32_t)pick;
        trials[found] = (Trial){ranked[column].places, column, turn};
        found += !framed || frames_hold_any(&splitter->frames, column);
    }
    *next_turn = turn;
    return found;
}

VECTORIZED static void search_columns(Splitter *splitter, Rows rows, Rng rng)
{
    const Rng for_thresholds = rng;
    /* Nothing can beat a split that leaves no impurity, and between two samples every split is one. */
    const size_t enough = rows.count == 2 ? 1 : splitter->rule.tries;
    uint32_t turn = 0;
    while (turn < splitter->ranks->count && !splitter->leader.split.place) {
        const size_t count = draw_columns(splitter, &turn, enough, &rng);
        for (size_t i = 0; i < count;) {
            while (i < count && splitter->waiting_count < MOST_WAITING)
                search_column(splitter, rows, splitter->trials[i++], for_thresholds);
            /* Lists must come in order of turn. */
            if (splitter->waiting_count && splitter->lists->count)
                lists_search(splitter->lists, &splitter->totals, &splitter->leader);
            for (size_t w = 0; w < splitter->waiting_count; w++)
                search_bins(splitter, splitter->waiting[w], rows, 0);
            splitter->waiting_count = 0;
        }
        lists_search(splitter->lists, &splitter->totals, &splitter->leader);
    }
    for (size_t i = 0; i < turn; i++)
        splitter->columns[splitter->picks[i]] = splitter->picks[i];
}

Split splitter_search(Splitter *splitter, Rows rows, Rng rng)
{
    totals_prepare(&splitter->totals, rows);
    splitter->summands.ready = false;
    splitter->leader = leader_start(&splitter->totals, splitter->leader.split.on_right);
    search_columns(splitter, rows, rng);
    Split best = splitter->leader.split;
    best.gain = best.gain > 0 ? best.gain * (splitter->rule.entropy ? M_LOG2E : 1) : 0;
    return best;
}
