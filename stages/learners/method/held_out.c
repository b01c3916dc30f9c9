#include "stages/learners/method/held_out.h"

#include "engine/base/pool.h"
#include "stages/learners/method/refit_log.h"
#include "stages/numerics/summary.h"

#include <string.h>

enum { LEAST_FOLDS_TO_DRAW = 8 };

HeldOut held_out_new(Arena *arena, const Examples *examples, Folds folds, bool separated)
{
    size_t *starts = NEW(arena, size_t, folds.count + 1);
    for (size_t i = 0; i < folds.count; i++)
        starts[i + 1] = starts[i] + folds.items[i].test.count;
    const size_t count = starts[folds.count];
    uint32_t *rows = NEW_UNSET(arena, uint32_t, count);
    for (size_t i = 0; i < folds.count; i++)
        for (size_t j = 0; j < folds.items[i].test.count; j++)
            rows[starts[i] + j] = folds.items[i].test.items[j];
    return (HeldOut){.type = examples->type,
                     .classes = examples->classes,
                     .separated = separated,
                     .fold_count = folds.count,
                     .starts = starts,
                     .rows = rows,
                     .observed =
                         column_take(arena, &(Column){.numbers = examples->y}, (Rows){rows, count}).numbers,
                     .predicted = numbers_missing(arena, count)};
}

typedef struct {
    Validated *results;
    RefitLog log;
} Collecting;

static void collect(void *context, const Refit *refit, const Fitted *fitted)
{
    (void)fitted;
    const Collecting *job = context;
    const HeldOut *held = &job->results[refit->setting].held;
    if (!refit_log_add(&job->log, refit->setting * held->fold_count + refit->fold, refit))
        return;
    const size_t first = held->starts[refit->fold], count = held->starts[refit->fold + 1] - first;
    for (size_t i = 0; i < count; i++)
        held->predicted[first + i] = prediction_estimate(&refit->test, held->type, i);
    if (held->chances.values && count > 0)
        memcpy(matrix_row(&held->chances, first), refit->test.values.values,
               count * held->chances.columns * sizeof(double));
}

const Validated *method_validate(Arena *arena, const Method *method, const Validation *validation)
{
    const size_t settings = validation->settings ? validation->setting_count : 1,
                 folds = validation->folds.count;
    const bool classes = validation->examples->type == TARGET_CLASSES;
    const HeldOut empty = held_out_new(arena, validation->examples, validation->folds, validation->separated);
    Collecting job = {NEW(arena, Validated, settings), refit_log_new(arena, settings * folds)};
    for (size_t i = 0; i < settings; i++) {
        job.results[i] = (Validated){.held = empty, .notes.arena = arena};
        job.results[i].held.predicted = numbers_missing(arena, held_out_count(&empty));
        if (classes && validation->wants_chances)
            job.results[i].held.chances = matrix_zeroed(arena, held_out_count(&empty), empty.classes.count);
    }
    method_refit(method, &(Refits){.examples = validation->examples,
                                   .folds = validation->folds,
                                   .settings = validation->settings,
                                   .setting_count = validation->setting_count,
                                   .classes_only = classes && !validation->wants_chances,
                                   .deliver = collect,
                                   .context = &job});
    for (size_t i = 0; i < settings; i++) {
        const size_t failed = refit_log_close(&job.log, i * folds, folds, &job.results[i].notes);
        if (failed == NOT_FOUND)
            continue;
        const char *label = validation->fold_labels.items ? validation->fold_labels.items[failed]
                                                          : text_format(arena, "%zu", failed + 1);
        job.results[i].failure =
            text_format(arena, "without fold %s: %s", label, job.log.failures[i * folds + failed]);
    }
    return job.results;
}

/* Predictions ready to be scored under any weights: all together, or fold by fold to be averaged. */
typedef struct {
    const HeldOut *held;
    size_t part_count;
    const size_t *starts;
    const PresenceFrame *rankings; /* presence, for each part */
    QuantityFrame frame;           /* a quantity, which is always one part */
} Scorer;

static Pairs pairs_of(const Scorer *scorer, size_t part, const double *weights)
{
    const size_t first = scorer->starts[part];
    return (Pairs){scorer->held->observed + first, scorer->held->predicted + first,
                   weights ? weights + first : NULL, scorer->starts[part + 1] - first};
}

static Scorer scorer_of_parts(Arena *arena, const HeldOut *held, const size_t *starts, size_t part_count)
{
    PresenceFrame *rankings = NEW_UNSET(arena, PresenceFrame, held->type == TARGET_PRESENCE ? part_count : 0);
    Scorer scorer = {.held = held, .part_count = part_count, .starts = starts, .rankings = rankings};
    if (held->type == TARGET_QUANTITY)
        scorer.frame = quantity_frame(arena, pairs_of(&scorer, 0, NULL));
    for (size_t i = 0; held->type == TARGET_PRESENCE && i < part_count; i++)
        rankings[i] = presence_frame(arena, pairs_of(&scorer, i, NULL));
    return scorer;
}

static Scorer scorer_new(Arena *arena, const HeldOut *held)
{
    if (held->type == TARGET_PRESENCE && held->separated)
        return scorer_of_parts(arena, held, held->starts, held->fold_count);
    const size_t whole[] = {0, held_out_count(held)};
    return scorer_of_parts(arena, held, COPY(arena, size_t, whole, 2), 1);
}

static Scores score_part(Arena *scratch, const Scorer *scorer, size_t part, const double *weights)
{
    const Pairs pairs = pairs_of(scorer, part, weights);
    if (scorer->held->type == TARGET_QUANTITY)
        return quantity_scores_in(&scorer->frame, pairs);
    if (scorer->held->type == TARGET_PRESENCE)
        return presence_scores_in(scratch, &scorer->rankings[part], pairs);
    const Matrix confusion = confusion_count(scratch, pairs, scorer->held->classes.count);
    return confusion_scores(&confusion);
}

/* `times`, if not NULL, says how often each part counts in the mean. */
static Scores score_parts(Arena *scratch, const Scorer *scorer, const double *weights, const uint32_t *times)
{
    if (scorer->part_count == 1)
        return score_part(scratch, scorer, 0, weights);
    Moments means[METRIC_COUNT] = {{0}};
    for (size_t part = 0; part < scorer->part_count; part++) {
        const Scores one = score_part(scratch, scorer, part, weights);
        for (size_t again = times ? times[part] : 1; again > 0; again--)
            for (size_t i = 0; i < METRIC_COUNT; i++)
                moments_add(&means[i], one.of[i]);
    }
    Scores scores;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        scores.of[i] = moments_mean(means[i]);
    return scores;
}

Scores held_out_scores(Arena *scratch, const HeldOut *held)
{
    const Scorer scorer = scorer_new(scratch, held);
    return score_parts(scratch, &scorer, NULL, NULL);
}

Scores held_out_fold_scores(Arena *scratch, const HeldOut *held, size_t fold)
{
    const Scorer scorer = scorer_of_parts(scratch, held, held->starts + fold, 1);
    return score_parts(scratch, &scorer, NULL, NULL);
}

const double *held_out_residuals(Arena *arena, const HeldOut *held)
{
    double *errors = NEW_UNSET(arena, double, held_out_count(held));
    for (size_t i = 0; i < held_out_count(held); i++)
        errors[i] = held->observed[i] - held->predicted[i];
    return errors;
}

PairedErrors held_out_paired_errors(Arena *arena, const HeldOut *held, const HeldOut *simpler)
{
    const size_t count = held_out_count(held);
    const double mean = simpler ? 0 : moments_of(held->observed, count, 1).mean;
    double *before = NEW_UNSET(arena, double, count);
    for (size_t i = 0; i < count; i++)
        before[i] = held->observed[i] - (simpler ? simpler->predicted[i] : mean);
    return (PairedErrors){before, held_out_residuals(arena, held), count};
}

typedef struct {
    Scorer scorer;
    const uint32_t *units; /* for each prediction, the sample or fold that it is drawn with */
    size_t unit_count;
    bool by_fold;
    Rng rng;
    Matrix scores;
} Resampling;

static bool score_resample(void *context, size_t replicate, Arena *scratch, Error *err)
{
    (void)err;
    const Resampling *job = context;
    const size_t count = held_out_count(job->scorer.held);
    uint32_t *times = NEW(scratch, uint32_t, job->unit_count);
    double *weights = NEW_UNSET(scratch, double, count);
    Rng rng = rng_derive(job->rng, replicate);
    for (size_t i = 0, units = job->unit_count; i < units; i++)
        times[rng_below(&rng, units)]++;
    for (size_t i = 0; i < count; i++)
        weights[i] = times[job->units[i]];
    const Scores scores = score_parts(scratch, &job->scorer, weights, job->by_fold ? times : NULL);
    memcpy(matrix_row(&job->scores, replicate), scores.of, sizeof scores.of);
    return true;
}

Matrix held_out_bootstrap(Arena *arena, const HeldOut *held, size_t count, Rng rng)
{
    if (count == 0)
        return matrix_unset(arena, 0, METRIC_COUNT);
    uint32_t *units = NEW(arena, uint32_t, held_out_count(held));
    Resampling job = {.scorer = scorer_new(arena, held),
                      .units = units,
                      .by_fold = held->separated && held->fold_count >= LEAST_FOLDS_TO_DRAW,
                      .rng = rng,
                      .scores = matrix_unset(arena, count, METRIC_COUNT)};
    size_t rows = 0;
    for (size_t i = 0; i < held_out_count(held); i++)
        rows = held->rows[i] < rows ? rows : held->rows[i] + 1;
    uint32_t *unit_after = NEW(arena, uint32_t, rows); /* one more than each row's unit */
    for (size_t fold = 0; fold < held->fold_count; fold++)
        for (size_t i = held->starts[fold]; i < held->starts[fold + 1]; i++) {
            if (!unit_after[held->rows[i]])
                unit_after[held->rows[i]] = (uint32_t)++job.unit_count;
            units[i] = job.by_fold ? (uint32_t)fold : unit_after[held->rows[i]] - 1;
        }
    job.unit_count = job.by_fold ? held->fold_count : job.unit_count;
    parallel_for(count, score_resample, &job, NULL);
    return job.scores;
}

Metrics metrics_of(TargetType type)
{
    static const Metric classes[] = {METRIC_ACCURACY,        METRIC_KAPPA,        METRIC_PRECISION,
                                     METRIC_RECALL,          METRIC_F1,           METRIC_BALANCED_ACCURACY,
                                     METRIC_MACRO_PRECISION, METRIC_MACRO_RECALL, METRIC_MACRO_F1};
    static const Metric quantity[] = {METRIC_RMSE, METRIC_R2, METRIC_SKILL, METRIC_AVG_BIAS, METRIC_MAX_BIAS};
    static const Metric presence[] = {METRIC_AUC,   METRIC_TSS,         METRIC_KAPPA,      METRIC_THRESHOLD,
                                      METRIC_BOYCE, METRIC_SENSITIVITY, METRIC_SPECIFICITY};
    if (type == TARGET_CLASSES)
        return (Metrics){classes, COUNT_OF(classes)};
    return type == TARGET_QUANTITY ? (Metrics){quantity, COUNT_OF(quantity)}
                                   : (Metrics){presence, COUNT_OF(presence)};
}

bool metric_choose(int setting, TargetType type, Metric *out, Error *err)
{
    const Metrics metrics = metrics_of(type);
    Buffer known = {0};
    bool found = false;
    *out = setting == UNSET_CHOICE ? metrics.items[0] : (Metric)setting;
    for (size_t i = 0; i < metrics.count; i++)
        if (metrics.items[i] != METRIC_THRESHOLD) {
            found |= metrics.items[i] == *out;
            buffer_format(&known, "%s%s", i ? ", " : "", metric_names[metrics.items[i]]);
        }
    if (!found)
        error_set(err, "'%s' is no score to go by for %s; choose from %s", metric_names[*out],
                  target_type_names[type], known.data);
    buffer_free(&known);
    return found;
}
