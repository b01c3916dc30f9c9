/* Text with commas, semicolons, tabs, bars or spaces between its cells. */
#pragma once

#include "stages/data/read/options.h"
#include "stages/data/read/sheet.h"

/* `text` must have a NUL after it. It is overwritten, and the sheet points into it. */
bool delimited_read(Arena *arena, Bytes text, const FormatOptions *options, Sheet *out, Error *err);
