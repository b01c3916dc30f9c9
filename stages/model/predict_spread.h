/* The bootstrap of `predict`. */
#pragma once

#include "stages/learners/model.h"

/* Adds the columns `sd` and `sep` to `results`, and writes the tables `coefficients` and `drivers` if the
 * learner has a coefficient for each taxon. */
bool add_spread(const StageCall *call, Input model, size_t replicates, const Dataset *data,
                const ModelQueries *queries, Table *results, Error *err);
