/* The training samples as Maxent sees them: presences, and a background that includes them. */
#pragma once

#include "stages/learners/learner.h"

typedef struct {
    Matrix layers;    /* a row for each predictor and a column for each site, the presences first */
    size_t presences; /* columns */
    /* How many times each site counts as a presence, and as background. */
    const double *present, *background;
    double present_total;
    const double *lows, *highs; /* of each predictor */
} Sites;

/* A presence joins the background unless that has a sample with the same values. */
Sites sites_from(Arena *arena, const Examples *examples);
