#include "stages/numerics/scores.h"

#include "stages/numerics/sort.h"

#include <math.h>

const char *const metric_names[] = {
    "accuracy",     "kappa",    "precision", "recall", "f1",          "balanced_accuracy", "macro_precision",
    "macro_recall", "macro_f1", "rmse",      "r2",     "skill",       "avg_bias",          "max_bias",
    "auc",          "tss",      "threshold", "boyce",  "sensitivity", "specificity",       NULL,
};

Scores scores_missing(void)
{
    Scores scores;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        scores.of[i] = NAN;
    return scores;
}

double metric_merit(Metric metric, double score)
{
    return metric == METRIC_RMSE || metric == METRIC_AVG_BIAS || metric == METRIC_MAX_BIAS ? -fabs(score)
                                                                                           : score;
}

static double weight_of(Pairs pairs, size_t i)
{
    return pairs.weights ? pairs.weights[i] : 1;
}

static double ratio_or(double part, double whole, double otherwise)
{
    return whole > 0 ? part / whole : otherwise;
}

Matrix confusion_count(Arena *arena, Pairs pairs, size_t classes)
{
    const Matrix confusion = matrix_zeroed(arena, classes, classes + 1);
    for (size_t i = 0; i < pairs.count; i++)
        matrix_row(
            &confusion,
            (size_t)pairs.observed[i])[isnan(pairs.predicted[i]) ? classes : (size_t)pairs.predicted[i]] +=
            weight_of(pairs, i);
    return confusion;
}

static double two_class_kappa(double hits, double observed, double predicted, double total)
{
    return ratio_or(2 * (hits * total - observed * predicted),
                    (observed + predicted) * total - 2 * observed * predicted, NAN);
}

static double confusion_total(const Matrix *confusion)
{
    return vector_sum(confusion->values, confusion->rows * confusion->columns);
}

static ClassScores score_class(const Matrix *confusion, size_t class, double total)
{
    ClassScores scores = {.observed = matrix_row_sum(confusion, class)};
    for (size_t row = 0; row < confusion->rows; row++)
        scores.predicted += matrix_row(confusion, row)[class];
    const double hits = matrix_row(confusion, class)[class];
    scores.precision = ratio_or(hits, scores.predicted, 0);
    scores.recall = ratio_or(hits, scores.observed, 0);
    scores.f1 = ratio_or(2 * hits, scores.observed + scores.predicted, 0);
    scores.kappa = two_class_kappa(hits, scores.observed, scores.predicted, total);
    return scores;
}

ClassScores confusion_class(const Matrix *confusion, size_t class)
{
    return score_class(confusion, class, confusion_total(confusion));
}

Scores confusion_scores(const Matrix *confusion)
{
    const double total = confusion_total(confusion);
    double hits = 0, by_chance = 0, observed_classes = 0, seen_classes = 0;
    ClassScores weighted = {0}, plain = {0};
    for (size_t class = 0; class < confusion->rows; class ++) {
        const ClassScores one = score_class(confusion, class, total);
        hits += matrix_row(confusion, class)[class];
        by_chance += one.observed * one.predicted;
        observed_classes += one.observed > 0;
        seen_classes += one.observed + one.predicted > 0;
        weighted.precision += one.observed * one.precision;
        weighted.f1 += one.observed * one.f1;
        plain.precision += one.precision;
        plain.recall += one.recall;
        plain.f1 += one.f1;
    }
    Scores scores = scores_missing();
    scores.of[METRIC_ACCURACY] = scores.of[METRIC_RECALL] = ratio_or(hits, total, NAN);
    scores.of[METRIC_KAPPA] = ratio_or(hits * total - by_chance, total * total - by_chance, NAN);
    scores.of[METRIC_PRECISION] = ratio_or(weighted.precision, total, NAN);
    scores.of[METRIC_F1] = ratio_or(weighted.f1, total, NAN);
    scores.of[METRIC_BALANCED_ACCURACY] = ratio_or(plain.recall, observed_classes, NAN);
    scores.of[METRIC_MACRO_PRECISION] = ratio_or(plain.precision, seen_classes, NAN);
    scores.of[METRIC_MACRO_RECALL] = ratio_or(plain.recall, seen_classes, NAN);
    scores.of[METRIC_MACRO_F1] = ratio_or(plain.f1, seen_classes, NAN);
    return scores;
}

/* Segments are open below and closed above, and the first also holds the least value. */
static size_t segment_of(double value, const double edges[SEGMENTS])
{
    size_t segment = 0;
    for (size_t i = 1; i < SEGMENTS; i++)
        segment += value > edges[i];
    return segment;
}

/* Without `segments`. */
static QuantityFrame find_frame(Pairs pairs)
{
    QuantityFrame frame = {0};
    double count = 0, low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < pairs.count; i++) {
        if (isnan(pairs.predicted[i]))
            continue;
        count++;
        frame.observed += pairs.observed[i];
        frame.predicted += pairs.predicted[i];
        low = pairs.observed[i] < low ? pairs.observed[i] : low;
        high = pairs.observed[i] > high ? pairs.observed[i] : high;
    }
    frame.observed /= count;
    frame.predicted /= count;
    for (size_t i = 0; i < SEGMENTS; i++)
        frame.edges[i] = low + (double)i * ((high - low) / SEGMENTS);
    return frame;
}

QuantityFrame quantity_frame(Arena *arena, Pairs pairs)
{
    QuantityFrame frame = find_frame(pairs);
    uint8_t *segments = NEW_UNSET(arena, uint8_t, pairs.count);
    for (size_t i = 0; i < pairs.count; i++)
        segments[i] = (uint8_t)segment_of(pairs.observed[i], frame.edges);
    frame.segments = segments;
    return frame;
}

/* A sum of squares about the mean, from one about a point near it. What rounding leaves of none is 0. */
static double about_mean(double squares, double sum, double count)
{
    const double left = squares - sum * sum / count;
    return left > 1e-9 * squares ? left : 0;
}

Scores quantity_scores_in(const QuantityFrame *frame, Pairs pairs)
{
    struct {
        double residuals, count;
    } segments[SEGMENTS] = {{0}};
    double errors = 0, xs = 0, ys = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < pairs.count; i++) {
        if (isnan(pairs.predicted[i]))
            continue;
        const double weight = weight_of(pairs, i), residual = pairs.observed[i] - pairs.predicted[i];
        const double x = pairs.observed[i] - frame->observed, y = pairs.predicted[i] - frame->predicted;
        const size_t segment =
            frame->segments ? frame->segments[i] : segment_of(pairs.observed[i], frame->edges);
        segments[segment].residuals += weight * residual;
        segments[segment].count += weight;
        errors += weight * residual * residual;
        xs += weight * x;
        ys += weight * y;
        xx += weight * x * x;
        yy += weight * y * y;
        xy += weight * x * y;
    }
    double count = 0, residuals = 0, largest = 0;
    for (size_t i = 0; i < SEGMENTS; i++) {
        count += segments[i].count;
        residuals += segments[i].residuals;
        largest = fmax(largest, ratio_or(fabs(segments[i].residuals), segments[i].count, 0));
    }
    Scores scores = scores_missing();
    if (count == 0)
        return scores;
    xx = about_mean(xx, xs, count);
    xy -= xs * ys / count;
    scores.of[METRIC_RMSE] = sqrt(errors / count);
    scores.of[METRIC_R2] = ratio_or(xy * xy, xx * about_mean(yy, ys, count), NAN);
    scores.of[METRIC_SKILL] = 100 * (1 - ratio_or(errors, xx, NAN));
    scores.of[METRIC_AVG_BIAS] = residuals / count;
    scores.of[METRIC_MAX_BIAS] = largest;
    return scores;
}

Scores quantity_scores(Pairs pairs)
{
    const QuantityFrame frame = find_frame(pairs);
    return quantity_scores_in(&frame, pairs);
}

/* The first level, from `level` on, that is above the value, or if `or_equal` is not below it. */
static uint32_t level_past(const PresenceFrame *frame, uint32_t level, double value, bool or_equal)
{
    while (level < frame->level_count &&
           (or_equal ? frame->levels[level] < value : frame->levels[level] <= value))
        level++;
    return level;
}

PresenceFrame presence_frame(Arena *arena, Pairs pairs)
{
    const Rows ranking = sort_present(arena, pairs.predicted, pairs.count);
    double *levels = NEW_UNSET(arena, double, ranking.count);
    uint32_t *tallies = NEW(arena, uint32_t, pairs.count), count = 0;
    for (size_t i = 0; i < ranking.count; i++) {
        const uint32_t pair = ranking.items[i];
        if (count == 0 || pairs.predicted[pair] != levels[count - 1])
            levels[count++] = pairs.predicted[pair];
        tallies[pair] = 2 * count + (pairs.observed[pair] > 0);
    }
    PresenceFrame frame = {.levels = levels, .level_count = count, .tallies = tallies};
    uint32_t first = 0, end = 0;
    for (size_t window = 0; count > 0 && window < BOYCE_WINDOWS; window++) {
        const double range = levels[count - 1] - levels[0];
        const double start = levels[0] + 0.9 * range * (double)window / (BOYCE_WINDOWS - 1);
        frame.windows[window].first = first = level_past(&frame, first, start, true);
        frame.windows[window].end = end =
            window + 1 < BOYCE_WINDOWS ? level_past(&frame, end, start + range / 10, false) : count;
    }
    return frame;
}

/* Spearman's correlation of some values with their own order. */
VECTORIZED static double rank_trend(const double *values, size_t count)
{
    const double middle = ((double)count - 1) / 2;
    double xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t halves = -1;
        for (size_t j = 0; j < count; j++)
            halves += (int64_t)(values[j] < values[i]) + (int64_t)(values[j] <= values[i]);
        const double rank = (double)halves / 2;
        xx += ((double)i - middle) * ((double)i - middle);
        yy += (rank - middle) * (rank - middle);
        xy += ((double)i - middle) * (rank - middle);
    }
    return xx * yy > 0 ? xy / sqrt(xx * yy) : (double)NAN;
}

/* Absences, then presences. */
typedef double Tally[2];

/* The continuous Boyce index (Hirzel et al. 2006): whether the share of presences rises with the prediction,
 * in windows a tenth of the range wide. A window that holds the same ratio as the last is not counted again.
 */
static double boyce_index(const PresenceFrame *frame, Tally *below)
{
    double ratios[BOYCE_WINDOWS];
    size_t count = 0;
    for (size_t window = 0; window < BOYCE_WINDOWS; window++) {
        const double *before = below[frame->windows[window].first],
                     *after = below[frame->windows[window].end];
        const double present = after[1] - before[1], all = present + after[0] - before[0];
        if (all > 0 && (count == 0 || present / all != ratios[count - 1]))
            ratios[count++] = present / all;
    }
    return rank_trend(ratios, count);
}

Scores presence_scores_in(Arena *scratch, const PresenceFrame *frame, Pairs pairs)
{
    /* Each level is counted in the next one's place, which then becomes the sum of all before it. */
    double *counts = NEW(scratch, double, 2 * (frame->level_count + 1));
    for (size_t i = 0; i < pairs.count; i++)
        counts[frame->tallies[i]] += weight_of(pairs, i);
    counts[0] = counts[1] = 0;
    Tally *below = (Tally *)counts;
    double absences = 0, presences = 0, wins = 0;
    for (size_t next = 1; next <= frame->level_count; next++) {
        wins += below[next][1] * (absences + below[next][0] / 2);
        below[next][0] = absences += below[next][0];
        below[next][1] = presences += below[next][1];
    }
    Scores scores = scores_missing();
    if (absences == 0 || presences == 0)
        return scores;

    size_t best = 0;
    double best_gain = 0;
    for (size_t level = 1; level < frame->level_count; level++) {
        /* TSS in whole numbers, so ties are exact. */
        const double gain = below[level][0] * presences - below[level][1] * absences;
        if (gain > best_gain) {
            best_gain = gain;
            best = level;
        }
    }
    const double hits = presences - below[best][1], false_alarms = absences - below[best][0];
    scores.of[METRIC_THRESHOLD] = frame->levels[best];
    scores.of[METRIC_SENSITIVITY] = hits / presences;
    scores.of[METRIC_SPECIFICITY] = below[best][0] / absences;
    scores.of[METRIC_KAPPA] = two_class_kappa(hits, presences, hits + false_alarms, absences + presences);
    scores.of[METRIC_AUC] = wins / (absences * presences);
    scores.of[METRIC_TSS] = best_gain / (absences * presences);
    scores.of[METRIC_BOYCE] = boyce_index(frame, below);
    return scores;
}

Scores presence_scores(Arena *scratch, Pairs pairs)
{
    const PresenceFrame frame = presence_frame(scratch, pairs);
    return presence_scores_in(scratch, &frame, pairs);
}
