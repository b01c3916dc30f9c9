#include "stages/learners/mlp/arithmetic.h"

#include "stages/numerics/exponential.h"

#include <math.h>

Sheet sheet_zeroed(Arena *arena, size_t rows, size_t columns)
{
    const size_t width = (columns + LANES - 1) / LANES * LANES;
    return (Sheet){rows, width, arena_zeroed(arena, rows, width * sizeof(float))};
}

/* Runs a statement for each lane of some vectors, unrolling the lanes only once they are vectorised. */
#define EACH_VALUE(vectors, v, lane, statement) \
    _Pragma("GCC unroll 8") for (size_t v = 0; (v) < (vectors); (v)++) \
        _Pragma("GCC unroll 4") for (size_t lane = 0; (lane) < LANES; (lane)++)(statement)

/* Either `sums` or `factors`, as in the two functions that combine rows. */
typedef struct {
    const Sum *sums;
    const float *factors;
    size_t out_stride, from_stride;
} Terms;

/* Rows are summed a strip at a time, narrow enough for its totals to stay in registers. */
enum { STRIP_VECTORS = 7 };

ALWAYS_INLINE Term term_of(Terms terms, size_t i, size_t k)
{
    if (terms.sums)
        return k < terms.sums[i].count ? terms.sums[i].terms[k] : (Term){0};
    return (Term){(uint32_t)k, terms.factors[i * terms.out_stride + k * terms.from_stride]};
}

/* Starting from the first term, and adding zero at the end, keep the compiler from clearing and copying the
 * totals in memory, which takes as long as the sum. */
ALWAYS_INLINE void combine_strip(Terms terms, Sheet from, Sheet out, size_t first, size_t vectors)
{
    for (size_t i = 0; i < out.rows; i++) {
        float totals[STRIP_VECTORS][LANES];
        Term term = term_of(terms, i, 0);
        const float *row = sheet_row(&from, term.row) + first;
        EACH_VALUE(vectors, v, j, totals[v][j] = term.factor * row[v * LANES + j]);
        const size_t count = terms.sums ? terms.sums[i].count : from.rows;
        for (size_t k = 1; k < count; k++) {
            term = term_of(terms, i, k);
            row = sheet_row(&from, term.row) + first;
            EACH_VALUE(vectors, v, j, totals[v][j] += term.factor * row[v * LANES + j]);
        }
        float *sums = sheet_row(&out, i) + first;
        EACH_VALUE(vectors, v, j, sums[v * LANES + j] = totals[v][j] + 0);
    }
}

ALWAYS_INLINE void combine(Terms terms, Sheet from, Sheet out)
{
    for (size_t first = 0; first < out.width; first += (size_t)STRIP_VECTORS * LANES) {
        /* Each call is compiled for its own constant. */
        const size_t vectors = (out.width - first) / LANES;
        if (vectors == 1)
            combine_strip(terms, from, out, first, 1);
        else if (vectors == 2)
            combine_strip(terms, from, out, first, 2);
        else if (vectors == 3)
            combine_strip(terms, from, out, first, 3);
        else if (vectors == 4)
            combine_strip(terms, from, out, first, 4);
        else if (vectors == 5)
            combine_strip(terms, from, out, first, 5);
        else if (vectors == 6)
            combine_strip(terms, from, out, first, 6);
        else
            combine_strip(terms, from, out, first, STRIP_VECTORS);
    }
}

VECTORIZED __attribute__((nonnull)) void combine_sparse(const Sum *sums, const Sheet *from, const Sheet *out)
{
    combine((Terms){.sums = sums}, *from, *out);
}

VECTORIZED void combine_dense(const float *factors, size_t out_stride, size_t from_stride, const Sheet *from,
                              const Sheet *out)
{
    combine((Terms){NULL, factors, out_stride, from_stride}, *from, *out);
}

ALWAYS_INLINE void add_neighbours(const float *restrict values, float *restrict sums, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        sums[i] = values[2 * i] + values[2 * i + 1];
}

/* Adding up the lanes of one vector is slow, so it is done for LANES products at once. */
VECTORIZED void multiply_rows(const Sheet *a, const Sheet *b, const Sheet *out)
{
    enum { ALL = LANES * LANES, GROUP = 4 };
    for (size_t first = 0; first < b->rows; first += LANES) {
        const float *others[LANES];
        for (size_t k = 0; k < LANES; k++)
            others[k] = sheet_row(b, first + k < b->rows ? first + k : first);
        for (size_t i = 0; i < a->rows; i++) {
            const float *row = sheet_row(a, i);
            float lanes[ALL], halves[ALL / 2];
            for (size_t group = 0; group < LANES; group += GROUP) {
                float totals[GROUP][LANES];
                EACH_VALUE(GROUP, k, j, totals[k][j] = row[j] * others[group + k][j]);
                for (size_t at = LANES; at < a->width; at += LANES)
                    EACH_VALUE(GROUP, k, j, totals[k][j] += row[at + j] * others[group + k][at + j]);
                EACH_VALUE(GROUP, k, j, lanes[(group + k) * LANES + j] = totals[k][j] + 0);
            }
            add_neighbours(lanes, halves, ALL / 2);
            add_neighbours(halves, lanes, ALL / 4);
            add_neighbours(lanes, halves, ALL / 8);
            add_neighbours(halves, sheet_row(out, i) + first, LANES);
        }
    }
    for (size_t i = 0; i < a->rows; i++)
        memset(sheet_row(out, i) + b->rows, 0, (out->width - b->rows) * sizeof(float));
}

ALWAYS_INLINE float activation_at(Activation activation, float x)
{
    if (activation == ACTIVATION_RELU)
        return x > 0 ? x : 0;
    if (activation == ACTIVATION_TANH)
        return 1 - 2 / (1 + exponential_single(2 * x));
    return 1 / (1 + exponential_single(-x));
}

ALWAYS_INLINE float slope_at(Activation activation, float output)
{
    if (activation == ACTIVATION_RELU)
        return output > 0 ? 1 : 0;
    return activation == ACTIVATION_TANH ? 1 - output * output : output * (1 - output);
}

/* The same width, in a form that tells the compiler that loops over it have no ragged end. */
ALWAYS_INLINE size_t whole_vectors(size_t width)
{
    return width / LANES * LANES;
}

ALWAYS_INLINE void activate_with(Activation activation, const float *restrict biases, uint32_t units,
                                 Sheet sheet)
{
    const uint32_t width = (uint32_t)whole_vectors(sheet.width);
    for (size_t i = 0; i < sheet.rows; i++) {
        float *restrict row = sheet_row(&sheet, i);
        for (uint32_t j = 0; j < width; j++) {
            const float output = activation_at(activation, row[j] + biases[j]);
            row[j] = j < units ? output : 0;
        }
    }
}

VECTORIZED void activate(Activation activation, const float *biases, size_t units, const Sheet *sheet)
{
    if (activation == ACTIVATION_RELU)
        activate_with(ACTIVATION_RELU, biases, (uint32_t)units, *sheet);
    else if (activation == ACTIVATION_TANH)
        activate_with(ACTIVATION_TANH, biases, (uint32_t)units, *sheet);
    else
        activate_with(ACTIVATION_LOGISTIC, biases, (uint32_t)units, *sheet);
}

ALWAYS_INLINE void deactivate_with(Activation activation, Sheet outputs, Sheet errors, float *restrict sums)
{
    const size_t width = whole_vectors(errors.width);
    memset(sums, 0, width * sizeof *sums);
    for (size_t i = 0; i < errors.rows; i++) {
        const float *restrict output = sheet_row(&outputs, i);
        float *restrict error = sheet_row(&errors, i);
        for (size_t j = 0; j < width; j++) {
            error[j] *= slope_at(activation, output[j]);
            sums[j] += error[j];
        }
    }
}

VECTORIZED void deactivate(Activation activation, const Sheet *outputs, const Sheet *errors, float *sums)
{
    if (activation == ACTIVATION_RELU)
        deactivate_with(ACTIVATION_RELU, *outputs, *errors, sums);
    else if (activation == ACTIVATION_TANH)
        deactivate_with(ACTIVATION_TANH, *outputs, *errors, sums);
    else
        deactivate_with(ACTIVATION_LOGISTIC, *outputs, *errors, sums);
}

VECTORIZED void softmax_columns(const Sheet *sheet)
{
    for (size_t first = 0; first < sheet->width; first += LANES) {
        float largest[LANES], totals[LANES] = {0};
        memcpy(largest, sheet->values + first, sizeof largest);
        for (size_t i = 1; i < sheet->rows; i++) {
            const float *row = sheet_row(sheet, i) + first;
#pragma GCC unroll 4
            for (size_t j = 0; j < LANES; j++)
                largest[j] = row[j] > largest[j] ? row[j] : largest[j];
        }
        for (size_t i = 0; i < sheet->rows; i++) {
            float *row = sheet_row(sheet, i) + first;
            for (size_t j = 0; j < LANES; j++)
                totals[j] += row[j] = exponential_single(row[j] - largest[j]);
        }
        for (size_t i = 0; i < sheet->rows; i++) {
            float *row = sheet_row(sheet, i) + first;
            for (size_t j = 0; j < LANES; j++)
                row[j] /= totals[j];
        }
    }
}

VECTORIZED void adam_update(AdamStep step, const Sheet *gradient, const Sheet *mean, const Sheet *mean_square,
                            const Sheet *weights)
{
    const float mean_gain = (float)(1 - ADAM_MEAN_DECAY), square_gain = (float)(1 - ADAM_SQUARE_DECAY);
    const float guard = 1e-8F, *restrict slopes = gradient->values;
    float *restrict means = mean->values, *restrict squares = mean_square->values;
    float *restrict values = weights->values;
    const size_t count = whole_vectors(weights->rows * weights->width);
    for (size_t i = 0; i < count; i++) {
        const float slope = slopes[i] + step.penalty * values[i];
        const float average = means[i] + mean_gain * (slope - means[i]);
        const float square = squares[i] + square_gain * (slope * slope - squares[i]);
        values[i] -= step.rate * average / (sqrtf(square) + guard);
        means[i] = average;
        squares[i] = square;
    }
}

VECTORIZED float sheet_sum_of_squares(const Sheet *sheet)
{
    float totals[LANES] = {0}, total = 0;
    for (size_t at = 0; at < sheet->rows * sheet->width; at += LANES)
#pragma GCC unroll 4
        for (size_t j = 0; j < LANES; j++)
            totals[j] += sheet->values[at + j] * sheet->values[at + j];
    for (size_t j = 0; j < LANES; j++)
        total += totals[j];
    return total;
}
