#include "tests/support/oak.h"

#include "tests/support/learning.h"
#include "tests/support/test.h"

enum { FOLDS = 10 };

Oak oak_load(Arena *arena)
{
    static const char *const bands[] = {"bio2", "bio4", "bio9", "bio15", "bio18", "bio19"};
    static const char *const classes[] = {"0", "1"};
    const Table table = read_csv(arena, shared_path(arena, "reference/sdm/oak_h11_table.csv"));
    const Matrix x = matrix_unset(arena, table.rows, COUNT_OF(bands));
    for (size_t j = 0; j < x.columns; j++)
        for (size_t i = 0; i < x.rows; i++)
            matrix_row(&x, i)[j] = numbers_of(&table, bands[j])[i];
    return (Oak){{.x = x,
                  .predictors = {bands, x.columns},
                  .units = UNITS_OTHER,
                  .type = TARGET_PRESENCE,
                  .y = numbers_of(&table, "presence"),
                  .classes = {classes, 2}},
                 numbers_of(&table, "fold"),
                 read_csv(arena, shared_path(arena, "reference/sdm/oak_h11_heldout.csv"))};
}

Examples oak_weighted(Arena *arena, const Examples *examples)
{
    double presences = 0, *weights = NEW(arena, double, examples->x.rows);
    for (size_t i = 0; i < examples->x.rows; i++)
        presences += examples->y[i];
    for (size_t i = 0; i < examples->x.rows; i++)
        weights[i] = examples->y[i] > 0 ? rint(10 * ((double)examples->x.rows - presences) / presences) : 10;
    Examples weighted = *examples;
    weighted.weights = weights;
    return weighted;
}

const double *oak_held_out(Arena *arena, const Oak *oak, const char *settings, bool weighted)
{
    const size_t count = oak->examples.x.rows;
    double *chances = numbers_missing(arena, count);
    bool *trains = NEW(arena, bool, count);
    for (int fold = 1; fold <= FOLDS; fold++) {
        for (size_t i = 0; i < count; i++)
            trains[i] = oak->folds[i] != fold;
        Examples training = examples_take(arena, &oak->examples, rows_flagged(arena, trains, count));
        if (weighted)
            training = oak_weighted(arena, &training);
        const Predictions all = fit_and_predict(arena, settings, &training, &(Queries){.x = oak->examples.x});
        for (size_t i = 0; i < count; i++)
            if (!trains[i])
                chances[i] = matrix_row(&all.values, i)[1];
    }
    return chances;
}
