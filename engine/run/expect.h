/* Comparing results with the figures in a recipe's `expect`. */
#pragma once

#include "engine/run/run.h"

/* A row for each expectation whose stage was to be run or is up to date, as Overview.expectations describes.
 * Every column is text. A figure that cannot be found has failed, and `reason` says why. */
Table run_expectations(Arena *arena, const Run *run);
