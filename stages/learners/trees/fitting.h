/* Fitting `tree` and `forest`, whose options are TreeOptions, once or as a batch. */
#pragma once

#include "stages/learners/learner.h"

bool trees_fit(const Fit *fit, const void **fitted, Error *err);
bool trees_fit_batch(const LearnerType *learner, const Batch *batch);
