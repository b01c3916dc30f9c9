/* The learner: its settings, and the order in which a batch's fits follow one another. */
#include "engine/base/pool.h"
#include "stages/learners/logistic/solver.h"
#include "stages/numerics/sort.h"

extern const LearnerType logistic_learner;

enum { MULTICLASS_MULTINOMIAL, MULTICLASS_OVR };
enum { CLASS_WEIGHT_NONE, CLASS_WEIGHT_BALANCED };

typedef struct {
    double C;
    int multiclass, class_weight;
    bool intercept;
    long max_iterations;
} Options;

static const Param params[] = {
    {PARAM_REAL(Options, C), .fallback = "1", .min = 0, .above_min = true, .max = 1e12,
     .help =
         "The weight of the data against the penalty. A larger one fits the training samples more closely."},
    {PARAM_CHOICE(Options, multiclass), .fallback = "multinomial", .choices = WORDS("multinomial", "ovr"),
     .help = "With more than two classes: fit them together, or each one against the rest."},
    {PARAM_CHOICE(Options, class_weight), .fallback = "none", .choices = WORDS("none", "balanced"),
     .help = "`balanced` gives every class the same total weight; under `ovr`, each class and its rest."},
    {PARAM_BOOL(Options, intercept), .fallback = "true", .help = "Fit an intercept, which is not penalised."},
    {PARAM_INT(Options, max_iterations), .fallback = "200", .min = 1, .max = 1e6,
     .help = "The most Newton steps. A fit that needs more gives a warning."},
    {0},
};

static LogisticForm form_of(const Options *opt)
{
    return (LogisticForm){opt->intercept, opt->class_weight == CLASS_WEIGHT_BALANCED,
                          opt->multiclass == MULTICLASS_OVR};
}

static const LinearModel *solve(Arena *arena, LogisticSolver *solver, const Options *opt, Notes *notes)
{
    if (!logistic_solve(solver, opt->C, (size_t)opt->max_iterations))
        note_warning(notes,
                     "logistic regression did not converge in %ld iteration%s; lower C, standardise the "
                     "predictors or raise max_iterations",
                     opt->max_iterations, plural((size_t)opt->max_iterations));
    return logistic_model(arena, solver);
}

static bool fit(const Fit *call, const void **fitted, Error *err)
{
    (void)err;
    Arena *scratch = arena_create();
    LogisticSolver *solver = logistic_start(scratch, call->examples, form_of(call->options));
    *fitted = solve(call->arena, solver, call->options, call->notes);
    arena_destroy(scratch);
    return true;
}

/* Settings that differ only in C make a path, along which each fit starts from the one before. The first
 * starts from a fit to all samples. The loss has one minimum, so where a fit starts leaves no trace in it. */
typedef struct {
    const Batch *batch;
    const uint32_t *ascending; /* the settings, by C */
    Rows settings;             /* of this path, likewise */
    const LogisticSolver *of_all;
} Path;

static bool follow_path(void *context, size_t fold, Arena *scratch, Error *err)
{
    (void)err;
    const Path *path = context;
    const Batch *batch = path->batch;
    const Rows rows = fold_training(scratch, &batch->folds.items[fold], batch->examples->x.rows);
    LogisticSolver *solver = NULL;
    if (rows.count > 0) {
        const Examples training = examples_take(scratch, batch->examples, rows);
        solver = logistic_start(scratch, &training, form_of(batch->options[path->settings.items[0]]));
        if (path->of_all)
            logistic_follow(solver, path->of_all);
    }
    for (size_t i = 0; i < path->settings.count; i++) {
        Notes notes = {.arena = scratch};
        Refit refit = {path->settings.items[i], fold, .notes = &notes};
        if (solver)
            refit.fitted = solve(scratch, solver, batch->options[refit.setting], &notes);
        else
            refit.failure = NO_TRAINING_SAMPLES;
        batch_deliver_fitted(&logistic_learner, batch, refit, scratch);
    }
    return true;
}

static bool on_one_path(const Options *a, const Options *b)
{
    return a->multiclass == b->multiclass && a->class_weight == b->class_weight &&
           a->intercept == b->intercept && a->max_iterations == b->max_iterations;
}

/* The first setting on a path does the work of all. */
static bool do_path(void *context, size_t position, Arena *scratch, Error *err)
{
    Path path = *(const Path *)context;
    const Batch *batch = path.batch;
    const Options *first = batch->options[path.ascending[position]];
    VECTOR(uint32_t) settings = {0};
    for (size_t i = 0; i < batch->option_count; i++) {
        if (!on_one_path(first, batch->options[path.ascending[i]]))
            continue;
        if (i < position)
            return true;
        PUSH(scratch, &settings, path.ascending[i]);
    }
    path.settings = (Rows){settings.items, settings.count};
    if (batch->folds.count > 2) {
        LogisticSolver *of_all = logistic_start(scratch, batch->examples, form_of(first));
        logistic_solve(of_all, first->C, (size_t)first->max_iterations);
        logistic_lead(of_all);
        path.of_all = of_all;
    }
    return parallel_for(batch->folds.count, follow_path, &path, err);
}

static bool fit_batch(const Batch *batch)
{
    Arena *arena = arena_create();
    double *costs = NEW(arena, double, batch->option_count);
    for (size_t i = 0; i < batch->option_count; i++)
        costs[i] = ((const Options *)batch->options[i])->C;
    parallel_for(batch->option_count, do_path,
                 &(Path){batch, .ascending = sort_order(arena, costs, batch->option_count)}, NULL);
    arena_destroy(arena);
    return true;
}

const LearnerType logistic_learner = {
    .spec = {.name = "logistic",
             .summary = "Logistic regression with a ridge (L2) penalty.",
             .details =
                 "It minimises C times the weighted log loss, plus half the sum of the squared coefficients, "
                 "as scikit-learn does. So the predictors' units matter: proportions need a C in the "
                 "hundreds or `preprocess: standardize`. Two classes get one set of coefficients, those of "
                 "the second. Under `ovr` the classes' probabilities are rescaled to sum to 1.\n\n"
                 "Newton's method runs until a step changes no training sample's log odds by more than 1e-4, "
                 "which leaves probabilities right to about 1e-5. scikit-learn's defaults often stop well "
                 "short of that, and then give somewhat different scores.",
             .methods = "[found.task=classes:[multiclass=ovr:one-against-the-rest|:multinomial] ]logistic "
                        "regression with an L2 penalty and C = {C}",
             .params = params,
             .options_size = sizeof(Options)},
    .learns = LEARNS_CLASSES | LEARNS_PRESENCE,
    .takes_weights = true,
    .feels_weight_scale = true,
    .fit = fit,
    .predict = linear_predict,
    .save = linear_save,
    .load = linear_load,
    .fit_batch = fit_batch,
    .coefficients = linear_coefficients,
};
