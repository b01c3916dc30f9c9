#include "stages/data/split.h"
#include "stages/numerics/resample.h"
#include "stages/prepare/condition.h"
#include "stages/prepare/samples.h"

typedef struct {
    Input data;
    int method;
    long k, repeats;
    double test_fraction;
    const char *stratify, *column;
    Names test;
} Options;

enum { DEFAULT_K = 10, DEFAULT_BOOTSTRAPS = 100, MOST_CODES = 30, BOOTSTRAP_STRATA = 10 };
static const double DEFAULT_FRACTION = 0.2;

/* A split in the making. */
typedef struct {
    Arena *arena;
    const StageCall *call;
    const Options *opt;
    const Dataset *data;
    size_t samples, repeats;
    VECTOR(Fold) folds;
    NameVector labels;
} Splitter;

static void add_fold(Splitter *splitter, Fold fold, const char *label)
{
    PUSH(splitter->arena, &splitter->folds, fold);
    PUSH(splitter->arena, &splitter->labels, label);
}

static void add_numbered(Splitter *splitter, Folds folds, size_t repeat)
{
    for (size_t i = 0; i < folds.count; i++)
        add_fold(splitter, folds.items[i],
                 splitter->repeats > 1 && folds.count > 1
                     ? text_format(splitter->arena, "r%zuf%zu", repeat + 1, i + 1)
                     : text_format(splitter->arena, "%zu", splitter->folds.count + 1));
}

/* A group for each value of a column, which must have no gaps. */
static bool find_groups(const Splitter *splitter, const char *name, Column *column, Groups *groups,
                        Error *err)
{
    Arena *arena = splitter->arena;
    if (!dataset_column(arena, splitter->data, name, column, err))
        return false;
    const Rows missing = rows_missing(arena, column, splitter->samples);
    if (missing.count > 0)
        return fail(
            err,
            "'%s' has no value in %s; fill it in, or use filter_samples with 'where: {%s: {missing: false}}'",
            column->name, samples_phrase(arena, splitter->data, missing), column->name);
    *groups = column->texts ? groups_of_texts(arena, column->texts, splitter->samples)
                            : groups_of_numbers(arena, column->numbers, splitter->samples);
    return true;
}

/* `parts` is how many samples a stratum needs to have one in every test part. */
static bool find_strata(const Splitter *splitter, size_t parts, size_t run, Groups *strata, Error *err)
{
    Arena *arena = splitter->arena;
    *strata = NO_STRATA;
    Column column;
    if (!splitter->opt->stratify)
        return true;
    if (!find_groups(splitter, splitter->opt->stratify, &column, strata, err))
        return fail_within(err, "stratify");
    if (column.numbers && (strata->count > MOST_CODES || 2 * strata->count > splitter->samples)) {
        *strata = strata_of_quantity(arena, column.numbers, splitter->samples, run);
        note(splitter->call->notes, "Stratified on '%s' as a quantity, in runs of %zu neighbouring values.",
             column.name, run);
        return true;
    }
    const Rows *rows = group_rows(arena, *strata, splitter->samples);
    NameVector small = {0};
    for (size_t i = 0; i < strata->count; i++)
        if (rows[i].count < parts)
            PUSH(arena, &small,
                 text_format(arena, "%s (%zu)", cell_text(arena, &column, rows[i].items[0]), rows[i].count));
    if (small.count > 0)
        note(splitter->call->notes,
             "Classes of '%s' with too few samples to be sure of a place in every test part: %s.",
             column.name, names_join(arena, NAMES_OF(small), 20));
    return true;
}

static bool make_holdout(Splitter *splitter, Error *err)
{
    const double fraction =
        isnan(splitter->opt->test_fraction) ? DEFAULT_FRACTION : splitter->opt->test_fraction;
    /* Rounded up; but 0.07 of 100 is a hair over 7. */
    const size_t tested = (size_t)ceil(fraction * (double)splitter->samples * (1 - 1e-12));
    if (tested >= splitter->samples)
        return fail(err, "holding out %g of %zu samples leaves none to train on; lower 'test_fraction'",
                    fraction, splitter->samples);
    const size_t step = (splitter->samples + tested - 1) / tested;
    Groups strata;
    if (!find_strata(splitter, step, step < DEFAULT_K ? DEFAULT_K : step, &strata, err))
        return false;
    for (size_t repeat = 0; repeat < splitter->repeats; repeat++) {
        const Fold fold = fold_holdout(splitter->arena, splitter->samples, tested, strata,
                                       rng_derive(splitter->call->rng, repeat));
        add_numbered(splitter, (Folds){&fold, 1}, repeat);
    }
    return true;
}

static bool make_kfold(Splitter *splitter, Error *err)
{
    const size_t k = splitter->opt->k == UNSET_INT ? DEFAULT_K : (size_t)splitter->opt->k;
    if (k > splitter->samples)
        return fail(err, "%zu samples cannot fill %zu folds; lower 'k', or use 'method: loo'",
                    splitter->samples, k);
    Groups strata;
    if (!find_strata(splitter, k, k, &strata, err))
        return false;
    for (size_t repeat = 0; repeat < splitter->repeats; repeat++)
        add_numbered(splitter,
                     folds_kfold(splitter->arena, splitter->samples, k, strata,
                                 rng_derive(splitter->call->rng, repeat)),
                     repeat);
    return true;
}

static bool make_loo(Splitter *splitter, Error *err)
{
    (void)err;
    const Folds folds = folds_leave_one_out(splitter->arena, splitter->samples);
    for (size_t i = 0; i < folds.count; i++)
        add_fold(splitter, folds.items[i], splitter->data->ids.names.items[i]);
    return true;
}

static bool make_bootstrap(Splitter *splitter, Error *err)
{
    const size_t count = splitter->opt->repeats == UNSET_INT ? DEFAULT_BOOTSTRAPS : splitter->repeats;
    const size_t tenth = splitter->samples / BOOTSTRAP_STRATA;
    Groups strata;
    if (!find_strata(splitter, 2, tenth < BOOTSTRAP_STRATA ? BOOTSTRAP_STRATA : tenth, &strata, err))
        return false;
    const Folds folds =
        folds_bootstrap(splitter->arena, splitter->samples, count, strata, splitter->call->rng);
    for (size_t i = 0; i < count; i++)
        if (folds.items[i].test.count > 0)
            add_numbered(splitter, (Folds){&folds.items[i], 1}, i);
    if (splitter->folds.count == 0)
        return fail(
            err,
            "every draw took all the samples, leaving none to test; raise 'repeats', or do not stratify");
    if (splitter->folds.count < count)
        note(splitter->call->notes, "Left out %zu of the %zu draws, which had no sample left to test.",
             count - splitter->folds.count, count);
    return true;
}

static bool make_from_groups(Splitter *splitter, Error *err)
{
    Arena *arena = splitter->arena;
    Column column;
    Groups groups;
    if (!find_groups(splitter, splitter->opt->column, &column, &groups, err))
        return false;
    if (groups.count < 2)
        return fail(
            err, "'%s' is %s in every sample, so testing it leaves none to train on; choose another column",
            column.name, cell_text(arena, &column, 0));
    if (splitter->opt->k == UNSET_INT) {
        const Folds folds = folds_of_groups(arena, splitter->samples, groups);
        for (size_t i = 0; i < folds.count; i++)
            add_fold(splitter, folds.items[i], cell_text(arena, &column, folds.items[i].test.items[0]));
        return true;
    }
    const size_t k = (size_t)splitter->opt->k;
    if (k > groups.count)
        return fail(err, "the %zu groups of '%s' cannot fill %zu folds; lower 'k', or leave it out",
                    groups.count, column.name, k);
    for (size_t repeat = 0; repeat < splitter->repeats; repeat++)
        add_numbered(
            splitter,
            folds_group_kfold(arena, splitter->samples, k, groups, rng_derive(splitter->call->rng, repeat)),
            repeat);
    return true;
}

static bool make_from_column(Splitter *splitter, Error *err)
{
    const Options *opt = splitter->opt;
    Arena *arena = splitter->arena;
    if (!opt->test.items)
        return make_from_groups(splitter, err);
    Column column;
    if (!dataset_column(arena, splitter->data, opt->column, &column, err))
        return false;
    bool *tested = NEW(arena, bool, splitter->samples);
    const Names unseen = column_flag_values(arena, &column, splitter->samples, opt->test, tested);
    if (unseen.count > 0)
        return fail(err, "'%s' is never '%s'; %s", column.name, unseen.items[0],
                    names_hint(arena, column_values(arena, &column, splitter->samples), unseen.items[0]));
    const Rows test = rows_flagged(arena, tested, splitter->samples);
    if (test.count == splitter->samples)
        return fail(err, "'test' covers every value of '%s', which leaves no sample to train on",
                    column.name);
    const Rows missing = rows_missing(arena, &column, splitter->samples);
    if (missing.count > 0)
        note(splitter->call->notes, "The training part includes %s with no value of '%s'.",
             samples_phrase(arena, splitter->data, missing), column.name);
    add_fold(splitter, (Fold){.test = test}, names_join(arena, opt->test, 3));
    return true;
}

typedef struct {
    const char *const *settings; /* those that belong to it */
    bool (*make)(Splitter *splitter, Error *err);
    bool random, separated;
} Method;

static const char *const method_names[] = {"holdout", "kfold", "loo", "bootstrap", "group", "column", NULL};

/* In the order of their names. */
static const Method methods[] = {
    {WORDS("test_fraction", "repeats", "stratify"), make_holdout, .random = true},
    {WORDS("k", "repeats", "stratify"), make_kfold, .random = true},
    {NULL, make_loo, .random = false},
    {WORDS("repeats", "stratify"), make_bootstrap, .random = true},
    {WORDS("column", "k", "repeats"), make_from_groups, .separated = true},
    {WORDS("column", "test"), make_from_column, .random = false},
};

static const Param params[] = {
    {PARAM_DATA(Options)},
    {PARAM_CHOICE(Options, method), .required = true, .choices = method_names,
     .help = "How to cut the samples."},
    {PARAM_INT(Options, k), .min = 2, .max = INFINITY,
     .help = "The number of folds: 10 for `kfold`, and one for each group for `group`, unless given."},
    {PARAM_REAL(Options, test_fraction), .min = 0, .max = 1, .above_min = true, .below_max = true,
     .help = "The share of samples that `holdout` tests, rounded up: 0.2 unless given."},
    {PARAM_INT(Options, repeats), .min = 1, .max = 10000,
     .help = "How often to draw anew: 100 times for `bootstrap`, and otherwise once, unless given."},
    {PARAM_TEXT(Options, stratify),
     .help = "A column of classes, or a quantity, that every fold should represent evenly."},
    {PARAM_TEXT(Options, column), .help = "The column that gives each sample's group or fold."},
    {PARAM_NAMES(Options, test),
     .help = "For `column`: make one fold, which tests the samples with these values."},
    {0},
};

static bool check(const void *options, Error *err)
{
    const Options *opt = options;
    const Names own = names_from(methods[opt->method].settings);
    const struct {
        const char *name;
        bool given;
    } settings[] = {
        {"k", opt->k != UNSET_INT},
        {"test_fraction", !isnan(opt->test_fraction)},
        {"repeats", opt->repeats != UNSET_INT},
        {"stratify", opt->stratify != NULL},
        {"column", opt->column != NULL},
        {"test", opt->test.items != NULL},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].given && names_find(own, settings[i].name) == NOT_FOUND) {
            Arena *arena = arena_create();
            error_set(err,
                      "'%s' does not belong to method '%s', which takes %s; remove it, or set it to null",
                      settings[i].name, method_names[opt->method],
                      own.count ? names_join(arena, own, SIZE_MAX) : "no settings");
            arena_destroy(arena);
            return false;
        }
    if (!opt->column && names_find(own, "column") != NOT_FOUND)
        return fail(err, "method '%s' needs 'column'", method_names[opt->method]);
    if (opt->column && opt->repeats > 1 && opt->k == UNSET_INT)
        return fail(err, "a fold for each group is the same every time; give 'k', or remove 'repeats'");
    return !opt->test.items || opt->test.count > 0 || fail(err, "'test' lists no value");
}

static bool draws(const void *options)
{
    const Options *opt = options;
    return methods[opt->method].random || opt->k != UNSET_INT;
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    const Dataset *data = input_dataset(call, opt->data, err);
    if (!data)
        return false;
    Splitter splitter = {call->arena,
                         call,
                         opt,
                         data,
                         data->ids.names.count,
                         .repeats = opt->repeats == UNSET_INT ? 1 : (size_t)opt->repeats};
    if (splitter.samples < 2)
        return fail(err, "a split needs at least 2 samples, and " NAME_OF_DATA " has %zu", splitter.samples);
    if (!methods[opt->method].make(&splitter, err))
        return false;
    const Split split = {data->ids,
                         {splitter.folds.items, splitter.folds.count},
                         NAMES_OF(splitter.labels),
                         methods[opt->method].separated};
    stage_yield(call, &split);
    return true;
}

const StageType split_stage = {
    .spec =
        {
            .name = "split",
            .summary = "Cuts samples into training and test parts.",
            .details =
                "| method | folds | settings |\n|---|---|---|\n"
                "| `holdout` | one, of samples drawn at random | `test_fraction`, `repeats`, `stratify` |\n"
                "| `kfold` | `k` of equal size, at random | `k`, `repeats`, `stratify` |\n"
                "| `loo` | one for each sample | |\n"
                "| `bootstrap` | each trains on a draw with replacement, and tests the samples not drawn | "
                "`repeats`, `stratify` |\n"
                "| `group` | samples with one value of `column`, such as a site, stay together | `column`, "
                "`k`, `repeats` |\n"
                "| `column` | as a column gives them: one for each value, or only the value `test` | "
                "`column`, `test` |\n\n"
                "`stratify` takes text, or numbers with at most 30 distinct values that recur, as classes. "
                "Other numbers are a quantity, and are stratified in runs of neighbouring values.\n\n"
                "Random folds flatter a model when neighbouring samples resemble each other. Where samples "
                "come in sites or regions, use `group`.",
            .params = params,
            .options_size = sizeof(Options),
            .check = check,
        },
    .yields = &split_kind,
    .draws = draws,
    .run = run,
};
