#include "stages/numerics/dca.h"

#include "engine/base/pool.h"
#include "stages/numerics/detrending.h"

#include <math.h>

enum { FIRST_RESCALING_SEGMENTS = 20, FEWEST_RESCALING_SEGMENTS = 10, MOST_RESCALING_SEGMENTS = 45 };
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

enum { BLOCK = 4096 }; /* samples to a turn of a loop */

static bool measure_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Gradient *gradient = context;
    const Sparse cells = gradient->abundances->cells;
    for (size_t row = block * BLOCK; row < (block + 1) * BLOCK && row < cells.rows; row++) {
        double sum = 0, squares = 0;
        for (size_t cell = cells.starts[row]; cell < cells.starts[row + 1]; cell++) {
            const double score = gradient->taxa[cells.positions[cell]], weighted = cells.values[cell] * score;
            sum += weighted;
            squares += weighted * score;
        }
        const double mean = sum / gradient->abundances->sample_sums[row];
        const double spread = squares / gradient->abundances->sample_sums[row] - mean * mean;
        gradient->samples[row] = mean;
        gradient->spreads[row] = spread > 0 ? spread : 0;
    }
    return true;
}

/* Brings all else up to date with the taxa's scores, and moves the lowest sample to 0. */
static void measure(Gradient *gradient)
{
    const Sparse *cells = &gradient->abundances->cells;
    parallel_for((cells->rows + BLOCK - 1) / BLOCK, measure_block, gradient, NULL);
    const Span span = span_of(gradient->samples, cells->rows);
    gradient->length = span.high - span.low;
    for (size_t i = 0; i < cells->columns; i++)
        gradient->taxa[i] -= span.low;
    for (size_t row = 0; row < cells->rows; row++)
        gradient->samples[row] -= span.low;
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
    Trends *trends = trends_new(arena, abundances, settings.segments, settings.axes);
    Gradient gradient = {abundances, .spreads = NEW(arena, double, samples),
                         .freedom = degrees_of_freedom(arena, abundances)};
    for (size_t axis = 0; axis < settings.axes && !dca.disjoint; axis++) {
        gradient.samples = matrix_row(&dca.axes.samples, axis);
        gradient.taxa = matrix_row(&dca.axes.taxa, axis);
        values[axis] = abundances_axis(abundances, trends_round(trends), &(Matrix){0}, gradient.taxa);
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
        uint8_t *places = NEW_UNSET(arena, uint8_t, samples);
        for (size_t i = 0; i < samples; i++)
            places[i] = (uint8_t)segment_of(gradient.samples[i], gradient.length, settings.segments);
        trends_add_axis(arena, trends, places);
        dca.axes.samples.rows = dca.axes.taxa.rows = axis + 1;
    }
    return dca;
}
