#include "stages/numerics/cholesky.h"

#include <math.h>

/* The least share of a diagonal element that the earlier columns must leave unexplained. */
#define LEAST_PIVOT 1e-13

bool cholesky_factor(const Matrix *matrix)
{
    for (size_t i = 0; i < matrix->rows; i++) {
        double *row = matrix_row(matrix, i);
        for (size_t j = 0; j <= i; j++) {
            const double *above = matrix_row(matrix, j);
            double rest = row[j];
            for (size_t k = 0; k < j; k++)
                rest -= row[k] * above[k];
            if (j == i && !(rest > LEAST_PIVOT * row[i]))
                return false;
            row[j] = j == i ? sqrt(rest) : rest / above[j];
        }
    }
    return true;
}

void cholesky_solve(const Matrix *factor, double *b)
{
    for (size_t i = 0; i < factor->rows; i++) {
        const double *row = matrix_row(factor, i);
        for (size_t k = 0; k < i; k++)
            b[i] -= row[k] * b[k];
        b[i] /= row[i];
    }
    for (size_t i = factor->rows; i-- > 0;) {
        const double *row = matrix_row(factor, i);
        b[i] /= row[i];
        for (size_t k = 0; k < i; k++)
            b[k] -= row[k] * b[i];
    }
}
