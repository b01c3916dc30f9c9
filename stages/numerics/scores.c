#include "stages/numerics/scores.h"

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
    return matrix_row_sum(&(Matrix){1, confusion->rows * confusion->columns, confusion->values}, 0);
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

enum { WINDOWS = 101 };

/* Spearman's correlation of some values with their own order. */
static double rank_trend(const double *values, size_t count)
{
    const double middle = ((double)count - 1) / 2;
    double xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        double rank = -0.5;
        for (size_t j = 0; j < count; j++)
            rank += values[j] < values[i] ? 1 : values[j] == values[i] ? 0.5 : 0;
        xx += ((double)i - middle) * ((double)i - middle);
        yy += (rank - middle) * (rank - middle);
        xy += ((double)i - middle) * (rank - middle);
    }
    return ratio_or(xy, sqrt(xx * yy), NAN);
}

/* The continuous Boyce index (Hirzel et al. 2006): whether the share of presences rises with the prediction,
 * in windows a tenth of the range wide. A window that holds the same ratio as the last is not counted again.
 */
static double boyce_index(Pairs pairs, Rows ranking)
{
    const double low = pairs.predicted[ranking.items[0]];
    const double range = pairs.predicted[ranking.items[ranking.count - 1]] - low;
    double ratios[WINDOWS], present = 0, all = 0;
    size_t count = 0, entered = 0, left = 0;
    for (size_t window = 0; window < WINDOWS; window++) {
        const double start = low + 0.9 * range * (double)window / (WINDOWS - 1);
        const double end = window + 1 < WINDOWS ? start + range / 10 : (double)INFINITY;
        for (; entered < ranking.count && pairs.predicted[ranking.items[entered]] <= end; entered++) {
            all += weight_of(pairs, ranking.items[entered]);
            present += weight_of(pairs, ranking.items[entered]) * pairs.observed[ranking.items[entered]];
        }
        for (; left < entered && pairs.predicted[ranking.items[left]] < start; left++) {
            all -= weight_of(pairs, ranking.items[left]);
            present -= weight_of(pairs, ranking.items[left]) * pairs.observed[ranking.items[left]];
        }
        if (all > 0 && (count == 0 || present / all != ratios[count - 1]))
            ratios[count++] = present / all;
    }
    return rank_trend(ratios, count);
}

Scores presence_scores(Pairs pairs, Rows ranking)
{
    Scores scores = scores_missing();
    double totals[2] = {0};
    for (size_t i = 0; i < ranking.count; i++)
        totals[pairs.observed[ranking.items[i]] > 0] += weight_of(pairs, ranking.items[i]);
    if (totals[0] == 0 || totals[1] == 0)
        return scores;

    double below[2] = {0}, wins = 0, best = -1;
    for (size_t i = 0; i < ranking.count;) {
        const double threshold = pairs.predicted[ranking.items[i]];
        const double hits = totals[1] - below[1], false_alarms = totals[0] - below[0];
        const double gain =
            hits * totals[0] - false_alarms * totals[1]; /* TSS in whole numbers, so ties are exact */
        if (gain > best) {
            best = gain;
            scores.of[METRIC_THRESHOLD] = threshold;
            scores.of[METRIC_SENSITIVITY] = hits / totals[1];
            scores.of[METRIC_SPECIFICITY] = below[0] / totals[0];
            scores.of[METRIC_KAPPA] =
                two_class_kappa(hits, totals[1], hits + false_alarms, totals[0] + totals[1]);
        }
        double tied[2] = {0};
        for (; i < ranking.count && pairs.predicted[ranking.items[i]] == threshold; i++)
            tied[pairs.observed[ranking.items[i]] > 0] += weight_of(pairs, ranking.items[i]);
        wins += tied[1] * (below[0] + tied[0] / 2);
        below[0] += tied[0];
        below[1] += tied[1];
    }
    scores.of[METRIC_AUC] = wins / (totals[0] * totals[1]);
    scores.of[METRIC_TSS] = best / (totals[0] * totals[1]);
    scores.of[METRIC_BOYCE] = boyce_index(pairs, ranking);
    return scores;
}
