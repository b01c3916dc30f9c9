#include "stages/data/grid/read/netcdf_chunks.h"

#include <libdeflate.h>

enum { MOST_CHUNK_NUMBERS = 1 << 26 };

/* 0 for a type that is left to the library. */
static size_t width_of(nc_type type)
{
    return type == NC_DOUBLE                       ? 8
           : type == NC_FLOAT || type == NC_INT    ? 4
           : type == NC_SHORT || type == NC_USHORT ? 2
                                                   : type == NC_BYTE || type == NC_UBYTE;
}

static size_t chunk_bytes(const NetcdfChunks *chunks)
{
    return chunks->chunk_rows * chunks->chunk_columns * width_of(chunks->variable->type);
}

static bool has_usual_filters(hid_t storage, NetcdfChunks *out)
{
    const int count = hdf5.H5Pget_nfilters(storage);
    out->shuffled = count == 2;
    bool usual = count == 1 || count == 2;
    for (int i = 0; usual && i < count; i++)
        usual = hdf5.H5Pget_filter2(storage, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL) ==
                (i == count - 1 ? H5Z_FILTER_DEFLATE : H5Z_FILTER_SHUFFLE);
    return usual;
}

static bool is_usual(hid_t dataset, NetcdfChunks *out)
{
    const NetcdfVariable *variable = out->variable;
    const hid_t storage = hdf5.H5Dget_create_plist(dataset), type = hdf5.H5Dget_type(dataset),
                space = hdf5.H5Dget_space(dataset);
    hsize_t chunk[MOST_DIMENSIONS] = {0}, lengths[H5S_MAX_RANK] = {0};
    bool usual =
        hdf5.H5Pget_chunk(storage, MOST_DIMENSIONS, chunk) == (int)variable->rank &&
        hdf5.H5Sget_simple_extent_dims(space, lengths, NULL) == (int)variable->rank &&
        hdf5.H5Tget_order(type) == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? H5T_ORDER_BE : H5T_ORDER_LE) &&
        hdf5.H5Tget_precision(type) == 8 * width_of(variable->type) && has_usual_filters(storage, out);
    for (size_t i = 0; usual && i < variable->rank; i++)
        usual = lengths[i] == variable->lengths[i] && (chunk[i] == 1 || i == variable->x || i == variable->y);
    hdf5.H5Sclose(space);
    hdf5.H5Tclose(type);
    hdf5.H5Pclose(storage);
    out->chunk_rows = chunk[variable->y];
    out->chunk_columns = chunk[variable->x];
    const double numbers = (double)out->chunk_rows * (double)out->chunk_columns;
    return usual && numbers >= 1 && numbers <= MOST_CHUNK_NUMBERS;
}

static bool fetch(Arena *arena, hid_t dataset, const size_t *start, NetcdfChunks *out)
{
    const NetcdfVariable *variable = out->variable;
    hsize_t at[MOST_DIMENSIONS], *y = &at[variable->y], *x = &at[variable->x];
    for (size_t i = 0; i < variable->rank; i++)
        at[i] = start[i];
    for (*y = out->first_row - out->first_row % out->chunk_rows; *y < out->first_row + out->rows;
         *y += out->chunk_rows)
        for (*x = 0; *x < variable->lengths[variable->x]; *x += out->chunk_columns) {
            hsize_t size = 0;
            uint32_t skipped_filters = 0;
            if (hdf5.H5Dget_chunk_storage_size(dataset, at, &size) < 0 || size == 0 ||
                size > 2 * chunk_bytes(out) + 1024)
                return false;
            char *bytes = NEW_UNSET(arena, char, size);
            if (hdf5.H5Dread_chunk(dataset, H5P_DEFAULT, at, &skipped_filters, bytes) < 0 || skipped_filters)
                return false;
            PUSH(arena, &out->chunks, (Bytes){bytes, size});
        }
    return true;
}

bool netcdf_chunks_fetch(Arena *arena, const char *path, const NetcdfVariable *variable, const size_t *start,
                         size_t rows, NetcdfChunks *out)
{
    *out = (NetcdfChunks){variable, start[variable->y], rows, .shuffled = false};
    const hid_t file = variable->y < variable->x && width_of(variable->type) ? hdf5_open(path) : -1;
    if (file < 0)
        return false;
    const hid_t dataset = hdf5.H5Dopen2(file, variable->name, H5P_DEFAULT);
    const bool ok = dataset >= 0 && is_usual(dataset, out) && fetch(arena, dataset, start, out);
    if (dataset >= 0)
        hdf5.H5Dclose(dataset);
    hdf5.H5Fclose(file);
    return ok;
}

ALWAYS_INLINE void unshuffle_width(const char *restrict planes, size_t count, size_t width,
                                   char *restrict out)
{
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = planes[byte * count + i];
}

/* Shuffled numbers have all their first bytes first. */
VECTORIZED static void unshuffle(const char *planes, size_t count, size_t width, char *out)
{
    if (width == 2)
        unshuffle_width(planes, count, 2, out);
    else if (width == 4)
        unshuffle_width(planes, count, 4, out);
    else
        unshuffle_width(planes, count, 8, out);
}

VECTORIZED static void widen(const void *stored, nc_type type, size_t first, size_t count,
                             double *restrict out)
{
#define WIDEN(code, Type) \
    for (size_t i = 0; type == (code) && i < count; i++) \
        out[i] = (double)((const Type *)stored)[first + i];
    WIDEN(NC_DOUBLE, double)
    WIDEN(NC_FLOAT, float)
    WIDEN(NC_INT, int32_t)
    WIDEN(NC_SHORT, int16_t)
    WIDEN(NC_USHORT, uint16_t)
    WIDEN(NC_BYTE, int8_t)
    WIDEN(NC_UBYTE, uint8_t)
}

/* The wanted part of one inflated chunk. */
static void place(const NetcdfChunks *chunks, size_t index, const void *stored, double *numbers)
{
    const size_t columns = chunks->variable->lengths[chunks->variable->x],
                 across = (columns + chunks->chunk_columns - 1) / chunks->chunk_columns,
                 top = (chunks->first_row / chunks->chunk_rows + index / across) * chunks->chunk_rows,
                 left = index % across * chunks->chunk_columns;
    for (size_t row = top > chunks->first_row ? top : chunks->first_row;
         row < top + chunks->chunk_rows && row < chunks->first_row + chunks->rows; row++)
        widen(stored, chunks->variable->type, (row - top) * chunks->chunk_columns,
              columns - left < chunks->chunk_columns ? columns - left : chunks->chunk_columns,
              numbers + (row - chunks->first_row) * columns + left);
}

bool netcdf_chunks_inflate(Arena *scratch, const NetcdfChunks *chunks, double *numbers)
{
    const size_t size = chunk_bytes(chunks), width = width_of(chunks->variable->type);
    char *inflated = NEW_UNSET(scratch, char, size),
         *stored = chunks->shuffled && width > 1 ? NEW_UNSET(scratch, char, size) : inflated;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = inflater != NULL;
    for (size_t i = 0; ok && i < chunks->chunks.count; i++) {
        const Bytes chunk = chunks->chunks.items[i];
        ok = libdeflate_zlib_decompress(inflater, chunk.data, chunk.size, inflated, size, NULL) ==
             LIBDEFLATE_SUCCESS;
        if (ok && stored != inflated)
            unshuffle(inflated, size / width, width, stored);
        if (ok)
            place(chunks, i, stored, numbers);
    }
    libdeflate_free_decompressor(inflater);
    return ok;
}
