/* The learner: its terms, what it says of a fit, and its predictions. */
#include "engine/base/pool.h"
#include "stages/learners/classes.h"
#include "stages/learners/glm/regression.h"
#include "stages/numerics/exponential.h"
#include "stages/numerics/fold_shape.h"
#include "stages/numerics/fold_sums.h"
#include "stages/numerics/linalg.h"
#include "stages/numerics/summary.h"

extern const LearnerType glm_learner;

typedef struct {
    bool quadratic;
} Options;

static const Param params[] = {
    {PARAM_BOOL(Options, quadratic), .fallback = "false",
     .help = "Add the square of each predictor, so that a response can have an optimum."},
    {0},
};

typedef struct {
    bool binomial;
    Terms terms;
    double *coefficients;
    const bool *redundant;
} Glm;

static const char *term_name(Arena *arena, Names predictors, size_t term)
{
    if (term > predictors.count)
        return text_format(arena, "%s^2", predictors.items[term - 1 - predictors.count]);
    return term ? predictors.items[term - 1] : "(intercept)";
}

static void note_outcome(Arena *arena, const Fit *call, const Glm *glm, RegressionEnd end)
{
    NameVector redundant = {0};
    for (size_t t = 0; t < term_count(glm->terms); t++)
        if (glm->redundant[t])
            PUSH(arena, &redundant, term_name(arena, call->examples->predictors, t));
    if (redundant.count > 0)
        note(call->notes, "glm left out terms that are constant or follow from those before them: %s.",
             names_join(arena, NAMES_OF(redundant), 5));
    if (!glm->binomial && term_count(glm->terms) - redundant.count == call->examples->x.rows)
        note_warning(call->notes, "glm has as many terms as samples, so it fits them exactly whatever they "
                                  "are; use fewer predictors");
    if (end == REGRESSION_SEPARATED)
        note_warning(call->notes,
                     "glm found separation: the predictors tell some or all presences from absences without "
                     "error, so some coefficients are arbitrarily large and predictions of 0 or 1 are too "
                     "sure; use fewer predictors, or the penalised learner 'logistic'");
    if (end == REGRESSION_UNFINISHED)
        note_warning(call->notes, "glm did not converge; look for extreme values among the predictors");
}

static Terms terms_of(Arena *arena, const Options *opt, const Examples *examples)
{
    return (Terms){examples->x.columns, opt->quadratic, column_means(arena, &examples->x)};
}

static bool fit(const Fit *call, const void **fitted, Error *err)
{
    const Examples *examples = call->examples;
    const bool binomial = examples->type == TARGET_PRESENCE;
    if (binomial && examples_classes_seen(call->arena, examples).count < 2)
        return fail(err, "glm needs both presences and absences, but the training samples have no %s",
                    examples->y[0] > 0 ? "absences" : "presences");
    Glm *glm = NEW(call->arena, Glm, 1);
    *glm = (Glm){binomial, .terms = terms_of(call->arena, call->options, examples)};
    Arena *scratch = arena_create();
    const Regression regression = regression_fit(scratch, glm->terms, examples);
    glm->coefficients = COPY(call->arena, double, regression.coefficients, term_count(glm->terms));
    glm->redundant = COPY(call->arena, bool, regression.redundant, term_count(glm->terms));
    if (call->notes)
        note_outcome(scratch, call, glm, regression.end);
    arena_destroy(scratch);
    *fitted = glm;
    return true;
}

VECTORIZED static void write_chances(const double *log_odds, size_t count, double *restrict pairs)
{
    for (size_t i = 0; i < count; i++) {
        const double chance = 1 / (1 + exponential(-log_odds[i]));
        pairs[2 * i] = 1 - chance;
        pairs[2 * i + 1] = chance;
    }
}

VECTORIZED static void predict(const void *fitted, const Queries *queries, const Predictions *out,
                               Arena *scratch)
{
    const Glm *glm = fitted;
    const Matrix terms = matrix_unset(scratch, queries->x.rows, term_count(glm->terms));
    double *sums = glm->binomial ? NEW_UNSET(scratch, double, queries->x.rows) : out->values.values;
    for (size_t i = 0; i < terms.rows; i++)
        terms_of_sample(glm->terms, matrix_row(&queries->x, i), 1, matrix_row(&terms, i));
    linalg_multiply(1, &terms, AS_IS, &(Matrix){terms.columns, 1, glm->coefficients}, AS_IS, 0,
                    &(Matrix){terms.rows, 1, sums});
    if (glm->binomial)
        write_chances(sums, queries->x.rows, out->values.values);
}

static void save(const void *fitted, Writer *to)
{
    const Glm *glm = fitted;
    write_size(to, glm->binomial);
    write_size(to, glm->terms.quadratic);
    write_size(to, glm->terms.predictors);
    WRITE_ARRAY(to, glm->terms.centres, glm->terms.predictors);
    WRITE_ARRAY(to, glm->coefficients, term_count(glm->terms));
    WRITE_ARRAY(to, glm->redundant, term_count(glm->terms));
}

static const void *load(Reader *from)
{
    Glm *glm = NEW(from->arena, Glm, 1);
    glm->binomial = read_size(from);
    glm->terms.quadratic = read_size(from);
    glm->terms.predictors = read_count(from);
    glm->terms.centres = READ_ARRAY(from, double, glm->terms.predictors);
    glm->coefficients = READ_ARRAY(from, double, term_count(glm->terms));
    glm->redundant = READ_ARRAY(from, bool, term_count(glm->terms));
    return glm;
}

/* Of the predictors as they were given, not centred. */
static Table coefficients(Arena *arena, const void *fitted, const Examples *examples)
{
    const Glm *glm = fitted;
    double *raw = COPY(arena, double, glm->coefficients, term_count(glm->terms));
    for (size_t j = 0; j < glm->terms.predictors; j++) {
        const double centre = glm->terms.centres[j],
                     bend = glm->terms.quadratic ? raw[1 + glm->terms.predictors + j] : 0;
        raw[0] += centre * (bend * centre - raw[1 + j]);
        raw[1 + j] -= 2 * bend * centre;
    }
    Table table = {.rows = term_count(glm->terms)};
    const char **names = table_add_texts(arena, &table, "predictor");
    double *values = table_add_numbers(arena, &table, "coefficient");
    for (size_t t = 0; t < table.rows; t++) {
        names[t] = term_name(arena, examples->predictors, t);
        if (!glm->redundant[t] || raw[t] != 0)
            values[t] = raw[t];
    }
    return table;
}

/* The folds of a batch share the terms of all samples. For a quantity they share sums of products too, and
 * for presence they start from the fit to all. Any that has something to note is fitted afresh. */
typedef struct {
    const Batch *batch;
    size_t setting;
    Design design;
    Likeliest of_all;
} Sharing;

static void deliver(const Sharing *job, size_t fold, double *coefficients, RegressionEnd end, Arena *scratch)
{
    const Batch *batch = job->batch;
    const size_t terms = term_count(job->design.terms);
    Glm glm = {batch->examples->type == TARGET_PRESENCE, job->design.terms, NULL, NEW(scratch, bool, terms)};
    glm.coefficients = coefficients;
    if (end == REGRESSION_CONVERGED &&
        fold_training_size(&batch->folds.items[fold], batch->examples->x.rows) > terms)
        batch_deliver_fitted(&glm_learner, batch, (Refit){job->setting, fold, .fitted = &glm}, scratch);
    else
        batch_refit_one(&glm_learner, batch, job->setting, fold, scratch);
}

static void *extend_sums(const void *context, Arena *arena, const void *sums, Rows rows)
{
    Matrix *extended = NEW(arena, Matrix, 1);
    *extended = least_squares_sums(arena, &((const Sharing *)context)->design, sums, rows);
    return extended;
}

static void merge_sums(void *sums, const void *other)
{
    const Matrix *to = sums, *from = other;
    vector_add(to->values, 1, from->values, to->rows * to->columns);
}

static void refit_quantity(const void *context, Arena *scratch, const void *sums, size_t fold)
{
    const Sharing *job = context;
    double *coefficients = NEW(scratch, double, term_count(job->design.terms));
    deliver(job, fold, coefficients, least_squares(scratch, &job->design, sums, coefficients), scratch);
}

static bool refit_presence(void *context, size_t fold, Arena *scratch, Error *err)
{
    (void)err;
    const Sharing *job = context;
    const Rows rows = fold_training(scratch, &job->batch->folds.items[fold], job->batch->examples->x.rows);
    Likeliest found = {0};
    const RegressionEnd end = job->of_all.coefficients
                                  ? most_likely(scratch, &job->design, rows, &job->of_all, &found)
                                  : REGRESSION_UNFINISHED;
    deliver(job, fold, found.coefficients, end, scratch);
    return true;
}

static bool refit_setting(void *context, size_t setting, Arena *scratch, Error *err)
{
    Sharing job = *(const Sharing *)context;
    const Batch *batch = job.batch;
    const Examples *all = batch->examples;
    job.setting = setting;
    job.design = (Design){all, .terms = terms_of(scratch, batch->options[setting], all)};
    if (all->type == TARGET_QUANTITY) {
        folds_sum(batch->folds, all->x.rows, (FoldSums){extend_sums, merge_sums, refit_quantity, &job});
        return true;
    }
    if (most_likely(scratch, &job.design, rows_all(scratch, all->x.rows), NULL, &job.of_all) !=
        REGRESSION_CONVERGED)
        job.of_all.coefficients = NULL;
    return parallel_for(batch->folds.count, refit_presence, &job, err);
}

static bool fit_batch(const Batch *batch)
{
    const Examples *all = batch->examples;
    if (all->balanced || batch->folds.count < 2 || all->x.rows <= all->x.columns)
        return false;
    return parallel_for(batch->option_count, refit_setting, &(Sharing){.batch = batch}, NULL);
}

const LearnerType glm_learner = {
    .spec = {.name = "glm",
             .summary = "A generalised linear model: logistic for presence, least squares for a quantity.",
             .details =
                 "It is fitted by maximum likelihood with no penalty, like R's `glm` with the binomial or "
                 "Gaussian family, so the predictors' units do not matter. A term that is constant, or that "
                 "the terms before it explain to within 1e-7 of its spread, is left out with a note and has "
                 "a blank coefficient. Squares come after all the linear terms.\n\n"
                 "If the predictors separate presences from absences, wholly or in part, the likelihood has "
                 "no maximum. The fit then warns, and stops once it gains nothing more: its predictions are "
                 "finite, but the sizes of the separating coefficients mean nothing. With pseudo-absences, "
                 "predictions rank places; their level reflects how many were drawn, and the weights.",
             .methods = "a generalised linear model with [found.task=quantity:Gaussian errors|:binomial "
                        "errors and a logit link], in [quadratic:linear and quadratic|:linear] terms",
             .params = params,
             .options_size = sizeof(Options)},
    .learns = LEARNS_PRESENCE | LEARNS_QUANTITY,
    .takes_weights = true,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
    .fit_batch = fit_batch,
    .coefficients = coefficients,
};
