#include "engine/base/arena.h"

#include "engine/base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, LEAST_ALIGNMENT = 16, FIRST_BLOCK = 4096, LARGEST_BLOCK = 256 * 1024 };

/* AddressSanitizer sees an overrun only if each allocation has a block to itself. */
#ifdef __SANITIZE_ADDRESS__
enum { SHARED_BELOW = 1 };
#else
enum { SHARED_BELOW = 32 * 1024 };
#endif

typedef struct Block {
    struct Block *previous;
    size_t counted; /* towards memory_in_use() */
    void *mapping;  /* if the block only stands for one */
    size_t mapped;
} Block;

struct Arena {
    pthread_mutex_t lock;
    Block *blocks;
    char *free; /* the unused end of the block that small allocations share */
    size_t free_size;
    size_t block_size;
};

/* Small blocks come and go in every turn of a loop, where a shared counter would hold threads up. */
enum { COUNTED_FROM = 32 * 1024 };
static atomic_size_t in_use, peak;

size_t memory_in_use(void)
{
    return atomic_load(&in_use);
}

size_t memory_peak(void)
{
    return atomic_load(&peak);
}

void memory_restart_peak(void)
{
    atomic_store(&peak, memory_in_use());
}

static size_t count_block(size_t size)
{
    if (size < COUNTED_FROM)
        return 0;
    const size_t now = atomic_fetch_add(&in_use, size) + size;
    for (size_t seen = memory_peak(); seen < now && !atomic_compare_exchange_weak(&peak, &seen, now);)
        continue;
    return size;
}

_Noreturn static void out_of_memory(size_t count, size_t size)
{
    fatal("out of memory while asking for %.0f MB more; finished tasks are kept, so run again with fewer "
          "threads (-j), with --memory, or on a larger machine",
          (double)count * (double)size / 1e6);
}

static size_t total_size(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX / 2)
        out_of_memory(count, size);
    return total;
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    const size_t total = total_size(count, size);
    void *moved = realloc(memory, total ? total : 1);
    if (!moved)
        out_of_memory(count, size);
    return moved;
}

Arena *arena_create(void)
{
    Arena *arena = memory_resize(NULL, 1, sizeof *arena);
    *arena = (Arena){.lock = PTHREAD_MUTEX_INITIALIZER, .block_size = FIRST_BLOCK};
    return arena;
}

void arena_clear(Arena *arena)
{
    while (arena->blocks) {
        Block *previous = arena->blocks->previous;
        if (arena->blocks->counted)
            atomic_fetch_sub(&in_use, arena->blocks->counted);
        if (arena->blocks->mapping)
            munmap(arena->blocks->mapping, arena->blocks->mapped);
        free(arena->blocks);
        arena->blocks = previous;
    }
    arena->free = NULL;
    arena->free_size = 0;
}

void arena_destroy(Arena *arena)
{
    if (arena)
        arena_clear(arena);
    free(arena);
}

static size_t padding(const char *address, size_t alignment)
{
    return -(uintptr_t)address & (alignment - 1);
}

static char *add_block(Arena *arena, size_t size, size_t alignment, bool zeroed)
{
    /* calloc() leaves large blocks to the kernel, which zeroes only the pages that get used. */
    const size_t total = sizeof(Block) + alignment + size;
    Block *block = zeroed ? calloc(1, total) : malloc(total);
    if (!block)
        out_of_memory(1, size);
    *block = (Block){.previous = arena->blocks, .counted = count_block(total)};
    arena->blocks = block;
    char *start = (char *)(block + 1);
    return start + padding(start, alignment);
}

void arena_own_mapping(Arena *arena, void *address, size_t size)
{
    Block *block = memory_resize(NULL, 1, sizeof *block);
    pthread_mutex_lock(&arena->lock);
    *block = (Block){arena->blocks, count_block(size), address, size};
    arena->blocks = block;
    pthread_mutex_unlock(&arena->lock);
}

static char *share_block(Arena *arena, size_t size, size_t alignment)
{
    if (size + alignment > arena->free_size) {
        if (arena->blocks && arena->block_size < LARGEST_BLOCK)
            arena->block_size *= 2;
        arena->free_size = size + alignment > arena->block_size ? size + alignment : arena->block_size;
        arena->free = add_block(arena, arena->free_size, CACHE_LINE, false);
    }
    const size_t skipped = padding(arena->free, alignment);
    char *start = arena->free + skipped;
    arena->free = start + size;
    arena->free_size -= skipped + size;
    return start;
}

static void *allocate(Arena *arena, size_t size, bool zeroed)
{
    const size_t alignment = size >= 256 ? CACHE_LINE : LEAST_ALIGNMENT;
    const bool shared = size < SHARED_BELOW;
    pthread_mutex_lock(&arena->lock);
    char *start = shared ? share_block(arena, size, alignment) : add_block(arena, size, alignment, zeroed);
    pthread_mutex_unlock(&arena->lock);
    return shared && zeroed ? memset(start, 0, size) : start;
}

void *arena_zeroed(Arena *arena, size_t count, size_t size)
{
    return allocate(arena, total_size(count, size), true);
}

void *arena_unset(Arena *arena, size_t count, size_t size)
{
    return allocate(arena, total_size(count, size), false);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_unset(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *larger = arena_unset(arena, *capacity, size);
    return count ? memcpy(larger, items, count * size) : larger;
}
