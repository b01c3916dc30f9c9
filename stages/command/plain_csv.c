#include "stages/command/plain_csv.h"

#include "engine/base/csv_rows.h"
#include "engine/base/index.h"
#include "engine/base/number.h"

#include <math.h>
#include <string.h>
#include <utf8proc.h>

/* The header comes first. */
static bool split(Arena *arena, Bytes text, CsvRows *rows, Error *err)
{
    if (memchr(text.data, 0, text.size) ||
        utf8proc_decompose(text.data, (utf8proc_ssize_t)text.size, NULL, 0, 0) < 0)
        return fail(err, "it is not text in UTF-8");
    if (!csv_rows_split(arena, text, CSV_TRIM_SPACES, rows, err))
        return false;
    for (size_t row = 1; row < rows->count; row++)
        if (rows->items[row].count != rows->items[0].count)
            return fail(err, "row %zu has %zu field%s and the header %zu", row + 1, rows->items[row].count,
                        plural(rows->items[row].count), rows->items[0].count);
    return rows->count > 0 || fail(err, "it is empty");
}

/* Digits that a number would not give back, such as 007, are a code. */
static bool parse_cell(const char *cell, double *value)
{
    const size_t digits = strspn(cell, "0123456789");
    if (!cell[digits] && (digits > 15 || (digits > 1 && *cell == '0')))
        return false;
    const bool infinite = strcasecmp(cell + (*cell == '-'), "inf") == 0;
    *value = !infinite ? (double)NAN : *cell == '-' ? -HUGE_VAL : HUGE_VAL;
    return infinite || strcasecmp(cell, "nan") == 0 || number_parse(cell, value);
}

static Column make_column(Arena *arena, const Names *body, size_t rows, size_t position, const char *name)
{
    const char **texts = NEW(arena, const char *, rows);
    double *numbers = numbers_missing(arena, rows);
    bool numeric = true;
    for (size_t row = 0; row < rows; row++) {
        const char *cell = body[row].items[position];
        texts[row] = *cell && !text_equal(cell, "NA") ? cell : NULL;
        numeric = numeric && (!texts[row] || parse_cell(cell, &numbers[row]));
    }
    return (Column){name, numeric ? numbers : NULL, numeric ? NULL : texts};
}

bool plain_csv_read(Arena *arena, Bytes text, Table *out, Error *err)
{
    const size_t mark = text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    CsvRows rows;
    if (!split(arena, (Bytes){(const char *)text.data + mark, text.size - mark}, &rows, err))
        return false;
    const Names header = rows.items[0];
    *out = (Table){.rows = rows.count - 1};
    Index *seen = index_create(arena, header.count);
    for (size_t i = 0; i < header.count; i++) {
        /* R and pandas write their row names under a blank. */
        const char *name = i == 0 && !*header.items[i] ? "row" : header.items[i];
        if (!*name || index_add(seen, name, i) != i)
            return fail(err, "column %zu needs a name of its own", i + 1);
        table_add(arena, out, make_column(arena, rows.items + 1, out->rows, i, name));
    }
    return true;
}
