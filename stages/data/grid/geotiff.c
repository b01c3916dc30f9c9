/* GDAL writes the file's description and leaves its strips out. Those are compressed by ISA-L on all
 * threads, and added through libtiff. */
#include "stages/data/grid/geotiff.h"

#include "engine/base/number.h"
#include "engine/base/pool.h"
#include "stages/data/grid/gdal_library.h"

#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <tiffio.h>

enum { STRIPS_A_THREAD = 4 };
#define CANNOT_WRITE "cannot write the GeoTIFF"

// clang-format off
#define TIFF_FUNCTIONS(X) \
    X(TIFFOpenOptionsAlloc) X(TIFFOpenOptionsSetErrorHandlerExtR) X(TIFFOpenOptionsSetWarningHandlerExtR) \
    X(TIFFOpenOptionsFree) X(TIFFOpenExt) X(TIFFWriteRawStrip) X(TIFFFlush) X(TIFFClose)
// clang-format on
#define ISAL_FUNCTIONS(X) X(isal_deflate_stateless_init) X(isal_deflate_stateless)

static struct {
    TIFF_FUNCTIONS(LIBRARY_MEMBER)
    ISAL_FUNCTIONS(LIBRARY_MEMBER)
} writer;

static void load(void)
{
    __typeof__(writer) *table = &writer;
    void *library = library_open("libtiff.so");
    TIFF_FUNCTIONS(LIBRARY_BIND)
    library = library_open("libisal.so");
    ISAL_FUNCTIONS(LIBRARY_BIND)
}

/* Each tile of each layer is one strip of the file. */
typedef struct {
    const Grid *grid;
    bool needs_doubles;
    size_t first; /* of the strips in hand */
    size_t room;  /* for each of them */
    uint8_t *strips;
    size_t *sizes;
} Export;

VECTORIZED static const float *narrowed(Arena *arena, const double *values, size_t count)
{
    float *singles = NEW_UNSET(arena, float, count);
    for (size_t i = 0; i < count; i++)
        singles[i] = (float)values[i];
    return singles;
}

static bool compress_strip(void *context, size_t index, Arena *scratch, Error *err)
{
    const Export *job = context;
    const size_t tiles = raster_tile_count(&job->grid->raster), strip = job->first + index;
    const Tile tile = raster_tile(&job->grid->raster, strip % tiles);
    const double *values = grid_read_rows(scratch, job->grid, strip / tiles, tile.first_row, tile.rows, err);
    if (!values)
        return false;
    struct isal_zstream *stream = NEW(scratch, struct isal_zstream, 1);
    writer.isal_deflate_stateless_init(stream);
    stream->level = 3; /* 1 and 2 hash the address of the stream, so their bytes vary from run to run */
    stream->level_buf_size = ISAL_DEF_LVL3_DEFAULT;
    stream->level_buf = NEW_UNSET(scratch, uint8_t, stream->level_buf_size);
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = job->needs_doubles ? (void *)values : (void *)narrowed(scratch, values, tile.cells);
    stream->avail_in = (uint32_t)(tile.cells * (job->needs_doubles ? sizeof(double) : sizeof(float)));
    stream->next_out = job->strips + index * job->room;
    stream->avail_out = (uint32_t)job->room;
    const int status = writer.isal_deflate_stateless(stream);
    job->sizes[index] = stream->total_out;
    return status == COMP_OK || fail(err, "cannot compress the GeoTIFF (ISA-L's error %d)", status);
}

static bool write_strips(Arena *arena, Export *job, TIFF *file, Error *err)
{
    const size_t strips = job->grid->layers.count * raster_tile_count(&job->grid->raster),
                 wanted = STRIPS_A_THREAD * pool_threads(), at_once = strips < wanted ? strips : wanted;
    /* What does not shrink gains a few bytes for each block of it. */
    job->room = raster_tile(&job->grid->raster, 0).cells * (sizeof(double) + 1) + 1024;
    job->strips = NEW_UNSET(arena, uint8_t, at_once * job->room);
    job->sizes = NEW(arena, size_t, at_once);
    for (job->first = 0; job->first < strips; job->first += at_once) {
        const size_t count = strips - job->first < at_once ? strips - job->first : at_once;
        if (!parallel_for(count, compress_strip, job, err))
            return false;
        for (size_t i = 0; i < count; i++)
            if (writer.TIFFWriteRawStrip(file, (uint32_t)(job->first + i), job->strips + i * job->room,
                                         (tmsize_t)job->sizes[i]) < 0)
                return fail_errno(err, CANNOT_WRITE);
    }
    return writer.TIFFFlush(file) || fail_errno(err, CANNOT_WRITE);
}

static int stay_silent(TIFF *file, void *context, const char *function, const char *format, va_list arguments)
{
    (void)file, (void)context, (void)function, (void)format, (void)arguments;
    return 1;
}

static bool add_strips(Arena *arena, Export *job, const char *path, Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    TIFFOpenOptions *options = writer.TIFFOpenOptionsAlloc();
    writer.TIFFOpenOptionsSetErrorHandlerExtR(options, stay_silent, NULL);
    writer.TIFFOpenOptionsSetWarningHandlerExtR(options, stay_silent, NULL);
    TIFF *file = writer.TIFFOpenExt(path, "r+", options);
    const bool ok = file ? write_strips(arena, job, file, err) : fail_errno(err, CANNOT_WRITE);
    if (file)
        writer.TIFFClose(file);
    writer.TIFFOpenOptionsFree(options);
    return ok;
}

static void describe(Arena *arena, const Grid *grid, GDALDatasetH file)
{
    const Raster *raster = &grid->raster;
    gdal.GDALSetGeoTransform(file,
                             (double[]){raster->west, raster->width, 0, raster->north, 0, -raster->height});
    OGRSpatialReferenceH system = gdal_system(raster->projection);
    gdal.GDALSetSpatialRef(file, system);
    gdal.OSRRelease(system);
    for (size_t i = 0; i < grid->layers.count; i++) {
        const GridLayer *layer = &grid->layers.items[i];
        GDALRasterBandH band = gdal.GDALGetRasterBand(file, (int)i + 1);
        gdal.GDALSetDescription(band, layer->name);
        gdal.GDALSetRasterNoDataValue(band, NAN);
        for (size_t j = 0; j < layer->labels.count; j++)
            gdal.GDALSetMetadataItem(
                band, text_format(arena, CATEGORY_PREFIX "%s", number_text(arena, layer->codes[j])),
                layer->labels.items[j], NULL);
    }
}

static bool write_head(Arena *arena, const Export *job, const char *path, Error *err)
{
    const Raster *raster = &job->grid->raster;
    const char *options[] = {"COMPRESS=DEFLATE",
                             "INTERLEAVE=BAND",
                             "BIGTIFF=IF_SAFER",
                             "SPARSE_OK=TRUE",
                             text_format(arena, "BLOCKYSIZE=%zu", raster_tile(raster, 0).rows),
                             NULL};
    GDALDatasetH file = gdal.GDALCreate(gdal.GDALGetDriverByName("GTiff"), plain_path(arena, path),
                                        (int)raster->columns, (int)raster->rows, (int)job->grid->layers.count,
                                        job->needs_doubles ? GDT_Float64 : GDT_Float32, (char **)options);
    if (!file)
        return fail(err, "cannot create the GeoTIFF: %s", gdal_reason());
    describe(arena, job->grid, file);
    gdal.GDALClose(file);
    return gdal.CPLGetLastErrorType() < CE_Failure || fail(err, CANNOT_WRITE ": %s", gdal_reason());
}

bool geotiff_write(const Grid *grid, const char *path, Error *err)
{
    Export job = {.grid = grid};
    for (size_t layer = 0; layer < grid->layers.count; layer++)
        for (size_t i = 0; i < raster_tile_count(&grid->raster); i++)
            job.needs_doubles |= grid->layers.items[layer].tiles[i].needs_doubles;
    gdal_start();
    Arena *arena = arena_create();
    gdal.CPLSetThreadLocalConfigOption("GDAL_PAM_ENABLED", "NO"); /* no side-car */
    const bool ok = write_head(arena, &job, path, err) && add_strips(arena, &job, path, err);
    gdal.CPLSetThreadLocalConfigOption("GDAL_PAM_ENABLED", NULL);
    arena_destroy(arena);
    return ok;
}
