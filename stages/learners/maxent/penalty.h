/* Maxent's default regularisation: how far a feature's fitted mean may be from its mean over the presences.
 */
#pragma once

#include "stages/learners/maxent/feature.h"
#include "stages/learners/maxent/sites.h"

/* Gives each feature's mean over the presences, and that allowance. */
void penalties_find(Arena *arena, const Sites *sites, const Feature *features, size_t count, double *means,
                    double *allowances);
