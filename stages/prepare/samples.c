#include "stages/prepare/samples.h"

#include "stages/numerics/folds.h"

enum { MOST_NAMED = 10 };

const char *samples_phrase(Arena *arena, const Dataset *data, Rows rows)
{
    const Column ids = column_take(arena, &(Column){.texts = data->ids.names.items}, rows);
    return text_format(arena, "%zu sample%s (%s)", rows.count, plural(rows.count),
                       names_join(arena, (Names){ids.texts, rows.count}, MOST_NAMED));
}

Rows rows_missing(Arena *arena, const Column *column, size_t samples)
{
    bool *missing = NEW(arena, bool, samples);
    for (size_t row = 0; row < samples; row++)
        missing[row] = cell_is_missing(column, row);
    return rows_flagged(arena, missing, samples);
}
