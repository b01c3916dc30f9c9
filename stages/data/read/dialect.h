/* What must be known about delimited text before it is split: its encoding, where its table starts and what
 * separates the cells. */
#pragma once

#include "stages/data/read/options.h"

typedef struct {
    char *start, *end; /* UTF-8, from the end of any comment header; `end` points at a NUL */
    size_t first_line;
    char line_end;
    char separator;
    size_t width;        /* the usual number of cells in a line */
    const char *missing; /* the code that a NOAA header gives, or NULL */
} Dialect;

/* `text` must be writable, with a NUL after it. */
bool dialect_find(Arena *arena, Bytes text, const FormatOptions *options, Dialect *out, Error *err);

/* The end of the line that starts at `line`. */
char *dialect_line_end(const Dialect *dialect, char *line);
