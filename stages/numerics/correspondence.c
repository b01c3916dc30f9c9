#include "stages/numerics/correspondence.h"

#include "engine/base/pool.h"
#include "stages/numerics/lanczos.h"

#include <math.h>

enum { BLOCK = 2048 }; /* samples to a turn of a loop */
/* Eigenvalues are at most 1. */
static const double NEGLIGIBLE = 1e-12;

Abundances abundances_new(Arena *arena, const Matrix *values)
{
    const Sparse cells = sparse_from_matrix(arena, values);
    double *sample_sums = NEW(arena, double, cells.rows), *taxon_sums = NEW(arena, double, cells.columns);
    double *squares = NEW(arena, double, cells.columns), total = 0, inertia = -1;
    for (size_t row = 0; row < cells.rows; row++) {
        double sum = 0;
        for (size_t cell = cells.starts[row]; cell < cells.starts[row + 1]; cell++)
            sum += cells.values[cell];
        total += sample_sums[row] = sum;
        for (size_t cell = cells.starts[row]; cell < cells.starts[row + 1]; cell++) {
            taxon_sums[cells.positions[cell]] += cells.values[cell];
            squares[cells.positions[cell]] += cells.values[cell] * (cells.values[cell] / sum);
        }
    }
    for (size_t i = 0; i < cells.columns; i++)
        inertia += squares[i] / taxon_sums[i];
    return (Abundances){cells, sample_sums, taxon_sums, total, fmax(inertia, 0)};
}

typedef struct {
    const Abundances *abundances;
    const double *taxon_scores;
    double *sample_scores;
    Matrix partial_sums; /* blocks by taxa */
} Round;

static size_t block_count(const Abundances *abundances)
{
    return (abundances->cells.rows + BLOCK - 1) / BLOCK;
}

static Sparse block_cells(const Abundances *abundances, size_t block)
{
    const size_t left = abundances->cells.rows - block * BLOCK;
    return sparse_slice(&abundances->cells, block * BLOCK, left < BLOCK ? left : BLOCK);
}

static bool average_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Round *round = context;
    const Sparse cells = block_cells(round->abundances, block);
    double *scores = round->sample_scores + block * BLOCK;
    sparse_multiply(&cells, &(Matrix){cells.columns, 1, (double *)round->taxon_scores},
                    &(Matrix){cells.rows, 1, scores});
    for (size_t row = 0; row < cells.rows; row++)
        scores[row] /= round->abundances->sample_sums[block * BLOCK + row];
    return true;
}

static bool sum_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Round *round = context;
    const Sparse cells = block_cells(round->abundances, block);
    const Matrix sums = {cells.columns, 1, matrix_row(&round->partial_sums, block)};
    for (size_t i = 0; i < cells.columns; i++)
        sums.values[i] = 0;
    sparse_add_transposed(&cells, &(Matrix){cells.rows, 1, round->sample_scores + block * BLOCK}, &sums);
    return true;
}

void abundances_average(const Abundances *abundances, const double *taxon_scores, double *sample_scores)
{
    Round round = {.abundances = abundances, .taxon_scores = taxon_scores};
    round.sample_scores = sample_scores;
    parallel_for(block_count(abundances), average_block, &round, NULL);
}

/* A round of averaging is symmetric once taxon scores are multiplied by the roots of their weights. */
typedef struct {
    Round round;
    ScoreFilter filter;
    const double *roots;
    double *taxon_scores;
} Averaging;

static void average_both_ways(void *context, const double *in, double *out)
{
    Averaging *averaging = context;
    Round *round = &averaging->round;
    const size_t taxa = round->partial_sums.columns, blocks = round->partial_sums.rows;
    for (size_t i = 0; i < taxa; i++) {
        averaging->taxon_scores[i] = in[i] / averaging->roots[i];
        out[i] = 0;
    }
    abundances_average(round->abundances, averaging->taxon_scores, round->sample_scores);
    if (averaging->filter.apply)
        averaging->filter.apply(averaging->filter.context, round->sample_scores);
    parallel_for(blocks, sum_block, round, NULL);
    for (size_t block = 0; block < blocks; block++)
        vector_add(out, 1 / round->abundances->total, matrix_row(&round->partial_sums, block), taxa);
    for (size_t i = 0; i < taxa; i++)
        out[i] /= averaging->roots[i];
}

double abundances_axis(const Abundances *abundances, ScoreFilter filter, const Matrix *earlier,
                       double *taxon_scores)
{
    Arena *scratch = arena_create();
    const size_t taxa = abundances->cells.columns;
    /* Equal scores for all are a solution too, and the first to be kept clear of. */
    const Matrix known = matrix_unset(scratch, 1 + earlier->rows, taxa);
    double *roots = known.values;
    for (size_t i = 0; i < taxa; i++) {
        roots[i] = sqrt(abundances->taxon_sums[i] / abundances->total);
        for (size_t axis = 0; axis < earlier->rows; axis++)
            matrix_row(&known, 1 + axis)[i] = roots[i] * matrix_row(earlier, axis)[i];
    }
    Averaging averaging = {
        .round = {abundances, NULL, NEW(scratch, double, abundances->cells.rows),
                  matrix_unset(scratch, block_count(abundances), taxa)},
        .filter = filter,
        .roots = roots,
        .taxon_scores = NEW(scratch, double, taxa),
    };
    const SymmetricMap map = {taxa, average_both_ways, &averaging, NEGLIGIBLE};
    const double eigenvalue = lanczos_leading(&map, &known, taxon_scores);
    for (size_t i = 0; i < taxa; i++)
        taxon_scores[i] /= roots[i];
    vector_make_largest_positive(taxon_scores, taxa);
    arena_destroy(scratch);
    return eigenvalue;
}

const double *rare_taxon_weights(Arena *arena, const Matrix *values)
{
    double *weights = NEW(arena, double, values->columns), *squares = NEW(arena, double, values->columns),
           most = 0;
    for (size_t row = 0; row < values->rows; row++)
        for (size_t i = 0; i < values->columns; i++) {
            weights[i] += matrix_row(values, row)[i];
            squares[i] += matrix_row(values, row)[i] * matrix_row(values, row)[i];
        }
    for (size_t i = 0; i < values->columns; i++)
        most = fmax(most, weights[i] = weights[i] * weights[i] / squares[i]);
    for (size_t i = 0; i < values->columns; i++)
        weights[i] = fmin(1, weights[i] / (most / 5));
    return weights;
}

Axes axes_new(Arena *arena, const Abundances *abundances, size_t most)
{
    Axes axes = {matrix_zeroed(arena, most, abundances->cells.rows),
                 matrix_zeroed(arena, most, abundances->cells.columns), NEW(arena, double, most)};
    axes.samples.rows = axes.taxa.rows = 0;
    return axes;
}
