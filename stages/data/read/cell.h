/* What a cell's text stands for. */
#pragma once

#include "stages/data/read/options.h"
#include "stages/data/read/sheet.h"

#include <math.h>

typedef enum {
    CELL_NUMBER,
    CELL_MISSING, /* blank, or a word such as NA */
    CELL_MARK,    /* stands where a number would: +, <1, or digits with the wrong decimal mark */
    CELL_WORD,
} CellKind;

/* How one file writes its numbers. */
typedef struct {
    bool decimal_comma;
    bool thousands; /* the other mark may group digits in threes */
    Names missing;  /* declared by the user or the file; `items` is NULL if neither did */
} Notation;

Notation notation_find(Arena *arena, const Sheet *sheet, const FormatOptions *options);

/* `value` is NAN unless the cell is a number. A declared code that is a number counts as that number. */
CellKind cell_read(const Notation *notation, const char *cell, double *value);
/* No measurement is this large; the fill values of rasters are. */
#define FILL_VALUES_FROM 1e30

/* A declared code or, if there are none, one like -9999. */
bool is_listed_code(const Notation *notation, double value);

/* Whether a number only marks a gap: a fill value, or such a code. */
static inline bool is_missing_code(const Notation *notation, double value)
{
    return fabs(value) >= FILL_VALUES_FROM ||
           ((notation->missing.items || value <= -99.9) && is_listed_code(notation, value));
}

/* Cells as a column of its own in `arena`: numbers if all that are not missing are numbers, and none is
 * written like a code (007). */
Column cells_to_column(Arena *arena, const Notation *notation, const char *name, Names cells);
/* NULL for a missing cell. */
Column cells_to_texts(Arena *arena, const Notation *notation, const char *name, Names cells);
