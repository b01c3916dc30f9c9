/* Calling a stage's function for one task: the engine's side of stage.h. */
#pragma once

#include "engine/run/run.h"

/* Stores the outputs, and fills `record` with their hashes and with notes in the run's arena. */
bool task_call(const Run *run, size_t task, const HashedFile *files, const Overview *overview, Record *record,
               Error *err);
