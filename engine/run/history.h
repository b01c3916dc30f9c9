/* The key that each task of a recipe had when it last finished, to say why it would run now. */
#pragma once

#include "engine/run/run.h"

/* Failing to write it costs only an explanation, so it is not reported. */
void history_update(const Run *run);
/* For each task that is stale or behind a stale one, why; NULL for the others. */
const char *const *history_explain(Arena *arena, const Run *run);
