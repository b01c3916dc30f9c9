/* Named columns of numbers or text: what stages report, and what results are written from. */
#pragma once

#include "engine/base/serial.h"

/* Exactly one of the two arrays is set. NAN and NULL are missing values. */
typedef struct {
    const char *name;
    const double *numbers;
    const char *const *texts;
} Column;

/* A table borrows its names and arrays. Start one as {.rows = n}. */
typedef struct {
    size_t rows;
    VECTOR(Column) columns;
} Table;

double *numbers_missing(Arena *arena, size_t count);

void table_add(Arena *arena, Table *table, Column column);
void table_add_all(Arena *arena, Table *table, const Table *from);
/* The same columns in a list of its own, to add to or alter. */
Table table_copy(Arena *arena, const Table *table);
/* Add a column of missing values, and return it to be filled. */
double *table_add_numbers(Arena *arena, Table *table, const char *name);
const char **table_add_texts(Arena *arena, Table *table, const char *name);

/* NULL if there is none. */
const Column *table_find(const Table *table, const char *name);
Names table_names(Arena *arena, const Table *table);
bool cell_is_missing(const Column *column, size_t row);
/* Any cell as text, or NULL if it is missing. */
const char *cell_text(Arena *arena, const Column *column, size_t row);
/* Whether a cell is what a recipe wrote: numbers compare as numbers, so 1 matches "1.0". */
bool cell_equals(const Column *column, size_t row, const char *wanted);

/* Row numbers, in any order and perhaps repeated. */
typedef struct {
    const uint32_t *items;
    size_t count;
} Rows;

Column column_take(Arena *arena, const Column *column, Rows rows);
Table table_take(Arena *arena, const Table *table, Rows rows);
/* One table below another, matching columns by name. A column that is text anywhere becomes text. */
Table table_stack(Arena *arena, const Table *parts, size_t count);

void table_save(const Table *table, Writer *to);
Table table_load(Reader *from);

/* RFC 4180, with numbers that read back exactly. Text that a spreadsheet would run as a formula gets a
 * leading apostrophe. */
void table_write_csv(const Table *table, Buffer *out);
/* Some rows of that. The header comes with the first. */
void table_write_csv_part(const Table *table, size_t first_row, size_t rows, Buffer *out);
/* Without the apostrophes, for a program to read. */
void table_write_exact_csv(const Table *table, Buffer *out);
