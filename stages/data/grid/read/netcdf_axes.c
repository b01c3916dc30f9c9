#include "stages/data/grid/read/netcdf_axes.h"

#include "engine/base/file.h"
#include "stages/data/grid/gdal_library.h"

#include <string.h>
#include <strings.h>

typedef enum { NO_AXIS, X_AXIS, Y_AXIS } Direction;

const char *netcdf_text(Arena *arena, int file, int variable, const char *attribute)
{
    nc_type type;
    size_t length;
    char *text;
    if (netcdf.nc_inq_att(file, variable, attribute, &type, &length) != NC_NOERR)
        return "";
    if (type == NC_STRING && length == 1 &&
        netcdf.nc_get_att_string(file, variable, attribute, &text) == NC_NOERR) {
        const char *copy = text_copy(arena, text ? text : "");
        netcdf.nc_free_string(1, &text);
        return copy;
    }
    text = NEW(arena, char, length + 1);
    return netcdf.nc_get_att_text(file, variable, attribute, text) == NC_NOERR ? text : "";
}

static Direction direction_of(Arena *arena, int file, int axis, const char *name)
{
    static const char *const signs[][2] = {{"degrees_east", "degrees_north"},
                                           {"degree_east", "degree_north"},
                                           {"degrees_e", "degrees_n"},
                                           {"longitude", "latitude"},
                                           {"projection_x_coordinate", "projection_y_coordinate"},
                                           {"grid_longitude", "grid_latitude"},
                                           {"x", "y"},
                                           {"lon", "lat"},
                                           {"long", "lat"},
                                           {"easting", "northing"}};
    const char *const clues[] = {netcdf_text(arena, file, axis, "units"),
                                 netcdf_text(arena, file, axis, "standard_name"),
                                 netcdf_text(arena, file, axis, "axis"), name};
    for (size_t clue = 0; clue < COUNT_OF(clues); clue++)
        for (size_t i = 0; i < 2 * COUNT_OF(signs); i++)
            if (strcasecmp(clues[clue], signs[i / 2][i % 2]) == 0)
                return i % 2 ? Y_AXIS : X_AXIS;
    return NO_AXIS;
}

/* The variable that has a dimension's name, and that dimension alone. */
static bool find_axis(int file, int dimension, const char *name, int *axis)
{
    int rank, dimensions[NC_MAX_VAR_DIMS];
    return netcdf.nc_inq_varid(file, name, axis) == NC_NOERR &&
           netcdf.nc_inq_var(file, *axis, NULL, NULL, &rank, dimensions, NULL) == NC_NOERR && rank == 1 &&
           dimensions[0] == dimension;
}

bool netcdf_variable(Arena *arena, int file, int id, NetcdfVariable *out)
{
    char name[NC_MAX_NAME + 1];
    int rank, dimensions[NC_MAX_VAR_DIMS], axis;
    *out = (NetcdfVariable){.id = id, .x = NOT_FOUND, .y = NOT_FOUND};
    if (netcdf.nc_inq_var(file, id, name, &out->type, &rank, dimensions, NULL) != NC_NOERR ||
        rank > MOST_DIMENSIONS || out->type == NC_CHAR || out->type >= NC_STRING)
        return false;
    out->name = text_copy(arena, name);
    out->rank = (size_t)rank;
    for (size_t i = 0; i < out->rank; i++) {
        if (netcdf.nc_inq_dim(file, dimensions[i], name, &out->lengths[i]) != NC_NOERR ||
            out->lengths[i] == 0)
            return false;
        const Direction direction =
            find_axis(file, dimensions[i], name, &axis) ? direction_of(arena, file, axis, name) : NO_AXIS;
        if (direction != NO_AXIS) {
            *(direction == X_AXIS ? &out->x : &out->y) = i;
            *(direction == X_AXIS ? &out->x_axis : &out->y_axis) = axis;
        }
    }
    const char *units = netcdf_text(arena, file, id, "units"); /* the cells' own coordinates are no layer */
    return out->x != NOT_FOUND && out->y != NOT_FOUND && !text_equal(units, "degrees_east") &&
           !text_equal(units, "degrees_north");
}

typedef struct {
    double edge, step;
} Spacing;

static double number_or(double fallback, int file, int variable, const char *attribute)
{
    size_t length;
    double number;
    return netcdf.nc_inq_att(file, variable, attribute, NULL, &length) == NC_NOERR && length == 1 &&
                   netcdf.nc_get_att_double(file, variable, attribute, &number) == NC_NOERR
               ? number
               : fallback;
}

static bool read_spacing(Arena *arena, int file, int axis, size_t count, const char *called, Spacing *out,
                         Error *err)
{
    if (count < 2 || count > MOST_RASTER_SIDE)
        return fail(err, "its %s axis has %zu value%s; a grid needs from 2 to %d", called, count,
                    plural(count), MOST_RASTER_SIDE);
    double *centres = NEW(arena, double, count);
    const int status = netcdf.nc_get_var_double(file, axis, centres);
    if (status != NC_NOERR)
        return fail(err, "its %s axis cannot be read (%s)", called, netcdf.nc_strerror(status));
    /* The library unpacks nothing, and an axis may be packed like any variable. */
    const double scale = number_or(1, file, axis, "scale_factor"),
                 offset = number_or(0, file, axis, "add_offset");
    for (size_t i = 0; i < count; i++)
        centres[i] = centres[i] * scale + offset;
    /* Longitudes may pass from 359 to 0, or from 179 to -179. */
    const bool angular = text_starts_with(netcdf_text(arena, file, axis, "units"), "degree");
    for (size_t i = 1; angular && count > 2 && i < count; i++)
        centres[i] -= 360 * round((centres[i] - centres[i - 1]) / 360);
    const double step = (centres[count - 1] - centres[0]) / (double)(count - 1);
    for (size_t i = 0; i < count; i++)
        if (!(fabs(centres[i] - centres[0] - step * (double)i) < 0.01 * fabs(step)))
            return fail(err,
                        "its %s axis is uneven: value %zu is %.8g, where even steps would give %.8g; put it "
                        "on a regular grid first, as 'cdo remapcon' does",
                        called, i + 1, centres[i], centres[0] + step * (double)i);
    *out = (Spacing){centres[0] - step / 2, step};
    return true;
}

/* GDAL knows how CF describes projections. Returns the metres in a unit of the system. */
static double read_system(Arena *arena, const char *path, const char *variable, GridFile *out)
{
    gdal_start();
    GDALDatasetH dataset = gdal.GDALOpenEx(path, GDAL_OF_MULTIDIM_RASTER | GDAL_OF_INTERNAL, WORDS("netCDF"),
                                           NULL, WORDS(path_name(path)));
    GDALGroupH root = dataset ? gdal.GDALDatasetGetRootGroup(dataset) : NULL;
    GDALMDArrayH array = root ? gdal.GDALGroupOpenMDArray(root, variable, NULL) : NULL;
    OGRSpatialReferenceH system = array ? gdal.GDALMDArrayGetSpatialRef(array) : NULL;
    Error fault = {"its grid_mapping is not understood; give 'crs', such as EPSG:3035"};
    out->has_system = system && gdal_projection(arena, system, &out->raster.projection, &fault);
    out->system_fault = out->has_system ? NULL : text_copy(arena, fault.message);
    const double metres = system ? gdal.OSRGetLinearUnits(system, NULL) : 1;
    if (system)
        gdal.OSRRelease(system);
    gdal.GDALMDArrayRelease(array);
    gdal.GDALGroupRelease(root);
    gdal.GDALClose(dataset);
    return metres;
}

/* Whether a grid_mapping says no more than that the axes are longitude from Greenwich and latitude, which
 * spares the start of GDAL. */
static bool maps_plainly(Arena *arena, int file, const char *mapping)
{
    int id;
    return netcdf.nc_inq_varid(file, mapping, &id) == NC_NOERR &&
           text_equal(netcdf_text(arena, file, id, "grid_mapping_name"), "latitude_longitude") &&
           number_or(0, file, id, "longitude_of_prime_meridian") == 0;
}

bool netcdf_place(Arena *arena, const char *path, int file, const NetcdfVariable *variable, GridFile *out,
                  Error *err)
{
    if (text_equal(netcdf_text(arena, file, variable->x_axis, "standard_name"), "grid_longitude"))
        return fail(err, ROTATED_POLE);
    out->raster = (Raster){.columns = variable->lengths[variable->x], .rows = variable->lengths[variable->y]};
    Spacing x, y;
    if (!read_spacing(arena, file, variable->x_axis, out->raster.columns, "x", &x, err) ||
        !read_spacing(arena, file, variable->y_axis, out->raster.rows, "y", &y, err))
        return false;
    const char *units = netcdf_text(arena, file, variable->x_axis, "units");
    const char *mapping = netcdf_text(arena, file, variable->id, "grid_mapping");
    const bool in_degrees = text_starts_with(units, "degree");
    const bool in_km = text_equal(units, "km") || text_starts_with(units, "kilomet");
    double metres = 1;
    if (*mapping && !(in_degrees && maps_plainly(arena, file, mapping)))
        metres = read_system(arena, path, variable->name, out);
    else if (in_km || text_equal(units, "m") || text_starts_with(units, "met"))
        out->system_fault =
            "its axes are lengths, and it states no coordinate system; give 'crs', such as EPSG:3035";
    if (in_degrees && !out->has_system) {
        out->has_system = true;
        out->system_fault = NULL;
    }
    const double factor = in_km ? 1000 / metres : 1;
    grid_file_place(out, x.edge * factor, y.edge * factor, x.step * factor, y.step * factor);
    return true;
}
