/* Steps that change the predictors before a learner sees them. Those that learn from data are fitted anew on
 * each training part, so nothing about a test sample reaches a model through them. */
#pragma once

#include "stages/learners/learner.h"

typedef enum { STEP_SQRT, STEP_LOG1P, STEP_STANDARDIZE, STEP_PCA } PreprocessType;

typedef struct {
    PreprocessType type;
    size_t components;
} PreprocessStep;

typedef LIST_OF(PreprocessStep) Preprocess;

extern const ParamType param_preprocess_step;

/* Whether any step depends on the training samples. */
bool preprocess_learns(Preprocess steps);
void preprocess_save(Preprocess steps, Writer *to);
Preprocess preprocess_load(Reader *from);

/* The steps, fitted. */
typedef struct Transform Transform;

/* Fits on those rows of the examples, or on all if `training` is NULL, and gives all of them transformed. */
const Transform *transform_fit(Arena *arena, Preprocess steps, const Examples *examples, const Rows *training,
                               Examples *out, Error *err);
/* A value outside a step's domain, such as a negative one under a root, is taken at the domain's edge. */
Queries transform_apply(Arena *arena, const Transform *transform, const Queries *queries);
void transform_save(const Transform *transform, Writer *to);
const Transform *transform_load(Reader *from);
