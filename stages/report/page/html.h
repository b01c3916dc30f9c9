/* Writing HTML. Users' text reaches the page only through these functions, which escape it. */
#pragma once

#include "engine/stage/table.h"

/* Markup with holes: each %s is a text, which is escaped, and each %zu a count. There are no others. */
void html(Buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);

Table without_blank_columns(Arena *arena, const Table *table);
/* A table that the reader can sort, with its numbers rounded for reading. If `status` names a column, its
 * words are shown as badges. */
void html_table(Buffer *out, Arena *arena, const Table *table, const char *status);

/* The page's style sheet, and the script that sorts tables and unfolds the page for printing. */
extern const char html_style[], html_script[];
