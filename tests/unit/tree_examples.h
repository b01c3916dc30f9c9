/* Simulated examples for the tests of trees. */
#pragma once

#include "stages/learners/learner.h"

/* Columns of every kind that the grower treats differently, and a target that depends on some. */
static inline double draw_value(Rng *rng, size_t column)
{
    const bool common = rng_uniform(rng) < 0.8;
    switch (column % 6) {
    case 0:
        return common ? 0 : rng_uniform(rng);
    case 1:
        return rng_normal(rng);
    case 2:
        return common ? 0 : rng_normal(rng);
    case 3:
        return (double)rng_below(rng, 12) - 5;
    case 4:
        return common ? -2 : (double)rng_below(rng, 3);
    default:
        return column == 5 ? 7 : rng_uniform(rng) < 0.02;
    }
}

static inline Examples simulate(Arena *arena, Rng *rng, size_t samples, size_t columns, size_t classes,
                                bool weighted)
{
    const Matrix x = matrix_unset(arena, samples, columns);
    double *y = NEW(arena, double, samples), *weights = NEW(arena, double, samples);
    const char **names = NEW(arena, const char *, columns + classes);
    for (size_t i = 0; i < columns + classes; i++)
        names[i] = text_format(arena, "n%04zu", i);
    for (size_t i = 0; i < samples; i++) {
        double *row = matrix_row(&x, i);
        for (size_t c = 0; c < columns; c++)
            row[c] = draw_value(rng, c);
        const double signal = 3 * row[0] + row[1 % columns] + 0.5 * rng_normal(rng);
        y[i] = classes ? fmod(floor(fabs(signal)), (double)classes) : signal;
        weights[i] = (double)(1 + rng_below(rng, 4));
    }
    return (Examples){.x = x,
                      .predictors = {names, columns},
                      .units = UNITS_OTHER,
                      .type = classes == 0   ? TARGET_QUANTITY
                              : classes == 2 ? TARGET_PRESENCE
                                             : TARGET_CLASSES,
                      .y = y,
                      .classes = {names + columns, classes},
                      .weights = weighted ? weights : NULL};
}
