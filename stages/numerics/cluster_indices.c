#include "stages/numerics/cluster_indices.h"

#include "engine/base/pool.h"
#include "stages/numerics/distance.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/row_block.h"

#include <math.h>

static double distance_between(const double *a, const double *b, size_t columns)
{
    return sqrt(term_sum(TERM_SQUARE, a, b, columns));
}

double davies_bouldin(Arena *scratch, const Matrix *x, const Kmeans *clusters)
{
    const Matrix *centres = &clusters->centres;
    double *spreads = NEW(scratch, double, centres->rows), sum = 0;
    for (size_t i = 0; i < x->rows; i++) {
        const uint32_t c = clusters->labels[i];
        spreads[c] += distance_between(matrix_row(x, i), matrix_row(centres, c), x->columns) /
                      (double)clusters->sizes[c];
    }
    for (size_t a = 0; a < centres->rows; a++) {
        double worst = NAN;
        for (size_t b = 0; b < centres->rows; b++) {
            const double apart = distance_between(matrix_row(centres, a), matrix_row(centres, b), x->columns);
            worst = apart > 0 ? fmax(worst, (spreads[a] + spreads[b]) / apart) : worst;
        }
        sum += worst;
    }
    return sum / (double)centres->rows;
}

double calinski_harabasz(Arena *scratch, const Kmeans *clusters)
{
    const Matrix *centres = &clusters->centres;
    const double k = (double)centres->rows;
    double *mean = NEW(scratch, double, centres->columns), rows = 0, between = 0;
    for (size_t c = 0; c < centres->rows; c++)
        rows += (double)clusters->sizes[c];
    for (size_t c = 0; c < centres->rows; c++)
        vector_add(mean, (double)clusters->sizes[c] / rows, matrix_row(centres, c), centres->columns);
    for (size_t c = 0; c < centres->rows; c++)
        between += (double)clusters->sizes[c] *
                   term_sum(TERM_SQUARE, matrix_row(centres, c), mean, centres->columns);
    return k > 1 && clusters->inertia > 0 ? between / (k - 1) / (clusters->inertia / (rows - k))
                                          : (double)NAN;
}

/* Rows that are together in every clustering form a group, and are far more than the groups. So distances are
 * summed over a group first, and only then added to its cluster in each clustering. */
typedef struct {
    const Matrix *x;
    Rows rows;
    const Kmeans *clusterings;
    size_t count;
    uint32_t *order;   /* the rows of x, group after group */
    Matrix grouped;    /* x in that order */
    bool *ends_group;  /* likewise */
    Matrix block_sums; /* of silhouettes, for each block of rows and clustering */
} Silhouettes;

static void group_rows_alike(Arena *arena, Silhouettes *job)
{
    const size_t rows = job->x->rows;
    uint32_t *order = NEW_UNSET(arena, uint32_t, rows), *next = NEW_UNSET(arena, uint32_t, rows);
    for (uint32_t i = 0; i < rows; i++)
        order[i] = i;
    for (const Kmeans *by = job->clusterings; by < job->clusterings + job->count; by++) {
        size_t *starts = NEW(arena, size_t, by->centres.rows);
        for (size_t c = 1; c < by->centres.rows; c++)
            starts[c] = starts[c - 1] + by->sizes[c - 1];
        for (size_t i = 0; i < rows; i++)
            next[starts[by->labels[order[i]]]++] = order[i];
        uint32_t *spare = order;
        order = next, next = spare;
    }
    job->order = order;
    job->grouped = matrix_take_rows(arena, job->x, order, rows);
    job->ends_group = NEW(arena, bool, rows);
    for (const Kmeans *by = job->clusterings; by < job->clusterings + job->count; by++)
        for (size_t i = 0; i < rows; i++)
            job->ends_group[i] |= i + 1 == rows || by->labels[order[i]] != by->labels[order[i + 1]];
}

/* For each clustering, fills a row of `sums` for each cluster: its summed distances to the block's rows. */
VECTORIZED static void sum_distances(const Silhouettes *job, const double *block, const Matrix *sums)
{
    double squares[BLOCK_ROWS], of_group[BLOCK_ROWS] = {0};
    for (size_t row = 0; row < job->grouped.rows; row++) {
        row_block_squares(block, matrix_row(&job->grouped, row), job->grouped.columns, squares);
        for (size_t i = 0; i < BLOCK_ROWS; i++)
            of_group[i] += sqrt(squares[i]);
        if (!job->ends_group[row])
            continue;
        for (size_t c = 0; c < job->count; c++) {
            double *to = matrix_row(&sums[c], job->clusterings[c].labels[job->order[row]]);
            for (size_t i = 0; i < BLOCK_ROWS; i++)
                to[i] += of_group[i];
        }
        for (size_t i = 0; i < BLOCK_ROWS; i++)
            of_group[i] = 0;
    }
}

/* A row that is alone in its cluster scores 0. */
static double silhouette_of(const Kmeans *clusters, const Matrix *sums, size_t place, uint32_t own)
{
    if (clusters->sizes[own] == 1)
        return 0;
    const double within = matrix_row(sums, own)[place] / (double)(clusters->sizes[own] - 1);
    double nearest = INFINITY;
    for (size_t c = 0; c < sums->rows; c++)
        if (c != own)
            nearest = fmin(nearest, matrix_row(sums, c)[place] / (double)clusters->sizes[c]);
    return nearest == within ? 0 : (nearest - within) / fmax(nearest, within);
}

static bool score_block(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)err;
    const Silhouettes *job = context;
    const uint32_t *rows = job->rows.items + index * BLOCK_ROWS;
    const size_t left = job->rows.count - index * BLOCK_ROWS, size = fewer(left, BLOCK_ROWS);
    const Matrix taken = matrix_take_rows(scratch, job->x, rows, size);
    Matrix *sums = NEW(scratch, Matrix, job->count);
    for (size_t c = 0; c < job->count; c++)
        sums[c] = matrix_zeroed(scratch, job->clusterings[c].centres.rows, BLOCK_ROWS);
    sum_distances(job, row_blocks(scratch, &taken).values, sums);
    for (size_t c = 0; c < job->count; c++)
        for (size_t i = 0; i < size; i++)
            matrix_row(&job->block_sums, index)[c] +=
                silhouette_of(&job->clusterings[c], &sums[c], i, job->clusterings[c].labels[rows[i]]);
    return true;
}

const double *silhouettes(Arena *arena, const Matrix *x, Rows rows, const Kmeans *clusterings, size_t count)
{
    Arena *scratch = arena_create();
    Silhouettes job = {.x = x,
                       .rows = rows,
                       .clusterings = clusterings,
                       .count = count,
                       .block_sums = matrix_zeroed(scratch, row_block_count(rows.count), count)};
    group_rows_alike(scratch, &job);
    parallel_for(job.block_sums.rows, score_block, &job, NULL);
    double *means = NEW(arena, double, count);
    for (size_t block = 0; block < job.block_sums.rows; block++)
        vector_add(means, 1 / (double)rows.count, matrix_row(&job.block_sums, block), count);
    arena_destroy(scratch);
    return means;
}

static double pairs_among(double count)
{
    return count * (count - 1) / 2;
}

double adjusted_rand(const Matrix *counts)
{
    double both = 0, by_row = 0, by_column = 0, total = 0;
    for (size_t row = 0; row < counts->rows; row++)
        by_row += pairs_among(matrix_row_sum(counts, row));
    for (size_t column = 0; column < counts->columns; column++) {
        double sum = 0;
        for (size_t row = 0; row < counts->rows; row++) {
            sum += matrix_row(counts, row)[column];
            both += pairs_among(matrix_row(counts, row)[column]);
        }
        by_column += pairs_among(sum);
        total += sum;
    }
    if (both == by_row && both == by_column)
        return 1;
    const double expected = by_row * by_column / pairs_among(total);
    return (both - expected) / ((by_row + by_column) / 2 - expected);
}
