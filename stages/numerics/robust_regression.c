#include "stages/numerics/robust_regression.h"

#include "stages/numerics/cholesky.h"
#include "stages/numerics/median.h"

#include <math.h>
#include <string.h>

enum { MOST_ROUNDS = 20 };
/* All that is done to a chunk of samples is done at once, since many samples outgrow the nearest cache. The
 * lanes are fixed, so that every processor adds in the same order. */
enum { CHUNK = 128, LANES = 16 };

#define HUBER_CONSTANT \
    1.345 /* in standard deviations; 95% as efficient as least squares on normal errors \
           */
#define MEDIAN_OF_HALF_NORMAL 0.6745
#define SETTLED_CHANGE 1e-4

typedef struct {
    const Matrix *terms;
    const double *y;
    double *weights, *residuals, *work; /* for each sample */
    Matrix normal;
    Matrix sums; /* LANES for each product of a term with itself, an earlier one or y */
} Regression;

ALWAYS_INLINE void add_products(const double *a, const double *b, size_t count, double *restrict lanes)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
#pragma GCC unroll 1 /* unrolled first, this is vectorised across turns of the outer loop, and badly */
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        lanes[i % LANES] += a[i] * b[i];
}

ALWAYS_INLINE void add_chunk(const Regression *regression, size_t first, size_t count)
{
    const Matrix *terms = regression->terms;
    for (size_t term = 0, sum = 0; term < terms->rows; term++) {
        double weighted[CHUNK];
        for (size_t i = 0; i < count; i++)
            weighted[i] = matrix_row(terms, term)[first + i] * regression->weights[first + i];
        for (size_t other = 0; other <= term + 1; other++)
            add_products(weighted, (other <= term ? matrix_row(terms, other) : regression->y) + first, count,
                         matrix_row(&regression->sums, sum++));
    }
}

VECTORIZED static bool solve_weighted(const Regression *regression, double *coefficients)
{
    const size_t samples = regression->terms->columns, whole = samples / CHUNK * CHUNK;
    memset(regression->sums.values, 0, regression->sums.rows * LANES * sizeof(double));
    for (size_t first = 0; first < whole; first += CHUNK)
        add_chunk(regression, first, CHUNK);
    add_chunk(regression, whole, samples % CHUNK);
    for (size_t term = 0, sum = 0; term < regression->terms->rows; term++) {
        for (size_t other = 0; other <= term; other++)
            matrix_row(&regression->normal, term)[other] = matrix_row_sum(&regression->sums, sum++);
        coefficients[term] = matrix_row_sum(&regression->sums, sum++);
    }
    if (!cholesky_factor(&regression->normal))
        return false;
    cholesky_solve(&regression->normal, coefficients);
    return true;
}

/* Adds the squares of the old residuals to the first row of `squares`, and of their changes to the second. */
ALWAYS_INLINE void update_chunk(const Regression *regression, const double *coefficients, size_t first,
                                size_t count, double squares[2][LANES])
{
    double fresh[CHUNK], *restrict residuals = regression->residuals + first;
    for (size_t i = 0; i < count; i++)
        fresh[i] = regression->y[first + i];
    for (size_t term = 0; term < regression->terms->rows; term++)
        for (size_t i = 0; i < count; i++)
            fresh[i] -= coefficients[term] * matrix_row(regression->terms, term)[first + i];
    add_products(residuals, residuals, count, squares[0]);
    for (size_t i = 0; i < count; i++) {
        const double change = residuals[i] - fresh[i];
        residuals[i] = fresh[i];
        fresh[i] = change;
    }
    add_products(fresh, fresh, count, squares[1]);
}

/* Returns whether they have settled. */
VECTORIZED static bool update_residuals(const Regression *regression, const double *coefficients)
{
    const size_t samples = regression->terms->columns, whole = samples / CHUNK * CHUNK;
    double squares[2][LANES] = {{0}};
    for (size_t first = 0; first < whole; first += CHUNK)
        update_chunk(regression, coefficients, first, CHUNK, squares);
    update_chunk(regression, coefficients, whole, samples % CHUNK, squares);
    return vector_sum(squares[1], LANES) <= SETTLED_CHANGE * SETTLED_CHANGE * vector_sum(squares[0], LANES);
}

/* Returns the median size of the residuals, which is seldom far from the `last`. */
VECTORIZED static double update_weights(const Regression *regression, double last)
{
    const size_t samples = regression->terms->columns;
    double *sizes = regression->weights;
    for (size_t i = 0; i < samples; i++)
        sizes[i] = fabs(regression->residuals[i]);
    const double median = median_near(sizes, samples, 0.96 * last, 1.04 * last, regression->work);
    const double limit = HUBER_CONSTANT * median / MEDIAN_OF_HALF_NORMAL;
    for (size_t i = 0; i < samples; i++)
        regression->weights[i] = sizes[i] > limit ? limit / sizes[i] : 1;
    return median;
}

static RobustOutcome reweight(const Regression *regression, double *coefficients)
{
    const size_t samples = regression->terms->columns;
    for (size_t i = 0; i < samples; i++)
        regression->weights[i] = 1;
    if (!solve_weighted(regression, coefficients))
        return ROBUST_COLLINEAR;
    update_residuals(regression, coefficients);
    const double rounding = 1e-10 * sqrt(vector_dot(regression->y, regression->y, samples) / (double)samples);
    double median = 0;
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        median = update_weights(regression, median);
        if (!(HUBER_CONSTANT * median / MEDIAN_OF_HALF_NORMAL > rounding))
            return ROBUST_CONVERGED; /* most residuals are nothing but rounding, and so give no scale */
        if (!solve_weighted(regression, coefficients))
            return ROBUST_COLLINEAR;
        if (update_residuals(regression, coefficients))
            return ROBUST_CONVERGED;
    }
    return ROBUST_UNFINISHED;
}

RobustOutcome robust_regression(const Matrix *terms, const double *y, double *coefficients)
{
    Arena *scratch = arena_create();
    const size_t samples = terms->columns;
    const Regression regression = {terms,
                                   y,
                                   NEW_UNSET(scratch, double, samples),
                                   NEW(scratch, double, samples),
                                   NEW_UNSET(scratch, double, samples),
                                   matrix_unset(scratch, terms->rows, terms->rows),
                                   matrix_unset(scratch, terms->rows * (terms->rows + 3) / 2, LANES)};
    const RobustOutcome outcome = reweight(&regression, coefficients);
    arena_destroy(scratch);
    return outcome;
}
