#include "stages/numerics/spline.h"

#include <math.h>

SplineBasis spline_basis(const Matrix *x, size_t size)
{
    SplineBasis basis = {.variables = x->columns, .size = size};
    for (size_t variable = 0; variable < x->columns; variable++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < x->rows; i++) {
            low = fmin(low, matrix_row(x, i)[variable]);
            high = fmax(high, matrix_row(x, i)[variable]);
        }
        const double margin = (high - low) / 1000;
        basis.starts[variable] = low - margin;
        basis.steps[variable] = (high - low + 2 * margin) / (double)(size - SPLINE_SPAN + 1);
    }
    return basis;
}

SplineRow spline_row(const SplineBasis *basis, size_t variable, double value)
{
    const double position = (value - basis->starts[variable]) / basis->steps[variable];
    const double interval = fmin(fmax(floor(position), 0), (double)(basis->size - SPLINE_SPAN));
    const double t = position - interval, s = 1 - t;
    return (SplineRow){
        variable * basis->size + (size_t)interval,
        {s * s * s / 6, (4 + t * t * (3 * t - 6)) / 6, (4 + s * s * (3 * s - 6)) / 6, t * t * t / 6}};
}

void spline_add_penalty(const SplineBasis *basis, size_t variable, double times, const Matrix *to)
{
    static const double difference[] = {1, -2, 1};
    for (size_t at = variable * basis->size; at + 2 < (variable + 1) * basis->size; at++)
        for (size_t i = 0; i < 3; i++)
            for (size_t j = 0; j < 3; j++)
                matrix_row(to, at + i)[at + j] += times * difference[i] * difference[j];
}
