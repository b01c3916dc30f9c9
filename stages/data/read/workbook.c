#include "stages/data/read/workbook.h"

#include "engine/base/index.h"
#include "engine/base/number.h"
#include "stages/data/names.h"

#include <stdlib.h>

bool workbook_spread_merges(Arena *arena, Merges merges, PlacedCells *cells, Error *err)
{
    enum { MERGED_CELL_LIMIT = 10000000 };
    Index *tops = index_create(arena, merges.count);
    for (size_t i = 0; i < merges.count; i++)
        index_add_bytes(tops, (Bytes){&merges.items[i], 2 * sizeof(uint32_t)}, i);
    const size_t count = merges.count > 0 ? cells->count : 0;
    for (size_t i = 0; i < count; i++) {
        PlacedCell cell = cells->items[i];
        const uint32_t place[] = {cell.column, cell.row};
        const size_t merge = index_find_bytes(tops, (Bytes){place, sizeof place});
        while (merge != NOT_FOUND && ++cell.row <= merges.items[merge].last_row)
            PUSH(arena, cells, cell);
        if (cells->count - count > MERGED_CELL_LIMIT)
            return fail(err, "over %d cells are merged, the limit; unmerge them", MERGED_CELL_LIMIT);
    }
    return true;
}

static int compare_places(const void *first, const void *second)
{
    const PlacedCell *a = first, *b = second;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row)
                            : (a->column > b->column) - (a->column < b->column);
}

static void sort_cells(PlacedCells *cells)
{
    for (size_t i = 1; i < cells->count; i++)
        if (compare_places(&cells->items[i - 1], &cells->items[i]) > 0) {
            qsort(cells->items, cells->count, sizeof *cells->items, compare_places);
            return;
        }
}

static bool make_sheet(Arena *arena, PlacedCells cells, Sheet *out, Error *err)
{
    size_t width = 0, rows = 0;
    for (size_t i = 0; i < cells.count; i++) {
        width = cells.items[i].column >= width ? (size_t)cells.items[i].column + 1 : width;
        rows += i == 0 || cells.items[i].row != cells.items[i - 1].row;
    }
    if (rows * width > WORKBOOK_CELL_LIMIT)
        return fail(err,
                    "the sheet spans %zu rows by %zu columns, over the limit of %d cells; clear stray cells, "
                    "or save it as CSV",
                    rows, width, WORKBOOK_CELL_LIMIT);
    *out = (Sheet){.line_word = "row"};
    RecordBuilder builder = {0};
    for (size_t i = 0; i < cells.count;) {
        const uint32_t row = cells.items[i].row;
        for (size_t column = 0; column < width; column++) {
            const char *text = "";
            for (; i < cells.count && cells.items[i].row == row && cells.items[i].column == column; i++)
                text = cells.items[i].text;
            record_add(&builder, text);
        }
        sheet_add(arena, out, record_finish(arena, &builder, (size_t)row + 1));
    }
    buffer_free(&builder.text);
    return true;
}

/* 3 for rows of numbers, 2 for rows of other cells, 1 for a list such as notes, and 0 for nothing. */
static int rank_as_table(PlacedCells cells)
{
    size_t numeric_rows = 0, wide_rows = 0;
    for (size_t i = 0; i < cells.count && numeric_rows < 2;) {
        size_t numbers = 0, filled = 0;
        double value;
        for (const uint32_t row = cells.items[i].row; i < cells.count && cells.items[i].row == row;
             i++, filled++)
            numbers += number_parse(cells.items[i].text, &value);
        numeric_rows += numbers > 1;
        wide_rows += filled > 1;
    }
    return numeric_rows > 1 ? 3 : wide_rows > 1 ? 2 : cells.count > 0;
}

static bool read_sorted(Arena *arena, const Workbook *workbook, size_t sheet, PlacedCells *out, Error *err)
{
    *out = (PlacedCells){0};
    if (!workbook->read(arena, workbook, sheet, out, err))
        return fail_within(err, "sheet '%s'", workbook->sheets.items[sheet]);
    sort_cells(out);
    return true;
}

static bool read_only_table(Arena *arena, const Workbook *workbook, Notes *notes, PlacedCells *out,
                            Error *err)
{
    NameVector best = {0};
    int best_rank = 1;
    for (size_t i = 0; i < workbook->sheets.count; i++) {
        PlacedCells cells = {0};
        if (!workbook->hidden[i] && !read_sorted(arena, workbook, i, &cells, err))
            return false;
        const int rank = rank_as_table(cells);
        if (rank < best_rank)
            continue;
        best.count = rank > best_rank ? 0 : best.count;
        best_rank = rank;
        PUSH(arena, &best, workbook->sheets.items[i]);
        *out = cells;
    }
    if (best.count > 1)
        return fail(err, "several sheets hold tables; set 'sheet' to one of %s",
                    names_join(arena, NAMES_OF(best), 30));
    if (best.count == 1 && workbook->sheets.count > 1)
        note(notes, "Read the sheet '%s', the only one that holds a table.", best.items[0]);
    return true;
}

bool workbook_read(Arena *arena, const Workbook *workbook, const FormatOptions *options, Notes *notes,
                   Sheet *out, Error *err)
{
    PlacedCells cells = {0};
    if (!options->sheet)
        return read_only_table(arena, workbook, notes, &cells, err) && make_sheet(arena, cells, out, err);
    size_t sheet;
    if (!name_lookup(arena, workbook->sheets, options->sheet, "sheet", &sheet, err)) {
        double position;
        if (!number_parse(options->sheet, &position) || position < 1 ||
            position > (double)workbook->sheets.count || position != floor(position))
            return false;
        sheet = (size_t)position - 1;
    }
    return read_sorted(arena, workbook, sheet, &cells, err) && make_sheet(arena, cells, out, err);
}
