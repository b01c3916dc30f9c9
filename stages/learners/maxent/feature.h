/* A feature is a function of one or two predictors that runs from 0 to 1 over the training samples. */
#pragma once

#include "stages/numerics/matrix.h"

typedef enum {
    FEATURE_LINEAR,
    FEATURE_QUADRATIC,
    FEATURE_PRODUCT,
    FEATURE_HINGE,
    FEATURE_THRESHOLD,
    FEATURE_CATEGORY,
} FeatureClass;

typedef struct {
    FeatureClass class;
    size_t predictor, other; /* `other` differs only in a product */
    /* Where the predictor, square or product gives 0 and 1. Both are the threshold, or the category. */
    double from, to;
} Feature;

/* Linear, quadratic or product: those that go on beyond 0 and 1 unless they are clamped. */
static inline bool feature_is_polynomial(const Feature *feature)
{
    return feature->class <= FEATURE_PRODUCT;
}

/* Some consecutive samples of a matrix that has a row for each predictor and a column for each sample. */
typedef struct {
    const Matrix *layers;
    size_t first, count;
} Stretch;

/* Adds the feature times `factor` to each sample's sum. */
void feature_add(const Feature *feature, double factor, bool clamp, Stretch samples, double *restrict sums);
