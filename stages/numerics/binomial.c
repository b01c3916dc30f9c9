#include "stages/numerics/binomial.h"

#include "stages/numerics/exponential.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/matrix.h"

#include <math.h>

/* Neither chance is found by subtracting the other from 1, which would lose the small one. */
VECTORIZED static void evaluate(Binomial of, double *restrict losses, double *restrict slopes,
                                double *restrict curvatures)
{
    for (size_t i = 0; i < of.count; i++) {
        const double size = fabs(of.log_odds[i]), odds = exponential(-size), both = of.ones[i] + of.zeros[i];
        const double larger = 1 / (1 + odds), smaller = odds * larger;
        const bool likely = of.log_odds[i] > 0;
        const double one = of.ones[i], zero = of.zeros[i];
        losses[i] = both * log_one_plus(odds) + (likely ? zero : one) * size;
        slopes[i] = zero * (likely ? larger : smaller) - one * (likely ? smaller : larger);
        curvatures[i] = both * smaller * larger;
    }
}

void binomial_evaluate(Binomial *binomial)
{
    enum { BLOCK = 256 };
    double losses[BLOCK];
    binomial->loss = 0;
    for (size_t first = 0; first < binomial->count; first += BLOCK) {
        const size_t count = fewer(binomial->count - first, BLOCK);
        evaluate((Binomial){count, binomial->ones + first, binomial->zeros + first,
                            .log_odds = binomial->log_odds + first},
                 losses, binomial->slopes + first, binomial->curvatures + first);
        binomial->loss += vector_sum(losses, count);
    }
}

bool binomial_gains_enough(double before, double after, double promised)
{
    const double least_share = 1e-4, rounding = 1e-12;
    return after <= before * (1 + rounding) + least_share * promised;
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
    binomial_evaluate(&binomial);
    return binomial;
}

double binomial_advance(Binomial *binomial, const double *step, double cost)
{
    const double slope = vector_dot(binomial->slopes, step, binomial->count) + cost;
    const double before = binomial->loss;
    double *start = binomial->log_odds;
    binomial->log_odds = binomial->trial;
    binomial->trial = start;
    for (int halvings = 0; halvings <= BINOMIAL_HALVINGS; halvings++) {
        const double share = halvings < BINOMIAL_HALVINGS ? ldexp(1, -halvings) : 0;
        for (size_t i = 0; i < binomial->count; i++)
            binomial->log_odds[i] = share > 0 ? start[i] + share * step[i] : start[i];
        binomial_evaluate(binomial);
        if (binomial_gains_enough(before, binomial->loss + share * cost, share * slope))
            return share;
    }
    return 0;
}
