/* Any bytes as a table, through every layout: `make fuzz FUZZ=delimited`. */
#include "stages/data/read/read.h"

#include "engine/base/index.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void require_unique(Index *seen, Names names)
{
    for (size_t i = 0; i < names.count; i++) {
        require(*names.items[i] && index_find(seen, names.items[i]) == NOT_FOUND);
        index_add(seen, names.items[i], i);
    }
}

/* What dataset.h promises. Saving reads every cell, so the sanitizers see any that is not there. */
static void check(Arena *arena, const Dataset *data)
{
    require_unique(index_create(arena, 0), data->ids.names);
    Index *names = index_create(arena, 0);
    require_unique(names, data->taxa);
    const Table described = dataset_sample_table(arena, data);
    require_unique(names, table_names(arena, &described));
    require(data->values.rows == data->ids.names.count && data->values.columns == data->taxa.count);
    for (size_t i = 0; data->units != UNITS_OTHER && i < data->values.rows * data->values.columns; i++)
        require(data->values.values[i] >= 0 && isfinite(data->values.values[i]));
    for (ColumnRole role = 0; role < ROLE_COUNT; role++)
        require(!data->roles[role] || dataset_role(data, role));
    Writer writer = {0};
    dataset_kind.save(data, &writer);
    writer_free(&writer);
}

/* The input's length picks the settings, so that ordinary files serve as seeds. */
static ReadOptions options_for(size_t size)
{
    ReadOptions options = READ_DEFAULTS;
    options.layout = (int)(size % 4) - 1;
    if (size / 4 % 2) {
        options.blanks = BLANKS_ZERO;
        options.duplicates = DUPLICATES_SUM;
    }
    if (size / 8 % 4 == 3)
        options.format.encoding = "windows-1252";
    if (size / 8 % 4 == 2)
        options.units = UNITS_OTHER;
    return options;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* libolecf, which opens an .xls file, is not ours to test. */
    if (size > 0 && data[0] == 0xd0)
        return 0;
    const int file = memfd_create("input", 0);
    require(file >= 0 && write(file, data, size) == (ssize_t)size);
    Arena *arena = arena_create();
    const char *path = text_format(arena, "/proc/self/fd/%d", file);
    const ReadOptions options = options_for(size);
    Notes notes = {.arena = arena};
    Error err;
    Dataset dataset;
    if (read_dataset(arena, path, "input", &options, &notes, &dataset, &err))
        check(arena, &dataset);
    Table table;
    if (size % 5 == 0 && read_table(arena, path, "input", &options.format, &notes, &table, &err)) {
        Writer writer = {0};
        table_save(&table, &writer);
        writer_free(&writer);
    }
    arena_destroy(arena);
    close(file);
    return 0;
}
