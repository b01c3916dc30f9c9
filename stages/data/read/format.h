/* Telling a file's format from its content, and handing it to the right reader. */
#pragma once

#include "stages/data/read/options.h"
#include "stages/data/read/sheet.h"

bool format_read(Arena *arena, const char *path, const FormatOptions *options, Notes *notes, Sheet *out,
                 Error *err);
