#include "stages/numerics/binomial.h"

#include "stages/numerics/exponential.h"
#include "stages/numerics/matrix.h"

#include <math.h>

enum { MOST_HALVINGS = 40 };
/* A step must gain this share of what its slope promises, give or take the rounding of the loss. */
static const double LEAST_GAIN = 1e-4, ROUNDING = 1e-12;

static double loss_at(const Binomial *binomial, const double *log_odds)
{
    double loss = 0;
    for (size_t i = 0; i < binomial->count; i++) {
        const double one = binomial->ones[i], zero = binomial->zeros[i], size = fabs(log_odds[i]);
        loss += (one + zero) * log1p(exp(-size)) + (log_odds[i] > 0 ? zero : one) * size;
    }
    return loss;
}

/* Neither chance is found by subtracting the other from 1, which would lose the small one. */
VECTORIZED static void differentiate(const Binomial *binomial, double *restrict slopes,
                                     double *restrict curvatures)
{
    for (size_t i = 0; i < binomial->count; i++) {
        const double odds = exponential(binomial->log_odds[i]), against = 1 / (1 + odds);
        const double chance = odds * against;
        slopes[i] = binomial->zeros[i] * chance - binomial->ones[i] * against;
        curvatures[i] = (binomial->zeros[i] + binomial->ones[i]) * chance * against;
    }
}

Binomial binomial_start(Arena *arena, const double *ones, const double *zeros, size_t count)
{
    Binomial binomial = {.count = count,
                         .ones = ones,
                         .zeros = zeros,
                         .log_odds = NEW(arena, double, count),
                         .slopes = NEW(arena, double, count),
                         .curvatures = NEW(arena, double, count),
                         .trial = NEW(arena, double, count)};
    double all_ones = 0, all_zeros = 0;
    for (size_t i = 0; i < count; i++) {
        all_ones += ones[i];
        all_zeros += zeros[i];
    }
    const double overall = log(all_ones / all_zeros);
    for (size_t i = 0; i < count; i++)
        binomial.log_odds[i] = overall;
    binomial.loss = loss_at(&binomial, binomial.log_odds);
    differentiate(&binomial, binomial.slopes, binomial.curvatures);
    return binomial;
}

double binomial_advance(Binomial *binomial, const double *step, double cost)
{
    const double slope = vector_dot(binomial->slopes, step, binomial->count) + cost;
    double *trial = binomial->trial;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        const double share = ldexp(1, -halvings);
        for (size_t i = 0; i < binomial->count; i++)
            trial[i] = binomial->log_odds[i] + share * step[i];
        const double loss = loss_at(binomial, trial);
        if (loss + share * cost <= binomial->loss * (1 + ROUNDING) + LEAST_GAIN * share * slope) {
            binomial->trial = binomial->log_odds;
            binomial->log_odds = trial;
            binomial->loss = loss;
            differentiate(binomial, binomial->slopes, binomial->curvatures);
            return share;
        }
    }
    return 0;
}
