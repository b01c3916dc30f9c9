/* Newton's method on a working set: the features in use, and a few whose slopes exceed their penalties. Every
 * step looks at the slopes of all candidates, so it ends at the minimum over all of them. */
#include "stages/learners/maxent/solver.h"

#include "engine/base/pool.h"
#include "stages/learners/maxent/lasso.h"
#include "stages/numerics/binomial.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/linalg.h"
#include "stages/numerics/sort.h"

enum { MOST_STEPS = 500, LEAST_NEWCOMERS = 32 };
/* Sites are taken a block at a time, in parts that do not depend on the number of threads. */
enum { BLOCK = 256, LEAST_PART = 2048, MOST_PARTS = 16 };

static const double BACKGROUND_WEIGHT = 100;
/* How far a slope may be from where it should be, as a share of its penalty. */
static const double TOLERANCE = 1e-6;
/* Hinges depend on one another exactly. This much more curvature shortens steps, but moves no minimum. */
static const double DAMPING = 1e-11;

typedef struct {
    const Candidates *candidates;
    Binomial binomial;
    double *coefficients;
    /* Of the loss. Features are measured from their means, which keeps them apart from the intercept. */
    double *slopes, intercept_slope;
    double *moves; /* of each site's log odds in a step */
} Solver;

static void find_slopes(Solver *solver)
{
    const Candidates *all = solver->candidates;
    solver->intercept_slope = vector_sum(solver->binomial.slopes, solver->binomial.count);
    candidates_sum(all, solver->binomial.slopes, solver->slopes);
    vector_add(solver->slopes, -solver->intercept_slope, all->means, all->features.count);
}

/* How far a feature is from the condition for a minimum, as a share of its penalty. */
static double violation(const Solver *solver, size_t f)
{
    const double slope = solver->slopes[f] / solver->candidates->penalties[f];
    return solver->coefficients[f] == 0 ? fabs(slope) - 1
                                        : fabs(slope + copysign(1, solver->coefficients[f]));
}

static bool at_minimum(const Solver *solver)
{
    for (size_t f = 0; f < solver->candidates->features.count; f++)
        if (!(violation(solver, f) <= TOLERANCE))
            return false;
    return fabs(solver->intercept_slope) <= TOLERANCE * solver->candidates->sites->present_total;
}

/* Neighbouring knots are so alike that only the worst of them is worth trying. */
static bool is_newcomer(const Solver *solver, const FeatureRun *run, size_t f)
{
    const double own = violation(solver, f);
    if (solver->coefficients[f] != 0 || !(own > TOLERANCE))
        return false;
    return solver->candidates->features.items[f].class == FEATURE_CATEGORY ||
           ((f == run->first || own > violation(solver, f - 1) || solver->coefficients[f - 1] != 0) &&
            (f + 1 == run->first + run->count || own >= violation(solver, f + 1) ||
             solver->coefficients[f + 1] != 0));
}

static Rows working_set(Arena *arena, const Solver *solver)
{
    VECTOR(uint32_t) chosen = {0}, newcomers = {0};
    VECTOR(double) merits = {0};
    for (size_t r = 0; r < solver->candidates->runs.count; r++) {
        const FeatureRun *run = &solver->candidates->runs.items[r];
        for (size_t f = run->first; f < run->first + run->count; f++)
            if (solver->coefficients[f] != 0) {
                PUSH(arena, &chosen, (uint32_t)f);
            } else if (is_newcomer(solver, run, f)) {
                PUSH(arena, &newcomers, (uint32_t)f);
                PUSH(arena, &merits, -violation(solver, f));
            }
    }
    const uint32_t *order = sort_order(arena, merits.items, merits.count);
    const size_t room = LEAST_NEWCOMERS + chosen.count / 2;
    for (size_t k = 0; k < newcomers.count && k < room; k++)
        PUSH(arena, &chosen, newcomers.items[order[k]]);
    return (Rows){chosen.items, chosen.count};
}

/* The unknowns of a step are the working features, and last the intercept. */
typedef struct {
    const Solver *solver;
    Rows working;
    size_t parts;
    Matrix *hessians;      /* of each part */
    const double *changes; /* of each unknown */
} Step;

/* The block of a part that comes at a turn; parts take the blocks in rotation. It is empty past the last. */
static Stretch block_of(const Step *step, size_t part, size_t turn)
{
    const Matrix *layers = &step->solver->candidates->sites->layers;
    const size_t first = (turn * step->parts + part) * BLOCK;
    const size_t left = first < layers->columns ? layers->columns - first : 0;
    return (Stretch){layers, first, fewer(left, BLOCK)};
}

VECTORIZED static void write_weighted(const Candidates *all, size_t f, Stretch block, const double *roots,
                                      double *restrict out)
{
    for (size_t i = 0; i < block.count; i++)
        out[i] = -all->means[f];
    feature_add(&all->features.items[f], 1, false, block, out);
    for (size_t i = 0; i < block.count; i++)
        out[i] *= roots[i];
}

static bool curve_part(void *context, size_t part, Arena *scratch, Error *err)
{
    (void)err;
    const Step *step = context;
    Matrix values = matrix_unset(scratch, step->working.count + 1, BLOCK);
    Stretch block;
    for (size_t turn = 0; (block = block_of(step, part, turn)).count > 0; turn++) {
        values.columns = block.count;
        double *roots = matrix_row(&values, step->working.count);
        for (size_t i = 0; i < block.count; i++)
            roots[i] = sqrt(step->solver->binomial.curvatures[block.first + i]);
        for (size_t k = 0; k < step->working.count; k++)
            write_weighted(step->solver->candidates, step->working.items[k], block, roots,
                           matrix_row(&values, k));
        linalg_add_row_products(&values, &step->hessians[part]);
    }
    return true;
}

static Matrix find_hessian(Arena *arena, Step *step)
{
    const size_t size = step->working.count + 1;
    step->hessians = NEW(arena, Matrix, step->parts);
    for (size_t part = 0; part < step->parts; part++)
        step->hessians[part] = matrix_zeroed(arena, size, size);
    parallel_for(step->parts, curve_part, step, NULL);
    const Matrix hessian = step->hessians[0];
    for (size_t part = 1; part < step->parts; part++)
        vector_add(hessian.values, 1, step->hessians[part].values, size * size);
    for (size_t k = 0; k < size; k++) {
        for (size_t l = 0; l < k; l++)
            matrix_row(&hessian, l)[k] = matrix_row(&hessian, k)[l];
        matrix_row(&hessian, k)[k] += DAMPING * (matrix_row(&hessian, k)[k] + DAMPING);
    }
    return hessian;
}

static bool move_part(void *context, size_t part, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Step *step = context;
    const Candidates *all = step->solver->candidates;
    double level = step->changes[step->working.count];
    for (size_t k = 0; k < step->working.count; k++)
        level -= step->changes[k] * all->means[step->working.items[k]];
    Stretch block;
    for (size_t turn = 0; (block = block_of(step, part, turn)).count > 0; turn++) {
        double *moves = step->solver->moves + block.first;
        for (size_t i = 0; i < block.count; i++)
            moves[i] = level;
        for (size_t k = 0; k < step->working.count; k++)
            if (step->changes[k] != 0)
                feature_add(&all->features.items[step->working.items[k]], step->changes[k], false, block,
                            moves);
    }
    return true;
}

/* False if no step lowers the objective. */
static bool take_step(Arena *arena, Solver *solver)
{
    const size_t parts = 1 + solver->binomial.count / LEAST_PART;
    Step step = {solver, working_set(arena, solver), .parts = parts < MOST_PARTS ? parts : MOST_PARTS};
    const size_t count = step.working.count;
    double *penalties = NEW(arena, double, count + 1), *slopes = NEW(arena, double, count + 1);
    double *x = NEW(arena, double, count + 1);
    for (size_t k = 0; k < count; k++) {
        const size_t f = step.working.items[k];
        penalties[k] = solver->candidates->penalties[f];
        slopes[k] = solver->slopes[f];
        x[k] = solver->coefficients[f];
    }
    slopes[count] = solver->intercept_slope;
    const Matrix hessian = find_hessian(arena, &step);
    lasso_minimise(arena, &hessian, penalties, slopes, x);

    double cost = 0;
    for (size_t k = 0; k < count; k++) {
        const double before = solver->coefficients[step.working.items[k]];
        cost += penalties[k] * (fabs(x[k]) - fabs(before));
        x[k] -= before;
    }
    step.changes = x;
    parallel_for(step.parts, move_part, &step, NULL);
    const double share = binomial_advance(&solver->binomial, solver->moves, cost);
    for (size_t k = 0; k < count; k++)
        solver->coefficients[step.working.items[k]] += share * step.changes[k];
    return share > 0;
}

MaxentSolution maxent_solve(Arena *arena, const Candidates *candidates)
{
    const Sites *sites = candidates->sites;
    const size_t count = sites->layers.columns;
    double *background = NEW(arena, double, count);
    vector_add(background, BACKGROUND_WEIGHT, sites->background, count);
    Solver solver = {candidates, binomial_start(arena, sites->present, background, count),
                     .coefficients = NEW(arena, double, candidates->features.count),
                     .slopes = NEW(arena, double, candidates->features.count),
                     .moves = NEW(arena, double, count)};
    MaxentSolution solution = {solver.coefficients, false};
    Arena *of_step = arena_create();
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        find_slopes(&solver);
        solution.converged = at_minimum(&solver);
        if (solution.converged || !take_step(of_step, &solver))
            break;
        arena_clear(of_step);
    }
    arena_destroy(of_step);
    return solution;
}
