#include "stages/learners/logistic/loss.h"

#include "stages/numerics/exponential.h"

#include <math.h>

/* Lesser odds count for nothing, and their products would be subnormal numbers, which are slow. */
ALWAYS_INLINE double odds_of(double log_odds)
{
    return exponential(log_odds < -200 ? -200 : log_odds);
}

/* Sets each class's odds against the likeliest, and returns their sum. The two rows may be the same. */
ALWAYS_INLINE double find_odds(const Hessian *hessian, const double *scores, double *odds, double *largest)
{
    const size_t lanes = LANES, count = hessian->scores;
    double most = scores[0], sums[LANES] = {0};
    for (size_t s = 1; s < count; s++)
        most = scores[s] > most ? scores[s] : most;
    for (size_t first = 0; first < count; first += lanes) {
        double found[LANES];
        EACH_LANE
        {
            const double value = odds_of(scores[first + lane] - most);
            sums[lane] += found[lane] = first + lane < count ? value : 0;
        }
        memcpy(odds + first, found, sizeof found);
    }
    *largest = most;
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

/* The chances are free to be overwritten once a step has been found. */
VECTORIZED static double multinomial_loss(const Hessian *hessian, const Targets *targets,
                                          const Matrix *scores, double share, const Matrix *changes)
{
    double loss = 0, largest, *restrict row = hessian->chances.values;
    for (size_t i = 0; i < scores->rows; i++) {
        const double *from = matrix_row(scores, i), *change = matrix_row(changes, i);
        for (size_t first = 0, lanes = LANES; first < scores->columns; first += lanes)
            EACH_LANE row[first + lane] = from[first + lane] + share * change[first + lane];
        const double own = row[targets->own[i]], sum = find_odds(hessian, row, row, &largest);
        loss += targets->weights.values[i] * (largest - own + log(sum));
    }
    return loss;
}

/* And so are the curvatures. */
VECTORIZED static double binary_loss(const Matrix *weights, const double *scores, double share,
                                     const double *changes, double *restrict losses)
{
    const size_t count = weights->rows * weights->columns;
    for (size_t i = 0; i < count; i++) {
        const double weight = weights->values[i], score = scores[i] + share * changes[i];
        losses[i] =
            fabs(weight) * ((weight * score > 0 ? fabs(score) : 0) + log_one_plus(odds_of(-fabs(score))));
    }
    return vector_sum(losses, count);
}

double loss_of_scores(const Hessian *hessian, const Targets *targets, const Matrix *scores, double share,
                      const Matrix *changes)
{
    if (hessian->multinomial)
        return multinomial_loss(hessian, targets, scores, share, changes);
    return binary_loss(&targets->weights, scores->values, share, changes->values, hessian->curvatures.values);
}

VECTORIZED static void differentiate_multinomial(const Hessian *hessian, const Targets *targets,
                                                 const Matrix *scores, const Matrix *residuals)
{
    for (size_t i = 0; i < scores->rows; i++) {
        double *restrict chances = matrix_row(&hessian->chances, i), *restrict residual =
                                                                         matrix_row(residuals, i);
        double *restrict curvatures = matrix_row(&hessian->curvatures, i), largest;
        const double weight = targets->weights.values[i],
                     scale = 1 / find_odds(hessian, matrix_row(scores, i), chances, &largest);
        for (size_t first = 0, lanes = LANES; first < scores->columns; first += lanes)
            EACH_LANE residual[first + lane] = curvatures[first + lane] =
                weight * (chances[first + lane] *= scale);
        residual[targets->own[i]] -= weight;
    }
}

VECTORIZED static void differentiate_binary(const Matrix *weights, const double *scores,
                                            double *restrict residuals, double *restrict curvatures)
{
    for (size_t i = 0; i < weights->rows * weights->columns; i++) {
        const double weight = weights->values[i], odds = odds_of(-fabs(scores[i]));
        const double larger = 1 / (1 + odds), smaller = odds * larger;
        residuals[i] = weight * (weight * scores[i] < 0 ? smaller : larger);
        curvatures[i] = fabs(weight) * smaller * larger;
    }
}

void loss_differentiate(const Hessian *hessian, const Targets *targets, const Matrix *scores,
                        const Matrix *residuals)
{
    if (hessian->multinomial)
        differentiate_multinomial(hessian, targets, scores, residuals);
    else
        differentiate_binary(&targets->weights, scores->values, residuals->values,
                             hessian->curvatures.values);
}
