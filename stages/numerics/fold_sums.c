#include "stages/numerics/fold_sums.h"

#include "engine/base/pool.h"

/* Some neighbouring folds, and the sums over samples that they all train on once. */
typedef struct {
    const Fold *folds;
    FoldSums how;
    size_t first, count;
    const void *sums;
    Rows pending; /* the other samples, ascending */
} Branch;

static void flag_rows(Rows rows, uint32_t lowest, bool *flags)
{
    for (size_t i = 0; i < rows.count; i++)
        flags[rows.items[i] - lowest] = true;
}

/* Adds the pending samples that none of the folds leaves out. What they do leave out is always pending. */
static void add_shared(Arena *arena, Branch *branch)
{
    const Rows pending = branch->pending;
    const uint32_t lowest = pending.count ? pending.items[0] : 0;
    bool *left_out = NEW(arena, bool, pending.count ? pending.items[pending.count - 1] - lowest + 1 : 0);
    for (const Fold *fold = branch->folds + branch->first, *end = fold + branch->count; fold < end; fold++) {
        if (fold->drawn.items)
            return;
        flag_rows(fold->test, lowest, left_out);
        flag_rows(fold->omitted, lowest, left_out);
    }
    uint32_t *shared = NEW_UNSET(arena, uint32_t, pending.count),
             *rest = NEW_UNSET(arena, uint32_t, pending.count);
    size_t count = 0;
    for (size_t i = 0; i < pending.count; i++) {
        shared[count] = rest[i - count] = pending.items[i];
        count += !left_out[pending.items[i] - lowest];
    }
    if (count > 0)
        branch->sums = branch->how.extend(branch->how.context, arena, branch->sums, (Rows){shared, count});
    branch->pending = (Rows){rest, pending.count - count};
}

/* Where a few folds each leave out many samples of their own, each takes the sums over what the others leave
 * out. */
typedef struct {
    Branch branch;
    Arena *arena;
    const void **parts;
} Partition;

static bool is_partition(const Branch *branch)
{
    enum { MOST_PARTS = 20, LEAST_PART = 8 /* samples for each part that it is merged with */ };
    if (branch->count < 3 || branch->count > MOST_PARTS)
        return false;
    size_t tested = 0;
    for (const Fold *fold = branch->folds + branch->first, *end = fold + branch->count; fold < end; fold++) {
        if (fold->drawn.items || fold->omitted.count > 0)
            return false;
        tested += fold->test.count;
    }
    return tested == branch->pending.count && tested >= LEAST_PART * branch->count * branch->count;
}

static bool sum_part(void *context, size_t part, Arena *scratch, Error *err)
{
    (void)scratch;
    (void)err;
    const Partition *job = context;
    const FoldSums how = job->branch.how;
    job->parts[part] =
        how.extend(how.context, job->arena, NULL, job->branch.folds[job->branch.first + part].test);
    return true;
}

static bool merge_others(void *context, size_t part, Arena *scratch, Error *err)
{
    (void)err;
    const Partition *job = context;
    const FoldSums how = job->branch.how;
    void *sums = how.extend(how.context, scratch, job->branch.sums, (Rows){0});
    for (size_t other = 0; other < job->branch.count; other++)
        if (other != part)
            how.merge(sums, job->parts[other]);
    how.finish(how.context, scratch, sums, job->branch.first + part);
    return true;
}

static bool sum_branch(void *context, size_t which, Arena *scratch, Error *err)
{
    Branch branch = ((const Branch *)context)[which];
    const FoldSums how = branch.how;
    add_shared(scratch, &branch);
    if (branch.count == 1) {
        if (!branch.sums) /* it lists its samples, or has none */
            branch.sums = how.extend(how.context, scratch, NULL, branch.folds[branch.first].drawn);
        how.finish(how.context, scratch, branch.sums, branch.first);
        return true;
    }
    if (is_partition(&branch)) {
        Partition job = {branch, scratch, NEW(scratch, const void *, branch.count)};
        return parallel_for(branch.count, sum_part, &job, err) &&
               parallel_for(branch.count, merge_others, &job, err);
    }
    Branch halves[] = {branch, branch};
    halves[0].count /= 2;
    halves[1].first += halves[0].count;
    halves[1].count -= halves[0].count;
    return parallel_for(2, sum_branch, halves, err);
}

void folds_sum(Folds folds, size_t samples, FoldSums how)
{
    Arena *arena = arena_create();
    Branch root = {folds.items, how, .count = folds.count, .pending = rows_all(arena, samples)};
    if (folds.count > 0)
        sum_branch(&root, 0, arena, NULL);
    arena_destroy(arena);
}
