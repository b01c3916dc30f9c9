/* The sums over a table that is mostly zeros, a sample at a time. */
#include "stages/learners/logistic/hessian.h"

/* A sample's predictors, without the intercept. */
typedef struct {
    size_t count;
    const uint32_t *positions;
    const double *values;
} Sample;

ALWAYS_INLINE Sample sample_of(const Hessian *hessian, size_t row)
{
    const size_t start = hessian->cells.starts[row];
    return (Sample){hessian->cells.starts[row + 1] - start, hessian->cells.positions + start,
                    hessian->cells.values + start};
}

static void start(Arena *arena, Hessian *hessian)
{
    hessian->cells = sparse_from_matrix(arena, &hessian->x);
    hessian->room = NEW(arena, double, 2 * hessian->diagonal.columns);
    for (size_t i = 0; i < hessian->x.rows; i++) {
        const size_t count = sample_of(hessian, i).count + 1;
        hessian->derivatives_cost += (double)triangle(count + 1);
        hessian->product_cost += 2 * (double)count;
    }
}

/* out = the sample times v. */
ALWAYS_INLINE void gather(size_t lanes, size_t width, const Hessian *hessian, Sample sample,
                          const double *restrict v, double *restrict out)
{
    if (lanes == 1) {
        double sum = 0;
        for (size_t i = 0; i < sample.count; i++)
            sum += sample.values[i] * v[sample.positions[i]];
        *out = hessian->intercept ? sum + v[hessian->x.columns] : sum;
        return;
    }
    for (size_t first = 0; first < width; first += lanes) {
        Four low = {0}, high = {0};
        if (hessian->intercept) {
            const Four *from = (const Four *)(v + hessian->x.columns * width + first);
            low = from[0];
            high = from[1];
        }
        for (size_t i = 0; i < sample.count; i++) {
            const Four *from = (const Four *)(v + sample.positions[i] * width + first);
            low += sample.values[i] * from[0];
            high += sample.values[i] * from[1];
        }
        ((Four *)(out + first))[0] = low;
        ((Four *)(out + first))[1] = high;
    }
}

/* out += the sample, turned on end, times u. Without the intercept. */
ALWAYS_INLINE void scatter(size_t lanes, size_t width, Sample sample, const double *restrict u,
                           double *restrict out)
{
    for (size_t first = 0; first < width; first += lanes)
        for (size_t i = 0; i < sample.count; i++) {
            const double value = sample.values[i];
            double *to = out + sample.positions[i] * width + first;
            EACH_LANE to[lane] += value * u[first + lane];
        }
}

ALWAYS_INLINE void scatter_with_intercept(size_t lanes, size_t width, const Hessian *hessian, Sample sample,
                                          const double *restrict u, double *restrict out)
{
    scatter(lanes, width, sample, u, out);
    for (size_t first = 0; hessian->intercept && first < width; first += lanes)
        EACH_LANE out[hessian->x.columns * width + first + lane] += u[first + lane];
}

ALWAYS_INLINE void pass_with(size_t lanes, size_t width, const Hessian *hessian, const double *v,
                             double *restrict scores, double *restrict out)
{
    double *restrict changes = hessian->room; /* in the residuals */
    for (size_t i = 0; i < hessian->x.rows; i++, scores += width) {
        const Sample sample = sample_of(hessian, i);
        if (v)
            gather(lanes, width, hessian, sample, v, scores);
        if (v && out)
            hessian_changes(lanes, width, hessian, i, 1, scores, changes);
        if (out)
            scatter_with_intercept(lanes, width, hessian, sample, v ? changes : scores, out);
    }
}

VECTORIZED static void pass(const Hessian *hessian, const Matrix *v, const Matrix *scores, const Matrix *out)
{
    WITH_LANES(scores->columns, pass_with, hessian, v ? v->values : NULL, scores->values,
               out ? out->values : NULL);
}

/* Adds one sample's part to each score's own derivatives. */
ALWAYS_INLINE void add_sample(size_t lanes, size_t width, const Hessian *hessian, size_t row)
{
    const Sample sample = sample_of(hessian, row);
    double *restrict own = hessian->room, *restrict scaled = hessian->room + width;
    for (size_t c = 0; c < width; c++)
        own[c] = hessian_own_curvature(hessian, row * width + c);
    for (size_t i = 0; i < sample.count + hessian->intercept; i++) {
        const size_t term = i < sample.count ? sample.positions[i] : hessian->x.columns;
        const double value = i < sample.count ? sample.values[i] : 1;
        double *restrict diagonal = hessian->diagonal.values + term * width;
        for (size_t first = 0; first < width; first += lanes)
            EACH_LANE
            {
                scaled[first + lane] = value * own[first + lane];
                diagonal[first + lane] += value * scaled[first + lane];
            }
        if (hessian->whole)
            scatter(lanes, width, (Sample){i, sample.positions, sample.values}, scaled,
                    hessian->below.values + triangle(term) * width);
    }
}

VECTORIZED static void add_derivatives(const Hessian *hessian, bool alike)
{
    (void)alike;
    for (size_t i = 0; i < hessian->x.rows; i++)
        WITH_LANES(hessian->diagonal.columns, add_sample, hessian, i);
}

const SampleSums sparse_sums = {start, pass, add_derivatives};
