/* The median, without sorting. */
#pragma once

#include <stddef.h>

/* Reorders the values. There must be some, and none may be NAN. */
double median_in_place(double *values, size_t count);
