#include "stages/learners/maxent/feature.h"

#include "engine/base/compiler.h"

#include <math.h>

ALWAYS_INLINE double within(double value, double low, double high)
{
    const double raised = value > low ? value : low;
    return raised < high ? raised : high;
}

VECTORIZED void feature_add(const Feature *feature, double factor, bool clamp, Stretch samples,
                            double *restrict sums)
{
    const double *x = matrix_row(samples.layers, feature->predictor) + samples.first;
    const double *other = matrix_row(samples.layers, feature->other) + samples.first;
    const double from = feature->from, span = feature->to - from, slope = span > 0 ? factor / span : 0;
    const bool bounded = clamp || feature->class == FEATURE_HINGE;
    const double low = bounded ? 0 : -INFINITY, high = bounded ? span : INFINITY;
    switch (feature->class) {
    case FEATURE_LINEAR:
    case FEATURE_HINGE:
        for (size_t i = 0; i < samples.count; i++)
            sums[i] += slope * within(x[i] - from, low, high);
        break;
    case FEATURE_QUADRATIC:
    case FEATURE_PRODUCT:
        for (size_t i = 0; i < samples.count; i++)
            sums[i] += slope * within(x[i] * other[i] - from, low, high);
        break;
    case FEATURE_THRESHOLD:
        for (size_t i = 0; i < samples.count; i++)
            sums[i] += x[i] >= from ? factor : 0;
        break;
    case FEATURE_CATEGORY:
        for (size_t i = 0; i < samples.count; i++)
            sums[i] += x[i] == from ? factor : 0;
        break;
    }
}
