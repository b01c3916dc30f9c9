/* Progress on standard error: one changing line with an estimate on a terminal, and otherwise a plain line
 * for each task that runs. Threads may share it. */
#pragma once

#include "engine/run/run.h"

typedef struct Progress Progress;

Progress *progress_create(Arena *arena, const Run *run);
/* A task is about to be made. */
void progress_begin(Progress *progress, size_t task);
/* Any task has reached its final state. */
void progress_end(Progress *progress, size_t task);
/* Redraws a terminal's line. */
void progress_tick(Progress *progress);
/* Clears that line, and returns the number of tasks that are safely finished. */
size_t progress_close(Progress *progress);
