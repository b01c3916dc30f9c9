/* Totals and subtotals, which would be counted twice if they were taken for taxa or samples. */
#include "engine/base/rng.h"
#include "stages/data/read/draft.h"

/* Totals are often rounded. */
static bool agree(double a, double b)
{
    return fabs(a - b) <= 1e-3 * fabs(b);
}

static bool equals_row_sums(const Draft *draft, const Field *field)
{
    for (size_t row = 0; row < draft->rows; row++) {
        double total;
        field_read(draft, field, row, &total);
        if (!agree(total, draft_row_sum(draft, row)))
            return false;
    }
    return true;
}

static void note_total_columns(const Draft *draft)
{
    for (size_t i = 0; i < draft->fields.count; i++) {
        const Field *field = &draft->fields.items[i];
        if (field->meaning == MEANS_TOTAL)
            note(draft_column_notes(draft), "'%s' %s, and was left out of the taxa.", field->name,
                 equals_row_sums(draft, field) ? "equals the row sum"
                                               : "is named as a total, though it differs from the row sum");
    }
}

static double blank_as_zero(double value)
{
    return isnan(value) ? 0 : value;
}

static const double *column_sums(const Draft *draft, size_t rows)
{
    double *sums = NEW(draft->arena, double, draft->taxa.count);
    for (size_t row = 0; row < rows; row++) {
        const double *values = draft_row(draft, row);
        for (size_t i = 0; i < draft->taxa.count; i++)
            sums[i] += blank_as_zero(values[i]);
    }
    return sums;
}

static bool equals_column_sums(const Draft *draft, Record row)
{
    const Frame *frame = draft->frame;
    const Names cells = record_cells(draft->arena, row, frame->header.count);
    const double *sums = column_sums(draft, draft->rows);
    for (size_t i = 0, column = 0; i < draft->taxa.count; i++) {
        while (frame->column_places[column] != draft->taxa.items[i].place)
            column++;
        double total;
        cell_read(&frame->notation, cells.items[column], &total);
        if (!agree(blank_as_zero(total), sums[i]))
            return false;
    }
    return true;
}

static void note_total_rows(const Draft *draft)
{
    for (size_t i = 0; i < draft->total_rows.count; i++) {
        const Record row = draft->total_rows.items[i];
        const char *label = row.cells, *word = draft->frame->row_word;
        while (!*label)
            label++;
        if (i < 10 && draft->taxa.count > 0 && equals_column_sums(draft, row))
            note(draft->notes, "'%s' (%s %u) equals the column sums, and was left out.", label, word,
                 row.line);
        else if (i < 10)
            note_warning(draft->notes,
                         "'%s' (%s %u) is named as a summary, and was left out. Rename it if it is a sample.",
                         label, word, row.line);
    }
}

/* The last row, whatever its label. */
void draft_drop_total_row(Draft *draft)
{
    const size_t last = draft->rows - 1;
    if (draft->rows < 4 || draft->taxa.count < 4 || draft->predictors || draft->fault_count > 0)
        return;
    /* The first taxon is usually enough to tell. */
    double first_sum = 0;
    for (size_t row = 0; row < last; row++)
        first_sum += blank_as_zero(draft_value(draft, row, 0));
    if (!agree(blank_as_zero(draft_value(draft, last, 0)), first_sum))
        return;
    const double *sums = column_sums(draft, last);
    size_t evidence = 0;
    for (size_t i = 0; i < draft->taxa.count; i++) {
        const double total = blank_as_zero(draft_value(draft, last, i));
        if (!agree(total, sums[i]))
            return;
        evidence += total > 0;
    }
    if (evidence < 4)
        return;
    note(draft->notes, "The last row, %s, equals the column sums, and was left out.",
         draft_sample(draft, last));
    draft->rows = draft->dense.rows = last;
    if (draft->packed)
        draft->packed->rows = last;
}

static void drop_named_sums(Draft *draft)
{
    bool *flags = NEW(draft->arena, bool, draft->taxa.count);
    size_t count = 0;
    for (size_t i = 0; i < draft->taxa.count; i++) {
        const Taxon *taxon = &draft->taxa.items[i];
        flags[i] = !taxon->listed && (taxon->meaning == MEANS_SUBTOTAL || taxon->meaning == MEANS_TOTAL);
        count += flags[i];
    }
    /* A table may hold nothing but such groups. */
    if (count > 0 && 2 * count < draft->taxa.count)
        note_warning(draft->notes,
                     "%s look%s like %s of other columns, and %s left out of the taxa. Listing the taxa by "
                     "name overrides this.",
                     draft_remove_taxa(draft, flags, true), count == 1 ? "s" : "",
                     count == 1 ? "a sum" : "sums", count == 1 ? "was" : "were");
}

/* Each column as one number, which adds as columns do: its values in some rows, under random weights. */
static const double *running_fingerprints(const Draft *draft)
{
    enum { ROWS_SAMPLED = 200 };
    double *prints = NEW(draft->arena, double, draft->taxa.count + 1);
    Rng rng = rng_seeded(0);
    for (size_t row = 0; row < draft->rows; row += 1 + draft->rows / ROWS_SAMPLED) {
        const double weight = 1 + rng_uniform(&rng), *values = draft_row(draft, row);
        for (size_t i = 0; i < draft->taxa.count; i++)
            prints[i + 1] += weight * values[i];
    }
    for (size_t i = 0; i < draft->taxa.count; i++)
        prints[i + 1] += prints[i];
    return prints;
}

/* Whether a column is the sum of columns first to end - 1, itself apart, in too many rows to be chance. */
static bool is_sum_of(const Draft *draft, size_t taxon, size_t first, size_t end)
{
    size_t evidence = 0;
    for (size_t row = 0; row < draft->rows; row++) {
        const double *values = draft_row(draft, row);
        double sum = 0;
        size_t parts = 0;
        for (size_t i = first; i < end; i++)
            if (i != taxon) {
                sum += values[i];
                parts += values[i] > 0;
            }
        if (!agree(sum, values[taxon]))
            return false;
        evidence += parts > 1;
    }
    return evidence >= 4;
}

/* The end of the shortest run from `first` whose fingerprint reaches `wanted`. */
static size_t run_end(const double *prints, size_t count, size_t first, double wanted)
{
    size_t low = first, high = count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (prints[middle] - prints[first] < wanted * (1 - 1e-6))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool warn_of_run(const Draft *draft, const double *prints, size_t taxon, size_t first)
{
    const Taxon *taxa = draft->taxa.items;
    const double own = prints[taxon + 1] - prints[taxon];
    const size_t end = run_end(prints, draft->taxa.count, first, own);
    if ((first <= taxon && taxon < end) || end < first + 2 || prints[first + 1] == prints[first] ||
        fabs(prints[end] - prints[first] - own) > 1e-6 * own || !is_sum_of(draft, taxon, first, end))
        return false;
    note_warning(
        draft_column_notes(draft),
        "'%s' looks like the sum of the columns from '%s' to '%s'. If it is, set 'taxa: {except: [%s]}'.",
        taxa[taxon].name, taxa[first].name, taxa[end - 1].name, taxa[taxon].name);
    return true;
}

/* Trying every run for every column takes quadratic time, so in a large table that is only for columns near
 * its edges. The others are tried against the runs that end just before them and start just after them. */
static void warn_of_subtotal(const Draft *draft, const double *prints, size_t taxon)
{
    enum { SMALL_TABLE = 300, EDGE = 20 };
    const size_t count = draft->taxa.count;
    const double own = prints[taxon + 1] - prints[taxon];
    if (own <= 0)
        return;
    if (count <= SMALL_TABLE || taxon < EDGE || taxon + EDGE >= count) {
        for (size_t first = 0; first < count && !warn_of_run(draft, prints, taxon, first);)
            first++;
        return;
    }
    size_t before = run_end(prints, count, 0, prints[taxon] - own);
    while (before < taxon && prints[before + 1] == prints[before])
        before++;
    if (!warn_of_run(draft, prints, taxon, before))
        warn_of_run(draft, prints, taxon, taxon + 1);
}

static void find_unnamed_sums(Draft *draft)
{
    const size_t count = draft->taxa.count;
    const double *prints = running_fingerprints(draft);
    for (size_t i = 0; count > 4 && i < count; i++)
        if (!draft->taxa.items[i].listed && agree(2 * (prints[i + 1] - prints[i]), prints[count]) &&
            is_sum_of(draft, i, 0, count)) {
            bool *flags = NEW(draft->arena, bool, count);
            flags[i] = true;
            note(draft->notes, "%s equals the row sum, and was left out of the taxa.",
                 draft_remove_taxa(draft, flags, true));
            prints = running_fingerprints(draft);
            break;
        }
    for (size_t i = 0; i < draft->taxa.count; i++)
        warn_of_subtotal(draft, prints, i);
}

void draft_drop_sums(Draft *draft)
{
    note_total_rows(draft);
    if (draft->predictors || draft->taxa.count == 0)
        return;

    drop_named_sums(draft);
    find_unnamed_sums(draft);
    note_total_columns(draft);
}
