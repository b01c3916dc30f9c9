#include "stages/learners/maxent/lasso.h"

#include "stages/numerics/factor.h"

#include <math.h>
#include <string.h>

/* An unknown enters if its slope exceeds its penalty by this share. */
static const double LEAST_EXCESS = 1e-9;
static const double LEAST_PIVOT = 1e-14;
/* Each move lowers the objective, so only rounding could make it need this many for each unknown. */
enum { MOST_MOVES = 20 };

typedef struct {
    const Matrix *hessian;
    const double *penalties;
    double *slopes, *x;
    Factor factor;  /* of the active unknowns */
    size_t *active; /* in the factor's order */
    double *signs;  /* by unknown; 0 unless it is active */
    double *work, *unused[2];
} Lasso;

static void enter(Lasso *lasso, size_t unknown, double sign)
{
    const double *row = matrix_row(lasso->hessian, unknown);
    for (size_t k = 0; k < lasso->factor.size; k++)
        lasso->work[k] = row[lasso->active[k]];
    lasso->active[lasso->factor.size] = unknown;
    lasso->signs[unknown] = sign;
    factor_append(&lasso->factor, lasso->work, row[unknown], LEAST_PIVOT * row[unknown]);
}

static void leave(Lasso *lasso, size_t position)
{
    const size_t unknown = lasso->active[position];
    lasso->x[unknown] = lasso->signs[unknown] = 0;
    factor_remove(&lasso->factor, position, lasso->unused[0], lasso->unused[1]);
    memmove(lasso->active + position, lasso->active + position + 1,
            (lasso->factor.size - position) * sizeof *lasso->active);
    lasso->work[lasso->factor.size] = 0;
}

/* Goes towards the minimum for the present signs. False if an unknown reached zero on the way, and left. */
static bool descend(Lasso *lasso)
{
    double *step = lasso->work, share = 1;
    for (size_t k = 0; k < lasso->factor.size; k++) {
        const size_t u = lasso->active[k];
        step[k] = -(lasso->slopes[u] + lasso->signs[u] * lasso->penalties[u]);
    }
    factor_solve_transposed(&lasso->factor, step);
    factor_solve(&lasso->factor, step);
    size_t blocking = NOT_FOUND;
    for (size_t k = 0; k < lasso->factor.size; k++) {
        const size_t u = lasso->active[k];
        const double sign = lasso->signs[u];
        if (lasso->penalties[u] > 0 && sign * step[k] < 0 && sign * (lasso->x[u] + share * step[k]) < 0) {
            share = fmax(-lasso->x[u] / step[k], 0);
            blocking = k;
        }
    }
    for (size_t k = 0; k < lasso->factor.size; k++) {
        const size_t u = lasso->active[k];
        lasso->x[u] += share * step[k];
        vector_add(lasso->slopes, share * step[k], matrix_row(lasso->hessian, u), lasso->hessian->columns);
    }
    if (blocking != NOT_FOUND)
        leave(lasso, blocking);
    return blocking == NOT_FOUND;
}

/* The inactive unknown that would gain most by itself, or NOT_FOUND. */
static size_t most_promising(const Lasso *lasso)
{
    size_t best = NOT_FOUND;
    double most = 0;
    for (size_t u = 0; u < lasso->hessian->rows; u++) {
        const double excess = fabs(lasso->slopes[u]) - lasso->penalties[u];
        if (lasso->signs[u] != 0 || excess <= LEAST_EXCESS * lasso->penalties[u])
            continue;
        const double gain = excess * excess / matrix_row(lasso->hessian, u)[u];
        if (gain > most) {
            most = gain;
            best = u;
        }
    }
    return best;
}

void lasso_minimise(Arena *arena, const Matrix *hessian, const double *penalties, double *slopes, double *x)
{
    const size_t count = hessian->rows;
    Lasso lasso = {.hessian = hessian,
                   .penalties = penalties,
                   .factor = factor_new(arena, count),
                   .active = NEW(arena, size_t, count),
                   .signs = NEW(arena, double, count)};
    lasso.slopes = slopes;
    lasso.x = x;
    lasso.work = NEW(arena, double, lasso.factor.capacity);
    for (size_t k = 0; k < 2; k++)
        lasso.unused[k] = NEW(arena, double, lasso.factor.capacity);
    for (size_t u = 0; u < count; u++)
        if (x[u] != 0 || penalties[u] == 0)
            enter(&lasso, u, copysign(1, x[u]));
    for (size_t moves = 0; moves < MOST_MOVES * count; moves++) {
        if (!descend(&lasso))
            continue;
        const size_t next = most_promising(&lasso);
        if (next == NOT_FOUND)
            return;
        enter(&lasso, next, -copysign(1, slopes[next]));
    }
}
