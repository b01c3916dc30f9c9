/* Neighbours are listed once among all samples, for every setting and fold that has the same distance. A fold
 * reads past those that it does not train on, and searches anew only if that empties a list too soon.
 * Where a few folds test each sample once, there is too little to share, and each searches for its own. */
#include "engine/base/pool.h"
#include "stages/learners/classes.h"
#include "stages/learners/nearest/nearest.h"
#include "stages/numerics/fold_shape.h"

typedef struct {
    const Batch *batch;
    const NearestRule *rules;
    Rows settings;              /* those that have this distance */
    const NearestRule *widest;  /* the one of them with the largest k */
    const double *class_counts; /* of all samples, if the weights are balanced */
    const NeighbourIndex *index;
    Neighbours *of_samples; /* for those that some fold tests; NULL if folds do not share them */
    const Neighbours *of_extra;
} Sharing;

/* Leaving one out takes no pass over the samples, or the folds would cost more than the search. */
static Voters voters_of(const Sharing *job, const Fold *fold, Arena *scratch)
{
    const Examples *all = job->batch->examples;
    Voters voters = {all->type, all->y, all->weights, .left_out = NOT_FOUND};
    if (fold_leaves_one_out(fold))
        voters.left_out = fold->test.items[0];
    else
        voters.times = fold_multiplicities(scratch, fold, all->x.rows);
    if (all->balanced) {
        double *counts = voters.times ? class_totals(scratch, all, NULL, voters.times)
                                      : COPY(scratch, double, job->class_counts, all->classes.count);
        if (!voters.times)
            counts[(size_t)all->y[voters.left_out]]--;
        voters.class_weights = class_balance(scratch, counts, all->classes.count);
    }
    return voters;
}

static const Neighbours *search_in_fold(const Sharing *job, const Fold *fold, const Queries *queries,
                                        Rows rows, Arena *scratch)
{
    const NeighbourSearch search = {queries->x, queries->unknown, job->widest->k,
                                    fold_multiplicities(scratch, fold, job->batch->examples->x.rows), rows};
    return nearest_find(scratch, job->widest, job->index, &search);
}

/* Replaces the lists that hold too few of the fold's training samples. `rows` are the lists' queries. */
static void complete_lists(const Sharing *job, const Fold *fold, const Voters *voters, const Queries *queries,
                           Rows rows, Neighbours *lists, Arena *scratch)
{
    const size_t outputs = examples_outputs(job->batch->examples);
    double *unused = NEW_UNSET(scratch, double, outputs);
    VECTOR(uint32_t) short_lists = {0}, short_rows = {0};
    for (uint32_t i = 0; i < rows.count; i++)
        if (lists[i].count > 0 && !nearest_vote(job->widest, voters, lists[i], unused, outputs)) {
            PUSH(scratch, &short_lists, i);
            PUSH(scratch, &short_rows, rows.items[i]);
        }
    if (short_rows.count == 0)
        return;
    const Neighbours *found =
        search_in_fold(job, fold, queries, (Rows){short_rows.items, short_rows.count}, scratch);
    for (size_t i = 0; i < short_lists.count; i++)
        lists[short_lists.items[i]] = found[i];
}

static const Neighbours *test_lists(const Sharing *job, const Fold *fold, const Voters *voters,
                                    Arena *scratch)
{
    const Queries samples = {.x = job->batch->examples->x};
    if (!job->of_samples && fold->test.count > 0)
        return search_in_fold(job, fold, &samples, fold->test, scratch);
    Neighbours *lists = NEW_UNSET(scratch, Neighbours, fold->test.count);
    for (size_t i = 0; i < fold->test.count; i++)
        lists[i] = job->of_samples[fold->test.items[i]];
    complete_lists(job, fold, voters, &samples, fold->test, lists, scratch);
    return lists;
}

static void vote_all(const NearestRule *rule, const Voters *voters, const Neighbours *lists,
                     const Matrix *out)
{
    for (size_t i = 0; i < out->rows; i++)
        nearest_vote(rule, voters, lists[i], matrix_row(out, i), out->columns);
}

static bool do_fold(void *context, size_t position, Arena *scratch, Error *err)
{
    const Sharing *job = context;
    const Batch *batch = job->batch;
    const Fold *fold = &batch->folds.items[position];
    const size_t outputs = examples_outputs(batch->examples);
    const Voters voters = voters_of(job, fold, scratch);

    Refit refit = {.fold = position, .test = predictions_new(scratch, fold->test.count, outputs)};
    const Neighbours *of_test = test_lists(job, fold, &voters, scratch);
    Neighbours *of_extra = NULL;
    if (batch->extra) {
        const Rows rows = rows_all(scratch, batch->extra->x.rows);
        of_extra = COPY(scratch, Neighbours, job->of_extra, rows.count);
        complete_lists(job, fold, &voters, batch->extra, rows, of_extra, scratch);
        refit.extra = predictions_new(scratch, rows.count, outputs);
    }

    const size_t trained_on = fold_training_size(fold, batch->examples->x.rows);
    for (size_t i = 0; i < job->settings.count; i++) {
        refit.setting = job->settings.items[i];
        const NearestRule *rule = &job->rules[refit.setting];
        refit.failure = nearest_has_enough(rule, trained_on, err) ? NULL : err->message;
        vote_all(rule, &voters, of_test, &refit.test.values);
        if (of_extra)
            vote_all(rule, &voters, of_extra, &refit.extra.values);
        batch->deliver(batch, &refit);
    }
    return true;
}

/* Long enough that few lists fall short, if each fold trains on a random share of the samples: the mean
 * number of neighbours up to the k-th that it trains on, and two standard deviations. */
static size_t list_length(const Sharing *job)
{
    const Folds folds = job->batch->folds;
    const size_t samples = job->batch->examples->x.rows;
    if (folds_all_leave_one_out(folds))
        return job->widest->k + 1;
    double share = 1;
    for (const Fold *fold = folds.items; fold < folds.items + folds.count; fold++)
        share = fmin(share,
                     fold->drawn.items ? 0.5 : (double)fold_training_size(fold, samples) / (double)samples);
    share = fmax(share, 0.5);
    const double k = fmin((double)job->widest->k, (double)samples);
    return (size_t)((k + 2 * sqrt(k * (1 - share))) / share) + 2;
}

static void list_neighbours(Arena *arena, Sharing *job)
{
    const Batch *batch = job->batch;
    const Matrix *x = &batch->examples->x;
    job->index = neighbours_index(arena, x, job->widest->metric);
    if (batch->extra)
        job->of_extra =
            nearest_find(arena, job->widest, job->index,
                         &(NeighbourSearch){batch->extra->x, batch->extra->unknown, .k = list_length(job)});

    bool *flags = NEW(arena, bool, x->rows);
    size_t tests = 0;
    for (const Fold *fold = batch->folds.items; fold < batch->folds.items + batch->folds.count; fold++)
        for (size_t i = 0; i < fold->test.count; i++, tests++)
            flags[fold->test.items[i]] = true;
    const Rows tested = rows_flagged(arena, flags, x->rows);
    const size_t few_folds = 20;
    if (tests == tested.count && batch->folds.count <= few_folds)
        return;
    const Neighbours *found = nearest_find(arena, job->widest, job->index,
                                           &(NeighbourSearch){*x, .k = list_length(job), .only = tested});
    job->of_samples = NEW(arena, Neighbours, x->rows);
    for (size_t i = 0; i < tested.count; i++)
        job->of_samples[tested.items[i]] = found[i];
}

/* The first setting that has a distance does the work of all that have it. */
static bool do_distance(void *context, size_t setting, Arena *scratch, Error *err)
{
    Sharing job = *(const Sharing *)context;
    bool *alike = NEW(scratch, bool, job.batch->option_count);
    job.widest = &job.rules[setting];
    for (size_t i = 0; i < job.batch->option_count; i++) {
        alike[i] = metric_equal(job.rules[i].metric, job.widest->metric);
        if (alike[i] && i < setting)
            return true;
        if (alike[i] && job.rules[i].k > job.widest->k)
            job.widest = &job.rules[i];
    }
    job.settings = rows_flagged(scratch, alike, job.batch->option_count);
    list_neighbours(scratch, &job);
    return parallel_for(job.batch->folds.count, do_fold, &job, err);
}

bool nearest_fit_batch(NearestRuleOf rule_of, const Batch *batch)
{
    if (batch->wants_fitted)
        return false;
    Arena *arena = arena_create();
    NearestRule *rules = NEW(arena, NearestRule, batch->option_count);
    for (size_t i = 0; i < batch->option_count; i++)
        rules[i] = rule_of(batch->options[i], batch->examples->units);
    Sharing job = {.batch = batch, .rules = rules};
    if (batch->examples->balanced)
        job.class_counts = class_totals(arena, batch->examples, NULL, NULL);
    parallel_for(batch->option_count, do_distance, &job, NULL);
    arena_destroy(arena);
    return true;
}
