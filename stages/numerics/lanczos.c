#include "stages/numerics/lanczos.h"

#include "engine/base/rng.h"

#include <math.h>

enum { MOST_STEPS = 150, MOST_RESTARTS = 50, CHECK_EVERY = 3 };
static const double TOLERANCE = 1e-11;

double orthogonalise(const Matrix *known, double *vector)
{
    const size_t size = known->columns;
    double length = sqrt(vector_dot(vector, vector, size));
    /* If much was removed, what is left is largely rounding error, and needs a second pass. */
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t row = known->rows; row-- > 0;)
            vector_add(vector, -vector_dot(vector, matrix_row(known, row), size), matrix_row(known, row),
                       size);
        const double before = length;
        length = sqrt(vector_dot(vector, vector, size));
        if (length > before / 2)
            break;
    }
    return length;
}

/* The map in the basis built so far. */
typedef struct {
    size_t size;
    double diagonal[MOST_STEPS], beside[MOST_STEPS]; /* beside[i] joins i and i + 1, and is positive */
} Tridiagonal;

/* Factors shift - T as L D L'. That succeeds just when the shift is above every eigenvalue. */
static bool factor(const Tridiagonal *t, double shift, double *pivots)
{
    for (size_t i = 0; i < t->size; i++) {
        pivots[i] = shift - t->diagonal[i] - (i ? t->beside[i - 1] * t->beside[i - 1] / pivots[i - 1] : 0);
        if (!(pivots[i] > 0))
            return false;
    }
    return true;
}

/* By bisection, and then inverse iteration from just above the value. */
static double leading_pair(const Tridiagonal *t, double negligible, double *vector)
{
    double low = 0, high = negligible, pivots[MOST_STEPS];
    for (size_t i = 0; i < t->size; i++) {
        high = fmax(high, 2 * (t->diagonal[i] + t->beside[i] + (i ? t->beside[i - 1] : 0)));
        vector[i] = 1;
    }
    while (high > negligible && high - low > 1e-15 * high) {
        const double middle = (low + high) / 2;
        *(factor(t, middle, pivots) ? &high : &low) = middle;
    }
    if (!factor(t, high, pivots) || high <= negligible)
        return 0;
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 1; i < t->size; i++)
            vector[i] += t->beside[i - 1] / pivots[i - 1] * vector[i - 1];
        for (size_t i = t->size; i-- > 0;)
            vector[i] = (high * vector[i] + (i + 1 < t->size ? t->beside[i] * vector[i + 1] : 0)) / pivots[i];
        const double length = sqrt(vector_dot(vector, vector, t->size));
        for (size_t i = 0; i < t->size; i++)
            vector[i] /= length;
    }
    return high;
}

/* Improves `vector`, and says whether it has converged. `basis` holds the known rows, and has room for more.
 */
static bool iterate(const SymmetricMap *map, Matrix basis, size_t steps, double *vector, double *value)
{
    const size_t first = basis.rows, size = map->size;
    Tridiagonal t = {0};
    double weights[MOST_STEPS] = {0}, length = orthogonalise(&basis, vector);
    bool converged = false;
    while (!converged && t.size < steps) {
        double *newest = matrix_row(&basis, basis.rows++);
        for (size_t i = 0; i < size; i++)
            newest[i] = vector[i] / length;
        map->apply(map->context, newest, vector);
        t.diagonal[t.size] = vector_dot(vector, newest, size);
        t.beside[t.size++] = length = orthogonalise(&basis, vector);
        const bool spent = basis.rows == size || length <= fmax(map->negligible, TOLERANCE * t.diagonal[0]);
        if (!spent && t.size < steps && t.size % CHECK_EVERY != 0)
            continue;
        *value = leading_pair(&t, map->negligible, weights);
        converged = spent || length * weights[t.size - 1] <= TOLERANCE * *value;
    }
    for (size_t i = 0; i < size; i++)
        vector[i] = 0;
    for (size_t step = 0; step < t.size; step++)
        vector_add(vector, weights[step], matrix_row(&basis, first + step), size);
    return converged;
}

double lanczos_leading(const SymmetricMap *map, const Matrix *known, double *vector)
{
    /* Each search starts elsewhere: the last start has no part in what is left of a repeated eigenvalue. */
    Rng rng = rng_seeded(known->rows);
    for (size_t i = 0; i < map->size; i++)
        vector[i] = rng_uniform(&rng) - 0.5;
    if (known->rows >= map->size)
        return 0;
    const size_t steps = map->size - known->rows < MOST_STEPS ? map->size - known->rows : MOST_STEPS;
    Arena *scratch = arena_create();
    Matrix basis = matrix_unset(scratch, known->rows + steps, map->size);
    basis.rows = known->rows;
    for (size_t i = 0; i < known->rows * map->size; i++)
        basis.values[i] = known->values[i];
    /* Only eigenvalues that are all but equal outlast the restarts, and then any mix of their vectors will
     * do. */
    double value = 0;
    for (size_t restart = 0; restart < MOST_RESTARTS; restart++)
        if (iterate(map, basis, steps, vector, &value))
            break;
    arena_destroy(scratch);
    return value;
}
