/* Products with the second derivatives of a penalised logistic loss, and an approximate inverse of them.
 *
 * Every matrix here has a column for each score that the model fits: one, or else a multiple of LANES, padded
 * with zeros, so that the classes share vector instructions. Coefficients have a row for each column of x. */
#pragma once

#include "stages/numerics/sparse.h"

enum { LANES = 8 };

typedef struct {
    Sparse x;
    size_t penalised; /* columns of x; one more is the intercept's */
    size_t scores;    /* columns that are not padding */
    bool multinomial;
    double ridge;
    Matrix chances; /* of each sample */
    /* Each sample's weight times p if the loss is multinomial, and otherwise times p (1 - p). */
    Matrix curvatures;
    Matrix changes; /* room for as much again */

    /* For each score by itself, the Cholesky factor of its own derivatives when they were last factored: the
     * rows of a lower triangle, with the diagonal inverted. With too many columns, only the diagonal. */
    Matrix factor;
    double factor_cost; /* in products */
    double products;    /* since then */
} Hessian;

/* Completes one whose fields are set down to `multinomial`. */
void hessian_start(Arena *arena, Hessian *hessian);

/* out = x v. */
void design_multiply(const Sparse *x, const Matrix *v, const Matrix *out);
/* out = x' u + ridge v, without the intercept's share of the penalty. */
void hessian_gradient(const Hessian *hessian, const Matrix *u, const Matrix *v, const Matrix *out);
/* out = H v. */
void hessian_multiply(Hessian *hessian, const Matrix *v, const Matrix *out);

/* Factors anew, once as much has been spent on products as that would cost. */
void hessian_refresh(Hessian *hessian);
/* Roughly, out = H^-1 v. */
void hessian_precondition(const Hessian *hessian, const Matrix *v, const Matrix *out);
