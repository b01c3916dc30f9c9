/* Nearest analogues, for checks on a reconstruction. */
#pragma once

#include "stages/learners/learner.h"
#include "stages/numerics/neighbours.h"

/* The distance of a `mat` learner, and for any other the squared chord, for samples in those units. */
DistanceMetric analogue_metric(const Variant *learner, Units units);

/* Each query's nearest training sample. The distance is NAN, and the row means nothing, where there is none.
 * Unknown taxa count in the distances. */
const Neighbour *nearest_analogues(Arena *arena, DistanceMetric metric, const Matrix *training,
                                   const Queries *queries);
/* The same for some of the training samples themselves: each one's nearest other. */
const Neighbour *nearest_others(Arena *arena, DistanceMetric metric, const Matrix *training, Rows rows);
