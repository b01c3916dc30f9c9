/* The terms of a model: 1, each predictor less its centre, and then perhaps the squares of those. */
#pragma once

#include "engine/base/compiler.h"
#include "stages/numerics/matrix.h"

#include <math.h>

typedef struct {
    size_t predictors;
    bool quadratic;
    const double *centres;
} Terms;

static inline size_t term_count(Terms terms)
{
    return 1 + terms.predictors * (terms.quadratic ? 2 : 1);
}

/* One sample's, each times the factor. They go four at a time, the last four overlapping the others, since a
 * ragged end would take longer than all the rest. */
ALWAYS_INLINE void terms_of_sample(Terms terms, const double *restrict x, double factor, double *restrict out)
{
    *out++ = factor;
    for (size_t j = 0; terms.predictors < 4 && j < terms.predictors; j++)
        out[j] = factor * (x[j] - terms.centres[j]);
    for (size_t j = 0; terms.predictors >= 4 && j < terms.predictors; j += 4) {
        const size_t at = j + 4 < terms.predictors ? j : terms.predictors - 4;
        *(Four *)(out + at) = factor * (*(const Four *)(x + at) - *(const Four *)(terms.centres + at));
    }
    for (size_t j = 0; terms.quadratic && j < terms.predictors; j++)
        out[terms.predictors + j] = out[j] * (x[j] - terms.centres[j]);
}

/* The root mean square below which a term is mere rounding. */
static inline double term_least_size(Terms terms, size_t term)
{
    const double least = term ? 1e-13 * fabs(terms.centres[(term - 1) % terms.predictors]) : 0;
    return term > terms.predictors ? least * least : least;
}
