#include "stages/learners/lda/whitening.h"

#include "stages/numerics/linalg.h"

#include <math.h>
#include <string.h>

/* The most, at worst, by which elimination may miss the inverse that the eigenvalues give, as a share of it.
 */
static const double LEEWAY = 1e-7;

static void scale_row(const Matrix *matrix, size_t row, double factor)
{
    for (size_t j = 0; j < matrix->columns; j++)
        matrix_row(matrix, row)[j] *= factor;
}

static bool whiten_by_eigenvalues(Arena *arena, const Matrix *symmetric, Whitening *out,
                                  const double **values, Error *err)
{
    Matrix vectors;
    if (!linalg_eigen(arena, symmetric, values, &vectors, err))
        return false;
    size_t rank = 0;
    for (; rank < vectors.rows && (*values)[rank] > LEAST_VARIANCE; rank++)
        scale_row(&vectors, rank, 1 / sqrt((*values)[rank]));
    *out = (Whitening){matrix_slice(&vectors, 0, rank), matrix_slice(&vectors, rank, vectors.rows - rank),
                       rank > 0 ? (*values)[rank - 1] : 0, rank < vectors.rows ? (*values)[rank] : 0};
    return true;
}

/* Cholesky's method, taking first the predictor that has most variance left. Each row of `directions` is a
 * predictor less its regression on those taken before it, and the same row of `products` is W times that. */
typedef struct {
    Matrix directions, products;
    double *left, *parts;
} Elimination;

static void eliminate(const Elimination *job, const Matrix *scatter, size_t predictor, size_t taken,
                      size_t row)
{
    const size_t size = scatter->rows;
    const Matrix directions = matrix_slice(&job->directions, 0, taken),
                 products = matrix_slice(&job->products, 0, taken);
    const Matrix direction = {size, 1, matrix_row(&job->directions, row)},
                 product = {size, 1, matrix_row(&job->products, row)};
    const Matrix parts = {taken, 1, job->parts};
    for (size_t r = 0; r < taken; r++)
        parts.values[r] = matrix_row(&products, r)[predictor];
    direction.values[predictor] = 1;
    memcpy(product.values, matrix_row(scatter, predictor), size * sizeof(double));
    linalg_multiply(-1, &directions, TRANSPOSED, &parts, AS_IS, 1, &direction);
    linalg_multiply(-1, &products, TRANSPOSED, &parts, AS_IS, 1, &product);
}

/* Returns how many it took, whose `left` is then NAN, and whose directions have unit variance. */
static size_t take_predictors(const Elimination *job, const Matrix *scatter)
{
    for (size_t j = 0; j < scatter->rows; j++)
        job->left[j] = matrix_row(scatter, j)[j];
    for (size_t taken = 0;; taken++) {
        size_t best = 0;
        double most = 0;
        for (size_t j = 0; j < scatter->rows; j++)
            if (job->left[j] > most)
                most = job->left[best = j];
        if (most <= LEAST_VARIANCE)
            return taken;
        eliminate(job, scatter, best, taken, taken);
        scale_row(&job->directions, taken, 1 / sqrt(most));
        scale_row(&job->products, taken, 1 / sqrt(most));
        for (size_t j = 0; j < scatter->rows; j++)
            job->left[j] -= pow(matrix_row(&job->products, taken)[j], 2);
        job->left[best] = NAN;
    }
}

static void orthonormalise(const Matrix *rows)
{
    for (size_t i = 0; i < rows->rows; i++) {
        double *row = matrix_row(rows, i);
        for (size_t k = 0; k < i; k++)
            vector_add(row, -vector_dot(row, matrix_row(rows, k), rows->columns), matrix_row(rows, k),
                       rows->columns);
        scale_row(rows, i, 1 / sqrt(vector_dot(row, row, rows->columns)));
    }
}

/* Far quicker than the eigenvalues. False unless every direction is clearly kept or clearly dropped. */
static bool whiten_by_elimination(Arena *arena, const Matrix *scatter, Whitening *out)
{
    const size_t size = scatter->rows;
    const Elimination job = {matrix_zeroed(arena, size, size), matrix_unset(arena, size, size),
                             NEW_UNSET(arena, double, size), NEW_UNSET(arena, double, size)};
    const size_t rank = take_predictors(&job, scatter);
    const Matrix kept = matrix_slice(&job.directions, 0, rank),
                 dropped = matrix_slice(&job.directions, rank, size - rank);
    double ignored = 0;
    for (size_t j = 0, row = rank; j < size; j++)
        if (!isnan(job.left[j])) {
            ignored += fabs(job.left[j]);
            eliminate(&job, scatter, j, rank, row++);
        }
    orthonormalise(&dropped);
    const Matrix overlaps = linalg_product(arena, &kept, AS_IS, &dropped, TRANSPOSED),
                 images = linalg_product(arena, &dropped, AS_IS, scatter, AS_IS);
    linalg_multiply(-1, &overlaps, AS_IS, &dropped, AS_IS, 1, &kept);
    *out = (Whitening){kept, dropped, rank > 0 ? 1 / vector_dot(kept.values, kept.values, rank * size) : 0,
                       vector_dot(dropped.values, images.values, dropped.rows * size)};
    return out->least_kept > LEAST_VARIANCE && ignored < fmin(LEAST_VARIANCE, LEEWAY * out->least_kept);
}

bool whiten(Arena *arena, const Matrix *scatter, Whitening *out, Error *err)
{
    const double *values;
    const bool finite = isfinite(vector_sum(scatter->values, scatter->rows * scatter->rows));
    return (finite && whiten_by_elimination(arena, scatter, out)) ||
           whiten_by_eigenvalues(arena, scatter, out, &values, err);
}

bool whiten_deviations(Arena *arena, const Matrix *deviations, Whitening *out, Error *err)
{
    const Matrix products = linalg_product(arena, deviations, AS_IS, deviations, TRANSPOSED);
    const double *values;
    if (!whiten_by_eigenvalues(arena, &products, out, &values, err))
        return false;
    for (size_t r = 0; r < out->kept.rows; r++)
        scale_row(&out->kept, r, 1 / sqrt(values[r]));
    out->kept = linalg_product(arena, &out->kept, AS_IS, deviations, AS_IS);
    out->dropped = (Matrix){0};
    return true;
}
