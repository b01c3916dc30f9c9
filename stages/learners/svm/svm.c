/* The learner: its settings, and how they turn into a method of training. */
#include "stages/learners/svm/svm.h"

typedef struct {
    int kernel;
    double C;
    NumberOrWord gamma;
    long degree;
    double coef0, epsilon, nu;
    int presence;
    double tolerance;
} Options;

enum { GAMMA_SCALE, GAMMA_AUTO };

static const Param params[] = {
    {PARAM_CHOICE(Options, kernel), .fallback = "rbf", .choices = WORDS("linear", "poly", "rbf", "sigmoid"),
     .help = "For samples u and v: `linear` is u.v, `poly` (gamma u.v + coef0)^degree, `rbf` (radial) "
             "exp(-gamma |u - v|^2), and `sigmoid` tanh(gamma u.v + coef0)."},
    {PARAM_REAL(Options, C), .fallback = "1", .min = 0, .above_min = true, .max = 1e12,
     .help = "The cost of an error. A larger one fits the training samples more closely."},
    {PARAM_NUMBER_OR_WORD(Options, gamma), .fallback = "scale", .choices = WORDS("scale", "auto"), .min = 0,
     .above_min = true, .max = 1e12,
     .help = "The kernel's scale. `auto` is 1 / predictors, and `scale` divides that by the variance of all "
             "the predictors' values."},
    {PARAM_INT(Options, degree), .fallback = "3", .min = 1, .max = 20, .help = "The degree of `poly`."},
    {PARAM_REAL(Options, coef0), .fallback = "0", .min = -1e12, .max = 1e12,
     .help = "The constant in `poly` and `sigmoid`."},
    {PARAM_REAL(Options, epsilon), .fallback = "0.1", .min = 0, .max = 100,
     .help = "In regression, the largest error that costs nothing, in standard deviations of the target."},
    {PARAM_REAL(Options, nu), .fallback = "0.5", .min = 0, .above_min = true, .max = 1,
     .help = "For `one_class`, the share of the presences that may lie outside the class."},
    {PARAM_CHOICE(Options, presence), .fallback = "classify",
     .choices = WORDS("classify", "regress", "one_class"),
     .help = "How to learn presence: as two classes; by regression on 0 and 1, clipped to that range; or "
             "from the presences alone."},
    {PARAM_REAL(Options, tolerance), .fallback = "0.001", .min = 1e-10, .max = 0.1,
     .help = "By how much the solution may break the conditions of optimality."},
    {0},
};

static double variance_of_predictors(const Examples *examples)
{
    const Matrix *x = &examples->x;
    double total = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < x->rows; i++) {
        const double weight = examples_weight(examples, i);
        total += weight * (double)x->columns;
        for (size_t j = 0; j < x->columns; j++) {
            /* Measuring from one of the values keeps a large mean from swamping the variance. */
            const double value = matrix_row(x, i)[j] - x->values[0];
            sum += weight * value;
            squares += weight * value * value;
        }
    }
    return (squares - sum * sum / total) / total;
}

static double gamma_for(const Options *options, const Examples *examples)
{
    if (options->gamma.word == UNSET_CHOICE)
        return options->gamma.number;
    const double variance = options->gamma.word == GAMMA_SCALE ? variance_of_predictors(examples) : 1;
    return 1 / ((double)examples->x.columns * (variance > 0 ? variance : 1));
}

static SvmMethod method_for(const Options *options, TargetType type)
{
    if (type == TARGET_PRESENCE)
        return (SvmMethod)options->presence;
    return type == TARGET_QUANTITY ? SVM_REGRESS : SVM_CLASSIFY;
}

/* Balancing has no meaning for one class, so its weights are dropped. */
static Examples presences_of(Arena *arena, Examples examples)
{
    bool *present = NEW(arena, bool, examples.x.rows);
    for (size_t i = 0; i < examples.x.rows; i++)
        present[i] = examples.y[i] == 1;
    examples.weights = examples.balanced ? NULL : examples.weights;
    examples.balanced = false;
    return examples_take(arena, &examples, rows_flagged(arena, present, examples.x.rows));
}

static bool train(const Fit *fit, bool calibrate, const void **fitted, Error *err)
{
    const Options *options = fit->options;
    const SvmMethod method = method_for(options, fit->examples->type);
    Arena *scratch = arena_create();
    const Examples examples =
        method == SVM_ONE_CLASS ? presences_of(scratch, *fit->examples) : *fit->examples;
    Svm *svm = NEW(fit->arena, Svm, 1);
    *fitted = svm;
    bool ok = examples.x.rows > 0 || fail(err, "there are no presences for a one-class svm to learn from");
    if (ok) {
        const Kernel kernel = {(KernelType)options->kernel, gamma_for(options, &examples), options->coef0,
                               (size_t)options->degree};
        const SvmSettings settings = {
            method, kernel, options->C, options->epsilon, options->nu, options->tolerance, calibrate};
        ok = svm_train(fit->arena, &settings, &examples, fit->notes, svm, err);
    }
    arena_destroy(scratch);
    return ok;
}

static bool fit_calibrated(const Fit *fit, const void **fitted, Error *err)
{
    return train(fit, true, fitted, err);
}

static bool fit_uncalibrated(const Fit *fit, const void **fitted, Error *err)
{
    return train(fit, false, fitted, err);
}

extern const LearnerType svm_learner;

static bool fit_batch(const Batch *batch)
{
    if (!batch->classes_only)
        return false;
    LearnerType uncalibrated = svm_learner;
    uncalibrated.fit = fit_uncalibrated;
    learner_refit_plainly(&uncalibrated, batch);
    return true;
}

static const char details[] =
    "Kernels compare samples by their predictors as they are, so standardise predictors whose units differ. "
    "A weight multiplies a sample's cost.\n\n"
    "**Classes.** One machine is fitted to each pair of classes, and the class predicted is the one that "
    "wins most pairs (the first of equals). Probabilities come from a sigmoid fitted to each machine's "
    "five-fold cross-validated outputs (Platt 1999), coupled by the second method of Wu, Lin & Weng (2004). "
    "The class predicted need not be the likeliest, above all where a class has few samples.\n\n"
    "**A quantity** is standardised and fitted by epsilon-regression, as R's e1071 does; scikit-learn does "
    "not standardise it.\n\n"
    "**One class** (Schölkopf et al. 2001) ignores the absences. It predicts a logistic function of the "
    "machine's output, which is above 0.5 inside the class. That ranks places, but is no probability.\n\n"
    "The solver is sequential minimal optimisation (Fan, Chen & Lin 2005). Where that is slow, as with a "
    "large `C` or `gamma` in a polynomial, an active-set method finishes the fit. `sigmoid`, and `poly` with "
    "a negative `coef0`, can have many local optima, so their results differ between programs. A fit that "
    "does not converge says so. Each thread keeps at most 128 MB of kernel values; time grows with at least "
    "the square of the samples.";

const LearnerType svm_learner = {
    .spec = {.name = "svm",
             .summary = "A support vector machine, for classes, a quantity or presence.",
             .details = details,
             .methods = "a [found.task=presence:[presence=one_class:one-class |presence=regress:regression "
                        "]]support vector machine "
                        "([found.task=presence:[presence=one_class:@scholkopf2001|:@cortes1995]|:@cortes1995]"
                        ") with [kernel=linear:a linear kernel|:[kernel=rbf:a radial kernel|kernel=poly:a "
                        "polynomial kernel of degree {degree}|:a sigmoid kernel], γ [gamma=scale:scaled by "
                        "the number and variance of the predictors|gamma=auto:the inverse of the number of "
                        "predictors|:= {gamma}]] and [presence=one_class:ν = {nu}|:C = {C}]",
             .params = params,
             .options_size = sizeof(Options)},
    .learns = LEARNS_CLASSES | LEARNS_QUANTITY | LEARNS_PRESENCE,
    .takes_weights = true,
    .feels_weight_scale = true,
    .fit = fit_calibrated,
    .predict = svm_predict,
    .save = svm_save,
    .load = svm_load,
    .fit_batch = fit_batch,
};
