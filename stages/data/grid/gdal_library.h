/* GDAL, opened on first use, with only the drivers that read the one file they are given.
 *
 * GDAL is re-entrant: threads may work at once, but never on the same dataset or reference system. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/error.h"
#include "engine/base/library.h"

#include <gdal/cpl_conv.h>
#include <gdal/gdal.h>
#include <gdal/gdal_frmts.h>
#include <gdal/ogr_srs_api.h>

// clang-format off
#define GDAL_FUNCTIONS(X) \
    X(CPLErrorReset) X(CPLGetLastErrorMsg) X(CPLGetLastErrorType) X(CPLSetConfigOptions) \
    X(CPLSetThreadLocalConfigOption) X(CPLSetErrorHandler) X(VSIFree) X(GDALSetCacheMax64) \
    X(GDALRegister_GTiff) X(GDALRegister_netCDF) X(GDALRegister_PNG) X(GDALRegister_JPEG) \
    X(GDALRegister_GIF) X(GDALRegister_BMP) X(GDALOpenEx) X(GDALCreate) X(GDALClose) X(GDALFlushCache) \
    X(GDALGetDriverByName) X(GDALGetMetadata) X(GDALGetMetadataItem) \
    X(GDALSetMetadataItem) X(GDALGetDescription) X(GDALSetDescription) X(GDALGetRasterXSize) \
    X(GDALGetRasterYSize) X(GDALGetRasterCount) X(GDALGetRasterBand) X(GDALGetGeoTransform) \
    X(GDALSetGeoTransform) X(GDALGetSpatialRef) X(GDALSetSpatialRef) X(GDALGetBlockSize) \
    X(GDALGetRasterDataType) X(GDALDataTypeIsComplex) X(GDALGetRasterNoDataValue) \
    X(GDALSetRasterNoDataValue) X(GDALGetRasterScale) X(GDALGetRasterOffset) X(GDALGetRasterCategoryNames) \
    X(GDALGetRasterColorInterpretation) X(GDALGetRasterColorTable) X(GDALGetColorEntry) \
    X(GDALGetMaskFlags) X(GDALGetMaskBand) X(GDALDatasetRasterIOEx) X(GDALRasterIOEx) \
    X(GDALDatasetGetRootGroup) X(GDALGroupRelease) X(GDALGroupOpenMDArray) X(GDALMDArrayRelease) \
    X(GDALMDArrayGetSpatialRef) X(OSRNewSpatialReference) X(OSRRelease) X(OSRSetFromUserInput) \
    X(OSRImportFromWkt) X(OSRImportFromProj4) X(OSRImportFromESRI) X(OSRExportToWktEx) \
    X(OSRSetAxisMappingStrategy) X(OSRIsGeographic) X(OSRIsDerivedGeographic) X(OSRIsProjected) \
    X(OSRGetLinearUnits) X(OSRSetPROJEnableNetwork) X(OSRSetWellKnownGeogCS) X(OSRSetPROJSearchPaths)
// clang-format on

typedef struct {
    GDAL_FUNCTIONS(LIBRARY_MEMBER)
} Gdal;

/* Usable once gdal_start() has returned, which any thread may call at any time. */
extern Gdal gdal;
void gdal_start(void);

/* GDAL's words for this thread's last failure, without the name of the file that it was reading. */
const char *gdal_reason(void);

/* The path in a form that neither GDAL nor NetCDF can take for an address or a virtual file. */
const char *plain_path(Arena *arena, const char *path);
#define ROTATED_POLE \
    "the grid has a rotated pole; put it on plain longitudes and latitudes first, as gdalwarp does"
/* What a Raster holds for this system: WKT, or NULL for degrees. Refuses one that a grid cannot be in. */
bool gdal_projection(Arena *arena, OGRSpatialReferenceH system, const char **projection, Error *err);
/* The other way, with x before y. The caller releases it. */
OGRSpatialReferenceH gdal_system(const char *projection);
