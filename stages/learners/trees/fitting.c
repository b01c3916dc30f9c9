#include "stages/learners/trees/fitting.h"

#include "engine/base/pool.h"
#include "stages/learners/trees/plan.h"

typedef struct {
    Arena *arena;
    const Training *training;
    Plan plan;
    Rng rng;
    PackedTree *trees;
} Planting;

static bool grow_and_pack(void *context, size_t number, Arena *scratch, Error *err)
{
    (void)err;
    const Planting *job = context;
    const Tree tree = plan_grow(scratch, &job->plan, job->training, job->rng, number);
    job->trees[number] =
        plan_pack(job->arena, &job->plan, &tree, job->training->examples->classes.count, scratch);
    return true;
}

static const Forest *plant(Arena *arena, const Plan *plan, const Training *training, Rng rng)
{
    Planting job = {arena, training, *plan, rng, NEW(arena, PackedTree, plan->trees)};
    parallel_for(plan->trees, grow_and_pack, &job, NULL);
    Forest *forest = NEW(arena, Forest, 1);
    *forest = (Forest){training->examples->classes.count, plan->trees, job.trees};
    return forest;
}

static Training train_on_all(Arena *arena, const Examples *examples)
{
    Ranks *ranks = NEW(arena, Ranks, 1);
    *ranks = ranks_make(arena, &examples->x, examples->predictors);
    return (Training){examples, ranks, rows_all(arena, examples->x.rows), examples->weights, NULL};
}

bool trees_fit(const Fit *fit, const void **fitted, Error *err)
{
    if (fit->examples->x.rows > MOST_RANKED)
        return fail(err, "trees can learn from %d samples, not %zu; thin them first", MOST_RANKED,
                    fit->examples->x.rows);
    Arena *scratch = arena_create();
    const Training training = train_on_all(scratch, fit->examples);
    Plan plan;
    const bool ok = plan_make(fit->options, &training, &plan, err);
    if (ok)
        *fitted = plant(fit->arena, &plan, &training, fit->rng);
    arena_destroy(scratch);
    return ok;
}

/* In a batch the samples are ranked once for all folds. On each fold, settings that differ only in the number
 * of trees, in where growth stops and in `cp` form a group: its trees are grown once, and each member prunes
 * them. If the test samples are few, only the branches that they reach are grown. */

typedef struct {
    size_t setting;
    Plan plan;
} Member;

typedef VECTOR(Member) Group;

typedef struct {
    const LearnerType *learner;
    const Batch *batch;
    Training all;
    /* The fold. */
    size_t fold;
    Training training;
    Rng rng;
    VECTOR(Group) groups;
    /* The group. */
    Group group;
    Arena *arena;
    Tree *trees;
} Sharing;

static bool grow_for_group(void *context, size_t number, Arena *scratch, Error *err)
{
    (void)err;
    const Sharing *job = context;
    Plan plan = job->group.items[0].plan;
    TreeLimits loosest = {.min_split = SIZE_MAX, .max_depth = 0, .min_gain = INFINITY};
    for (size_t i = 0; i < job->group.count; i++) {
        const TreeLimits *own = &job->group.items[i].plan.limits;
        plan.complexity.cp = fmax(plan.complexity.cp, job->group.items[i].plan.complexity.cp);
        if (number < job->group.items[i].plan.trees)
            loosest = (TreeLimits){own->min_split < loosest.min_split ? own->min_split : loosest.min_split,
                                   own->max_depth > loosest.max_depth ? own->max_depth : loosest.max_depth,
                                   fmin(own->min_gain, loosest.min_gain)};
    }
    plan.limits = loosest;
    const Tree tree = plan_grow(scratch, &plan, &job->training, job->rng, number);
    job->trees[number] = tree_copy(job->arena, &tree);
    return true;
}

static void deliver(const Sharing *job, size_t setting, const Forest *forest, const char *failure,
                    Arena *scratch)
{
    const Refit refit = {.setting = setting, .fold = job->fold, .fitted = forest, .failure = failure};
    batch_deliver_fitted(job->learner, job->batch, refit, scratch);
}

static bool prune_for_member(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)err;
    const Sharing *job = context;
    const Member *member = &job->group.items[index];
    const size_t classes = job->batch->examples->classes.count;
    PackedTree *trees = NEW(scratch, PackedTree, member->plan.trees);
    for (size_t t = 0; t < member->plan.trees; t++)
        trees[t] = plan_pack(scratch, &member->plan, &job->trees[t], classes, scratch);
    deliver(job, member->setting, &(Forest){classes, member->plan.trees, trees}, NULL, scratch);
    return true;
}

static bool fit_group(void *context, size_t index, Arena *scratch, Error *err)
{
    Sharing job = *(const Sharing *)context;
    job.group = job.groups.items[index];
    const Member *members = job.group.items;
    if (job.group.count == 1) { /* then the unpacked trees need not be kept */
        deliver(&job, members->setting, plant(scratch, &members->plan, &job.training, job.rng), NULL,
                scratch);
        return true;
    }
    size_t trees = 0;
    for (size_t i = 0; i < job.group.count; i++)
        trees = members[i].plan.trees > trees ? members[i].plan.trees : trees;
    job.arena = scratch;
    job.trees = NEW(scratch, Tree, trees);
    return parallel_for(trees, grow_for_group, &job, err) &&
           parallel_for(job.group.count, prune_for_member, &job, err);
}

static Training train_on_fold(Arena *arena, const Training *all, const Fold *fold)
{
    const Rows rows = fold_training(arena, fold, all->rows.count);
    Examples *taken = NEW(arena, Examples, 1);
    if (fold->drawn.items && rows.count) { /* a sample drawn twice is two samples, with a place each */
        *taken = examples_take(arena, all->examples, rows);
        return train_on_all(arena, taken);
    }
    Examples without_x = *all->examples;
    without_x.x.columns = 0;
    return (Training){all->examples, all->ranks, rows, examples_take(arena, &without_x, rows).weights, NULL};
}

/* With more test samples than one to so many, following them down costs what it saves. */
enum { TRAINING_PER_QUERY = 7 };

static const Matrix *few_queries(Arena *arena, const Batch *batch, size_t fold, size_t training)
{
    const Rows test = batch->folds.items[fold].test;
    if (batch->wants_fitted || batch->extra || test.count * TRAINING_PER_QUERY > training)
        return NULL;
    const Matrix queries = matrix_take_rows(arena, &batch->examples->x, test.items, test.count);
    return COPY(arena, Matrix, &queries, 1);
}

static void join_group(Arena *arena, Sharing *job, const Member *member)
{
    size_t g = 0;
    while (g < job->groups.count && !plans_share_trees(&job->groups.items[g].items->plan, &member->plan))
        g++;
    if (g == job->groups.count)
        PUSH(arena, &job->groups, (Group){0});
    PUSH(arena, &job->groups.items[g], *member);
}

static bool fit_fold(void *context, size_t fold, Arena *scratch, Error *err)
{
    Sharing job = *(const Sharing *)context;
    job.fold = fold;
    job.training = train_on_fold(scratch, &job.all, &job.batch->folds.items[fold]);
    job.training.queries = few_queries(scratch, job.batch, fold, job.training.rows.count);
    job.rng = batch_fold_rng(job.batch, fold);
    for (size_t setting = 0; setting < job.batch->option_count; setting++) {
        Member member = {.setting = setting};
        if (job.training.rows.count == 0)
            deliver(&job, setting, NULL, NO_TRAINING_SAMPLES, scratch);
        else if (!plan_make(job.batch->options[setting], &job.training, &member.plan, err))
            deliver(&job, setting, NULL, err->message, scratch);
        else
            join_group(scratch, &job, &member);
    }
    return parallel_for(job.groups.count, fit_group, &job, err);
}

bool trees_fit_batch(const LearnerType *learner, const Batch *batch)
{
    if (batch->examples->x.rows > MOST_RANKED)
        return false;
    Arena *arena = arena_create();
    Sharing job = {.learner = learner, .batch = batch, .all = train_on_all(arena, batch->examples)};
    parallel_for(batch->folds.count, fit_fold, &job, NULL);
    arena_destroy(arena);
    return true;
}
