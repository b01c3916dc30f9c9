/* The classes of a legend, the categories of an axis, the names of panels. */
#pragma once

#include "engine/base/index.h"

/* Distinct texts, in the order in which they first appear. Empty when zeroed. */
typedef struct {
    Index *index;
    NameVector names;
} Levels;

size_t levels_add(Arena *arena, Levels *levels, const char *name);
/* NOT_FOUND if it is not there, or is NULL. */
size_t levels_find(const Levels *levels, const char *name);
