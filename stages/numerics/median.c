#include "stages/numerics/median.h"

#include "engine/base/compiler.h"
#include "engine/base/rng.h"
#include "stages/numerics/extremes.h"

#include <stdbool.h>
#include <string.h>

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

/* The median of `total` values, of which these are the middle ones, with `lesser` others below them. */
static double median_among(double *values, size_t count, size_t lesser, size_t total)
{
    const size_t middle = total / 2 - lesser;
    select_rank(values, count, middle);
    if (total % 2)
        return values[middle];
    double below = values[0];
    for (size_t i = 1; i < middle; i++)
        below = values[i] > below ? values[i] : below;
    return (below + values[middle]) / 2;
}

double median_in_place(double *values, size_t count)
{
    return median_among(values, count, 0, count);
}

VECTORIZED double median_near(const double *values, size_t count, double low, double high, double *work)
{
    enum { GROUP = 64 };
    size_t lesser = 0, kept = 0;
    for (size_t first = 0; first < count; first += GROUP) {
        const size_t size = fewer(count - first, GROUP);
        uint64_t between = 0;
        for (size_t i = 0; i < size; i++) {
            lesser += values[first + i] < low;
            between |= (uint64_t)((values[first + i] >= low) & (values[first + i] <= high)) << i;
        }
        for (; between; between &= between - 1)
            work[kept++] = values[first + (size_t)__builtin_ctzll(between)];
    }
    if (lesser <= (count - 1) / 2 && lesser + kept > count / 2)
        return median_among(work, kept, lesser, count);
    return median_in_place(memcpy(work, values, count * sizeof *work), count);
}
