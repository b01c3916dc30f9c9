/* Excel's binary workbooks, from Excel 5 to 2003 ([MS-XLS]). libolecf opens the container. The records are
 * read here because FreeXL, the only library that Debian has for them, gives a formula as a blank, and TRUE
 * and #N/A as 1. */
#include "stages/data/read/biff.h"
#include "stages/data/read/workbook.h"
#include "stages/data/read/workbook_dates.h"

enum {
    FORMULA = 0x06,
    END = 0x0a,
    DATE_1904 = 0x22,
    PASSWORD = 0x2f,
    CODE_PAGE = 0x42,
    SHEET = 0x85,
    SHORT_NUMBERS = 0xbd,
    STYLED_LABEL = 0xd6,
    STYLE = 0xe0,
    MERGES = 0xe5,
    SHARED_STRINGS = 0xfc,
    SHARED_LABEL = 0xfd,
    NUMBER = 0x203,
    LABEL = 0x204,
    TRUTH_OR_ERROR = 0x205,
    FORMULA_TEXT = 0x207,
    SHORT_NUMBER = 0x27e,
    FORMAT = 0x41e,
    BEGIN = 0x809,
};

static bool unreadable(Error *err)
{
    return fail(err, "it cannot be read as an .xls workbook; it may be damaged or locked with a password, so "
                     "save it again as .xlsx or CSV");
}

typedef struct {
    Bytes stream;
    Biff biff;
    DateStyles dates;
    NameVector names, strings;
    VECTOR(size_t) starts; /* of the sheets, in the stream */
    VECTOR(bool) hidden;
} Book;

typedef struct {
    Arena *arena;
    const Book *book;
    Biff biff;
    PlacedCells *cells;
    Merges merges;
    PlacedCell formula; /* the last, whose text may follow */
    PlacedCells blank_formulas;
    bool calculated; /* some formula has a value */
} Page;

static double as_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Thirty bits of an integer or of a double, which may count hundredths. */
static double short_number(uint64_t bits)
{
    const double value = bits & 2 ? (double)((int32_t)bits >> 2) : as_double(bits >> 2 << 34);
    return bits & 1 ? value / 100 : value;
}

static const char *truth_or_error(bool is_error, uint8_t code)
{
    static const char *const errors[] = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"};
    /* Their codes are 0, 7, 15, 23, 29, 36 and 42. */
    return !is_error                      ? (code ? "TRUE" : "FALSE")
           : code / 7U < COUNT_OF(errors) ? errors[code / 7]
                                          : "#VALUE!";
}

static void put(Page *page, PlacedCell place, const char *text)
{
    if (*text)
        PUSH(page->arena, page->cells, (PlacedCell){place.row, place.column, text});
}

static void read_formula(Page *page, PlacedCell place, size_t style)
{
    enum { TEXT, TRUTH, FAILURE, BLANK };
    const uint64_t value = biff_integer(&page->biff, 8);
    const uint8_t kind = (uint8_t)value;
    const bool is_number = value >> 48 != 0xffff;
    page->calculated |= is_number || kind != BLANK;
    page->formula = place;
    if (is_number)
        put(page, place, styled_number_text(&page->book->dates, style, as_double(value)));
    else if (kind == BLANK)
        PUSH(page->arena, &page->blank_formulas, place);
    else if (kind != TEXT)
        put(page, place, truth_or_error(kind == FAILURE, (uint8_t)(value >> 16)));
}

static void read_cell(Page *page, unsigned type)
{
    Biff *biff = &page->biff;
    const Book *book = page->book;
    PlacedCell place = {.row = (uint32_t)biff_integer(biff, 2)};
    place.column = (uint32_t)biff_integer(biff, 2);
    if (type == SHORT_NUMBER || type == SHORT_NUMBERS) {
        for (; biff->record_end - biff->at >= 6 && !biff->broken; place.column++) {
            const size_t style = biff_integer(biff, 2);
            put(page, place, styled_number_text(&book->dates, style, short_number(biff_integer(biff, 4))));
        }
        return;
    }
    const size_t style = biff_integer(biff, 2);
    if (type == NUMBER) {
        put(page, place, styled_number_text(&book->dates, style, as_double(biff_integer(biff, 8))));
    } else if (type == FORMULA) {
        read_formula(page, place, style);
    } else if (type == TRUTH_OR_ERROR) {
        const uint8_t code = (uint8_t)biff_integer(biff, 1);
        put(page, place, truth_or_error(biff_integer(biff, 1) != 0, code));
    } else if (type == SHARED_LABEL) {
        const size_t string = biff_integer(biff, 4);
        biff->broken |= string >= book->strings.count;
        put(page, place, biff->broken ? "" : book->strings.items[string]);
    } else {
        put(page, place, biff_string(page->arena, biff, 2));
    }
}

static void read_merges(Page *page)
{
    for (size_t left = biff_integer(&page->biff, 2); left > 0 && !page->biff.broken; left--) {
        uint32_t edges[4]; /* top, bottom, left and right */
        for (size_t i = 0; i < COUNT_OF(edges); i++)
            edges[i] = (uint32_t)biff_integer(&page->biff, 2);
        if (edges[2] == edges[3])
            PUSH(page->arena, &page->merges, (Merge){edges[2], edges[0], edges[1]});
    }
}

static void read_in_page(Page *page, unsigned type)
{
    switch (type) {
    case FORMULA:
    case NUMBER:
    case SHORT_NUMBER:
    case SHORT_NUMBERS:
    case LABEL:
    case STYLED_LABEL:
    case SHARED_LABEL:
    case TRUTH_OR_ERROR:
        read_cell(page, type);
        break;
    case FORMULA_TEXT:
        put(page, page->formula, biff_string(page->arena, &page->biff, 2));
        break;
    case MERGES:
        read_merges(page);
        break;
    default:
        break;
    }
}

static bool read_page(Arena *arena, const Workbook *workbook, size_t sheet, PlacedCells *out, Error *err)
{
    const Book *book = workbook->context;
    Page page = {.arena = arena, .book = book, .biff = book->biff, .cells = out};
    page.biff.record_end = (const uint8_t *)book->stream.data + book->starts.items[sheet];
    if (biff_next(&page.biff) != BEGIN)
        return unreadable(err);
    /* A chart within the sheet has a beginning, numbers and an end of its own. */
    for (size_t depth = 1; depth > 0 && !page.biff.broken;) {
        const unsigned type = biff_next(&page.biff);
        depth = depth + (type == BEGIN) - (type == END);
        if (depth == 1)
            read_in_page(&page, type);
    }
    /* A program that does not calculate saves all its formulas as blanks, which must not pass for zeros. */
    for (size_t i = 0; !page.calculated && i < page.blank_formulas.count; i++)
        put(&page, page.blank_formulas.items[i], UNCALCULATED_FORMULA);
    return page.biff.broken ? unreadable(err) : workbook_spread_merges(arena, page.merges, out, err);
}

static bool set_encoding(Biff *biff, const char *encoding, Error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail(err, "its text is in %s, which is not a known encoding; save it as .xlsx", encoding);
    if (biff->converter)
        iconv_close(biff->converter);
    biff->converter = converter;
    return true;
}

static const char *code_page_name(Arena *arena, unsigned page)
{
    enum { MAC = 10000, OLD_MAC = 32768, OLD_WINDOWS = 32769 };
    return page == MAC || page == OLD_MAC ? "macintosh"
                                          : text_format(arena, "CP%u", page == OLD_WINDOWS ? 1252 : page);
}

static void read_sheet_entry(Arena *arena, Book *book)
{
    Biff *biff = &book->biff;
    const size_t start = biff_integer(biff, 4), state = biff_integer(biff, 1);
    biff->broken |= start > book->stream.size;
    if (biff_integer(biff, 1) != 0) /* a chart or a macro */
        return;
    PUSH(arena, &book->starts, start);
    PUSH(arena, &book->hidden, (state & 3) != 0);
    PUSH(arena, &book->names, biff_string(arena, biff, 1));
}

static void read_in_book(Arena *arena, Book *book, unsigned type)
{
    Biff *biff = &book->biff;
    if (type == SHEET) {
        read_sheet_entry(arena, book);
    } else if (type == DATE_1904) {
        book->dates.from_1904 = biff_integer(biff, 2) != 0;
    } else if (type == FORMAT) {
        const size_t id = biff_integer(biff, 2);
        date_styles_add_format(&book->dates, id, biff_string(arena, biff, biff->unicode ? 2 : 1));
    } else if (type == STYLE) {
        biff_skip(biff, 2);
        date_styles_add(&book->dates, biff_integer(biff, 2));
    } else if (type == SHARED_STRINGS) {
        biff_skip(biff, 4);
        for (size_t left = biff_integer(biff, 4); left > 0 && !biff->broken; left--)
            PUSH(arena, &book->strings, biff_string(arena, biff, 2));
    }
}

/* What stands before the first sheet. */
static bool read_book(Arena *arena, Book *book, Error *err)
{
    enum { EXCEL_5 = 0x500, EXCEL_97 = 0x600 };
    Biff *biff = &book->biff;
    biff->record_end = book->stream.data;
    biff->end = biff->record_end + book->stream.size;
    const uint64_t version = biff_next(biff) == BEGIN ? biff_integer(biff, 2) : 0;
    if (version != EXCEL_5 && version != EXCEL_97)
        return unreadable(err);
    biff->unicode = version == EXCEL_97;
    bool ok = set_encoding(biff, biff->unicode ? "UTF-16LE" : "CP1252", err);
    for (unsigned type; ok && !biff->broken && (type = biff_next(biff)) != END;)
        if (type == PASSWORD)
            ok = fail(err, "it is locked with a password; save it without one");
        else if (type == CODE_PAGE && !biff->unicode)
            ok = set_encoding(biff, code_page_name(arena, (unsigned)biff_integer(biff, 2)), err);
        else
            read_in_book(arena, book, type);
    return ok && (!biff->broken || unreadable(err));
}

bool xls_read_stream(Arena *arena, Bytes stream, const FormatOptions *options, Notes *notes, Sheet *out,
                     Error *err)
{
    Book book = {.stream = stream, .dates = date_styles_new(arena)};
    const bool ok =
        read_book(arena, &book, err) &&
        workbook_read(arena, &(Workbook){NAMES_OF(book.names), book.hidden.items, read_page, &book}, options,
                      notes, out, err);
    if (book.biff.converter)
        iconv_close(book.biff.converter);
    return ok;
}

bool xls_read(Arena *arena, Bytes content, const FormatOptions *options, Notes *notes, Sheet *out, Error *err)
{
    Bytes stream;
    return biff_read_stream(arena, content, &stream)
               ? xls_read_stream(arena, stream, options, notes, out, err)
               : unreadable(err);
}
