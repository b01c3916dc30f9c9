/* Scores of predictions against observations. */
#pragma once

#include "engine/stage/table.h"
#include "stages/numerics/matrix.h"

typedef enum {
    /* classes */
    METRIC_ACCURACY,
    METRIC_KAPPA, /* also presence */
    METRIC_PRECISION,
    METRIC_RECALL,
    METRIC_F1,
    METRIC_BALANCED_ACCURACY,
    METRIC_MACRO_PRECISION,
    METRIC_MACRO_RECALL,
    METRIC_MACRO_F1,
    /* quantities */
    METRIC_RMSE,
    METRIC_R2,
    METRIC_SKILL,
    METRIC_AVG_BIAS,
    METRIC_MAX_BIAS,
    /* presence */
    METRIC_AUC,
    METRIC_TSS,
    METRIC_THRESHOLD,
    METRIC_BOYCE,
    METRIC_SENSITIVITY,
    METRIC_SPECIFICITY,
    METRIC_COUNT
} Metric;

extern const char *const metric_names[]; /* in that order, for `choices` */

/* A score that is undefined, or is for another type of target, is NAN. */
typedef struct {
    double of[METRIC_COUNT];
} Scores;

Scores scores_missing(void);
/* The score, turned so that more is always better. */
double metric_merit(Metric metric, double score);

/* Observations and predictions. A weight says how often a pair counts, as in a bootstrap; NULL for once each.
 */
typedef struct {
    const double *observed, *predicted;
    const double *weights;
    size_t count;
} Pairs;

/* Observed classes in rows and predicted ones in columns, with one column more for "no prediction" (NAN),
 * which counts as wrong. */
Matrix confusion_count(Arena *arena, Pairs pairs, size_t classes);

/* One class against the rest. As in scikit-learn, a ratio of nothing to nothing is 0. */
typedef struct {
    double observed, predicted, precision, recall, f1, kappa;
} ClassScores;

ClassScores confusion_class(const Matrix *confusion, size_t class);
/* Macro means run over the classes that were observed or predicted; balanced accuracy over those observed. */
Scores confusion_scores(const Matrix *confusion);

/* As rioja defines them. Pairs without a prediction are left out. */
Scores quantity_scores(Pairs pairs);

enum { SEGMENTS = 10 }; /* of the gradient, for max_bias */

/* What does not depend on the weights, to score the same pairs under many. */
typedef struct {
    double observed, predicted; /* the means */
    double edges[SEGMENTS];
    const uint8_t *segments; /* of each pair */
} QuantityFrame;

QuantityFrame quantity_frame(Arena *arena, Pairs pairs);
Scores quantity_scores_in(const QuantityFrame *frame, Pairs pairs);

/* Observations are 0 or 1, and pairs without a prediction are left out. The threshold is the lowest
 * prediction at or above which calling "present" gives the best TSS; kappa, sensitivity and specificity are
 * at that threshold. */
Scores presence_scores(Arena *scratch, Pairs pairs);

enum { BOYCE_WINDOWS = 101 }; /* of the predictions */

/* Again, what does not depend on the weights. */
typedef struct {
    const double *levels; /* the different predictions, rising */
    size_t level_count;
    const uint32_t *tallies; /* for each pair, 2 (its level + 1) + its observation; 0 without a prediction */
    struct {
        uint32_t first, end;
    } windows[BOYCE_WINDOWS]; /* the levels in each */
} PresenceFrame;

PresenceFrame presence_frame(Arena *arena, Pairs pairs);
Scores presence_scores_in(Arena *scratch, const PresenceFrame *frame, Pairs pairs);
