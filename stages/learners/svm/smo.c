/* Sequential minimal optimisation, with each pair chosen by second-order information (Fan, Chen & Lin 2005).
 */
#include "stages/learners/svm/dual_state.h"

#include <string.h>

/* A score and its sample in one whole number, so that finding the best sample is a plain maximum, which the
 * compiler vectorises. The score keeps six digits, and the last of equals wins. */
typedef int64_t Ranked;

ALWAYS_INLINE Ranked ranked(double score, size_t sample)
{
    int64_t bits;
    memcpy(&bits, &score, sizeof bits);
    bits ^= (bits >> 63) & INT64_MAX; /* negative numbers are stored in reverse order */
    return (bits & ~(int64_t)UINT32_MAX) | (int64_t)sample;
}

static size_t sample_of(Ranked rank)
{
    return (uint32_t)rank;
}

/* Moves `step` from one coefficient to another, given their rows, and finds the sample that then gains most
 * by rising. Scores are measured from `level`, near the bias, so that six digits tell them apart. */
VECTORIZED static size_t move_and_choose(const DualState *state, double step, const double *restrict raised,
                                         const double *restrict lowered, double level)
{
    double *restrict residuals = state->residuals;
    const double *restrict rise = state->rise;
    Ranked best = INT64_MIN;
    for (size_t i = 0; i < state->count; i++) {
        residuals[i] -= step * (raised[i] - lowered[i]);
        const Ranked rank = ranked(residuals[i] + rise[i] - level, i);
        best = rank > best ? rank : best;
    }
    return sample_of(best);
}

/* Where the objective is flat or concave along a pair, this sends the step to a bound. */
ALWAYS_INLINE double positive_curvature(double curvature)
{
    const double least = 1e-30;
    return curvature > least ? curvature : least;
}

/* The sample to lower that promises the greatest gain, or NOT_FOUND if all are within the tolerance. */
VECTORIZED static size_t choose_partner(const DualState *state, size_t raised, const double *restrict row)
{
    const double *restrict diagonal = kernel_cache_diagonal(state->dual->kernel);
    const double *restrict residuals = state->residuals, *restrict fall = state->fall;
    const double top = residuals[raised] + state->rise[raised], own = diagonal[raised];
    const double tolerance = state->dual->tolerance;
    Ranked best = INT64_MIN;
    int64_t violations = 0;
    for (size_t i = 0; i < state->count; i++) {
        const double slope = top - (residuals[i] + fall[i]);
        const double gain = slope * slope / positive_curvature(own + diagonal[i] - 2 * row[i]);
        /* Rounding alone gives twins a slope, and with no curvature they would be chosen for ever. */
        const Ranked rank = ranked(slope > tolerance / 16 ? gain : 0, i);
        best = rank > best ? rank : best;
        violations += slope > tolerance;
    }
    return violations ? sample_of(best) : NOT_FOUND;
}

bool smo_improve(DualState *state, size_t most_steps)
{
    KernelCache *kernel = state->dual->kernel;
    const double *diagonal = kernel_cache_diagonal(kernel), *coefficients = state->coefficients;
    size_t up = move_and_choose(state, 0, diagonal, diagonal, 0);
    up = move_and_choose(state, 0, diagonal, diagonal, state->residuals[up]);
    for (size_t turn = 0; turn < most_steps; turn++) {
        const double *raised = kernel_cache_row(kernel, up);
        const size_t down = choose_partner(state, up, raised);
        if (down == NOT_FOUND)
            return true;
        const double top = state->residuals[up] + state->rise[up];
        const double slope = top - (state->residuals[down] + state->fall[down]);
        const double curvature = positive_curvature(diagonal[up] + diagonal[down] - 2 * raised[down]);
        const double highest = dual_ceiling(state, up), lowest = dual_floor(state, down);
        const double room_up = highest - coefficients[up], room_down = coefficients[down] - lowest;
        const double step = fmin(slope / curvature, fmin(room_up, room_down));
        /* What rounding would leave of the room must not pass for a free coefficient. */
        const double reach = step * (1 + 1e-12);
        dual_set(state, up, reach < room_up ? coefficients[up] + step : highest);
        dual_set(state, down, reach < room_down ? coefficients[down] - step : lowest);
        up = move_and_choose(state, step, raised, kernel_cache_row(kernel, down), top);
    }
    return false;
}
