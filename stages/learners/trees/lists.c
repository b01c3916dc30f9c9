#include "stages/learners/trees/lists.h"

#include <string.h>

enum { ROOM = MOST_ENTRIES + ENTRY_GROUP };

_Static_assert((size_t)MOST_ENTRIES <= KEYED_POSITIONS && MOST_LISTS <= INT32_MAX / MOST_RANKED + 1,
               "keys overflow");

/* The entries in order of key: list after list, and in each from the highest place down. */
struct Entries {
    int32_t keys[ROOM];
    uint32_t rows[ROOM];
    /* For the cut after each, in totals.h's terms. */
    Weight right[ROOM], of_first[ROOM];
    double squares[ROOM], pull[ROOM]; /* see sum_classes(); for a quantity, `pull` is D */
    double scores[ROOM];              /* -INFINITY where there can be no cut */
};

Lists *lists_new(Arena *arena, size_t classes, size_t samples)
{
    Lists *lists = NEW(arena, Lists, 1);
    lists->rows = NEW_UNSET(arena, uint32_t, ROOM + samples);
    lists->sorted = NEW_UNSET(arena, Entries, 1);
    lists->running = NEW_UNSET(arena, Weight, MOST_LISTS * classes);
    Weight *by_class = NEW(arena, Weight, (MOST_LISTS + 1) * classes);
    for (size_t l = 0; l < MOST_LISTS; l++)
        lists->items[l].base.by_class = by_class + l * classes;
    lists->side.by_class = by_class + MOST_LISTS * classes;
    return lists;
}

ALWAYS_INLINE int32_t key_of(size_t list, uint32_t place)
{
    return (int32_t)(list * MOST_RANKED + (MOST_RANKED - 1 - place));
}

ALWAYS_INLINE size_t list_in(int32_t key)
{
    return (uint32_t)key / MOST_RANKED;
}

ALWAYS_INLINE uint32_t place_in(int32_t key)
{
    return ~(uint32_t)key % MOST_RANKED;
}

/* An entry's position is the number of lower keys. They are counted for a group of entries at once, and only
 * in the lists that the group touches. */
ALWAYS_INLINE void put_in_order(const Lists *lists, Entries *restrict out)
{
    const size_t count = lists->entries;
    int32_t keys[ROOM];
    uint32_t positions[ROOM];
    uint8_t equals[ROOM];
    for (size_t i = 0; i < count; i++) {
        const size_t list = lists->list_of[i];
        keys[i] = key_of(list, lists->items[list].trial.place_of[lists->rows[i]]);
    }
    for (size_t i = 0; i < ENTRY_GROUP; i++)
        keys[count + i] = -1;
    for (size_t first = 0; first < count; first += ENTRY_GROUP) {
        const size_t last = (first + ENTRY_GROUP < count ? first + ENTRY_GROUP : count) - 1;
        const uint32_t from = lists->items[lists->list_of[first]].start;
        const uint32_t to = lists->items[lists->list_of[last] + 1].start;
        uint32_t lower[ENTRY_GROUP];
        for (size_t j = 0; j < ENTRY_GROUP; j++)
            lower[j] = from;
        for (size_t i = from; i < to; i++)
#pragma GCC unroll 1 /* so that this is the loop that is vectorised */
            for (size_t j = 0; j < ENTRY_GROUP; j++)
                lower[j] += keys[i] < keys[first + j];
        memcpy(positions + first, lower, sizeof lower);
        memset(equals + first, 0, ENTRY_GROUP);
    }
    for (size_t i = 0; i < count; i++) {
        const size_t position = positions[i] + equals[positions[i]]++;
        out->keys[position] = keys[i];
        out->rows[position] = lists->rows[i];
    }
}

ALWAYS_INLINE void keep_order(const Lists *lists, Entries *restrict out)
{
    memcpy(out->rows, lists->rows, lists->entries * sizeof *out->rows);
    for (size_t l = 0; l < lists->count; l++)
        for (size_t i = lists->items[l].start; i < lists->items[l + 1].start; i++)
            out->keys[i] = key_of(l, place_at(lists->items[l].trial.place_of, out->rows[i]));
}

ALWAYS_INLINE void sum_quantity(const List *list, const Totals *totals, Entries *restrict entries)
{
    Weight right = list->base.weight;
    double deviation = list->base.deviation;
    for (size_t i = list->start; i < list[1].start; i++) {
        const Sample *sample = &totals->samples[entries->rows[i]];
        entries->right[i] = right += sample->weight;
        entries->pull[i] = deviation += sample->deviation;
    }
}

/* What one of two classes has in excess the other lacks, so D is a single number, as for a quantity. */
ALWAYS_INLINE void sum_two_classes(const List *list, const Totals *totals, Entries *restrict entries)
{
    const size_t first = totals->present[0];
    Weight right = list->base.weight, of_first = list->base.by_class[first];
    for (size_t i = list->start; i < list[1].start; i++) {
        const Sample sample = totals->samples[entries->rows[i]];
        entries->right[i] = right += sample.weight;
        entries->of_first[i] = of_first += sample.weight & -(Weight)(sample.class_number == first);
    }
}

/* Expanded into `squares` and `pull`, D^2 takes one update for each sample however many classes there are.
 * `running` starts as the classes of the list's base. */
ALWAYS_INLINE void sum_classes(const List *list, const Totals *totals, Weight *restrict running,
                               Entries *restrict entries)
{
    Weight right = list->base.weight;
    double squares = 0, pull = 0;
    for (size_t i = 0; right && i < totals->present_count; i++) {
        const ClassTotal *class = &totals->classes[totals->present[i]];
        const double on_right = (double)running[totals->present[i]];
        squares += class->scale * on_right * on_right;
        pull += class->scale * on_right * class->share;
    }
    for (size_t i = list->start; i < list[1].start; i++) {
        const Sample sample = totals->samples[entries->rows[i]];
        const ClassTotal *class = &totals->classes[sample.class_number];
        const Weight before = running[sample.class_number], after = before + sample.weight;
        const double scaled = class->scale * (double)sample.weight;
        running[sample.class_number] = after;
        entries->right[i] = right += sample.weight;
        entries->squares[i] = squares += scaled * (double)(before + after);
        entries->pull[i] = pull += scaled * class->share;
    }
}

ALWAYS_INLINE void forbid_small_sides(const Lists *lists, const Totals *totals, Entries *entries)
{
    for (size_t i = 0; i < lists->entries; i++) {
        const List *list = &lists->items[list_in(entries->keys[i])];
        if (!totals_allow(totals, entries->right[i], list->base.count + i + 1 - list->start))
            entries->right[i] = 0;
    }
}

typedef enum { OF_QUANTITY, OF_TWO_CLASSES, OF_CLASSES } Sums;

/* D^2 at a cut. */
ALWAYS_INLINE double spread_at(const Entries *entries, size_t i, const Totals *restrict totals, Sums sums)
{
    const double right = (double)entries->right[i];
    if (sums == OF_QUANTITY)
        return entries->pull[i] * entries->pull[i];
    if (sums == OF_CLASSES)
        return fabs(entries->squares[i] + right * (right * totals->concentration - 2 * entries->pull[i]));
    const ClassTotal *first = &totals->classes[totals->present[0]],
                     *second = &totals->classes[totals->present[1]];
    const double excess = (double)entries->of_first[i] - right * first->share;
    return (first->scale + second->scale) * excess * excess;
}

/* Returns the first entry with the best score. */
ALWAYS_INLINE size_t score(const Lists *lists, const Totals *restrict totals, Entries *restrict entries,
                           Sums sums)
{
    const size_t classes = totals->task->classes, count = lists->entries;
    if (sums == OF_CLASSES)
        memcpy(lists->running, lists->items[0].base.by_class, lists->count * classes * sizeof(Weight));
    for (size_t l = 0; l < lists->count; l++) {
        if (sums == OF_QUANTITY)
            sum_quantity(&lists->items[l], totals, entries);
        else if (sums == OF_TWO_CLASSES)
            sum_two_classes(&lists->items[l], totals, entries);
        else
            sum_classes(&lists->items[l], totals, lists->running + l * classes, entries);
    }
    if (totals->min_leaf > 1)
        forbid_small_sides(lists, totals, entries);
    const Weight weight = totals->weight;
    int64_t best = INT64_MIN;
    for (size_t i = 0; i < round_up(count, ENTRY_GROUP); i++) {
        const Weight right = entries->right[i];
        const bool possible = (entries->keys[i] != entries->keys[i + 1]) & (right > 0) & (right < weight);
        const double value =
            spread_at(entries, i, totals, sums) * (double)weight / ((double)right * (double)(weight - right));
        entries->scores[i] = possible ? value : -INFINITY;
        const int64_t key = score_key(entries->scores[i], i);
        best = key > best ? key : best;
    }
    return position_in(best);
}

/* Brings `lists->side` from entry `*summed` to the cut after entry `last`, and offers that. */
ALWAYS_INLINE void offer(Lists *lists, const Totals *totals, const Entries *entries, size_t last,
                         size_t *summed, Leader *leader)
{
    const List *list = &lists->items[list_in(entries->keys[last])];
    Side *side = &lists->side;
    if (*summed <= list->start || *summed > last) {
        *summed = list->start;
        side->deviation = list->base.deviation;
        for (size_t c = 0; c < totals->task->classes; c++)
            side->by_class[c] = list->base.by_class[c];
    }
    for (; *summed <= last; ++*summed)
        side_add(side, totals, entries->rows[*summed]);
    side->weight = entries->right[last];
    leader_offer(leader, totals, list->trial, place_in(entries->keys[last]), side);
}

/* Across a run of one class the gain is convex, so a cut inside the run never beats both of its neighbours.
 */
ALWAYS_INLINE bool is_inside_run(const Totals *totals, const Entries *entries, size_t i)
{
    return i > 0 && list_in(entries->keys[i - 1]) == list_in(entries->keys[i + 1]) &&
           entries->scores[i - 1] >= 0 && entries->scores[i + 1] >= 0 &&
           totals->samples[entries->rows[i]].class_number ==
               totals->samples[entries->rows[i + 1]].class_number;
}

VECTORIZED static void search(Lists *lists, const Totals *totals, Leader *leader)
{
    Entries *restrict entries = lists->sorted;
    /* The last group is scored whole. */
    for (size_t i = 0, end = lists->entries; i < ENTRY_GROUP; i++) {
        entries->keys[end + i] = -1;
        entries->right[end + i] = entries->of_first[end + i] = 0;
        entries->squares[end + i] = entries->pull[end + i] = 0;
    }
    if (lists->ordered)
        keep_order(lists, entries);
    else
        put_in_order(lists, entries);
    const size_t best = !totals->by_class            ? score(lists, totals, entries, OF_QUANTITY)
                        : totals->present_count == 2 ? score(lists, totals, entries, OF_TWO_CLASSES)
                                                     : score(lists, totals, entries, OF_CLASSES);
    if (!(entries->scores[best] > leader->bar))
        return;
    size_t summed = 0;
    offer(lists, totals, entries, best, &summed, leader);
    /* An earlier cut may equal that one, and in entropy a later one may beat it. */
    const bool entropy = totals->task->rule.entropy;
    for (size_t i = 0, end = entropy ? lists->entries : best; i < end; i++)
        if (entries->scores[i] > leader->bar && i != best && !(entropy && is_inside_run(totals, entries, i)))
            offer(lists, totals, entries, i, &summed, leader);
}

void lists_search(Lists *lists, const Totals *totals, Leader *leader)
{
    lists->items[lists->count].start = (uint32_t)lists->entries;
    if (lists->count)
        search(lists, totals, leader);
    for (size_t l = 0; l < lists->based; l++)
        side_clear(&lists->items[l].base, totals);
    lists->count = lists->entries = lists->based = 0;
}
