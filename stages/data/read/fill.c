/* From the cells of a wide table to the matrix: where a large file's time goes. */
#include "engine/base/number.h"
#include "engine/base/pool.h"
#include "stages/data/read/draft.h"
#include "stages/data/read/scan.h"

/* What one block of rows held. */
typedef struct {
    bool zeros, irregular;
    size_t fault_count;
    Fault faults[FAULTS_LISTED];
} Tally;

/* One row on its way. */
typedef struct {
    const Draft *draft;
    bool plain; /* a cell that is a number in the usual spelling means just that */
    char point; /* for scan_past_zeros() */
    Tally tally;
    size_t row;
    uint32_t line;
    Nonzeros values;
    CellPlaces places;
    double *parsed; /* for each of those */
} Target;

static double read_any_cell(Target *to, size_t taxon, const char *cell)
{
    Tally *tally = &to->tally;
    double value;
    if (!(to->plain && number_parse(cell, &value)) && !draft_read_cell(to->draft, cell, &value) &&
        tally->fault_count++ < FAULTS_LISTED)
        tally->faults[tally->fault_count - 1] = (Fault){to->row, taxon, to->line, cell};
    tally->zeros |= value == 0 && (*cell == '0' || *cell == '.');
    tally->irregular |= !is_abundance(value);
    return value;
}

/* Reads a run of taxa, and returns the cell after it. */
VECTORIZED static const char *read_run(Target *to, const char *cells, size_t first_taxon, size_t count)
{
    const Scan scan = scan_past_zeros(cells, count, to->point, to->places);
    const bool plain = to->plain;
    bool zeros = scan.found < count, irregular = false;
    Nonzeros values = to->values;
    number_parse_batch(to->places.cells, scan.found, to->parsed);
    for (size_t i = 0; i < scan.found; i++) {
        const size_t taxon = first_taxon + to->places.positions[i];
        double value = to->parsed[i];
        if (plain && !isnan(value)) {
            zeros |= value == 0 && !signbit(value);
            irregular |= value < 0;
        } else if (plain && !*to->places.cells[i]) {
            irregular = true;
        } else {
            value = read_any_cell(to, taxon, to->places.cells[i]);
        }
        nonzeros_add(&values, taxon, value);
    }
    to->values = values;
    to->tally.zeros |= zeros;
    to->tally.irregular |= irregular;
    return scan.after;
}

/* The same for columns whose numbers the frame may hold. */
static const char *copy_run(Target *to, const double *const *numbers, const char *cell, size_t first_taxon,
                            size_t count)
{
    for (size_t i = 0; i < count; i++, cell = cell_after(cell)) {
        const double value = numbers[i] ? numbers[i][to->line - 1] : read_any_cell(to, first_taxon + i, cell);
        to->tally.zeros |= value == 0;
        to->tally.irregular |= !is_abundance(value);
        nonzeros_add(&to->values, first_taxon + i, value);
    }
    return cell;
}

static void read_row(Target *to, const char *cell, const bool *is_taxon)
{
    const size_t width = to->draft->frame->header.count;
    const double *const *numbers = to->draft->frame->numbers;
    const Field *field = to->draft->fields.items;
    nonzeros_clear(&to->values);
    for (size_t column = 0, taxon = 0; column < width;) {
        const bool *other = memchr(is_taxon + column, false, width - column);
        const size_t run = other ? (size_t)(other - is_taxon) - column : width - column;
        if (run > 0)
            cell =
                numbers ? copy_run(to, numbers + column, cell, taxon, run) : read_run(to, cell, taxon, run);
        taxon += run;
        for (column += run; column < width && !is_taxon[column]; column++, field++, cell = cell_after(cell))
            if (numbers && numbers[column])
                field->numbers[to->row] = numbers[column][to->line - 1];
            else
                field->cells[to->row] = cell;
    }
}

/* Between long rows of taxa, each cell of a field would later be fetched from a page of its own. */
static void bring_together(Arena *arena, const char **cells, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(cells[i]) + 1;
    char *to = NEW_UNSET(arena, char, size);
    for (size_t i = 0; i < count; i++) {
        const char *cell = cells[i];
        cells[i] = to;
        to = stpcpy(to, cell) + 1;
    }
}

typedef struct {
    const Draft *draft;
    const Record *rows;
    const bool *is_taxon;
    size_t block_rows;
    Tally *tallies;
} Filling;

static bool fill_block(void *context, size_t block, Arena *scratch, Error *err)
{
    enum { MANY_TAXA = 100 };
    (void)err;
    const Filling *filling = context;
    const Draft *draft = filling->draft;
    const size_t first = block * filling->block_rows, left = draft->rows - first, taxa = draft->taxa.count;
    const size_t end = first + (left < filling->block_rows ? left : filling->block_rows);
    const bool commas = draft->frame->notation.decimal_comma, marks = draft->options->marks.count > 0;
    Target to = {.draft = draft,
                 .plain = !commas && !marks,
                 .point = (char)(marks    ? 0
                                 : commas ? ','
                                          : '.'),
                 .values = nonzeros_new(scratch, taxa),
                 .places = {NEW_UNSET(scratch, const char *, taxa + SCAN_SPARE_PLACES),
                            NEW_UNSET(scratch, uint32_t, taxa + SCAN_SPARE_PLACES)},
                 .parsed = NEW_UNSET(scratch, double, taxa)};
    Bytes *packed = draft->packed ? draft->packed->row_bytes : NULL;
    char *bytes = packed ? arena_unset(scratch, end - first, packed_row_limit(taxa)) : NULL;
    size_t size = 0;
    for (to.row = first; to.row < end; to.row++) {
        to.line = filling->rows[to.row].line;
        read_row(&to, filling->rows[to.row].cells, filling->is_taxon);
        if (packed)
            size += packed[to.row].size = nonzeros_pack(&to.values, bytes + size);
        else
            nonzeros_spread(&to.values, matrix_row(&draft->dense, to.row));
    }
    const char *kept = packed ? COPY(draft->result, char, bytes, size) : NULL;
    for (size_t row = first; packed && row < end; kept += packed[row++].size)
        packed[row].data = kept;
    for (size_t i = 0; taxa >= MANY_TAXA && i < draft->fields.count; i++)
        if (draft->fields.items[i].cells)
            bring_together(draft->arena, draft->fields.items[i].cells + first, end - first);
    filling->tallies[block] = to.tally;
    return true;
}

static void make_room(Draft *draft, const bool *is_taxon, bool pack)
{
    const Frame *frame = draft->frame;
    draft->fields.count = 0;
    for (size_t i = 0; i < frame->header.count; i++)
        if (!is_taxon[i]) {
            Field field = {frame->header.items[i], frame->meanings[i], .place = frame->column_places[i]};
            if (frame->numbers && frame->numbers[i])
                field.numbers = NEW_UNSET(draft->result, double, draft->rows);
            else
                field.cells = NEW_UNSET(draft->arena, const char *, draft->rows);
            PUSH(draft->arena, &draft->fields, field);
        }
    draft_make_values(draft, pack);
}

void draft_fill(Draft *draft, const Record *rows, const bool *is_taxon, bool mostly_zeros)
{
    enum { BLOCK_CELLS = 1 << 16 };
    make_room(draft, is_taxon, mostly_zeros && !draft->predictors);
    Filling filling = {draft, rows, is_taxon, 1 + BLOCK_CELLS / draft->frame->header.count, NULL};
    const size_t blocks = (draft->rows + filling.block_rows - 1) / filling.block_rows;
    filling.tallies = NEW(draft->arena, Tally, blocks);
    parallel_for(blocks, fill_block, &filling, NULL);
    draft->faults.count = draft->fault_count = 0;
    for (const Tally *tally = filling.tallies; tally < filling.tallies + blocks; tally++) {
        draft->writes_zeros |= tally->zeros;
        draft->irregular |= tally->irregular;
        draft->fault_count += tally->fault_count;
        for (size_t i = 0; i < tally->fault_count && draft->faults.count < FAULTS_LISTED; i++)
            PUSH(draft->arena, &draft->faults, tally->faults[i]);
    }
}
