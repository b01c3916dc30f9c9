/* PROJ, opened on first use. It starts in a fifth of the time that GDAL does. */
#pragma once

#include "engine/base/library.h"

#include <proj.h>

// clang-format off
#define PROJ_FUNCTIONS(X) \
    X(proj_context_create) X(proj_context_destroy) X(proj_context_set_search_paths) X(proj_log_func) \
    X(proj_context_set_enable_network) X(proj_create) X(proj_create_from_wkt) X(proj_destroy) \
    X(proj_create_crs_to_crs_from_pj) X(proj_normalize_for_visualization) X(proj_trans_generic) \
    X(proj_get_type) X(proj_get_source_crs) X(proj_crs_get_sub_crs) X(proj_crs_is_derived) \
    X(proj_get_prime_meridian) X(proj_prime_meridian_get_parameters) X(proj_crs_get_coordinate_system) \
    X(proj_cs_get_axis_info)
// clang-format on

typedef struct {
    PROJ_FUNCTIONS(LIBRARY_MEMBER)
} Proj;

/* The data of the PROJ that this build was made against. The Makefile writes the definition. Not those of a
 * conda environment or in the user's folder, which may be of another version, or shift datums otherwise. */
extern const char proj_data_folder[];

/* Usable once proj_start() has returned. */
extern Proj proj;
/* A silent context without the network, which serves one thread at a time. The caller destroys it. */
PJ_CONTEXT *proj_start(void);
