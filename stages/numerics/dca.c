#include "stages/numerics/dca.h"

#include <math.h>

enum {
    PADDING = 2,
    FIRST_RESCALING_SEGMENTS = 20,
    FEWEST_RESCALING_SEGMENTS = 10,
    MOST_RESCALING_SEGMENTS = 45
};
static const double DISJOINT = 0.999, NO_AXIS = 1e-7;

typedef struct {
    double low, high;
} Span;

static Span span_of(const double *values, size_t count)
{
    Span span = {values[0], values[0]};
    for (size_t i = 1; i < count; i++) {
        span.low = values[i] < span.low ? values[i] : span.low;
        span.high = values[i] > span.high ? values[i] : span.high;
    }
    return span;
}

/* Of equal segments from 0 to `length`; a score beyond either end is in the last one there. */
static size_t segment_of(double score, double length, size_t segments)
{
    const double place = score / (length / (double)segments);
    return place >= (double)segments ? segments - 1 : place > 0 ? (size_t)place : 0;
}

/* Detrending. */

typedef struct {
    const Abundances *abundances;
    size_t segments, axes;
    uint8_t *places; /* axes by samples: the segment, counted from the start of the padding */
} Trends;

/* Each segment lies in three runs of three segments. Its trend is the mean of those runs' weighted means. */
static void remove_trend(const Trends *trends, size_t axis, double *scores)
{
    enum { ROOM = DCA_MOST_SEGMENTS + 2 * PADDING };
    const size_t samples = trends->abundances->cells.rows, end = trends->segments + PADDING;
    const uint8_t *places = trends->places + axis * samples;
    const double *sample_sums = trends->abundances->sample_sums;
    double sums[ROOM] = {0}, weights[ROOM] = {0}, means[ROOM] = {0}, trend[ROOM] = {0};
    for (size_t i = 0; i < samples; i++) {
        sums[places[i]] += sample_sums[i] * scores[i];
        weights[places[i]] += sample_sums[i];
    }
    for (size_t k = PADDING - 1; k <= end; k++) {
        const double weight = weights[k - 1] + weights[k] + weights[k + 1];
        means[k] = weight > 0 ? (sums[k - 1] + sums[k] + sums[k + 1]) / weight : 0;
    }
    for (size_t k = PADDING; k < end; k++)
        trend[k] = (means[k - 1] + means[k] + means[k + 1]) / 3;
    for (size_t i = 0; i < samples; i++)
        scores[i] -= trend[places[i]];
}

/* Out along the earlier axes and back again (1, 2, 3, 2, 1), which makes the whole symmetric. */
static void detrend(const void *context, double *scores)
{
    const Trends *trends = context;
    for (size_t step = 0; step + 1 < 2 * trends->axes; step++)
        remove_trend(trends, step < trends->axes ? step : 2 * trends->axes - 2 - step, scores);
}

/* Rescaling. */

/* One axis, with what is measured along it. */
typedef struct {
    const Abundances *abundances;
    double *samples, *taxa;
    double length;
    double *spreads;       /* for each sample, the weighted variance of its taxa's scores */
    const double *freedom; /* the share of the true variance that this is expected to show */
} Gradient;

static const double *degrees_of_freedom(Arena *arena, const Abundances *abundances)
{
    const Sparse *cells = &abundances->cells;
    double *freedom = NEW(arena, double, cells->rows);
    for (size_t row = 0; row < cells->rows; row++) {
        const double *values = cells->values + cells->starts[row], sum = abundances->sample_sums[row];
        const double dominance =
            vector_dot(values, values, cells->starts[row + 1] - cells->starts[row]) / (sum * sum);
        freedom[row] = 1 - fmin(dominance, 0.9999);
    }
    return freedom;
}

/* Brings all else up to date with the taxa's scores, and moves the lowest sample to 0. */
static void measure(Gradient *gradient)
{
    const Sparse *cells = &gradient->abundances->cells;
    abundances_average(gradient->abundances, gradient->taxa, gradient->samples);
    const Span span = span_of(gradient->samples, cells->rows);
    gradient->length = span.high - span.low;
    for (size_t i = 0; i < cells->columns; i++)
        gradient->taxa[i] -= span.low;
    for (size_t row = 0; row < cells->rows; row++) {
        const double score = gradient->samples[row] -= span.low;
        double squares = 0;
        for (size_t cell = cells->starts[row]; cell < cells->starts[row + 1]; cell++) {
            const double off = gradient->taxa[cells->positions[cell]] - score;
            squares += cells->values[cell] * off * off;
        }
        gradient->spreads[row] = squares / gradient->abundances->sample_sums[row];
    }
}

static void divide_by(Gradient *gradient, double variance)
{
    const double deviation = sqrt(variance);
    for (size_t i = 0; i < gradient->abundances->cells.columns; i++)
        gradient->taxa[i] /= deviation;
    for (size_t i = 0; i < gradient->abundances->cells.rows; i++) {
        gradient->samples[i] /= deviation;
        gradient->spreads[i] /= variance;
    }
    gradient->length /= deviation;
}

static void smooth_once(double *values, size_t count)
{
    double before = values[0];
    for (size_t i = 0; i < count; i++) {
        const double own = values[i];
        values[i] = (before + 2 * own + (i + 1 < count ? values[i + 1] : own)) / 4;
        before = own;
    }
}

/* As in DECORANA, a gap in the second segment does not count. The first is never empty. */
static bool any_empty(const double *freedom, size_t count)
{
    for (size_t i = 2; i < count; i++)
        if (freedom[i] == 0)
            return true;
    return false;
}

/* The variance of taxon scores within the samples of each segment. Sums are smoothed by 1-2-1 means until no
 * segment is empty, and three times more. */
static void local_variances(const Gradient *gradient, size_t segments, double *variances)
{
    double freedom[MOST_RESCALING_SEGMENTS] = {0};
    for (size_t k = 0; k < segments; k++)
        variances[k] = 0;
    for (size_t i = 0; i < gradient->abundances->cells.rows; i++) {
        const size_t k = segment_of(gradient->samples[i], gradient->length, segments);
        variances[k] += gradient->spreads[i];
        freedom[k] += gradient->freedom[i];
    }
    for (size_t left = 3; left > 0; left--) {
        left += any_empty(freedom, segments);
        smooth_once(variances, segments);
        smooth_once(freedom, segments);
    }
    for (size_t k = 0; k < segments; k++)
        variances[k] /= freedom[k];
}

/* Makes the variance within samples 1, on average along the axis. */
static void standardise(Gradient *gradient)
{
    double variances[FIRST_RESCALING_SEGMENTS], sum = 0;
    local_variances(gradient, FIRST_RESCALING_SEGMENTS, variances);
    for (size_t k = 0; k < FIRST_RESCALING_SEGMENTS; k++)
        sum += variances[k];
    divide_by(gradient, sum / FIRST_RESCALING_SEGMENTS);
}

/* Stretches the segments in which samples hold a narrow range of taxa, and shrinks the others. */
static void even_out(Gradient *gradient)
{
    const double length = gradient->length;
    const size_t segments =
        (size_t)fmin(fmax(floor(5 * length) + 1, FEWEST_RESCALING_SEGMENTS), MOST_RESCALING_SEGMENTS);
    double widths[MOST_RESCALING_SEGMENTS] = {0}, starts[MOST_RESCALING_SEGMENTS + 1] = {0};
    local_variances(gradient, segments, widths);
    for (size_t k = 0; k < segments; k++) {
        widths[k] = 1 / sqrt(widths[k] + 0.2 / length); /* the addition bounds the stretch */
        starts[k + 1] = starts[k] + widths[k];
    }
    for (size_t i = 0; i < gradient->abundances->cells.columns; i++) {
        const size_t k = segment_of(gradient->taxa[i], length, segments);
        const double within = gradient->taxa[i] / length * (double)segments - (double)k;
        gradient->taxa[i] = (starts[k] + widths[k] * within) * length / starts[segments];
    }
    measure(gradient);
}

static void rescale(Gradient *gradient, size_t times)
{
    const Abundances *abundances = gradient->abundances;
    if (times == 0) {
        divide_by(gradient, vector_dot(gradient->spreads, abundances->sample_sums, abundances->cells.rows) /
                                abundances->total);
        return;
    }
    standardise(gradient);
    for (size_t time = 0; time < times; time++) {
        even_out(gradient);
        standardise(gradient);
    }
}

static double weighted_variance(const double *values, const double *weights, size_t count, double total)
{
    const double mean = vector_dot(values, weights, count) / total;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += weights[i] * (values[i] - mean) * (values[i] - mean);
    return squares / total;
}

Dca dca_fit(Arena *arena, const Abundances *abundances, DcaSettings settings)
{
    const size_t samples = abundances->cells.rows, taxa = abundances->cells.columns;
    double *lengths = NEW(arena, double, settings.axes), *values = NEW(arena, double, settings.axes);
    Dca dca = {axes_new(arena, abundances, settings.axes), lengths, values, false};
    Trends trends = {abundances, settings.segments, 0, NEW(arena, uint8_t, settings.axes * samples)};
    Gradient gradient = {abundances, .spreads = NEW(arena, double, samples),
                         .freedom = degrees_of_freedom(arena, abundances)};
    for (size_t axis = 0; axis < settings.axes && !dca.disjoint; axis++) {
        gradient.samples = matrix_row(&dca.axes.samples, axis);
        gradient.taxa = matrix_row(&dca.axes.taxa, axis);
        values[axis] =
            abundances_axis(abundances, (ScoreFilter){detrend, &trends}, &(Matrix){0}, gradient.taxa);
        if (values[axis] < NO_AXIS)
            break;
        dca.disjoint = values[axis] > DISJOINT;
        measure(&gradient);
        if (!dca.disjoint)
            rescale(&gradient, settings.rescalings);
        lengths[axis] = gradient.length;
        dca.axes.eigenvalues[axis] =
            weighted_variance(gradient.samples, abundances->sample_sums, samples, abundances->total) /
            weighted_variance(gradient.taxa, abundances->taxon_sums, taxa, abundances->total);
        for (size_t i = 0; i < samples; i++)
            trends.places[axis * samples + i] =
                (uint8_t)(PADDING + segment_of(gradient.samples[i], gradient.length, settings.segments));
        dca.axes.samples.rows = dca.axes.taxa.rows = ++trends.axes;
    }
    return dca;
}
