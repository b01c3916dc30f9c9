/* Tolerance-weighted WA-PLS, with the optional correction for uneven sampling of the gradient.
 *
 * The published method centres, scales and partly orthogonalises each component's scores before the
 * regression. None of that changes the fitted values, so here the scores are only centred, to keep their
 * digits. */
#include "stages/learners/transfer/components.h"
#include "stages/learners/transfer/lanes.h"
#include "stages/learners/transfer/niches.h"
#include "stages/numerics/robust_regression.h"

#include <string.h>

extern const LearnerType twapls_learner;

enum { UNCORRECTED, IN_REGRESSION, THROUGHOUT };
enum { USUAL_BINS = 30, MOST_BINS = 1 << 20 };

typedef struct {
    ComponentOptions steps;
    int frequency_correction;
    double bin_width;
    bool drop_singletons;
} Options;

/* One lane's fit. Its arrays have an item for each sample, repeated as often as the sample was drawn. */
typedef struct {
    size_t count;
    uint32_t *rows;
    double *root_weights; /* of the regression */
    double bin_width;
    size_t extracted;
    bool unfinished; /* some regression ran out of rounds */
    double centres[MOST_COMPONENTS], coefficients[1 + MOST_COMPONENTS];
} Lane;

typedef struct {
    const Training *training;
    const Options *opt;
    Lane lanes[SPARSE_LANES];
    Matrix copies, inverse_sums, residuals, scales; /* samples by lanes */
    Matrix newest;                                  /* likewise: room for a component's scores */
    Matrix scores[MOST_COMPONENTS];                 /* lanes by samples */
    Average averages[MOST_COMPONENTS];
    Niches niches[MOST_COMPONENTS];
    double *values, *design; /* room for one lane's work */
} Extraction;

static double range_of(const double *values, size_t count, double *least)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    *least = low;
    return high - low;
}

/* Cuts the values' range into bins of about that width, closed above, and replaces each value by the number
 * of values in its bin. */
static void replace_by_frequencies(double *values, size_t count, double width)
{
    double least;
    const double range = range_of(values, count, &least);
    const double bins = range > 0 ? fmin(fmax(nearbyint(range / width), 1), MOST_BINS) : 1;
    Arena *scratch = arena_create();
    uint32_t *counts = NEW(scratch, uint32_t, (size_t)bins);
    for (size_t i = 0; i < count; i++) {
        /* A value that rounding has put just above an edge belongs below it. */
        const double position = range > 0 ? (values[i] - least) / range * bins - 1e-7 : 0;
        values[i] = position > 0 ? floor(position) : 0;
        counts[(size_t)values[i]]++;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = counts[(size_t)values[i]];
    arena_destroy(scratch);
}

/* For each sample and lane, 1 over the sum of the taxa that have at least that many occurrences. */
static Matrix inverse_sums(Arena *arena, const Sparse *y, const Matrix *copies, double least_occurrences)
{
    Sparse presences = *y;
    presences.values = lanes_repeat(arena, &(double){1}, 1, y->starts[y->rows]).values;
    const Matrix kept = matrix_zeroed(arena, y->columns, copies->columns);
    sparse_add_transposed(&presences, copies, &kept);
    for (size_t i = 0; i < kept.rows * kept.columns; i++)
        kept.values[i] = kept.values[i] >= least_occurrences;
    const Matrix sums = matrix_unset(arena, y->rows, copies->columns);
    sparse_multiply(y, &kept, &sums);
    for (size_t i = 0; i < sums.rows * sums.columns; i++)
        sums.values[i] = sums.values[i] > 0 ? 1 / sums.values[i] : 0;
    return sums;
}

static void start_lane(Arena *arena, Extraction *job, size_t index)
{
    const Training *training = job->training;
    Lane *lane = &job->lanes[index];
    size_t most = 0;
    for (size_t i = 0; i < job->copies.rows; i++)
        most += (size_t)matrix_row(&job->copies, i)[index];
    lane->rows = NEW_UNSET(arena, uint32_t, most);
    double *x = lane->root_weights = NEW_UNSET(arena, double, most), sum = 0, least;
    for (size_t i = 0; i < job->copies.rows; i++) {
        const bool usable = matrix_row(&job->inverse_sums, i)[index] > 0;
        for (size_t left = usable ? (size_t)matrix_row(&job->copies, i)[index] : 0; left > 0; left--) {
            sum += x[lane->count] = training->x[i];
            lane->rows[lane->count++] = (uint32_t)i;
        }
    }
    for (size_t k = 0; k < lane->count; k++)
        matrix_row(&job->residuals, lane->rows[k])[index] = x[k] - sum / (double)lane->count;
    lane->coefficients[0] = lane->count ? sum / (double)lane->count : 0;
    lane->bin_width =
        isnan(job->opt->bin_width) ? range_of(x, lane->count, &least) / USUAL_BINS : job->opt->bin_width;
    const int correction = job->opt->frequency_correction;
    if (correction != UNCORRECTED)
        replace_by_frequencies(x, lane->count, lane->bin_width);
    for (size_t k = 0; k < lane->count; k++)
        lane->root_weights[k] =
            correction == UNCORRECTED ? 1 : 1 / (correction == THROUGHOUT ? sqrt(x[k]) : x[k]);
}

static void start(Arena *arena, const Lanes *lanes, size_t most, Extraction *job)
{
    const Sparse *y = &lanes->training->y;
    job->training = lanes->training;
    job->opt = lanes->options[0];
    job->copies = lanes_weights(arena, lanes);
    job->inverse_sums = inverse_sums(arena, y, &job->copies, job->opt->drop_singletons ? 2 : 1);
    job->scales = matrix_copy(arena, &job->inverse_sums);
    job->residuals = matrix_zeroed(arena, y->rows, lanes->count);
    job->newest = matrix_unset(arena, y->rows, lanes->count);
    size_t largest = 0;
    for (size_t i = 0; i < lanes->count && !lanes_spare(lanes, i); i++) {
        start_lane(arena, job, i);
        largest = job->lanes[i].count > largest ? job->lanes[i].count : largest;
    }
    job->values = NEW_UNSET(arena, double, largest);
    job->design = NEW_UNSET(arena, double, (1 + most) * largest);
}

/* Makes samples count the less, the more of them have a like residual. */
static void scale_by_frequency(const Extraction *job, size_t index)
{
    const Lane *lane = &job->lanes[index];
    for (size_t k = 0; k < lane->count; k++)
        job->values[k] = matrix_row(&job->residuals, lane->rows[k])[index];
    replace_by_frequencies(job->values, lane->count, lane->bin_width);
    for (size_t k = 0; k < lane->count; k++)
        matrix_row(&job->scales, lane->rows[k])[index] =
            matrix_row(&job->inverse_sums, lane->rows[k])[index] / job->values[k];
}

/* A sample has no score if none of its taxa has a tolerance. It then takes no further part. */
static void drop_unscored(Extraction *job, size_t index, const Matrix *scores)
{
    Lane *lane = &job->lanes[index];
    size_t kept = 0;
    for (size_t k = 0; k < lane->count; k++)
        if (isnan(matrix_row(scores, index)[lane->rows[k]])) {
            matrix_row(&job->copies, lane->rows[k])[index] = 0;
        } else {
            lane->rows[kept] = lane->rows[k];
            lane->root_weights[kept++] = lane->root_weights[k];
        }
    lane->count = kept;
}

/* Regresses the target on the first `components` scores. The lane stays as it was if the last adds nothing.
 */
VECTORIZED static void regress(Extraction *job, size_t index, size_t components)
{
    Lane *lane = &job->lanes[index];
    drop_unscored(job, index, &job->scores[components - 1]);
    const size_t count = lane->count;
    if (count == 0)
        return;
    const Matrix design = {1 + components, count, job->design};
    memcpy(design.values, lane->root_weights, count * sizeof(double));
    for (size_t term = 0; term < components; term++) {
        double *scores = matrix_row(&design, 1 + term);
        for (size_t k = 0; k < count; k++)
            scores[k] = matrix_row(&job->scores[term], index)[lane->rows[k]];
        if (term + 1 == components)
            lane->centres[term] = matrix_row_sum(&design, 1 + term) / (double)count;
        for (size_t k = 0; k < count; k++)
            scores[k] = (scores[k] - lane->centres[term]) * lane->root_weights[k];
    }
    for (size_t k = 0; k < count; k++)
        job->values[k] = job->training->x[lane->rows[k]] * lane->root_weights[k];
    const double *newest = matrix_row(&design, components);
    const double rounding = 1e-20 * job->training->variance * vector_dot(design.values, design.values, count);
    if (!(vector_dot(newest, newest, count) > rounding))
        return;
    double coefficients[1 + MOST_COMPONENTS];
    const RobustOutcome outcome = robust_regression(&design, job->values, coefficients);
    if (outcome == ROBUST_COLLINEAR)
        return;
    lane->extracted = components;
    lane->unfinished |= outcome == ROBUST_UNFINISHED;
    memcpy(lane->coefficients, coefficients, design.rows * sizeof *coefficients);
    for (size_t term = 0; term < design.rows; term++)
        for (size_t k = 0; k < count; k++)
            job->values[k] -= coefficients[term] * matrix_row(&design, term)[k];
    for (size_t k = 0; k < count; k++)
        matrix_row(&job->residuals, lane->rows[k])[index] = job->values[k] / lane->root_weights[k];
}

static void extract(Arena *arena, Extraction *job, size_t component)
{
    const size_t lanes = job->copies.columns, term = component - 1;
    for (size_t i = 0; job->opt->frequency_correction == THROUGHOUT && i < lanes; i++)
        scale_by_frequency(job, i);
    const Sparse *y = &job->training->y;
    job->niches[term] = niches_find(arena, y, (NicheSamples){&job->residuals, &job->copies, &job->scales});
    job->averages[term] = niches_average(arena, &job->niches[term].optima, &job->niches[term].tolerances);
    transfer_estimate(&(Transfer){.averages = {&job->averages[term], 1, 1}}, y, &job->newest,
                      transfer_work(arena, lanes));
    job->scores[term] = matrix_transposed(arena, &job->newest);
    for (size_t i = 0; i < lanes; i++)
        if (job->lanes[i].extracted == term)
            regress(job, i, component);
}

/* Makes one lane of a component's average into its term of the regression. The first has the intercept. */
static void record_term(const Extraction *job, size_t index, size_t term, const Average *out)
{
    const Lane *lane = &job->lanes[index];
    const bool real = term < lane->extracted;
    /* A component that was not extracted must add nothing, even where it would have no score. */
    for (size_t taxon = 0; !real && taxon < out->weights.rows; taxon++)
        matrix_row(&out->weights, taxon)[index] = !isnan(matrix_row(&job->niches[0].optima, taxon)[index]);
    const double slope = real ? lane->coefficients[1 + term] : 0;
    const double intercept = term == 0 ? job->training->centre + lane->coefficients[0] : 0;
    average_rescale(out, index, intercept - slope * lane->centres[term], slope);
}

static void record(Arena *arena, const Extraction *job, size_t components, Transfer *out)
{
    const size_t lanes = job->copies.columns;
    for (size_t term = 0; term < components; term++) {
        const Average average = {matrix_copy(arena, &job->averages[term].weighted),
                                 matrix_copy(arena, &job->averages[term].weights)};
        for (size_t i = 0; i < lanes; i++)
            record_term(job, i, term, &average);
        PUSH(arena, &out->averages, average);
        const Niches *niches = &job->niches[term];
        PUSH(arena, &out->traits, (Trait){text_format(arena, "optimum_%zu", term + 1), niches->optima});
        PUSH(arena, &out->traits, (Trait){text_format(arena, "tolerance_%zu", term + 1), niches->tolerances});
    }
    for (size_t i = 0; i < lanes; i++)
        if (job->lanes[i].extracted < components)
            out->remarks[i] = components_exhausted(arena, job->lanes[i].extracted);
        else if (job->lanes[i].unfinished)
            out->remarks[i] = "The robust regression did not converge in its 20 rounds.";
}

/* The settings must differ only in their components. */
static const Transfer *fit_lanes(Arena *arena, const Lanes *lanes)
{
    Transfer *transfers = NEW(arena, Transfer, lanes->option_count);
    const size_t most = components_largest(lanes->options, lanes->option_count);
    Extraction *job = NEW(arena, Extraction, 1);
    start(arena, lanes, most, job);
    for (size_t component = 1; component <= most; component++) {
        extract(arena, job, component);
        for (size_t setting = 0; setting < lanes->option_count; setting++)
            if (components_count(lanes->options[setting]) == component)
                record(arena, job, component, &transfers[setting]);
    }
    return transfers;
}

static bool fit(const Fit *fit, const void **fitted, Error *err)
{
    Fit decided = *fit;
    decided.options = components_decided(fit->arena, &twapls_learner, fit);
    return lanes_fit_one(&decided, fit_lanes, fitted, err);
}

static bool same_method(const Options *a, const Options *b)
{
    return a->frequency_correction == b->frequency_correction && a->drop_singletons == b->drop_singletons &&
           (a->bin_width == b->bin_width || (isnan(a->bin_width) && isnan(b->bin_width)));
}

static bool fit_batch(const Batch *batch)
{
    for (size_t i = 1; i < batch->option_count; i++)
        if (!same_method(batch->options[0], batch->options[i]))
            return false;
    return components_largest(batch->options, batch->option_count) > 0 &&
           lanes_fit_batch(batch, fit_lanes, NULL);
}

static const Param params[] = {
    PARAMS_COMPONENTS,
    {PARAM_CHOICE(Options, frequency_correction), .choices = WORDS("none", "regression", "throughout"),
     .fallback = "none",
     .help = "Make samples count the less where the gradient is crowded. `regression` (fxTWA-PLS1) weights "
             "the regression by 1 / frequency squared. `throughout` (fxTWA-PLS2) weights it by 1 / "
             "frequency, and corrects the optima and tolerances too."},
    {PARAM_REAL(Options, bin_width), .min = 0, .max = INFINITY, .above_min = true,
     .help = "The width of the bins in which frequencies are counted, in the target's units. Without it, a "
             "thirtieth of the target's range."},
    {PARAM_BOOL(Options, drop_singletons), .fallback = "false",
     .help = "Leave taxa with one occurrence out of the samples' sums."},
    {0},
};

const LearnerType twapls_learner = {
    .spec =
        {.name = "twapls",
         .summary =
             "Tolerance-weighted WA-PLS, with an optional correction for uneven sampling of the gradient.",
         .details = "As `wapls`, but taxa with narrow niches count for more, and the target is regressed on "
                    "the components robustly. That lessens the pull of estimates towards the middle of the "
                    "gradient (Liu et al. 2020). Samples are divided by their sums. A taxon with one "
                    "occurrence has no tolerance, and gets no weight.\n\n"
                    "The results are those of `TWAPLS.w` and `TWAPLS.w2` in the R package fxTWAPLS. Its "
                    "cross-validation differs a little from its fit: set `drop_singletons` to match that.\n\n"
                    "In the `coefficients` table, `coefficient` is the estimate for a sample of that taxon "
                    "alone. `optimum_N` and `tolerance_N` describe the taxon along what is left of the "
                    "centred target before component N.\n\n"
                    "Leave-one-out, and so `auto`, needs a whole fit for each sample: its time grows as the "
                    "square of their number. With many thousands, give `components` a number.",
         .methods =
             "tolerance-weighted WA-PLS (@liu2020)[frequency_correction=regression:, with the regression "
             "corrected for sampling frequency,|frequency_correction=throughout:, corrected for sampling "
             "frequency throughout,] with {components:#component}[found.settled:, added while each lowered "
             "the leave-one-out error at a significance of {significance} (@vandervoet1994)]",
         .params = params,
         .options_size = sizeof(Options),
         .check = components_check},
    .learns = LEARNS_QUANTITY,
    .needs_shares = true,
    .settle = components_settle,
    .fit = fit,
    .predict = transfer_predict,
    .save = transfer_save,
    .load = transfer_load,
    .fit_batch = fit_batch,
    .coefficients = transfer_coefficients,
    .steps_setting = "components",
    .most_steps = components_most,
};
