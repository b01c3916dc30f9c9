#include "stages/learners/lda/pooled.h"

#include "stages/numerics/extremes.h"
#include "stages/numerics/linalg.h"

#include <string.h>

enum { BLOCK = 128 }; /* samples at a time, which spares a copy of them all */

Pooled pooled_new(Arena *arena, const Examples *examples, bool with_sums)
{
    const size_t classes = examples->classes.count, columns = examples->x.columns;
    return (Pooled){0, NEW(arena, double, classes), matrix_zeroed(arena, classes, columns),
                    matrix_zeroed(arena, with_sums ? columns : 0, columns)};
}

Pooled pooled_copy(Arena *arena, const Pooled *pooled)
{
    return (Pooled){pooled->samples, COPY(arena, double, pooled->totals, pooled->means.rows),
                    matrix_copy(arena, &pooled->means), matrix_copy(arena, &pooled->sums)};
}

/* Also adds the deviation, times the weight, to `drift`. */
VECTORIZED static void find_deviation(const Pooled *pooled, const Examples *examples, size_t sample,
                                      double *restrict deviation, double *restrict drift)
{
    const double *x = matrix_row(&examples->x, sample),
                 *mean = matrix_row(&pooled->means, (size_t)examples->y[sample]);
    const double weight = examples_weight(examples, sample), root = sqrt(weight);
    for (size_t j = 0; j < pooled->means.columns; j++) {
        deviation[j] = root * (x[j] - mean[j]);
        drift[j] += weight * (x[j] - mean[j]);
    }
}

/* The new samples are measured from the old means, or from the first of a new class. Moving to the new means
 * then takes a product for each class from W. */
void pooled_add(Pooled *pooled, const Examples *examples, Rows rows)
{
    if (rows.count == 0)
        return;
    Arena *scratch = arena_create();
    const size_t columns = examples->x.columns;
    const Matrix drifts = matrix_zeroed(scratch, pooled->means.rows, columns),
                 moves = matrix_copy(scratch, &drifts);
    Matrix block = matrix_unset(scratch, fewer(rows.count, BLOCK), columns);
    for (size_t next = 0; next < rows.count;) {
        for (block.rows = 0; next < rows.count && block.rows < BLOCK; next++) {
            const size_t sample = rows.items[next], c = (size_t)examples->y[sample];
            matrix_prefetch_row(&examples->x, rows.items[next + 2 < rows.count ? next + 2 : next]);
            if (pooled->totals[c] == 0)
                memcpy(matrix_row(&pooled->means, c), matrix_row(&examples->x, sample),
                       columns * sizeof(double));
            pooled->totals[c] += examples_weight(examples, sample);
            find_deviation(pooled, examples, sample, matrix_row(&block, block.rows++),
                           matrix_row(&drifts, c));
        }
        if (pooled->sums.rows > 0)
            linalg_add_column_products(&block, &pooled->sums);
    }
    for (size_t c = 0; c < drifts.rows; c++)
        if (pooled->totals[c] > 0)
            vector_add(matrix_row(&moves, c), 1 / pooled->totals[c], matrix_row(&drifts, c), columns);
    vector_add(pooled->means.values, 1, moves.values, moves.rows * columns);
    linalg_multiply(-1, &drifts, TRANSPOSED, &moves, AS_IS, 1, &pooled->sums);
    pooled->samples += rows.count;
    arena_destroy(scratch);
}

/* W gains the other's, and a product for the gap between each class's two means. */
void pooled_merge(void *pooled, const void *other)
{
    Pooled *to = pooled;
    const Pooled *from = other;
    Arena *scratch = arena_create();
    const Matrix gaps = matrix_zeroed(scratch, to->means.rows, to->means.columns);
    for (size_t c = 0; c < gaps.rows; c++) {
        if (from->totals[c] == 0)
            continue;
        const double share = from->totals[c] / (to->totals[c] + from->totals[c]),
                     root = sqrt(share * to->totals[c]);
        for (size_t j = 0; j < gaps.columns; j++) {
            const double gap = matrix_row(&from->means, c)[j] - matrix_row(&to->means, c)[j];
            matrix_row(&to->means, c)[j] += share * gap;
            matrix_row(&gaps, c)[j] = root * gap;
        }
        to->totals[c] += from->totals[c];
    }
    vector_add(to->sums.values, 1, from->sums.values, to->sums.rows * to->sums.columns);
    linalg_add_column_products(&gaps, &to->sums);
    to->samples += from->samples;
    arena_destroy(scratch);
}

Matrix pooled_deviations(Arena *arena, const Pooled *pooled, const Examples *examples)
{
    const Matrix deviations = matrix_unset(arena, examples->x.rows, examples->x.columns);
    double *unwanted = NEW(arena, double, deviations.columns);
    for (size_t i = 0; i < deviations.rows; i++)
        find_deviation(pooled, examples, i, matrix_row(&deviations, i), unwanted);
    return deviations;
}
