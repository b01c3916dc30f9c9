/* Writing small grid files, in the ways that other programs do. */
#pragma once

#include "stages/data/grid/gdal_library.h"
#include "tests/support/test.h"

#include <netcdf.h>

typedef struct {
    int columns, rows, bands;
    GDALDataType type;
    const double *place; /* GDAL's six numbers, or NULL */
    const char *system;  /* or NULL */
    const char *const *options;
    const double *values; /* band after band */
} TiffPlan;

void tiff_write(const char *path, TiffPlan plan);
/* Returns it still open, for more to be set; GDALClose() finishes it. */
GDALDatasetH tiff_create(const char *path, TiffPlan plan);
/* The same pixels in another format. */
void picture_convert(const char *from, const char *driver, const char *to);

// clang-format off
#define NETCDF_WRITERS(X) \
    X(nc_create) X(nc_def_dim) X(nc_def_var) X(nc_put_att_text) X(nc_put_att_double) X(nc_put_var_double) \
    X(nc_enddef) X(nc_redef) X(nc_close) X(nc_def_var_chunking) X(nc__enddef) X(nc_put_vara_double) \
    X(nc_def_var_deflate) X(nc_def_var_endian)
// clang-format on

typedef struct {
    NETCDF_WRITERS(LIBRARY_MEMBER)
    int id;
} NetcdfWriter;

NetcdfWriter netcdf_create(const char *path, int format);
/* Returns the dimension. */
int netcdf_add_axis(const NetcdfWriter *file, const char *name, const char *units, size_t count,
                    const double *values);
/* Returns the variable, to which attributes may be added. */
int netcdf_add_variable(const NetcdfWriter *file, const char *name, nc_type type, int rank,
                        const int *dimensions, const double *values);
void netcdf_add_text(const NetcdfWriter *file, int variable, const char *name, const char *text);
void netcdf_add_number(const NetcdfWriter *file, int variable, const char *name, nc_type type, double value);
