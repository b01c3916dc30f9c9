#include "stages/learners/logistic/hessian.h"

#include <math.h>
#include <string.h>

enum { MOST_FACTORED_COLUMNS = 400 };

/* Each kernel takes `lanes` scores at a time, out of `width`. These are constants where it matters. */
#define WITH_LANES(width, kernel, ...) \
    ((width) == 1       ? kernel(1, 1, __VA_ARGS__) \
     : (width) == LANES ? kernel(LANES, LANES, __VA_ARGS__) \
                        : kernel(LANES, width, __VA_ARGS__))
/* Unless it is kept as a loop, the compiler vectorises the one around it instead, and badly. */
#define EACH_LANE _Pragma("GCC unroll 1") for (size_t lane = 0; lane < lanes; lane++)

static bool is_factored_whole(const Hessian *hessian)
{
    return hessian->x.columns <= MOST_FACTORED_COLUMNS;
}

/* Where a row of the lower triangle starts. */
static size_t triangle(size_t row)
{
    return row * (row + 1) / 2;
}

void hessian_start(Arena *arena, Hessian *hessian)
{
    const Sparse *x = &hessian->x;
    const size_t width = hessian->scores == 1 ? 1 : (hessian->scores + LANES - 1) / LANES * LANES;
    hessian->chances = matrix_zeroed(arena, x->rows, width);
    hessian->curvatures = matrix_zeroed(arena, x->rows, width);
    hessian->changes = matrix_zeroed(arena, x->rows, width);
    hessian->factor =
        matrix_unset(arena, is_factored_whole(hessian) ? triangle(x->columns) : x->columns, width);
    hessian->products = INFINITY;
    if (!is_factored_whole(hessian))
        return;
    const double columns = (double)x->columns;
    double factoring = columns * columns * columns / 6;
    for (size_t i = 0; i < x->rows; i++)
        factoring += (double)triangle(x->starts[i + 1] - x->starts[i]);
    hessian->factor_cost = factoring / (2 * (double)x->starts[x->rows] + columns * columns);
}

/* out = one row of x times v. */
ALWAYS_INLINE void gather(size_t lanes, size_t width, const Sparse *x, size_t row, const double *restrict v,
                          double *restrict out)
{
    for (size_t first = 0; first < width; first += lanes) {
        double sums[LANES] = {0};
        for (size_t cell = x->starts[row]; cell < x->starts[row + 1]; cell++) {
            const double value = x->values[cell], *from = v + x->positions[cell] * width + first;
            EACH_LANE sums[lane] += value * from[lane];
        }
        EACH_LANE out[first + lane] = sums[lane];
    }
}

/* out += one row of x, turned on end, times u. */
ALWAYS_INLINE void scatter(size_t lanes, size_t width, Sparse x, size_t row, const double *restrict u,
                           double *restrict out)
{
    for (size_t first = 0; first < width; first += lanes)
        for (size_t cell = x.starts[row], end = x.starts[row + 1]; cell < end; cell++) {
            const double value = x.values[cell];
            double *to = out + x.positions[cell] * width + first;
            EACH_LANE to[lane] += value * u[first + lane];
        }
}

VECTORIZED void design_multiply(const Sparse *x, const Matrix *v, const Matrix *out)
{
    for (size_t i = 0; i < x->rows; i++)
        WITH_LANES(v->columns, gather, x, i, v->values, matrix_row(out, i));
}

static void start_with_penalty(const Hessian *hessian, const Matrix *v, const Matrix *out)
{
    memset(out->values, 0, out->rows * out->columns * sizeof(double));
    vector_add(out->values, hessian->ridge, v->values, hessian->penalised * v->columns);
}

VECTORIZED void hessian_gradient(const Hessian *hessian, const Matrix *u, const Matrix *v, const Matrix *out)
{
    start_with_penalty(hessian, v, out);
    for (size_t i = 0; i < u->rows; i++)
        WITH_LANES(u->columns, scatter, hessian->x, i, matrix_row(u, i), out->values);
}

/* Turns changes in the samples' scores into changes in their residuals. */
ALWAYS_INLINE void bend(size_t lanes, size_t width, const Hessian *hessian, double *restrict changes)
{
    for (size_t i = 0; i < hessian->x.rows; i++, changes += width) {
        const double *restrict chances = hessian->chances.values + i * width;
        const double *restrict curvatures = hessian->curvatures.values + i * width;
        double mean = 0;
        for (size_t c = 0; hessian->multinomial && c < hessian->scores; c++)
            mean += chances[c] * changes[c];
        for (size_t first = 0; first < width; first += lanes)
            EACH_LANE changes[first + lane] = curvatures[first + lane] * (changes[first + lane] - mean);
    }
}

VECTORIZED void hessian_multiply(Hessian *hessian, const Matrix *v, const Matrix *out)
{
    design_multiply(&hessian->x, v, &hessian->changes);
    WITH_LANES(v->columns, bend, hessian, hessian->changes.values);
    hessian_gradient(hessian, &hessian->changes, v, out);
    hessian->products++;
}

/* Adds one sample's part to each score's own derivatives. */
ALWAYS_INLINE void add_sample(size_t lanes, size_t width, const Hessian *hessian, size_t row)
{
    const Sparse x = hessian->x;
    const bool whole = is_factored_whole(hessian);
    for (size_t first = 0; first < width; first += lanes) {
        const double *curvatures = matrix_row(&hessian->curvatures, row) + first;
        const double *chances = matrix_row(&hessian->chances, row) + first;
        double own[LANES], scaled[LANES];
        EACH_LANE own[lane] = curvatures[lane] * (hessian->multinomial ? 1 - chances[lane] : 1);
        for (size_t a = x.starts[row], end = x.starts[row + 1]; a < end; a++) {
            double *restrict line =
                hessian->factor.values + (whole ? triangle(x.positions[a]) : 0) * width + first;
            EACH_LANE scaled[lane] = own[lane] * x.values[a];
            for (size_t b = whole ? x.starts[row] : a; b <= a; b++) {
                const double value = x.values[b];
                double *to = line + x.positions[b] * width;
                EACH_LANE to[lane] += scaled[lane] * value;
            }
        }
    }
}

/* sums -= the products of `count` pairs of entries. */
ALWAYS_INLINE void subtract_products(size_t lanes, size_t width, const double *a, const double *b,
                                     size_t count, double *restrict sums)
{
    double even[LANES] = {0}, odd[LANES] = {0}; /* two chains of additions, to run at once */
    for (; count >= 2; count -= 2, a += 2 * width, b += 2 * width) {
        EACH_LANE even[lane] += a[lane] * b[lane];
        EACH_LANE odd[lane] += a[width + lane] * b[width + lane];
    }
    if (count)
        EACH_LANE even[lane] += a[lane] * b[lane];
    EACH_LANE sums[lane] -= even[lane] + odd[lane];
}

/* Only speed hangs on the factor, so a pivot that rounding has used up is simply raised. */
static double inverse_pivot(double left, double diagonal)
{
    const double least = 1e-13 * diagonal;
    return diagonal > 0 ? 1 / sqrt(left > least ? left : least) : 0;
}

ALWAYS_INLINE void factor_row(size_t lanes, size_t width, const Hessian *hessian, size_t row)
{
    const bool whole = is_factored_whole(hessian);
    const size_t before = whole ? row : 0;
    for (size_t first = 0; first < width; first += lanes) {
        double *factor = hessian->factor.values + first,
               *line = factor + (whole ? triangle(row) : row) * width;
        double left[LANES], diagonal[LANES];
        for (size_t j = 0; j < before; j++) {
            const double *other = factor + triangle(j) * width;
            EACH_LANE left[lane] = line[j * width + lane];
            subtract_products(lanes, width, line, other, j, left);
            EACH_LANE left[lane] *= other[j * width + lane];
            EACH_LANE line[j * width + lane] = left[lane];
        }
        const double ridge = row < hessian->penalised ? hessian->ridge : 0;
        EACH_LANE left[lane] = diagonal[lane] = line[before * width + lane] + ridge;
        subtract_products(lanes, width, line, line, before, left);
        EACH_LANE line[before * width + lane] = inverse_pivot(left[lane], diagonal[lane]);
    }
}

VECTORIZED void hessian_refresh(Hessian *hessian)
{
    if (hessian->products < hessian->factor_cost)
        return;
    hessian->products = 0;
    const size_t width = hessian->factor.columns;
    memset(hessian->factor.values, 0, hessian->factor.rows * width * sizeof(double));
    for (size_t i = 0; i < hessian->x.rows; i++)
        WITH_LANES(width, add_sample, hessian, i);
    for (size_t j = 0; j < hessian->x.columns; j++)
        WITH_LANES(width, factor_row, hessian, j);
}

ALWAYS_INLINE void substitute(size_t lanes, size_t width, const Hessian *hessian, double *restrict values)
{
    for (size_t first = 0; first < width; first += lanes) {
        const double *restrict factor = hessian->factor.values + first;
        double *v = values + first, solved[LANES];
        for (size_t row = 0; row < hessian->x.columns; row++) {
            const double *line = factor + triangle(row) * width;
            EACH_LANE solved[lane] = v[row * width + lane];
            subtract_products(lanes, width, line, v, row, solved);
            EACH_LANE v[row * width + lane] = solved[lane] * line[row * width + lane];
        }
        for (size_t row = hessian->x.columns; row-- > 0;) {
            const double *line = factor + triangle(row) * width;
            EACH_LANE solved[lane] = v[row * width + lane] *= line[row * width + lane];
            for (size_t j = 0; j < row; j++)
                EACH_LANE v[j * width + lane] -= line[j * width + lane] * solved[lane];
        }
    }
}

VECTORIZED void hessian_precondition(const Hessian *hessian, const Matrix *v, const Matrix *out)
{
    memcpy(out->values, v->values, v->rows * v->columns * sizeof(double));
    if (is_factored_whole(hessian))
        WITH_LANES(v->columns, substitute, hessian, out->values);
    else
        for (size_t i = 0; i < v->rows * v->columns; i++)
            out->values[i] *= hessian->factor.values[i] * hessian->factor.values[i];
    /* Adding the same to every class changes no probability, and the penalty is least if they sum to 0. */
    for (size_t j = 0; hessian->multinomial && j < out->rows; j++) {
        double *row = matrix_row(out, j), sum = 0;
        for (size_t c = 0; c < hessian->scores; c++)
            sum += row[c];
        for (size_t c = 0; c < hessian->scores; c++)
            row[c] -= sum / (double)hessian->scores;
    }
}
