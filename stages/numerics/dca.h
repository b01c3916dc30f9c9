/* Detrended correspondence analysis, by segments and with non-linear rescaling (Hill 1979; Hill & Gauch
 * 1980). */
#pragma once

#include "stages/numerics/correspondence.h"

enum { DCA_MOST_SEGMENTS = 46 };

typedef struct {
    size_t axes;
    size_t segments;   /* for detrending; Hill's default is 26 */
    size_t rescalings; /* Hill's default is 4 */
} DcaSettings;

typedef struct {
    /* Scores are in standard deviations of turnover, and the lowest sample is at 0. An eigenvalue is the
     * weighted variance of the samples over that of the taxa. There are fewer axes if the data have no more.
     */
    Axes axes;
    const double *lengths;
    const double *decorana_values; /* the eigenvalues of detrended averaging, before rescaling */
    /* The first axis only parts samples that share next to no taxa, so it has no scale, and none follows. */
    bool disjoint;
} Dca;

Dca dca_fit(Arena *arena, const Abundances *abundances, DcaSettings settings);
