/* Samples on their way from a frame to a dataset. A layout (wide.c, long.c) starts the draft, and the steps
 * below, in this order, check and finish it. */
#pragma once

#include "stages/data/read/frame.h"
#include "stages/numerics/packed_rows.h"

/* A descriptive column. */
typedef struct {
    const char *name;
    Meaning meaning;
    const char **cells; /* NULL if they are known to be numbers */
    uint32_t place;     /* its column or line in the file */
    double *numbers;    /* then those, in the draft's `result` */
} Field;

/* A taxon's cell that holds no number. */
typedef struct {
    size_t row, taxon;
    uint32_t line;
    const char *cell;
} Fault;

typedef struct {
    const char *name;
    Meaning meaning;
    uint32_t place; /* its column or line in the file */
    bool listed;    /* the user named it under `taxa` */
} Taxon;

typedef struct {
    Arena *arena;  /* for the work */
    Arena *result; /* for what the dataset keeps */
    const ReadOptions *options;
    Notes *notes;
    const Frame *frame;
    const char *taxon_word; /* what a taxon's place counts: "column" or "line" */

    size_t rows;
    uint32_t *lines;
    const char **ids; /* in `result` */
    bool numbered;    /* the ids are row numbers that the user did not ask for */
    VECTOR(Field) fields;
    VECTOR(Taxon) taxa;
    /* The taxa's values, in `result`; NAN where a cell is missing or at fault. A table that is mostly zeros
     * stays packed unless something must be changed. Use draft_value(), draft_row() and draft_matrix(). */
    Matrix dense;
    PackedRows *packed; /* or NULL */
    Nonzeros *unpacked; /* for draft_row() */
    double *row;
    double *row_sums; /* once the units have been judged from them */

    bool taxa_chosen;   /* by the user or by the file's form, so not to be second-guessed */
    bool predictors;    /* the matrix holds measurements, which may be negative or missing */
    bool writes_zeros;  /* some taxon's cell is 0 */
    bool irregular;     /* some taxon's cell is missing, negative or at fault */
    size_t fault_count; /* with those not listed */
    VECTOR(Fault) faults;
    VECTOR(Record) total_rows; /* left out; their cells lie as the header's do */

    Units units;
    bool *sum_unknown; /* for each sample, or NULL: percentages among counts */
} Draft;

enum { FAULTS_LISTED = 10 };

/* Layouts. */
/* It may settle the meanings of a long table's columns. */
bool layout_find(Arena *arena, Frame *frame, const ReadOptions *options, Layout *out, Error *err);
bool transposed_turn(Arena *arena, const Frame *frame, const ReadOptions *options, Notes *notes, Frame *out,
                     Error *err);
bool wide_read(Draft *draft, Error *err);
/* For wide_read(): reads the rows into the matrix and the fields. */
void draft_fill(Draft *draft, const Record *rows, const bool *is_taxon, bool mostly_zeros);
/* After it, if nothing said which way the table lies. */
bool draft_check_orientation(const Draft *draft, Error *err);
bool long_read(Draft *draft, Error *err);

/* Steps. */
void draft_drop_total_row(Draft *draft);
bool draft_name_samples(Draft *draft, Error *err);
bool draft_check_cells(Draft *draft, Error *err);
bool draft_tidy_taxa(Draft *draft, Error *err);
void draft_drop_axes(Draft *draft);
void draft_drop_sums(Draft *draft);
bool draft_find_units(Draft *draft, Error *err);
void draft_warn_of_spike(const Draft *draft);
void draft_warn_of_lost_taxa(const Draft *draft);
bool draft_describe(Draft *draft, Dataset *data, Error *err);
bool occurrences_clean(Draft *draft, Dataset *data, Error *err);

/* For those. */

/* Zeros, or else rows that are still to be packed. */
void draft_make_values(Draft *draft, bool packed);
/* The values as a matrix that may be changed. */
Matrix *draft_matrix(Draft *draft);
/* It lasts until the next call. */
const double *draft_row(const Draft *draft, size_t row);
double draft_row_sum(const Draft *draft, size_t row);

static inline double draft_value(const Draft *draft, size_t row, size_t taxon)
{
    return draft->packed ? packed_rows_cell(draft->packed, row, taxon)
                         : matrix_row(&draft->dense, row)[taxon];
}

/* Neither whole nor a half, as a broken grain is counted. */
ALWAYS_INLINE bool is_fractional(double value)
{
    return 2 * value != (2 * value + 0x1p52) - 0x1p52;
}

static inline bool is_abundance(double value)
{
    return value >= 0 && value < FILL_VALUES_FROM;
}

/* "sample 'MM03' (line 4)" */
const char *draft_sample(const Draft *draft, size_t row);
/* For a note that may come once for each column. NULL, which hears nothing, once there are too many. */
Notes *draft_column_notes(const Draft *draft);
Names draft_taxon_names(const Draft *draft);
bool draft_is_darwin_core(const Draft *draft);
const char *field_cell(Arena *arena, const Field *field, size_t row);
CellKind field_read(const Draft *draft, const Field *field, size_t row, double *value);
/* NULL if there is none. */
Field *draft_field(const Draft *draft, Meaning meaning);
/* Takes the flagged taxa out of the matrix, keeping them as descriptive columns if `keep`. Returns their
 * names, joined for a note, or NULL if none was flagged. */
const char *draft_remove_taxa(Draft *draft, const bool *flags, bool keep);
/* A taxon's cell: its number, or what `marks` makes of it. False if it is at fault. */
bool draft_read_cell(const Draft *draft, const char *cell, double *value);
/* Whether `taxa` says which columns are taxa, and does not only list exceptions. */
bool taxa_are_given(const ReadOptions *options);
