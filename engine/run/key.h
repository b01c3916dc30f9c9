/* A task's key is the hash of a list of ingredients. `varve plan` explains a stale task by comparing that
 * same list with the last one, so the explanation cannot drift from the decision. */
#pragma once

#include "engine/run/run.h"

/* Needs the task's `source_hashes` and its inputs' results; `overview` only if it gathers all. */
Bytes key_ingredients(Arena *arena, const Run *run, size_t task, const Overview *overview);
/* "min_peak 3 -> 5, input fit changed". Only what `now` holds is compared. */
const char *key_explain(Arena *arena, const Setup *setup, Bytes before, Bytes now);
/* The ingredients that are known before any input is, to explain a task that has no key yet. */
Bytes key_own_ingredients(Arena *arena, const Run *run, size_t task);

/* What stands in the key for one input. */
Hash key_of_input(Arena *arena, const Run *run, const Task *task, size_t slot);
