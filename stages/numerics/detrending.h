/* Hill's detrending by segments: keeping sample scores free of any trend along earlier axes. */
#pragma once

#include "stages/numerics/correspondence.h"

typedef struct Trends Trends;

Trends *trends_new(Arena *arena, const Abundances *abundances, size_t segments, size_t most_axes);
/* `places` gives each sample's segment, and is borrowed. */
void trends_add_axis(Arena *arena, Trends *trends, const uint8_t *places);
/* A round of averaging that is detrended along the axes added by then. For one thread. */
Round trends_round(const Trends *trends);
