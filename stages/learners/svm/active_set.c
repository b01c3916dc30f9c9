/* An active-set method. The coefficients of a working set are solved for exactly while the rest stay put; one
 * that meets a bound on the way leaves the set, and those that break the conditions of optimality join it.
 *
 * The set's kernel matrix is factored with a constant added throughout, which changes nothing while the sum
 * of the coefficients is fixed, and with a tiny ridge. Where the matrix is singular, the step is then long
 * enough to reach a bound, so that case needs no code of its own. */
#include "stages/learners/svm/dual_state.h"
#include "stages/numerics/factor.h"

#include <string.h>

/* Updating all residuals costs many steps, so it is done once for this many samples that may join. */
enum { CANDIDATES = 32 };
static const double ridge = 1e-13;

typedef struct {
    uint32_t sample;
    double lowest, highest; /* the stretch in which the objective is smooth */
    double offset;          /* its slope there is the residual plus this */
} Member;

typedef struct {
    DualState *state;
    double constant;
    Factor factor;
    Member *members;
    double *slopes, *ones; /* solutions of R'x = b for the members' slopes, and for ones */
    double *work;
    bool *is_member;
    /* The residuals are those of the `priced` coefficients, which only the `moved` samples have left. */
    double *priced, *changes;
    uint32_t *moved;
    size_t moved_count;
    bool *has_moved;
    double level; /* the slope that all members share once they are solved for */
} WorkingSet;

static WorkingSet working_set_new(Arena *arena, DualState *state)
{
    const size_t count = state->count;
    const double *diagonal = kernel_cache_diagonal(state->dual->kernel);
    double trace = 0;
    for (size_t i = 0; i < count; i++)
        trace += diagonal[i];
    const Factor factor = factor_new(arena, count < ACTIVE_SET_LIMIT ? count : ACTIVE_SET_LIMIT);
    return (WorkingSet){.state = state,
                        .constant = trace > 0 ? trace / (double)count : 1,
                        .factor = factor,
                        .members = NEW(arena, Member, factor.capacity),
                        .slopes = NEW(arena, double, factor.capacity),
                        .ones = NEW(arena, double, factor.capacity),
                        .work = NEW(arena, double, factor.capacity),
                        .is_member = NEW(arena, bool, count),
                        .priced = COPY(arena, double, state->coefficients, count),
                        .changes = NEW(arena, double, count),
                        .moved = NEW(arena, uint32_t, count),
                        .has_moved = NEW(arena, bool, count)};
}

static void mark_moved(WorkingSet *set, uint32_t sample)
{
    if (!set->has_moved[sample])
        set->moved[set->moved_count++] = sample;
    set->has_moved[sample] = true;
}

/* Updates the residuals, and the members' slopes from them, which also undoes the ridge and any rounding. */
static void reprice(WorkingSet *set)
{
    DualState *state = set->state;
    for (size_t k = 0; k < set->moved_count; k++) {
        const uint32_t sample = set->moved[k];
        set->changes[k] = state->coefficients[sample] - set->priced[sample];
        set->priced[sample] = state->coefficients[sample];
        set->has_moved[sample] = false;
        dual_set(state, sample, state->coefficients[sample]);
    }
    dual_update_residuals(state, (Rows){set->moved, set->moved_count}, set->changes);
    set->moved_count = 0;
    for (size_t k = 0; k < set->factor.size; k++) {
        const Member *member = &set->members[k];
        mark_moved(set, member->sample);
        set->slopes[k] = state->residuals[member->sample] + member->offset;
    }
    factor_solve_transposed(&set->factor, set->slopes);
}

static bool is_solved(const DualState *state)
{
    double top = -INFINITY, bottom = INFINITY;
    for (size_t i = 0; i < state->count; i++) {
        const double up = state->residuals[i] + state->rise[i], down = state->residuals[i] + state->fall[i];
        top = up > top ? up : top;
        bottom = down < bottom ? down : bottom;
    }
    return top - bottom <= state->dual->tolerance;
}

/* By how much a sample with that residual breaks the conditions of optimality. */
static double violation(const WorkingSet *set, size_t sample, double residual)
{
    const double up = residual + set->state->rise[sample] - set->level;
    const double down = set->level - (residual + set->state->fall[sample]);
    return (up > down ? up : down) - set->state->dual->tolerance / 4;
}

/* The worst offenders outside the set, worst first. */
static size_t choose_candidates(const WorkingSet *set, uint32_t *candidates)
{
    double scores[CANDIDATES];
    size_t count = 0;
    for (uint32_t i = 0; i < set->state->count; i++) {
        const double score = violation(set, i, set->state->residuals[i]);
        if (score <= (count < CANDIDATES ? 0 : scores[count - 1]) || set->is_member[i])
            continue;
        count += count < CANDIDATES;
        size_t place = count - 1;
        for (; place > 0 && scores[place - 1] < score; place--) {
            scores[place] = scores[place - 1];
            candidates[place] = candidates[place - 1];
        }
        scores[place] = score;
        candidates[place] = i;
    }
    return count;
}

static double current_residual(const WorkingSet *set, size_t sample)
{
    const double *row = kernel_cache_row(set->state->dual->kernel, sample);
    double residual = set->state->residuals[sample];
    for (size_t k = 0; k < set->moved_count; k++) {
        const size_t other = set->moved[k];
        residual -= row[other] * (set->state->coefficients[other] - set->priced[other]);
    }
    return residual;
}

static void join(WorkingSet *set, uint32_t sample, double residual)
{
    const DualState *state = set->state;
    const double value = state->coefficients[sample];
    const bool is_free = dual_is_free(state, sample);
    const bool rises = is_free || residual + state->rise[sample] > set->level, falls = is_free || !rises;
    const Member member = {sample, falls ? dual_floor(state, sample) : value,
                           rises ? dual_ceiling(state, sample) : value,
                           rises ? state->rise[sample] : state->fall[sample]};

    const double *row = kernel_cache_row(state->dual->kernel, sample), corner = row[sample] + set->constant;
    const size_t last = set->factor.size;
    for (size_t k = 0; k < last; k++)
        set->work[k] = row[set->members[k].sample] + set->constant;
    factor_append(&set->factor, set->work, corner * (1 + ridge), corner * ridge);
    const double reciprocal = set->factor.reciprocals[last];
    set->slopes[last] =
        (residual + member.offset - factor_dot(&set->factor, set->work, set->slopes)) * reciprocal;
    set->ones[last] = (1 - factor_dot(&set->factor, set->work, set->ones)) * reciprocal;
    set->members[last] = member;
    set->is_member[sample] = true;
    mark_moved(set, sample);
}

static void leave(WorkingSet *set, size_t position, double value)
{
    const uint32_t sample = set->members[position].sample;
    dual_set(set->state, sample, value);
    set->is_member[sample] = false;
    factor_remove(&set->factor, position, set->slopes, set->ones);
    memmove(set->members + position, set->members + position + 1,
            (set->factor.size - position) * sizeof *set->members);
    set->work[set->factor.size] = 0;
}

/* Moves the members towards their joint optimum. Returns false if one met a bound first, and so left. */
static bool advance(WorkingSet *set)
{
    const size_t size = set->factor.size;
    double *direction = set->work, *coefficients = set->state->coefficients;
    set->level =
        factor_dot(&set->factor, set->ones, set->slopes) / factor_dot(&set->factor, set->ones, set->ones);
    if (size == 1)
        return true; /* the sum is fixed */
    for (size_t k = 0; k < size; k++)
        direction[k] = set->slopes[k] - set->level * set->ones[k];
    factor_solve(&set->factor, direction);

    double step = 1;
    size_t blocker = NOT_FOUND;
    for (size_t k = 0; k < size; k++) {
        const Member *member = &set->members[k];
        const double value = coefficients[member->sample], reached = value + step * direction[k];
        if (reached > member->highest || reached < member->lowest) {
            step = fmax(0, ((direction[k] > 0 ? member->highest : member->lowest) - value) / direction[k]);
            blocker = k;
        }
    }
    for (size_t k = 0; k < size; k++) {
        const Member *member = &set->members[k];
        const double reached = coefficients[member->sample] + step * direction[k];
        const double capped = reached > member->highest ? member->highest : reached;
        coefficients[member->sample] = capped < member->lowest ? member->lowest : capped;
        set->slopes[k] -= step * (set->slopes[k] - set->level * set->ones[k]);
    }
    if (blocker == NOT_FOUND)
        return true;
    const Member *member = &set->members[blocker];
    leave(set, blocker, direction[blocker] > 0 ? member->highest : member->lowest);
    return false;
}

static void settle(WorkingSet *set)
{
    while (set->factor.size > 0 && !advance(set))
        continue;
}

/* Returns false if the set is full. */
static bool admit_candidates(WorkingSet *set)
{
    uint32_t candidates[CANDIDATES];
    const size_t count = choose_candidates(set, candidates);
    for (size_t k = 0; k < count; k++) {
        const double residual = current_residual(set, candidates[k]);
        if (violation(set, candidates[k], residual) <= 0)
            continue;
        if (set->factor.size == ACTIVE_SET_LIMIT)
            return false;
        join(set, candidates[k], residual);
        settle(set);
    }
    return true;
}

bool active_set_improve(DualState *state)
{
    Arena *arena = arena_create();
    WorkingSet set = working_set_new(arena, state);
    const size_t most_rounds = 100 + 4 * state->count;
    bool solved = false, has_room = true;
    for (size_t round = 0; round < most_rounds && has_room && !solved; round++) {
        settle(&set);
        has_room = admit_candidates(&set);
        reprice(&set);
        solved = is_solved(state);
    }
    arena_destroy(arena);
    return solved;
}
