/* Reading a recipe's file together with those that it extends. */
#pragma once

#include "engine/stage/node.h"

bool recipe_file_read(Arena *arena, const char *path, Bytes *yaml, Error *err);
/* One mapping, without `extends`; or NULL. */
const Node *recipe_tree(Arena *arena, const char *path, Bytes yaml, Problems *problems);
