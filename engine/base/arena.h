/* Memory that is freed all at once. What takes an arena returns memory that lives as long as that arena.
 * Threads may share one. Allocation never returns NULL: running out of memory is fatal(). */
#pragma once

#include <stddef.h>

typedef struct Arena Arena;

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

Arena *arena_create(void) ALLOCATES;
void arena_destroy(Arena *arena);
/* Frees everything, but keeps the arena. */
void arena_clear(Arena *arena);

/* Anything of 256 bytes or more starts on a cache line. */
void *arena_zeroed(Arena *arena, size_t count, size_t size) ALLOCATES;
void *arena_unset(Arena *arena, size_t count, size_t size) ALLOCATES;
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) ALLOCATES;
/* Returns `items`, moved if need be to hold one more than `count`. */
void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size) ALLOCATES;

/* Makes the arena the owner of memory from mmap(). */
void arena_own_mapping(Arena *arena, void *address, size_t size);

#define NEW(arena, Type, count) ((Type *)arena_zeroed(arena, count, sizeof(Type)))
#define NEW_UNSET(arena, Type, count) ((Type *)arena_unset(arena, count, sizeof(Type)))
#define COPY(arena, Type, items, count) ((Type *)arena_copy(arena, items, count, sizeof(Type)))

/* A growing array, empty when zeroed. Pushing may move its items. */
#define VECTOR(Type) \
    struct { \
        __typeof__(Type) *items; \
        size_t count, capacity; \
    }
#define PUSH(arena, vector, ...) \
    do { \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__); \
        (vector)->items = \
            arena_grow(arena, (vector)->items, (vector)->count, &(vector)->capacity, sizeof pushed_); \
        (vector)->items[(vector)->count++] = pushed_; \
    } while (0)

/* realloc() for memory that is not an arena's, with the same promise never to return NULL. */
void *memory_resize(void *memory, size_t count, size_t size) ALLOCATES;

/* The bytes that all arenas hold, but for their small blocks; and the most since the peak was restarted. */
size_t memory_in_use(void);
size_t memory_peak(void);
void memory_restart_peak(void);
