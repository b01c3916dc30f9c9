/* A matrix that is mostly zeros, as assemblages are, kept as the non-zero cells of each row. */
#pragma once

#include "stages/numerics/matrix.h"

typedef struct {
    size_t rows, columns;
    const size_t *starts;      /* row i's cells are those from starts[i] up to starts[i + 1] */
    const uint32_t *positions; /* each cell's column, ascending within a row */
    const double *values;
} Sparse;

Sparse sparse_from_matrix(Arena *arena, const Matrix *matrix);
/* Consecutive rows, without copying. */
Sparse sparse_slice(const Sparse *sparse, size_t first_row, size_t rows);

/* The products below are fastest for dense matrices of one column or of either of these widths. Each column
 * of a result has the same bits whatever columns come with it. */
enum { SPARSE_FEW_LANES = 8, SPARSE_LANES = 32 };

/* out = a b. */
void sparse_multiply(const Sparse *a, const Matrix *b, const Matrix *out);
/* out += a' b. */
void sparse_add_transposed(const Sparse *a, const Matrix *b, const Matrix *out);
