/* A table's columns as classes or as numbers, and its rows in groups. */
#pragma once

#include "engine/stage/table.h"

/* Each number as its text. */
Column column_as_text(Arena *arena, Column column, size_t rows);
/* The column as it is unless every text in it is a number, as the labels of an axis may be. */
Column column_as_numbers(Arena *arena, Column column, size_t rows);

typedef VECTOR(uint32_t) RowList;
#define ROWS_OF(list) ((Rows){(list).items, (list).count})

typedef VECTOR(RowList) RowGroups;

/* The rows that agree in every column, in the order of each group's first. Missing cells agree. */
RowGroups rows_group(Arena *arena, const Table *keys);
/* The first row of each. */
Rows groups_first_rows(Arena *arena, RowGroups groups);
