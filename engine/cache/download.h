/* Fetching a file whose hash is known. */
#pragma once

#include "engine/base/hash.h"

#define DOWNLOAD_MAX_BYTES INT64_C(50000000000)

/* Puts the content of an HTTP(S) address at `path`, making folders as needed, if it has the expected hash.
 * Passing faults are retried. Until it is verified the file has no name, so however the process ends, no part
 * of it stays. `progress` may be NULL; it is called often, with a `total` of 0 if the server gives none.
 * Several threads may download at once. */
bool download(const char *url, Hash expected, const char *path,
              void (*progress)(void *context, uint64_t done, uint64_t total), void *context, Error *err);
