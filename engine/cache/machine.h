/* The machine that this process runs on. */
#pragma once

#include "engine/cache/store.h"
#include "engine/stage/stage.h"

/* The same for processes that share a kernel, from one start of it to the next. NULL if it is not known. */
const char *machine_boot(Arena *arena);
/* The catalog's description, as a mapping. It is remembered, since making it can take a fifth of a short run.
 */
const Node *machine_facts(Arena *arena, const Store *store, const Catalog *catalog);
