/* Products with the second derivatives of a penalised logistic loss, and an approximate inverse of them.
 *
 * The matrices here have a column for each score that the model fits: one, or else a multiple of eight,
 * padded with zeros, so that the classes share vector instructions. Coefficients have a row for each
 * predictor, and then one for the intercept if there is one. */
#pragma once

#include "stages/learners/logistic/lanes.h"
#include "stages/numerics/sparse.h"

typedef struct Hessian Hessian;

/* The sums over the samples, for a table that is dense or for one that is mostly zeros. */
typedef struct {
    /* Sets the costs, and whatever else the others need. */
    void (*start)(Arena *arena, Hessian *hessian);
    /* If there is a `v`, sets scores = x v. If there is an `out`, adds to it x' times the changes that those
     * scores make in the residuals, or without `v` x' times the scores as they are. */
    void (*pass)(const Hessian *hessian, const Matrix *v, const Matrix *scores, const Matrix *out);
    /* Adds each score's own derivatives, or nearly, to `diagonal` and if it is `whole` to `below`. They may
     * be taken to be `alike` for all scores. */
    void (*add_derivatives)(const Hessian *hessian, bool alike);
} SampleSums;

extern const SampleSums dense_sums, sparse_sums;

struct Hessian {
    Matrix x;
    bool intercept, multinomial;
    size_t scores; /* columns that are not padding */
    double ridge;
    Matrix chances; /* of each sample, if the loss is multinomial */
    /* Each sample's weight times p if the loss is multinomial, and otherwise times p (1 - p). */
    Matrix curvatures;

    size_t terms; /* rows of coefficients */
    const SampleSums *sums;
    Sparse cells; /* x again, if it is mostly zeros */
    double *room; /* for the sums' own use */
    /* For each score by itself, the Cholesky factor of its own derivatives when they were last factored, with
     * its diagonal inverted. At first only the diagonal is found, and the rest once it is `whole`. */
    Matrix diagonal, below;
    bool whole;
    bool thorough; /* every sample must go into the derivatives */
    /* For each score, in multiplications at the pace of a plain loop. */
    double product_cost, derivatives_cost;
    double products; /* since it was factored */
};

Hessian hessian_new(Arena *arena, const Matrix *x, bool intercept, bool multinomial, size_t scores);

/* Where a row of the triangle below the diagonal starts. */
static inline size_t triangle(size_t row)
{
    return (row * row - row) / 2;
}

/* How the residuals of some samples change when their scores change by that much. */
ALWAYS_INLINE void hessian_changes(size_t lanes, size_t width, const Hessian *hessian, size_t first_row,
                                   size_t rows, const double *restrict scores, double *restrict changes)
{
    const double *restrict curvatures = hessian->curvatures.values + first_row * width;
    for (size_t i = 0; lanes == 1 && i < rows; i++)
        changes[i] = curvatures[i] * scores[i];
    for (size_t i = 0; lanes > 1 && i < rows; i++) {
        const double mean =
            hessian->multinomial
                ? lanes_dot(hessian->chances.values + (first_row + i) * width, scores + i * width, width)
                : 0;
        for (size_t at = i * width; at < (i + 1) * width; at += lanes)
            EACH_LANE changes[at + lane] = curvatures[at + lane] * (scores[at + lane] - mean);
    }
}

/* A sample's part in the second derivative by one score alone. */
ALWAYS_INLINE double hessian_own_curvature(const Hessian *hessian, size_t cell)
{
    return hessian->curvatures.values[cell] * (hessian->multinomial ? 1 - hessian->chances.values[cell] : 1);
}

/* out = x v. */
void hessian_scores(const Hessian *hessian, const Matrix *v, const Matrix *out);
/* out = x' residuals + the penalty's gradient at v. */
void hessian_gradient(const Hessian *hessian, const Matrix *residuals, const Matrix *v, const Matrix *out);
/* out = H v, and scores = x v. */
void hessian_multiply(Hessian *hessian, const Matrix *v, const Matrix *scores, const Matrix *out);

/* Forgets the factor, and finds the diagonal, or the whole if that costs little. It is meant for scores of 0,
 * whose derivatives are alike. */
void hessian_restart(Hessian *hessian);
/* Factors anew, once somewhat more has been spent on products than that would cost. */
void hessian_refresh(Hessian *hessian);
/* Takes the factor of another of the same shape, if it is whole. Returns whether it did. */
bool hessian_follow(Hessian *hessian, const Hessian *other);
/* Roughly, v = H^-1 v. */
void hessian_precondition(const Hessian *hessian, const Matrix *v);
