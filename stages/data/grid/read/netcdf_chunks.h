/* Most NetCDF-4 is in deflated chunks of one step each. Inflating them here is twice as quick as the
 * library's zlib, and needs no lock. */
#pragma once

#include "stages/data/grid/read/netcdf_axes.h"

typedef struct {
    const NetcdfVariable *variable;
    size_t first_row, rows; /* that are wanted */
    size_t chunk_rows, chunk_columns;
    bool shuffled;
    VECTOR(Bytes) chunks; /* row by row */
} NetcdfChunks;

/* Both return false for anything unusual, damage included, which is then for the library to read or refuse.
 */

/* Those under whole rows from `start` on. Call it under netcdf_lock(). */
bool netcdf_chunks_fetch(Arena *arena, const char *path, const NetcdfVariable *variable, const size_t *start,
                         size_t rows, NetcdfChunks *out);
bool netcdf_chunks_inflate(Arena *scratch, const NetcdfChunks *chunks, double *numbers);
