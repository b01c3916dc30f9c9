#include "stages/learners/maxent/sites.h"

#include <stdlib.h>

typedef struct {
    const double *values;
    size_t count, site;
} Environment;

static int compare_values(const void *first, const void *second)
{
    const Environment *a = first, *b = second;
    for (size_t j = 0; j < a->count; j++)
        if (a->values[j] != b->values[j])
            return a->values[j] < b->values[j] ? -1 : 1;
    return 0;
}

/* For each presence, whether some sample of the background has the same values. */
static const bool *find_in_background(Arena *arena, const Matrix *x, size_t presences)
{
    Environment *sorted = NEW(arena, Environment, presences);
    for (size_t i = 0; i < presences; i++)
        sorted[i] = (Environment){matrix_row(x, i), x->columns, i};
    qsort(sorted, presences, sizeof *sorted, compare_values);
    size_t distinct = 0, *twins = NEW(arena, size_t, presences); /* one stands for all that are alike */
    for (size_t i = 0; i < presences; i++) {
        if (distinct == 0 || compare_values(&sorted[distinct - 1], &sorted[i]) != 0)
            sorted[distinct++] = sorted[i];
        twins[sorted[i].site] = sorted[distinct - 1].site;
    }
    bool *found = NEW(arena, bool, presences);
    for (size_t i = presences; i < x->rows; i++) {
        const Environment *same = bsearch(&(Environment){matrix_row(x, i), x->columns, i}, sorted, distinct,
                                          sizeof *sorted, compare_values);
        if (same)
            found[same->site] = true;
    }
    for (size_t i = 0; i < presences; i++)
        found[i] = found[twins[i]];
    return found;
}

static void find_ranges(Arena *arena, const Matrix *x, Sites *sites)
{
    double *lows = COPY(arena, double, x->values, x->columns);
    double *highs = COPY(arena, double, x->values, x->columns);
    for (size_t i = 1; i < x->rows; i++)
        for (size_t j = 0; j < x->columns; j++) {
            const double value = matrix_row(x, i)[j];
            lows[j] = value < lows[j] ? value : lows[j];
            highs[j] = value > highs[j] ? value : highs[j];
        }
    sites->lows = lows;
    sites->highs = highs;
}

Sites sites_from(Arena *arena, const Examples *examples)
{
    const size_t count = examples->x.rows;
    double *present = NEW(arena, double, count), *background = NEW(arena, double, count);
    Sites sites = {.present = present, .background = background};
    for (size_t i = 0; i < count; i++)
        sites.presences += examples->y[i] > 0;

    /* Presences and background are each a distribution of their own, so there is nothing to balance. */
    const double *weights = examples->balanced ? NULL : examples->weights;
    uint32_t *order = NEW(arena, uint32_t, count);
    size_t next_presence = 0, next_background = sites.presences;
    for (uint32_t i = 0; i < count; i++) {
        const size_t site = examples->y[i] > 0 ? next_presence++ : next_background++;
        order[site] = i;
        (examples->y[i] > 0 ? present : background)[site] = weights ? weights[i] : 1;
        sites.present_total += present[site];
    }
    const Matrix x = matrix_take_rows(arena, &examples->x, order, count);
    const bool *found = find_in_background(arena, &x, sites.presences);
    for (size_t i = 0; i < sites.presences; i++)
        background[i] = found[i] ? 0 : present[i];
    find_ranges(arena, &x, &sites);
    sites.layers = matrix_transposed(arena, &x);
    return sites;
}
