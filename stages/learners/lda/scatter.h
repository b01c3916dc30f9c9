/* What discriminant analysis needs to know of the samples. */
#pragma once

#include "stages/learners/lda/pooled.h"
#include "stages/learners/lda/whitening.h"

typedef struct {
    const double *totals; /* each class's weight */
    double total;
    const double *centre; /* of all samples */
    Matrix means;         /* less the centre */
    const double *scales; /* 1 / the root of W's diagonal; 0 for a column that is constant in each class */
    Whitening whitening;  /* whose `kept` has been scaled back to the predictors' own units */
} Scatter;

/* The examples are read only if `pooled`, which must then be of them all, has no sums. */
bool find_scatter(Arena *arena, const Pooled *pooled, const Examples *examples, Scatter *out, Error *err);
