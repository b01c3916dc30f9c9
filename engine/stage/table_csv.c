#include "engine/stage/table.h"

#include "engine/base/number.h"

#include <math.h>
#include <string.h>

static bool reads_as_formula(const char *text)
{
    double number;
    const char first = text[strspn(text, " ")];
    return first && strchr("=+-@\t\r", first) && !number_parse(text, &number);
}

/* Semicolons too: where they separate fields, a spreadsheet would start a new cell at one. */
static const bool needs_quotes[256] = {
    ['"'] = true, [','] = true, [';'] = true, ['\t'] = true, ['\r'] = true, ['\n'] = true};

/* Needs room for twice the text and three more. */
static char *write_field(char *out, const char *text, bool guarded)
{
    bool quoted = false;
    for (const char *at = text; *at; at++)
        quoted |= needs_quotes[(unsigned char)*at];
    if (quoted)
        *out++ = '"';
    if (guarded && (unsigned char)*text <= '@' && reads_as_formula(text))
        *out++ = '\'';
    for (; *text; *out++ = *text++)
        if (*text == '"')
            *out++ = '"';
    if (quoted)
        *out++ = '"';
    return out;
}

static void write_line(const Column *columns, size_t count, size_t row, bool guarded, Buffer *out)
{
    size_t room = count * (NUMBER_TEXT_SIZE + 1);
    for (size_t i = 0; i < count; i++)
        room += columns[i].texts && columns[i].texts[row] ? 2 * strlen(columns[i].texts[row]) : 0;
    char *at = buffer_extend(out, room);
    for (size_t i = 0; i < count; i++) {
        const Column *column = &columns[i];
        if (column->texts && column->texts[row])
            at = write_field(at, column->texts[row], guarded);
        else if (column->numbers && !isnan(column->numbers[row]))
            at += number_format(column->numbers[row], at);
        else if (count == 1)
            at = stpcpy(at, "\"\""); /* readers skip an empty line */
        *at++ = i + 1 < count ? ',' : '\n';
    }
    buffer_truncate(out, (size_t)(at - out->data));
}

static void write_csv(const Table *table, size_t first_row, size_t rows, bool guarded, Buffer *out)
{
    const size_t count = table->columns.count;
    for (size_t i = 0; first_row == 0 && i < count; i++) {
        write_line(&(Column){.texts = &table->columns.items[i].name}, 1, 0, guarded, out);
        out->data[out->size - 1] = i + 1 < count ? ',' : '\n';
    }
    for (size_t row = first_row; row < first_row + rows; row++)
        write_line(table->columns.items, count, row, guarded, out);
}

void table_write_csv(const Table *table, Buffer *out)
{
    write_csv(table, 0, table->rows, true, out);
}

void table_write_csv_part(const Table *table, size_t first_row, size_t rows, Buffer *out)
{
    write_csv(table, first_row, rows, true, out);
}

void table_write_exact_csv(const Table *table, Buffer *out)
{
    write_csv(table, 0, table->rows, false, out);
}
