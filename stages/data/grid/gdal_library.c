#include "stages/data/grid/gdal_library.h"

#include "engine/base/environment.h"
#include "engine/base/text.h"
#include "stages/data/grid/proj_library.h"
#include "stages/data/grid/projection.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

/* Rows are read once and in order, so the cache need only hold the blocks in hand. */
enum { BLOCK_CACHE_BYTES = 64 << 20 };

Gdal gdal;

/* After a write fails, libtiff's last message no longer says why. */
static _Thread_local int disk_failure;

/* GDAL keeps each thread's last message, which is otherwise all that is wanted. */
static void stay_silent(CPLErr level, CPLErrorNum number, const char *message)
{
    (void)level, (void)number, (void)message;
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        disk_failure = errno;
}

/* GDAL takes any of its options from the environment, which is in no cache key, and has no way to be told
 * not to. These are those that bear on what Varve reads, converts or writes. */
__attribute__((constructor)) static void forget_options(void)
{
    environment_remove(
        (const char *const[]){"GTIFF_", "GDAL_TIFF_", "GDAL_NETCDF_", "GDAL_JPEG_", "GDAL_PAM_", "OSR_",
                              "OGR_CT_", "GDAL_DISABLE_READDIR_ON_OPEN=", "GDAL_READDIR_LIMIT_ON_OPEN=",
                              "GDAL_MAX_BAND_COUNT=", "CHECK_WITH_INVERT_PROJ=", "CENTER_LONG=",
                              "CONVERT_YCBCR_TO_RGB=", "ESRI_XML_PAM=", "PROJ_AUX_DB=", NULL});
}

static void load(void)
{
    void *library = library_open("libgdal.so");
    Gdal *table = &gdal;
    GDAL_FUNCTIONS(LIBRARY_BIND)
    gdal.CPLSetErrorHandler(stay_silent);
    gdal.OSRSetPROJSearchPaths((const char *const[]){proj_data_folder, NULL});
    gdal.GDALSetCacheMax64(BLOCK_CACHE_BYTES);
    gdal.OSRSetPROJEnableNetwork(false);
    gdal.GDALRegister_GTiff();
    gdal.GDALRegister_netCDF();
    gdal.GDALRegister_PNG();
    gdal.GDALRegister_JPEG();
    gdal.GDALRegister_GIF();
    gdal.GDALRegister_BMP();
    /* Last, since this replaces all options, and the first driver brought those of ~/.gdal/gdalrc. */
    gdal.CPLSetConfigOptions((const char *const[]){
        "GDAL_NUM_THREADS=1", "GDAL_PAM_ENABLED=YES", "GDAL_GEOREF_SOURCES=PAM,INTERNAL,WORLDFILE",
        "GTIFF_HONOUR_NEGATIVE_SCALEY=YES", "GDAL_ERROR_ON_LIBJPEG_WARNING=YES", NULL});
}

void gdal_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    gdal.CPLErrorReset();
    errno = disk_failure = 0;
}

const char *gdal_reason(void)
{
    if (disk_failure)
        return strerrordesc_np(disk_failure);
    const char *message = gdal.CPLGetLastErrorMsg(), *last = strrchr(message, ':');
    if (last)
        message = last + 1 + strspn(last + 1, " ");
    return *message ? message : "no reason given";
}

const char *plain_path(Arena *arena, const char *path)
{
    return text_format(arena, "%s%s", *path == '/' ? "/." : "./", path);
}

bool gdal_projection(Arena *arena, OGRSpatialReferenceH system, const char **projection, Error *err)
{
    *projection = NULL;
    if (gdal.OSRIsDerivedGeographic(system))
        return fail(err, ROTATED_POLE);
    char *wkt = NULL;
    if (gdal.OSRIsProjected(system) || gdal.OSRIsGeographic(system))
        gdal.OSRExportToWktEx(system, &wkt, (const char *const[]){"FORMAT=WKT2_2019", "MULTILINE=NO", NULL});
    const char *text = text_copy(arena, wkt ? wkt : "");
    gdal.VSIFree(wkt);
    if (gdal.OSRIsGeographic(system) && projection_is_degrees(text))
        return true;
    *projection = text;
    if (strstr(*projection, "PARAMETERFILE[") || strstr(*projection, "grids="))
        return fail(err,
                    "the coordinate system rests on another file; give 'crs' as a code, such as EPSG:27700");
    return **projection ||
           fail(err, "the coordinate system is not tied to the Earth; give 'crs', such as EPSG:3035");
}

OGRSpatialReferenceH gdal_system(const char *projection)
{
    OGRSpatialReferenceH system = gdal.OSRNewSpatialReference(projection);
    if (!projection)
        gdal.OSRSetWellKnownGeogCS(system, "WGS84");
    if (system)
        gdal.OSRSetAxisMappingStrategy(system, OAMS_TRADITIONAL_GIS_ORDER);
    return system;
}
