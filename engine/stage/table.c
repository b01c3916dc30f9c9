#include "engine/stage/table.h"

#include "engine/base/index.h"
#include "engine/base/number.h"

#include <math.h>

void table_add(Arena *arena, Table *table, Column column)
{
    PUSH(arena, &table->columns, column);
}

void table_add_all(Arena *arena, Table *table, const Table *from)
{
    for (size_t i = 0; i < from->columns.count; i++)
        table_add(arena, table, from->columns.items[i]);
}

Table table_copy(Arena *arena, const Table *table)
{
    Table copy = {.rows = table->rows};
    table_add_all(arena, &copy, table);
    return copy;
}

double *numbers_missing(Arena *arena, size_t count)
{
    double *numbers = NEW_UNSET(arena, double, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = NAN;
    return numbers;
}

double *table_add_numbers(Arena *arena, Table *table, const char *name)
{
    double *numbers = numbers_missing(arena, table->rows);
    table_add(arena, table, (Column){.name = name, .numbers = numbers});
    return numbers;
}

const char **table_add_texts(Arena *arena, Table *table, const char *name)
{
    const char **texts = NEW(arena, const char *, table->rows);
    table_add(arena, table, (Column){.name = name, .texts = texts});
    return texts;
}

const Column *table_find(const Table *table, const char *name)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (text_equal(table->columns.items[i].name, name))
            return &table->columns.items[i];
    return NULL;
}

Names table_names(Arena *arena, const Table *table)
{
    const char **names = NEW(arena, const char *, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++)
        names[i] = table->columns.items[i].name;
    return (Names){names, table->columns.count};
}

bool cell_is_missing(const Column *column, size_t row)
{
    return column->texts ? !column->texts[row] : isnan(column->numbers[row]);
}

const char *cell_text(Arena *arena, const Column *column, size_t row)
{
    if (cell_is_missing(column, row))
        return NULL;
    return column->texts ? column->texts[row] : number_text(arena, column->numbers[row]);
}

bool cell_equals(const Column *column, size_t row, const char *wanted)
{
    double number;
    if (column->texts)
        return text_equal(column->texts[row], wanted);
    return number_parse(wanted, &number) && column->numbers[row] == number;
}

Column column_take(Arena *arena, const Column *column, Rows rows)
{
    if (column->texts) {
        const char **texts = NEW_UNSET(arena, const char *, rows.count);
        for (size_t i = 0; i < rows.count; i++)
            texts[i] = column->texts[rows.items[i]];
        return (Column){.name = column->name, .texts = texts};
    }
    double *numbers = NEW_UNSET(arena, double, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        numbers[i] = column->numbers[rows.items[i]];
    return (Column){.name = column->name, .numbers = numbers};
}

Table table_take(Arena *arena, const Table *table, Rows rows)
{
    Table taken = {.rows = rows.count};
    for (size_t i = 0; i < table->columns.count; i++)
        table_add(arena, &taken, column_take(arena, &table->columns.items[i], rows));
    return taken;
}

typedef struct {
    const char *name;
    bool is_text;
    double *numbers;
    const char **texts;
} Slot;

Table table_stack(Arena *arena, const Table *parts, size_t count)
{
    Table stacked = {0};
    Index *index = index_create(arena, 0);
    VECTOR(Slot) slots = {0};
    for (const Table *part = parts; part < parts + count; part++) {
        stacked.rows += part->rows;
        for (size_t i = 0; i < part->columns.count; i++) {
            const Column *column = &part->columns.items[i];
            const size_t slot = index_add(index, column->name, slots.count);
            if (slot >= slots.count)
                PUSH(arena, &slots, (Slot){.name = column->name});
            slots.items[slot].is_text |= column->texts != NULL;
        }
    }
    for (size_t i = 0; i < slots.count; i++) {
        Slot *slot = &slots.items[i];
        if (slot->is_text)
            slot->texts = table_add_texts(arena, &stacked, slot->name);
        else
            slot->numbers = table_add_numbers(arena, &stacked, slot->name);
    }
    size_t first = 0;
    for (const Table *part = parts; slots.count > 0 && part < parts + count; first += part++->rows)
        for (size_t i = 0; i < part->columns.count; i++) {
            const Column *column = &part->columns.items[i];
            const Slot *slot = &slots.items[index_find(index, column->name)];
            for (size_t row = 0; row < part->rows; row++)
                if (slot->is_text)
                    slot->texts[first + row] = cell_text(arena, column, row);
                else
                    slot->numbers[first + row] = column->numbers[row];
        }
    return stacked;
}

void table_save(const Table *table, Writer *to)
{
    write_size(to, table->rows);
    write_size(to, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        write_text(to, column->name);
        write_size(to, column->texts != NULL);
        if (column->texts)
            write_names(to, (Names){column->texts, table->rows});
        else
            write_doubles(to, column->numbers, table->rows);
    }
}

Table table_load(Reader *from)
{
    Table table = {.rows = read_size(from)};
    for (size_t left = read_count(from); left > 0; left--) {
        Column column = {.name = read_text(from)};
        if (read_size(from))
            column.texts = read_names(from).items;
        else
            column.numbers = read_doubles(from, table.rows);
        table_add(from->arena, &table, column);
    }
    table.columns.capacity =
        table.columns.count; /* tasks share it, so adding to a copy must not write here */
    return table;
}
