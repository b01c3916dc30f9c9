/* WA-PLS is the method of conjugate gradients on G b = Y'(x - mean), where G = Y' diag(1 / row sums) Y and
 * the taxa's totals are the preconditioner. Here are those equations, for fits side by side.
 *
 * Any resample is a set of weights on the samples, and G d is then two products with the sparse Y. Where each
 * fold leaves out only a few samples it is cheaper to form G once, and subtract their part from each product.
 */
#pragma once

#include "stages/learners/transfer/lanes.h"

typedef struct {
    TaxonSums sums; /* a taxon that is not in a fold has a total of exactly 0 */
    const Lanes *lanes;
    Matrix weights, scores; /* unless the lanes share G: all samples, and a tile of them, by lanes */
} Equations;

/* The `share` of lanes_fit_batch(): G of all the samples, or NULL where that would not pay. */
const void *equations_share(Arena *arena, const Training *training, Folds folds);
Equations equations_new(Arena *arena, const Lanes *lanes);
/* out = G d. Both are taxa by lanes. */
void equations_multiply(const Equations *equations, const Matrix *d, const Matrix *out);
