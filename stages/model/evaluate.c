#include "stages/figures/figure.h"
#include "stages/learners/model.h"
#include "stages/model/evaluation.h"
#include "stages/numerics/paired_test.h"

enum { RANDOM_SIGN_SETS = 999 };

typedef struct {
    Input model, split;
    long bootstrap;
    double level;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, model), .required = true, .kinds = KINDS(&model_kind),
     .help = "The model whose method is scored."},
    {PARAM_INPUT(Options, split), .required = true, .kinds = KINDS(&split_kind),
     .help = "Folds of the model's own samples."},
    PARAMS_INTERVALS(Options, 0),
    {0},
};

static const TableSpec tables[] = {
    {"metrics", TABLE_HEADLINE,
     "Scores on held-out samples. For classes, `accuracy`, `kappa`, `precision`, `recall` and `f1` weigh "
     "each by its size, and `balanced_accuracy`, `macro_precision`, `macro_recall` and `macro_f1` equally. "
     "For a quantity, `rmse` is in its units, `r2` is the squared correlation, `skill` is the percent of "
     "variance explained, and `avg_bias` and `max_bias` are observed minus predicted. For presence, `auc` "
     "and `boyce` judge the ranking, and `tss`, `sensitivity` and `specificity` are at the `threshold` that "
     "gives the best TSS. There is a row for each step in which the learner grows, and `selected` marks the "
     "model's own. `p_value` and `p_normal` test a step against the one before."},
    {"intervals", TABLE_DETAIL,
     "Each `metric` with its `estimate` and the `low` and `high` ends of its bootstrap interval."},
    {"predictions", TABLE_DETAIL,
     "Each held-out prediction: `sample`, `fold`, `observed`, `predicted`, then `residual` or `p_CLASS` for "
     "each class."},
    {"folds", TABLE_DETAIL, "Each `fold`: its number of test `samples` and its scores."},
    CLASS_TABLES,
    {"leading", TABLE_INTERNAL, NULL},
    {0},
};

/* The settings to score: one for each number of steps, or none but the model's own. */
typedef struct {
    const char *name;
    Variant *settings;
    size_t count, selected;
} Steps;

static bool list_steps(Arena *arena, const Method *method, Folds folds, Steps *out, Error *err)
{
    const LearnerType *learner = learner_of(&method->learner);
    *out = (Steps){.count = 1};
    const size_t chosen = learner_steps(&method->learner);
    if (chosen == 0 || method_searches_again(method, folds))
        return true;
    const size_t most = learner->most_steps(method->learner.options);
    out->name = learner->steps_setting;
    out->selected = chosen - 1;
    out->count = most > chosen ? most : chosen;
    out->settings = NEW(arena, Variant, out->count);
    for (size_t i = 0; i < out->count; i++)
        if (!learner_with_steps(arena, &method->learner, i + 1, &out->settings[i], err))
            return false;
    return true;
}

/* Van der Voet's test of each step against the one before, and of the first against the mean. */
static void add_step_tests(const StageCall *call, const Validated *results, Table *table)
{
    Arena *arena = call->arena;
    stage_fact_text(call, "tested_steps", "true");
    double *randomised = table_add_numbers(arena, table, "p_value"),
           *normal = table_add_numbers(arena, table, "p_normal");
    for (size_t step = 0; step < table->rows && !results[step].failure; step++) {
        const PairedErrors errors =
            held_out_paired_errors(arena, &results[step].held, step ? &results[step - 1].held : NULL);
        randomised[step] = paired_test_randomised(arena, errors, RANDOM_SIGN_SETS,
                                                  rng_derive(rng_derive_named(call->rng, "signs"), step));
        normal[step] = paired_test_normal(errors);
    }
}

/* Returns the scores of the model as it is. */
static Scores write_metrics(const StageCall *call, const Steps *steps, const Validated *results)
{
    Arena *arena = call->arena;
    Table table = {.rows = steps->count};
    Scores *scores = NEW(arena, Scores, steps->count);
    double *numbers = steps->name ? table_add_numbers(arena, &table, steps->name) : NULL;
    for (size_t i = 0; i < steps->count; i++) {
        scores[i] = results[i].failure ? scores_missing() : held_out_scores(arena, &results[i].held);
        if (numbers)
            numbers[i] = (double)i + 1;
    }
    add_score_columns(arena, &table, results->held.type, scores);
    if (steps->name && results->held.type == TARGET_QUANTITY)
        add_step_tests(call, results, &table);
    const char **selected = steps->name ? table_add_texts(arena, &table, "selected") : NULL;
    for (size_t i = 0; selected && i < steps->count; i++)
        selected[i] = i == steps->selected ? "true" : "false";
    stage_table(call, "metrics", &table);
    return scores[steps->selected];
}

static void write_intervals(const StageCall *call, const HeldOut *held, Scores scores, const char *target)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const Metrics metrics = metrics_of(held->type);
    const Matrix resampled =
        held_out_bootstrap(arena, held, (size_t)opt->bootstrap, rng_derive_named(call->rng, "intervals"));
    Table table = {.rows = metrics.count};
    const char **names = table_add_texts(arena, &table, "metric");
    double *estimates = table_add_numbers(arena, &table, "estimate");
    double *low = table_add_numbers(arena, &table, "low"), *high = table_add_numbers(arena, &table, "high");
    for (size_t i = 0; i < metrics.count; i++) {
        names[i] = metric_names[metrics.items[i]];
        estimates[i] = scores.of[metrics.items[i]];
        bootstrap_interval(arena, &resampled, metrics.items[i], opt->level, &low[i], &high[i]);
    }
    stage_table(call, "intervals", &table);
    table.rows = 2; /* the two scores that are most often quoted */
    stage_table(call, "leading", &table);
    figure_add(call,
               &(Figure){.name = "scores",
                         .title = text_format(arena, "Held-out scores for " NAMED, target),
                         .caption = opt->bootstrap ? text_format(arena, "With %g%% bootstrap intervals.",
                                                                 100 * opt->level)
                                                   : NULL,
                         .x_label = "Score",
                         .facet = "metric",
                         .free_x = true,
                         .sweep = SWEEP_AS_ROWS,
                         LAYERS({MARK_INTERVAL, "leading", .low = "low", .high = "high"},
                                {MARK_POINTS, "leading", .x = "estimate"})});
}

static void add_class_names(Arena *arena, Table *table, const char *name, const double *positions,
                            Names classes)
{
    const char **texts = table_add_texts(arena, table, name);
    for (size_t i = 0; i < table->rows; i++)
        texts[i] = isnan(positions[i]) ? NULL : classes.items[(size_t)positions[i]];
}

static void write_predictions(const StageCall *call, const Evaluation *evaluation, Names fold_labels)
{
    Arena *arena = call->arena;
    const HeldOut *held = &evaluation->held;
    Table table = {.rows = held_out_count(held)};
    table_add(arena, &table,
              column_take(arena, &(Column){.name = "sample", .texts = evaluation->samples.items},
                          (Rows){held->rows, table.rows}));
    const char **folds = table_add_texts(arena, &table, "fold");
    for (size_t fold = 0; fold < held->fold_count; fold++)
        for (size_t i = held->starts[fold]; i < held->starts[fold + 1]; i++)
            folds[i] = fold_labels.items[fold];
    if (held->type == TARGET_CLASSES) {
        add_class_names(arena, &table, "observed", held->observed, held->classes);
        add_class_names(arena, &table, "predicted", held->predicted, held->classes);
        const Matrix by_class = matrix_transposed(arena, &held->chances);
        for (size_t i = 0; i < held->classes.count; i++)
            table_add(arena, &table,
                      (Column){.name = text_format(arena, "p_%s", held->classes.items[i]),
                               .numbers = matrix_row(&by_class, i)});
    } else {
        table_add(arena, &table, (Column){.name = "observed", .numbers = held->observed});
        table_add(arena, &table, (Column){.name = "predicted", .numbers = held->predicted});
    }
    if (held->type == TARGET_QUANTITY)
        table_add(arena, &table, (Column){.name = "residual", .numbers = held_out_residuals(arena, held)});
    stage_table(call, "predictions", &table);
}

static void write_folds(const StageCall *call, const HeldOut *held, Names labels)
{
    Arena *arena = call->arena;
    Table table = {.rows = held->fold_count};
    table_add(arena, &table, (Column){.name = "fold", .texts = labels.items});
    double *samples = table_add_numbers(arena, &table, "samples");
    Scores *scores = NEW(arena, Scores, table.rows);
    NameVector one_sided = {0};
    Arena *scratch = arena_create();
    for (size_t fold = 0; fold < table.rows; fold++, arena_clear(scratch)) {
        samples[fold] = (double)(held->starts[fold + 1] - held->starts[fold]);
        scores[fold] = held_out_fold_scores(scratch, held, fold);
        if (held->type == TARGET_PRESENCE && held->separated && isnan(scores[fold].of[METRIC_AUC]))
            PUSH(arena, &one_sided, labels.items[fold]);
    }
    arena_destroy(scratch);
    add_score_columns(arena, &table, held->type, scores);
    stage_table(call, "folds", &table);
    if (held->type == TARGET_PRESENCE && held->separated && held->fold_count > 1) {
        note(call->notes, "The folds are groups or places, so the scores are means over folds.");
        stage_fact_text(call, "fold_means", "true");
    }
    if (one_sided.count > 0)
        note_warning(call->notes, "Skipped %zu of %zu folds that lack presences or absences: %s.",
                     one_sided.count, table.rows, names_join(arena, NAMES_OF(one_sided), 20));
}

static void describe_errors(const StageCall *call, const Evaluation *evaluation)
{
    Arena *arena = call->arena;
    const HeldOut *held = &evaluation->held;
    NameVector silent = {0};
    for (size_t i = 0; i < held_out_count(held); i++)
        if (isnan(held->predicted[i]))
            PUSH(arena, &silent, evaluation->samples.items[held->rows[i]]);
    if (silent.count > 0)
        note_warning(call->notes, "%zu test sample%s got no prediction, and %s: %s.", silent.count,
                     plural(silent.count),
                     held->type == TARGET_CLASSES ? "that counts as wrong" : "the scores leave that out",
                     names_join(arena, NAMES_OF(silent), 20));
    if (held->type == TARGET_CLASSES) {
        const Matrix confusion = confusion_count(
            arena, (Pairs){held->observed, held->predicted, NULL, held_out_count(held)}, held->classes.count);
        write_class_tables(call, &confusion, held->classes);
    }
    if (held->type != TARGET_QUANTITY)
        return;
    const char *observed = text_format(arena, "Observed %s", evaluation->target);
    figure_add(call, &(Figure){.name = "predicted",
                               .title = "Predicted against observed",
                               .caption = "Each sample as predicted without it.",
                               .x_label = observed,
                               .y_label = text_format(arena, "Predicted %s", evaluation->target),
                               .diagonal = true,
                               LAYERS({MARK_POINTS, "predictions", .x = "observed", .y = "predicted"})});
    figure_add(
        call,
        &(Figure){.name = "residuals",
                  .title = "Residuals",
                  .caption = "A slope means that estimates are drawn towards the middle of the gradient.",
                  .x_label = observed,
                  .y_label = "Observed minus predicted",
                  .zero_y = true,
                  LAYERS({MARK_POINTS, "predictions", .x = "observed", .y = "residual"})});
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    const Split *split = input_split(call, opt->split, err);
    OpenModel open;
    Validation validation;
    Steps steps;
    if (!split || !model_open(call, opt->model, &open, err) ||
        !training_validation(call->arena, &open.set, split, &validation, err) ||
        !list_steps(call->arena, &open.method, validation.folds, &steps, err))
        return false;
    model_note_refitting(&open, validation.folds, call->notes);
    validation.settings = steps.settings;
    validation.setting_count = steps.count;
    validation.wants_chances = true;
    const Validated *results = method_validate(call->arena, &open.method, &validation),
                    *own = &results[steps.selected];
    if (own->failure)
        return fail(err, "%s", own->failure);
    notes_merge(call->notes, &own->notes);

    const Evaluation evaluation = {open.model->formula.target, open.set.data.ids.names, own->held};
    stage_yield(call, &evaluation);
    stage_fact_text(call, "task", target_type_names[own->held.type]);
    stage_fact_number(call, "searched_again", method_searches_again(&open.method, validation.folds));
    const Scores scores = write_metrics(call, &steps, results);
    write_intervals(call, &own->held, scores, open.model->formula.target);
    write_predictions(call, &evaluation, validation.fold_labels);
    write_folds(call, &own->held, validation.fold_labels);
    describe_errors(call, &evaluation);
    return true;
}

const StageType evaluate_stage = {
    .spec =
        {.name = "evaluate",
         .summary = "Scores a model's method on samples that each refit has not seen.",
         .details =
             "The model is refitted, preprocessing included, on each fold's training part. If it was tuned, "
             "and the search saw a fold's test samples, the search is repeated inside that fold.\n\n"
             "Scores come from the pooled held-out predictions, unweighted. Under `group` or `blocks` "
             "splits, presence scores are means over the folds instead. Leave-one-out lowers a pooled `auc` "
             "where the model is weak, since leaving out a presence lowers its own prediction. `r2` is the "
             "squared correlation, `skill` is 100 (1 - SSE/SST), a bias is observed minus predicted, and "
             "`max_bias` is the largest mean bias in ten equal parts of the gradient. `tss` is the best over "
             "all thresholds, chosen on the very predictions that it scores, and so is optimistic. `p_value` "
             "is van der Voet's (1994) randomisation test of a step against the one before, with 999 "
             "draws.\n\n"
             "The intervals show how far a score would move with another set of test samples: they resample "
             "the samples, or whole folds if those are 8 or more groups. They do not cover another training "
             "set, nor spatial dependence.",
         .methods = "The model{model} was refitted on each training part of the split{split} and scored on "
                    "the held-out samples[first:, by [found.task=classes:accuracy, kappa, precision, recall "
                    "and F1|found.task=quantity:the root mean square error (RMSE), r² and bias|:the area "
                    "under the ROC curve (AUC) and the greatest true skill statistic (TSS; "
                    "@allouche2006)]][found.fold_means:, averaged over the folds][bootstrap:, with {level:%} "
                    "intervals from {bootstrap:#bootstrap resample}].[found.searched_again: Tuning was "
                    "repeated within each fold.][found.tested_steps: Each further step of the model was "
                    "tested against the one before by the randomisation test of @vandervoet1994().]",
         .params = params,
         .options_size = sizeof(Options)},
    .yields = &evaluation_kind,
    .tables = tables,
    .draws = always_draws,
    .run = run,
};
