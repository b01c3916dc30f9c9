/* The NetCDF library, opened on first use. Neither it nor HDF5 beneath it is safe for threads. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/library.h"

#include <hdf5/serial/H5Dpublic.h>
#include <hdf5/serial/H5Epublic.h>
#include <hdf5/serial/H5Fpublic.h>
#include <hdf5/serial/H5Lpublic.h>
#include <hdf5/serial/H5Opublic.h>
#include <hdf5/serial/H5Ppublic.h>
#include <hdf5/serial/H5Spublic.h>
#include <hdf5/serial/H5Tpublic.h>
#include <netcdf.h>

// clang-format off
#define NETCDF_FUNCTIONS(X) \
    X(nc_close) X(nc_strerror) X(nc_inq_nvars) X(nc_inq_var) X(nc_inq_varid) X(nc_inq_dim) X(nc_inq_att) \
    X(nc_inq_var_chunking) X(nc_get_att_text) X(nc_get_att_string) X(nc_free_string) X(nc_get_att_double) \
    X(nc_get_var_double) X(nc_get_vara_double) X(nc_open) X(nc_set_chunk_cache)
#define HDF5_FUNCTIONS(X) \
    X(H5Eset_auto2) X(H5Fopen) X(H5Fclose) X(H5Lvisit) X(H5Oopen) X(H5Oclose) X(H5Iget_type) \
    X(H5Dget_create_plist) X(H5Pget_external_count) X(H5Pget_layout) X(H5Pclose) X(H5dont_atexit) X(H5Eclear2) \
    X(H5Dopen2) X(H5Dclose) X(H5Dget_type) X(H5Tget_order) X(H5Tget_precision) X(H5Tclose) X(H5Dget_space) \
    X(H5Sget_simple_extent_dims) X(H5Sclose) X(H5Pget_chunk) X(H5Pget_nfilters) X(H5Pget_filter2) \
    X(H5Dget_chunk_storage_size) X(H5Dread_chunk)
// clang-format on

typedef struct {
    NETCDF_FUNCTIONS(LIBRARY_MEMBER)
} Netcdf;

typedef struct {
    HDF5_FUNCTIONS(LIBRARY_MEMBER)
} Hdf5;

/* Usable between these two calls, which let in one thread at a time. */
extern Netcdf netcdf;
extern Hdf5 hdf5;
void netcdf_lock(void);
void netcdf_unlock(void);

/* For reading. Negative on failure. */
hid_t hdf5_open(const char *path);
/* Refuses an HDF5 file, as NetCDF-4 is, that would have the library read other files. */
bool netcdf_stands_alone(const char *path, Error *err);
