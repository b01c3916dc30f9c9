#include "stages/numerics/distance.h"

#include "engine/base/compiler.h"

#include <float.h>
#include <math.h>

const char *const distance_names[] = {"sq_chord",    "chord",     "sq_euclidean",
                                      "euclidean",   "manhattan", "sq_chi_squared",
                                      "chi_squared", "bray",      NULL};

bool metric_equal(DistanceMetric a, DistanceMetric b)
{
    return a.distance == b.distance && a.percent == b.percent &&
           (a.distance != DISTANCE_MINKOWSKI || a.p == b.p);
}

Term metric_term(DistanceMetric metric)
{
    switch (metric.distance) {
    case DISTANCE_MANHATTAN:
    case DISTANCE_BRAY:
        return TERM_ABSOLUTE;
    case DISTANCE_SQ_CHI_SQUARED:
    case DISTANCE_CHI_SQUARED:
        return TERM_CHI;
    case DISTANCE_MINKOWSKI:
        return metric.p <= 1 ? TERM_ABSOLUTE : metric.p <= 2 ? TERM_SQUARE : TERM_CUBE;
    default:
        return TERM_SQUARE;
    }
}

ALWAYS_INLINE double term_of(Term term, double a, double b)
{
    const double gap = fabs(a - b);
    if (term == TERM_CHI)
        return gap * gap / (a + b + DBL_MIN); /* which makes 0 of 0 / 0 */
    return term == TERM_ABSOLUTE ? gap : term == TERM_SQUARE ? gap * gap : gap * gap * gap;
}

ALWAYS_INLINE double sum_terms(Term term, const double *a, const double *b, size_t count)
{
    enum { LANES = 8 }; /* fixed, so that every processor adds in the same order */
    double sum = 0;
    size_t i = 0;
    if (count >= LANES) {
        double lanes[LANES] = {0};
        for (; i + LANES <= count; i += LANES)
#pragma GCC unroll 1 /* unrolled first, this is vectorised across turns of the outer loop, and badly */
            for (size_t lane = 0; lane < LANES; lane++)
                lanes[lane] += term_of(term, a[i + lane], b[i + lane]);
        for (size_t lane = 0; lane < LANES; lane++)
            sum += lanes[lane];
    }
    for (; i < count; i++)
        sum += term_of(term, a[i], b[i]);
    return sum;
}

VECTORIZED double term_sum(Term term, const double *a, const double *b, size_t count)
{
    switch (term) {
    case TERM_ABSOLUTE:
        return sum_terms(TERM_ABSOLUTE, a, b, count);
    case TERM_SQUARE:
        return sum_terms(TERM_SQUARE, a, b, count);
    case TERM_CUBE:
        return sum_terms(TERM_CUBE, a, b, count);
    default:
        return sum_terms(TERM_CHI, a, b, count);
    }
}

static bool takes_roots(DistanceMetric metric)
{
    return metric.distance == DISTANCE_SQ_CHORD || metric.distance == DISTANCE_CHORD;
}

static bool needs_abundances(DistanceMetric metric)
{
    return takes_roots(metric) || metric_term(metric) == TERM_CHI || metric.distance == DISTANCE_BRAY;
}

bool metric_transforms(DistanceMetric metric)
{
    return metric.percent || needs_abundances(metric);
}

VECTORIZED void metric_prepare(DistanceMetric metric, const double *values, size_t count, double *out)
{
    const double least = needs_abundances(metric) ? 0 : -INFINITY;
    for (size_t i = 0; i < count; i++)
        out[i] = values[i] < least ? least : values[i];
    if (metric.percent)
        for (size_t i = 0; i < count; i++)
            out[i] /= 100;
    if (takes_roots(metric))
        for (size_t i = 0; i < count; i++)
            out[i] = sqrt(out[i]);
}

static bool has_unusual_power(DistanceMetric metric)
{
    return metric.distance == DISTANCE_MINKOWSKI && metric.p != 1 && metric.p != 2 && metric.p != 3;
}

/* In units of the widest gap, so that no power overflows or vanishes. */
static double minkowski(double p, const double *a, const double *b, size_t count)
{
    double widest = 0, sum = 0;
    for (size_t i = 0; i < count; i++)
        widest = fabs(a[i] - b[i]) > widest ? fabs(a[i] - b[i]) : widest;
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            sum += pow(fabs(a[i] - b[i]) / widest, p);
    return widest * pow(sum, 1 / p);
}

double metric_key(DistanceMetric metric, const Probe *probe, const double *other, double total)
{
    if (has_unusual_power(metric))
        return minkowski(metric.p, probe->values, other, probe->count);
    const double sum = term_sum(metric_term(metric), probe->values, other, probe->count);
    if (metric.distance != DISTANCE_BRAY)
        return sum;
    const double whole = probe->total + probe->unknown + total;
    return whole > 0 ? (sum + probe->unknown) / whole : 0;
}

double metric_distance(DistanceMetric metric, const Probe *probe, double key)
{
    switch (metric.distance) {
    case DISTANCE_CHORD:
    case DISTANCE_EUCLIDEAN:
    case DISTANCE_CHI_SQUARED:
        return sqrt(key + probe->unknown);
    case DISTANCE_BRAY:
        return key;
    case DISTANCE_MINKOWSKI:
        return metric.p == 2 ? sqrt(key) : metric.p == 3 ? cbrt(key) : key;
    default:
        return key + probe->unknown;
    }
}

double metric_reach(DistanceMetric metric, const Probe *probe, double key, double total)
{
    const double rounding = 1 + 1e-9;
    if (metric.distance == DISTANCE_BRAY)
        return rounding * key * (probe->total + probe->unknown + total) - probe->unknown;
    if (!has_unusual_power(metric))
        return rounding * key;
    /* A norm shrinks as its power grows, but by no more than Hölder's inequality allows. */
    if (metric.p > 3)
        return rounding * key * key * key * pow((double)probe->count, 1 - 3 / metric.p);
    return rounding * pow(key, ceil(metric.p));
}
