#include "stages/learners/transfer/equations.h"

#include <string.h>

/* Of all the samples. */
typedef struct {
    Sparse gram;
    TaxonSums sums;
    const uint32_t *occurrences;
} Whole;

static bool sharing_pays(const Sparse *y, Folds folds)
{
    size_t left_out = 0;
    for (size_t i = 0; i < folds.count; i++) {
        if (folds.items[i].drawn.items)
            return false;
        left_out += folds.items[i].test.count + folds.items[i].omitted.count;
    }
    /* Samples are subtracted a lane at a time, whereas a product does all lanes at once. */
    const size_t cells = y->starts[y->rows];
    return folds.count > SPARSE_LANES && left_out * SPARSE_LANES <= folds.count * y->rows &&
           y->columns * y->columns <= 4 * cells;
}

const void *equations_share(Arena *arena, const Training *training, Folds folds)
{
    const Sparse *y = &training->y;
    if (!sharing_pays(y, folds))
        return NULL;
    const Matrix gram = matrix_zeroed(arena, y->columns, y->columns);
    uint32_t *occurrences = NEW(arena, uint32_t, y->columns);
    for (size_t i = 0; i < y->rows; i++)
        for (size_t cell = y->starts[i]; cell < y->starts[i + 1]; cell++) {
            const double scaled = training->weights[i] * training->inverse_sums[i] * y->values[cell];
            double *row = matrix_row(&gram, y->positions[cell]);
            for (size_t other = cell; other < y->starts[i + 1]; other++)
                row[y->positions[other]] += scaled * y->values[other];
            occurrences[y->positions[cell]]++;
        }
    for (size_t row = 1; row < gram.rows; row++)
        for (size_t column = 0; column < row; column++)
            matrix_row(&gram, row)[column] = matrix_row(&gram, column)[row];
    const Matrix weights = {y->rows, 1, COPY(arena, double, training->weights, y->rows)};
    const Whole whole = {sparse_from_matrix(arena, &gram), training_sums(arena, training, &weights),
                         occurrences};
    return COPY(arena, Whole, &whole, 1);
}

static size_t left_out_count(const Fold *fold)
{
    return fold->test.count + fold->omitted.count;
}

static size_t left_out_sample(const Fold *fold, size_t i)
{
    return i < fold->test.count ? fold->test.items[i] : fold->omitted.items[i - fold->test.count];
}

static TaxonSums sums_by_subtraction(Arena *arena, const Lanes *lanes, const Whole *whole)
{
    const Training *training = lanes->training;
    const Sparse *y = &training->y;
    const TaxonSums sums = {lanes_repeat(arena, whole->sums.totals.values, y->columns, lanes->count),
                            lanes_repeat(arena, whole->sums.moments.values, y->columns, lanes->count)};
    uint32_t *lost = NEW(arena, uint32_t, y->columns * lanes->count);
    for (size_t lane = 0; lane < lanes->count; lane++)
        for (size_t k = 0; k < left_out_count(lanes->folds[lane]); k++) {
            const size_t i = left_out_sample(lanes->folds[lane], k);
            for (size_t cell = y->starts[i]; cell < y->starts[i + 1]; cell++) {
                const size_t taxon = y->positions[cell], at = taxon * lanes->count + lane;
                sums.totals.values[at] -= y->values[cell] * training->weights[i];
                sums.moments.values[at] -= y->values[cell] * (training->weights[i] * training->x[i]);
                /* Counted, because the subtraction can leave a crumb. */
                if (++lost[at] == whole->occurrences[taxon])
                    sums.totals.values[at] = sums.moments.values[at] = 0;
            }
        }
    return sums;
}

Equations equations_new(Arena *arena, const Lanes *lanes)
{
    if (lanes->shared)
        return (Equations){.sums = sums_by_subtraction(arena, lanes, lanes->shared), .lanes = lanes};
    const Matrix weights = lanes_weights(arena, lanes);
    return (Equations){training_sums(arena, lanes->training, &weights), lanes, weights,
                       matrix_unset(arena, TRANSFER_TILE, lanes->count)};
}

static void multiply_by_subtraction(const Lanes *lanes, const Whole *whole, const Matrix *d,
                                    const Matrix *out)
{
    const Training *training = lanes->training;
    const Sparse *y = &training->y;
    sparse_multiply(&whole->gram, d, out);
    for (size_t lane = 0; lane < lanes->count; lane++)
        for (size_t k = 0; k < left_out_count(lanes->folds[lane]); k++) {
            const size_t i = left_out_sample(lanes->folds[lane], k);
            double score = 0;
            for (size_t cell = y->starts[i]; cell < y->starts[i + 1]; cell++)
                score += y->values[cell] * matrix_row(d, y->positions[cell])[lane];
            score *= training->weights[i] * training->inverse_sums[i];
            for (size_t cell = y->starts[i]; cell < y->starts[i + 1]; cell++)
                matrix_row(out, y->positions[cell])[lane] -= y->values[cell] * score;
        }
}

VECTORIZED static void multiply_by_weights(const Equations *equations, const Matrix *d, const Matrix *out)
{
    const Training *training = equations->lanes->training;
    const size_t lanes = d->columns;
    memset(out->values, 0, out->rows * lanes * sizeof *out->values);
    for (size_t first = 0; first < training->y.rows; first += TRANSFER_TILE) {
        const Sparse tile = transfer_tile(&training->y, first);
        sparse_multiply(&tile, d, &equations->scores);
        for (size_t i = 0; i < tile.rows; i++) {
            const double *weights = matrix_row(&equations->weights, first + i);
            const double inverse_sum = training->inverse_sums[first + i];
            double *scores = matrix_row(&equations->scores, i);
            for (size_t lane = 0; lane < lanes; lane++)
                scores[lane] *= weights[lane] * inverse_sum;
        }
        sparse_add_transposed(&tile, &equations->scores, out);
    }
}

void equations_multiply(const Equations *equations, const Matrix *d, const Matrix *out)
{
    if (equations->lanes->shared)
        multiply_by_subtraction(equations->lanes, equations->lanes->shared, d, out);
    else
        multiply_by_weights(equations, d, out);
}
