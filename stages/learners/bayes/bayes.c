#include "stages/learners/bayes/tally.h"
#include "stages/learners/classes.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/fold_sums.h"
#include "stages/numerics/linalg.h"

extern const LearnerType bayes_learner;

typedef struct {
    int distribution;
    double alpha;
    bool fit_prior;
} Options;

static const Param params[] = {
    {PARAM_CHOICE(Options, distribution), .fallback = "gaussian",
     .choices = WORDS("gaussian", "multinomial", "bernoulli"),
     .help = "How a predictor is taken to vary within a class: normally, as a part of a count, or as above 0 "
             "or not."},
    {PARAM_REAL(Options, alpha), .fallback = "1", .min = 0, .max = INFINITY,
     .help = "What is added to every count, except under `gaussian`. At least 1e-10 always is."},
    {PARAM_BOOL(Options, fit_prior), .fallback = "true",
     .help = "Take the classes' shares of the training samples as priors, rather than equal ones."},
    {0},
};

/* A class's score is its intercept, plus its slopes times: the values, whether they are above 0, or the
 * squares of their differences from the means. */
typedef struct {
    Distribution distribution;
    double *intercepts;
    Matrix slopes, means;
} Bayes;

/* Of each predictor, over all classes. */
static const double *overall_variances(Arena *arena, const Tally *tally)
{
    double *means = NEW(arena, double, tally->means.columns),
           *squares = NEW(arena, double, tally->means.columns);
    double total = 0;
    for (size_t c = 0; c < tally->means.rows; c++) {
        if (tally->totals[c] == 0)
            continue;
        const double share = tally->totals[c] / (total + tally->totals[c]);
        for (size_t j = 0; j < tally->means.columns; j++) {
            const double gap = matrix_row(&tally->means, c)[j] - means[j];
            means[j] += share * gap;
            squares[j] += matrix_row(&tally->squares, c)[j] + total * share * gap * gap;
        }
        total += tally->totals[c];
    }
    for (size_t j = 0; j < tally->means.columns; j++)
        squares[j] /= total;
    return squares;
}

static void fit_gaussian(Arena *arena, const Tally *tally, Bayes *model)
{
    const double *overall = overall_variances(arena, tally);
    double smoothing = 0;
    for (size_t j = 0; j < tally->means.columns; j++)
        smoothing = fmax(smoothing, 1e-9 * overall[j]);
    model->means = matrix_copy(arena, &tally->means);
    for (size_t c = 0; c < tally->means.rows; c++)
        for (size_t j = 0; tally->totals[c] > 0 && j < tally->means.columns; j++) {
            if (overall[j] == 0)
                continue; /* it would add the same to every class, and perhaps enough to swamp the rest */
            const double variance = matrix_row(&tally->squares, c)[j] / tally->totals[c] + smoothing;
            matrix_row(&model->slopes, c)[j] = -0.5 / variance;
            model->intercepts[c] -= 0.5 * log(variance);
        }
}

static void fit_multinomial(const Tally *tally, double alpha, Bayes *model)
{
    const size_t columns = tally->sums.columns;
    for (size_t c = 0; c < tally->sums.rows; c++) {
        const double whole = matrix_row_sum(&tally->sums, c) + alpha * (double)columns,
                     unseen = log(alpha / whole);
        for (size_t j = 0; j < columns; j++) {
            const double sum = matrix_row(&tally->sums, c)[j];
            matrix_row(&model->slopes, c)[j] = sum == 0 ? unseen : log((sum + alpha) / whole);
        }
    }
}

static void fit_bernoulli(const Tally *tally, double alpha, Bayes *model)
{
    for (size_t c = 0; c < tally->occurrences.rows; c++)
        for (size_t j = 0; j < tally->occurrences.columns; j++) {
            const double with = matrix_row(&tally->occurrences, c)[j],
                         without = tally->totals[c] - with + alpha;
            matrix_row(&model->slopes, c)[j] = log((with + alpha) / without);
            model->intercepts[c] += log(without / (tally->totals[c] + 2 * alpha));
        }
}

static bool fit_tally(Arena *arena, const Options *opt, const Examples *examples, const Tally *tally,
                      const void **fitted, Error *err)
{
    const size_t classes = examples->classes.count;
    if (classes_present(tally->totals, classes) == 0)
        return fail(err, NO_TRAINING_SAMPLES);
    if (opt->distribution == MULTINOMIAL && tally_first_negative(tally) != NOT_FOUND)
        return fail(err,
                    "the multinomial distribution is for abundances, but '%s' has a negative value; use "
                    "'distribution: gaussian'",
                    examples->predictors.items[tally_first_negative(tally)]);
    Bayes *model = NEW(arena, Bayes, 1);
    *model = (Bayes){(Distribution)opt->distribution, NEW(arena, double, classes),
                     .slopes = matrix_zeroed(arena, classes, examples->x.columns)};
    for (size_t c = 0; c < classes; c++)
        model->intercepts[c] = tally->totals[c] == 0 ? -INFINITY : opt->fit_prior ? log(tally->totals[c]) : 0;
    const double alpha = fmax(opt->alpha, 1e-10);
    if (opt->distribution == GAUSSIAN)
        fit_gaussian(arena, tally, model);
    else if (opt->distribution == MULTINOMIAL)
        fit_multinomial(tally, alpha, model);
    else
        fit_bernoulli(tally, alpha, model);
    *fitted = model;
    return true;
}

static bool fit(const Fit *call, const void **fitted, Error *err)
{
    const Examples *examples = call->examples;
    Arena *scratch = arena_create();
    Tally tally = tally_new(scratch, examples, 1U << ((const Options *)call->options)->distribution);
    tally_add(scratch, &tally, examples, rows_all(scratch, examples->x.rows), examples->weights);
    const bool ok = fit_tally(call->arena, call->options, examples, &tally, fitted, err);
    arena_destroy(scratch);
    return ok;
}

VECTORIZED static void score_gaussian(const Bayes *model, const Matrix *x, const Matrix *scores,
                                      Arena *scratch)
{
    enum { BLOCK = 16 }; /* queries, whose squares stay in the processor's cache */
    Matrix squares = matrix_unset(scratch, BLOCK, x->columns);
    double sums[BLOCK];
    for (size_t first = 0; first < x->rows; first += BLOCK)
        for (size_t c = 0; c < scores->columns; c++) {
            squares.rows = fewer(x->rows - first, BLOCK);
            for (size_t i = 0; i < squares.rows; i++) {
                const double *query = matrix_row(x, first + i), *means = matrix_row(&model->means, c);
                double *restrict row = matrix_row(&squares, i);
                for (size_t j = 0; j < squares.columns; j++)
                    row[j] = (query[j] - means[j]) * (query[j] - means[j]);
            }
            linalg_multiply(1, &squares, AS_IS, &(Matrix){x->columns, 1, matrix_row(&model->slopes, c)},
                            AS_IS, 0, &(Matrix){squares.rows, 1, sums});
            for (size_t i = 0; i < squares.rows; i++)
                matrix_row(scores, first + i)[c] = sums[i];
        }
}

static void predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch)
{
    const Bayes *model = fitted;
    Matrix x = queries->x;
    if (model->distribution == BERNOULLI) {
        x = matrix_unset(scratch, x.rows, x.columns);
        for (size_t i = 0; i < x.rows * x.columns; i++)
            x.values[i] = queries->x.values[i] > 0 ? 1 : 0;
    }
    if (model->distribution == GAUSSIAN)
        score_gaussian(model, &x, &out->values, scratch);
    else
        linalg_multiply(1, &x, AS_IS, &model->slopes, TRANSPOSED, 0, &out->values);
    for (size_t i = 0; i < x.rows; i++) {
        double *scores = matrix_row(&out->values, i);
        for (size_t c = 0; c < model->slopes.rows; c++)
            scores[c] += model->intercepts[c];
        softmax(scores, model->slopes.rows);
    }
}

static void save(const void *fitted, Writer *to)
{
    const Bayes *model = fitted;
    write_size(to, model->distribution);
    matrix_save(&model->slopes, to);
    matrix_save(&model->means, to);
    WRITE_ARRAY(to, model->intercepts, model->slopes.rows);
}

static const void *load(Reader *from)
{
    Bayes *model = NEW(from->arena, Bayes, 1);
    model->distribution = (Distribution)read_size(from);
    model->slopes = matrix_load(from);
    model->means = matrix_load(from);
    model->intercepts = READ_ARRAY(from, double, model->slopes.rows);
    return model;
}

/* One tally serves every setting. */
static void *extend_tally(const void *context, Arena *arena, const void *sums, Rows rows)
{
    const Batch *batch = context;
    const Examples *all = batch->examples;
    unsigned distributions = 0;
    for (size_t i = 0; !sums && i < batch->option_count; i++)
        distributions |= 1U << ((const Options *)batch->options[i])->distribution;
    Tally *tally = NEW(arena, Tally, 1);
    *tally = sums ? tally_copy(arena, sums) : tally_new(arena, all, distributions);
    tally_add(arena, tally, all, rows, all->balanced ? NULL : all->weights);
    return tally;
}

static void refit_fold(const void *context, Arena *scratch, const void *sums, size_t fold)
{
    const Batch *batch = context;
    const Examples *all = batch->examples;
    const Tally tally = all->balanced ? tally_balanced(scratch, sums) : *(const Tally *)sums;
    Error err;
    Arena *of_setting = arena_create();
    for (size_t setting = 0; setting < batch->option_count; setting++) {
        Refit refit = {.setting = setting, .fold = fold};
        if (!fit_tally(of_setting, batch->options[setting], all, &tally, &refit.fitted, &err))
            refit.failure = err.message;
        batch_deliver_fitted(&bayes_learner, batch, refit, of_setting);
        arena_clear(of_setting);
    }
    arena_destroy(of_setting);
}

static bool fit_batch(const Batch *batch)
{
    folds_sum(batch->folds, batch->examples->x.rows,
              (FoldSums){extend_tally, tally_merge, refit_fold, batch});
    return true;
}

const LearnerType bayes_learner = {
    .spec =
        {.name = "bayes",
         .summary = "Naive Bayes: predictors are taken to be independent within each class.",
         .details =
             "Under `gaussian`, every variance is raised by 1e-9 of the largest variance of any predictor. "
             "Under `multinomial` the values are used as they come, so percentages weigh a hundred times as "
             "much as proportions against `alpha` and the priors. The results are those of scikit-learn.\n\n"
             "Predictors are seldom independent, so the probabilities are usually too near 0 and 1.",
         .methods = "naive Bayes with [distribution=gaussian:Gaussian "
                    "distributions|:[distribution=bernoulli:Bernoulli|:multinomial] distributions and "
                    "additive smoothing of {alpha}][fit_prior:|:, under equal priors]",
         .params = params,
         .options_size = sizeof(Options)},
    .learns = LEARNS_CLASSES | LEARNS_PRESENCE,
    .takes_weights = true,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
    .fit_batch = fit_batch,
};
