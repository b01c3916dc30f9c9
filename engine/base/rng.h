/* Random streams (SplitMix64; Steele, Lea & Flood 2014). A stream is a plain value. Give each repeat, fold or
 * tree its own with rng_derive(), never each thread: results must not depend on how many run at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Rng;

Rng rng_seeded(uint64_t seed);
/* The stream for one step down an index path. The parent is not advanced. */
Rng rng_derive(Rng parent, uint64_t index);
Rng rng_derive_named(Rng parent, const char *name);

static inline uint64_t rng_next(Rng *rng)
{
    uint64_t z = rng->state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

/* In [0, 1). */
static inline double rng_uniform(Rng *rng)
{
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}

/* In [0, limit). The bias, at most limit / 2^64, is beyond measuring. */
static inline size_t rng_below(Rng *rng, size_t limit)
{
    return (size_t)(__extension__((unsigned __int128)rng_next(rng) * limit) >> 64);
}

double rng_normal(Rng *rng);
void rng_shuffle(Rng *rng, uint32_t *items, size_t count);
