#include "stages/learners/mars/fitting.h"

#include "engine/base/pool.h"
#include "stages/learners/mars/basis.h"
#include "stages/learners/mars/knots.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The chance that a run of noise passes for a bend, in Friedman's rules for the spans. */
static const double RUN_CHANCE = 0.05;
/* Less of the variance than this is rounding. */
static const double NEGLIGIBLE = 1e-14;

enum { CELLS_IN_A_TURN = 1 << 15 }; /* enough to be worth handing to another thread */

/* A term that may be multiplied by a further hinge. */
typedef struct {
    Term term;
    const double *values; /* times the roots of the weights */
    Spans spans;
    KnotSearch *searches; /* for each of the sorted columns; empty for those that the term has */
    size_t cleared;       /* how many directions they have been cleared of */
} Parent;

typedef struct {
    Arena *arena;
    const Matrix *x;
    const MarsRules *rules;
    SortedColumn *columns; /* in order of name, so that their order in a file settles no tie */
    Basis basis;
    VECTOR(Term) terms;
    VECTOR(Parent) parents;
    Lanes *lanes;
} Growth;

typedef struct {
    const Growth *growth;
    const Parent *parent;
    void (*visit)(const Growth *growth, const Parent *parent, size_t index, Arena *scratch);
    size_t block;
} Visit;

static bool visit_block(void *context, size_t turn, Arena *scratch, Error *err)
{
    (void)err;
    const Visit *job = context;
    for (size_t c = turn * job->block; c < (turn + 1) * job->block && c < job->growth->x->columns; c++)
        job->visit(job->growth, job->parent, c, scratch);
    return true;
}

static void visit_columns(Visit job)
{
    job.block = 1 + CELLS_IN_A_TURN / (job.growth->x->rows + 1);
    parallel_for((job.growth->x->columns + job.block - 1) / job.block, visit_block, &job, NULL);
}

static void sort_column(const Growth *growth, const Parent *parent, size_t column, Arena *scratch)
{
    (void)parent;
    const size_t count = growth->x->rows;
    double *negated = NEW_UNSET(scratch, double, count), *values = NEW_UNSET(growth->arena, double, count);
    for (size_t i = 0; i < count; i++)
        negated[i] = -matrix_row(growth->x, i)[column];
    const uint32_t *rows = sort_order(scratch, negated, count);
    for (size_t i = 0; i < count; i++)
        values[i] = -negated[rows[i]];
    growth->columns[column] =
        (SortedColumn){column, count, COPY(growth->arena, uint32_t, rows, count), values};
}

static int by_name(const void *a, const void *b, void *names)
{
    const char *const *items = ((const Names *)names)->items;
    return strcmp(items[((const SortedColumn *)a)->column], items[((const SortedColumn *)b)->column]);
}

/* Friedman's equations 43 and 45. As in earth, interactions keep twice as far from the ends. */
static Spans spans_under(const Growth *growth, const Term *term, const double *values)
{
    double samples = 0;
    for (size_t i = 0; i < growth->x->rows; i++)
        samples += values[i] != 0;
    const MarsRules *rules = growth->rules;
    const double predictors = (double)growth->x->columns;
    const double between = -log2(-log1p(-RUN_CHANCE) / (predictors * samples)) / 2.5;
    const size_t end = rules->end_span ? rules->end_span : (size_t)(3 - log2(RUN_CHANCE / predictors));
    return (Spans){rules->min_span ? rules->min_span : (size_t)between, term->degree ? 2 * end : end};
}

static void add_term(Growth *growth, Term term, double *values)
{
    Arena *arena = growth->arena;
    const double *kept =
        term.degree < growth->rules->degree ? COPY(arena, double, values, growth->x->rows) : NULL;
    if (!basis_add(&growth->basis, values))
        return;
    PUSH(arena, &growth->terms, term);
    if (kept)
        PUSH(arena, &growth->parents,
             (Parent){term, kept, spans_under(growth, &term, kept),
                      NEW(arena, KnotSearch, growth->x->columns), 0});
}

static void add_product(Growth *growth, const Parent *parent, Hinge hinge)
{
    const size_t degree = parent->term.degree;
    Hinge *hinges = NEW(growth->arena, Hinge, degree + 1);
    for (size_t h = 0; h < degree; h++)
        hinges[h] = parent->term.hinges[h];
    hinges[degree] = hinge;
    const Matrix x = *growth->x;
    double *values = NEW_UNSET(growth->arena, double, x.rows);
    for (size_t i = 0; i < x.rows; i++)
        values[i] = parent->values[i] * hinge_at(hinge, matrix_row(&x, i)[hinge.column]);
    add_term(growth, (Term){.hinges = hinges, .degree = degree + 1}, values);
}

static void search_column(const Growth *growth, const Parent *parent, size_t index, Arena *scratch)
{
    const SortedColumn *column = &growth->columns[index];
    for (size_t h = 0; h < parent->term.degree; h++)
        if (parent->term.hinges[h].column == column->column)
            return;
    if (parent->cleared == 0)
        parent->searches[index] = knots_start(growth->arena, column, parent->values, parent->spans, scratch);
    knots_update(&parent->searches[index], growth->lanes, scratch);
}

/* Brings a parent's searches up to date with the model. */
static void search_under(const Growth *growth, Parent *parent)
{
    const Basis *basis = &growth->basis;
    while (parent->cleared < basis->count) {
        const size_t left = basis->count - parent->cleared, taken = fewer(left, DIRECTION_LANES);
        double *const *directions = basis->directions + parent->cleared;
        for (size_t i = 0; i < basis->samples; i++)
            growth->lanes[i] =
                parent->values[i] * (Lanes){directions[0][i], taken > 1 ? directions[1][i] : 0,
                                            taken > 2 ? directions[2][i] : 0, basis->residual[i]};
        visit_columns((Visit){growth, parent, .visit = search_column});
        parent->cleared += taken;
    }
}

/* Adds the best hinge or pair, if it gains more than that. Returns whether the model grew. */
static bool take_step(Growth *growth, double least_gain)
{
    const KnotSearch *best = NULL;
    Parent chosen = {0}; /* a copy, as the parents may move */
    for (size_t p = 0; p < growth->parents.count; p++) {
        Parent *parent = &growth->parents.items[p];
        search_under(growth, parent);
        for (size_t c = 0; c < growth->x->columns; c++)
            if (parent->searches[c].best.gain > (best ? best->best.gain * (1 + GAIN_MARGIN) : least_gain)) {
                best = &parent->searches[c];
                chosen = *parent;
            }
    }
    if (!best)
        return false;
    const size_t before = growth->terms.count;
    add_product(growth, &chosen, (Hinge){best->column->column, best->best.knot, true});
    if (best->best.paired)
        add_product(growth, &chosen, (Hinge){best->column->column, best->best.knot, false});
    return growth->terms.count > before;
}

/* With the intercept alone. The target is measured from its first value, so a constant one is exactly 0. */
static Growth growth_start(Arena *arena, const Examples *examples, const MarsRules *rules)
{
    const Matrix *x = &examples->x;
    double *roots = NEW_UNSET(arena, double, x->rows), *target = NEW_UNSET(arena, double, x->rows);
    for (size_t i = 0; i < x->rows; i++) {
        roots[i] = examples->weights ? sqrt(examples->weights[i]) : 1;
        target[i] = roots[i] * (examples->y[i] - examples->y[0]);
    }
    Growth growth = {arena,
                     x,
                     rules,
                     NEW(arena, SortedColumn, x->columns),
                     basis_start(arena, target, x->rows, 1 + 2 * rules->steps),
                     .lanes = NEW_UNSET(arena, Lanes, x->rows)};
    visit_columns((Visit){&growth, .visit = sort_column});
    Names names = examples->predictors;
    if (names.count == x->columns)
        qsort_r(growth.columns, x->columns, sizeof *growth.columns, by_name, &names);
    add_term(&growth, (Term){0}, roots);
    return growth;
}

/* The samples less the model's effective parameters. */
static double freedom(const Growth *growth, size_t terms)
{
    return (double)growth->x->rows - (double)terms - growth->rules->penalty * (double)(terms - 1) / 2;
}

/* The number of terms with the least generalised cross-validation error, and the smallest of equals. */
static size_t best_size(const Growth *growth, const double *squares)
{
    size_t best = 1;
    double least = INFINITY;
    for (size_t size = 1; size <= growth->terms.count && freedom(growth, size) > 0; size++) {
        const double error = fmax(squares[size - 1], NEGLIGIBLE * squares[0]) / pow(freedom(growth, size), 2);
        if (error < least) {
            best = size;
            least = error;
        }
    }
    return best;
}

Mars mars_fit(Arena *arena, const Examples *examples, const MarsRules *rules)
{
    Arena *scratch = arena_create();
    Growth growth = growth_start(scratch, examples, rules);
    const double least_gain = fmax(rules->threshold, NEGLIGIBLE) * growth.basis.squares;
    for (size_t step = 0; step < rules->steps; step++)
        if (freedom(&growth, growth.terms.count) <= 0 || !take_step(&growth, least_gain))
            break;

    const Subsets subsets = basis_subsets(scratch, &growth.basis);
    const size_t size = rules->prune ? best_size(&growth, subsets.squares) : growth.terms.count;
    const double *coefficients = matrix_row(&subsets.coefficients, size - 1);
    Term *terms = NEW(arena, Term, size);
    terms[0].coefficient = coefficients[0] + examples->y[0];
    size_t count = 1;
    for (size_t t = 1; t < growth.terms.count; t++) {
        const Term *term = &growth.terms.items[t];
        if (!isnan(coefficients[t]))
            terms[count++] =
                (Term){COPY(arena, Hinge, term->hinges, term->degree), term->degree, coefficients[t]};
    }
    arena_destroy(scratch);
    return (Mars){terms, count};
}
