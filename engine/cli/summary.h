/* What a run has to say at its end, on standard error. */
#pragma once

#include "engine/run/run.h"

/* Warnings, also of cached tasks, and then errors. One that many tasks share is given once. */
void summarise_tasks(const Run *run);
/* Returns whether none failed. */
bool summarise_expectations(const Table *expectations);
