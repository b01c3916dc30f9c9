/* Biomization itself: a scheme laid over the taxa of some samples, and the affinities that it gives them. */
#pragma once

#include "stages/learners/biomization/scheme.h"
#include "stages/numerics/matrix.h"

typedef struct {
    Names biomes;
    Matrix holds;        /* the samples' taxa by biomes: 1 or 0 */
    const size_t *sizes; /* each biome's taxa in the scheme, whether the samples have them or not */
    const double *weights, *thresholds; /* for each of the samples' taxa */
    double to_percent;                  /* what their values are multiplied by */
} Biomizer;

/* The scheme must have no files left. Whatever does not match is noted. `whole` is 100 or 1. */
bool biomizer_new(Arena *arena, const Scheme *scheme, Names taxa, double whole, Notes *notes, Biomizer *out,
                  Error *err);
/* One sample's affinity for each biome. */
void biomizer_affinities(const Biomizer *biomizer, const double *sample, double *affinities);
/* The biome that those affinities favour, leaving out `except`; NOT_FOUND if none has any. */
size_t biomizer_best(const Biomizer *biomizer, const double *affinities, size_t except);

void biomizer_save(const Biomizer *biomizer, Writer *to);
const Biomizer *biomizer_load(Reader *from);
