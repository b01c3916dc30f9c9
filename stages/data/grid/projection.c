#include "stages/data/grid/projection.h"

#include "engine/base/text.h"
#include "stages/data/grid/gdal_library.h"
#include "stages/data/grid/proj_library.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A conversion takes milliseconds to set up and serves one thread at a time, so idle ones are kept. */
typedef struct Conversion {
    struct Conversion *next;
    PJ_CONTEXT *context;
    PJ *from_degrees;
    char projection[];
} Conversion;

static Conversion *idle;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

static Conversion *take_idle(const char *projection)
{
    pthread_mutex_lock(&idle_lock);
    Conversion **link = &idle;
    while (*link && !text_equal((*link)->projection, projection))
        link = &(*link)->next;
    Conversion *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&idle_lock);
    return found;
}

static void leave_idle(Conversion *conversion)
{
    pthread_mutex_lock(&idle_lock);
    conversion->next = idle;
    idle = conversion;
    pthread_mutex_unlock(&idle_lock);
}

static PJ *read_wkt(PJ_CONTEXT *context, const char *wkt)
{
    return proj.proj_create_from_wkt(context, wkt, (const char *const[]){"STRICT=NO", NULL}, NULL, NULL);
}

static Conversion *conversion_new(const char *projection)
{
    PJ_CONTEXT *context = proj_start();
    PJ *degrees = proj.proj_create(context, "EPSG:4326"), *system = read_wkt(context, projection);
    PJ *found =
        degrees && system ? proj.proj_create_crs_to_crs_from_pj(context, degrees, system, NULL, NULL) : NULL;
    PJ *x_first = found ? proj.proj_normalize_for_visualization(context, found) : NULL;
    proj.proj_destroy(found);
    proj.proj_destroy(system);
    proj.proj_destroy(degrees);
    if (!x_first) {
        proj.proj_context_destroy(context);
        return NULL;
    }
    const size_t size = strlen(projection) + 1;
    Conversion *conversion = memory_resize(NULL, sizeof *conversion + size, 1);
    *conversion = (Conversion){.context = context, .from_degrees = x_first};
    memcpy(conversion->projection, projection, size);
    return conversion;
}

static bool convert(const char *projection, bool to_degrees, double *x, double *y, size_t count, Error *err)
{
    Conversion *conversion = take_idle(projection);
    if (!conversion && !(conversion = conversion_new(projection)))
        return fail(err, "PROJ knows no way between the grid's coordinate system and degrees on the Earth; "
                         "give its 'crs' as a code, such as EPSG:3035");
    for (size_t i = 0; i < count; i++) {
        if (isfinite(x[i] + y[i]))
            proj.proj_trans_generic(conversion->from_degrees, to_degrees ? PJ_INV : PJ_FWD, x + i, 0, 1,
                                    y + i, 0, 1, NULL, 0, 0, NULL, 0, 0);
        if (!isfinite(x[i] + y[i]))
            x[i] = y[i] = NAN;
    }
    leave_idle(conversion);
    return true;
}

bool projection_to_degrees(const char *projection, double *x, double *y, size_t count, Error *err)
{
    return convert(projection, true, x, y, count, err);
}

bool projection_from_degrees(const char *projection, double *lon, double *lat, size_t count, Error *err)
{
    return convert(projection, false, lon, lat, count, err);
}

/* Programs differ in the names, the order of axes and the datum's details that they write for one system.
 * What matters is that places land on the same coordinates, so those of a lattice over the globe are
 * compared. */
bool projections_match(const char *a, const char *b)
{
    enum { ACROSS = 120, DOWN = 60, PLACES = ACROSS * DOWN };
    const double tolerance = 0.01; /* a centimetre, as a rule */
    Arena *scratch = arena_create();
    double *x = NEW(scratch, double, 2UL * PLACES), *y = NEW(scratch, double, 2UL * PLACES);
    for (int row = 0, at = 0; row < 2 * DOWN; row++)
        for (int column = 0; column < ACROSS; column++, at++) {
            x[at] = 3 * column - 178.7;
            y[at] = 3 * (row % DOWN) - 88.3;
        }
    Error ignored;
    bool same = convert(a, false, x, y, PLACES, &ignored) &&
                convert(b, false, x + PLACES, y + PLACES, PLACES, &ignored);
    size_t compared = 0;
    for (size_t i = 0; same && i < PLACES; i++) {
        const double gap = hypot(x[i] - x[i + PLACES], y[i] - y[i + PLACES]);
        compared += isnan(gap) ? 0 : 1;
        same = !(gap > tolerance + 1e-8 * hypot(x[i], y[i]));
    }
    arena_destroy(scratch);
    return same && compared > 0;
}

/* Without any shift of datum or system of heights that is tied to it. Destroys `system`. */
static PJ *horizontal_part(PJ_CONTEXT *context, PJ *system)
{
    const PJ_TYPE type = system ? proj.proj_get_type(system) : PJ_TYPE_UNKNOWN;
    if (type != PJ_TYPE_BOUND_CRS && type != PJ_TYPE_COMPOUND_CRS)
        return system;
    PJ *part = type == PJ_TYPE_BOUND_CRS ? proj.proj_get_source_crs(context, system)
                                         : proj.proj_crs_get_sub_crs(context, system, 0);
    proj.proj_destroy(system);
    return horizontal_part(context, part);
}

bool projection_is_degrees(const char *wkt)
{
    PJ_CONTEXT *context = proj_start();
    PJ *system = horizontal_part(context, read_wkt(context, wkt));
    const PJ_TYPE type = system ? proj.proj_get_type(system) : PJ_TYPE_UNKNOWN;
    double longitude = NAN, radians = NAN;
    if ((type == PJ_TYPE_GEOGRAPHIC_2D_CRS || type == PJ_TYPE_GEOGRAPHIC_3D_CRS) &&
        !proj.proj_crs_is_derived(context, system)) {
        PJ *meridian = proj.proj_get_prime_meridian(context, system),
           *axes = proj.proj_crs_get_coordinate_system(context, system);
        proj.proj_prime_meridian_get_parameters(context, meridian, &longitude, NULL, NULL);
        proj.proj_cs_get_axis_info(context, axes, 0, NULL, NULL, NULL, &radians, NULL, NULL, NULL);
        proj.proj_destroy(meridian);
        proj.proj_destroy(axes);
    }
    proj.proj_destroy(system);
    proj.proj_context_destroy(context);
    return longitude == 0 && fabs(radians * 180 / M_PI - 1) < 1e-6;
}

/* GDAL's reader for any text would also take a path or an address, so it gets only codes. */
static OGRErr import(OGRSpatialReferenceH system, char *text)
{
    if ((strncasecmp(text, "EPSG:", 5) == 0 || strncasecmp(text, "ESRI:", 5) == 0) && text[5] &&
        text[5 + strspn(text + 5, "0123456789")] == '\0')
        return gdal.OSRSetFromUserInput(system, text);
    if (*text == '+')
        return strstr(text, "init") ? OGRERR_FAILURE : gdal.OSRImportFromProj4(system, text);
    if (strchr(text, '['))
        return gdal.OSRImportFromWkt(system, &text);
    /* ArcInfo's form has a keyword on each line. */
    char *lines[64] = {0};
    for (size_t i = 0; i + 1 < COUNT_OF(lines) && text; i++)
        lines[i] = strtok_r(i ? NULL : text, "\r\n", &text);
    return strncasecmp(lines[0] ? lines[0] : "", "Projection", 10) == 0
               ? gdal.OSRImportFromESRI(system, lines)
               : OGRERR_FAILURE;
}

bool projection_parse(Arena *arena, const char *text, const char **projection, Error *err)
{
    *projection = NULL;
    const char *start = text + strspn(text, " \t\r\n\xEF\xBB\xBF");
    if (text_equal(text, "degrees") || strcasecmp(text, "EPSG:4326") == 0 ||
        (text_starts_with(start, "GEOG") && projection_is_degrees(start)))
        return true;
    gdal_start();
    OGRSpatialReferenceH system = gdal.OSRNewSpatialReference(NULL);
    const bool ok = import(system, text_copy(arena, start)) == OGRERR_NONE
                        ? gdal_projection(arena, system, projection, err)
                        : fail(err,
                               "'%.60s' is no known coordinate system; write a code such as EPSG:3035, a "
                               "PROJ string or WKT",
                               text);
    gdal.OSRRelease(system);
    return ok;
}
