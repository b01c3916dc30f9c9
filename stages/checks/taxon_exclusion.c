#include "stages/checks/reconstructions.h"
#include "stages/checks/subsets.h"
#include "stages/checks/verdict.h"

static const char CHECK[] = "taxon_exclusion";

typedef struct {
    Input model, data, split;
    int metric;
    Selection exclude;
    bool fossil_only;
    double warn_shift, fail_shift;
} Options;

static const Param params[] = {
    PARAM_CHECKED_MODEL(Options),
    PARAM_FOSSIL_DATA(Options),
    PARAM_CHECK_SPLIT(Options),
    PARAM_METRIC(Options),
    {PARAM_SELECTION(Options, exclude),
     .help = "Taxa to leave out together, such as far-travelled pine. By default the commonest taxon of "
             "`data`, or without that of the training set."},
    {PARAM_BOOL(Options, fossil_only), .fallback = "true",
     .help = "Also try the model with only the taxa that occur in `data`."},
    PARAMS_SHIFT(Options),
    {0},
};

static const TableSpec tables[] = {
    VERDICT_TABLE,
    {"scores", TABLE_HEADLINE,
     "Each `trial` (`all`, `excluded`, `fossil_only`): its `taxa` and training `samples`, its held-out "
     "scores, and how far it moves the reconstruction: `shift` (root mean square, or the share of classes "
     "that change) and `mean_shift`."},
    RECONSTRUCTIONS_TABLE,
    {0},
};

enum { MOST_TRIALS = 3 };

/* The first has all taxa. */
typedef struct {
    const char *names[MOST_TRIALS], *phrases[MOST_TRIALS];
    Subset subsets[MOST_TRIALS];
    double taxa[MOST_TRIALS];
    size_t count;
} Trials;

static void add_trial(Trials *trials, const char *name, const char *phrase, const bool *kept, size_t taxa)
{
    trials->names[trials->count] = name;
    trials->phrases[trials->count] = phrase;
    trials->subsets[trials->count] = (Subset){.predictors = kept, .resum = true};
    trials->taxa[trials->count++] = (double)taxa;
}

static bool add_exclusion(const Subject *subject, const double *totals, Trials *trials, Error *err)
{
    const Options *opt = subject->call->options;
    Arena *arena = subject->call->arena;
    const Names taxa = subject->examples->predictors;
    bool *chosen = NEW(arena, bool, taxa.count), *kept = NEW(arena, bool, taxa.count);
    if (!opt->exclude.given) {
        size_t commonest = 0;
        for (size_t i = 0; i < taxa.count; i++)
            commonest = totals[i] > totals[commonest] ? i : commonest;
        chosen[commonest] = true;
    } else if (!selection_apply(arena, &opt->exclude, taxa, "taxon", &chosen, err)) {
        return fail_within(err, "'exclude', among the taxa of " NAME_OF_MODEL);
    }
    NameVector excluded = {0};
    for (size_t i = 0; i < taxa.count; i++) {
        kept[i] = !chosen[i];
        if (chosen[i])
            PUSH(arena, &excluded, taxa.items[i]);
    }
    if (excluded.count == taxa.count)
        return fail(err, "'exclude' leaves none of the model's taxa; name fewer");
    if (excluded.count == 0)
        return !opt->exclude.match ||
               fail(err, "'exclude' matches none of the model's taxa; check the pattern");
    stage_fact_text(subject->call, "excluded", names_join(arena, NAMES_OF(excluded), 12));
    add_trial(trials, "excluded", text_format(arena, "Without %s", names_join(arena, NAMES_OF(excluded), 3)),
              kept, taxa.count - excluded.count);
    return true;
}

static bool plan_trials(const Subject *subject, Trials *trials, Error *err)
{
    Arena *arena = subject->call->arena;
    const size_t taxa = subject->examples->x.columns;
    const double *totals =
        matrix_column_sums(arena, subject->queries ? &subject->queries->x : &subject->examples->x);
    add_trial(trials, "all", "All taxa", NULL, taxa);
    if (!add_exclusion(subject, totals, trials, err))
        return false;
    bool *present = NEW(arena, bool, taxa);
    size_t count = 0;
    for (size_t i = 0; i < taxa; i++) {
        present[i] = totals[i] > 0;
        count += present[i];
    }
    if (subject->queries && ((const Options *)subject->call->options)->fossil_only && count < taxa)
        add_trial(trials, "fossil_only", "With only the fossil taxa", present, count);
    return true;
}

/* Returns the shifts. */
static const double *write_scores(const Subject *subject, const Trials *trials, const SubsetFit *fits)
{
    Arena *arena = subject->call->arena;
    const TargetType type = subject->examples->type;
    const size_t queries = subject_query_count(subject);
    Table table = {.rows = trials->count};
    table_add(arena, &table, (Column){.name = "trial", .texts = trials->names});
    table_add(arena, &table, (Column){.name = "taxa", .numbers = trials->taxa});
    double *samples = table_add_numbers(arena, &table, "samples");
    const Metrics metrics = metrics_of(type);
    for (size_t metric = 0; metric < metrics.count; metric++) {
        double *scores = table_add_numbers(arena, &table, metric_names[metrics.items[metric]]);
        for (size_t i = 0; i < table.rows; i++)
            scores[i] = fits[i].scores.of[metrics.items[metric]];
    }
    double *shifts = table_add_numbers(arena, &table, "shift"),
           *means = table_add_numbers(arena, &table, "mean_shift");
    for (size_t i = 0; i < table.rows; i++) {
        samples[i] = (double)fits[i].samples;
        shifts[i] = reconstructions_apart(type, fits[i].estimates, fits[0].estimates, queries);
        if (type != TARGET_CLASSES)
            means[i] = reconstructions_bias(fits[i].estimates, fits[0].estimates, queries);
    }
    stage_table(subject->call, "scores", &table);
    return shifts;
}

static const char *describe_shift(const Subject *subject, double shift)
{
    Arena *arena = subject->call->arena;
    return isnan(shift) ? ""
           : subject->examples->type == TARGET_CLASSES
               ? text_format(arena, " and %.0f%% of the samples change class", 100 * shift)
               : text_format(arena, " and the reconstruction moves by %.3g", shift);
}

static void judge(const Subject *subject, const Trials *trials, const SubsetFit *fits, const double *shifts)
{
    const Options *opt = subject->call->options;
    Arena *arena = subject->call->arena;
    const double error = held_out_error(&fits[0].held), noise = subject_shift(subject, fits[0].estimates);
    const char *message = "";
    double worst = NAN;
    for (size_t i = 1; i < trials->count; i++) {
        worst = fmax(worst, shift_in_errors(subject->examples->type, shifts[i], noise, error));
        message = fits[i].failure
                      ? text_format(arena, "%s%s, the model cannot be fitted. ", message, trials->phrases[i])
                      : text_format(arena, "%s%s, %s goes from %.3g to %.3g%s. ", message, trials->phrases[i],
                                    metric_names[subject->metric], fits[0].scores.of[subject->metric],
                                    fits[i].scores.of[subject->metric], describe_shift(subject, shifts[i]));
    }
    const VerdictStatus status = verdict_above(worst, opt->warn_shift, opt->fail_shift);
    if (status == VERDICT_SKIPPED)
        message = text_format(arena, "%s%s", message,
                              subject->queries ? "No reconstruction is left to compare."
                                               : "Give 'data' to see whether a reconstruction moves.");
    else
        message =
            text_format(arena, "%sThe change counts as at most %.2f times the held-out error%s.", message,
                        worst, status == VERDICT_PASS ? "" : ", so the choice of taxa needs a reason");
    verdicts_write(subject->call, &(Verdict){CHECK, status, worst, message}, 1);
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Subject subject;
    Trials trials = {0};
    if (!subject_open(call, opt->model, opt->data, &subject, err))
        return false;
    if (subject.examples->units == UNITS_OTHER)
        return verdict_skip(call, CHECK, "The model's predictors are not all abundances of taxa.");
    if (subject.examples->x.columns < 2)
        return verdict_skip(call, CHECK, "The model has only one taxon.");
    if (!plan_trials(&subject, &trials, err))
        return false;
    if (trials.count == 1)
        return verdict_skip(call, CHECK, "There is no taxon to leave out; name some under 'exclude'.");
    if (!subject_set_folds(&subject, opt->split, opt->metric, err))
        return false;
    const SubsetFit *fits = subject_fit_all(&subject, trials.subsets, trials.count);
    if (fits[0].failure)
        return verdict_unfitted(call, CHECK, fits[0].failure);
    judge(&subject, &trials, fits, write_scores(&subject, &trials, fits));
    Curve curves[MOST_TRIALS];
    for (size_t i = 0; i < trials.count; i++)
        curves[i] = (Curve){.label = trials.phrases[i], .estimates = fits[i].estimates};
    subject_draw(&subject, curves, trials.count, (Figure){.title = "The reconstruction with taxa left out"});
    return true;
}

const StageType taxon_exclusion_stage = {
    .spec = {.name = CHECK,
             .summary = "Checks whether a reconstruction hangs on particular taxa.",
             .details =
                 "The model is refitted and scored without some taxa, such as those that travel far or "
                 "outlast others in the sediment, and again with only the taxa of the fossil record (Turner "
                 "et al. 2021). Modern and fossil samples are summed again without them.\n\n"
                 "The verdict's value is the largest root mean square shift of the reconstruction, over the "
                 "model's root mean square error on held-out samples. For classes it is the share of samples "
                 "that change class, over the share of held-out samples that are wrong. What a learner that "
                 "draws random numbers shifts by itself is taken off. The check cannot say which of the "
                 "reconstructions is right.",
             .methods = "The model{model} was refitted[found.excluded: without "
                        "{found.excluded}][data:[fossil_only:[found.excluded:, and again] with only the taxa "
                        "of the fossil record]] (@turner2021).",
             .params = params,
             .options_size = sizeof(Options)},
    .tables = tables,
    .draws = always_draws,
    .run = run,
};
