#include "stages/learners/mars/knots.h"

/* A vector that keeps less of its square when cleared counts as in the model: the rest may be rounding. */
static const double LEAST_REST = 1e-9;

/* The value of the parent's nth lowest sample, or the highest of all if it has too few. */
static double nth_lowest(const SortedColumn *column, const double *parent, size_t n)
{
    size_t i = column->count;
    for (size_t seen = 0; i > 0 && seen < n;)
        seen += parent[column->rows[--i]] != 0;
    return column->values[i];
}

KnotSearch knots_start(Arena *arena, const SortedColumn *column, const double *parent, Spans spans,
                       Arena *scratch)
{
    const double least = nth_lowest(column, parent, 1), too_low = nth_lowest(column, parent, spans.end);
    Knot *knots = NEW_UNSET(scratch, Knot, column->count / spans.between + 2);
    /* Over the samples above `at`: the sums of p^2, p^2 (x - at) and p^2 (x - at)^2. */
    double mass = 0, moment = 0, square = 0, at = column->values[0];
    size_t count = 0, above = 0, next = spans.end;
    for (size_t i = 0; at > least; i++) {
        const double p = parent[column->rows[i]], gap = at - column->values[i];
        if (p == 0)
            continue;
        square += gap * (2 * moment + gap * mass);
        moment += gap * mass;
        mass += p * p;
        at = column->values[i];
        if (gap > 0 && (at == least ? above > 0 : above >= next && at > too_low)) {
            knots[count++] = (Knot){i, square, square, square + (at - least) * moment};
            next = above + spans.between;
        }
        above++;
    }
    return (KnotSearch){column, COPY(arena, Knot, knots, count), count, .best = {0}};
}

/* Each knot's c times each of the vectors in the lanes. */
ALWAYS_INLINE void sweep(const KnotSearch *search, const Lanes *samples, Lanes *restrict products)
{
    const uint32_t *rows = search->column->rows;
    const double *values = search->column->values;
    Lanes sum = {0}, product = {0};
    for (size_t k = 0, i = 0; k < search->count; k++) {
        for (const size_t end = search->knots[k].position; i < end; i++) {
            sum += samples[rows[i]];
            product += (values[i] - values[i + 1]) * sum;
        }
        products[k] = product;
    }
}

ALWAYS_INLINE double over_directions(const Lanes *a, const Lanes *b)
{
    const Lanes product = *a * *b;
    return product[0] + product[1] + product[2];
}

VECTORIZED void knots_update(KnotSearch *search, const Lanes *samples, Arena *scratch)
{
    if (search->count == 0)
        return;
    Lanes *products = NEW_UNSET(scratch, Lanes, search->count);
    sweep(search, samples, products);

    Knot *line = &search->knots[search->count - 1];
    const Lanes of_line = products[search->count - 1];
    line->rest -= over_directions(&of_line, &of_line);
    const bool line_is_new = line->rest > LEAST_REST * line->square;
    const double inverse = line_is_new ? 1 / line->rest : 0;
    const double line_gain = of_line[RESIDUAL_LANE] * inverse * of_line[RESIDUAL_LANE];

    const Knot *best = line;
    double best_gain = line_gain, bar = line_gain * GAIN_MARGIN; /* for the gain beyond the line's */
    for (size_t k = 0; k + 1 < search->count; k++) {
        Knot *knot = &search->knots[k];
        knot->rest -= over_directions(&products[k], &products[k]);
        knot->cross -= over_directions(&products[k], &of_line);
        const double slope = knot->cross * inverse, rest = knot->rest - slope * knot->cross;
        const double along = products[k][RESIDUAL_LANE] - slope * of_line[RESIDUAL_LANE];
        if (along * along > bar * rest && rest > LEAST_REST * (knot->square + slope * slope * line->square)) {
            best = knot;
            best_gain = line_gain + along * along / rest;
            bar = along * along / rest + best_gain * GAIN_MARGIN;
        }
    }
    search->best = (Offer){best_gain, search->column->values[best->position], line_is_new && best != line};
}
