/* Distances between samples. Each is a sum of one term for each column, which is what lets a search bound it
 * cheaply and skip zeros. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    DISTANCE_SQ_CHORD,
    DISTANCE_CHORD,
    DISTANCE_SQ_EUCLIDEAN,
    DISTANCE_EUCLIDEAN,
    DISTANCE_MANHATTAN,
    DISTANCE_SQ_CHI_SQUARED,
    DISTANCE_CHI_SQUARED,
    DISTANCE_BRAY,
    DISTANCE_MINKOWSKI,
} Distance;

/* All but the last, in that order, for `choices`. */
extern const char *const distance_names[];

/* The chord, chi-squared and Bray-Curtis distances are for abundances, and take negative values as 0. */
typedef struct {
    Distance distance;
    double p;     /* Minkowski's power, above 0 */
    bool percent; /* the values are percentages, to be taken as proportions */
} DistanceMetric;

bool metric_equal(DistanceMetric a, DistanceMetric b);

/* The rest is for searches. */

/* |a - b| to the power of 1, 2 or 3; (a - b)^2 / (a + b). */
typedef enum { TERM_ABSOLUTE, TERM_SQUARE, TERM_CUBE, TERM_CHI } Term;

/* The terms whose sum gives the distance or, for an unusual Minkowski power, bounds it from below. */
Term metric_term(DistanceMetric metric);
double term_sum(Term term, const double *a, const double *b, size_t count);

/* Whether metric_prepare() changes anything. */
bool metric_transforms(DistanceMetric metric);
/* Values as the terms take them: proportions, or their square roots. */
void metric_prepare(DistanceMetric metric, const double *values, size_t count, double *out);

/* A prepared sample from which distances are measured. */
typedef struct {
    const double *values;
    size_t count;
    double total;   /* of the values; only Bray-Curtis needs it */
    double unknown; /* the sum of terms over columns that only this sample has */
} Probe;

/* A key sorts as the distance does, and spares a root. `total` is that of `other`. */
double metric_key(DistanceMetric metric, const Probe *probe, const double *other, double total);
double metric_distance(DistanceMetric metric, const Probe *probe, double key);
/* No sample whose total is at most `total` has that key or less, if its term_sum() is above this. */
double metric_reach(DistanceMetric metric, const Probe *probe, double key, double total);
