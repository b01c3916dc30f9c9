/* Projected coordinate systems, given as WKT. Threads may call these at once. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/error.h"

#include <stddef.h>

/* Both work in place, and give NAN for a point that the other system does not cover. */
bool projection_to_degrees(const char *projection, double *x, double *y, size_t count, Error *err);
bool projection_from_degrees(const char *projection, double *lon, double *lat, size_t count, Error *err);
/* Whether two texts describe one system. */
bool projections_match(const char *a, const char *b);
/* Whether WKT describes plain longitudes from Greenwich and latitudes, in degrees, on any datum. */
bool projection_is_degrees(const char *wkt);
/* From a code such as EPSG:3035, a PROJ string, WKT or the text of a .prj file. Degrees give NULL. */
bool projection_parse(Arena *arena, const char *text, const char **projection, Error *err);
