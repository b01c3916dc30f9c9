#include "engine/base/pool.h"
#include "stages/learners/classes.h"
#include "stages/learners/lda/scatter.h"
#include "stages/learners/linear.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/fold_shape.h"
#include "stages/numerics/fold_sums.h"
#include "stages/numerics/linalg.h"

extern const LearnerType lda_learner;

/* Each row times the inverse of W. */
static Matrix solve_rows(Arena *arena, const Scatter *scatter, const Matrix *rows)
{
    const Matrix white = linalg_product(arena, rows, AS_IS, &scatter->whitening.kept, TRANSPOSED);
    return linalg_product(arena, &white, AS_IS, &scatter->whitening.kept, AS_IS);
}

/* `solved` holds the means times the inverse of W. */
static const LinearModel *discriminants(Arena *arena, const Scatter *scatter, const Matrix *solved)
{
    const size_t classes = solved->rows, columns = solved->columns;

    LinearModel *model = linear_new(arena, classes, columns);
    for (size_t c = 0; c < classes; c++) {
        if (!(scatter->totals[c] > 0))
            continue;
        double *slopes = matrix_row(&model->slopes, c);
        vector_add(slopes, scatter->total, matrix_row(solved, c), columns);
        model->intercepts[c] = log(scatter->totals[c] / scatter->total) -
                               vector_dot(slopes, matrix_row(&scatter->means, c), columns) / 2 -
                               vector_dot(slopes, scatter->centre, columns);
    }
    return model;
}

/* The predictors that tell classes apart without varying within any. */
static Names unusable_predictors(Arena *arena, Names predictors, const Pooled *pooled, const Scatter *scatter)
{
    NameVector names = {0};
    for (size_t j = 0; j < predictors.count; j++) {
        double lowest = INFINITY, highest = -INFINITY;
        for (size_t c = 0; scatter->scales[j] == 0 && c < pooled->means.rows; c++)
            if (pooled->totals[c] > 0) {
                lowest = fmin(lowest, matrix_row(&pooled->means, c)[j]);
                highest = fmax(highest, matrix_row(&pooled->means, c)[j]);
            }
        if (lowest < highest)
            PUSH(arena, &names, predictors.items[j]);
    }
    return NAMES_OF(names);
}

static bool fit_pooled(const Fit *call, const Pooled *pooled, Arena *scratch, const void **fitted, Error *err)
{
    Scatter scatter;
    if (classes_present(pooled->totals, pooled->means.rows) == pooled->samples)
        return fail(err,
                    "lda needs a class with more than one sample, to see how samples vary within a class");
    if (!find_scatter(scratch, pooled, call->examples, &scatter, err))
        return false;
    const Names unusable = unusable_predictors(scratch, call->examples->predictors, pooled, &scatter);
    if (unusable.count > 0)
        note_warning(call->notes,
                     "lda cannot use a predictor that is constant within each class, and ignores %s",
                     names_join(scratch, unusable, 5));
    const Matrix solved = solve_rows(scratch, &scatter, &scatter.means);
    *fitted = discriminants(call->arena, &scatter, &solved);
    return true;
}

static Pooled pool_all(Arena *arena, const Examples *examples)
{
    Pooled pooled = pooled_new(arena, examples, examples->x.rows >= examples->x.columns);
    pooled_add(&pooled, examples, rows_all(arena, examples->x.rows));
    return pooled;
}

static bool fit(const Fit *call, const void **fitted, Error *err)
{
    Arena *scratch = arena_create();
    const Pooled pooled = pool_all(scratch, call->examples);
    const bool ok = fit_pooled(call, &pooled, scratch, fitted, err);
    arena_destroy(scratch);
    return ok;
}

/* There are no settings to tell the fits apart. */
static void deliver(const Batch *batch, Refit refit, Arena *scratch)
{
    for (refit.setting = 0; refit.setting < batch->option_count; refit.setting++)
        batch_deliver_fitted(&lda_learner, batch, refit, scratch);
}

static void *extend_pool(const void *context, Arena *arena, const void *sums, Rows rows)
{
    const Examples *all = ((const Batch *)context)->examples;
    Pooled *pooled = NEW(arena, Pooled, 1);
    *pooled = sums ? pooled_copy(arena, sums) : pooled_new(arena, all, true);
    pooled_add(pooled, all, rows);
    return pooled;
}

static void refit_pooled(const void *context, Arena *scratch, const void *sums, size_t fold)
{
    const Batch *batch = context;
    Notes notes = {.arena = scratch};
    Refit refit = {.fold = fold, .notes = &notes};
    Error err;
    if (((const Pooled *)sums)->samples == 0)
        refit.failure = NO_TRAINING_SAMPLES;
    else if (!fit_pooled(&(Fit){.arena = scratch, .examples = batch->examples, .notes = &notes}, sums,
                         scratch, &refit.fitted, &err))
        refit.failure = err.message;
    deliver(batch, refit, scratch);
}

/* Leaving out one sample takes a single product c u u' from W, whose inverse then follows from Sherman and
 * Morrison's formula. That holds while the same directions are kept; other folds are fitted afresh. */

enum { FOLD_BLOCK = 64 };

typedef struct {
    const Batch *batch;
    Scatter scatter; /* of all samples */
    Matrix solved;
    const double *counts; /* of samples in each class */
} Downdating;

/* NULL if the formula cannot be trusted for this sample. `v` is its deviation `u` times the inverse of W. */
static const LinearModel *without_sample(Arena *arena, const Downdating *job, size_t sample, const double *u,
                                         const double *v)
{
    const Examples *all = job->batch->examples;
    const size_t columns = all->x.columns, own = (size_t)all->y[sample];
    if (job->counts[own] < 3)
        return NULL;
    Scatter scatter = job->scatter;
    const double weight = examples_weight(all, sample), rest = scatter.totals[own] - weight;
    const double c = weight * scatter.totals[own] / rest, left = 1 - c * vector_dot(u, v, columns);
    /* No eigenvalue changes by more than a factor of `left`. */
    if (!(left > 1e-3 && scatter.whitening.least_kept * left > LEAST_VARIANCE &&
          scatter.whitening.most_dropped < 1e-12))
        return NULL;

    double *totals = COPY(arena, double, scatter.totals, all->classes.count);
    totals[own] = rest;
    scatter.totals = totals;
    scatter.total -= weight;
    scatter.means = matrix_copy(arena, &scatter.means);
    const Matrix solved = matrix_copy(arena, &job->solved);
    vector_add(matrix_row(&scatter.means, own), -weight / rest, u, columns);
    vector_add(matrix_row(&solved, own), -weight / rest, v, columns);
    for (size_t k = 0; k < solved.rows; k++)
        vector_add(matrix_row(&solved, k), c / left * vector_dot(v, matrix_row(&scatter.means, k), columns),
                   v, columns);
    return discriminants(arena, &scatter, &solved);
}

static void deliver_fold(const Downdating *job, size_t fold, const double *u, const double *v, Arena *scratch)
{
    const Batch *batch = job->batch;
    const void *fitted = without_sample(scratch, job, batch->folds.items[fold].test.items[0], u, v);
    if (fitted)
        deliver(batch, (Refit){.fold = fold, .fitted = fitted}, scratch);
    for (size_t setting = 0; !fitted && setting < batch->option_count; setting++)
        batch_refit_one(&lda_learner, batch, setting, fold, scratch);
}

static bool downdate_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)err;
    const Downdating *job = context;
    const Examples *all = job->batch->examples;
    const size_t first = block * FOLD_BLOCK, left = job->batch->folds.count - first, columns = all->x.columns;
    const Matrix u = matrix_zeroed(scratch, fewer(left, FOLD_BLOCK), columns);
    for (size_t i = 0; i < u.rows; i++) {
        const size_t sample = job->batch->folds.items[first + i].test.items[0];
        vector_add(matrix_row(&u, i), 1, matrix_row(&all->x, sample), columns);
        vector_add(matrix_row(&u, i), -1, job->scatter.centre, columns);
        vector_add(matrix_row(&u, i), -1, matrix_row(&job->scatter.means, (size_t)all->y[sample]), columns);
    }
    const Matrix v = solve_rows(scratch, &job->scatter, &u);
    Arena *of_fold = arena_create();
    for (size_t i = 0; i < u.rows; i++) {
        deliver_fold(job, first + i, matrix_row(&u, i), matrix_row(&v, i), of_fold);
        arena_clear(of_fold);
    }
    arena_destroy(of_fold);
    return true;
}

/* What is left of a vector that has a part in the dropped directions depends on the scales, and those differ
 * from fold to fold. So the means must have no such part, and nor must any extra sample. */
static bool lies_in_kept(Arena *arena, const Scatter *scatter, const Matrix *rows, const double *origin)
{
    double *scaled = NEW(arena, double, rows->columns);
    for (size_t i = 0; i < rows->rows; i++) {
        for (size_t j = 0; j < rows->columns; j++)
            scaled[j] = (matrix_row(rows, i)[j] - (origin ? origin[j] : 0)) * scatter->scales[j];
        for (size_t r = 0; r < scatter->whitening.dropped.rows; r++)
            if (fabs(vector_dot(scaled, matrix_row(&scatter->whitening.dropped, r), rows->columns)) > 1e-8)
                return false;
    }
    return true;
}

static bool leave_each_out(const Batch *batch)
{
    const Examples *all = batch->examples;
    Arena *arena = arena_create();
    Error err;
    const Pooled pooled = pool_all(arena, all);
    Downdating job = {batch, .counts = class_totals(arena, all, NULL, NULL)};
    const bool exact =
        find_scatter(arena, &pooled, all, &job.scatter, &err) &&
        unusable_predictors(arena, all->predictors, &pooled, &job.scatter).count == 0 &&
        lies_in_kept(arena, &job.scatter, &job.scatter.means, NULL) &&
        (!batch->extra || lies_in_kept(arena, &job.scatter, &batch->extra->x, job.scatter.centre));
    if (exact) {
        job.solved = solve_rows(arena, &job.scatter, &job.scatter.means);
        parallel_for((batch->folds.count + FOLD_BLOCK - 1) / FOLD_BLOCK, downdate_block, &job, NULL);
    }
    arena_destroy(arena);
    return exact;
}

static bool fit_batch(const Batch *batch)
{
    const Examples *all = batch->examples;
    if (all->balanced || all->x.rows <= all->x.columns)
        return false;
    if (!folds_all_leave_one_out(batch->folds) || !leave_each_out(batch))
        folds_sum(batch->folds, all->x.rows, (FoldSums){extend_pool, pooled_merge, refit_pooled, batch});
    return true;
}

static const Param params[] = {{0}};

const LearnerType lda_learner = {
    .spec = {.name = "lda",
             .summary = "Linear discriminant analysis: normal classes that share one covariance.",
             .details =
                 "The priors are the classes' shares of the training samples. Directions in which the "
                 "standardised predictors have a standard deviation below 1e-4 within classes are ignored, "
                 "so proportions that sum to 1, repeated predictors and more predictors than samples all "
                 "work. The results are those of the SVD solver in scikit-learn 1.9. The covariance has the "
                 "number of samples as its divisor; R's MASS and older scikit-learn subtract the number of "
                 "classes, which makes their probabilities slightly less extreme.\n\n"
                 "Leave-one-out updates a single fit, and costs little more than it. Other splits share "
                 "their sums over the samples.",
             .methods = "linear discriminant analysis (@fisher1936)",
             .params = params},
    .learns = LEARNS_CLASSES | LEARNS_PRESENCE,
    .takes_weights = true,
    .fit = fit,
    .predict = linear_predict,
    .save = linear_save,
    .load = linear_load,
    .fit_batch = fit_batch,
    .coefficients = linear_coefficients,
};
