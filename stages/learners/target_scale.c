#include "stages/learners/target_scale.h"

TargetScale examples_target_scale(const Examples *examples)
{
    double total = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < examples->x.rows; i++) {
        const double weight = examples_weight(examples, i), miss = examples->y[i] - mean;
        total += weight;
        mean += miss * (weight / total);
        squares += weight * miss * (examples->y[i] - mean);
    }
    /* One degree of freedom goes to the mean, unless the weights are too small to be counts. */
    return (TargetScale){mean, sqrt(fmax(squares, 0) / fmax(total - 1, total / 2))};
}
