#include "stages/data/read/format.h"

#include "stages/data/read/delimited.h"
#include "stages/data/read/rdata.h"
#include "stages/data/read/unpack.h"

static bool read_r(Arena *arena, Bytes content, const FormatOptions *options, Sheet *out, Error *err)
{
    RTable read;
    if (!rdata_read(arena, content, options->object, options->encoding, &read, err))
        return false;
    *out =
        sheet_from_table(arena, &read.table, (Names){read.row_names, read.row_names ? read.table.rows : 0});
    return true;
}

bool format_read(Arena *arena, const char *path, const FormatOptions *options, Notes *notes, Sheet *out,
                 Error *err)
{
    (void)notes;
    Bytes content;
    if (!unpack_file(arena, path, &content, err))
        return false;
    if (rdata_recognise(content))
        return read_r(arena, content, options, out, err);
    return delimited_read(arena, content, options, out, err);
}
