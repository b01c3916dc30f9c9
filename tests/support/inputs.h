/* The small invented tables in tests/inputs/tables. */
#pragma once

#include "engine/base/arena.h"

/* An absolute path, for a recipe in a scratch folder. */
const char *input_path(Arena *arena, const char *name);
