/* CSV as programs write it (RFC 4180), split into cells. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/text.h"

typedef VECTOR(Names) CsvRows;

typedef enum { CSV_KEEP_SPACES, CSV_TRIM_SPACES } CsvSpaces; /* around a cell, outside any quotes */

/* Empty lines are passed over. Fails at a stray or unclosed quote. */
bool csv_rows_split(Arena *arena, Bytes text, CsvSpaces spaces, CsvRows *out, Error *err);
