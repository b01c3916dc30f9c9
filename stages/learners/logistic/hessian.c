#include "stages/learners/logistic/hessian.h"

#include <math.h>
#include <string.h>

enum { MOST_FACTORED = 1 << 22 /* numbers */, CHEAP = 5 /* products */ };

VECTORIZED static bool is_mostly_zeros(const Matrix *x)
{
    size_t zeros = 0;
    for (size_t i = 0; i < x->rows * x->columns; i++)
        zeros += x->values[i] == 0;
    return 2 * zeros > x->rows * x->columns;
}

Hessian hessian_new(Arena *arena, const Matrix *x, bool intercept, bool multinomial, size_t scores)
{
    const size_t width = scores == 1 ? 1 : (scores + LANES - 1) / LANES * LANES,
                 terms = x->columns + intercept;
    Hessian hessian = {*x,
                       intercept,
                       multinomial,
                       scores,
                       .chances = matrix_unset(arena, multinomial ? x->rows : 0, width),
                       .curvatures = matrix_unset(arena, x->rows, width),
                       .terms = terms,
                       .sums = is_mostly_zeros(x) ? &sparse_sums : &dense_sums,
                       .diagonal = matrix_zeroed(arena, terms, width)};
    if (triangle(terms) * width <= MOST_FACTORED)
        hessian.below = matrix_unset(arena, triangle(terms), width);
    hessian.sums->start(arena, &hessian);
    return hessian;
}

void hessian_scores(const Hessian *hessian, const Matrix *v, const Matrix *out)
{
    hessian->sums->pass(hessian, v, out, NULL);
}

static void start_with_penalty(const Hessian *hessian, const Matrix *v, const Matrix *out)
{
    memset(out->values, 0, out->rows * out->columns * sizeof(double));
    vector_add(out->values, hessian->ridge, v->values, hessian->x.columns * v->columns);
}

void hessian_gradient(const Hessian *hessian, const Matrix *residuals, const Matrix *v, const Matrix *out)
{
    start_with_penalty(hessian, v, out);
    hessian->sums->pass(hessian, NULL, residuals, out);
}

void hessian_multiply(Hessian *hessian, const Matrix *v, const Matrix *scores, const Matrix *out)
{
    start_with_penalty(hessian, v, out);
    hessian->sums->pass(hessian, v, scores, out);
    hessian->products++;
}

/* sums -= the products of `count` pairs of entries. */
ALWAYS_INLINE void subtract_products(size_t lanes, size_t width, const double *a, const double *b,
                                     size_t count, double *sums)
{
    if (lanes == 1) {
        *sums -= vector_dot(a, b, count);
        return;
    }
    Four low = {0}, high = {0};
    for (size_t at = 0; at < count * width; at += width) {
        low += ((const Four *)(a + at))[0] * ((const Four *)(b + at))[0];
        high += ((const Four *)(a + at))[1] * ((const Four *)(b + at))[1];
    }
    ((Four *)sums)[0] -= low;
    ((Four *)sums)[1] -= high;
}

/* Only speed hangs on the factor, so a pivot that rounding has used up is simply raised. */
static double inverse_pivot(double left, double diagonal)
{
    const double least = 1e-13 * diagonal;
    return diagonal > 0 ? 1 / sqrt(left > least ? left : least) : 0;
}

ALWAYS_INLINE void factor_row(size_t lanes, size_t width, const Hessian *hessian, size_t row)
{
    const double ridge = row < hessian->x.columns ? hessian->ridge : 0;
    for (size_t first = 0; first < width; first += lanes) {
        double *restrict diagonal = hessian->diagonal.values + first, left[LANES];
        EACH_LANE left[lane] = diagonal[row * width + lane] += ridge;
        if (hessian->whole) {
            double *restrict below = hessian->below.values + first, *line = below + triangle(row) * width;
            for (size_t j = 0; j < row; j++) {
                subtract_products(lanes, width, line, below + triangle(j) * width, j, line + j * width);
                for (size_t lane = 0; lane < lanes; lane++)
                    line[j * width + lane] *= diagonal[j * width + lane];
            }
            subtract_products(lanes, width, line, line, row, left);
        }
        EACH_LANE diagonal[row * width + lane] = inverse_pivot(left[lane], diagonal[row * width + lane]);
    }
}

VECTORIZED static void factor(Hessian *hessian, bool whole, bool alike)
{
    const size_t width = hessian->diagonal.columns;
    hessian->whole = whole;
    hessian->products = 0;
    memset(hessian->diagonal.values, 0, hessian->terms * width * sizeof(double));
    if (whole)
        memset(hessian->below.values, 0, hessian->below.rows * width * sizeof(double));
    hessian->sums->add_derivatives(hessian, alike);
    for (size_t j = 0; j < hessian->terms; j++)
        WITH_LANES(width, factor_row, hessian, j);
}

/* In products, each with its use of the factor. */
static double factor_cost(const Hessian *hessian, bool alike)
{
    const double terms = (double)hessian->terms;
    if (!hessian->below.values)
        return INFINITY;
    return (hessian->derivatives_cost / (alike && !hessian->cells.starts ? (double)hessian->scores : 1) +
            terms * terms * terms / 6) /
           (hessian->product_cost + terms * terms);
}

void hessian_restart(Hessian *hessian)
{
    factor(hessian, factor_cost(hessian, true) < CHEAP, true);
}

void hessian_refresh(Hessian *hessian)
{
    if (!hessian->below.values)
        factor(hessian, false, false);
    else if (hessian->products >= 1.5 * factor_cost(hessian, false))
        factor(hessian, true, false);
}

bool hessian_follow(Hessian *hessian, const Hessian *other)
{
    if (other->whole) {
        const size_t row = other->diagonal.columns * sizeof(double);
        memcpy(hessian->diagonal.values, other->diagonal.values, other->diagonal.rows * row);
        memcpy(hessian->below.values, other->below.values, other->below.rows * row);
    }
    return hessian->whole = other->whole;
}

ALWAYS_INLINE void substitute(size_t lanes, size_t width, const Hessian *hessian, double *restrict values)
{
    for (size_t first = 0; first < width; first += lanes) {
        const double *restrict below = hessian->below.values + first, *restrict diagonal =
                                                                          hessian->diagonal.values + first;
        double *v = values + first, solved[LANES];
        for (size_t row = 0; row < hessian->terms; row++) {
            subtract_products(lanes, width, below + triangle(row) * width, v, row, v + row * width);
            for (size_t lane = 0; lane < lanes; lane++)
                v[row * width + lane] *= diagonal[row * width + lane];
        }
        for (size_t row = hessian->terms; row-- > 0;) {
            const double *line = below + triangle(row) * width;
            EACH_LANE solved[lane] = v[row * width + lane] *= diagonal[row * width + lane];
            for (size_t j = 0; j < row; j++)
                EACH_LANE v[j * width + lane] -= line[j * width + lane] * solved[lane];
        }
    }
}

VECTORIZED void hessian_precondition(const Hessian *hessian, const Matrix *v)
{
    if (hessian->whole)
        WITH_LANES(v->columns, substitute, hessian, v->values);
    else
        for (size_t i = 0; i < v->rows * v->columns; i++)
            v->values[i] *= hessian->diagonal.values[i] * hessian->diagonal.values[i];
    /* Adding the same to every class changes no probability, and the penalty is least if they sum to 0. */
    for (size_t j = 0; hessian->multinomial && j < v->rows; j++) {
        double *row = matrix_row(v, j), sum = 0;
        for (size_t c = 0; c < hessian->scores; c++)
            sum += row[c];
        for (size_t c = 0; c < hessian->scores; c++)
            row[c] -= sum / (double)hessian->scores;
    }
}
