#include "stages/numerics/resample.h"

#include "engine/base/index.h"
#include "engine/base/pool.h"
#include "stages/numerics/sort.h"

Groups strata_of_quantity(Arena *arena, const double *values, size_t samples, size_t size)
{
    const uint32_t *order = sort_order(arena, values, samples);
    uint32_t *of = NEW_UNSET(arena, uint32_t, samples), stratum = 0;
    for (size_t i = 0, first = 0; i < samples; i++) {
        if (i > 0 && i - first >= size && values[order[i]] != values[order[i - 1]]) {
            stratum++;
            first = i;
        }
        of[order[i]] = stratum;
    }
    return (Groups){of, samples ? stratum + 1 : 0};
}

Groups groups_of_numbers(Arena *arena, const double *values, size_t samples)
{
    return strata_of_quantity(arena, values, samples, 1);
}

Groups groups_of_texts(Arena *arena, const char *const *texts, size_t samples)
{
    Index *seen = index_create(arena, 0);
    NameVector distinct = {0};
    uint32_t *of = NEW_UNSET(arena, uint32_t, samples);
    for (size_t i = 0; i < samples; i++) {
        of[i] = (uint32_t)index_add(seen, texts[i], distinct.count);
        if (of[i] == distinct.count)
            PUSH(arena, &distinct, texts[i]);
    }
    const Names sorted = names_sorted(arena, NAMES_OF(distinct));
    uint32_t *ranks = NEW_UNSET(arena, uint32_t, sorted.count);
    for (size_t i = 0; i < sorted.count; i++)
        ranks[index_find(seen, sorted.items[i])] = (uint32_t)i;
    for (size_t i = 0; i < samples; i++)
        of[i] = ranks[of[i]];
    return (Groups){of, distinct.count};
}

const size_t *group_sizes(Arena *arena, Groups groups, size_t samples)
{
    size_t *sizes = NEW(arena, size_t, groups.count);
    for (size_t i = 0; i < samples; i++)
        sizes[groups.of[i]]++;
    return sizes;
}

const Rows *group_rows(Arena *arena, Groups groups, size_t samples)
{
    const size_t *sizes = group_sizes(arena, groups, samples);
    uint32_t *all = NEW_UNSET(arena, uint32_t, samples);
    size_t *next = NEW(arena, size_t, groups.count);
    Rows *rows = NEW(arena, Rows, groups.count);
    for (size_t group = 0, first = 0; group < groups.count; first += sizes[group++]) {
        rows[group] = (Rows){all + first, sizes[group]};
        next[group] = first;
    }
    for (size_t i = 0; i < samples; i++)
        all[next[groups.of[i]]++] = (uint32_t)i;
    return rows;
}

static Groups or_one_stratum(Arena *arena, Groups strata, size_t samples)
{
    return strata.of ? strata : (Groups){NEW(arena, uint32_t, samples), 1};
}

/* All samples, stratum after stratum, shuffled within each. Taking them at even steps is then stratified. */
static const uint32_t *shuffled_by_stratum(Arena *arena, size_t samples, Groups strata, Rng *rng)
{
    strata = or_one_stratum(arena, strata, samples);
    const Rows *rows = group_rows(arena, strata, samples);
    uint32_t *order = NEW(arena, uint32_t, samples), *next = order;
    for (size_t stratum = 0; stratum < strata.count; next += rows[stratum++].count) {
        for (size_t i = 0; i < rows[stratum].count; i++)
            next[i] = rows[stratum].items[i];
        rng_shuffle(rng, next, rows[stratum].count);
    }
    return order;
}

Folds folds_of_groups(Arena *arena, size_t samples, Groups groups)
{
    const Rows *rows = group_rows(arena, groups, samples);
    Fold *folds = NEW(arena, Fold, groups.count);
    for (size_t i = 0; i < groups.count; i++)
        folds[i].test = rows[i];
    return (Folds){folds, groups.count};
}

Folds folds_leave_one_out(Arena *arena, size_t samples)
{
    return folds_of_groups(arena, samples, (Groups){rows_all(arena, samples).items, samples});
}

Folds folds_kfold(Arena *arena, size_t samples, size_t k, Groups strata, Rng rng)
{
    const uint32_t *order = shuffled_by_stratum(arena, samples, strata, &rng);
    uint32_t *fold_of = NEW(arena, uint32_t, samples);
    for (size_t i = 0; i < samples; i++)
        fold_of[order[i]] = (uint32_t)(i % k);
    return folds_of_groups(arena, samples, (Groups){fold_of, k});
}

Folds folds_group_kfold(Arena *arena, size_t samples, size_t k, Groups groups, Rng rng)
{
    /* Large groups go first, each to the smallest fold so far, so that small ones can even the folds out.
     * Sizes are blurred by up to a factor of two, or else every repeat would be nearly the same. */
    const size_t *sizes = group_sizes(arena, groups, samples);
    double *keys = NEW(arena, double, groups.count);
    for (size_t group = 0; group < groups.count; group++)
        keys[group] = -(double)sizes[group] * (1 + rng_uniform(&rng));
    const uint32_t *order = sort_order(arena, keys, groups.count);
    size_t *filled = NEW(arena, size_t, k);
    uint32_t *fold_of_group = NEW(arena, uint32_t, groups.count), *fold_of = NEW(arena, uint32_t, samples);
    for (size_t i = 0; i < groups.count; i++) {
        uint32_t smallest = 0;
        for (uint32_t fold = 1; fold < k; fold++)
            smallest = filled[fold] < filled[smallest] ? fold : smallest;
        fold_of_group[order[i]] = smallest;
        filled[smallest] += sizes[order[i]];
    }
    for (size_t i = 0; i < samples; i++)
        fold_of[i] = fold_of_group[groups.of[i]];
    return folds_of_groups(arena, samples, (Groups){fold_of, k});
}

Fold fold_holdout(Arena *arena, size_t samples, size_t tested, Groups strata, Rng rng)
{
    const uint32_t *order = shuffled_by_stratum(arena, samples, strata, &rng);
    const size_t start = rng_below(&rng, samples);
    bool *held_out = NEW(arena, bool, samples);
    for (size_t i = 0; i < tested; i++)
        held_out[order[(i * samples + start) / tested]] = true;
    return (Fold){.test = rows_flagged(arena, held_out, samples)};
}

typedef struct {
    Arena *arena;
    size_t samples, stratum_count;
    const Rows *strata;
    Rng rng;
    Fold *folds;
} Bootstrap;

static Fold draw(const Bootstrap *bootstrap, Arena *scratch, Rng rng)
{
    const size_t samples = bootstrap->samples;
    uint32_t *times = NEW(scratch, uint32_t, samples);
    for (const Rows *rows = bootstrap->strata; rows < bootstrap->strata + bootstrap->stratum_count; rows++)
        for (size_t i = 0; i < rows->count; i++)
            times[rows->items[rng_below(&rng, rows->count)]]++;
    /* Each row is written this often whatever its count, since the processor could not guess that. */
    enum { USUAL_TIMES = 4 };
    uint32_t *drawn = NEW_UNSET(bootstrap->arena, uint32_t, samples + USUAL_TIMES), *next = drawn;
    bool *never = NEW_UNSET(scratch, bool, samples);
    for (uint32_t row = 0; row < samples; row++) {
        never[row] = times[row] == 0;
        for (uint32_t time = 0; time < USUAL_TIMES; time++)
            next[time] = row;
        for (uint32_t time = USUAL_TIMES; time < times[row]; time++)
            next[time] = row;
        next += times[row];
    }
    return (Fold){.test = rows_flagged(bootstrap->arena, never, samples), .drawn = {drawn, samples}};
}

static bool draw_one(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)err;
    const Bootstrap *bootstrap = context;
    bootstrap->folds[index] = draw(bootstrap, scratch, rng_derive(bootstrap->rng, index));
    return true;
}

Folds folds_bootstrap(Arena *arena, size_t samples, size_t count, Groups strata, Rng rng)
{
    strata = or_one_stratum(arena, strata, samples);
    Bootstrap bootstrap = {
        arena, samples, strata.count, group_rows(arena, strata, samples), rng, NEW(arena, Fold, count)};
    parallel_for(count, draw_one, &bootstrap, NULL);
    return (Folds){bootstrap.folds, count};
}
