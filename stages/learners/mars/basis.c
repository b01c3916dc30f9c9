#include "stages/learners/mars/basis.h"

#include <math.h>

/* Parts of a term's square. With less left of it, it is cleared a second time, or else is nothing new. */
static const double CLEAR_AGAIN = 1e-4, LEAST_NEW = 1e-13;

Basis basis_start(Arena *arena, double *target, size_t samples, size_t most)
{
    return (Basis){.arena = arena,
                   .samples = samples,
                   .directions = NEW(arena, double *, most),
                   .along = NEW(arena, double, most),
                   .inverse = matrix_zeroed(arena, most, most),
                   .residual = target,
                   .squares = vector_dot(target, target, samples)};
}

/* Modified Gram-Schmidt. Adds what it takes of each direction to `parts`; returns the rest's square. */
static double clear_directions(const Basis *basis, double *values, double *parts)
{
    for (size_t k = 0; k < basis->count; k++) {
        const double part = vector_dot(values, basis->directions[k], basis->samples);
        vector_add(values, -part, basis->directions[k], basis->samples);
        parts[k] += part;
    }
    return vector_dot(values, values, basis->samples);
}

bool basis_add(Basis *basis, double *values)
{
    const size_t samples = basis->samples, last = basis->count;
    double *parts = NEW(basis->arena, double, last);
    const double square = vector_dot(values, values, samples);
    double rest = clear_directions(basis, values, parts);
    if (rest < CLEAR_AGAIN * square)
        rest = clear_directions(basis, values, parts);
    if (!(rest > LEAST_NEW * square))
        return false;
    const double scale = 1 / sqrt(rest);
    for (size_t i = 0; i < samples; i++)
        values[i] *= scale;
    for (size_t t = 0; t < last; t++) {
        double *row = matrix_row(&basis->inverse, t);
        row[last] = -scale * vector_dot(row, parts, last);
    }
    matrix_row(&basis->inverse, last)[last] = scale;
    basis->directions[last] = values;
    basis->along[last] = vector_dot(values, basis->residual, samples);
    vector_add(basis->residual, -basis->along[last], values, samples);
    basis->squares = vector_dot(basis->residual, basis->residual, samples);
    basis->count++;
    return true;
}

/* A term's row of the inverse is the direction that it alone provides. So dropping the term loses the
 * target's part along that row, and clearing the other rows of it refits them. */
Subsets basis_subsets(Arena *arena, const Basis *basis)
{
    const size_t count = basis->count;
    const Matrix used = matrix_slice(&basis->inverse, 0, count), inverse = matrix_copy(arena, &used);
    const Matrix coefficients = matrix_unset(arena, count, count);
    double *squares = NEW(arena, double, count);
    bool *gone = NEW(arena, bool, count);
    squares[count - 1] = basis->squares;
    for (size_t k = count - 1;; k--) {
        double *own = matrix_row(&coefficients, k), least_loss = INFINITY;
        size_t weakest = 0;
        for (size_t t = 0; t < count; t++) {
            const double *row = matrix_row(&inverse, t);
            own[t] = gone[t] ? NAN : vector_dot(row, basis->along, count);
            if (t == 0 || gone[t])
                continue;
            const double loss = own[t] * own[t] / vector_dot(row, row, count);
            if (!weakest || loss <= least_loss) {
                weakest = t;
                least_loss = loss;
            }
        }
        if (k == 0)
            return (Subsets){coefficients, squares};
        squares[k - 1] = squares[k] + least_loss;
        gone[weakest] = true;
        const double *lost = matrix_row(&inverse, weakest), square = vector_dot(lost, lost, count);
        for (size_t t = 0; t < count; t++)
            if (!gone[t]) {
                double *row = matrix_row(&inverse, t);
                vector_add(row, -vector_dot(row, lost, count) / square, lost, count);
            }
    }
}
