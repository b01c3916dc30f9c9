#include "stages/numerics/cca.h"

#include "engine/base/pool.h"
#include "stages/numerics/lanczos.h"

#include <math.h>

/* A variable of which less than this share is left is a combination of others. */
static const double DEPENDENT = 1e-7;

/* Orthonormal rows that span the constant, then the conditions, then the constraints. All are multiplied by
 * the roots of the samples' weights, so that weighted regression is plain projection. */
typedef struct {
    const Abundances *abundances;
    Matrix basis;
    size_t first_constraint;
} Design;

static const double *design_roots(const Design *design)
{
    return design->basis.values;
}

/* Takes the row after the last, less its part along the others, as one more. */
static void adopt_next_row(Matrix *basis)
{
    double *row = matrix_row(basis, basis->rows);
    const double before = sqrt(vector_dot(row, row, basis->columns)), length = orthogonalise(basis, row);
    if (!(length > DEPENDENT * before))
        return;
    const double scale = 1 / length;
    for (size_t i = 0; i < basis->columns; i++)
        row[i] *= scale;
    basis->rows++;
}

/* Measured from the first value, so that a large offset costs no digits and a constant is exactly nothing. */
static void weigh(const Design *design, const double *variable, double *out)
{
    for (size_t i = 0; i < design->basis.columns; i++)
        out[i] = design_roots(design)[i] * (variable[i] - variable[0]);
}

static void add_variables(Design *design, const Matrix *variables)
{
    for (size_t i = 0; i < variables->rows; i++) {
        weigh(design, matrix_row(variables, i), matrix_row(&design->basis, design->basis.rows));
        adopt_next_row(&design->basis);
    }
}

static Design design_new(Arena *arena, const Abundances *abundances, CcaVariables variables)
{
    const size_t samples = abundances->cells.rows,
                 room = 1 + variables.conditions.rows + variables.constraints.rows;
    Design design = {abundances, matrix_unset(arena, room, samples), 0};
    for (size_t i = 0; i < samples; i++)
        design.basis.values[i] = sqrt(abundances->sample_sums[i] / abundances->total);
    design.basis.rows = 1;
    add_variables(&design, &variables.conditions);
    design.first_constraint = design.basis.rows;
    add_variables(&design, &variables.constraints);
    return design;
}

static Matrix constraint_rows(const Design *design)
{
    return matrix_slice(&design->basis, design->first_constraint,
                        design->basis.rows - design->first_constraint);
}

/* The inertia along each of some rows of a basis, from the variance of the taxa's averages of it. */
static const double *inertias_along(Arena *scratch, const Design *design, const Matrix *rows)
{
    const Abundances *abundances = design->abundances;
    const size_t samples = rows->columns, taxa = abundances->cells.columns;
    double *inertias = NEW(scratch, double, rows->rows);
    const Matrix scores = matrix_zeroed(scratch, samples, rows->rows > 2 ? SPARSE_LANES : rows->rows);
    for (size_t first = 0; first < rows->rows; first += scores.columns) {
        const size_t lanes = rows->rows - first < scores.columns ? rows->rows - first : scores.columns;
        for (size_t i = 0; i < samples; i++) {
            const double scale = 1 / design_roots(design)[i];
            for (size_t lane = 0; lane < lanes; lane++)
                matrix_row(&scores, i)[lane] = matrix_row(rows, first + lane)[i] * scale;
        }
        const Matrix sums = matrix_zeroed(scratch, taxa, scores.columns);
        sparse_add_transposed(&abundances->cells, &scores, &sums);
        for (size_t i = 0; i < taxa; i++)
            for (size_t lane = 0; lane < lanes; lane++)
                inertias[first + lane] += matrix_row(&sums, i)[lane] / abundances->taxon_sums[i] *
                                          (matrix_row(&sums, i)[lane] / abundances->total);
    }
    return inertias;
}

static double sum_between(const double *values, size_t first, size_t end)
{
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += values[i];
    return sum;
}

static void partition(Arena *scratch, const Design *design, double *conditional, double *constrained)
{
    const Matrix variables = matrix_slice(&design->basis, 1, design->basis.rows - 1);
    const double *inertias = inertias_along(scratch, design, &variables);
    *conditional = sum_between(inertias, 0, design->first_constraint - 1);
    *constrained = sum_between(inertias, design->first_constraint - 1, variables.rows);
}

/* Weighted regression on some rows of a design, which leaves either the fit or the residuals. */
typedef struct {
    const double *roots;
    Matrix rows;
    bool residuals;
    double *weighted; /* work space */
} Regression;

static void regress(const void *context, double *scores)
{
    const Regression *regression = context;
    const size_t samples = regression->rows.columns;
    double *weighted = regression->weighted;
    for (size_t i = 0; i < samples; i++)
        weighted[i] = scores[i] * regression->roots[i];
    orthogonalise(&regression->rows, weighted);
    for (size_t i = 0; i < samples; i++) {
        const double residual = weighted[i] / regression->roots[i];
        scores[i] = regression->residuals ? residual : scores[i] - residual;
    }
}

/* Adds axes while there are any, up to `most` in all. `shown` is applied to their sample scores. */
static void add_axes(const Abundances *abundances, const Regression *within, const Regression *shown,
                     size_t most, Axes *axes)
{
    const size_t first = axes->taxa.rows;
    for (size_t axis = first; axis < most; axis++) {
        const Matrix earlier = matrix_slice(&axes->taxa, first, axis - first);
        double *taxa = matrix_row(&axes->taxa, axis), *samples = matrix_row(&axes->samples, axis);
        axes->eigenvalues[axis] = abundances_axis(abundances, (ScoreFilter){regress, within}, &earlier, taxa);
        if (axes->eigenvalues[axis] == 0)
            return;
        abundances_average(abundances, taxa, samples);
        regress(shown, samples);
        axes->taxa.rows = axes->samples.rows = axis + 1;
    }
}

static Matrix correlate(Arena *arena, const Design *design, const Matrix *fitted, const Matrix *constraints)
{
    const size_t samples = design->basis.columns;
    const Matrix out = matrix_zeroed(arena, fitted->rows, constraints->rows),
                 constant = matrix_slice(&design->basis, 0, 1);
    double *scores = NEW(arena, double, samples), *variable = NEW(arena, double, samples);
    for (size_t axis = 0; axis < fitted->rows; axis++) {
        weigh(design, matrix_row(fitted, axis), scores);
        const double length = orthogonalise(&constant, scores);
        for (size_t i = 0; i < constraints->rows; i++) {
            weigh(design, matrix_row(constraints, i), variable);
            const double lengths = length * orthogonalise(&constant, variable);
            matrix_row(&out, axis)[i] = lengths > 0 ? vector_dot(scores, variable, samples) / lengths : 0;
        }
    }
    return out;
}

Cca cca_fit(Arena *arena, const Abundances *abundances, CcaVariables variables, size_t axes)
{
    const Design design = design_new(arena, abundances, variables);
    double *work = NEW(arena, double, abundances->cells.rows);
    const double *roots = design_roots(&design);
    const Regression fit = {roots, constraint_rows(&design), false, work},
                     unconditioned = {roots, matrix_slice(&design.basis, 0, design.first_constraint), true,
                                      work},
                     unexplained = {roots, design.basis, true, work};
    Cca cca = {.axes = axes_new(arena, abundances, axes),
               .conditional_rank = design.first_constraint - 1,
               .constrained_rank = fit.rows.rows};
    partition(arena, &design, &cca.conditional_inertia, &cca.constrained_inertia);
    add_axes(abundances, &fit, &unconditioned, axes < fit.rows.rows ? axes : fit.rows.rows, &cca.axes);
    cca.fitted = matrix_copy(arena, &cca.axes.samples);
    for (size_t axis = 0; axis < cca.fitted.rows; axis++)
        regress(&fit, matrix_row(&cca.fitted, axis));
    cca.correlations = correlate(arena, &design, &cca.fitted, &variables.constraints);
    add_axes(abundances, &unexplained, &unexplained, axes, &cca.axes);
    return cca;
}

typedef struct {
    const Design *design;
    Matrix residuals; /* of the constraints on the conditions, unweighted */
    Permuting permuting;
    Rng rng;
    size_t count, per_turn;
    double *inertias; /* of each permutation */
} Permutations;

static void draw_order(const Permutations *all, size_t index, uint32_t *order)
{
    const size_t samples = all->residuals.columns;
    Rng rng = rng_derive(all->rng, index);
    const size_t shift = all->permuting == PERMUTE_BY_SHIFTS ? rng_below(&rng, samples) : 0;
    for (size_t i = 0; i < samples; i++)
        order[i] = (uint32_t)(i + shift < samples ? i + shift : i + shift - samples);
    if (all->permuting == PERMUTE_FREELY)
        rng_shuffle(&rng, order, samples);
}

/* As many permutations as fill the lanes of one pass over the abundances. */
static bool permute_some(void *context, size_t turn, Arena *scratch, Error *err)
{
    (void)err;
    const Permutations *all = context;
    const size_t samples = all->residuals.columns, rank = all->residuals.rows,
                 fixed = all->design->first_constraint;
    const size_t first = turn * all->per_turn,
                 count = all->count - first < all->per_turn ? all->count - first : all->per_turn;
    Matrix basis = matrix_copy(scratch, &all->design->basis),
           rows = matrix_unset(scratch, count * rank, samples);
    uint32_t *order = NEW_UNSET(scratch, uint32_t, samples);
    for (size_t i = 0; i < count; i++) {
        draw_order(all, first + i, order);
        basis.rows = fixed;
        for (size_t variable = 0; variable < rank; variable++) {
            double *next = matrix_row(&basis, basis.rows), *kept = matrix_row(&rows, i * rank + variable);
            for (size_t sample = 0; sample < samples; sample++)
                next[sample] = basis.values[sample] * matrix_row(&all->residuals, variable)[order[sample]];
            const size_t before = basis.rows;
            adopt_next_row(&basis);
            for (size_t sample = 0; sample < samples; sample++)
                kept[sample] = basis.rows > before ? next[sample] : 0;
        }
    }
    const double *inertias = inertias_along(scratch, all->design, &rows);
    for (size_t i = 0; i < count; i++)
        all->inertias[first + i] = sum_between(inertias, i * rank, (i + 1) * rank);
    return true;
}

/* The pseudo-F rises with the constrained inertia alone, so that is what is compared. */
static double p_value(Arena *scratch, Permutations all, double observed)
{
    const Matrix weighted = constraint_rows(all.design);
    if (weighted.rows == 0 || all.count == 0)
        return NAN;
    all.residuals = matrix_copy(scratch, &weighted);
    for (size_t variable = 0; variable < weighted.rows; variable++)
        for (size_t i = 0; i < weighted.columns; i++)
            matrix_row(&all.residuals, variable)[i] /= design_roots(all.design)[i];
    all.per_turn = weighted.rows < SPARSE_LANES ? SPARSE_LANES / weighted.rows : 1;
    all.inertias = NEW(scratch, double, all.count);
    parallel_for((all.count + all.per_turn - 1) / all.per_turn, permute_some, &all, NULL);
    size_t as_large = 1;
    for (size_t i = 0; i < all.count; i++)
        as_large += all.inertias[i] >= observed * (1 - 1e-9); /* a tie must not be lost to rounding */
    return (double)as_large / (double)(all.count + 1);
}

CcaTest cca_test(const Abundances *abundances, CcaVariables variables, size_t permutations,
                 Permuting permuting, Rng rng)
{
    Arena *scratch = arena_create();
    const Design design = design_new(scratch, abundances, variables);
    CcaTest test = {design.basis.rows - design.first_constraint, 0, NAN, NAN};
    double conditional;
    partition(scratch, &design, &conditional, &test.inertia);
    const size_t freedom = abundances->cells.rows - design.basis.rows;
    const double residual = abundances->inertia - conditional - test.inertia;
    if (test.rank > 0 && freedom > 0 && residual > 0)
        test.pseudo_f = test.inertia / (double)test.rank / (residual / (double)freedom);
    if (freedom > 0)
        test.p_value = p_value(
            scratch, (Permutations){&design, .permuting = permuting, .rng = rng, .count = permutations},
            test.inertia);
    arena_destroy(scratch);
    return test;
}
