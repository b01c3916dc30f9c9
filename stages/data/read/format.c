#include "stages/data/read/format.h"

#include "stages/data/read/delimited.h"
#include "stages/data/read/rdata.h"
#include "stages/data/read/unpack.h"
#include "stages/data/read/workbook.h"

static bool read_r(Arena *arena, Bytes content, const FormatOptions *options, Sheet *out, Error *err)
{
    RTable read;
    if (!rdata_read(arena, content, options->objects, options->encoding, &read, err))
        return false;
    *out =
        sheet_from_table(arena, &read.table, (Names){read.row_names, read.row_names ? read.table.rows : 0});
    return true;
}

static bool refuse_setting(bool is_set, const char *setting, const char *format, Error *err)
{
    return !is_set || fail(err, "'%s' is set, but this is not %s; remove it", setting, format);
}

/* An archive around one table, which is how GBIF sends its downloads. */
static bool open_zip(Arena *arena, Names members, Bytes *content, Error *err)
{
    if (names_find(members, "content.xml") != NOT_FOUND ||
        names_find(members, "xl/workbook.bin") != NOT_FOUND)
        return fail(err, "it is an .ods or .xlsb workbook, which cannot be read; save it as .xlsx or CSV");
    NameVector files = {0};
    for (size_t i = 0; i < members.count; i++)
        if (!text_starts_with(members.items[i], "__MACOSX/"))
            PUSH(arena, &files, members.items[i]);
    if (files.count != 1)
        return fail(err, "it is a ZIP archive of %zu files (%s); unpack it, and name the one with the table",
                    files.count, names_join(arena, NAMES_OF(files), 6));
    return zip_member(arena, *content, files.items[0], content, err);
}

static bool is_web_page(Bytes content)
{
    const char *start = (const char *)content.data + strspn(content.data, "\xef\xbb\xbf \r\n");
    return strncasecmp(start, "<!doctype html", 14) == 0 || strncasecmp(start, "<html", 5) == 0 ||
           text_starts_with(start, "<?xml");
}

/* ESRI's ASCII grid, or a TIFF. */
static bool is_grid(Bytes content)
{
    const char *text = content.data;
    return (strncasecmp(text, "ncols", 5) == 0 &&
            strncasecmp(text + 5 + strspn(text + 5, " \t\r\n0123456789"), "nrows", 5) == 0) ||
           (content.size > 4 && (memcmp(text, "II*\0", 4) == 0 || memcmp(text, "MM\0*", 4) == 0));
}

bool format_read(Arena *arena, const char *path, const FormatOptions *options, Notes *notes, Sheet *out,
                 Error *err)
{
    Bytes content;
    Names members = {0};
    if (!unpack_file(arena, path, &content, err) ||
        (is_zip(content) && !zip_names(arena, content, &members, err)))
        return false;
    const bool xlsx = names_find(members, "xl/workbook.xml") != NOT_FOUND;
    if (is_zip(content) && !xlsx && !open_zip(arena, members, &content, err))
        return false;
    const bool xls = bytes_start_with(content, "\xd0\xcf\x11\xe0"), r_data = rdata_recognise(content);
    if ((!xlsx && !xls && !refuse_setting(options->sheet != NULL, "sheet", "a workbook", err)) ||
        (!r_data && !refuse_setting(options->objects.count > 0, "object", "R data", err)))
        return false;
    if (xlsx)
        return xlsx_read(arena, content, options, notes, out, err);
    if (xls)
        return xls_read(arena, content, options, notes, out, err);
    if (r_data)
        return read_r(arena, content, options, out, err);
    if (is_grid(content))
        return fail(err, "it is a raster grid, not a table; read it with 'ingest_grid'");
    if (is_web_page(content))
        return fail(err, "it is a web page or XML, not a table; download the data itself, or save it as CSV");
    if (bytes_start_with(content, "version https://git-lfs"))
        return fail(err, "it only stands for a file kept in Git LFS; run 'git lfs pull' to get the data");
    return delimited_read(arena, content, options, out, err);
}
