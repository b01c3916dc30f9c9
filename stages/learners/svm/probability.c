#include "stages/learners/svm/probability.h"

#include "stages/numerics/cholesky.h"

#include <math.h>

double sigmoid_chance(Sigmoid sigmoid, double output)
{
    return 1 / (1 + exp(-(sigmoid.slope * output + sigmoid.intercept)));
}

typedef struct {
    const double *outputs, *labels, *weights;
    size_t count;
    double positive_aim, negative_aim; /* just short of 1 and 0, so that separable outputs have an optimum */
} Scaling;

typedef struct {
    double loss;
    Sigmoid newton_step;
} Assessment;

static Assessment assess(const Scaling *scaling, Sigmoid sigmoid)
{
    const double ridge = 1e-12;
    double loss = 0, by_slope = 0, by_intercept = 0, slope_slope = 0, mixed = 0, intercept_intercept = ridge;
    for (size_t i = 0; i < scaling->count; i++) {
        const double output = scaling->outputs[i], weight = scaling->weights[i];
        const double aim = scaling->labels[i] > 0 ? scaling->positive_aim : scaling->negative_aim;
        const double odds = sigmoid.slope * output + sigmoid.intercept, lesser = exp(-fabs(odds));
        const double chance = (odds > 0 ? 1 : lesser) / (1 + lesser);
        const double curvature = weight * lesser / ((1 + lesser) * (1 + lesser));
        loss += weight * (fmax(odds, 0) + log1p(lesser) - aim * odds);
        by_slope += weight * (aim - chance) * output;
        by_intercept += weight * (aim - chance);
        slope_slope += curvature * output * output;
        mixed += curvature * output;
        intercept_intercept += curvature;
    }
    slope_slope += ridge * (1 + slope_slope);
    const double determinant = slope_slope * intercept_intercept - mixed * mixed;
    return (Assessment){loss,
                        {(intercept_intercept * by_slope - mixed * by_intercept) / determinant,
                         (slope_slope * by_intercept - mixed * by_slope) / determinant}};
}

/* Newton's method, halving any step that does not lower the loss. */
static Sigmoid minimise(const Scaling *scaling, Sigmoid sigmoid)
{
    const size_t most_trials = 200;
    Assessment best = assess(scaling, sigmoid);
    double length = 1;
    for (size_t trial = 0; trial < most_trials; trial++) {
        const Sigmoid next = {sigmoid.slope + length * best.newton_step.slope,
                              sigmoid.intercept + length * best.newton_step.intercept};
        const Assessment tried = assess(scaling, next);
        if (fabs(tried.loss - best.loss) <= 1e-13 * best.loss)
            return next;
        if (tried.loss < best.loss) {
            sigmoid = next;
            best = tried;
            length = 1;
        } else {
            length /= 2;
        }
    }
    return sigmoid;
}

Sigmoid sigmoid_fit(const double *outputs, const double *labels, const double *weights, size_t count)
{
    double positives = 0, negatives = 0;
    for (size_t i = 0; i < count; i++)
        *(labels[i] > 0 ? &positives : &negatives) += weights[i];
    const Scaling scaling = {
        outputs, labels, weights, count, (positives + 1) / (positives + 2), 1 / (negatives + 2)};
    const Sigmoid prior = {0, log((positives + 1) / (negatives + 1))}, fitted = minimise(&scaling, prior);
    /* A falling curve would call a class likelier the more its own machine rejects it. */
    return fitted.slope > 0 ? fitted : prior;
}

/* The second method of Wu, Lin & Weng (2004): minimise the sum over pairs of (r_ji p_i - r_ij p_j)^2, with
 * the p summing to 1. Adding the square of that sum changes nothing, and makes the form positive definite. */
void couple_pairs(const Matrix *pairwise, const Matrix *work, double *chances)
{
    const size_t classes = pairwise->rows;
    for (size_t i = 0; i < classes; i++) {
        double *form = matrix_row(work, i);
        form[i] = chances[i] = 1;
        for (size_t j = 0; j < classes; j++)
            if (j != i) {
                const double against = matrix_row(pairwise, j)[i];
                form[i] += against * against;
                form[j] = 1 - against * matrix_row(pairwise, i)[j];
            }
    }
    if (cholesky_factor(work))
        cholesky_solve(work, chances);
    double total = 0;
    for (size_t i = 0; i < classes; i++)
        total += chances[i] = fmax(chances[i], 0);
    for (size_t i = 0; i < classes; i++)
        chances[i] /= total;
}
