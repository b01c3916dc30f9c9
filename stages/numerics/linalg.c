#include "stages/numerics/linalg.h"

#include "engine/base/library.h"
#include "stages/numerics/blas_buffers.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#define BLAS_FUNCTIONS(X) \
    X(openblas_get_parallel) \
    X(openblas_set_num_threads) X(openblas_get_corename) X(openblas_get_config)
#define LAPACK_FUNCTIONS(X) X(LAPACKE_dsyevd)

typedef struct {
    BLAS_FUNCTIONS(LIBRARY_MEMBER)
    LAPACK_FUNCTIONS(LIBRARY_MEMBER)
} Functions;

static Functions functions;
static sem_t free_places;

/* OpenBLAS reads this as it loads, and would start threads that are never used. The environment is safe to
 * change only before there are threads of our own. */
__attribute__((constructor)) static void keep_to_one_thread(void)
{
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
}

/* Each call takes a buffer from a table with room for twice the MAX_THREADS of OpenBLAS's build, and at least
 * 50. Beyond that, version 0.3.21 corrupts memory. */
static unsigned most_callers(const char *config)
{
    enum { FEWEST_BUFFERS = 50, SPARE = 2 };
    const char *stated = strstr(config, "MAX_THREADS=");
    const unsigned buffers = stated ? 2 * (unsigned)strtoul(strchr(stated, '=') + 1, NULL, 10) : 0;
    return (buffers > FEWEST_BUFFERS ? buffers : FEWEST_BUFFERS) - SPARE;
}

static void load_blas(void)
{
    Functions *table = &functions;
    void *library = library_open("libopenblas.so");
    BLAS_FUNCTIONS(LIBRARY_BIND)
    if (table->openblas_get_parallel() == OPENBLAS_SEQUENTIAL)
        fatal("the serial build of OpenBLAS gives wrong results when threads share it; install "
              "libopenblas0-pthread");
    table->openblas_set_num_threads(1);
    sem_init(&free_places, 0, blas_reserve_buffers(library, most_callers(table->openblas_get_config())));
}

static const Functions *blas(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_blas);
    return &functions;
}

static void load_lapack(void)
{
    blas(); /* first, so that LAPACKE calls OpenBLAS's routines and no others */
    Functions *table = &functions;
    void *library = library_open("liblapacke.so");
    LAPACK_FUNCTIONS(LIBRARY_BIND)
}

static const Functions *lapack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_lapack);
    return &functions;
}

/* Waits for a place among the callers, which leave() gives up. */
static const Functions *enter(const Functions *loaded)
{
    while (sem_wait(&free_places) != 0) /* a signal interrupts it */
        ;
    return loaded;
}

static void leave(void)
{
    sem_post(&free_places);
}

bool linalg_eigen(Arena *arena, const Matrix *symmetric, const double **values, Matrix *vectors, Error *err)
{
    enum { LARGEST_SIZE = 32766 }; /* LAPACK counts its workspace, 1 + 6 n + 2 n^2, in an int */
    const size_t size = symmetric->rows;
    if (size > LARGEST_SIZE)
        return fail(
            err,
            "an eigenvalue calculation of size %zu is over the limit of %d; use fewer samples or variables",
            size, LARGEST_SIZE);
    /* LAPACK's columns are our rows, and it puts the smallest value first: negating reverses that. */
    *vectors = matrix_unset(arena, size, size);
    for (size_t i = 0; i < size * size; i++)
        vectors->values[i] = -symmetric->values[i];
    double *found = NEW(arena, double, size);
    const int status = enter(lapack())->LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', (int)size, vectors->values,
                                                       size ? (int)size : 1, found);
    leave();
    if (status == LAPACK_WORK_MEMORY_ERROR)
        fatal("out of memory");
    if (status != 0)
        return fail(err,
                    "an eigenvalue calculation failed; look for infinite or enormous values in the data");
    for (size_t row = 0; row < size; row++) {
        found[row] = -found[row];
        vector_make_largest_positive(matrix_row(vectors, row), size);
    }
    *values = found;
    return true;
}

const char *linalg_kernel(void)
{
    return blas()->openblas_get_corename();
}
