/* The sums over a dense table, as matrix products on all threads. */
#include "engine/base/pool.h"
#include "stages/learners/logistic/hessian.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/linalg.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK = 128, /* samples that stay in the processor's cache from one product to the next */
    MOST_PARTS = 8,
    LEAST_PART = 1 << 17, /* cells of the table times scores */
};

/* It hangs on the table alone, so that sums do not depend on the threads. */
static size_t part_count(const Hessian *hessian)
{
    const size_t by_work = hessian->x.rows * hessian->terms * hessian->scores / LEAST_PART,
                 by_rows = hessian->x.rows / BLOCK / 2, count = by_work < by_rows ? by_work : by_rows;
    return count < 1 ? 1 : count < MOST_PARTS ? count : MOST_PARTS;
}

/* How many samples, at most, stand for all in a score's derivatives: enough to show their shape, or as many
 * as cost three products. */
static double sample_budget(const Hessian *hessian)
{
    const double rows = (double)hessian->x.rows, terms = (double)hessian->terms;
    return fmin(rows, fmax(10 * terms, 12 * rows / terms));
}

static void start(Arena *arena, Hessian *hessian)
{
    const double terms = (double)hessian->terms, pace = 2; /* of matrix products */
    hessian->room =
        NEW_UNSET(arena, double, part_count(hessian) * hessian->terms * hessian->diagonal.columns);
    hessian->product_cost = 2 * (double)hessian->x.rows * terms / pace;
    hessian->derivatives_cost =
        hessian->product_cost + sample_budget(hessian) * (double)triangle(hessian->terms + 1) / pace;
}

typedef struct {
    const Hessian *hessian;
    const Matrix *v, *scores, *out;
} Pass;

static Matrix sums_of_part(const Hessian *hessian, size_t part)
{
    const size_t width = hessian->diagonal.columns;
    return (Matrix){hessian->terms, width, hessian->room + part * hessian->terms * width};
}

ALWAYS_INLINE void add_to_rows(size_t lanes, size_t width, const double *restrict row, size_t rows,
                               double *restrict values)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t first = 0; first < width; first += lanes)
            EACH_LANE values[i * width + first + lane] += row[first + lane];
}

ALWAYS_INLINE void add_up_rows(size_t lanes, size_t width, const Matrix *rows, double *restrict sums)
{
    if (lanes == 1)
        *sums += vector_sum(rows->values, rows->rows);
    for (size_t i = 0; lanes > 1 && i < rows->rows; i++)
        add_to_rows(lanes, width, rows->values + i * width, 1, sums);
}

VECTORIZED static void pass_block(const Pass *job, size_t first, const Matrix *changes, const Matrix *sums)
{
    const Hessian *hessian = job->hessian;
    const size_t columns = hessian->x.columns, width = changes->columns;
    const Matrix block = matrix_slice(&hessian->x, first, changes->rows),
                 scores = matrix_slice(job->scores, first, changes->rows);
    if (job->v) {
        linalg_multiply(1, &block, AS_IS, &(Matrix){columns, width, job->v->values}, AS_IS, 0, &scores);
        if (hessian->intercept)
            WITH_LANES(width, add_to_rows, matrix_row(job->v, columns), scores.rows, scores.values);
        if (!job->out)
            return;
        WITH_LANES(width, hessian_changes, hessian, first, scores.rows, scores.values, changes->values);
    }
    const Matrix *factors = job->v ? changes : &scores;
    linalg_multiply(1, &block, TRANSPOSED, factors, AS_IS, 1, &(Matrix){columns, width, sums->values});
    if (hessian->intercept)
        WITH_LANES(width, add_up_rows, factors, matrix_row(sums, columns));
}

static bool pass_part(void *context, size_t part, Arena *scratch, Error *err)
{
    (void)err;
    const Pass *job = context;
    const size_t rows = job->hessian->x.rows, parts = part_count(job->hessian);
    const Matrix sums = sums_of_part(job->hessian, part);
    memset(sums.values, 0, sums.rows * sums.columns * sizeof(double));
    Matrix changes = matrix_unset(scratch, BLOCK, sums.columns);
    for (size_t first = part * rows / parts, end = (part + 1) * rows / parts; first < end; first += BLOCK) {
        changes.rows = fewer(end - first, BLOCK);
        pass_block(job, first, &changes, &sums);
    }
    return true;
}

static void pass(const Hessian *hessian, const Matrix *v, const Matrix *scores, const Matrix *out)
{
    parallel_for(part_count(hessian), pass_part, &(Pass){hessian, v, scores, out}, NULL);
    for (size_t part = 0; out && part < part_count(hessian); part++)
        vector_add(out->values, 1, sums_of_part(hessian, part).values, out->rows * out->columns);
}

/* Only speed hangs on the derivatives, and most samples add little to those of a given class. So the samples
 * of less than some curvature are thinned, and each that is kept counts for that much. */
static double least_curvature(const Hessian *hessian, const Matrix *curvatures)
{
    const size_t rows = hessian->x.rows;
    const double total = matrix_row_sum(curvatures, 0);
    if (hessian->thorough || rows <= 4 * hessian->terms || !(total > 0))
        return 0;
    const double typical = vector_dot(curvatures->values, curvatures->values, rows) / total;
    const double budget = sample_budget(hessian);
    return fmax(0.05 * typical, budget < (double)rows ? total / budget : 0);
}

/* Fills the block with weighted samples from `next` on. `owed` is the curvature of those passed over. */
VECTORIZED static size_t take_samples(const Hessian *hessian, const double *curvatures, double least,
                                      size_t next, double *owed, Matrix *block)
{
    for (block->rows = 0; next < hessian->x.rows && block->rows < BLOCK; next++) {
        double curvature = curvatures[next];
        if (curvature < least) {
            *owed += curvature;
            if (*owed < least)
                continue;
            *owed -= curvature = least;
        }
        double *restrict scaled = matrix_row(block, block->rows++);
        const double *restrict x = matrix_row(&hessian->x, next), root = sqrt(curvature);
        scaled[hessian->terms - 1] = root; /* the intercept's, if there is one */
        for (size_t j = 0; j < hessian->x.columns; j++)
            scaled[j] = root * x[j];
    }
    return next;
}

typedef struct {
    const Hessian *hessian;
    Matrix curvatures; /* a row for each score */
    size_t alike;      /* scores that share each row */
} Derivatives;

static bool add_score(void *context, size_t score, Arena *scratch, Error *err)
{
    (void)err;
    const Derivatives *job = context;
    const Hessian *hessian = job->hessian;
    const Matrix curvatures = matrix_slice(&job->curvatures, score, 1);
    const Matrix sums = matrix_zeroed(scratch, hessian->whole ? hessian->terms : 1, hessian->terms);
    Matrix block = matrix_unset(scratch, BLOCK, hessian->terms);
    const double least = least_curvature(hessian, &curvatures);
    double owed = least / 2;
    for (size_t next = 0; next < hessian->x.rows;) {
        next = take_samples(hessian, curvatures.values, least, next, &owed, &block);
        if (hessian->whole)
            linalg_add_column_products(&block, &sums);
        for (size_t i = 0; !hessian->whole && i < block.rows; i++)
            for (size_t j = 0; j < block.columns; j++)
                sums.values[j] += matrix_row(&block, i)[j] * matrix_row(&block, i)[j];
    }
    for (size_t row = 0; row < hessian->terms; row++) {
        const double *line = hessian->whole ? matrix_row(&sums, row) : sums.values;
        for (size_t s = score; s < score + job->alike; s++) {
            for (size_t j = 0; hessian->whole && j < row; j++)
                matrix_row(&hessian->below, triangle(row) + j)[s] += line[j];
            matrix_row(&hessian->diagonal, row)[s] += line[row];
        }
    }
    return true;
}

static void add_derivatives(const Hessian *hessian, bool alike)
{
    Arena *arena = arena_create();
    Derivatives job = {hessian, matrix_unset(arena, alike ? 1 : hessian->scores, hessian->x.rows),
                       alike ? hessian->scores : 1};
    for (size_t i = 0; i < hessian->x.rows; i++)
        for (size_t s = 0; s < job.curvatures.rows; s++)
            matrix_row(&job.curvatures, s)[i] =
                hessian_own_curvature(hessian, i * hessian->curvatures.columns + s);
    parallel_for(job.curvatures.rows, add_score, &job, NULL);
    arena_destroy(arena);
}

const SampleSums dense_sums = {start, pass, add_derivatives};
