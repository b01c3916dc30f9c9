#include "stages/data/read/sheet.h"

#include "engine/base/number.h"

#include <math.h>

const char *record_cell(Record record, size_t column)
{
    if (column >= record.count)
        return "";
    const char *cell = record.cells;
    while (column-- > 0)
        cell = cell_after(cell);
    return cell;
}

Names record_cells(Arena *arena, Record record, size_t width)
{
    const char **cells = NEW_UNSET(arena, const char *, width), *cell = record.cells;
    for (size_t i = 0; i < width; i++) {
        cells[i] = i < record.count ? cell : "";
        if (i < record.count)
            cell = cell_after(cell);
    }
    return (Names){cells, width};
}

size_t record_filled(Record record)
{
    size_t filled = 0;
    const char *cell = record.cells;
    for (size_t i = 0; i < record.count; i++, cell = cell_after(cell))
        filled += *cell != '\0';
    return filled;
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

void record_add_span(RecordBuilder *builder, const char *text, size_t length)
{
    static const char no_break_space[] = "\xc2\xa0";
    for (size_t before = 0; before != length;) {
        before = length;
        size_t lead = length > 0 && is_space(*text);
        if (length > 1 && memcmp(text, no_break_space, 2) == 0)
            lead = 2;
        text += lead;
        length -= lead;
        if (length > 1 && memcmp(text + length - 2, no_break_space, 2) == 0)
            length -= 2;
        length -= length > 0 && is_space(text[length - 1]);
    }
    char *cell = buffer_extend(&builder->text, length + 1);
    if (length > 0)
        memcpy(cell, text, length);
    cell[length] = '\0';
    builder->count++;
}

void record_add(RecordBuilder *builder, const char *text)
{
    record_add_span(builder, text, strlen(text));
}

Record record_finish(Arena *arena, RecordBuilder *builder, size_t line)
{
    const Record record = {COPY(arena, char, builder->text.data, builder->text.size), builder->count,
                           (uint32_t)line};
    buffer_truncate(&builder->text, 0);
    builder->count = 0;
    return record;
}

void sheet_add(Arena *arena, Sheet *sheet, Record record)
{
    /* Until a cell is filled, each takes one byte. */
    for (size_t i = 0; i < record.count; i++)
        if (record.cells[i]) {
            PUSH(arena, &sheet->records, record);
            return;
        }
}

static void add_table_cell(RecordBuilder *builder, const Column *column, size_t row)
{
    char number[NUMBER_TEXT_SIZE];
    if (cell_is_missing(column, row))
        record_add(builder, "NA");
    else if (column->texts)
        record_add(builder, column->texts[row]);
    else
        record_add_span(builder, number, number_format(column->numbers[row], number));
}

Sheet sheet_from_table(Arena *arena, const Table *table, Names row_names)
{
    Sheet sheet = {.line_word = "row"};
    RecordBuilder builder = {0};
    if (row_names.count > 0)
        record_add(&builder, "");
    for (size_t i = 0; i < table->columns.count; i++)
        record_add(&builder, table->columns.items[i].name);
    sheet_add(arena, &sheet, record_finish(arena, &builder, 0));
    for (size_t row = 0; row < table->rows; row++) {
        if (row_names.count > 0)
            record_add(&builder, row_names.items[row] ? row_names.items[row] : "");
        for (size_t i = 0; i < table->columns.count; i++)
            add_table_cell(&builder, &table->columns.items[i], row);
        sheet_add(arena, &sheet, record_finish(arena, &builder, row + 1));
    }
    buffer_free(&builder.text);
    return sheet;
}
