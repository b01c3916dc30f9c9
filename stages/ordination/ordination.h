/* What the parts of the `ordinate` stage share. */
#pragma once

#include "stages/data/dataset.h"
#include "stages/numerics/dca.h"
#include "stages/numerics/pca.h"

typedef enum { METHOD_DCA, METHOD_PCA, METHOD_CA, METHOD_CCA } Method;
typedef enum { TRANSFORM_NONE, TRANSFORM_SQRT, TRANSFORM_LOG1P } Transform;

typedef struct {
    Input data, passive;
    int method, transform, permute;
    long axes, segments, rescalings, permutations;
    bool standardize, downweight, test_each;
    Names constraints, conditions;
    const char *colour;
} Options;

/* The samples that define the axes. */
typedef struct {
    Dataset data;          /* without the samples and taxa that can take no part */
    Treatment treatment;   /* for passive samples */
    Matrix values;         /* transformed, and multiplied by the factors */
    const double *factors; /* for each taxon; NULL if all are 1 */
} Active;

bool active_prepare(const StageCall *call, const Dataset *data, Active *out, Error *err);

/* Other samples, brought into line with those. */
typedef struct {
    Matrix values;
    const double *matched; /* the share of each sample that is in the ordination's taxa */
} Passive;

bool passive_prepare(const StageCall *call, const Active *active, const Dataset *data, Passive *out,
                     Error *err);

typedef struct {
    Axes axes;
    Names names;    /* of the axes */
    double total;   /* inertia or variance */
    const Pca *pca; /* NULL for the methods of weighted averaging */
    const Dca *dca;
    Matrix fitted; /* constrained axes by samples */
} Ordination;

/* CA or CCA. Also makes the tables that only CCA has. */
bool ordinate_correspondence(const StageCall *call, const Active *active, Ordination *out, Error *err);

/* "axis1", "axis2", ... from the rows of a matrix. */
void table_add_rows(Arena *arena, Table *table, const char *prefix, const Matrix *rows);
/* The tables and figures that all methods have. `fossil` and `passive` may both be NULL. */
bool ordination_present(const StageCall *call, const Active *active, const Ordination *ordination,
                        const Dataset *fossil, const Passive *passive, Error *err);
