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

/* For each of some rows of a basis, its sum over each taxon's abundances. */
static Matrix taxon_sums_of(Arena *arena, const Design *design, const Matrix *rows)
{
    const size_t samples = rows->columns, taxa = design->abundances->cells.columns;
    const Matrix out = matrix_unset(arena, rows->rows, taxa);
    const Matrix scores = matrix_zeroed(arena, samples, rows->rows > 4 ? SPARSE_LANES : rows->rows);
    for (size_t first = 0; first < rows->rows; first += scores.columns) {
        const size_t lanes = rows->rows - first < scores.columns ? rows->rows - first : scores.columns;
        for (size_t i = 0; i < samples; i++) {
            const double scale = 1 / design_roots(design)[i];
            for (size_t lane = 0; lane < lanes; lane++)
                matrix_row(&scores, i)[lane] = matrix_row(rows, first + lane)[i] * scale;
        }
        const Matrix sums = matrix_zeroed(arena, taxa, scores.columns);
        sparse_add_transposed(&design->abundances->cells, &scores, &sums);
        for (size_t i = 0; i < taxa; i++)
            for (size_t lane = 0; lane < lanes; lane++)
                matrix_row(&out, first + lane)[i] = matrix_row(&sums, i)[lane];
    }
    return out;
}

/* The inertia along some of those rows: the variance of the taxa's averages of each. */
static double inertia_of(const Abundances *abundances, const Matrix *sums, size_t first, size_t end)
{
    double inertia = 0;
    for (size_t row = first; row < end; row++)
        for (size_t i = 0; i < sums->columns; i++)
            inertia += matrix_row(sums, row)[i] / abundances->taxon_sums[i] *
                       (matrix_row(sums, row)[i] / abundances->total);
    return inertia;
}

/* Weighted regression of sample scores on some rows of a design, which leaves the fit or the residuals. */
typedef struct {
    const Design *design;
    Matrix rows, taxon_sums;
    bool residuals;
} Regression;

static Regression regression_on(const Design *design, const Matrix *taxon_sums, size_t first, size_t end,
                                bool residuals)
{
    return (Regression){design, matrix_slice(&design->basis, first, end - first),
                        matrix_slice(taxon_sums, first, end - first), residuals};
}

static void regress(Arena *scratch, const Regression *regression, double *scores)
{
    const size_t samples = regression->rows.columns;
    const double *roots = design_roots(regression->design);
    double *weighted = NEW_UNSET(scratch, double, samples);
    for (size_t i = 0; i < samples; i++)
        weighted[i] = scores[i] * roots[i];
    orthogonalise(&regression->rows, weighted);
    for (size_t i = 0; i < samples; i++)
        scores[i] = regression->residuals ? weighted[i] / roots[i] : scores[i] - weighted[i] / roots[i];
}

/* The same regression within a round of averaging, where the taxa's sums stand in for the samples. */
static void regressed_round(const void *context, const double *taxon_scores, double *sums)
{
    const Regression *regression = context;
    const Abundances *abundances = regression->design->abundances;
    const size_t taxa = abundances->cells.columns;
    for (size_t i = 0; i < taxa; i++)
        sums[i] = 0;
    if (regression->residuals)
        abundances_round(abundances, taxon_scores, sums);
    for (size_t row = 0; row < regression->taxon_sums.rows; row++) {
        const double *along = matrix_row(&regression->taxon_sums, row);
        const double coefficient = vector_dot(along, taxon_scores, taxa) / abundances->total;
        vector_add(sums, regression->residuals ? -coefficient : coefficient, along, taxa);
    }
}

/* Adds axes while there are any, up to `most` in all. `shown` is applied to their sample scores. */
static void add_axes(Arena *scratch, const Regression *within, const Regression *shown, size_t most,
                     Axes *axes)
{
    const Abundances *abundances = within->design->abundances;
    const size_t first = axes->taxa.rows;
    for (size_t axis = first; axis < most; axis++) {
        const Matrix earlier = matrix_slice(&axes->taxa, first, axis - first);
        double *taxa = matrix_row(&axes->taxa, axis), *samples = matrix_row(&axes->samples, axis);
        axes->eigenvalues[axis] =
            abundances_axis(abundances, (Round){regressed_round, within}, &earlier, taxa);
        if (axes->eigenvalues[axis] == 0)
            return;
        abundances_average(abundances, taxa, samples);
        regress(scratch, shown, samples);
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
    const Matrix sums = taxon_sums_of(arena, &design, &design.basis);
    const size_t first = design.first_constraint, end = design.basis.rows, rank = end - first;
    const Regression fit = regression_on(&design, &sums, first, end, false),
                     unconditioned = regression_on(&design, &sums, 0, first, true),
                     unexplained = regression_on(&design, &sums, 0, end, true);
    Cca cca = {
        .axes = axes_new(arena, abundances, axes),
        .conditional_inertia = inertia_of(abundances, &sums, 1, first),
        .constrained_inertia = inertia_of(abundances, &sums, first, end),
        .conditional_rank = first - 1,
        .constrained_rank = rank,
    };
    add_axes(arena, &fit, &unconditioned, axes < rank ? axes : rank, &cca.axes);
    cca.fitted = matrix_copy(arena, &cca.axes.samples);
    for (size_t axis = 0; axis < cca.fitted.rows; axis++)
        regress(arena, &fit, matrix_row(&cca.fitted, axis));
    cca.correlations = correlate(arena, &design, &cca.fitted, &variables.constraints);
    add_axes(arena, &unexplained, &unexplained, axes, &cca.axes);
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
    const Matrix sums = taxon_sums_of(scratch, all->design, &rows);
    for (size_t i = 0; i < count; i++)
        all->inertias[first + i] = inertia_of(all->design->abundances, &sums, i * rank, (i + 1) * rank);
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
    const Matrix sums = taxon_sums_of(scratch, &design, &design.basis);
    const size_t first = design.first_constraint, end = design.basis.rows;
    CcaTest test = {end - first, inertia_of(abundances, &sums, first, end), NAN, NAN};
    const size_t freedom = abundances->cells.rows - design.basis.rows;
    const double residual = abundances->inertia - inertia_of(abundances, &sums, 1, end);
    if (test.rank > 0 && freedom > 0 && residual > 0)
        test.pseudo_f = test.inertia / (double)test.rank / (residual / (double)freedom);
    if (freedom > 0)
        test.p_value = p_value(
            scratch, (Permutations){&design, .permuting = permuting, .rng = rng, .count = permutations},
            test.inertia);
    arena_destroy(scratch);
    return test;
}
