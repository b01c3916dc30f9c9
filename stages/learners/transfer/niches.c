#include "stages/learners/transfer/niches.h"

/* Relative differences below this are taken for rounding. */
#define ROUNDING 1e-12

/* Sums over samples of two terms, a and b, each times the sample's copies. Both are taxa by lanes. */
typedef struct {
    Matrix a, b;
} SumPair;

/* For an abundance v: without `optima`, a = v and b = v x; with them, a = v^2 and b = v (x - optimum)^2. */
ALWAYS_INLINE void add_terms(const Sparse *y, NicheSamples samples, const Matrix *optima, SumPair sums,
                             size_t lanes)
{
    for (size_t i = 0; i < y->rows; i++) {
        double x[SPARSE_LANES], scales[SPARSE_LANES], weights[SPARSE_LANES];
        for (size_t lane = 0; lane < lanes; lane++) {
            scales[lane] = samples.scales ? matrix_row(samples.scales, i)[lane] : 1;
            weights[lane] = scales[lane] * matrix_row(samples.copies, i)[lane];
            x[lane] = weights[lane] > 0 ? matrix_row(samples.x, i)[lane] : 0;
        }
        for (size_t cell = y->starts[i]; cell < y->starts[i + 1]; cell++) {
            const size_t at = y->positions[cell] * lanes;
            const double value = y->values[cell];
#pragma GCC ivdep
#pragma GCC unroll 4
            for (size_t lane = 0; lane < lanes; lane++) {
                const double weight = value * weights[lane];
                const double away = optima ? x[lane] - optima->values[at + lane] : 0;
                sums.a.values[at + lane] += optima ? weight * value * scales[lane] : weight;
                sums.b.values[at + lane] += optima ? weight * away * away : weight * x[lane];
            }
        }
    }
}

VECTORIZED static SumPair sum_terms(Arena *arena, const Sparse *y, NicheSamples samples, const Matrix *optima)
{
    const size_t lanes = samples.x->columns;
    const SumPair sums = {matrix_zeroed(arena, y->columns, lanes), matrix_zeroed(arena, y->columns, lanes)};
    if (lanes == 1)
        add_terms(y, samples, optima, sums, 1);
    else if (lanes == SPARSE_FEW_LANES && optima)
        add_terms(y, samples, optima, sums, SPARSE_FEW_LANES);
    else if (lanes == SPARSE_FEW_LANES)
        add_terms(y, samples, NULL, sums, SPARSE_FEW_LANES);
    else if (optima)
        add_terms(y, samples, optima, sums, SPARSE_LANES);
    else
        add_terms(y, samples, NULL, sums, SPARSE_LANES);
    return sums;
}

Niches niches_find(Arena *arena, const Sparse *y, NicheSamples samples)
{
    const SumPair first = sum_terms(arena, y, samples, NULL);
    const size_t cells = y->columns * samples.x->columns;
    const double *totals = first.a.values;
    double *optima = first.b.values;
    for (size_t i = 0; i < cells; i++)
        optima[i] = totals[i] > 0 ? optima[i] / totals[i] : NAN;
    const SumPair second = sum_terms(arena, y, samples, &first.b);
    double *tolerances = second.b.values;
    for (size_t i = 0; i < cells; i++) {
        const double evenness = 1 - second.a.values[i] / (totals[i] * totals[i]);
        const double spread = sqrt(tolerances[i] / totals[i]);
        if (evenness > ROUNDING)
            tolerances[i] = spread > ROUNDING * fabs(optima[i]) ? spread / sqrt(evenness) : 0;
        else
            tolerances[i] = NAN;
    }
    return (Niches){first.b, second.b};
}

Average niches_average(Arena *arena, const Matrix *optima, const Matrix *tolerances)
{
    const size_t lanes = optima->columns, cells = optima->rows * lanes;
    const Average average = {matrix_zeroed(arena, optima->rows, lanes),
                             matrix_zeroed(arena, optima->rows, lanes)};
    double widest[SPARSE_LANES] = {0}; /* has the weight 1, whatever the units of x */
    for (size_t i = 0; tolerances && i < cells; i++)
        widest[i % lanes] = fmax(widest[i % lanes], tolerances->values[i]);
    for (size_t i = 0; i < cells; i++) {
        if (isnan(optima->values[i]) || (tolerances && !(tolerances->values[i] > 0)))
            continue;
        const double narrowness = tolerances ? widest[i % lanes] / tolerances->values[i] : 1;
        average.weights.values[i] = narrowness * narrowness;
        average.weighted.values[i] = average.weights.values[i] * optima->values[i];
    }
    return average;
}

void average_rescale(const Average *average, size_t lane, double offset, double slope)
{
    for (size_t taxon = 0; taxon < average->weights.rows; taxon++) {
        double *weighted = &matrix_row(&average->weighted, taxon)[lane];
        *weighted = offset * matrix_row(&average->weights, taxon)[lane] + slope * *weighted;
    }
}
