/* What changed between two recipes or two runs, as text for a terminal. */
#pragma once

#include "engine/plan/plan.h"

/* Empty if nothing did. */
const char *diff_recipes(Arena *arena, const Plan *before, const Plan *now);
/* Likewise, of two results folders; NULL on failure. */
const char *diff_results(Arena *arena, const char *before, const char *now, double tolerance, Error *err);
