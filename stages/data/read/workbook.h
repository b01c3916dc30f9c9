/* Excel workbooks. A formula gives the value that was saved with it; nothing is calculated. */
#pragma once

#include "stages/data/read/options.h"
#include "stages/data/read/sheet.h"

/* `content` is a ZIP archive. */
bool xlsx_read(Arena *arena, Bytes content, const FormatOptions *options, Notes *notes, Sheet *out,
               Error *err);
/* `content` is a compound file. */
bool xls_read(Arena *arena, Bytes content, const FormatOptions *options, Notes *notes, Sheet *out,
              Error *err);
/* The same, from the stream of records within that. */
bool xls_read_stream(Arena *arena, Bytes stream, const FormatOptions *options, Notes *notes, Sheet *out,
                     Error *err);

/* What the two readers share. */

enum { WORKBOOK_CELL_LIMIT = 500000000 }; /* rows times columns of one sheet */

typedef struct {
    uint32_t row, column; /* from 0 */
    const char *text;
} PlacedCell;

typedef VECTOR(PlacedCell) PlacedCells;

typedef struct {
    uint32_t column, first_row, last_row;
} Merge;

typedef VECTOR(Merge) Merges;

/* A cell that is merged downwards, such as a site's name, holds for all its rows. */
bool workbook_spread_merges(Arena *arena, Merges merges, PlacedCells *cells, Error *err);

typedef struct Workbook Workbook;

struct Workbook {
    Names sheets;
    const bool *hidden;
    /* The filled cells of one sheet, in any order. */
    bool (*read)(Arena *arena, const Workbook *workbook, size_t sheet, PlacedCells *out, Error *err);
    const void *context;
};

/* Reads the sheet that the options name, or else the only one that holds a table. */
bool workbook_read(Arena *arena, const Workbook *workbook, const FormatOptions *options, Notes *notes,
                   Sheet *out, Error *err);
