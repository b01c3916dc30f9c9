#include "stages/data/columns.h"

#include "engine/base/index.h"
#include "engine/base/number.h"

Column column_as_text(Arena *arena, Column column, size_t rows)
{
    if (column.texts)
        return column;
    const char **texts = NEW_UNSET(arena, const char *, rows);
    for (size_t row = 0; row < rows; row++)
        texts[row] = cell_text(arena, &column, row);
    return (Column){.name = column.name, .texts = texts};
}

Column column_as_numbers(Arena *arena, Column column, size_t rows)
{
    if (column.numbers)
        return column;
    double *numbers = numbers_missing(arena, rows);
    for (size_t row = 0; row < rows; row++)
        if (column.texts[row] && !number_parse(column.texts[row], &numbers[row]))
            return column;
    return (Column){.name = column.name, .numbers = numbers};
}

static void add_to_key(Writer *key, const Column *column, size_t row)
{
    if (column->texts)
        write_text(key, column->texts[row] ? column->texts[row] : "");
    else
        write_number(key, column->numbers[row]);
}

RowGroups rows_group(Arena *arena, const Table *keys)
{
    Index *index = index_create(arena, 0);
    RowGroups groups = {0};
    Writer key = {0};
    buffer_char(&key.bytes, '\0'); /* so that there is a key even without columns */
    for (size_t row = 0; row < keys->rows; row++) {
        buffer_truncate(&key.bytes, 1);
        for (size_t i = 0; i < keys->columns.count; i++)
            add_to_key(&key, &keys->columns.items[i], row);
        const Bytes bytes = buffer_bytes(&key.bytes);
        size_t group = index_find_bytes(index, bytes);
        if (group >= groups.count) {
            group = groups.count;
            index_add_bytes(index, (Bytes){COPY(arena, char, bytes.data, bytes.size), bytes.size}, group);
            PUSH(arena, &groups, (RowList){0});
        }
        PUSH(arena, &groups.items[group], (uint32_t)row);
    }
    writer_free(&key);
    return groups;
}

Rows groups_first_rows(Arena *arena, RowGroups groups)
{
    uint32_t *firsts = NEW_UNSET(arena, uint32_t, groups.count);
    for (size_t i = 0; i < groups.count; i++)
        firsts[i] = groups.items[i].items[0];
    return (Rows){firsts, groups.count};
}
