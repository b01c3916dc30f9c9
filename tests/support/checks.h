/* Running a check on a simulated world, whose truth is known. */
#pragma once

#include "tests/support/project.h"

#define WAPLS_OF_GRADIENT "data: modern, target: gradient1, learner: {type: wapls, components: 2}"

/* `stages` follow a simulated `modern` set, its `core`, and a model `fit`. `world` and `model` are settings.
 */
Project project_simulated(Arena *arena, const char *world, const char *model, const char *stages);

/* The row of that name in the verdict of the stage `check`, which must have that status. */
Table assert_verdict(const Project *project, const char *check, const char *status);
/* The share of that stage's tasks in which a row, or with NULL any row, warns or fails. */
double share_firing(const Project *project, const char *stage, const char *check, size_t tasks);
