/* The cache's objects, named by the hash of their content. A value too large for memory keeps its parts as
 * objects, and saves their hashes with write_reference(). Any thread may call these. */
#pragma once

#include "engine/base/hash.h"

typedef struct Store Store;

bool store_put(Store *store, Bytes content, Hash *hash, Error *err);
/* An object that is missing or altered is a failure, after which the run makes it again. A large one is
 * mapped, not copied. */
bool store_get(Store *store, Arena *arena, Hash hash, Bytes *out, Error *err);
