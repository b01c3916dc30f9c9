#include "stages/data/grid/read/netcdf_library.h"

#include <pthread.h>

/* Some of the names are macros for a numbered version, which this step expands. */
#define BIND_EXPANDED(function) LIBRARY_BIND(function)

Netcdf netcdf;
Hdf5 hdf5;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void load(void)
{
    void *library = library_open("libnetcdf.so"); /* which brings HDF5 with it */
    {
        Netcdf *table = &netcdf;
        NETCDF_FUNCTIONS(LIBRARY_BIND)
    }
    Hdf5 *table = &hdf5;
    HDF5_FUNCTIONS(BIND_EXPANDED)
    hdf5.H5dont_atexit(); /* its tidying up prints complaints once it has met a damaged file */
}

void netcdf_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    pthread_mutex_lock(&lock);
    hdf5.H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* HDF5 prints its errors unless each thread says not to */
}

void netcdf_unlock(void)
{
    hdf5.H5Eclear2(H5E_DEFAULT); /* a thread's last errors would outlive it */
    pthread_mutex_unlock(&lock);
}

/* Stops the visit at a link to another file, or at a variable whose numbers are kept in others. */
static herr_t leads_outside(hid_t group, const char *name, const H5L_info_t *link, void *unused)
{
    (void)unused;
    if (link->type != H5L_TYPE_HARD)
        return link->type != H5L_TYPE_SOFT;
    const hid_t object = hdf5.H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0)
        return -1;
    bool outside = false;
    if (hdf5.H5Iget_type(object) == H5I_DATASET) {
        const hid_t storage = hdf5.H5Dget_create_plist(object);
        outside = hdf5.H5Pget_external_count(storage) != 0 || hdf5.H5Pget_layout(storage) == H5D_VIRTUAL;
        hdf5.H5Pclose(storage);
    }
    hdf5.H5Oclose(object);
    return outside;
}

hid_t hdf5_open(const char *path)
{
    enum { READ_ONLY = 0 }; /* H5F_ACC_RDONLY calls into the library */
    return hdf5.H5Fopen(path, READ_ONLY, H5P_DEFAULT);
}

bool netcdf_stands_alone(const char *path, Error *err)
{
    const hid_t file = hdf5_open(path);
    const herr_t found =
        file < 0 ? -1 : hdf5.H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, leads_outside, NULL);
    if (file >= 0)
        hdf5.H5Fclose(file);
    if (found < 0)
        return fail(err, "it is damaged or cut short, or another program is writing to it");
    return found == 0 || fail(err, "it takes data from other files; make one file of them, as nccopy does");
}
