/* The minimum of a quadratic plus a penalty on each unknown's size, by an active-set method. Unlike
 * coordinate descent it is not slowed by unknowns that are nearly alike, as neighbouring hinges are. */
#pragma once

#include "stages/numerics/matrix.h"

/* `slopes` are the quadratic's at `x`, and both are moved to the minimum. `hessian` is positive definite. An
 * unknown without a penalty is free. */
void lasso_minimise(Arena *arena, const Matrix *hessian, const double *penalties, double *slopes, double *x);
