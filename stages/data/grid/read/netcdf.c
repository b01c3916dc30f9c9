/* NetCDF. Each variable on the two axes gives a band for each step of its other dimensions. */
#include "stages/data/grid/read/netcdf_axes.h"

#include "stages/data/grid/gdal_library.h"
#include "stages/data/grid/read/netcdf_chunks.h"
#include "stages/data/grid/read/netcdf_classic.h"

enum { LEAST_CACHE_BYTES = 4 << 20, MOST_CACHE_BYTES = 256 << 20 };

typedef struct {
    const NetcdfVariable *variable;
    size_t start[MOST_DIMENSIONS];
    double wrap; /* added to negative numbers that stand for unsigned ones */
} Slice;

typedef struct {
    const char *path;
    bool inflates;      /* its chunks may be of the usual sort */
    int id;             /* or -1 while it is closed */
    size_t cache_bytes; /* for each variable's chunks */
    VECTOR(Slice) slices;
} Reading;

static bool succeeded(int status, Error *err)
{
    return status == NC_NOERR || fail(err, "it is damaged or cut short (%s)", netcdf.nc_strerror(status));
}

static bool keep_open(Reading *reading, Error *err)
{
    enum { CACHE_SLOTS = 10007 }; /* HDF5 asks for a prime */
    int id = reading->id;
    netcdf.nc_set_chunk_cache(reading->cache_bytes, CACHE_SLOTS, 1);
    if (id < 0 && !succeeded(netcdf.nc_open(reading->path, NC_NOWRITE, &id), err))
        return false;
    reading->id = id;
    return true;
}

static void close_file(const GridFile *file)
{
    Reading *reading = file->state;
    netcdf_lock();
    if (reading->id >= 0)
        netcdf.nc_close(reading->id);
    reading->id = -1;
    netcdf_unlock();
}

static bool inflate_slice(Reading *reading, Slice slice, size_t rows, double *numbers)
{
    Arena *scratch = arena_create();
    NetcdfChunks chunks;
    netcdf_lock();
    /* While the library has the file open, opening it again reads nothing. */
    const bool fetched =
        keep_open(reading, &(Error){0}) &&
        netcdf_chunks_fetch(scratch, reading->path, slice.variable, slice.start, rows, &chunks);
    netcdf_unlock();
    const bool ok = fetched && netcdf_chunks_inflate(scratch, &chunks, numbers);
    arena_destroy(scratch);
    return ok;
}

static bool read_slice(Reading *reading, Slice slice, const FileWindow *window, double *numbers, Error *err)
{
    const NetcdfVariable *variable = slice.variable;
    size_t counts[MOST_DIMENSIONS];
    for (size_t i = 0; i < variable->rank; i++)
        counts[i] = i == variable->x ? window->columns : i == variable->y ? window->rows : 1;
    slice.start[variable->y] = window->first_row;
    if (reading->inflates && inflate_slice(reading, slice, window->rows, numbers))
        return true;
    netcdf_lock();
    const bool ok =
        keep_open(reading, err) &&
        succeeded(netcdf.nc_get_vara_double(reading->id, variable->id, slice.start, counts, numbers), err);
    netcdf_unlock();
    return ok;
}

ALWAYS_INLINE void lay_row(const double *restrict numbers, size_t stride, double wrap, size_t count,
                           bool single, void *restrict out)
{
    for (size_t i = 0; i < count; i++) {
        const double stored = numbers[i * stride], number = stored < 0 ? stored + wrap : stored;
        if (single)
            ((float *)out)[i] = (float)number;
        else
            ((double *)out)[i] = number;
    }
}

VECTORIZED static void lay_out(const Slice *slice, const double *numbers, const FileWindow *window,
                               size_t band)
{
    for (size_t row = 0; row < window->rows; row++) {
        void *out = window_row(window, band, row);
        if (slice->variable->y < slice->variable->x)
            lay_row(numbers + row * window->columns, 1, slice->wrap, window->columns, window->single, out);
        else
            lay_row(numbers + row, window->rows, slice->wrap, window->columns, window->single, out);
    }
}

static bool read_window(const GridFile *file, const FileWindow *window, Error *err)
{
    Reading *reading = file->state;
    Arena *scratch = arena_create();
    double *numbers = NEW_UNSET(scratch, double, window->rows * window->columns);
    bool ok = true;
    for (size_t band = 0; ok && band < window->band_count; band++) {
        const Slice *slice = &reading->slices.items[window->bands[band]];
        ok = read_slice(reading, *slice, window, numbers, err);
        if (ok)
            lay_out(slice, numbers, window, band);
    }
    arena_destroy(scratch);
    return ok;
}

enum { MOST_ATTRIBUTE_NUMBERS = 16 };

typedef struct {
    double items[MOST_ATTRIBUTE_NUMBERS];
    size_t count;
    nc_type type;
} Attribute;

static Attribute attribute(int file, const NetcdfVariable *variable, const char *name, double wrap)
{
    Attribute found = {0};
    if (netcdf.nc_inq_att(file, variable->id, name, &found.type, &found.count) != NC_NOERR ||
        found.count > MOST_ATTRIBUTE_NUMBERS ||
        netcdf.nc_get_att_double(file, variable->id, name, found.items) != NC_NOERR)
        found.count = 0;
    for (size_t i = 0; i < found.count; i++)
        found.items[i] += found.items[i] < 0 ? wrap : 0;
    return found;
}

/* The conventions want it in stored numbers, but one of another type than a packed variable's is in values.
 */
static double stored_bound(const FileBand *band, const NetcdfVariable *variable, Attribute given, size_t at)
{
    if (variable->type == NC_FLOAT || variable->type == NC_DOUBLE)
        return band->single ? (double)(float)given.items[at] : given.items[at];
    return given.type == NC_FLOAT || given.type == NC_DOUBLE
               ? round((given.items[at] - band->offset) / band->scale)
               : given.items[at];
}

static FileBand describe_variable(Arena *arena, int file, const NetcdfVariable *variable, double wrap)
{
    const nc_type type = variable->type;
    FileBand band = band_plain(type != NC_INT && type != NC_DOUBLE && type < NC_UINT);
    band.name = band.variable = variable->name;
    const Attribute scale = attribute(file, variable, "scale_factor", 0),
                    offset = attribute(file, variable, "add_offset", 0);
    band.scale = scale.count ? scale.items[0] : 1;
    band.offset = offset.count ? offset.items[0] : 0;
    const Attribute fill = attribute(file, variable, "_FillValue", wrap),
                    missing = attribute(file, variable, "missing_value", wrap);
    /* What unwritten cells hold by default. Those of the floating types are beyond any value. */
    const double unwritten = type == NC_SHORT    ? NC_FILL_SHORT
                             : type == NC_INT    ? NC_FILL_INT
                             : type == NC_USHORT ? NC_FILL_USHORT
                             : type == NC_UINT   ? NC_FILL_UINT
                             : type == NC_INT64  ? (double)NC_FILL_INT64
                             : type == NC_UINT64 ? (double)NC_FILL_UINT64
                                                 : (double)NAN;
    PUSH(arena, &band.missing, fill.count ? fill.items[0] : unwritten);
    for (size_t i = 0; i < missing.count; i++)
        PUSH(arena, &band.missing, missing.items[i]);
    const Attribute range = attribute(file, variable, "valid_range", wrap),
                    least = attribute(file, variable, "valid_min", wrap),
                    greatest = attribute(file, variable, "valid_max", wrap);
    if (range.count == 2 || least.count)
        band.least = stored_bound(&band, variable, least.count ? least : range, 0);
    if (range.count == 2 || greatest.count)
        band.greatest = stored_bound(&band, variable, greatest.count ? greatest : range, !greatest.count);
    return band;
}

static bool add_bands(Arena *arena, const NetcdfVariable *variable, GridFile *file, Error *err)
{
    Reading *reading = file->state;
    Slice slice = {.variable = variable};
    if (text_equal(netcdf_text(arena, reading->id, variable->id, "_Unsigned"), "true"))
        slice.wrap = variable->type == NC_BYTE    ? 0x1p8
                     : variable->type == NC_SHORT ? 0x1p16
                     : variable->type == NC_INT   ? 0x1p32
                                                  : 0;
    const FileBand whole = describe_variable(arena, reading->id, variable, slice.wrap);
    for (bool more = true; more;) {
        if (file->bands.count == MOST_FILE_BANDS)
            return fail(err,
                        "it holds more than %d layers; take out the steps that you need first, as 'cdo "
                        "seltimestep' does",
                        MOST_FILE_BANDS);
        FileBand band = whole;
        band.missing.capacity =
            band.missing.count; /* so that adding to one band's leaves the others' alone */
        for (size_t i = 0; i < variable->rank; i++)
            if (i != variable->x && i != variable->y && variable->lengths[i] > 1)
                band.name = text_format(arena, "%s_%zu", band.name, slice.start[i] + 1);
        PUSH(arena, &file->bands, band);
        PUSH(arena, &reading->slices, slice);
        more = false;
        for (size_t i = variable->rank; !more && i-- > 0;)
            if (i != variable->x && i != variable->y) {
                slice.start[i] = (slice.start[i] + 1) % variable->lengths[i];
                more = slice.start[i] > 0;
            }
    }
    return true;
}

/* Where a chunk spans several steps, those are read together, from a cache that holds a row of chunks. */
static void find_blocks(const NetcdfVariable *variable, GridFile *file)
{
    Reading *reading = file->state;
    int storage = NC_CONTIGUOUS;
    size_t chunk[MOST_DIMENSIONS];
    netcdf.nc_inq_var_chunking(reading->id, variable->id, &storage, chunk);
    file->block_columns = file->raster.columns;
    file->block_rows = storage == NC_CHUNKED ? chunk[variable->y] : 1;
    double steps = 1;
    for (size_t i = 0; storage == NC_CHUNKED && i < variable->rank; i++)
        steps *= i == variable->x || i == variable->y ? 1 : (double)chunk[i];
    file->interleaved = steps > 1;
    file->concurrent = reading->inflates = storage == NC_CHUNKED && !file->interleaved;
    if (!file->interleaved)
        return;
    const double row_bytes =
        steps * (double)(file->block_rows * (file->raster.columns + chunk[variable->x])) * sizeof(double);
    reading->cache_bytes = (size_t)fmin(LEAST_CACHE_BYTES + 2 * row_bytes, MOST_CACHE_BYTES);
    netcdf.nc_close(reading->id); /* the cache is sized on opening */
    reading->id = -1;
}

static bool describe(Arena *arena, bool classic, GridFile *file, Error *err)
{
    Reading *reading = file->state;
    int count;
    if (!(classic ? netcdf_classic_is_whole : netcdf_stands_alone)(reading->path, err) ||
        !keep_open(reading, err) || !succeeded(netcdf.nc_inq_nvars(reading->id, &count), err))
        return false;
    const NetcdfVariable *first = NULL;
    NameVector passed_over = {0};
    for (int id = 0; id < count; id++) {
        NetcdfVariable *variable = NEW(arena, NetcdfVariable, 1);
        if (!netcdf_variable(arena, reading->id, id, variable))
            continue;
        first = first ? first : variable;
        if (variable->x_axis != first->x_axis || variable->y_axis != first->y_axis)
            PUSH(arena, &passed_over, variable->name);
        else if (!add_bands(arena, variable, file, err))
            return false;
    }
    if (!first)
        return fail(err, "no variable lies on an axis of longitude (or x) and one of latitude (or y); put a "
                         "curvilinear or unstructured grid on a regular one first, as 'cdo remapcon' does");
    file->passed_over = NAMES_OF(passed_over);
    if (text_equal(first->name, "Band1") && file->bands.count == 1) /* GDAL's word for no name */
        file->bands.items[0].name = file->bands.items[0].variable = NULL;
    if (!netcdf_place(arena, reading->path, reading->id, first, file, err))
        return false;
    find_blocks(first, file);
    return true;
}

bool netcdf_open(Arena *arena, const char *path, bool classic, GridFile *file, Error *err)
{
    file->state =
        COPY(arena, Reading,
             (&(Reading){.path = plain_path(arena, path), .id = -1, .cache_bytes = LEAST_CACHE_BYTES}), 1);
    file->read = read_window;
    file->close = close_file;
    netcdf_lock();
    const bool ok = describe(arena, classic, file, err);
    netcdf_unlock();
    return ok;
}
