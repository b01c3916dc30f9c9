/* The loops in which a network spends its time. They work in single precision on rows that are padded with
 * zeros to a multiple of LANES, and give the same bits whichever vector instructions the processor has. */
#pragma once

#include "engine/base/arena.h"

#include <stdint.h>

enum { LANES = 16 };

/* A matrix in single precision. `width` includes the padding. */
typedef struct {
    size_t rows, width;
    float *values;
} Sheet;

static inline float *sheet_row(const Sheet *sheet, size_t row)
{
    return sheet->values + row * sheet->width;
}

Sheet sheet_zeroed(Arena *arena, size_t rows, size_t columns);

/* Some multiple of a row of a sheet. */
typedef struct {
    uint32_t row;
    float factor;
} Term;

typedef struct {
    Term *terms;
    size_t count;
} Sum;

/* Row i of `out` becomes sums[i] of the rows of `from`. */
void combine_sparse(const Sum *sums, const Sheet *from, const Sheet *out);
/* Row i of `out` becomes the sum over k of factors[i * out_stride + k * from_stride] times row k of `from`.
 */
void combine_dense(const float *factors, size_t out_stride, size_t from_stride, const Sheet *from,
                   const Sheet *out);
/* Element (i, k) of `out` becomes row i of `a` times row k of `b`; zero for the padding. */
void multiply_rows(const Sheet *a, const Sheet *b, const Sheet *out);

typedef enum { ACTIVATION_LOGISTIC, ACTIVATION_TANH, ACTIVATION_RELU } Activation;

/* Adds the biases to each row, and applies the function to its first `units` values. */
void activate(Activation activation, const float *biases, size_t units, const Sheet *sheet);
/* Multiplies errors by the function's slope where it gave `outputs`, and sums them over the rows. */
void deactivate(Activation activation, const Sheet *outputs, const Sheet *errors, float *sums);
/* Turns each column of scores into probabilities. */
void softmax_columns(const Sheet *sheet);

/* One step of Adam (Kingma & Ba 2015). */
typedef struct {
    float rate;    /* corrected for the bias of the running means */
    float penalty; /* times a weight, is added to its gradient */
} AdamStep;

#define ADAM_MEAN_DECAY 0.9
#define ADAM_SQUARE_DECAY 0.999

/* `mean` and `mean_square` are the running means of the gradient and its square. */
void adam_update(AdamStep step, const Sheet *gradient, const Sheet *mean, const Sheet *mean_square,
                 const Sheet *weights);
float sheet_sum_of_squares(const Sheet *sheet);
