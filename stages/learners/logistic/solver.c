#include "stages/learners/logistic/solver.h"

#include "stages/learners/classes.h"
#include "stages/learners/logistic/loss.h"
#include "stages/learners/logistic/memory.h"

#include <string.h>

/* It has converged when a step changes no sample's score by more than this. Far less is left after it. */
static const double LEAST_CHANGE = 1e-4;
/* A step that changes no score by more than this cannot raise the loss, for the curvature can grow by no more
 * than exp(2 x this) along it (Bach 2010). */
static const double SAFE_CHANGE = 0.75;
/* Derivatives from some of the samples can miss a few whose predictors are huge, and the steps then crawl. */
enum { MOST_HASTY_STEPS = 40 };

struct LogisticSolver {
    LogisticForm form;
    size_t classes;
    Rows present; /* the classes that have samples */
    Targets targets;
    Hessian hessian;
    Memory memory;
    bool warm;                                               /* the coefficients are a solution */
    bool prepared;                                           /* the preconditioner has been made */
    Matrix scores, residuals, step_scores, direction_scores; /* a row for each sample */
    Matrix coefficients, step, remainder, preconditioned, direction, bent; /* and for each term */
};

static size_t size_of(const Matrix *matrix)
{
    return matrix->rows * matrix->columns;
}

static void clear(const Matrix *matrix)
{
    memset(matrix->values, 0, size_of(matrix) * sizeof(double));
}

static double dot(const Matrix *a, const Matrix *b)
{
    return vector_dot(a->values, b->values, size_of(a));
}

static void add(const Matrix *to, double scale, const Matrix *from)
{
    vector_add(to->values, scale, from->values, size_of(to));
}

/* Against the rest, it is each class and its rest that are balanced. */
static void assign_samples(Arena *arena, LogisticSolver *solver, const Examples *examples,
                           const double *totals)
{
    const size_t scores = solver->hessian.scores;
    const uint32_t *class_of = solver->present.items + solver->present.count - scores;
    const double *factors = class_balance(arena, totals, solver->classes);
    const bool multinomial = solver->hessian.multinomial, balanced = solver->form.balanced;
    const Matrix weights = matrix_zeroed(arena, examples->x.rows, multinomial ? 1 : solver->scores.columns);
    uint32_t *own = NEW_UNSET(arena, uint32_t, multinomial ? examples->x.rows : 0);
    const size_t *score_of = rows_positions(arena, solver->present, solver->classes);
    double total = 0;
    for (size_t c = 0; c < solver->classes; c++)
        total += totals[c];
    for (size_t i = 0; i < examples->x.rows; i++) {
        const size_t y = (size_t)examples->y[i];
        const double weight = examples_weight(examples, i);
        if (multinomial) {
            own[i] = (uint32_t)score_of[y];
            weights.values[i] = balanced ? weight * factors[y] : weight;
            continue;
        }
        for (size_t s = 0; s < scores; s++) {
            const double side = class_of[s] == y ? totals[y] : total - totals[class_of[s]];
            matrix_row(&weights, i)[s] =
                (1 - 2 * (class_of[s] == y)) * (balanced ? weight * total / 2 / side : weight);
        }
    }
    solver->targets = (Targets){weights, own};
}

/* Using them must cost less than a product, and a few are of no help. */
static size_t directions_to_keep(const Hessian *hessian)
{
    enum { FEWEST = 20, MOST = 64, COST = 16 /* of one, for each term */ };
    const size_t affordable = (size_t)hessian->product_cost / hessian->terms / COST;
    return affordable < FEWEST ? 0 : affordable < MOST ? affordable : MOST;
}

LogisticSolver *logistic_start(Arena *arena, const Examples *examples, LogisticForm form)
{
    const double *totals = class_totals(arena, examples, examples->weights, NULL);
    LogisticSolver *solver = NEW(arena, LogisticSolver, 1);
    *solver =
        (LogisticSolver){form, examples->classes.count, .present = examples_classes_seen(arena, examples)};
    const bool several = solver->present.count > 2;
    solver->hessian = hessian_new(arena, &examples->x, form.intercept, several && !form.one_against_rest,
                                  several ? solver->present.count : 1);

    const size_t width = solver->hessian.diagonal.columns;
    Matrix *const of_samples[] = {&solver->scores, &solver->residuals, &solver->step_scores,
                                  &solver->direction_scores};
    for (size_t i = 0; i < COUNT_OF(of_samples); i++)
        *of_samples[i] = matrix_unset(arena, examples->x.rows, width);
    Matrix *const of_columns[] = {&solver->coefficients,   &solver->step,      &solver->remainder,
                                  &solver->preconditioned, &solver->direction, &solver->bent};
    for (size_t i = 0; i < COUNT_OF(of_columns); i++)
        *of_columns[i] = matrix_zeroed(arena, solver->hessian.terms, width);
    solver->memory = memory_new(arena, directions_to_keep(&solver->hessian), size_of(&solver->step));
    assign_samples(arena, solver, examples, totals);
    return solver;
}

void logistic_lead(LogisticSolver *solver)
{
    if (!solver->warm || !solver->hessian.whole)
        return;
    solver->hessian.products = INFINITY;
    hessian_refresh(&solver->hessian);
}

void logistic_follow(LogisticSolver *solver, const LogisticSolver *other)
{
    if (other->warm && solver->present.count == other->present.count &&
        memcmp(solver->present.items, other->present.items, solver->present.count * sizeof(uint32_t)) == 0) {
        memcpy(solver->coefficients.values, other->coefficients.values,
               size_of(&other->coefficients) * sizeof(double));
        solver->warm = true;
        solver->prepared = hessian_follow(&solver->hessian, &other->hessian);
        memory_follow(&solver->memory, &other->memory);
    }
}

/* The penalised loss at that share of the step. */
static double loss_at(const LogisticSolver *solver, double share)
{
    double squares = 0;
    for (size_t i = 0; i < solver->hessian.x.columns * solver->step.columns; i++)
        squares += pow(solver->coefficients.values[i] + share * solver->step.values[i], 2);
    return solver->hessian.ridge / 2 * squares +
           loss_of_scores(&solver->hessian, &solver->targets, &solver->scores, share, &solver->step_scores);
}

static double largest_size(const Matrix *matrix)
{
    return vector_largest_size(matrix->values, size_of(matrix));
}

static void precondition(const LogisticSolver *solver)
{
    double *values = solver->preconditioned.values;
    memcpy(values, solver->remainder.values, size_of(&solver->remainder) * sizeof(double));
    memory_take_out(&solver->memory, values);
    hessian_precondition(&solver->hessian, &solver->preconditioned);
    memory_put_back(&solver->memory, values);
}

/* Solves H step = -gradient until the remainder has shrunk to that share. Returns whether it did. After
 * `enough_turns` it goes on only with a step that may be the last. */
static bool find_step(LogisticSolver *solver, double share, size_t enough_turns)
{
    Hessian *hessian = &solver->hessian;
    hessian_gradient(hessian, &solver->residuals, &solver->coefficients, &solver->remainder);
    clear(&solver->step);
    clear(&solver->step_scores);
    memory_settle(&solver->memory);
    double size = 0, first_size = 0, gain = 0;
    for (size_t turn = 0; turn < 50 + 2 * hessian->x.columns; turn++) {
        precondition(solver);
        const double before = size;
        size = dot(&solver->remainder, &solver->preconditioned);
        /* The first size alone would mislead where the preconditioner exaggerates some direction. */
        if (size <= share * share * fmin(first_size, gain))
            return true;
        if (turn == 0)
            first_size = size;
        else
            add(&solver->preconditioned, size / before, &solver->direction);
        memcpy(solver->direction.values, solver->preconditioned.values,
               size_of(&solver->direction) * sizeof(double));
        hessian_multiply(hessian, &solver->direction, &solver->direction_scores, &solver->bent);
        const double curvature = dot(&solver->direction, &solver->bent), length = size / curvature;
        if (!(length > 0 && length < INFINITY))
            return false;
        memory_add(&solver->memory, solver->direction.values, solver->bent.values, curvature);
        gain += length * size;
        add(&solver->step, -length, &solver->direction);
        add(&solver->step_scores, -length, &solver->direction_scores);
        add(&solver->remainder, -length, &solver->bent);
        if (turn + 1 >= enough_turns && largest_size(&solver->step_scores) >= LEAST_CHANGE)
            return false;
    }
    return false;
}

/* Halves a step until it lowers the loss. `loss` is updated, and is NAN while it is not known. */
static double share_to_take(const LogisticSolver *solver, double change, double *loss)
{
    const double before = change > SAFE_CHANGE && isnan(*loss) ? loss_at(solver, 0) : *loss;
    double share = 1;
    for (; share * change > SAFE_CHANGE; share /= 2) {
        *loss = loss_at(solver, share);
        if (*loss < before)
            return share;
    }
    *loss = NAN;
    return share;
}

static bool descend(LogisticSolver *solver, size_t most_steps)
{
    hessian_scores(&solver->hessian, &solver->coefficients, &solver->scores);
    double change = INFINITY, loss = NAN;
    for (size_t steps = 0; steps < most_steps; steps++) {
        loss_differentiate(&solver->hessian, &solver->targets, &solver->scores, &solver->residuals);
        solver->hessian.thorough = steps >= MOST_HASTY_STEPS;
        if (solver->prepared)
            hessian_refresh(&solver->hessian);
        else
            hessian_restart(&solver->hessian);
        solver->prepared = true;
        /* Accuracy is wasted while the quadratic model is still poor. But under a mere diagonal, a rough step
         * may be small only because it has missed the flat directions. */
        const bool careful = change < LEAST_CHANGE;
        /* Few turns to a step keep the curvature fresh, and the memory carries on what each has learnt. */
        const bool brief = solver->hessian.whole && solver->memory.most > 0;
        const size_t turns = brief ? 4 + steps / 8 : SIZE_MAX;
        const bool found = find_step(solver, careful ? 1e-4 : change > 0.1 ? 0.2 : 0.03, turns);

        change = largest_size(&solver->step_scores);
        if (!isfinite(change))
            return false;
        const double share = share_to_take(solver, change, &loss);
        add(&solver->coefficients, share, &solver->step);
        add(&solver->scores, share, &solver->step_scores);
        if (found && change < LEAST_CHANGE && (careful || solver->hessian.whole))
            return true;
    }
    return false;
}

bool logistic_solve(LogisticSolver *solver, double cost, size_t most_steps)
{
    if (solver->present.count < 2)
        return true;
    solver->hessian.ridge = 1 / cost;
    if (solver->warm && descend(solver, most_steps))
        return true;
    clear(&solver->coefficients);
    solver->prepared = false;
    memory_clear(&solver->memory);
    return solver->warm = descend(solver, most_steps);
}

const LinearModel *logistic_model(Arena *arena, const LogisticSolver *solver)
{
    const Hessian *hessian = &solver->hessian;
    LinearModel *model = linear_new(arena, solver->classes, hessian->x.columns);
    model->one_against_rest = hessian->scores > 1 && !hessian->multinomial;
    model->intercepts[solver->present.items[0]] = 0;
    for (size_t s = 0; s < hessian->scores; s++) {
        const size_t c = solver->present.items[solver->present.count - hessian->scores + s];
        for (size_t j = 0; j < hessian->x.columns; j++)
            matrix_row(&model->slopes, c)[j] = matrix_row(&solver->coefficients, j)[s];
        model->intercepts[c] =
            solver->form.intercept ? matrix_row(&solver->coefficients, hessian->x.columns)[s] : 0;
    }
    return model;
}
