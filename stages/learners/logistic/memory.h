/* The directions that conjugate gradients have lately tried, with the Hessian's products with them. They
 * correct a preconditioner as in limited-memory BFGS (Morales & Nocedal 2000), so that the flat directions
 * which one Newton step has found need not be found again by the next, or by the next fold. */
#pragma once

#include "stages/numerics/matrix.h"

typedef struct {
    size_t most;              /* that are used */
    Matrix directions, bents; /* rings, with room for as many again */
    double *curvatures, *parts;
    size_t first, end; /* those in use, counted from the first that was ever added */
    size_t added;
} Memory;

Memory memory_new(Arena *arena, size_t most, size_t size);
void memory_clear(Memory *memory);
/* Adds the latest of another's. */
void memory_follow(Memory *memory, const Memory *other);
/* `curvature` is the dot product of the two. It is not used until the memory is settled, since a
 * preconditioner must not change within a step. */
void memory_add(Memory *memory, const double *direction, const double *bent, double curvature);
void memory_settle(Memory *memory);

/* These go before and after the preconditioner. */
void memory_take_out(const Memory *memory, double *vector);
void memory_put_back(const Memory *memory, double *vector);
