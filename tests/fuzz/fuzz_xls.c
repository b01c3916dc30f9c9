/* Any bytes as the records of an .xls workbook: `make fuzz FUZZ=xls`. */
#include "stages/data/read/workbook.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reads every cell, so that the sanitizers see any that is not there. */
static void use(Arena *arena, const Sheet *sheet)
{
    for (size_t i = 0; i < sheet->records.count; i++)
        record_cells(arena, sheet->records.items[i], sheet->records.items[i].count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* From the first record on, so that whole files serve as seeds. Their container is libolecf's to read. */
    const uint8_t *start = memmem(data, size, "\x09\x08", 2);
    if (!start)
        return 0;
    Arena *arena = arena_create();
    FormatOptions options = FORMAT_DEFAULTS;
    options.sheet = size % 2 ? "1" : NULL;
    Sheet sheet = {0};
    Error err = {""};
    if (xls_read_stream(arena, (Bytes){start, size - (size_t)(start - data)}, &options,
                        &(Notes){.arena = arena}, &sheet, &err))
        use(arena, &sheet);
    else if (!err.message[0])
        abort();
    arena_destroy(arena);
    return 0;
}
