/* A hash table from names, or any bytes, to positions. Keys are borrowed. Not for several writers at once. */
#pragma once

#include "engine/base/text.h"

typedef struct Index Index;

Index *index_create(Arena *arena, size_t expected) ALLOCATES;
/* Each name's first position. */
Index *index_of_names(Arena *arena, Names names) ALLOCATES;

/* Adds the key unless it is there, and returns the position that it then has. */
size_t index_add_bytes(Index *index, Bytes key, size_t position);
size_t index_add(Index *index, const char *name, size_t position);
/* The position, or NOT_FOUND. */
size_t index_find_bytes(const Index *index, Bytes key);
size_t index_find(const Index *index, const char *name);
