/* For training_range: where the training samples lie among climate variables, beside the region's climate and
 * the fossil site's. */
#pragma once

#include "stages/checks/subject.h"
#include "stages/checks/verdict.h"

typedef MAP_OF(double) SiteClimate;

typedef struct {
    Names variables;
    Input region;
    SiteClimate site;
    double tail, warn_gap, warn_side, warn_uncovered;
} ClimateSettings;

#define CLIMATE_TABLES \
    {"coverage", TABLE_DETAIL, \
     "Each `variable`: its `lowest` and `highest` training value, the widest gap (`gap_from`, `gap_to`), " \
     "the `site`'s value, and the training samples `below` and `above` that."}, \
        {"gradient", TABLE_DETAIL, \
         "Each `variable` in 20 equal steps: the step's `middle`, and the `percent` of each `set` " \
         "(training, region, estimates) that lies in it."}, \
        {"region_points", TABLE_INTERNAL, NULL}, {"training_points", TABLE_INTERNAL, NULL}, \
        {"site_point", TABLE_INTERNAL, NULL}, \
    { \
        "site", TABLE_INTERNAL, NULL \
    }

/* Writes those tables and their figures, and adds verdicts on gaps, the site and the region. Does nothing
 * if there is no variable: the target is one only if it is a quantity. */
bool climate_space_check(const Subject *subject, const ClimateSettings *settings, Verdicts *verdicts,
                         Error *err);
