#include "stages/numerics/correspondence.h"

#include "engine/base/pool.h"
#include "stages/numerics/lanczos.h"

#include <math.h>

/* Samples are cut into at most so many blocks, whose sums are added in order. */
enum { MOST_BLOCKS = 16, SMALLEST_BLOCK = 2048 };
enum { USUAL_ROUNDS = 100, MOST_SHARED_TAXA = 1000 };
/* Eigenvalues are at most 1. */
static const double NEGLIGIBLE = 1e-12;

typedef struct {
    const Abundances *abundances;
    const double *taxon_scores;
    Matrix partial; /* a row of sums for each block */
} Blocks;

static size_t block_start(const Blocks *blocks, size_t block)
{
    return blocks->abundances->cells.rows * block / blocks->partial.rows;
}

static void sum_over_blocks(Blocks blocks, LoopBody body, size_t size, double *sums)
{
    const size_t wanted = 1 + blocks.abundances->cells.rows / SMALLEST_BLOCK;
    Arena *scratch = arena_create();
    blocks.partial = matrix_zeroed(scratch, wanted < MOST_BLOCKS ? wanted : MOST_BLOCKS, size);
    parallel_for(blocks.partial.rows, body, &blocks, NULL);
    for (size_t i = 0; i < size; i++)
        sums[i] = 0;
    for (size_t block = 0; block < blocks.partial.rows; block++)
        vector_add(sums, 1, matrix_row(&blocks.partial, block), size);
    arena_destroy(scratch);
}

/* The lower triangle. */
static bool share_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Blocks *blocks = context;
    const Sparse cells = blocks->abundances->cells;
    double *restrict sums = matrix_row(&blocks->partial, block);
    for (size_t row = block_start(blocks, block), end = block_start(blocks, block + 1); row < end; row++)
        for (size_t cell = cells.starts[row]; cell < cells.starts[row + 1]; cell++) {
            const double share = cells.values[cell] / blocks->abundances->sample_sums[row];
            double *to = sums + cells.positions[cell] * cells.columns;
            for (size_t other = cells.starts[row]; other <= cell; other++)
                to[cells.positions[other]] += share * cells.values[other];
        }
    return true;
}

Matrix sparse_cross_products(Arena *arena, const Sparse *cells, const double *divisors)
{
    const Abundances rows = {*cells, .sample_sums = divisors};
    const size_t taxa = cells->columns;
    const Matrix shared = matrix_unset(arena, taxa, taxa);
    sum_over_blocks((Blocks){.abundances = &rows}, share_block, taxa * taxa, shared.values);
    for (size_t row = 0; row < taxa; row++)
        for (size_t column = 0; column < row; column++)
            matrix_row(&shared, column)[row] = matrix_row(&shared, row)[column];
    return shared;
}

/* Where samples far outnumber taxa, one pass over the pairs of taxa in each saves a pass in every round. */
static Matrix find_shared(Arena *arena, const Abundances *abundances)
{
    const Sparse *cells = &abundances->cells;
    const size_t taxa = cells->columns;
    size_t pairs = 0;
    for (size_t row = 0; row < cells->rows; row++) {
        const size_t present = cells->starts[row + 1] - cells->starts[row];
        pairs += present * (present + 1) / 2;
    }
    if (taxa > MOST_SHARED_TAXA || pairs / USUAL_ROUNDS + taxa * taxa / 4 > 2 * cells->starts[cells->rows])
        return (Matrix){0};
    return sparse_cross_products(arena, cells, abundances->sample_sums);
}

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
    Abundances abundances = {cells, sample_sums, taxon_sums, total, .inertia = fmax(inertia, 0)};
    abundances.shared = find_shared(arena, &abundances);
    return abundances;
}

static double average_of(const Abundances *abundances, size_t row, const double *taxon_scores)
{
    const Sparse *cells = &abundances->cells;
    double sum = 0;
    for (size_t cell = cells->starts[row]; cell < cells->starts[row + 1]; cell++)
        sum += cells->values[cell] * taxon_scores[cells->positions[cell]];
    return sum / abundances->sample_sums[row];
}

void abundances_average(const Abundances *abundances, const double *taxon_scores, double *sample_scores)
{
    for (size_t row = 0; row < abundances->cells.rows; row++)
        sample_scores[row] = average_of(abundances, row, taxon_scores);
}

static bool round_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Blocks *blocks = context;
    const Sparse cells = blocks->abundances->cells;
    double *restrict sums = matrix_row(&blocks->partial, block);
    for (size_t row = block_start(blocks, block), end = block_start(blocks, block + 1); row < end; row++) {
        const double average = average_of(blocks->abundances, row, blocks->taxon_scores);
        for (size_t cell = cells.starts[row]; cell < cells.starts[row + 1]; cell++)
            sums[cells.positions[cell]] += cells.values[cell] * average;
    }
    return true;
}

void abundances_round(const Abundances *abundances, const double *taxon_scores, double *sums)
{
    const size_t taxa = abundances->cells.columns;
    if (abundances->shared.rows == 0)
        sum_over_blocks((Blocks){abundances, .taxon_scores = taxon_scores}, round_block, taxa, sums);
    for (size_t i = 0; i < abundances->shared.rows; i++)
        sums[i] = vector_dot(matrix_row(&abundances->shared, i), taxon_scores, taxa);
}

/* Averaging both ways is symmetric once taxon scores are multiplied by the roots of their weights. */
typedef struct {
    const Abundances *abundances;
    Round round;
    const double *roots;
    double *taxon_scores;
} Averaging;

static void average_both_ways(void *context, const double *in, double *out)
{
    const Averaging *averaging = context;
    const size_t taxa = averaging->abundances->cells.columns;
    for (size_t i = 0; i < taxa; i++)
        averaging->taxon_scores[i] = in[i] / averaging->roots[i];
    averaging->round.apply(averaging->round.context, averaging->taxon_scores, out);
    for (size_t i = 0; i < taxa; i++)
        out[i] /= averaging->roots[i] * averaging->abundances->total;
}

double abundances_axis(const Abundances *abundances, Round round, const Matrix *earlier, double *taxon_scores)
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
    Averaging averaging = {abundances, round, roots, NEW(scratch, double, taxa)};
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
