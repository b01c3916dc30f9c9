/* Canonical correspondence analysis (ter Braak 1986), also partial. Without variables it is plain CA. */
#pragma once

#include "engine/base/rng.h"
#include "stages/numerics/correspondence.h"

/* Each has a row for each variable, of which there may be none, and a column for each sample. */
typedef struct {
    Matrix conditions; /* their effect is removed first */
    Matrix constraints;
} CcaVariables;

typedef struct {
    /* The constrained axes, then the residual ones. Taxon scores have weighted mean 0 and variance 1. Sample
     * scores are their weighted averages, less what the conditions explain, and on a residual axis less what
     * the constraints explain. */
    Axes axes;
    Matrix fitted; /* constrained axes by samples: the part of the scores that the constraints explain */
    Matrix correlations; /* constrained axes by constraints: weighted, with `fitted` */
    double conditional_inertia, constrained_inertia;
    size_t conditional_rank, constrained_rank;
} Cca;

/* At most `axes` axes. A variable that is a combination of those before it is passed over. */
Cca cca_fit(Arena *arena, const Abundances *abundances, CcaVariables variables, size_t axes);

typedef enum { PERMUTE_FREELY, PERMUTE_BY_SHIFTS } Permuting;

typedef struct {
    size_t rank;
    double inertia, pseudo_f, p_value; /* the last two are NAN if there is nothing to test */
} CcaTest;

/* Whether the constraints explain more than chance, given the conditions. What is permuted is the part of the
 * constraints that the conditions leave, which keeps the test's level when sample sums differ widely. */
CcaTest cca_test(const Abundances *abundances, CcaVariables variables, size_t permutations,
                 Permuting permuting, Rng rng);
