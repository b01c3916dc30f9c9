#include "stages/learners/learner.h"

#include "engine/base/pool.h"
#include "stages/learners/classes.h"
#include "stages/numerics/extremes.h"

const char *const target_type_names[] = {"classes", "quantity", "presence", NULL};

const double *examples_balanced_weights(Arena *arena, const Examples *examples)
{
    const double *factors =
        class_balance(arena, class_totals(arena, examples, NULL, NULL), examples->classes.count);
    double *weights = NEW_UNSET(arena, double, examples->x.rows);
    for (size_t i = 0; i < examples->x.rows; i++)
        weights[i] = factors[(size_t)examples->y[i]];
    return weights;
}

Examples examples_take(Arena *arena, const Examples *examples, Rows rows)
{
    Examples taken = *examples;
    taken.x = matrix_take_rows(arena, &examples->x, rows.items, rows.count);
    taken.y = column_take(arena, &(Column){.numbers = examples->y}, rows).numbers;
    if (examples->balanced)
        taken.weights = examples_balanced_weights(arena, &taken);
    else if (examples->weights)
        taken.weights = column_take(arena, &(Column){.numbers = examples->weights}, rows).numbers;
    return taken;
}

static Queries queries_slice(const Queries *queries, size_t first_row, size_t rows)
{
    return (Queries){matrix_slice(&queries->x, first_row, rows),
                     queries->unknown.values ? matrix_slice(&queries->unknown, first_row, rows)
                                             : (Matrix){0}};
}

Predictions predictions_new(Arena *arena, size_t rows, size_t outputs)
{
    const Predictions predictions = {matrix_zeroed(arena, rows, outputs), NEW_UNSET(arena, int, rows)};
    for (size_t i = 0; i < rows; i++)
        predictions.classes[i] = UNSET_CHOICE;
    return predictions;
}

Predictions predictions_slice(const Predictions *predictions, size_t first_row, size_t rows)
{
    return (Predictions){matrix_slice(&predictions->values, first_row, rows),
                         predictions->classes ? predictions->classes + first_row : NULL};
}

int predictions_class(const Predictions *predictions, size_t row)
{
    if (predictions->classes && predictions->classes[row] != UNSET_CHOICE)
        return predictions->classes[row];
    const double *chances = matrix_row(&predictions->values, row);
    size_t best = 0;
    for (size_t i = 1; i < predictions->values.columns; i++)
        best = chances[i] > chances[best] ? i : best;
    return isnan(chances[best]) ? UNSET_CHOICE : (int)best;
}

size_t learner_steps(const Variant *learner)
{
    const char *setting = learner_of(learner)->steps_setting;
    double steps;
    return setting && node_to_number(node_get(learner->settings, setting), &steps) ? (size_t)steps : 0;
}

bool learner_with_steps(Arena *arena, const Variant *learner, size_t steps, Variant *out, Error *err)
{
    const Node *settings = node_with(arena, learner->settings, learner_of(learner)->steps_setting,
                                     node_number(arena, (double)steps));
    return variant_read(arena, &learner_family, settings, out, err);
}

/* Unless a learner asks for more, the blocks, and with them any rounding, are the same for any threads. */
enum { QUERY_BLOCK = 256 };

typedef struct {
    const LearnerType *learner;
    const void *fitted;
    const Queries *queries;
    const uint32_t *chosen; /* the rows to predict, or NULL for all */
    Predictions out;
    size_t block_rows;
} Prediction;

static bool predict_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)err;
    const Prediction *job = context;
    const size_t first = block * job->block_rows, left = job->out.values.rows - first;
    const size_t rows = left < job->block_rows ? left : job->block_rows;
    const Queries queries =
        job->chosen ? (Queries){.x = matrix_take_rows(scratch, &job->queries->x, job->chosen + first, rows)}
                    : queries_slice(job->queries, first, rows);
    const Predictions out = predictions_slice(&job->out, first, rows);
    job->learner->predict(job->fitted, &queries, &out, scratch);
    return true;
}

static Predictions predict_blocks(Prediction job)
{
    const size_t rows = job.out.values.rows, share = rows / pool_threads(),
                 wanted = job.learner->block_numbers / (job.queries->x.columns + 1);
    job.block_rows = QUERY_BLOCK * (1 + (wanted < share ? wanted : share) / QUERY_BLOCK);
    parallel_for((rows + job.block_rows - 1) / job.block_rows, predict_block, &job, NULL);
    return job.out;
}

Predictions learner_predict(Arena *arena, const LearnerType *learner, const void *fitted,
                            const Queries *queries, size_t outputs)
{
    return predict_blocks(
        (Prediction){learner, fitted, queries, .out = predictions_new(arena, queries->x.rows, outputs)});
}

void batch_deliver_fitted(const LearnerType *learner, const Batch *batch, Refit refit, Arena *scratch)
{
    if (!refit.failure) {
        const size_t outputs = examples_outputs(batch->examples);
        const Rows rows = batch->folds.items[refit.fold].test;
        refit.test =
            predict_blocks((Prediction){learner, refit.fitted, &(Queries){.x = batch->examples->x},
                                        rows.items, .out = predictions_new(scratch, rows.count, outputs)});
        if (batch->extra)
            refit.extra = learner_predict(scratch, learner, refit.fitted, batch->extra, outputs);
    }
    batch->deliver(batch, &refit);
}

typedef struct {
    const LearnerType *learner;
    const Batch *batch;
    size_t fold;
    Examples training;
} Refitting;

static bool refit_setting(void *context, size_t setting, Arena *scratch, Error *err)
{
    const Refitting *job = context;
    Notes notes = {.arena = scratch};
    const Fit fit = {scratch, job->batch->options[setting], &job->training,
                     batch_fold_rng(job->batch, job->fold), &notes};
    Refit refit = {.setting = setting, .fold = job->fold, .notes = &notes};
    if (job->training.x.rows == 0)
        refit.failure = NO_TRAINING_SAMPLES;
    else if (!job->learner->fit(&fit, &refit.fitted, err))
        refit.failure = err->message;
    batch_deliver_fitted(job->learner, job->batch, refit, scratch);
    return true;
}

static bool refit_fold(void *context, size_t fold, Arena *scratch, Error *err)
{
    Refitting job = *(const Refitting *)context;
    const Examples *all = job.batch->examples;
    job.fold = fold;
    job.training =
        examples_take(scratch, all, fold_training(scratch, &job.batch->folds.items[fold], all->x.rows));
    return parallel_for(job.batch->option_count, refit_setting, &job, err);
}

void batch_refit_one(const LearnerType *learner, const Batch *batch, size_t setting, size_t fold,
                     Arena *scratch)
{
    const Rows rows = fold_training(scratch, &batch->folds.items[fold], batch->examples->x.rows);
    Error err;
    refit_setting(&(Refitting){learner, batch, fold, examples_take(scratch, batch->examples, rows)}, setting,
                  scratch, &err);
}

void learner_refit_plainly(const LearnerType *learner, const Batch *batch)
{
    parallel_for(batch->folds.count, refit_fold, &(Refitting){.learner = learner, .batch = batch}, NULL);
}

void learner_refit(const LearnerType *learner, const Batch *batch)
{
    if (!learner->fit_batch || !learner->fit_batch(batch))
        learner_refit_plainly(learner, batch);
}
