#include "stages/numerics/robust_regression.h"

#include "stages/numerics/cholesky.h"
#include "stages/numerics/median.h"

#include <math.h>
#include <string.h>

enum { MOST_ROUNDS = 20 };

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
} Regression;

VECTORIZED static bool solve_weighted(const Regression *regression, double *coefficients)
{
    const Matrix *terms = regression->terms;
    const size_t samples = terms->columns;
    for (size_t term = 0; term < terms->rows; term++) {
        const double *values = matrix_row(terms, term);
        for (size_t i = 0; i < samples; i++)
            regression->work[i] = values[i] * regression->weights[i];
        for (size_t other = 0; other <= term; other++)
            matrix_row(&regression->normal, term)[other] =
                vector_dot(regression->work, matrix_row(terms, other), samples);
        coefficients[term] = vector_dot(regression->work, regression->y, samples);
    }
    if (!cholesky_factor(&regression->normal))
        return false;
    cholesky_solve(&regression->normal, coefficients);
    return true;
}

/* Returns whether they have settled. */
VECTORIZED static bool update_residuals(const Regression *regression, const double *coefficients)
{
    const size_t samples = regression->terms->columns;
    double *fresh = memcpy(regression->work, regression->y, samples * sizeof *fresh);
    for (size_t term = 0; term < regression->terms->rows; term++) {
        const double *values = matrix_row(regression->terms, term), coefficient = coefficients[term];
        for (size_t i = 0; i < samples; i++)
            fresh[i] -= coefficient * values[i];
    }
    double *residuals = regression->residuals;
    const double before = vector_dot(residuals, residuals, samples);
    for (size_t i = 0; i < samples; i++)
        residuals[i] -= fresh[i];
    const double change = vector_dot(residuals, residuals, samples);
    memcpy(residuals, fresh, samples * sizeof *fresh);
    return change <= SETTLED_CHANGE * SETTLED_CHANGE * before;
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
                                   matrix_unset(scratch, terms->rows, terms->rows)};
    const RobustOutcome outcome = reweight(&regression, coefficients);
    arena_destroy(scratch);
    return outcome;
}
