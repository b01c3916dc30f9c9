/* What a user can say about a file. Zeroed options, with the choices UNSET_CHOICE, leave all to the reader.
 */
#pragma once

#include "stages/data/dataset.h"
#include "stages/data/selection.h"

typedef enum { DECIMAL_POINT, DECIMAL_COMMA } Decimal;
typedef enum { LAYOUT_WIDE, LAYOUT_TRANSPOSED, LAYOUT_LONG } Layout;
typedef enum { BLANKS_ZERO } Blanks;
typedef enum { DUPLICATES_SUM } Duplicates;
typedef enum { RECORDS_CLEAN, RECORDS_ALL } Records;

/* How bytes become rows of cells. */
typedef struct {
    const char *encoding, *sheet;
    Names objects;
    int separator; /* a position in SEPARATORS */
    int decimal;
    long header; /* its line; not above 0 if it is to be found */
    Names missing;
} FormatOptions;

#define SEPARATORS "\t;,| "
#define FORMAT_DEFAULTS \
    { \
        .separator = UNSET_CHOICE, .decimal = UNSET_CHOICE \
    }

/* How those rows become a dataset. */
typedef struct {
    FormatOptions format;
    int layout;
    Names id;
    const char *roles[ROLE_COUNT];
    Selection taxa;
    int units;
    const char *taxon_column, *value_column;
    Names groups, elements;
    int blanks, duplicates, records;
    MAP_OF(double) marks;
    bool only_to_store; /* no setting: the caller can do with the dataset's `packed` in place of its values */
} ReadOptions;

#define READ_DEFAULTS \
    { \
        .format = FORMAT_DEFAULTS, .layout = UNSET_CHOICE, .units = UNSET_CHOICE, .blanks = UNSET_CHOICE, \
        .duplicates = UNSET_CHOICE, .records = UNSET_CHOICE \
    }

/* What the parameter table of `ingest` fills, for that stage and for `varve init`. */
typedef struct {
    Source file;
    ReadOptions read;
    Selection columns;
} IngestOptions;
