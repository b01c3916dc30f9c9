/* What the finished tasks of a run made. */
#pragma once

#include "engine/run/run.h"

/* Keys and stages see axes by name, so that the recipe's order does not matter; people see them as written.
 */
typedef enum { AXES_BY_NAME, AXES_AS_WRITTEN } AxisOrder;

/* The finished tasks of a stage. `tasks`, if not NULL, receives which they are. */
Members run_stage_members(Arena *arena, const Run *run, const Stage *stage, AxisOrder order,
                          const uint32_t **tasks);
/* The tasks behind one input. */
Members run_input_members(Arena *arena, const Run *run, const Task *task, size_t slot);

/* A table of all the stage's finished tasks, by a name from stage_find_table(). */
bool run_table(Arena *arena, const Run *run, const Stage *stage, const char *name, Table *out, Error *err);
/* The notes and errors of the stage's tasks, with names filled in. */
StageOverview run_stage_overview(Arena *arena, const Run *run, const Stage *stage);
/* Of the notes of stages that are part of another, keeps only the warnings that no other stage has given. */
void overviews_drop_echoes(Arena *arena, StageOverview *stages, size_t count);
/* Each file that a task read: stage, file, sha256, url, credit. */
Table run_sources(Arena *arena, const Run *run);
/* For the stage that gathers all, once the others have finished. */
const Overview *run_overview(Arena *arena, const Run *run);
