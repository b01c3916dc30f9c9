/* The African pollen samples of Sobol & Finkelstein (2018), prepared as for the reference values in
 * ../shared/reference/biome-classifiers. Each function skips the test if that folder is absent. */
#pragma once

#include "stages/learners/learner.h"

typedef struct {
    Examples all;      /* 1,109 samples of 107 taxa as proportions, in five biomes */
    Fold holdout;      /* of `all`: the published split */
    Examples training; /* its 998 training samples */
    Queries test;      /* its 111 test samples */
    const double *test_y;
    Folds folds; /* of `training`: the ten folds of the search */
} Africa;

Africa africa_load(Arena *arena);

/* scikit-learn's classes and probabilities for `test`, by the model's name in test_predictions.csv. */
Predictions africa_reference(Arena *arena, const char *model);

/* A learner's 50 candidates of the search, and scikit-learn's mean accuracy for each over `folds`. */
typedef struct {
    const LearnerType *learner;
    const void *const *options;
    const double *scores;
    size_t count;
} AfricaSearch;

AfricaSearch africa_search(Arena *arena, const char *learner);
/* Our own mean accuracy for each candidate, through learner_refit(); NAN where a fit failed. */
const double *africa_search_scores(Arena *arena, const Africa *africa, const AfricaSearch *search);
