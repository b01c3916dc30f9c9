/* Rows of cells as they were written, whatever the format. Cells stay text until their meaning is known, so
 * an id such as 007 is never turned into a number, and a sheet takes no more memory than its file. */
#pragma once

#include "engine/stage/table.h"

#include <string.h>

enum { SHEET_COLUMN_LIMIT = 1000000 };

/* The cell of a workbook's formula that was saved without its value. */
#define UNCALCULATED_FORMULA "#UNCALCULATED!"

enum { RECORD_MARGIN = 80 };

/* A row: `count` trimmed strings, one after another. RECORD_MARGIN bytes on either side may be read, so that
 * cells can be taken many bytes at a time. */
typedef struct {
    const char *cells;
    uint32_t count;
    uint32_t line;
} Record;

typedef struct {
    VECTOR(Record) records; /* none is wholly blank */
    const char *line_word;  /* "line" or "row" */
    char separator;         /* 0 unless it was delimited text */
    const char *missing;    /* the file's own code for a missing value, or NULL */
    /* If it was made from a table: each column's numbers by line - 1, or NULL for a column whose cells might
     * not all be read as those numbers. Past the rows by which a table's form is judged, each of them has
     * only a stand-in for its cell, which shows that it is a number, until records_spell(). */
    const double *const *numbers;
} Sheet;

static inline const char *cell_after(const char *cell)
{
    return cell + strlen(cell) + 1;
}

/* "" beyond the row's end. It walks the row, so use record_cells() for many. */
const char *record_cell(Record record, size_t column);
/* Exactly `width` cells, padded with "". */
Names record_cells(Arena *arena, Record record, size_t width);
size_t record_filled(Record record);

/* Start one as {0}. The owner frees `text`. */
typedef struct {
    Buffer text;
    uint32_t count;
} RecordBuilder;

/* Adds a cell, without the spaces around it. */
void record_add_span(RecordBuilder *builder, const char *text, size_t length);
void record_add(RecordBuilder *builder, const char *text);
/* With the margins. */
const char *record_copy(Arena *arena, const char *cells, size_t size);
/* Copies the row into the arena, and empties the builder for the next. */
Record record_finish(Arena *arena, RecordBuilder *builder, size_t line);

/* Leaves out a blank row. */
void sheet_add(Arena *arena, Sheet *sheet, Record record);
/* Writes out a sheet's `numbers` in those of its records. */
void records_spell(Arena *arena, const double *const *numbers, Record *records, size_t count);
/* A table as R's write.csv would write it. `row_names` may be empty. */
Sheet sheet_from_table(Arena *arena, const Table *table, Names row_names);
