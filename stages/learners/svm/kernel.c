#include "stages/learners/svm/kernel.h"

#include "engine/base/pool.h"
#include "engine/base/rng.h"
#include "stages/numerics/exponential.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/linalg.h"

#include <math.h>

bool kernel_is_convex(const Kernel *kernel)
{
    return kernel->type == KERNEL_POLYNOMIAL ? kernel->offset >= 0 : kernel->type != KERNEL_SIGMOID;
}

static double square_of(const double *point, size_t predictors)
{
    double square = 0;
    for (size_t j = 0; j < predictors; j++)
        square += point[j] * point[j];
    return square;
}

bool kernel_stays_finite(const Kernel *kernel, const Matrix *x)
{
    const double limit = 1e100;
    double largest = 0;
    for (size_t i = 0; i < x->rows; i++)
        largest = fmax(largest, square_of(matrix_row(x, i), x->columns));
    return largest < limit &&
           (kernel->type != KERNEL_POLYNOMIAL ||
            pow(kernel->gamma * largest + fabs(kernel->offset), (double)kernel->degree) < limit);
}

const double *kernel_origin(Arena *arena, const Kernel *kernel, const Matrix *x)
{
    const double far = 1e6; /* a squared length times gamma, at which six digits of a value are lost */
    if (kernel->type != KERNEL_RADIAL || kernel->gamma * square_of(x->values, x->columns) < far)
        return NULL;
    /* As near 0 as the points' ranges allow, so that zeros stay and no value grows. */
    double *origin = COPY(arena, double, x->values, x->columns);
    for (size_t i = 1; i < x->rows; i++)
        for (size_t j = 0; j < x->columns; j++) {
            const double value = matrix_row(x, i)[j];
            origin[j] =
                origin[j] > 0 ? lesser(origin[j], greater(value, 0)) : greater(origin[j], lesser(value, 0));
        }
    return origin;
}

Matrix measured_from(Arena *arena, const double *origin, const Matrix *x)
{
    if (!origin)
        return *x;
    const Matrix moved = matrix_copy(arena, x);
    for (size_t i = 0; i < x->rows; i++)
        vector_add(matrix_row(&moved, i), -1, origin, x->columns);
    return moved;
}

Points points_from_rows(Arena *arena, const Matrix *x, Rows rows)
{
    const Matrix by_predictor = matrix_unset(arena, x->columns, rows.count);
    double *squares = NEW(arena, double, rows.count);
    enum { BAND = 8 }; /* points at a time, so that each is read along its row */
    for (size_t first = 0; first < rows.count; first += BAND)
        for (size_t j = 0; j < x->columns; j++)
            for (size_t i = first; i < first + BAND && i < rows.count; i++) {
                const double value = matrix_row(&by_predictor, j)[i] = matrix_row(x, rows.items[i])[j];
                squares[i] += value * value;
            }
    return (Points){by_predictor, squares};
}

ALWAYS_INLINE double whole_power(double base, size_t degree)
{
    double power = base;
    for (size_t k = 1; k < degree; k++)
        power *= base;
    return power;
}

ALWAYS_INLINE void raise_all(const Kernel kernel, size_t degree, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = whole_power(kernel.gamma * values[i] + kernel.offset, degree);
}

/* Turns the dot products of one point, whose length has that `square`, into kernel values. */
VECTORIZED static void apply_kernel(const Kernel kernel, double square, const double *restrict squares,
                                    double *restrict values, size_t count)
{
    /* Values below e^-negligible change no sum, and their products would be subnormal, which is slow. */
    const double negligible = 200;
    if (kernel.type == KERNEL_RADIAL) {
        for (size_t i = 0; i < count; i++) {
            const double decay = kernel.gamma * (square + squares[i] - 2 * values[i]);
            values[i] = decay > 0 ? -decay : 0;
        }
        /* Apart, because the processor overlaps short turns better. */
        for (size_t i = 0; i < count; i++) {
            const double value = exponential_unguarded(values[i]);
            values[i] = values[i] < -negligible ? 0 : value;
        }
    } else if (kernel.type == KERNEL_SIGMOID) {
        for (size_t i = 0; i < count; i++)
            values[i] = 1 - 2 / (1 + exponential(2 * (kernel.gamma * values[i] + kernel.offset)));
    } else if (kernel.type == KERNEL_POLYNOMIAL) {
        /* A constant degree lets the loop be vectorised. */
        if (kernel.degree == 1)
            raise_all(kernel, 1, values, count);
        else if (kernel.degree == 2)
            raise_all(kernel, 2, values, count);
        else if (kernel.degree == 3)
            raise_all(kernel, 3, values, count);
        else
            raise_all(kernel, kernel.degree, values, count);
    }
}

/* Skips the point's zeros, and takes its other values a few at a time. Terms are added in the order of the
 * predictors, so the kernel matrix is symmetric to the last bit. */
VECTORIZED static void dot_products(const double *point, const Matrix *by_predictor, double *restrict out)
{
    enum { GROUP = 4 };
    const size_t count = by_predictor->columns, predictors = by_predictor->rows;
    memset(out, 0, count * sizeof *out);
    for (size_t j = 0; j < predictors;) {
        double values[GROUP] = {0};
        size_t columns[GROUP] = {0}, found = 0;
        for (; j < predictors && found < GROUP; j++) {
            values[found] = point[j];
            columns[found] = j;
            found += point[j] != 0;
        }
        if (found == 0)
            return;
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < GROUP; k++)
                out[i] += values[k] * by_predictor->values[columns[k] * count + i];
    }
}

VECTORIZED void kernel_rows(const Kernel *kernel, const Matrix *x, const Points *points, const Matrix *out)
{
    size_t filled = 0;
    for (size_t i = 0; i < x->rows * x->columns; i++)
        filled += x->values[i] != 0;
    const bool dense = 3 * filled > x->rows * x->columns;
    if (dense)
        linalg_multiply(1, x, AS_IS, &points->by_predictor, AS_IS, 0, out);
    for (size_t i = 0; i < x->rows; i++) {
        if (!dense)
            dot_products(matrix_row(x, i), &points->by_predictor, matrix_row(out, i));
        apply_kernel(*kernel, square_of(matrix_row(x, i), x->columns), points->squares, matrix_row(out, i),
                     out->columns);
    }
}

struct KernelCache {
    Kernel kernel;
    const Matrix *x;
    Rows rows;
    Points points;
    double *diagonal;
    double **kept;       /* for each point its row, or NULL */
    uint64_t *last_used; /* for each point */
    uint64_t clock;
    Matrix store;
    size_t *owners; /* for each row of the store, its point */
    size_t stored;
    Rng rng;
};

KernelCache *kernel_cache_create(Arena *arena, const Kernel *kernel, const Matrix *x, Rows rows, size_t bytes)
{
    const size_t count = rows.count, stride = count / 8 * 8 + 8; /* every row starts a cache line */
    size_t capacity = bytes / (stride * sizeof(double));
    capacity = capacity < KERNEL_ROWS_HELD ? KERNEL_ROWS_HELD : capacity;
    KernelCache *cache = NEW(arena, KernelCache, 1);
    *cache = (KernelCache){.kernel = *kernel,
                           .x = x,
                           .rows = rows,
                           .points = points_from_rows(arena, x, rows),
                           .diagonal = NEW_UNSET(arena, double, count),
                           .kept = NEW(arena, double *, count),
                           .owners = NEW(arena, size_t, count),
                           .last_used = NEW(arena, uint64_t, count),
                           .store = matrix_unset(arena, capacity < count ? capacity : count, stride)};
    for (size_t i = 0; i < count; i++) {
        const double *square = &cache->points.squares[i];
        cache->diagonal[i] = *square;
        apply_kernel(*kernel, *square, square, &cache->diagonal[i], 1);
    }
    return cache;
}

KernelCache *kernel_cache_part(Arena *arena, const KernelCache *cache, Rows points)
{
    uint32_t *rows = NEW_UNSET(arena, uint32_t, points.count);
    for (size_t i = 0; i < points.count; i++)
        rows[i] = cache->rows.items[points.items[i]];
    return kernel_cache_create(arena, &cache->kernel, cache->x, (Rows){rows, points.count},
                               KERNEL_CACHE_BYTES);
}

bool kernel_cache_keeps_all(const KernelCache *cache)
{
    return cache->store.rows == cache->rows.count;
}

size_t kernel_cache_points(const KernelCache *cache)
{
    return cache->rows.count;
}

const double *kernel_cache_diagonal(const KernelCache *cache)
{
    return cache->diagonal;
}

/* The row to give up is drawn at random: the solvers go round their samples in turn, so the row used longest
 * ago is often the next one wanted. The choice changes no result. */
static double *make_room(KernelCache *cache, size_t point)
{
    size_t slot = cache->stored;
    if (slot < cache->store.rows) {
        cache->stored++;
    } else {
        do
            slot = rng_below(&cache->rng, cache->stored);
        while (cache->last_used[cache->owners[slot]] + KERNEL_ROWS_HELD > cache->clock);
        cache->kept[cache->owners[slot]] = NULL;
    }
    cache->owners[slot] = point;
    return matrix_row(&cache->store, slot);
}

const double *kernel_cache_row(KernelCache *cache, size_t point)
{
    cache->last_used[point] = ++cache->clock;
    if (!cache->kept[point]) {
        double *row = make_room(cache, point);
        dot_products(matrix_row(cache->x, cache->rows.items[point]), &cache->points.by_predictor, row);
        apply_kernel(cache->kernel, cache->points.squares[point], cache->points.squares, row,
                     cache->rows.count);
        cache->kept[point] = row;
    }
    return cache->kept[point];
}

enum { STRIP = 256 }; /* points that stay in the processor's cache while they meet all the others */

typedef struct {
    const KernelCache *cache;
    Rows points;
    const double *factors;
    double *sums;
} Subtraction;

static bool subtract_in_strip(void *context, size_t strip, Arena *scratch, Error *err)
{
    (void)err;
    const Subtraction *job = context;
    const KernelCache *cache = job->cache;
    const size_t first = strip * STRIP, left = cache->rows.count - first, count = fewer(left, STRIP);
    const Matrix columns = matrix_unset(scratch, cache->x->columns, count);
    for (size_t j = 0; j < columns.rows; j++)
        memcpy(matrix_row(&columns, j), matrix_row(&cache->points.by_predictor, j) + first,
               count * sizeof(double));
    double *row = NEW_UNSET(scratch, double, count);
    for (size_t k = 0; k < job->points.count; k++) {
        const uint32_t point = job->points.items[k];
        dot_products(matrix_row(cache->x, cache->rows.items[point]), &columns, row);
        apply_kernel(cache->kernel, cache->points.squares[point], cache->points.squares + first, row, count);
        vector_add(job->sums + first, -job->factors[k], row, count);
    }
    return true;
}

void kernel_subtract_rows(const KernelCache *cache, Rows points, const double *factors, double *sums)
{
    Subtraction job = {cache, points, factors, NULL};
    job.sums = sums;
    parallel_for((cache->rows.count + STRIP - 1) / STRIP, subtract_in_strip, &job, NULL);
}
