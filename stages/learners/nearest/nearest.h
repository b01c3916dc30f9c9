/* Prediction from the nearest training samples: all that `knn` and `mat` share. */
#pragma once

#include "stages/learners/learner.h"
#include "stages/numerics/neighbours.h"

typedef struct {
    DistanceMetric metric;
    size_t k;
    bool weighted; /* by 1 / distance; neighbours at distance 0, if there are any, share all the weight */
    double least_distance; /* anything nearer is weighted as if it were this far */
    bool assemblages;      /* a sample with none of the training taxa has no prediction */
} NearestRule;

/* A learner's rule, from its options. */
typedef NearestRule (*NearestRuleOf)(const void *options, Units units);

/* These are a LearnerType's functions, but for the rule. */
bool nearest_fit(NearestRuleOf rule_of, const Fit *fit, const void **fitted, Error *err);
void nearest_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch);
void nearest_save(const void *fitted, Writer *to);
const void *nearest_load(Reader *from);
bool nearest_fit_batch(NearestRuleOf rule_of, const Batch *batch);

/* The rest is for those two ways of fitting. */

/* The training samples as voters. */
typedef struct {
    TargetType type;
    const double *y;
    const double *weights;       /* optional, for each sample */
    const double *class_weights; /* optional, for each class */
    const uint32_t *times;       /* optional: the copies of each sample, which may be 0 */
    size_t left_out;             /* a sample that has no vote, or NOT_FOUND */
} Voters;

/* Writes a prediction, or NANs if the list holds no voter. Returns whether they filled all k places. */
bool nearest_vote(const NearestRule *rule, const Voters *voters, Neighbours list, double *out,
                  size_t outputs);
bool nearest_has_enough(const NearestRule *rule, size_t samples, Error *err);
/* The neighbours of each query; none for one that the rule has no prediction for. */
const Neighbours *nearest_find(Arena *arena, const NearestRule *rule, const NeighbourIndex *index,
                               const NeighbourSearch *search);
