#include "engine/share/sheet.h"

#include "engine/base/csv_rows.h"
#include "engine/base/file.h"
#include "engine/base/number.h"

static const size_t LARGEST_SHEET = 2000000000;

bool sheet_read(Arena *arena, const char *path, Sheet *out, Error *err)
{
    Bytes text;
    CsvRows rows;
    if (!file_read(arena, path, LARGEST_SHEET, &text, err))
        return false;
    if (!csv_rows_split(arena, text, CSV_KEEP_SPACES, &rows, err))
        return fail_within(err, "%s", path);
    *out = rows.count ? (Sheet){rows.items[0], rows.items + 1, rows.count - 1} : (Sheet){0};
    return true;
}

const char *sheet_cell(const Sheet *sheet, size_t row, size_t column)
{
    return row < sheet->row_count && column < sheet->rows[row].count ? sheet->rows[row].items[column] : "";
}

Likeness cells_likeness(const char *a, const char *b, double tolerance)
{
    double first, second;
    if (text_equal(a, b))
        return IDENTICAL;
    return number_parse(a, &first) && number_parse(b, &second) ? likeness_of(first, second, tolerance)
                                                               : DIFFERENT;
}

const char *cell_shown(const char *cell)
{
    return *cell ? cell : "nothing";
}
