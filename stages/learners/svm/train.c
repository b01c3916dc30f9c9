/* Poses each method as a dual problem, and gathers the solutions into a model. */
#include "engine/base/index.h"
#include "engine/base/pool.h"
#include "stages/learners/classes.h"
#include "stages/learners/svm/dual.h"
#include "stages/learners/svm/svm.h"
#include "stages/learners/target_scale.h"

#include <string.h>

enum { CALIBRATION_FOLDS = 5 };

/* Some of the examples, each with its target and weight. */
typedef struct {
    Rows rows;
    double *y, *weights;
} Samples;

static Samples samples_with_room(Arena *arena, size_t count, uint32_t **rows)
{
    *rows = NEW_UNSET(arena, uint32_t, count);
    return (Samples){{*rows, 0}, NEW_UNSET(arena, double, count), NEW(arena, double, count)};
}

/* Copies become one sample with their joint weight. So a weight is exactly that many copies, and calibration
 * never tests a machine on a copy of what it has learnt. */
static Samples distinct_samples(Arena *arena, const Examples *examples, bool ignore_y)
{
    const Matrix *x = &examples->x, keys = matrix_unset(arena, x->rows, x->columns + 1);
    Index *seen = index_create(arena, x->rows);
    uint32_t *rows;
    Samples samples = samples_with_room(arena, x->rows, &rows);
    for (uint32_t i = 0; i < x->rows; i++) {
        double *key = matrix_row(&keys, i);
        key[0] = ignore_y ? 0 : examples->y[i];
        memcpy(key + 1, matrix_row(x, i), x->columns * sizeof *key);
        const Bytes bytes = {(const char *)key, keys.columns * sizeof *key};
        const size_t position = index_add_bytes(seen, bytes, samples.rows.count);
        if (position == samples.rows.count) {
            rows[samples.rows.count++] = i;
            samples.y[position] = key[0];
        }
        samples.weights[position] += examples_weight(examples, i);
    }
    return samples;
}

/* The samples of the first class, labelled 1, then those of the second, labelled -1. */
static Samples samples_of_pair(Arena *arena, const Samples *all, const uint32_t classes[2])
{
    uint32_t *rows;
    Samples pair = samples_with_room(arena, all->rows.count, &rows);
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < all->rows.count; i++)
            if (all->y[i] == classes[side]) {
                pair.y[pair.rows.count] = side == 0 ? 1 : -1;
                pair.weights[pair.rows.count] = all->weights[i];
                rows[pair.rows.count++] = all->rows.items[i];
            }
    return pair;
}

/* One machine in the making. */
typedef struct {
    uint32_t classes[2];
    Machine machine; /* its `vectors` are rows of the examples, in any order */
    bool converged;
} Draft;

typedef struct {
    Arena *arena; /* for the drafts */
    const SvmSettings *settings;
    const Matrix *x;
    Samples samples;
    Draft *drafts;
} Training;

/* With bounds of plus and minus the cost times the weight, where the method allows that sign. */
static Dual pose(Arena *arena, const Training *training, const Samples *samples)
{
    const SvmSettings *settings = training->settings;
    const size_t count = samples->rows.count;
    double *lower = NEW(arena, double, count), *upper = NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        const double bound = (settings->method == SVM_ONE_CLASS ? 1 : settings->cost) * samples->weights[i];
        lower[i] = settings->method == SVM_REGRESS || samples->y[i] < 0 ? -bound : 0;
        upper[i] = settings->method == SVM_REGRESS || samples->y[i] >= 0 ? bound : 0;
    }
    return (Dual){.kernel = kernel_cache_create(arena, &settings->kernel, training->x, samples->rows,
                                                KERNEL_CACHE_BYTES),
                  .convex = kernel_is_convex(&settings->kernel),
                  .target = samples->y,
                  .lower = lower,
                  .upper = upper,
                  .tolerance = settings->tolerance};
}

/* Keeps the machine, with its output multiplied by `scale`, and returns the solution. */
static DualSolution solve(Arena *scratch, const Training *training, const Dual *dual, Rows rows, double scale,
                          Draft *draft)
{
    const DualSolution solution = dual_solve(scratch, dual);
    uint32_t *vectors = NEW_UNSET(training->arena, uint32_t, rows.count);
    double *coefficients = NEW_UNSET(training->arena, double, rows.count);
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (solution.coefficients[i] != 0) {
            vectors[count] = rows.items[i];
            coefficients[count++] = scale * solution.coefficients[i];
        }
    draft->machine = (Machine){count, vectors, coefficients, scale * solution.bias, {1, 0}};
    draft->converged = solution.converged;
    return solution;
}

/* The whole solution is a good start for a part, once what the other samples held is made up for. */
static const double *start_within(Arena *arena, const Dual *part, const double *whole, size_t count)
{
    double *start = NEW_UNSET(arena, double, count), excess = 0;
    for (size_t i = 0; i < count; i++)
        excess += start[i] = part->lower[i] == part->upper[i] ? 0 : whole[i];
    const double rounding = 1e-12; /* which must not leave a coefficient just off its bound */
    for (size_t i = 0; i < count; i++)
        if (start[i] != 0 && excess / start[i] > rounding) {
            const double cut = excess / start[i] > 1 - rounding ? start[i] : excess;
            start[i] -= cut;
            excess -= cut;
        }
    return start;
}

/* Samples are dealt to the folds in turn, which stratifies them. Those held out get bounds of zero, so that
 * the kernel is shared and their outputs can be read from the residuals. */
static void calibrate(Arena *scratch, const Dual *whole, const DualSolution *solved, const Samples *pair,
                      Draft *draft)
{
    const size_t count = pair->rows.count;
    double *outputs = NEW_UNSET(scratch, double, count);
    for (size_t fold = 0; fold < CALIBRATION_FOLDS; fold++) {
        double *lower = COPY(scratch, double, whole->lower, count);
        double *upper = COPY(scratch, double, whole->upper, count);
        for (size_t i = fold; i < count; i += CALIBRATION_FOLDS)
            lower[i] = upper[i] = 0;
        Dual part = *whole;
        part.lower = lower;
        part.upper = upper;
        if (part.convex) { /* otherwise the start would let the held-out samples pick the optimum */
            part.start = start_within(scratch, &part, solved->coefficients, count);
            part.known = solved;
        }
        const DualSolution solution = dual_solve(scratch, &part);
        for (size_t i = fold; i < count; i += CALIBRATION_FOLDS)
            outputs[i] = pair->y[i] - solution.residuals[i] + solution.bias;
        draft->converged &= solution.converged;
    }
    draft->machine.sigmoid = sigmoid_fit(outputs, pair->y, pair->weights, count);
}

static bool train_pair(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)err;
    const Training *training = context;
    Draft *draft = &training->drafts[index];
    const Samples pair = samples_of_pair(scratch, &training->samples, draft->classes);
    const Dual dual = pose(scratch, training, &pair);
    const DualSolution solution = solve(scratch, training, &dual, pair.rows, 1, draft);
    if (training->settings->calibrate)
        calibrate(scratch, &dual, &solution, &pair, draft);
    return true;
}

static void train_pairs(Training *training, Rows classes)
{
    size_t count = 0;
    for (size_t first = 0; first < classes.count; first++)
        for (size_t second = first + 1; second < classes.count; second++)
            training->drafts[count++] = (Draft){.classes = {classes.items[first], classes.items[second]}};
    parallel_for(count, train_pair, training, NULL);
}

/* The target is standardised, so that the cost, epsilon and tolerance suit any units. */
static void train_regression(const Training *training, TargetScale scale)
{
    const Samples *samples = &training->samples;
    const double deviation = scale.deviation > 0 ? scale.deviation : 1;
    for (size_t i = 0; i < samples->rows.count; i++)
        samples->y[i] = (samples->y[i] - scale.mean) / deviation;
    Dual dual = pose(training->arena, training, samples);
    dual.epsilon = training->settings->epsilon;
    solve(training->arena, training, &dual, samples->rows, deviation, training->drafts);
    training->drafts->machine.bias += scale.mean;
}

/* Schölkopf et al. (2001), with coefficients that sum to nu times the samples. */
static void train_one_class(const Training *training)
{
    const Samples *samples = &training->samples;
    double *start = NEW(training->arena, double, samples->rows.count);
    double left = 0;
    for (size_t i = 0; i < samples->rows.count; i++)
        left += training->settings->nu * samples->weights[i];
    for (size_t i = 0; i < samples->rows.count; i++)
        left -= start[i] = fmin(left, samples->weights[i]);
    Dual dual = pose(training->arena, training, samples);
    dual.start = start;
    solve(training->arena, training, &dual, samples->rows, 1, training->drafts);
    /* Outputs grow with the samples, and far from them all a radial machine's output is its bias. */
    Machine *machine = &training->drafts->machine;
    const double log_odds_far_away = 4;
    machine->sigmoid.slope = log_odds_far_away / fmax(fabs(machine->bias), dual.tolerance);
}

/* Copies the drafts into the model, storing once each vector that several of them use. */
static void assemble(Arena *arena, const Training *training, Svm *svm)
{
    const size_t samples = training->x->rows;
    bool *used = NEW(training->arena, bool, samples);
    for (size_t m = 0; m < svm->machine_count; m++)
        for (size_t k = 0; k < training->drafts[m].machine.count; k++)
            used[training->drafts[m].machine.vectors[k]] = true;
    const Rows kept = rows_flagged(training->arena, used, samples);
    svm->vectors = matrix_take_rows(arena, training->x, kept.items, kept.count);

    Machine *machines = NEW(arena, Machine, svm->machine_count);
    double *by_sample = NEW(training->arena, double, samples);
    for (size_t m = 0; m < svm->machine_count; m++) {
        const Machine *draft = &training->drafts[m].machine;
        for (size_t k = 0; k < draft->count; k++)
            by_sample[draft->vectors[k]] = draft->coefficients[k];
        uint32_t *vectors = NEW_UNSET(arena, uint32_t, draft->count);
        double *coefficients = NEW_UNSET(arena, double, draft->count);
        size_t count = 0;
        for (uint32_t v = 0; v < kept.count; v++)
            if (by_sample[kept.items[v]] != 0) {
                vectors[count] = v;
                coefficients[count++] = by_sample[kept.items[v]];
                by_sample[kept.items[v]] = 0;
            }
        machines[m] = (Machine){count, vectors, coefficients, draft->bias, draft->sigmoid};
    }
    svm->machines = machines;
}

bool svm_train(Arena *arena, const SvmSettings *settings, const Examples *examples, Notes *notes, Svm *out,
               Error *err)
{
    if (!kernel_stays_finite(&settings->kernel, &examples->x))
        return fail(err, "the kernel's values are too large to compute with; standardise the predictors, or "
                         "lower gamma or degree");
    *out = (Svm){.method = settings->method, .kernel = settings->kernel, .machine_count = 1};
    if (settings->method == SVM_CLASSIFY) {
        out->classes = examples_classes_seen(arena, examples);
        out->machine_count = out->classes.count * (out->classes.count - 1) / 2;
        out->calibrated = settings->calibrate;
    }
    Arena *scratch = arena_create();
    out->origin = kernel_origin(arena, &settings->kernel, &examples->x);
    const Matrix x = measured_from(scratch, out->origin, &examples->x);
    Training training = {scratch, settings, &x,
                         distinct_samples(scratch, examples, settings->method == SVM_ONE_CLASS),
                         NEW(scratch, Draft, out->machine_count)};
    if (settings->method == SVM_CLASSIFY)
        train_pairs(&training, out->classes);
    else if (settings->method == SVM_REGRESS)
        train_regression(&training, examples_target_scale(examples));
    else
        train_one_class(&training);
    assemble(arena, &training, out);
    for (size_t m = 0; m < out->machine_count; m++)
        if (!training.drafts[m].converged)
            note_warning(notes, "svm did not converge, so its predictions may be poor; standardise the "
                                "predictors, or lower C or gamma");
    arena_destroy(scratch);
    return true;
}
