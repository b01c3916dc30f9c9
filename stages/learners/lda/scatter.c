#include "stages/learners/lda/scatter.h"

static void scale_columns(const Matrix *matrix, const double *scales)
{
    for (size_t i = 0; i < matrix->rows; i++)
        for (size_t j = 0; j < matrix->columns; j++)
            matrix_row(matrix, i)[j] *= scales[j];
}

static double unit_scale(double squares)
{
    return squares > 0 ? 1 / sqrt(squares) : 0;
}

/* These two set the scales too. */

static Matrix scaled_deviations(Arena *arena, const Pooled *pooled, const Examples *examples, double *scales)
{
    const Matrix deviations = pooled_deviations(arena, pooled, examples);
    for (size_t i = 0; i < deviations.rows; i++)
        for (size_t j = 0; j < deviations.columns; j++)
            scales[j] += matrix_row(&deviations, i)[j] * matrix_row(&deviations, i)[j];
    for (size_t j = 0; j < deviations.columns; j++)
        scales[j] = unit_scale(scales[j]);
    scale_columns(&deviations, scales);
    return deviations;
}

static Matrix scaled_sums(Arena *arena, const Matrix *sums, double *scales)
{
    const Matrix scaled = matrix_unset(arena, sums->rows, sums->rows);
    for (size_t i = 0; i < sums->rows; i++) {
        scales[i] = unit_scale(matrix_row(sums, i)[i]);
        for (size_t j = 0; j <= i; j++)
            matrix_row(&scaled, j)[i] = matrix_row(&scaled, i)[j] =
                matrix_row(sums, i)[j] * scales[i] * scales[j];
    }
    return scaled;
}

bool find_scatter(Arena *arena, const Pooled *pooled, const Examples *examples, Scatter *out, Error *err)
{
    const size_t classes = pooled->means.rows, columns = pooled->means.columns;
    double *centre = NEW(arena, double, columns), *scales = NEW(arena, double, columns);
    *out = (Scatter){pooled->totals, 0, centre, matrix_copy(arena, &pooled->means), .scales = scales};
    for (size_t c = 0; c < classes; c++)
        out->total += out->totals[c];
    for (size_t c = 0; c < classes; c++)
        vector_add(centre, out->totals[c] / out->total, matrix_row(&out->means, c), columns);
    for (size_t c = 0; c < classes; c++)
        vector_add(matrix_row(&out->means, c), out->totals[c] > 0 ? -1 : 0, centre, columns);

    const bool wide = pooled->sums.rows == 0;
    const Matrix scaled =
        wide ? scaled_deviations(arena, pooled, examples, scales) : scaled_sums(arena, &pooled->sums, scales);
    if (!(wide ? whiten_deviations : whiten)(arena, &scaled, &out->whitening, err))
        return false;
    scale_columns(&out->whitening.kept, scales);
    return true;
}
