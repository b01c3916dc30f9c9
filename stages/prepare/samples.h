/* What the stages of this family share. */
#pragma once

#include "stages/data/dataset.h"

/* The row of a parameter table for the dataset that a stage works on. */
#define PARAM_DATA(Options) \
    PARAM_INPUT(Options, data), .required = true, .kinds = KINDS(&dataset_kind), .help = "The samples."

/* For a message: "12 samples (a, b, c and 9 more)". */
const char *samples_phrase(Arena *arena, const Dataset *data, Rows rows);
/* The rows in which a column has no value. */
Rows rows_missing(Arena *arena, const Column *column, size_t samples);
