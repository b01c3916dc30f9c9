#include "stages/data/dataset.h"

#include "engine/base/index.h"
#include "stages/data/names.h"
#include "stages/data/treatment.h"

const char *const units_names[] = {"counts", "percent", "proportion", "other", NULL};

double units_whole(Units units)
{
    return units == UNITS_PERCENT ? 100 : units == UNITS_PROPORTION ? 1 : (double)NAN;
}

void dataset_start(Arena *arena, Dataset *data, const double *row_sums)
{
    const size_t samples = data->ids.names.count;
    const double whole = units_whole(data->units);
    double *sums = NEW(arena, double, samples), *counted = NEW(arena, double, samples);
    for (size_t row = 0; row < samples; row++) {
        const double sum = row_sums ? row_sums[row] : matrix_row_sum(&data->values, row);
        sums[row] = isnan(whole) || sum == 0 ? sum : whole;
        counted[row] = data->units == UNITS_COUNTS ? sum : (double)NAN;
    }
    data->sums = sums;
    data->counted = counted;
    data->treatment = treatment_start(arena, data->units);
}

static const double *take_numbers(Arena *arena, const double *numbers, Rows rows)
{
    return column_take(arena, &(Column){.numbers = numbers}, rows).numbers;
}

Dataset dataset_take(Arena *arena, const Dataset *data, Rows rows)
{
    Dataset taken = *data;
    taken.ids.names =
        (Names){column_take(arena, &(Column){.texts = data->ids.names.items}, rows).texts, rows.count};
    taken.columns = table_take(arena, &data->columns, rows);
    taken.values = matrix_take_rows(arena, &data->values, rows.items, rows.count);
    taken.sums = take_numbers(arena, data->sums, rows);
    taken.counted = take_numbers(arena, data->counted, rows);
    if (data->lines) {
        uint32_t *lines = NEW_UNSET(arena, uint32_t, rows.count);
        for (size_t i = 0; i < rows.count; i++)
            lines[i] = data->lines[rows.items[i]];
        taken.lines = lines;
    }
    return taken;
}

const char *dataset_sample_text(Arena *arena, const Dataset *data, size_t row)
{
    const char *id = data->ids.names.items[row];
    if (!data->lines)
        return text_format(arena, "sample '%s'", id);
    const char *line = text_format(arena, "%s %u", data->line_word, data->lines[row]);
    return hash_is_none(data->ids.numbered_in) ? text_format(arena, "sample '%s' (%s)", id, line) : line;
}

Table dataset_sample_table(Arena *arena, const Dataset *data)
{
    Table table = {.rows = data->ids.names.count};
    table_add(arena, &table, (Column){.name = "sample", .texts = data->ids.names.items});
    table_add_all(arena, &table, &data->columns);
    return table;
}

bool dataset_column(Arena *arena, const Dataset *data, const char *name, Column *out, Error *err)
{
    const Table described = dataset_sample_table(arena, data);
    NameVector known = {0};
    for (size_t i = 0; i < described.columns.count; i++)
        PUSH(arena, &known, described.columns.items[i].name);
    for (size_t i = 0; i < data->taxa.count; i++)
        PUSH(arena, &known, data->taxa.items[i]);
    size_t found;
    if (!name_lookup(arena, NAMES_OF(known), name, "column", &found, err))
        return false;
    if (found < described.columns.count) {
        *out = described.columns.items[found];
        return true;
    }
    const size_t taxon = found - described.columns.count;
    *out = (Column){.name = data->taxa.items[taxon],
                    .numbers = matrix_take_columns(arena, &data->values, &taxon, 1).values};
    return true;
}

bool dataset_numbers(Arena *arena, const Dataset *data, const char *name, const double **out, Error *err)
{
    Column column;
    if (!dataset_column(arena, data, name, &column, err))
        return false;
    *out = column.numbers;
    return column.numbers || fail(err, "'%s' is text, not numbers", name);
}

const double *dataset_role(const Dataset *data, ColumnRole role)
{
    const Column *column = data->roles[role] ? table_find(&data->columns, data->roles[role]) : NULL;
    return column ? column->numbers : NULL;
}

VECTORIZED static void summarise_row(const double *restrict values, size_t count, double times, double over,
                                     size_t *restrict occurrences, double *restrict peaks)
{
    for (size_t i = 0; i < count; i++) {
        const double share = values[i] * times / over;
        occurrences[i] += values[i] > 0 || values[i] < 0;
        peaks[i] = share > peaks[i] ? share : peaks[i];
    }
}

VECTORIZED static void summarise_nonzeros(const Nonzeros *row, double times, double over, size_t *occurrences,
                                          double *peaks)
{
    double *shares = row->values;
    for (size_t i = 0; i < row->count; i++)
        shares[i] = shares[i] * times / over;
    for (size_t first = 0; first < row->columns; first += 64)
        for (uint64_t flags = row->flags[first / 64]; flags; flags &= flags - 1, shares++) {
            const size_t i = first + (size_t)__builtin_ctzll(flags);
            occurrences[i]++;
            peaks[i] = *shares > peaks[i] ? *shares : peaks[i];
        }
}

TaxonSummary dataset_summarise(Arena *arena, const Dataset *data)
{
    const size_t count = data->taxa.count;
    size_t *occurrences = NEW(arena, size_t, count);
    double *peaks = NEW(arena, double, count);
    for (size_t i = 0; data->units == UNITS_OTHER && i < count; i++)
        peaks[i] = -INFINITY;
    const bool as_stored = data->units == UNITS_OTHER || data->units == UNITS_PERCENT;
    Nonzeros cells = nonzeros_new(arena, count);
    for (size_t row = 0; row < data->values.rows; row++) {
        const double times = as_stored ? 1 : 100, over = as_stored ? 1 : data->sums[row];
        if (data->packed) {
            nonzeros_unpack(&cells, data->packed->row_bytes[row]);
            summarise_nonzeros(&cells, times, over, occurrences, peaks);
        } else {
            summarise_row(matrix_row(&data->values, row), count, times, over, occurrences, peaks);
        }
    }
    return (TaxonSummary){occurrences, peaks};
}

bool sample_ids_match(Arena *arena, const SampleIds *wanted, const SampleIds *among, const size_t **rows,
                      Error *err)
{
    if (!hash_equal(wanted->numbered_in, among->numbered_in))
        return fail(
            err, "samples without ids cannot be matched with those of another source; set 'id' to the column "
                 "of sample names in both, or 'id: row' in both if their rows are in the same order");
    const Index *index =
        names_equal(wanted->names, among->names) ? NULL : index_of_names(arena, among->names);
    size_t *found = NEW_UNSET(arena, size_t, wanted->names.count);
    for (size_t i = 0; i < wanted->names.count; i++)
        found[i] = index ? index_find(index, wanted->names.items[i]) : i;
    *rows = found;
    return true;
}

void sample_ids_save(const SampleIds *ids, Writer *to)
{
    write_names(to, ids->names);
    write_hash(to, ids->numbered_in);
}

SampleIds sample_ids_load(Reader *from)
{
    const Names names = read_names(from);
    return (SampleIds){names, read_hash(from)};
}

static void save(const void *value, Writer *to)
{
    const Dataset *data = value;
    sample_ids_save(&data->ids, to);
    table_save(&data->columns, to);
    for (size_t role = 0; role < ROLE_COUNT; role++)
        write_text(to, data->roles[role]);
    write_names(to, data->taxa);
    if (data->packed)
        packed_rows_save(data->packed, to);
    else
        matrix_save(&data->values, to);
    write_size(to, data->units);
    write_doubles(to, data->sums, data->ids.names.count);
    write_doubles(to, data->counted, data->ids.names.count);
    treatment_save(data->treatment, to);
    write_names(to, data->derived);
    write_names(to, data->derived_from);
    const bool keeps_lines = data->lines && data->taxa.count == 0 && data->roles[ROLE_LON];
    write_text(to, keeps_lines ? data->line_word : NULL);
    if (keeps_lines)
        WRITE_ARRAY(to, data->lines, data->ids.names.count);
}

static const void *load(Reader *from)
{
    Dataset *data = NEW(from->arena, Dataset, 1);
    data->ids = sample_ids_load(from);
    data->columns = table_load(from);
    data->columns.rows = data->ids.names.count;
    for (size_t role = 0; role < ROLE_COUNT; role++)
        data->roles[role] = read_text(from);
    data->taxa = read_names(from);
    data->values = matrix_load(from);
    data->units = (Units)read_size(from);
    data->sums = read_doubles(from, data->ids.names.count);
    data->counted = read_doubles(from, data->ids.names.count);
    data->treatment = treatment_load(from);
    data->derived = read_names(from);
    data->derived_from = read_names(from);
    data->line_word = read_text(from);
    data->lines = data->line_word ? READ_ARRAY(from, uint32_t, data->ids.names.count) : NULL;
    return data;
}

static bool samples_table(Arena *arena, const void *value, Table *table, Error *err)
{
    (void)err;
    const Dataset *data = value;
    *table = dataset_sample_table(arena, data);
    const Matrix by_taxon = matrix_transposed(arena, &data->values);
    for (size_t i = 0; i < data->taxa.count; i++)
        table_add(arena, table, (Column){.name = data->taxa.items[i], .numbers = matrix_row(&by_taxon, i)});
    return true;
}

static Table taxa_table(Arena *arena, const void *value)
{
    const Dataset *data = value;
    const TaxonSummary summary = dataset_summarise(arena, data);
    Table table = {.rows = data->taxa.count};
    table_add(arena, &table,
              (Column){.name = "taxon", .texts = COPY(arena, const char *, data->taxa.items, table.rows)});
    double *occurrences = table_add_numbers(arena, &table, "occurrences");
    for (size_t i = 0; i < table.rows; i++)
        occurrences[i] = (double)summary.occurrences[i];
    table_add(arena, &table, (Column){.name = "peak", .numbers = summary.peaks});
    return table;
}

static void state_facts(const StageCall *call, const void *value)
{
    const Dataset *data = value;
    stage_fact_number(call, "samples", (double)data->ids.names.count);
    stage_fact_number(call, "taxa", (double)data->taxa.count);
    stage_fact_text(call, "units", units_names[data->units]);
}

const ValueKind dataset_kind = {
    .name = "dataset",
    .save = save,
    .load = load,
    .view = {"samples", TABLE_ON_REQUEST, "Each sample: `sample`, its descriptive columns, its taxa."},
    .make_view = samples_table,
    .digest = {"taxa", TABLE_DETAIL,
               "Each taxon: `taxon`, `occurrences`, `peak` (its largest percent of a sample)."},
    .make_digest = taxa_table,
    .state_facts = state_facts,
};
