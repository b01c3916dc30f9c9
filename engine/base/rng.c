#include "engine/base/rng.h"

#include <math.h>

static uint64_t scramble(uint64_t value)
{
    return rng_next(&(Rng){value});
}

Rng rng_seeded(uint64_t seed)
{
    return (Rng){scramble(seed)};
}

Rng rng_derive(Rng parent, uint64_t index)
{
    /* The two are scrambled differently, so that the paths (a, b) and (b, a) part ways. */
    return (Rng){scramble(scramble(parent.state ^ 0x5851f42d4c957f2d) + scramble(index))};
}

Rng rng_derive_named(Rng parent, const char *name)
{
    do
        parent = rng_derive(parent, ~(uint64_t)(unsigned char)*name);
    while (*name++);
    return parent;
}

double rng_normal(Rng *rng)
{
    /* Box and Muller's transform; 1 - u is never 0. */
    const double radius = sqrt(-2 * log(1 - rng_uniform(rng)));
    return radius * cos(2 * M_PI * rng_uniform(rng));
}

void rng_shuffle(Rng *rng, uint32_t *items, size_t count)
{
    for (size_t left = count; left > 1; left--) {
        const size_t pick = rng_below(rng, left);
        const uint32_t item = items[pick];
        items[pick] = items[left - 1];
        items[left - 1] = item;
    }
}
