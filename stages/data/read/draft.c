#include "stages/data/read/draft.h"

#include "engine/base/number.h"

void draft_make_values(Draft *draft, bool packed)
{
    const size_t rows = draft->rows, taxa = draft->taxa.count;
    draft->dense = packed ? (Matrix){rows, taxa, NULL} : matrix_zeroed(draft->result, rows, taxa);
    draft->packed = NULL;
    if (!packed)
        return;
    const PackedRows matrix = {rows, taxa, NEW(draft->result, Bytes, rows)};
    const Nonzeros unpacked = nonzeros_new(draft->arena, taxa);
    draft->packed = COPY(draft->result, PackedRows, &matrix, 1);
    draft->unpacked = COPY(draft->arena, Nonzeros, &unpacked, 1);
    draft->row = NEW(draft->arena, double, taxa);
}

Matrix *draft_matrix(Draft *draft)
{
    if (draft->packed)
        draft->dense = packed_rows_expand(draft->result, draft->packed);
    draft->packed = NULL;
    return &draft->dense;
}

const double *draft_row(const Draft *draft, size_t row)
{
    if (!draft->packed)
        return matrix_row(&draft->dense, row);
    nonzeros_unpack(draft->unpacked, draft->packed->row_bytes[row]);
    nonzeros_spread(draft->unpacked, memset(draft->row, 0, draft->taxa.count * sizeof(double)));
    return draft->row;
}

double draft_row_sum(const Draft *draft, size_t row)
{
    return vector_sum(draft_row(draft, row), draft->taxa.count);
}

const char *draft_sample(const Draft *draft, size_t row)
{
    const char *word = draft->frame->row_word;
    if (!draft->ids || draft->numbered)
        return text_format(draft->arena, "%s %u", word, draft->lines[row]);
    return text_format(draft->arena, "sample '%s' (%s %u)", draft->ids[row], word, draft->lines[row]);
}

Notes *draft_column_notes(const Draft *draft)
{
    enum { MOST_NOTES = 200 };
    if (draft->notes->list.count < MOST_NOTES)
        return draft->notes;
    note_warning(draft->notes, "There are further notes on single columns, too many to list.");
    return NULL;
}

Names draft_taxon_names(const Draft *draft)
{
    const char **names = NEW(draft->arena, const char *, draft->taxa.count);
    for (size_t i = 0; i < draft->taxa.count; i++)
        names[i] = draft->taxa.items[i].name;
    return (Names){names, draft->taxa.count};
}

const char *field_cell(Arena *arena, const Field *field, size_t row)
{
    if (field->cells)
        return field->cells[row];
    return isnan(field->numbers[row]) ? "NA" : number_text(arena, field->numbers[row]);
}

CellKind field_read(const Draft *draft, const Field *field, size_t row, double *value)
{
    if (field->cells)
        return cell_read(&draft->frame->notation, field->cells[row], value);
    *value = field->numbers[row];
    return isnan(*value) ? CELL_MISSING : CELL_NUMBER;
}

Field *draft_field(const Draft *draft, Meaning meaning)
{
    for (size_t i = 0; i < draft->fields.count; i++)
        if (draft->fields.items[i].meaning == meaning)
            return &draft->fields.items[i];
    return NULL;
}

static void keep_as_fields(Draft *draft, const size_t *taxa, size_t count)
{
    enum { BLOCK_ROWS = 64 };
    const size_t rows = draft->rows;
    double *numbers = matrix_zeroed(draft->result, count, rows).values;
    for (size_t i = 0; i < count; i++) {
        const Taxon *was = &draft->taxa.items[taxa[i]];
        PUSH(draft->arena, &draft->fields,
             (Field){was->name, was->meaning == MEANS_TOTAL ? MEANS_TOTAL : MEANS_UNKNOWN, NULL, was->place,
                     numbers + i * rows});
    }
    const Matrix values = *draft_matrix(draft);
    for (size_t first = 0; first < rows; first += BLOCK_ROWS)
        for (size_t i = 0; i < count; i++)
            for (size_t row = first; row < first + BLOCK_ROWS && row < rows; row++)
                numbers[i * rows + row] = matrix_row(&values, row)[taxa[i]];
}

const char *draft_remove_taxa(Draft *draft, const bool *flags, bool keep)
{
    NameVector removed = {0};
    size_t *kept = NEW(draft->arena, size_t, draft->taxa.count), count = 0;
    size_t *gone = NEW(draft->arena, size_t, draft->taxa.count);
    for (size_t i = 0; i < draft->taxa.count; i++) {
        if (!flags[i]) {
            kept[count++] = i;
            continue;
        }
        gone[removed.count] = i;
        PUSH(draft->arena, &removed, text_format(draft->arena, "'%s'", draft->taxa.items[i].name));
    }
    if (removed.count == 0)
        return NULL;
    Matrix *values = draft_matrix(draft);
    if (keep)
        keep_as_fields(draft, gone, removed.count);
    /* In place: the matrix may be most of the memory there is. */
    double *to = values->values;
    for (size_t row = 0; row < draft->rows; row++)
        for (size_t i = 0; i < count; i++)
            *to++ = matrix_row(values, row)[kept[i]];
    for (size_t i = 0; i < count; i++)
        draft->taxa.items[i] = draft->taxa.items[kept[i]];
    draft->taxa.count = values->columns = count;
    return names_join(draft->arena, NAMES_OF(removed), 40);
}

bool draft_read_cell(const Draft *draft, const char *cell, double *value)
{
    const ReadOptions *options = draft->options;
    const CellKind kind = cell_read(&draft->frame->notation, cell, value);
    for (size_t i = 0; i < options->marks.count; i++) {
        double code;
        if (strcmp(cell, options->marks.keys[i]) == 0 ||
            (kind == CELL_NUMBER && number_parse(options->marks.keys[i], &code) && code == *value)) {
            *value = options->marks.items[i];
            return true;
        }
    }
    return kind <= CELL_MISSING;
}

bool taxa_are_given(const ReadOptions *options)
{
    const Selection *taxa = &options->taxa;
    return taxa->names.items || taxa->from || taxa->to || taxa->after || taxa->match;
}
