/* The cache's files. Each is written aside and renamed, and checked whenever it is read, so any number of
 * processes may share a cache without locks, and damage can cost time but never give a wrong result.
 *
 *   objects/    outputs, named by the hash of their content
 *   tasks/      for each task's key, its outputs' hashes and its notes
 *   files/      the hashes of large input files, by their paths
 *   history/    for each recipe, the key that each task had last
 *   machines/   what was found out about each machine (machine.h)
 *   downloads/  fetched files, named by their hash
 *   wanted/     an empty file for each download, whose time is that of its last use
 *   running/    a lease for each process at work (lease.h)
 *
 * Using a file sets its modification time, which is what collect.h goes by. */
#pragma once

#include "engine/stage/objects.h"

#include <stdatomic.h>

/* In the message of any failure to store something. */
#define CANNOT_STORE "the cache cannot be written"

struct Store {
    const char *folder;
    atomic_bool damaged; /* an object that a task's record promised was missing or altered */
    bool only_looks;     /* reading does not count as use */
};

const char *store_path(Arena *arena, const Store *store, const char *shelf, Hash name);

/* A file of the cache without the checksum that ends it, which this does not check. */
Bytes store_content(Bytes file);

/* Small files under a name of the caller's choosing. One that fails its checksum is not there. */
bool store_write(const Store *store, const char *shelf, Hash name, Bytes content, Error *err);
bool store_read(const Store *store, Arena *arena, const char *shelf, Hash name, Bytes *out);
/* To be called before a download is opened. Its own times must stay, as they tell whether it has changed. */
void store_want_download(const Store *store, Hash name);
