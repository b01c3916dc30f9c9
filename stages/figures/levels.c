#include "stages/figures/levels.h"

size_t levels_add(Arena *arena, Levels *levels, const char *name)
{
    if (!levels->index)
        levels->index = index_create(arena, 0);
    const size_t level = index_add(levels->index, name, levels->names.count);
    if (level == levels->names.count)
        PUSH(arena, &levels->names, name);
    return level;
}

size_t levels_find(const Levels *levels, const char *name)
{
    return levels->index && name ? index_find(levels->index, name) : NOT_FOUND;
}
