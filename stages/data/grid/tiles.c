/* A tile's stored form: a bit for each cell that has a value, and then those values, in single precision if
 * that loses nothing. */
#include "stages/data/grid/packed_tile.h"

#include "engine/base/pool.h"
#include "stages/data/grid/cells.h"

#include <string.h>

ALWAYS_INLINE uint64_t finite_bits(const double *values, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= (uint64_t)(fabs(values[i]) < (double)INFINITY) << i;
    return bits;
}

/* Returns how many there are. */
VECTORIZED static size_t pack(const double *values, size_t cells, uint64_t *present, double *packed)
{
    size_t count = 0;
    for (size_t first = 0; first < cells; first += WORD_CELLS) {
        uint64_t bits = finite_bits(values + first, cells - first < WORD_CELLS ? cells - first : WORD_CELLS);
        present[first / WORD_CELLS] = bits;
        if (bits == UINT64_MAX) {
            memcpy(packed + count, values + first, WORD_CELLS * sizeof *packed);
            count += WORD_CELLS;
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

/* Returns whether nothing was lost, and stops soon after anything is. */
VECTORIZED static bool narrow(const double *values, size_t count, float *singles)
{
    enum { STRIDE = 1024 };
    size_t changed = 0;
    for (size_t first = 0; first < count && changed == 0; first += STRIDE)
        for (size_t i = first, end = count - first < STRIDE ? count : first + STRIDE; i < end; i++) {
            singles[i] = (float)values[i];
            changed += (double)singles[i] != values[i];
        }
    return changed == 0;
}

/* A tile on its way to the cache. The values follow the bits. */
typedef struct {
    uint64_t *present;
    double *values;
    size_t count;
} Packing;

static Packing packing_new(Arena *arena, Tile tile, size_t most)
{
    uint64_t *present = NEW_UNSET(arena, uint64_t, words_for(tile.cells) + most);
    return (Packing){present, (double *)(present + words_for(tile.cells)), 0};
}

static bool store_packed(Arena *scratch, const Grid *grid, size_t layer, Tile tile, Packing packed,
                         Error *err)
{
    StoredTile *stored = &grid->layers.items[layer].tiles[tile.index];
    *stored = (StoredTile){0};
    if (packed.count == 0)
        return true;
    stored->summary = summarise(packed.values, packed.count);
    const size_t head = words_for(tile.cells) * sizeof(uint64_t);
    char *narrowed = NEW_UNSET(scratch, char, head + packed.count * sizeof(float));
    memcpy(narrowed, packed.present, head);
    stored->needs_doubles = !narrow(packed.values, packed.count, (void *)(narrowed + head));
    const Bytes bytes = stored->needs_doubles ? (Bytes){packed.present, head + packed.count * sizeof(double)}
                                              : (Bytes){narrowed, head + packed.count * sizeof(float)};
    return store_put(grid->store, bytes, &stored->object, err);
}

bool grid_write(const Grid *grid, size_t layer, Tile tile, const double *values, Error *err)
{
    Arena *scratch = arena_create();
    Packing packed = packing_new(scratch, tile, tile.cells);
    packed.count = pack(values, tile.cells, packed.present, packed.values);
    const bool ok = store_packed(scratch, grid, layer, tile, packed, err);
    arena_destroy(scratch);
    return ok;
}

bool cells_write(const Grid *grid, size_t layer, Tile tile, Rows offsets, const double *values, size_t stride,
                 Error *err)
{
    Arena *scratch = arena_create();
    Packing packed = packing_new(scratch, tile, offsets.count);
    for (size_t word = 0, i = 0; word < words_for(tile.cells); word++) {
        uint64_t bits = 0;
        for (; i < offsets.count && offsets.items[i] / WORD_CELLS == word; i++)
            if (isfinite(values[i * stride])) {
                bits |= 1ULL << offsets.items[i] % WORD_CELLS;
                packed.values[packed.count++] = values[i * stride];
            }
        packed.present[word] = bits;
    }
    const bool ok = store_packed(scratch, grid, layer, tile, packed, err);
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

VECTORIZED static void count_before(const uint64_t *present, size_t words, uint32_t *before)
{
    for (uint32_t word = 0, count = 0; word < words; word++) {
        before[word] = count;
        count += (uint32_t)__builtin_popcountll(present[word]);
    }
}

bool grid_read_packed(Arena *arena, const Grid *grid, size_t layer, Tile tile, PackedTile *out, Error *err)
{
    const StoredTile *stored = &grid->layers.items[layer].tiles[tile.index];
    const size_t words = words_for(tile.cells);
    Bytes bytes = {0};
    if (stored->summary.cells == 0)
        bytes.data = NEW(arena, uint64_t, words);
    else if (!store_get(grid->store, arena, stored->object, &bytes, err))
        return false;
    const uint64_t *present = bytes.data;
    uint32_t *before = NEW_UNSET(arena, uint32_t, words);
    count_before(present, words, before);
    *out = (PackedTile){present, before, stored->summary.cells, present + words, !stored->needs_doubles};
    return true;
}

VECTORIZED static void unpack(PackedTile tile, size_t cells, double *restrict values)
{
    for (size_t first = 0, at = 0; first < cells; first += WORD_CELLS) {
        uint64_t bits = tile.present[first / WORD_CELLS];
        if (bits == UINT64_MAX) {
            for (size_t i = 0; i < WORD_CELLS; i++)
                values[first + i] = packed_value(&tile, at + i);
            at += WORD_CELLS;
            continue;
        }
        for (size_t i = 0, count = cells - first < WORD_CELLS ? cells - first : WORD_CELLS; i < count; i++)
            values[first + i] = NAN;
        for (; bits; bits &= bits - 1)
            values[first + (size_t)__builtin_ctzll(bits)] = packed_value(&tile, at++);
    }
}

bool grid_read(const Grid *grid, size_t layer, Tile tile, double *values, Error *err)
{
    Arena *scratch = arena_create();
    PackedTile packed;
    const bool ok = grid_read_packed(scratch, grid, layer, tile, &packed, err);
    if (ok)
        unpack(packed, tile.cells, values);
    arena_destroy(scratch);
    return ok;
}

/* The first cell from `offset` on that has a value, or that has none; `end` if there is no such cell before.
 */
ALWAYS_INLINE size_t next_cell(const PackedTile *tile, bool with_value, size_t offset, size_t end)
{
    for (; offset < end; offset += WORD_CELLS - offset % WORD_CELLS) {
        const uint64_t bits =
            (tile->present[offset / WORD_CELLS] ^ (with_value ? 0 : UINT64_MAX)) >> offset % WORD_CELLS;
        if (bits) {
            offset += (size_t)__builtin_ctzll(bits);
            break;
        }
    }
    return offset < end ? offset : end;
}

/* Cells with values mostly lie in long runs. */
VECTORIZED void packed_add(const PackedTile *tile, size_t first, size_t count, double weight, double cover,
                           double *restrict sums, double *restrict covers)
{
    const PackedTile own = *tile;
    const size_t end = first + count;
    size_t start = next_cell(&own, true, first, end);
    for (size_t at = start < end ? packed_rank(&own, start) : 0; start < end;) {
        const size_t stop = next_cell(&own, false, start, end);
        for (size_t i = start - first; i < stop - first; i++, at++) {
            sums[i] += weight * packed_value(&own, at);
            covers[i] += cover;
        }
        start = next_cell(&own, true, stop, end);
    }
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
