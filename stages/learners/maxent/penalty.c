#include "stages/learners/maxent/penalty.h"

#include <string.h>

static const double LEAST_ALLOWANCE = 0.001;

/* An allowance in standard errors, by the number of presences; straight between the points, level after. */
typedef struct {
    size_t count;
    double presences[5], errors[5];
} Schedule;

static const Schedule schedules[] = {
    [FEATURE_LINEAR] = {4, {0, 10, 30, 100}, {1, 1, 0.2, 0.05}},
    [FEATURE_QUADRATIC] = {5, {0, 10, 17, 30, 100}, {1.3, 0.8, 0.5, 0.25, 0.05}},
    [FEATURE_PRODUCT] = {5, {0, 10, 17, 30, 100}, {2.6, 1.6, 0.9, 0.55, 0.05}},
    [FEATURE_HINGE] = {1, {0}, {0.5}},
    [FEATURE_THRESHOLD] = {2, {0, 100}, {2, 1}},
    [FEATURE_CATEGORY] = {3, {0, 10, 17}, {0.65, 0.5, 0.25}},
};

static double errors_allowed(FeatureClass class, double presences)
{
    const double *at = schedules[class].presences, *errors = schedules[class].errors;
    for (size_t k = 1; k < schedules[class].count; k++)
        if (presences < at[k])
            return errors[k - 1] +
                   (errors[k] - errors[k - 1]) * (presences - at[k - 1]) / (at[k] - at[k - 1]);
    return errors[schedules[class].count - 1];
}

/* Measured from the first presence, so that a feature that is constant on them has no deviation at all. */
static double deviation_of(const Sites *sites, const Feature *feature, double *values, double *mean)
{
    memset(values, 0, sites->presences * sizeof *values);
    feature_add(feature, 1, false, (Stretch){&sites->layers, 0, sites->presences}, values);
    const double origin = values[0];
    for (size_t i = 0; i < sites->presences; i++)
        values[i] -= origin;
    const double offset = vector_dot(values, sites->present, sites->presences) / sites->present_total;
    for (size_t i = 0; i < sites->presences; i++)
        values[i] = (values[i] - offset) * (values[i] - offset);
    *mean = origin + offset;
    return sqrt(vector_dot(values, sites->present, sites->presences) / (sites->present_total - 1));
}

void penalties_find(Arena *arena, const Sites *sites, const Feature *features, size_t count, double *means,
                    double *allowances)
{
    /* All polynomials follow the schedule of the richest class among them. */
    FeatureClass richest = FEATURE_LINEAR;
    for (size_t f = 0; f < count; f++)
        if (feature_is_polynomial(&features[f]) && features[f].class > richest)
            richest = features[f].class;

    const double root = sqrt(sites->present_total);
    double *values = NEW_UNSET(arena, double, sites->presences);
    for (size_t f = 0; f < count; f++) {
        const FeatureClass class = feature_is_polynomial(&features[f]) ? richest : features[f].class;
        double deviation = deviation_of(sites, &features[f], values, &means[f]);
        if (class == FEATURE_HINGE)
            deviation = fmax(deviation, 1 / root);
        allowances[f] = fmax(errors_allowed(class, sites->present_total) * deviation / root, LEAST_ALLOWANCE);
        if (class == FEATURE_THRESHOLD && deviation == 0)
            allowances[f] = 1;
    }
}
