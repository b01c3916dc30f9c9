/* From datasets to the numbers that are ordinated. */
#include "stages/data/names.h"
#include "stages/data/treatment.h"
#include "stages/numerics/folds.h"
#include "stages/numerics/scaling.h"
#include "stages/ordination/ordination.h"

/* Below this share in known taxa, a passive sample's place says little about the sample. */
static const double POORLY_MATCHED = 0.8;

static const char *sample_names(Arena *arena, const Dataset *data, Rows rows)
{
    const Column ids = column_take(arena, &(Column){.texts = data->ids.names.items}, rows);
    return names_join(arena, (Names){ids.texts, rows.count}, 10);
}

static bool check_values(const Options *opt, const Dataset *data, Error *err)
{
    const bool signs_allowed = opt->method == METHOD_PCA && opt->transform == TRANSFORM_NONE;
    const double least = signs_allowed ? -INFINITY : 0;
    for (size_t row = 0; data->units == UNITS_OTHER && row < data->values.rows; row++)
        for (size_t i = 0; i < data->taxa.count; i++) {
            const double value = matrix_row(&data->values, row)[i];
            if (isnan(value))
                return fail(err, "'%s' is missing in sample %s; fill it in, or filter out one or the other",
                            data->taxa.items[i], data->ids.names.items[row]);
            if (value < least)
                return fail(
                    err,
                    "'%s' is %g in sample %s; only 'method: pca' with no 'transform' takes negative values",
                    data->taxa.items[i], value, data->ids.names.items[row]);
        }
    return true;
}

static Matrix transformed(Arena *arena, const Matrix *values, int transform, const double *factors)
{
    if (transform == TRANSFORM_NONE && !factors)
        return *values;
    const Matrix out = matrix_zeroed(arena, values->rows, values->columns);
    for (size_t row = 0; row < values->rows; row++)
        for (size_t i = 0; i < values->columns; i++) {
            const double value = matrix_row(values, row)[i];
            if (value != 0)
                matrix_row(&out, row)[i] =
                    (factors ? factors[i] : 1) * (transform == TRANSFORM_SQRT    ? sqrt(value)
                                                  : transform == TRANSFORM_LOG1P ? log1p(value)
                                                                                 : value);
        }
    return out;
}

/* Only the spreads are taken, so that zeros stay zeros; the PCA does the centring. */
static const double *inverse_deviations(Arena *arena, const Matrix *values)
{
    double *factors = scaling_fit(arena, values, SD_OF_SAMPLE).spreads;
    for (size_t i = 0; i < values->columns; i++)
        factors[i] = 1 / factors[i];
    return factors;
}

static void drop_what_is_empty(const StageCall *call, Dataset *data)
{
    Arena *arena = call->arena;
    const size_t samples = data->values.rows, taxa = data->taxa.count;
    bool *filled = NEW(arena, bool, samples), *empty = NEW(arena, bool, samples),
         *occurs = NEW(arena, bool, taxa);
    double *sums = NEW(arena, double, taxa);
    for (size_t row = 0; row < samples; row++) {
        filled[row] = matrix_row_sum(&data->values, row) > 0;
        empty[row] = !filled[row];
        vector_add(sums, 1, matrix_row(&data->values, row), taxa);
    }
    const Rows barren = rows_flagged(arena, empty, samples);
    if (barren.count > 0) {
        note_warning(call->notes, "Left out %zu sample%s in which no taxon occurs: %s.", barren.count,
                     plural(barren.count), sample_names(arena, data, barren));
        *data = dataset_take(arena, data, rows_flagged(arena, filled, samples));
    }
    NameVector absent = {0};
    for (size_t i = 0; i < taxa; i++) {
        occurs[i] = sums[i] > 0;
        if (!occurs[i])
            PUSH(arena, &absent, data->taxa.items[i]);
    }
    if (absent.count > 0) {
        note(call->notes, "Left out taxa that never occur: %s.", names_join(arena, NAMES_OF(absent), 20));
        *data = dataset_keep(arena, data, occurs);
    }
}

bool active_prepare(const StageCall *call, const Dataset *data, Active *out, Error *err)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    if (!check_values(opt, data, err))
        return false;
    Active active = {.data = *data};
    if (data->units == UNITS_COUNTS && (opt->method == METHOD_PCA || opt->transform == TRANSFORM_LOG1P)) {
        note(call->notes,
             "Turned counts into percentages, so that a sample's place does not depend on its count sum.");
        active.data = dataset_convert(arena, data, UNITS_PERCENT, true);
    }
    active.treatment = active.data.treatment;
    if (opt->method != METHOD_PCA || data->units != UNITS_OTHER)
        drop_what_is_empty(call, &active.data);
    if (active.data.values.rows < 3 || active.data.taxa.count < 2)
        return fail(err,
                    "an ordination needs at least 3 samples and 2 taxa, and " NAME_OF_DATA " has %zu and %zu",
                    active.data.values.rows, active.data.taxa.count);
    active.values = transformed(arena, &active.data.values, opt->transform, NULL);
    active.factors = opt->standardize  ? inverse_deviations(arena, &active.values)
                     : opt->downweight ? rare_taxon_weights(arena, &active.values)
                                       : NULL;
    active.values = transformed(arena, &active.values, TRANSFORM_NONE, active.factors);
    *out = active;
    return true;
}

/* Each sample's share in the ordination's taxa, with a note of the others. */
static bool find_matched(const StageCall *call, Names known, const Dataset *merged, Passive *out, Error *err)
{
    Arena *arena = call->arena;
    const size_t *found, samples = merged->values.rows;
    if (!names_match(arena, merged->taxa, known, NULL, &found, err))
        return false;
    const TaxonSummary summary = dataset_summarise(arena, merged);
    double *is_known = NEW(arena, double, merged->taxa.count), *matched = NEW(arena, double, samples);
    NameVector unknown = {0};
    for (size_t i = 0; i < merged->taxa.count; i++) {
        const char *name = merged->taxa.items[i];
        is_known[i] = found[i] != NOT_FOUND;
        if (found[i] != NOT_FOUND || summary.occurrences[i] == 0)
            continue;
        const char *nearest = names_nearest(known, name);
        PUSH(arena, &unknown, nearest ? text_format(arena, "%s (did you mean '%s'?)", name, nearest) : name);
    }
    if (unknown.count > 0)
        note(call->notes, "Taxa of " ROLE("passive") " that are not in the ordination: %s.",
             names_join(arena, NAMES_OF(unknown), 30));
    bool *poor = NEW(arena, bool, samples);
    for (size_t row = 0; row < samples; row++) {
        const double sum = matrix_row_sum(&merged->values, row);
        matched[row] =
            sum > 0 ? vector_dot(matrix_row(&merged->values, row), is_known, merged->taxa.count) / sum : 0;
        poor[row] = matched[row] < POORLY_MATCHED;
    }
    const Rows rows = rows_flagged(arena, poor, samples);
    if (rows.count > 0)
        note_warning(call->notes,
                     "The ordination's taxa make up less than %g%% of %zu passive sample%s: %s. One with "
                     "none of them has no place.",
                     100 * POORLY_MATCHED, rows.count, plural(rows.count), sample_names(arena, merged, rows));
    out->matched = matched;
    return true;
}

bool passive_prepare(const StageCall *call, const Active *active, const Dataset *data, Passive *out,
                     Error *err)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const Names taxa = active->data.taxa;
    const bool measurements = opt->method == METHOD_PCA && active->data.units == UNITS_OTHER;
    Dataset merged, treated;
    const size_t *columns;
    if (!check_values(opt, data, err) ||
        !treatment_replay(arena, active->treatment, data, call->notes, &merged, &treated, err) ||
        !names_match(arena, taxa, treated.taxa, call->notes, &columns, err))
        return fail_within(err, ROLE("passive"));
    size_t shared = 0;
    for (size_t i = 0; i < taxa.count; i++) {
        shared += columns[i] != NOT_FOUND;
        if (measurements &&
            columns[i] == NOT_FOUND) /* an absent taxon is 0, but an absent measurement is not */
            return fail(err, ROLE("passive") " lacks '%s'; %s", taxa.items[i],
                        names_hint(arena, treated.taxa, taxa.items[i]));
    }
    if (shared == 0)
        return fail(err, ROLE("passive") " has none of the taxa of " NAME_OF_DATA
                                         "; check its 'taxa' setting, and how its names are spelt");
    const Matrix aligned = matrix_take_columns(arena, &treated.values, columns, taxa.count);
    *out = (Passive){transformed(arena, &aligned, opt->transform, active->factors), NULL};
    return measurements || find_matched(call, taxa, &merged, out, err);
}
