/* Fitting and refitting learners in tests. */
#pragma once

#include "stages/learners/learner.h"

/* From settings such as "{type: knn, k: 3}". */
Variant learner_from(Arena *arena, const char *settings);
/* The fit must succeed. `notes` may be NULL. */
const void *fit_learner(Arena *arena, const Variant *learner, const Examples *examples, Notes *notes);
/* The message of a fit that must fail. */
const char *fit_failure(Arena *arena, const Variant *learner, const Examples *examples);
Predictions fit_and_predict(Arena *arena, const char *settings, const Examples *examples,
                            const Queries *queries);

/* What a batch delivered for one setting and fold. */
typedef struct {
    size_t deliveries;
    const char *failure;
    Predictions test, extra;
    Predictions from_fitted; /* of the test samples, if the batch `wants_fitted` */
} Delivered;

/* A batch's deliveries, kept. */
typedef struct {
    Arena *arena;
    const LearnerType *learner;
    Delivered *items; /* by setting, then fold */
} Deliveries;

/* Makes the batch deliver to what is returned. */
const Deliveries *keep_deliveries(Arena *arena, const LearnerType *learner, Batch *batch);
