#include "stages/checks/fake_trials.h"
#include "stages/data/file_setting.h"

enum { REGIONS = 20, FOLDS = 5, DEFAULT_COUNTS = 4 };
static const char CHECK[] = "fake_predictors";

typedef struct {
    Source file;
} Image;

static const Spec image_spec = {
    .name = "images", .params = (const Param[]){PARAMS_SOURCE(Image), {0}}, .options_size = sizeof(Image)};

static const Node *read_image(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    (void)param;
    return read_path_or_record(reader, &image_spec, node, field);
}

static const ParamType param_image = {"a path, or a mapping of `file`, `url`, `sha256` and `credit`",
                                      sizeof(const Image *), read_image,
                                      "{\"type\": [\"string\", \"object\"]}"};

typedef struct {
    Input model, split, grid;
    LIST_OF(const Image *) images;
    int kind, metric;
    long repeats, draws;
    PredictorCounts counts;
    double margin, significance, fail_above;
} Options;

static const Param params[] = {
    PARAM_CHECKED_MODEL(Options),
    {PARAM_INPUT(Options, split), .kinds = KINDS(&split_kind),
     .help = "The folds to score on; by default 20 compact regions, dealt into five folds."},
    {PARAM_CHOICE(Options, kind), .fallback = "fields",
     .choices = WORDS("fields", "images", "noise", "coordinates"), .help = "What the fake predictors are."},
    {PARAM_LIST(Options, images), .item = ITEM(param_image, .help = ""),
     .help = "For `images`: the pictures, JPEG or PNG."},
    {PARAM_INPUT(Options, grid), .kinds = KINDS(&grid_kind),
     .help = "The grid that the predictors came from. The autocorrelation and the study area are then the "
             "grid's, and not just the samples'."},
    {PARAM_INT(Options, repeats), .fallback = "99", .min = 1, .max = 1e5,
     .help = "Sets of fake predictors. Use 999 for a p-value that you will publish."},
    {PARAM_REAL(Options, margin), .fallback = "2.5", .min = 1, .max = 10,
     .help = "How much smoother `fields` are made than the fitted variograms. The default keeps false passes "
             "near the `significance` in simulated worlds; at 1 they are far commoner."},
    PARAM_METRIC(Options),
    {PARAM_LIST(Options, counts), .item = ITEM(param_int, .min = 1, .max = 1e9),
     .help = "Smaller numbers of predictors to try as well; by default a half, a quarter, an eighth and a "
             "sixteenth of them. `[]` tries none."},
    {PARAM_INT(Options, draws), .fallback = "5", .min = 0, .max = 1e5,
     .help = "How many of the repeats are also tried on those smaller numbers, and scored as fitted."},
    PARAM_SIGNIFICANCE(Options),
    {PARAM_REAL(Options, fail_above), .fallback = "0.1", .min = 0, .max = 1,
     .help = "Fail if it is above this, and warn in between, where other fakes might well have let it pass."},
    {0},
};

static const TableSpec tables[] = {
    VERDICT_TABLE,
    {"scores", TABLE_HEADLINE,
     "Each `metric`, the verdict's first: the held-out score of the `real` predictors; the mean of the "
     "`fake` ones, with their 5th and 95th percentiles (`fake_low`, `fake_high`); the `difference`, real "
     "minus fake; the `p_value`; and the scores on the training samples themselves, `real_fitted` and "
     "`fake_fitted`."},
    {"fakes", TABLE_DETAIL, "Each `repeat`: its `held_out` score and, for the first few, the `fitted` one."},
    {"growth", TABLE_DETAIL,
     "Each number of `predictors`: the `draws` that could be fitted, their mean `real` and `fake` scores, "
     "and the `difference` with its standard error (`se`, `low`, `high`)."},
    {"histogram", TABLE_INTERNAL, NULL},
    {"real", TABLE_INTERNAL, NULL},
    {0},
};

static const char *const kind_words[] = {
    [FAKE_FIELDS] = "random surfaces at least as smooth",
    [FAKE_IMAGES] = "pictures",
    [FAKE_NOISE] = "noise",
    [FAKE_COORDINATES] = "coordinates alone",
};

static bool check(const void *options, Error *err)
{
    const Options *opt = options;
    if ((opt->kind == FAKE_IMAGES) != (opt->images.count > 0))
        return fail(err, "'kind: images' and a list of pictures as 'images' go together");
    return check_repeats_reach(opt->repeats, opt->significance, err);
}

/* Why fakes cannot be laid over these sites, or NULL. */
static const char *obstacle(Arena *arena, Coordinates sites)
{
    if (sites.count == 0)
        return "Fake predictors need a longitude and latitude for the training samples; name them as 'lon' "
               "and 'lat' where the samples are read.";
    return blocks_of_places(arena, sites).count < 2
               ? "All training samples are from one place, so nothing varies in space."
               : NULL;
}

/* For presence the regions are drawn round the presences, so that every fold has some. */
static void hold_out_regions(Subject *subject, Coordinates sites)
{
    const StageCall *call = subject->call;
    const Examples *examples = subject->examples;
    bool *counted = NEW(call->arena, bool, sites.count), any = false;
    for (size_t i = 0; examples->type == TARGET_PRESENCE && i < sites.count; i++) {
        counted[i] = examples->y[i] == 1;
        any |= counted[i];
    }
    const Rng rng = rng_derive_named(call->rng, "regions");
    const Groups regions =
        blocks_of_clusters(call->arena, sites, any ? counted : NULL, (KmeansSettings){.k = REGIONS}, rng);
    const size_t folds = regions.count < FOLDS ? regions.count : FOLDS;
    if (folds < 2)
        return;
    subject->validation.folds = folds_group_kfold(call->arena, sites.count, folds, regions, rng);
    subject->validation.separated = true;
    note(call->notes, "Without a 'split', scores are on %zu compact regions, dealt into %zu folds.",
         regions.count, folds);
}

static TrialPlan plan_trials(Arena *arena, const Options *opt, size_t predictors)
{
    const size_t draws = (size_t)(opt->draws < opt->repeats ? opt->draws : opt->repeats);
    bool *tried = NEW(arena, bool, predictors);
    for (size_t i = 1; !opt->counts.items && i <= DEFAULT_COUNTS; i++)
        tried[predictors >> i] = true;
    for (size_t i = 0; opt->counts.items && i < opt->counts.count; i++)
        if ((size_t)opt->counts.items[i] < predictors)
            tried[opt->counts.items[i]] = true;
    VECTOR(long) counts = {0};
    for (size_t i = 1; draws > 0 && i < predictors; i++)
        if (tried[i])
            PUSH(arena, &counts, (long)i);
    return (TrialPlan){(size_t)opt->repeats, draws, {counts.items, counts.count}};
}

static void note_failures(const Subject *subject, const FakeTrials *trials, Contest contest)
{
    const char *first = "the score is undefined";
    for (size_t i = trials->plan.repeats; i-- > 0;)
        first = trials->fakes[i].failure ? trials->fakes[i].failure : first;
    if (contest.chance.scored < trials->plan.repeats)
        note_warning(subject->call->notes, "%zu of %zu sets of fake predictors were left out: %s.",
                     trials->plan.repeats - contest.chance.scored, trials->plan.repeats, first);
}

static Verdict judge(const Subject *subject, Contest contest, size_t trained_on)
{
    static const char *const meanings[] = {
        [VERDICT_PASS] = "",
        [VERDICT_WARN] = " That is too close to show that the real predictors matter.",
        [VERDICT_FAIL] = " So the score does not show that the real predictors matter.",
    };
    const Options *opt = subject->call->options;
    const Chance chance = contest.chance;
    const VerdictStatus status = chance_status(chance, opt->significance, opt->fail_above);
    if (status == VERDICT_SKIPPED)
        return (Verdict){CHECK, status, NAN, "Too few sets of fake predictors could be fitted."};
    const size_t samples = subject->examples->x.rows;
    Buffer text = {0};
    buffer_format(&text,
                  "%s, %s is %.3g with the real predictors and %.3g with fake ones (%s); %zu of %zu fake "
                  "sets do at least as well (p = %.3g).%s",
                  opt->split.given                ? "Under the given split"
                  : subject->validation.separated ? "With regions held out"
                                                  : "Under random folds",
                  metric_names[subject->metric], contest.real, contest.fake, kind_words[opt->kind],
                  chance.as_good, chance.scored, chance.p_value, meanings[status]);
    buffer_text(&text, subject_tuning_remark(subject));
    if (samples < trained_on)
        buffer_format(&text, " Only the %zu of %zu samples with coordinates were used.", samples, trained_on);
    return (Verdict){CHECK, status, chance.p_value, buffer_finish(&text, subject->call->arena)};
}

static const Fakes *prepare_fakes(const Subject *subject, Coordinates sites, Error *err)
{
    const StageCall *call = subject->call;
    const Options *opt = call->options;
    const Grid *grid = opt->grid.given ? input_grid(call, opt->grid, err) : NULL;
    if (opt->grid.given && !grid)
        return NULL;
    NameVector pictures = {0};
    for (size_t i = 0; i < opt->images.count; i++)
        PUSH(call->arena, &pictures, stage_file(call, opt->images.items[i]->file));
    return fakes_prepare((FakeSettings){.kind = (FakeKind)opt->kind,
                                        .subject = subject,
                                        .lon = sites.lon,
                                        .lat = sites.lat,
                                        .grid = grid,
                                        .margin = opt->margin,
                                        .pictures = NAMES_OF(pictures)},
                         err);
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Subject subject;
    if (!subject_open(call, opt->model, (Input){0}, &subject, err))
        return false;
    const size_t trained_on = subject.examples->x.rows;
    Coordinates sites;
    if (!subject_keep_located(&subject, &sites, err))
        return false;
    const char *unplaced = obstacle(call->arena, sites);
    if (unplaced && opt->kind != FAKE_NOISE)
        return verdict_skip(call, CHECK, unplaced);
    if (!subject_set_folds(&subject, opt->split, opt->metric, err))
        return false;
    if (!opt->split.given && !unplaced)
        hold_out_regions(&subject, sites);
    const Fakes *fakes = prepare_fakes(&subject, sites, err);
    if (!fakes)
        return false;
    const FakeTrials trials =
        fake_trials_run(&subject, fakes, plan_trials(call->arena, opt, subject.examples->x.columns));
    if (isnan(trials.real.held_out.of[subject.metric]))
        return verdict_skip(call, CHECK,
                            text_format(call->arena, "The real predictors have no score on these folds: %s.",
                                        trials.real.failure ? trials.real.failure : "it is undefined"));
    const Contest contest = fake_trials_contest(call->arena, &trials, subject.metric);
    note_failures(&subject, &trials, contest);
    const Verdict verdict = judge(&subject, contest, trained_on);
    verdicts_write(call, &verdict, 1);
    if (contest.chance.scored > 0)
        fake_trials_write(&subject, &trials);
    return true;
}

const StageType fake_predictors_stage = {
    .spec =
        {.name = "fake_predictors",
         .summary = "Tests whether a model scores better than it would on predictors that mean nothing.",
         .details =
             "Anything that is smooth in space can be learnt from anything else that is: paintings stretched "
             "over Europe predict its species (Fourcade, Besnard & Secondi 2018). So the model's method, "
             "preprocessing included, is refitted on the same folds to `repeats` sets of as many fake "
             "predictors. The p-value is (1 + sets that do at least as well) / (1 + `repeats`).\n\n"
             "- `fields` are random surfaces. Each has a real predictor's spatial autocorrelation, with a "
             "`margin`, and by rank its values, and they are correlated as the real ones are. Go by these.\n"
             "- `images` are the brightness of pictures stretched over the study area, each turned, mirrored "
             "and cropped at random.\n"
             "- `noise` is the real predictors dealt to other samples, which leaves no spatial structure. "
             "Beating it shows little, but its fitted score shows how much the learner can learn by heart. "
             "It alone needs no coordinates.\n"
             "- `coordinates` are each sample's position along random directions: what place alone "
             "predicts.\n\n"
             "For a learner that needs shares, each fake sample is then scaled to a real sum. Samples "
             "without coordinates are left out. Tuned settings would favour the real predictors, so their "
             "score is from a new search in each fold, as in `evaluate`.\n\n"
             "A pass shows that the predictors know something of the target, not that they cause it or that "
             "the model will hold elsewhere. A failure shows that these samples cannot tell: a true cause "
             "that is a plain gradient across the map fails too. The measured error rates are in [Fake "
             "predictors](fake-predictors.md).",
         .methods = "Following @fourcade2018(), the held-out {found.metric:words} of the model{model} was "
                    "compared with that from {repeats:#set} of meaningless predictors: [kind=fields:random "
                    "fields with the real predictors' values, correlations and variograms, smoothed by a "
                    "margin of {margin}|kind=images:pictures stretched over the study area|kind=noise:the "
                    "real predictors dealt at random to other samples|:the samples' positions along random "
                    "directions].[split:|kind=noise:|: For this, up to 20 compact regions were held out, in "
                    "five folds.]",
         .params = params,
         .options_size = sizeof(Options),
         .check = check},
    .tables = tables,
    .draws = always_draws,
    .run = run,
};
