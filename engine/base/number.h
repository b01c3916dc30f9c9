/* Numbers to text and back, exactly, and the same in every locale. */
#pragma once

#include "engine/base/buffer.h"

#include <stdbool.h>

enum { NUMBER_TEXT_SIZE = 32 };

/* Accepts a whole finite decimal such as -1, .5 or 2e-3, and nothing else: no spaces, hex, "nan" or "inf". */
bool number_parse_span(const char *text, size_t length, double *out);
bool number_parse(const char *text, double *out);
/* The same for many, and several times as fast, but only for the usual kind: up to 15 characters, without a
 * plus or an exponent. Any other text gives NAN. Sixteen bytes are read from the start of each. */
void number_parse_batch(const char *const *texts, size_t count, double *out);

/* Writes the fewest digits that read back as the same number, laid out as by "%.15g". Returns the length. */
size_t number_format(double value, char out[NUMBER_TEXT_SIZE]);
const char *number_text(Arena *arena, double value);
