/* Archives of ordinary files, as .tar.gz. */
#pragma once

#include "engine/base/file.h"

#define TAR_MOST_BYTES INT64_C(50000000000)
enum { TAR_MOST_ENTRIES = 200000 };

typedef struct {
    const char *name; /* below the archive's one top folder */
    const char *path; /* where its content is */
} TarEntry;

typedef VECTOR(TarEntry) TarEntries;

/* Equal content gives equal bytes: no times, owners or permissions are taken from the files. */
bool tar_write(const char *path, const char *top, TarEntries entries, Error *err);
/* Puts what is below the top folder into `folder`, which must be new, and lists it. Refuses links, devices,
 * names that lead out or come twice, and an archive past the limits above. */
bool tar_unpack(Arena *arena, const char *path, const char *folder, NameVector *names, Error *err);

/* Without "./" and repeated slashes. */
const char *tar_plain_name(Arena *arena, const char *name);
/* Whether it is named as the files that macOS adds to folders and archives, for its own attributes. */
bool tar_is_from_macos(const char *name);
