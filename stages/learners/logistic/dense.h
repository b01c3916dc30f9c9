/* The Hessian's two costly sums for a large dense table and several scores, as matrix products on all
 * threads.
 */
#pragma once

#include "stages/learners/logistic/hessian.h"

/* Whether these are the faster way. */
bool dense_suits(const Hessian *hessian);
/* out += x' (the changes in the residuals), and scores = x v. */
void dense_multiply(const Hessian *hessian, const Matrix *v, const Matrix *scores, const Matrix *out);
/* Sets `diagonal` and `below` to nearly each score's own derivatives, without the penalty. */
void dense_sum_derivatives(const Hessian *hessian);
