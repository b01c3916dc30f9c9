#include "stages/data/read/sheet.h"

#include "engine/base/number.h"
#include "engine/base/pool.h"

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

const char *record_copy(Arena *arena, const char *cells, size_t size)
{
    char *copy = NEW(arena, char, size + (size_t)2 * RECORD_MARGIN) + RECORD_MARGIN;
    return size > 0 ? memcpy(copy, cells, size) : copy;
}

Record record_finish(Arena *arena, RecordBuilder *builder, size_t line)
{
    const Record record = {record_copy(arena, builder->text.data, builder->text.size), builder->count,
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

static void add_number(RecordBuilder *builder, double number)
{
    char text[NUMBER_TEXT_SIZE] = "NA";
    buffer_append(&builder->text, text, (isnan(number) ? strlen(text) : number_format(number, text)) + 1);
    builder->count++;
}

enum { BLOCK_ROWS = 1024 };

typedef struct {
    Arena *arena;
    const double *const *numbers;
    Record *records;
    size_t count;
} Spelling;

static bool spell_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Spelling *job = context;
    RecordBuilder builder = {0};
    for (size_t row = block * BLOCK_ROWS; row < (block + 1) * BLOCK_ROWS && row < job->count; row++) {
        const Record record = job->records[row];
        const char *cell = record.cells;
        for (size_t i = 0; i < record.count; i++, cell = cell_after(cell))
            if (job->numbers[i] && record.line > 0)
                add_number(&builder, job->numbers[i][record.line - 1]);
            else
                record_add(&builder, cell);
        job->records[row] = record_finish(job->arena, &builder, record.line);
    }
    buffer_free(&builder.text);
    return true;
}

void records_spell(Arena *arena, const double *const *numbers, Record *records, size_t count)
{
    if (numbers)
        parallel_for((count + BLOCK_ROWS - 1) / BLOCK_ROWS, spell_block,
                     &(Spelling){arena, numbers, records, count}, NULL);
}

/* Infinity is read as a word, and a number of over 15 digits as a code. */
static const double *plain_numbers(const Column *column, size_t rows)
{
    for (size_t row = 0; column->numbers && row < rows; row++)
        if (fabs(column->numbers[row]) >= 1e15)
            return NULL;
    return column->numbers;
}

static void add_table_cell(RecordBuilder *builder, const Column *column, size_t row, bool stand_in)
{
    if (column->texts) {
        record_add(builder, column->texts[row] ? column->texts[row] : "NA");
    } else if (stand_in && !isnan(column->numbers[row])) {
        memcpy(buffer_extend(&builder->text, 2), "1", 2);
        builder->count++;
    } else {
        add_number(builder, column->numbers[row]);
    }
}

Sheet sheet_from_table(Arena *arena, const Table *table, Names row_names)
{
    enum { ROWS_SPELT = 400 };
    const double **numbers = NEW(arena, const double *, table->columns.count + 1);
    Sheet sheet = {.line_word = "row", .numbers = numbers};
    RecordBuilder builder = {0};
    if (row_names.count > 0)
        record_add(&builder, "");
    for (size_t i = 0; i < table->columns.count; i++) {
        numbers[builder.count] = plain_numbers(&table->columns.items[i], table->rows);
        record_add(&builder, table->columns.items[i].name);
    }
    sheet_add(arena, &sheet, record_finish(arena, &builder, 0));
    for (size_t row = 0; row < table->rows; row++) {
        if (row_names.count > 0)
            record_add(&builder, row_names.items[row] ? row_names.items[row] : "");
        for (size_t i = 0; i < table->columns.count; i++)
            add_table_cell(&builder, &table->columns.items[i], row, numbers[builder.count]);
        sheet_add(arena, &sheet, record_finish(arena, &builder, row + 1));
    }
    buffer_free(&builder.text);
    records_spell(arena, numbers, sheet.records.items,
                  sheet.records.count < ROWS_SPELT ? sheet.records.count : ROWS_SPELT);
    return sheet;
}
