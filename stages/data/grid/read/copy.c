/* A file's blocks and a grid's tiles have different shapes. So a window of whole rows moves down the file:
 * threads decode blocks into it, each block once, and then store the tiles that it covers. */
#include "stages/data/grid/read/copy.h"

#include "engine/base/pool.h"
#include "stages/numerics/extremes.h"

#include <string.h>

enum {
    PIECE_NUMBERS = 1 << 17,       /* decoded in one turn, where blocks are smaller */
    THREAD_NUMBERS = 1 << 19,      /* of a window, for each thread, likewise */
    MOST_THREADS = 8,              /* that are allowed for */
    SMALL_WINDOW_BYTES = 24 << 20, /* files with such windows are read side by side */
    MOST_WINDOW_BYTES = 256 << 20, /* for bands that share blocks; past it they are decoded more than once */
};

/* One trip down a file, for some of its bands. */
typedef struct {
    const Grid *grid;
    const FileCopy *copy;
    const size_t *layers;
    FileWindow window; /* the rows in hand */
    size_t step;       /* the rows decoded at a time */
    size_t new_row, piece_rows, piece_columns;
    size_t done; /* tiles, in the file's order */
} Pass;

static size_t parts_of(size_t whole, size_t part)
{
    return (whole + part - 1) / part;
}

/* The multiple of `block` that comes nearest to `wanted` from below, or one block. */
static size_t in_blocks(size_t wanted, size_t block)
{
    return wanted > block ? wanted / block * block : block;
}

static size_t number_bytes(const Pass *pass)
{
    return pass->window.single ? sizeof(float) : sizeof(double);
}

static Tile tile_in_order(const Pass *pass, size_t position)
{
    const Raster *raster = &pass->grid->raster;
    return raster_tile(raster,
                       pass->copy->file->south_first ? raster_tile_count(raster) - 1 - position : position);
}

static size_t first_file_row(const Pass *pass, Tile tile)
{
    return pass->copy->file->south_first ? pass->grid->raster.rows - tile.first_row - tile.rows
                                         : tile.first_row;
}

static bool decode_piece(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)scratch;
    const Pass *pass = context;
    const FileWindow *window = &pass->window;
    const size_t across = parts_of(window->columns, pass->piece_columns);
    FileWindow piece = *window;
    piece.first_column = index % across * pass->piece_columns;
    piece.columns = fewer(pass->piece_columns, window->columns - piece.first_column);
    piece.first_row = pass->new_row + index / across * pass->piece_rows;
    piece.rows = fewer(pass->piece_rows, window->first_row + window->rows - piece.first_row);
    piece.numbers = (char *)window_row(window, 0, piece.first_row - window->first_row) +
                    piece.first_column * number_bytes(pass);
    return pass->copy->file->read(pass->copy->file, &piece, err) ||
           fail_within(err, "%s", pass->copy->called);
}

VECTORIZED static void widen(const void *numbers, bool single, size_t first, size_t count, double *values)
{
    if (!single)
        memcpy(values, (const double *)numbers + first, count * sizeof *values);
    for (size_t i = 0; single && i < count; i++)
        values[i] = ((const float *)numbers)[first + i];
}

static void take_row(const Pass *pass, const void *numbers, double *values)
{
    const size_t columns = pass->grid->raster.columns, turn = pass->copy->turn;
    const bool single = pass->window.single;
    if (pass->copy->file->east_first) {
        for (size_t i = 0; i < columns; i++)
            widen(numbers, single, pass->window.columns - 1 - (i + turn) % columns, 1, values + i);
        return;
    }
    widen(numbers, single, turn, columns - turn, values);
    widen(numbers, single, 0, turn, values + columns - turn);
}

static bool apply_mask(const Grid *mask, Tile tile, double *values, Arena *scratch, Error *err)
{
    double *known = NEW_UNSET(scratch, double, tile.cells);
    for (size_t layer = 0; layer < mask->layers.count; layer++) {
        if (!grid_read(mask, layer, tile, known, err))
            return false;
        for (size_t i = 0; i < tile.cells; i++)
            values[i] = isnan(known[i]) ? (double)NAN : values[i];
    }
    return true;
}

static bool store_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Pass *pass = context;
    const GridFile *file = pass->copy->file;
    const size_t band = index % pass->window.band_count;
    const Tile tile = tile_in_order(pass, pass->done + index / pass->window.band_count);
    const size_t first = first_file_row(pass, tile) - pass->window.first_row,
                 columns = pass->grid->raster.columns;
    double *values = NEW_UNSET(scratch, double, tile.cells);
    for (size_t row = 0; row < tile.rows; row++)
        take_row(pass,
                 window_row(&pass->window, band, first + (file->south_first ? tile.rows - 1 - row : row)),
                 values + row * columns);
    band_decode(&file->bands.items[pass->window.bands[band]], values, tile.cells);
    return (!pass->copy->mask || apply_mask(pass->copy->mask, tile, values, scratch, err)) &&
           grid_write(pass->grid, pass->layers[band], tile, values, err);
}

/* Returns how many further tiles the window covers, and keeps in `rest` the first row of none of them. */
static size_t tiles_covered(const Pass *pass, size_t *rest)
{
    size_t count = 0;
    for (*rest = pass->window.first_row; pass->done + count < raster_tile_count(&pass->grid->raster);
         count++) {
        const size_t rows = tile_in_order(pass, pass->done + count).rows;
        if (*rest + rows > pass->window.first_row + pass->window.rows)
            break;
        *rest += rows;
    }
    return count;
}

static bool run_pass(Pass *pass, Arena *scratch, Error *err)
{
    FileWindow *window = &pass->window;
    window->numbers = arena_unset(scratch, window->band_count, window->band_bytes);
    for (const size_t rows = pass->grid->raster.rows; pass->new_row < rows;) {
        const size_t added = fewer(pass->step, rows - pass->new_row);
        window->rows += added;
        size_t rest;
        const size_t tiles = tiles_covered(pass, &rest);
        if (!parallel_for(parts_of(added, pass->piece_rows) * parts_of(window->columns, pass->piece_columns),
                          decode_piece, pass, err) ||
            !parallel_for(tiles * window->band_count, store_tile, pass, err))
            return false;
        pass->done += tiles;
        pass->new_row += added;
        window->rows = pass->new_row - rest;
        for (size_t band = 0; band < window->band_count; band++)
            memmove(window_row(window, band, 0), window_row(window, band, rest - window->first_row),
                    window->rows * window->row_bytes);
        window->first_row = rest;
    }
    return true;
}

/* Takes as many bands from `first` on as are best read together. */
static Pass plan_pass(const Grid *grid, const FileCopy *copy, size_t first)
{
    const GridFile *file = copy->file;
    const size_t columns = file->raster.columns, rows = file->raster.rows,
                 block_rows = fewer(file->block_rows, rows);
    Pass pass = {grid, copy, copy->layers.items + first,
                 .window = {copy->bands.items + first, 1, .columns = columns,
                            .single = file->bands.items[copy->bands.items[first]].single}};
    FileWindow *window = &pass.window;
    window->row_bytes = columns * number_bytes(&pass);
    const size_t tile_rows = raster_tile(&grid->raster, 0).rows;
    const size_t most_bands = MOST_WINDOW_BYTES / ((block_rows + tile_rows) * window->row_bytes);
    while (file->interleaved && window->band_count < most_bands &&
           first + window->band_count < copy->bands.count &&
           file->bands.items[window->bands[window->band_count]].single == window->single)
        window->band_count++;
    const size_t row_numbers = columns * window->band_count;
    pass.step =
        in_blocks(THREAD_NUMBERS * (file->concurrent ? fewer(pool_threads(), MOST_THREADS) : 2) / row_numbers,
                  block_rows);
    window->band_bytes = fewer(pass.step + tile_rows, rows) * window->row_bytes;
    pass.piece_rows = file->concurrent ? in_blocks(PIECE_NUMBERS / row_numbers, block_rows) : pass.step;
    pass.piece_columns = file->concurrent ? in_blocks(PIECE_NUMBERS / (pass.piece_rows * window->band_count),
                                                      file->block_columns)
                                          : columns;
    return pass;
}

static bool has_small_window(const Grid *grid, const FileCopy *copy)
{
    const FileWindow window = plan_pass(grid, copy, 0).window;
    return window.band_count * window.band_bytes <= SMALL_WINDOW_BYTES;
}

typedef struct {
    const Grid *grid;
    VECTOR(const FileCopy *) copies;
} Copying;

static bool copy_file(void *context, size_t index, Arena *scratch, Error *err)
{
    const Copying *job = context;
    const FileCopy *copy = job->copies.items[index];
    bool ok = true;
    for (size_t first = 0; ok && first < copy->bands.count; arena_clear(scratch)) {
        Pass pass = plan_pass(job->grid, copy, first);
        ok = run_pass(&pass, scratch, err);
        first += pass.window.band_count;
    }
    grid_file_close(copy->file);
    return ok;
}

bool files_copy(Arena *arena, const Grid *grid, const FileCopy *copies, size_t count, Error *err)
{
    enum { FILES_AT_ONCE = 8 };
    Copying small = {.grid = grid}, large = {.grid = grid};
    for (size_t i = 0; i < count; i++)
        if (copies[i].bands.count > 0) {
            Copying *job = has_small_window(grid, &copies[i]) ? &small : &large;
            PUSH(arena, &job->copies, &copies[i]);
        }
    Arena *scratch = arena_create();
    bool ok = true;
    for (size_t i = 0; ok && i < large.copies.count; i++)
        ok = copy_file(&large, i, scratch, err);
    arena_destroy(scratch);
    for (size_t i = 0; ok && i < small.copies.count; i += FILES_AT_ONCE)
        ok = parallel_for(fewer(FILES_AT_ONCE, small.copies.count - i), copy_file,
                          &(Copying){grid, {.items = small.copies.items + i}}, err);
    return ok;
}
