/* Patterns for names (PCRE2, in UTF-8). A pattern matches anywhere in a name unless it has ^ or $. */
#pragma once

#include "engine/stage/param.h"

/* A setting whose field is a `const char *` that is known to compile. */
extern const ParamType param_pattern;

/* Sets matches[i] for each text; a NULL text does not match. */
bool pattern_match(const char *pattern, Names texts, bool *matches, Error *err);
/* For each text that matches, sets out[i] to `replacement` with $1, $2, ... filled in from its groups; for
 * any other, to NULL. */
bool pattern_rewrite(Arena *arena, const char *pattern, const char *replacement, Names texts,
                     const char **out, Error *err);
