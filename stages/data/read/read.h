/* Reading researchers' tables: delimited text, workbooks and R data, plain or compressed. The format is told
 * from the content. See docs/reading-data.md.
 *
 * `called` is what notes and errors call the file: NAME_OF_FILE in a stage, or else its path. `notes` may be
 * NULL, and so may the options, for the defaults. */
#pragma once

#include "stages/data/read/options.h"

bool read_dataset(Arena *arena, const char *path, const char *called, const ReadOptions *options,
                  Notes *notes, Dataset *out, Error *err);

/* The header and rows as they stand. A column is numbers if all its filled cells are. Blanks and NA are
 * missing. A column's name may be "" (R's row names, say) or repeated. */
bool read_table(Arena *arena, const char *path, const char *called, const FormatOptions *options,
                Notes *notes, Table *out, Error *err);
/* The same, with every column as text, as it was written. */
bool read_text_table(Arena *arena, const char *path, const char *called, const FormatOptions *options,
                     Notes *notes, Table *out, Error *err);
