#include "stages/learners/transfer/lanes.h"

#include "engine/base/pool.h"
#include "stages/numerics/fold_shape.h"

VECTORIZED Matrix lanes_weights(Arena *arena, const Lanes *lanes)
{
    const size_t samples = lanes->training->y.rows;
    const uint32_t *times[SPARSE_LANES];
    for (size_t lane = 0; lane < lanes->count; lane++) {
        times[lane] = lanes_spare(lanes, lane) ? times[lane - 1]
                                               : fold_multiplicities(arena, lanes->folds[lane], samples);
    }
    const Matrix weights = matrix_unset(arena, samples, lanes->count);
    for (size_t i = 0; i < samples; i++) {
        const double weight = lanes->training->weights[i];
        for (size_t lane = 0; lane < lanes->count; lane++)
            matrix_row(&weights, i)[lane] = weight * times[lane][i];
    }
    return weights;
}

VECTORIZED Matrix lanes_repeat(Arena *arena, const double *values, size_t rows, size_t lanes)
{
    const Matrix repeated = matrix_unset(arena, rows, lanes);
    for (size_t row = 0; row < rows; row++) {
        const double value = values[row];
        for (size_t lane = 0; lane < lanes; lane++)
            matrix_row(&repeated, row)[lane] = value;
    }
    return repeated;
}

bool lanes_fit_one(const Fit *fit, FitLanes fit_lanes, const void **fitted, Error *err)
{
    Arena *scratch = arena_create();
    Training training;
    bool ok = training_prepare(scratch, fit->examples, &training, err);
    if (ok) {
        static const Fold all_samples;
        const Lanes lanes = {&training, &fit->options, 1, {&all_samples}, 1, NULL};
        const Transfer *transfer = fit_lanes(scratch, &lanes);
        training_note(&training, fit->notes);
        if (transfer->remarks[0])
            note(fit->notes, "%s", transfer->remarks[0]);
        *fitted = transfer_take_lane(fit->arena, transfer, 0);
        ok = transfer_knows_taxa(transfer, 0) || fail(err, "%s", transfer_no_taxa);
    }
    arena_destroy(scratch);
    return ok;
}

typedef struct {
    const Batch *batch;
    FitLanes fit_lanes;
    Training training;
    Sparse extra;
    const void *shared;
    size_t width; /* the lanes that are fitted together */
} Job;

static size_t width_for(size_t folds)
{
    return folds == 1 ? 1 : folds <= SPARSE_LANES - SPARSE_FEW_LANES ? SPARSE_FEW_LANES : SPARSE_LANES;
}

/* The folds that are fitted together, and room for one setting's estimates. */
typedef struct {
    size_t first_fold, fold_count;
    /* Samples by lanes. No rows if the folds test so few samples that those are better done one by one. */
    Matrix all;
    Matrix extra;                    /* extra samples by lanes */
    double *work, *tested, *further; /* the last two hold what is delivered */
} Block;

static Block block_new(Arena *arena, const Job *job, size_t first_fold)
{
    const Folds folds = job->batch->folds;
    const size_t count = folds.count - first_fold < job->width ? folds.count - first_fold : job->width;
    size_t tested = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t size = folds.items[first_fold + i].test.count;
        tested += size;
        most = size > most ? size : most;
    }
    const size_t samples = job->training.y.rows;
    return (Block){first_fold,
                   count,
                   matrix_unset(arena, tested < samples ? 0 : samples, job->width),
                   matrix_unset(arena, job->extra.rows, job->width),
                   transfer_work(arena, job->width),
                   NEW_UNSET(arena, double, most),
                   NEW_UNSET(arena, double, job->extra.rows)};
}

static Predictions test_predictions(const Job *job, const Block *block, const Transfer *transfer, size_t lane)
{
    const Rows rows = job->batch->folds.items[block->first_fold + lane].test;
    for (size_t i = 0; i < rows.count; i++) {
        if (block->all.rows) {
            block->tested[i] = matrix_row(&block->all, rows.items[i])[lane];
            continue;
        }
        double estimates[SPARSE_LANES];
        const Sparse sample = sparse_slice(&job->training.y, rows.items[i], 1);
        transfer_estimate(transfer, &sample, &(Matrix){1, job->width, estimates}, block->work);
        block->tested[i] = estimates[lane];
    }
    return (Predictions){.values = {rows.count, 1, block->tested}};
}

static void deliver_lane(Arena *scratch, const Job *job, const Block *block, const Transfer *transfer,
                         Refit refit)
{
    const Batch *batch = job->batch;
    const size_t lane = refit.fold - block->first_fold;
    Notes notes = {.arena = scratch};
    if (transfer_knows_taxa(transfer, lane)) {
        refit.test = test_predictions(job, block, transfer, lane);
        for (size_t i = 0; i < block->extra.rows; i++)
            block->further[i] = matrix_row(&block->extra, i)[lane];
        refit.extra.values = (Matrix){block->extra.rows, 1, block->further};
        if (batch->wants_fitted)
            refit.fitted = transfer_take_lane(scratch, transfer, lane);
        if (transfer->remarks[lane])
            note(&notes, "%s", transfer->remarks[lane]);
        refit.notes = &notes;
    } else {
        const size_t kept = fold_training_size(&batch->folds.items[refit.fold], job->training.y.rows);
        refit.failure = kept ? transfer_no_taxa : NO_TRAINING_SAMPLES;
    }
    batch->deliver(batch, &refit);
}

static bool fit_block(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)err;
    const Job *job = context;
    const Batch *batch = job->batch;
    const Block block = block_new(scratch, job, index * job->width);
    Lanes lanes = {&job->training, batch->options, batch->option_count, {0}, job->width, job->shared};
    for (size_t lane = 0; lane < job->width; lane++) /* spare lanes repeat the last fold */
        lanes.folds[lane] =
            &batch->folds.items[block.first_fold + (lane < block.fold_count ? lane : block.fold_count - 1)];
    const Transfer *transfers = job->fit_lanes(scratch, &lanes);
    for (size_t setting = 0; setting < batch->option_count; setting++) {
        if (block.all.rows)
            transfer_estimate(&transfers[setting], &job->training.y, &block.all, block.work);
        transfer_estimate(&transfers[setting], &job->extra, &block.extra, block.work);
        for (size_t lane = 0; lane < block.fold_count; lane++)
            deliver_lane(scratch, job, &block, &transfers[setting],
                         (Refit){.setting = setting, .fold = block.first_fold + lane});
    }
    return true;
}

bool lanes_fit_batch(const Batch *batch, FitLanes fit_lanes,
                     const void *(*share)(Arena *arena, const Training *training, Folds folds))
{
    Arena *arena = arena_create();
    Job job = {.batch = batch, .fit_lanes = fit_lanes, .width = width_for(batch->folds.count)};
    Error refusal; /* which plain refitting will then give for the folds that it concerns */
    const bool accepted = training_prepare(arena, batch->examples, &job.training, &refusal);
    if (accepted) {
        if (batch->extra)
            job.extra = sparse_from_matrix(arena, &batch->extra->x);
        if (share)
            job.shared = share(arena, &job.training, batch->folds);
        parallel_for((batch->folds.count + job.width - 1) / job.width, fit_block, &job, NULL);
    }
    arena_destroy(arena);
    return accepted;
}
