/* Office Open XML spreadsheets (ECMA-376): a ZIP archive with an index of sheets, a list of shared strings,
 * and a part for each sheet. */
#include "engine/base/index.h"
#include "engine/base/number.h"
#include "stages/data/read/unpack.h"
#include "stages/data/read/vocabulary.h"
#include "stages/data/read/workbook.h"
#include "stages/data/read/workbook_dates.h"
#include "stages/data/read/xml.h"

#include <stdlib.h>

enum { LAST_ROW = 1 << 20, LAST_COLUMN = 1 << 14 };

typedef struct {
    Arena *arena;
    Bytes zip;
    Index *links; /* from a relationship's id to its place in `targets` */
    NameVector targets;
    const char *strings_part, *styles_part;
    DateStyles dates;
    bool in_cell_styles;
    NameVector names, parts, strings;
    VECTOR(bool) hidden;
    Buffer text;   /* of the string being read, which may come in runs */
    bool phonetic; /* within a reading aid, which is no part of the string */
} Book;

static bool parse_part(const Book *book, const char *part, XmlHandlers handlers, Error *err)
{
    Arena *scratch = arena_create();
    Bytes xml;
    const bool ok = zip_member(scratch, book->zip, part, &xml, err) && xml_parse(xml, handlers, err);
    arena_destroy(scratch);
    return ok;
}

static void start_link(void *context, const char *name, const char **attributes)
{
    Book *book = context;
    if (!text_equal(name, "Relationship"))
        return;
    const char *target = xml_attribute(attributes, "Target");
    target = *target == '/' ? text_copy(book->arena, target + 1) : text_format(book->arena, "xl/%s", target);
    index_add(book->links, text_copy(book->arena, xml_attribute(attributes, "Id")), book->targets.count);
    PUSH(book->arena, &book->targets, target);
    if (strstr(xml_attribute(attributes, "Type"), "/sharedStrings"))
        book->strings_part = target;
    if (strstr(xml_attribute(attributes, "Type"), "/styles"))
        book->styles_part = target;
}

static void start_index_entry(void *context, const char *name, const char **attributes)
{
    Book *book = context;
    if (text_equal(name, "workbookPr"))
        book->dates.from_1904 = words_have("1 true", xml_attribute(attributes, "date1904"));
    const size_t link =
        text_equal(name, "sheet") ? index_find(book->links, xml_attribute(attributes, "id")) : NOT_FOUND;
    if (link == NOT_FOUND)
        return;
    PUSH(book->arena, &book->names, text_copy(book->arena, xml_attribute(attributes, "name")));
    PUSH(book->arena, &book->parts, book->targets.items[link]);
    PUSH(book->arena, &book->hidden, strcasestr(xml_attribute(attributes, "state"), "hidden") != NULL);
}

static void start_style(void *context, const char *name, const char **attributes)
{
    Book *book = context;
    const size_t format = strtoul(xml_attribute(attributes, "numFmtId"), NULL, 10);
    if (text_equal(name, "numFmt"))
        date_styles_add_format(&book->dates, format, xml_attribute(attributes, "formatCode"));
    else if (text_equal(name, "cellXfs"))
        book->in_cell_styles = true;
    else if (text_equal(name, "xf") && book->in_cell_styles)
        date_styles_add(&book->dates, format);
}

static void end_style(void *context, const char *name, const char *text)
{
    (void)text;
    Book *book = context;
    book->in_cell_styles &= !text_equal(name, "cellXfs");
}

static void start_string(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    Book *book = context;
    book->phonetic |= text_equal(name, "rPh");
}

static void end_string(void *context, const char *name, const char *text)
{
    Book *book = context;
    if (text_equal(name, "t") && !book->phonetic)
        buffer_text(&book->text, text);
    else if (text_equal(name, "rPh"))
        book->phonetic = false;
    else if (text_equal(name, "si"))
        PUSH(book->arena, &book->strings, buffer_finish(&book->text, book->arena));
}

typedef struct {
    const Book *book;
    PlacedCells *cells;
    Merges merges;
    uint32_t next_row, next_column; /* a row or cell that gives no place follows the last */
    PlacedCell cell;
    char type; /* s for a shared string, n for a number, b for true or false, and t for other text */
    size_t style;
    bool formula, broken;
    Buffer inline_text;
} Page;

/* "BC12". Returns what follows it. */
static const char *read_place(Page *page, const char *reference, uint32_t *row, uint32_t *column)
{
    uint32_t letters = 0;
    for (; *reference >= 'A' && *reference <= 'Z' && letters <= LAST_COLUMN; reference++)
        letters = 26 * letters + (uint32_t)(*reference - 'A' + 1);
    char *end;
    const long number = strtol(reference, &end, 10);
    page->broken |= letters > LAST_COLUMN || number < 1 || number > LAST_ROW;
    *row = (uint32_t)number - 1;
    *column = letters > 0 ? letters - 1 : 0;
    return end;
}

static void start_in_page(void *context, const char *name, const char **attributes)
{
    Page *page = context;
    const char *place = xml_attribute(attributes, "r");
    if (text_equal(name, "c")) {
        page->cell = (PlacedCell){page->next_row - 1, page->next_column, NULL};
        if (*place)
            read_place(page, place, &page->cell.row, &page->cell.column);
        page->next_column = page->cell.column + 1;
        page->broken |= page->next_column > LAST_COLUMN || page->cell.row >= LAST_ROW;
        const char *type = xml_attribute(attributes, "t");
        page->type = (char)(!*type ? 'n' : !type[1] && strchr("snb", *type) ? *type : 't');
        page->formula = false;
        page->style = strtoul(xml_attribute(attributes, "s"), NULL, 10);
    } else if (text_equal(name, "row")) {
        if (*place)
            read_place(page, place, &page->next_row, &page->next_column);
        page->next_row++;
        page->next_column = 0;
    } else if (text_equal(name, "mergeCell")) {
        Merge merge;
        uint32_t last_column;
        const char *rest =
            read_place(page, xml_attribute(attributes, "ref"), &merge.first_row, &merge.column);
        if (*rest != ':')
            return;
        read_place(page, rest + 1, &merge.last_row, &last_column);
        if (merge.last_row > merge.first_row && last_column == merge.column)
            PUSH(page->book->arena, &page->merges, merge);
    }
}

static const char *value_text(Page *page, const char *text)
{
    const Book *book = page->book;
    double value;
    if (page->type == 't' || !number_parse(text, &value))
        return text_copy(book->arena, text);
    if (page->type == 'b')
        return value != 0 ? "TRUE" : "FALSE";
    /* Excel writes 1.1 as 1.1000000000000001. */
    if (page->type == 'n')
        return styled_number_text(&book->dates, page->style, value);
    page->broken |= !(value >= 0 && value < (double)book->strings.count);
    return page->broken ? "" : book->strings.items[(size_t)value];
}

static void end_in_page(void *context, const char *name, const char *text)
{
    Page *page = context;
    if (text_equal(name, "v") && (*text || page->type == 't')) {
        page->cell.text = value_text(page, text);
    } else if (text_equal(name, "t")) {
        buffer_text(&page->inline_text, text);
    } else if (text_equal(name, "is")) {
        page->cell.text = buffer_finish(&page->inline_text, page->book->arena);
    } else if (text_equal(name, "f")) {
        page->formula = true;
    } else if (text_equal(name, "c")) {
        /* A program other than Excel may save a formula without its value, which must not pass for a blank.
         */
        if (page->formula && !page->cell.text)
            page->cell.text = UNCALCULATED_FORMULA;
        if (page->cell.text && *page->cell.text)
            PUSH(page->book->arena, page->cells, page->cell);
    }
}

static bool read_page(Arena *arena, const Workbook *workbook, size_t sheet, PlacedCells *out, Error *err)
{
    Page page = {.book = workbook->context, .cells = out};
    const bool ok = parse_part(page.book, page.book->parts.items[sheet],
                               (XmlHandlers){start_in_page, end_in_page, &page}, err);
    buffer_free(&page.inline_text);
    if (ok && page.broken)
        return fail(err, "it is damaged (a cell refers to something that is not there); save it again");
    return ok && workbook_spread_merges(arena, page.merges, out, err);
}

bool xlsx_read(Arena *arena, Bytes content, const FormatOptions *options, Notes *notes, Sheet *out,
               Error *err)
{
    Book book = {
        .arena = arena, .zip = content, .links = index_create(arena, 16), .dates = date_styles_new(arena)};
    const bool ok =
        parse_part(&book, "xl/_rels/workbook.xml.rels", (XmlHandlers){start_link, NULL, &book}, err) &&
        parse_part(&book, "xl/workbook.xml", (XmlHandlers){start_index_entry, NULL, &book}, err) &&
        (!book.styles_part ||
         parse_part(&book, book.styles_part, (XmlHandlers){start_style, end_style, &book}, err)) &&
        (!book.strings_part ||
         parse_part(&book, book.strings_part, (XmlHandlers){start_string, end_string, &book}, err));
    buffer_free(&book.text);
    const Workbook workbook = {NAMES_OF(book.names), book.hidden.items, read_page, &book};
    return ok && workbook_read(arena, &workbook, options, notes, out, err);
}
