/* The steps of plan_recipe(), in order. */
#pragma once

#include "engine/plan/plan.h"

typedef VECTOR(Stage *) Stages;

/* Reads each stage's settings and finds its inputs. The stages come by name. */
Stages stages_read(Arena *arena, const Catalog *catalog, const Recipe *recipe, Problems *problems);
/* Puts them in the plan in order, and works out the axes of each. */
void stages_order(Arena *arena, const Catalog *catalog, Stages stages, Plan *plan, Problems *problems);
/* Needs a plan without problems. */
void tasks_unfold(Arena *arena, Plan *plan, Problems *problems);
