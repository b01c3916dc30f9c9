/* The median, without sorting. */
#pragma once

#include <stddef.h>

/* Reorders the values. There must be some, and none may be NAN. */
double median_in_place(double *values, size_t count);
/* The same, but much sooner if it lies between `low` and `high`, with few others. `work` takes `count`
 * values. */
double median_near(const double *values, size_t count, double low, double high, double *work);
