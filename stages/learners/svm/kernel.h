/* Kernel functions, worked out a row at a time: one point against many. */
#pragma once

#include "engine/stage/table.h"
#include "stages/numerics/matrix.h"

typedef enum { KERNEL_LINEAR, KERNEL_POLYNOMIAL, KERNEL_RADIAL, KERNEL_SIGMOID } KernelType;

typedef struct {
    KernelType type;
    double gamma, offset;
    size_t degree;
} Kernel;

/* Whether no kernel matrix can have a negative eigenvalue. */
bool kernel_is_convex(const Kernel *kernel);
/* Whether the kernel values between these points are small enough to compute with. */
bool kernel_stays_finite(const Kernel *kernel, const Matrix *x);

/* The radial kernel finds distances from dot products, which rounding swamps if the points lie far from 0.
 * Returns a place from which to measure them instead, or NULL if there is no need. */
const double *kernel_origin(Arena *arena, const Kernel *kernel, const Matrix *x);
Matrix measured_from(Arena *arena, const double *origin, const Matrix *x);

typedef struct {
    Matrix by_predictor;   /* a column for each point */
    const double *squares; /* of each point's length */
} Points;

Points points_from_rows(Arena *arena, const Matrix *x, Rows rows);
/* The kernel between each row of `x` and each of `points`. No value depends on the other points, provided
 * that there are some. */
void kernel_rows(const Kernel *kernel, const Matrix *x, const Points *points, const Matrix *out);

/* The kernel matrix of some points, of whose rows as many are kept as fit in `bytes`. For one thread. */
typedef struct KernelCache KernelCache;

enum { KERNEL_CACHE_BYTES = 128 << 20 };

KernelCache *kernel_cache_create(Arena *arena, const Kernel *kernel, const Matrix *x, Rows rows,
                                 size_t bytes) ALLOCATES;
/* A new cache for some of the points. */
KernelCache *kernel_cache_part(Arena *arena, const KernelCache *cache, Rows points) ALLOCATES;
bool kernel_cache_keeps_all(const KernelCache *cache);
size_t kernel_cache_points(const KernelCache *cache);
const double *kernel_cache_diagonal(const KernelCache *cache);

/* A row stays valid until this many have been asked for, itself included. */
enum { KERNEL_ROWS_HELD = 4 };
const double *kernel_cache_row(KernelCache *cache, size_t point);
/* Subtracts each of those points' rows times its factor, on all threads and without keeping the rows. */
void kernel_subtract_rows(const KernelCache *cache, Rows points, const double *factors, double *sums);
