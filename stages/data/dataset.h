/* A dataset: samples with an id, descriptive columns, and a matrix of taxa or other predictors.
 * Samples join by id and taxa by name, never by position. */
#pragma once

#include "engine/stage/stage.h"
#include "stages/numerics/packed_rows.h"

typedef enum { UNITS_COUNTS, UNITS_PERCENT, UNITS_PROPORTION, UNITS_OTHER } Units;
extern const char *const units_names[]; /* in that order, for `choices` */

typedef enum { ROLE_LON, ROLE_LAT, ROLE_DEPTH, ROLE_AGE, ROLE_COUNT } ColumnRole;

/* Who the samples are. */
typedef struct {
    Names names; /* unique */
    /* None for real ids, and for row numbers that the user asked for with `id: row`. Other row numbers carry
     * a hash of their source's content, and match only those that carry the same. */
    Hash numbered_in;
} SampleIds;

/* One thing done to the taxa, kept so that a model can do the same to other samples. See treatment.h. */
typedef struct TreatmentStep TreatmentStep;

typedef struct {
    const TreatmentStep *steps;
    size_t count;
} Treatment;

typedef struct {
    SampleIds ids;
    Table columns;                 /* descriptive; no name is `sample` or a taxon's */
    const char *roles[ROLE_COUNT]; /* names of numeric columns, or NULL */
    Names taxa;                    /* unique */
    Matrix values;                 /* samples by taxa; not negative or missing unless the units are `other` */
    /* NULL, but for abundances on their way from a file to stage_yield(), whose `values` then has only a
     * shape. */
    const PackedRows *packed;
    Units units;
    /* For each sample, the whole that its values are parts of, in the same units: the count sum, or 100,
     * or 1. Dropping taxa leaves it alone. It is 0 for a barren sample. */
    const double *sums;
    /* For each sample, the individuals counted, which outlasts a change of units; NAN if unknown. */
    const double *counted;
    Treatment treatment;
    /* Pairs: a descriptive column, and a taxon that it was computed from and so must not be predicted by. */
    Names derived, derived_from;
    /* For messages: where each sample is in its file, and what that counts ("line", "row" or "column"). They
     * are stored only for bare places, so that a title added to a table of taxa makes nothing stale. Else
     * NULL. */
    const uint32_t *lines;
    const char *line_word;
} Dataset;

extern const ValueKind dataset_kind;

static inline const Dataset *input_dataset(const StageCall *call, Input input, Error *err)
{
    return stage_input(call, input, err);
}

/* What a whole sample comes to: 100 or 1, and NAN for the other units. */
double units_whole(Units units);

/* Completes newly made samples, whose ids, columns, taxa, values and units are set: fills `sums`, `counted`
 * and the treatment. `row_sums` may be NULL; a caller that has them saves a pass over the matrix. */
void dataset_start(Arena *arena, Dataset *data, const double *row_sums);
Dataset dataset_take(Arena *arena, const Dataset *data, Rows rows);
/* For a message: "line 10", "sample 'MM03' (line 4)", or "sample 'MM03'" if its line is not known. */
const char *dataset_sample_text(Arena *arena, const Dataset *data, size_t row);

/* A descriptive column, a taxon or `sample`, by name. The error suggests the nearest name. */
bool dataset_column(Arena *arena, const Dataset *data, const char *name, Column *out, Error *err);
/* The same for one that must be numbers. */
bool dataset_numbers(Arena *arena, const Dataset *data, const char *name, const double **out, Error *err);
/* NULL if no column has that role. */
const double *dataset_role(const Dataset *data, ColumnRole role);
/* `sample` and the descriptive columns, in a table of its own to add to. */
Table dataset_sample_table(Arena *arena, const Dataset *data);

typedef struct {
    const size_t *occurrences;
    const double
        *peaks; /* the largest percent of a sample's sum; the largest value if the units are `other` */
} TaxonSummary;

TaxonSummary dataset_summarise(Arena *arena, const Dataset *data);

/* For each of `wanted`, its row in `among` or NOT_FOUND. Fails if row numbers of unrelated sources would
 * meet. */
bool sample_ids_match(Arena *arena, const SampleIds *wanted, const SampleIds *among, const size_t **rows,
                      Error *err);
void sample_ids_save(const SampleIds *ids, Writer *to);
SampleIds sample_ids_load(Reader *from);
