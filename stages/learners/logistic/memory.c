#include "stages/learners/logistic/memory.h"

#include <string.h>

Memory memory_new(Arena *arena, size_t most, size_t size)
{
    return (Memory){most, matrix_unset(arena, 2 * most, size), matrix_unset(arena, 2 * most, size),
                    NEW(arena, double, 2 * most), .parts = NEW(arena, double, 2 * most)};
}

void memory_clear(Memory *memory)
{
    memory->first = memory->end = memory->added = 0;
}

static size_t first_of_latest(const Memory *memory)
{
    return memory->added > memory->most ? memory->added - memory->most : 0;
}

void memory_follow(Memory *memory, const Memory *other)
{
    for (size_t i = first_of_latest(other); i < other->added; i++) {
        const size_t at = i % other->bents.rows;
        memory_add(memory, matrix_row(&other->directions, at), matrix_row(&other->bents, at),
                   other->curvatures[at]);
    }
}

void memory_add(Memory *memory, const double *direction, const double *bent, double curvature)
{
    if (memory->added == memory->end + memory->most)
        return;
    const size_t at = memory->added++ % memory->bents.rows, bytes = memory->bents.columns * sizeof(double);
    memcpy(matrix_row(&memory->directions, at), direction, bytes);
    memcpy(matrix_row(&memory->bents, at), bent, bytes);
    memory->curvatures[at] = curvature;
}

void memory_settle(Memory *memory)
{
    memory->first = first_of_latest(memory);
    memory->end = memory->added;
}

void memory_take_out(const Memory *memory, double *vector)
{
    const size_t size = memory->bents.columns;
    for (size_t i = memory->end; i-- > memory->first;) {
        const size_t at = i % memory->bents.rows;
        memory->parts[at] =
            vector_dot(matrix_row(&memory->directions, at), vector, size) / memory->curvatures[at];
        vector_add(vector, -memory->parts[at], matrix_row(&memory->bents, at), size);
    }
}

void memory_put_back(const Memory *memory, double *vector)
{
    const size_t size = memory->bents.columns;
    for (size_t i = memory->first; i < memory->end; i++) {
        const size_t at = i % memory->bents.rows;
        const double found =
            vector_dot(matrix_row(&memory->bents, at), vector, size) / memory->curvatures[at];
        vector_add(vector, memory->parts[at] - found, matrix_row(&memory->directions, at), size);
    }
}
