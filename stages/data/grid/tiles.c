/* A tile's stored form: a bit for each cell that has a value, and then those values, in single precision if
 * that loses nothing. */
#include "stages/data/grid/grid.h"

#include "engine/base/pool.h"

#include <string.h>

enum { WORD = 64 };

static size_t words_for(size_t cells)
{
    return (cells + WORD - 1) / WORD;
}

VECTORIZED static uint64_t finite_bits(const double *values, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= (uint64_t)(fabs(values[i]) < (double)INFINITY) << i;
    return bits;
}

/* Returns how many there are. */
static size_t pack(const double *values, size_t cells, uint64_t *present, double *packed)
{
    size_t count = 0;
    for (size_t first = 0; first < cells; first += WORD) {
        uint64_t bits = finite_bits(values + first, cells - first < WORD ? cells - first : WORD);
        present[first / WORD] = bits;
        if (bits == UINT64_MAX) {
            memcpy(packed + count, values + first, WORD * sizeof *packed);
            count += WORD;
            continue;
        }
        for (; bits; bits &= bits - 1)
            packed[count++] = values[first + (size_t)__builtin_ctzll(bits)];
    }
    return count;
}

/* In lanes, so that it can be vectorised and still give the same sum everywhere. */
VECTORIZED static CellSummary summarise(const double *values, size_t count)
{
    enum { LANES = 32 };
    double least[LANES], greatest[LANES], sum[LANES] = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        least[lane] = greatest[lane] = values[0];
    for (size_t first = 0; first < count; first += LANES)
        for (size_t lane = 0; lane < (count - first < LANES ? count - first : LANES); lane++) {
            const double value = values[first + lane];
            least[lane] = value < least[lane] ? value : least[lane];
            greatest[lane] = value > greatest[lane] ? value : greatest[lane];
            sum[lane] += value;
        }
    CellSummary summary = {count, values[0], values[0], 0};
    for (size_t lane = 0; lane < LANES; lane++) {
        summary.least = fmin(summary.least, least[lane]);
        summary.greatest = fmax(summary.greatest, greatest[lane]);
        summary.sum += sum[lane];
    }
    return summary;
}

/* Returns whether nothing was lost. */
VECTORIZED static bool narrow(const double *values, size_t count, float *singles)
{
    size_t changed = 0;
    for (size_t i = 0; i < count; i++) {
        singles[i] = (float)values[i];
        changed += (double)singles[i] != values[i];
    }
    return changed == 0;
}

bool grid_write(const Grid *grid, size_t layer, Tile tile, const double *values, Error *err)
{
    Arena *scratch = arena_create();
    const size_t words = words_for(tile.cells);
    char *bytes = arena_unset(scratch, words + tile.cells, sizeof(double));
    double *packed = (void *)(bytes + words * sizeof(uint64_t));
    const size_t count = pack(values, tile.cells, (void *)bytes, packed);
    StoredTile *stored = &grid->layers.items[layer].tiles[tile.index];
    *stored = (StoredTile){0};
    bool ok = true;
    if (count > 0) {
        stored->summary = summarise(packed, count);
        float *singles = NEW_UNSET(scratch, float, count);
        stored->needs_doubles = !narrow(packed, count, singles);
        const size_t width = stored->needs_doubles ? sizeof(double) : sizeof(float);
        if (!stored->needs_doubles)
            memcpy(packed, singles, count * width);
        ok = store_put(grid->store, (Bytes){bytes, words * sizeof(uint64_t) + count * width}, &stored->object,
                       err);
    }
    arena_destroy(scratch);
    return ok;
}

typedef struct {
    const Grid *grid;
    size_t layer;
    const double *values;
} Writing;

static bool write_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)scratch;
    const Writing *job = context;
    const Tile tile = raster_tile(&job->grid->raster, index);
    return grid_write(job->grid, job->layer, tile, job->values + tile.first_cell, err);
}

bool grid_write_layer(const Grid *grid, size_t layer, const double *values, Error *err)
{
    return parallel_for(raster_tile_count(&grid->raster), write_tile, &(Writing){grid, layer, values}, err);
}

ALWAYS_INLINE double packed_value(const char *packed, size_t width, size_t at)
{
    float single;
    double full;
    memcpy(width == sizeof single ? (void *)&single : &full, packed + at * width, width);
    return width == sizeof single ? (double)single : full;
}

ALWAYS_INLINE void unpack_width(const char *bytes, size_t width, size_t cells, double *values)
{
    const char *packed = bytes + words_for(cells) * sizeof(uint64_t);
    for (size_t first = 0, at = 0; first < cells; first += WORD) {
        uint64_t bits;
        memcpy(&bits, bytes + first / WORD * sizeof bits, sizeof bits);
        if (bits == UINT64_MAX) {
            for (size_t i = 0; i < WORD; i++)
                values[first + i] = packed_value(packed, width, at + i);
            at += WORD;
            continue;
        }
        for (size_t i = first; i < first + WORD && i < cells; i++)
            values[i] = NAN;
        for (; bits; bits &= bits - 1)
            values[first + (size_t)__builtin_ctzll(bits)] = packed_value(packed, width, at++);
    }
}

VECTORIZED static void unpack(Bytes bytes, size_t count, size_t cells, double *values)
{
    if (bytes.size == words_for(cells) * sizeof(uint64_t) + count * sizeof(float))
        unpack_width(bytes.data, sizeof(float), cells, values);
    else
        unpack_width(bytes.data, sizeof(double), cells, values);
}

bool grid_read(const Grid *grid, size_t layer, Tile tile, double *values, Error *err)
{
    const StoredTile *stored = &grid->layers.items[layer].tiles[tile.index];
    if (stored->summary.cells == 0) {
        for (size_t i = 0; i < tile.cells; i++)
            values[i] = NAN;
        return true;
    }
    Arena *scratch = arena_create();
    Bytes bytes;
    const bool ok = store_get(grid->store, scratch, stored->object, &bytes, err);
    if (ok)
        unpack(bytes, stored->summary.cells, tile.cells, values);
    arena_destroy(scratch);
    return ok;
}

double *grid_read_rows(Arena *arena, const Grid *grid, size_t layer, size_t first_row, size_t rows,
                       Error *err)
{
    const Raster *raster = &grid->raster;
    const Tile first = raster_tile_of_row(raster, first_row);
    const Tile last = raster_tile_of_row(raster, first_row + (rows ? rows - 1 : 0));
    double *values = NEW_UNSET(arena, double, last.first_cell + last.cells - first.first_cell);
    for (size_t index = first.index; index <= last.index; index++) {
        const Tile tile = raster_tile(raster, index);
        if (!grid_read(grid, layer, tile, values + (tile.first_cell - first.first_cell), err))
            return NULL;
    }
    return values + (first_row - first.first_row) * raster->columns;
}
