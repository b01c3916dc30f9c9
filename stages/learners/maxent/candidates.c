#include "stages/learners/maxent/candidates.h"

#include "engine/base/pool.h"
#include "stages/learners/maxent/penalty.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/sort.h"

#include <string.h>

/* A predictor's range is cut into this many equal intervals, as in maxnet. */
enum { HINGE_INTERVALS = 49, THRESHOLD_INTERVALS = 51, FIRST_THRESHOLD = 2 };

static void add_polynomial(Arena *arena, Candidates *all, FeatureClass class, size_t predictor, size_t other)
{
    const Matrix *layers = &all->sites->layers;
    const double *a = matrix_row(layers, predictor), *b = matrix_row(layers, other);
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < layers->columns; i++) {
        const double value = class == FEATURE_LINEAR ? a[i] : a[i] * b[i];
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    if (!isnormal(high - low))
        return;
    PUSH(arena, &all->runs, (FeatureRun){all->features.count, 1, NULL});
    PUSH(arena, &all->features, (Feature){class, predictor, other, low, high});
}

/* Sets `intervals` + 1 knots, and returns for each site the last one that it reaches, short of the top. */
static const uint32_t *cut_evenly(Arena *arena, const Sites *sites, size_t predictor, uint32_t intervals,
                                  double *knots)
{
    const double low = sites->lows[predictor], width = (sites->highs[predictor] - low) / intervals;
    for (uint32_t k = 0; k < intervals; k++)
        knots[k] = low + k * width;
    knots[intervals] = sites->highs[predictor];
    const double *x = matrix_row(&sites->layers, predictor);
    uint32_t *bins = NEW_UNSET(arena, uint32_t, sites->layers.columns);
    for (size_t i = 0; i < sites->layers.columns; i++) {
        const uint32_t nearest = (uint32_t)((x[i] - low) / width + 0.5);
        const uint32_t bin = nearest < intervals ? nearest : intervals - 1;
        bins[i] = bin - (x[i] < knots[bin]);
    }
    return bins;
}

/* First those from each knot to the top, then those from the bottom to each inner knot. */
static void add_hinges(Arena *arena, Candidates *all, size_t j)
{
    double knots[HINGE_INTERVALS + 1];
    const uint32_t *bins = cut_evenly(arena, all->sites, j, HINGE_INTERVALS, knots);
    PUSH(arena, &all->runs, (FeatureRun){all->features.count, 2 * HINGE_INTERVALS - 1, bins});
    for (size_t k = 0; k < HINGE_INTERVALS; k++)
        PUSH(arena, &all->features, (Feature){FEATURE_HINGE, j, j, knots[k], knots[HINGE_INTERVALS]});
    for (size_t k = 1; k < HINGE_INTERVALS; k++)
        PUSH(arena, &all->features, (Feature){FEATURE_HINGE, j, j, knots[0], knots[k]});
}

static void add_thresholds(Arena *arena, Candidates *all, size_t j)
{
    double knots[THRESHOLD_INTERVALS + 1];
    const uint32_t *bins = cut_evenly(arena, all->sites, j, THRESHOLD_INTERVALS, knots);
    PUSH(arena, &all->runs, (FeatureRun){all->features.count, THRESHOLD_INTERVALS - FIRST_THRESHOLD, bins});
    for (size_t k = FIRST_THRESHOLD; k < THRESHOLD_INTERVALS; k++)
        PUSH(arena, &all->features, (Feature){FEATURE_THRESHOLD, j, j, knots[k], knots[k]});
}

static void add_categories(Arena *arena, Candidates *all, size_t j)
{
    const size_t count = all->sites->layers.columns;
    const double *x = matrix_row(&all->sites->layers, j);
    const uint32_t *order = sort_order(arena, x, count);
    uint32_t *bins = NEW_UNSET(arena, uint32_t, count);
    FeatureRun run = {all->features.count, 0, bins};
    for (size_t i = 0; i < count; i++) {
        const double code = x[order[i]];
        if (i == 0 || code != x[order[i - 1]]) {
            PUSH(arena, &all->features, (Feature){FEATURE_CATEGORY, j, j, code, code});
            run.count++;
        }
        bins[order[i]] = (uint32_t)run.count - 1;
    }
    PUSH(arena, &all->runs, run);
}

/* By more than rounding, so that its knots are distinct. */
static bool varies(const Sites *sites, size_t predictor)
{
    const double low = sites->lows[predictor], range = sites->highs[predictor] - low;
    return isnormal(range / THRESHOLD_INTERVALS) && range > 1e-12 * fabs(low);
}

Candidates candidates_new(Arena *arena, const Sites *sites, unsigned classes, const bool *categorical,
                          double regularization)
{
    Candidates all = {.sites = sites};
    for (size_t j = 0; j < sites->layers.rows; j++) {
        if (!varies(sites, j))
            continue;
        if (categorical[j]) {
            add_categories(arena, &all, j);
            continue;
        }
        if (classes & 1U << FEATURE_LINEAR)
            add_polynomial(arena, &all, FEATURE_LINEAR, j, j);
        if (classes & 1U << FEATURE_QUADRATIC)
            add_polynomial(arena, &all, FEATURE_QUADRATIC, j, j);
        for (size_t other = j + 1; classes & 1U << FEATURE_PRODUCT && other < sites->layers.rows; other++)
            if (!categorical[other] && varies(sites, other))
                add_polynomial(arena, &all, FEATURE_PRODUCT, j, other);
        if (classes & 1U << FEATURE_HINGE)
            add_hinges(arena, &all, j);
        if (classes & 1U << FEATURE_THRESHOLD)
            add_thresholds(arena, &all, j);
    }
    all.means = NEW(arena, double, all.features.count);
    all.penalties = NEW(arena, double, all.features.count);
    penalties_find(arena, sites, all.features.items, all.features.count, all.means, all.penalties);
    for (size_t f = 0; f < all.features.count; f++)
        all.penalties[f] *= regularization * sites->present_total;
    return all;
}

static void sum_hinges(const Sites *sites, const FeatureRun *run, const Feature *hinges, const double *values,
                       double *sums)
{
    const double *x = matrix_row(&sites->layers, hinges->predictor);
    const double low = hinges->from, high = hinges->to;
    double totals[HINGE_INTERVALS] = {0}, moments[HINGE_INTERVALS] = {0};
    for (size_t i = 0; i < sites->layers.columns; i++) {
        totals[run->bins[i]] += values[i];
        moments[run->bins[i]] += values[i] * (x[i] - low);
    }
    double total = 0, moment = 0, ramps[HINGE_INTERVALS]; /* the sums of values times max(0, x - knot) */
    for (size_t k = HINGE_INTERVALS; k-- > 0;) {
        total += totals[k];
        moment += moments[k];
        ramps[k] = moment - (hinges[k].from - low) * total;
        sums[k] = ramps[k] / (high - hinges[k].from);
    }
    for (size_t k = 1; k < HINGE_INTERVALS; k++)
        sums[HINGE_INTERVALS + k - 1] = (ramps[0] - ramps[k]) / (hinges[k].from - low);
}

static void sum_thresholds(const Sites *sites, const FeatureRun *run, const double *values, double *sums)
{
    double totals[THRESHOLD_INTERVALS] = {0}, total = 0;
    for (size_t i = 0; i < sites->layers.columns; i++)
        totals[run->bins[i]] += values[i];
    for (size_t k = THRESHOLD_INTERVALS; k-- > FIRST_THRESHOLD;)
        sums[k - FIRST_THRESHOLD] = total += totals[k];
}

static double sum_polynomial(const Sites *sites, const Feature *feature, const double *values)
{
    enum { BLOCK = 512 };
    double sum = 0;
    for (size_t first = 0; first < sites->layers.columns; first += BLOCK) {
        const size_t left = sites->layers.columns - first, count = fewer(left, BLOCK);
        double block[BLOCK] = {0};
        feature_add(feature, 1, false, (Stretch){&sites->layers, first, count}, block);
        sum += vector_dot(block, values + first, count);
    }
    return sum;
}

typedef struct {
    const Candidates *all;
    const double *values;
    double *sums;
} Summing;

static bool sum_run(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Summing *job = context;
    const Sites *sites = job->all->sites;
    const FeatureRun *run = &job->all->runs.items[index];
    const Feature *features = &job->all->features.items[run->first];
    double *sums = job->sums + run->first;
    if (feature_is_polynomial(features)) {
        *sums = sum_polynomial(sites, features, job->values);
    } else if (features->class == FEATURE_HINGE) {
        sum_hinges(sites, run, features, job->values, sums);
    } else if (features->class == FEATURE_THRESHOLD) {
        sum_thresholds(sites, run, job->values, sums);
    } else {
        memset(sums, 0, run->count * sizeof *sums);
        for (size_t i = 0; i < sites->layers.columns; i++)
            sums[run->bins[i]] += job->values[i];
    }
    return true;
}

void candidates_sum(const Candidates *candidates, const double *values, double *sums)
{
    Summing job = {.all = candidates, .values = values};
    job.sums = sums;
    parallel_for(candidates->runs.count, sum_run, &job, NULL);
}
