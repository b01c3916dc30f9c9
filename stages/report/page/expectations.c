/* The figures that the recipe expects, beside ours. */
#include "engine/base/number.h"
#include "stages/report/page/sections.h"

/* Our figures have all manner of units, so each is rounded by itself, finer than a paper would. */
static Column rounded_singly(Arena *arena, const Column *column, size_t rows)
{
    const char **texts = NEW(arena, const char *, rows);
    for (size_t row = 0; row < rows; row++) {
        double value;
        texts[row] = cell_text(arena, column, row);
        if (texts[row] && number_parse(texts[row], &value))
            texts[row] = text_format(arena, fabs(value) >= 1e4 ? "%.0f" : "%.5g", value);
    }
    return (Column){.name = column->name, .texts = texts};
}

/* Several columns as one, so that the table fits the page. */
static Column joined(Arena *arena, const Table *table, const char *name, const char *const *parts,
                     const char *between)
{
    const char **texts = NEW(arena, const char *, table->rows);
    for (size_t row = 0; row < table->rows; row++)
        for (const char *const *part = parts; *part; part++) {
            const char *cell = table_find(table, *part)->texts[row];
            if (cell)
                texts[row] = texts[row] ? text_format(arena, "%s%s%s", texts[row], between, cell) : cell;
        }
    return (Column){.name = name, .texts = texts};
}

size_t expectations_count(const Table *expectations, const char *status)
{
    const Column *column = table_find(expectations, "status");
    size_t count = 0;
    for (size_t row = 0; column && row < expectations->rows; row++)
        count += cell_equals(column, row, status);
    return count;
}

void expectations_write(Buffer *out, Arena *arena, const Table *expectations)
{
    if (!expectations->rows)
        return;
    Column columns[] = {joined(arena, expectations, "figure", WORDS("stage", "column", "row"), ", "),
                        *table_find(expectations, "expected"),
                        rounded_singly(arena, table_find(expectations, "ours"), expectations->rows),
                        *table_find(expectations, "tolerance"),
                        *table_find(expectations, "status"),
                        joined(arena, expectations, "source and reason", WORDS("source", "reason"), ". ")};
    const Table shown = without_blank_columns(
        arena, &(Table){expectations->rows, {columns, COUNT_OF(columns), COUNT_OF(columns)}});
    html_table(out, arena, &shown, "status");
    if (expectations_count(expectations, "known"))
        html(out, "<p class=quiet>Where a difference is known, the tolerance is around the figure that the "
                  "recipe records as ours, not the expected one.</p>\n");
}
