#include "stages/learners/glm/equations.h"

#include "stages/numerics/binomial.h"
#include "stages/numerics/cholesky.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/linalg.h"

#include <string.h>

enum { BLOCK = 128, MOST_STEPS = 100 };
/* The share of a term's root mean square that the terms before it must leave. */
static const double CLEAR_REST = 1e-3;
/* Newton's method ends with a step that promises less than this gain in mean log likelihood. */
static const double LEAST_GAIN = 1e-11;
/* Near a maximum such a step is tiny. Without one, every step moves some log odds by 1 or more. */
static const double RUNAWAY_STEP = 0.5;
/* The second derivatives serve until some log odds have moved this far, which makes a step wrong by that
 * share. Steps of this gain seldom move them so far. The last may leave at most this much to gain. */
static const double MOST_DRIFT = 0.01, SMALL_GAIN = 1e-7, MOST_LEFT = 1e-20;

/* Replaces sums of products by their Cholesky factor. */
static RegressionEnd factor_sums(const Design *design, const Matrix *sums)
{
    if (!cholesky_factor(sums))
        return design->orthonormal ? REGRESSION_SEPARATED : REGRESSION_COLLINEAR;
    for (size_t t = 1; !design->orthonormal && t < sums->rows; t++) {
        const double *parts = matrix_row(sums, t), size = sqrt(vector_dot(parts, parts, t + 1));
        if (!(parts[t] > CLEAR_REST * size &&
              parts[t] > 100 * term_least_size(design->terms, t) * sums->values[0]))
            return REGRESSION_COLLINEAR;
    }
    return REGRESSION_CONVERGED;
}

VECTORIZED Matrix least_squares_sums(Arena *arena, const Design *design, const Matrix *before, Rows rows)
{
    const Examples *examples = design->examples;
    const size_t terms = term_count(design->terms);
    const Matrix sums = before ? matrix_copy(arena, before) : matrix_zeroed(arena, terms + 1, terms + 1);
    Matrix block = matrix_unset(arena, fewer(rows.count, BLOCK), terms + 1);
    for (size_t next = 0; next < rows.count;) {
        for (block.rows = 0; next < rows.count && block.rows < BLOCK; next++) {
            const size_t sample = rows.items[next];
            matrix_prefetch_row(&examples->x, rows.items[next + 2 < rows.count ? next + 2 : next]);
            double *row = matrix_row(&block, block.rows++), root = sqrt(examples_weight(examples, sample));
            terms_of_sample(design->terms, matrix_row(&examples->x, sample), root, row);
            row[terms] = root * examples->y[sample];
        }
        linalg_add_column_products(&block, &sums);
    }
    return sums;
}

RegressionEnd least_squares(Arena *arena, const Design *design, const Matrix *sums, double *coefficients)
{
    const size_t terms = sums->rows - 1;
    const Matrix factor = matrix_unset(arena, terms, terms);
    for (size_t t = 0; t < terms; t++)
        memcpy(matrix_row(&factor, t), matrix_row(sums, t), terms * sizeof(double));
    const RegressionEnd end = factor_sums(design, &factor);
    if (end != REGRESSION_CONVERGED)
        return end;
    memcpy(coefficients, matrix_row(sums, terms), terms * sizeof(double));
    cholesky_solve(&factor, coefficients);
    return end;
}

typedef struct {
    const Design *design;
    Rows rows;
    double total;                /* of their weights */
    Matrix block;                /* room for some samples' terms */
    Matrix point, step;          /* coefficients, and the step that led to them */
    Matrix gradient, curvatures; /* of the mean loss there */
    double loss, largest_move;   /* of any log odds in that step */
} Climb;

VECTORIZED static void survey_block(Climb *climb, Rows rows, bool with_curvatures)
{
    const Examples *examples = climb->design->examples;
    const Terms terms = climb->design->terms;
    const Matrix x = examples->x, block = matrix_slice(&climb->block, 0, rows.count);
    double ones[BLOCK], zeros[BLOCK], log_odds[BLOCK], moves[BLOCK], slopes[BLOCK], curvatures[BLOCK];
    for (size_t i = 0; i < rows.count; i++)
        terms_of_sample(terms, matrix_row(&x, rows.items[i]), 1, matrix_row(&block, i));
    const double unit = 1 / climb->total;
    for (size_t i = 0; i < rows.count; i++) {
        const double share = unit * examples_weight(examples, rows.items[i]);
        ones[i] = share * examples->y[rows.items[i]];
        zeros[i] = share - ones[i];
    }
    linalg_multiply(1, &block, AS_IS, &climb->point, AS_IS, 0, &(Matrix){rows.count, 1, log_odds});
    linalg_multiply(1, &block, AS_IS, &climb->step, AS_IS, 0, &(Matrix){rows.count, 1, moves});
    climb->largest_move = fmax(climb->largest_move, vector_largest_size(moves, rows.count));
    Binomial binomial = {rows.count, ones, zeros, log_odds, .slopes = slopes, .curvatures = curvatures};
    binomial_evaluate(&binomial);
    climb->loss += binomial.loss;
    linalg_multiply(1, &block, TRANSPOSED, &(Matrix){rows.count, 1, slopes}, AS_IS, 1, &climb->gradient);
    if (!with_curvatures)
        return;
    for (size_t i = 0; i < rows.count; i++)
        curvatures[i] = sqrt(curvatures[i]);
    for (size_t i = 0; i < rows.count; i++)
        terms_of_sample(terms, matrix_row(&x, rows.items[i]), curvatures[i], matrix_row(&block, i));
    linalg_add_column_products(&block, &climb->curvatures);
}

static void survey(Climb *climb, bool with_curvatures)
{
    const size_t terms = climb->point.rows;
    climb->loss = climb->largest_move = 0;
    memset(climb->gradient.values, 0, terms * sizeof(double));
    if (with_curvatures)
        memset(climb->curvatures.values, 0, terms * terms * sizeof(double));
    for (size_t first = 0; first < climb->rows.count; first += BLOCK) {
        const size_t left = climb->rows.count - first;
        survey_block(climb, (Rows){climb->rows.items + first, fewer(left, BLOCK)}, with_curvatures);
    }
}

/* Halves the step until it lowers the loss enough, and takes it. Returns the share taken, or 0 if none would
 * do. */
static double advance(Climb *climb, double gain, bool with_curvatures)
{
    const double before = climb->loss;
    double taken = 0;
    for (int halvings = 0; halvings < BINOMIAL_HALVINGS; halvings++) {
        const double share = ldexp(1, -halvings);
        vector_add(climb->point.values, share - taken, climb->step.values, climb->step.rows);
        taken = share;
        survey(climb, with_curvatures);
        if (binomial_gains_enough(before, climb->loss, -share * gain))
            return share;
    }
    return 0;
}

/* `drift` is how far any log odds may have moved since the curvatures, now factored, were found. */
static RegressionEnd newton(Climb *climb, double drift)
{
    const size_t terms = climb->point.rows;
    bool has_maximum = false;
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        for (size_t t = 0; t < terms; t++)
            climb->step.values[t] = -climb->gradient.values[t];
        cholesky_solve(&climb->curvatures, climb->step.values);
        const double gain = -vector_dot(climb->gradient.values, climb->step.values, terms);
        const bool last = gain < LEAST_GAIN && gain * drift * drift < MOST_LEFT;
        if (last && has_maximum) {
            vector_add(climb->point.values, 1, climb->step.values, terms);
            return REGRESSION_CONVERGED;
        }
        const bool anew = !last && (gain > SMALL_GAIN || drift > MOST_DRIFT);
        const double share = advance(climb, gain, anew);
        has_maximum = drift <= MOST_DRIFT && climb->largest_move <= RUNAWAY_STEP;
        if (last)
            return has_maximum ? REGRESSION_CONVERGED : REGRESSION_SEPARATED;
        if (share == 0)
            break;
        drift += share * climb->largest_move;
        if (!anew && drift <= MOST_DRIFT)
            continue;
        if (!anew)
            survey(climb, true);
        drift = 0;
        const RegressionEnd end = factor_sums(climb->design, &climb->curvatures);
        if (end != REGRESSION_CONVERGED)
            return end;
    }
    return REGRESSION_UNFINISHED;
}

RegressionEnd most_likely(Arena *arena, const Design *design, Rows rows, const Likeliest *start,
                          Likeliest *out)
{
    const size_t terms = term_count(design->terms);
    double ones = 0, zeros = 0;
    for (size_t i = 0; i < rows.count; i++) {
        ones += examples_weight(design->examples, rows.items[i]) * design->examples->y[rows.items[i]];
        zeros += examples_weight(design->examples, rows.items[i]) * (1 - design->examples->y[rows.items[i]]);
    }
    *out = (Likeliest){0};
    if (ones == 0 || zeros == 0)
        return REGRESSION_SEPARATED;
    Climb climb = {design,
                   rows,
                   ones + zeros,
                   matrix_unset(arena, BLOCK, terms),
                   matrix_zeroed(arena, terms, 1),
                   matrix_zeroed(arena, terms, 1),
                   matrix_unset(arena, terms, 1),
                   .curvatures =
                       start ? matrix_copy(arena, &start->factor) : matrix_unset(arena, terms, terms)};
    *out = (Likeliest){climb.point.values, climb.curvatures};
    if (start)
        memcpy(climb.point.values, start->coefficients, terms * sizeof(double));
    else
        climb.point.values[0] = log(ones / zeros);
    survey(&climb, !start);
    const RegressionEnd end = start ? REGRESSION_CONVERGED : factor_sums(design, &climb.curvatures);
    return end == REGRESSION_CONVERGED ? newton(&climb, start ? INFINITY : 0) : end;
}
