#include "stages/numerics/median.h"

#include "engine/base/rng.h"

#include <stdbool.h>

/* Moves to the front the values below the pivot, or with `inclusive` those not above it, and counts them.
 * There is no branch, because the processor could not guess it. */
static size_t partition(double *values, size_t count, double pivot, bool inclusive)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += inclusive ? value <= pivot : value < pivot;
    }
    return front;
}

/* Puts at `rank` the value that sorting would, with none larger before it. */
static void select_rank(double *values, size_t count, size_t rank)
{
    Rng rng =
        rng_seeded(count); /* so that no order of the values is slow; the result does not depend on it */
    while (count > 1) {
        const double pivot = values[rng_below(&rng, count)];
        size_t front = partition(values, count, pivot, false);
        if (rank < front) {
            count = front;
            continue;
        }
        if (front == 0) {
            front = partition(values, count, pivot, true);
            if (rank < front)
                return;
        }
        values += front;
        count -= front;
        rank -= front;
    }
}

double median_in_place(double *values, size_t count)
{
    const size_t middle = count / 2;
    select_rank(values, count, middle);
    if (count % 2)
        return values[middle];
    double below = values[0];
    for (size_t i = 1; i < middle; i++)
        below = values[i] > below ? values[i] : below;
    return (below + values[middle]) / 2;
}
