/* libcsv reads whatever is quoted. What follows a line's last quote, which in a large table is nearly all of
 * it, needs only its separators replaced. */
#include "stages/data/read/delimited.h"

#include "stages/data/read/dialect.h"

#include <csv.h>

enum { LINES_IN_RECORD_LIMIT = 1000 };

typedef struct {
    Dialect dialect;
    RecordBuilder builder;
    bool spaced; /* runs of spaces are one separator */
} Splitter;

typedef struct {
    size_t separators;
    bool padded; /* some cell may have spaces around it */
} Survey;

VECTORIZED static Survey survey(const char *text, size_t length, char separator)
{
    enum { BLOCK = 192 }; /* few enough to be counted in a byte */
    Survey found = {0};
    unsigned char padded = length > 0 && (text[0] == ' ' || text[length - 1] == ' ');
    for (size_t first = 0; first < length; first += BLOCK) {
        const char *block = text + first;
        const size_t size = length - first < BLOCK ? length - first : BLOCK;
        unsigned char separators = 0;
        for (size_t i = 0; i < size; i++) {
            const char c = block[i], next = block[i + 1];
            separators = (unsigned char)(separators + (c == separator));
            padded |=
                (unsigned char)(((c == separator) & (next == ' ')) | ((c == ' ') & (next == separator)) |
                                (c == '\xa0') | ((c == '\t') & (c != separator)));
        }
        found.separators += separators;
    }
    found.padded = padded;
    return found;
}

VECTORIZED static void end_cells(char *text, size_t length, char separator)
{
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(text[i] == separator ? 0 : text[i]);
    text[length] = '\0';
}

/* Quotes have no meaning here, except around a whole cell. */
static void split_plainly(Splitter *splitter, const char *at, const char *end)
{
    while (at <= end) {
        const char *stop = memchr(at, splitter->dialect.separator, (size_t)(end - at));
        stop = stop ? stop : end;
        const size_t length = (size_t)(stop - at);
        const size_t quoted = length >= 2 && *at == '"' && stop[-1] == '"';
        if (length > 0 || !splitter->spaced)
            record_add_span(&splitter->builder, at + quoted, length - 2 * quoted);
        at = stop + 1;
    }
}

static void take_cell(void *text, size_t length, void *context)
{
    Splitter *splitter = context;
    /* With CSV_EMPTY_IS_NULL, only a cell that is empty and not quoted comes as NULL. */
    if (text || !splitter->spaced)
        record_add_span(&splitter->builder, text ? text : "", length);
}

static int never(unsigned char c)
{
    (void)c;
    return 0;
}

static int is_line_feed(unsigned char c)
{
    return c == '\n';
}

static char *without_return(const char *line, char *end)
{
    while (end > line && end[-1] == '\r')
        end--;
    return end;
}

static bool has_full_width(const Dialect *dialect, char *line)
{
    const size_t length = (size_t)(dialect_line_end(dialect, line) - line);
    return survey(line, length, dialect->separator).separators + 1 == dialect->width;
}

static bool feed(Splitter *splitter, struct csv_parser *parser, const char *from, const char *to)
{
    return csv_parse(parser, from, (size_t)(to - from), take_cell, NULL, splitter) == (size_t)(to - from);
}

static bool feed_line_end(Splitter *splitter, struct csv_parser *parser)
{
    return csv_parse(parser, "\n", 1, take_cell, NULL, splitter) == 1;
}

typedef struct {
    char *rest; /* the cells that follow the last quoted one, or NULL */
    char *end;  /* of the record's last line */
    size_t lines;
} Extent;

/* Reads up to the end of the record's last quoted cell. False if the quotes are not well formed. */
static bool parse_quoted(Splitter *splitter, struct csv_parser *parser, char *line, size_t most_lines,
                         Extent *out)
{
    const Dialect *dialect = &splitter->dialect;
    for (out->lines = 1;; out->lines++, line = out->end + 1) {
        out->end = dialect_line_end(dialect, line);
        char *end = without_return(line, out->end), *quote = memrchr(line, '"', (size_t)(end - line));
        char *stop = quote ? memchr(quote, dialect->separator, (size_t)(end - quote)) : NULL;
        if (!feed(splitter, parser, line, stop ? stop : end))
            return false;
        /* The next character ends a cell only if the quotes are closed. */
        const uint32_t before = splitter->builder.count;
        if (!(stop ? feed(splitter, parser, stop, stop + 1) : feed_line_end(splitter, parser)))
            return false;
        if (splitter->builder.count > before) {
            out->rest = stop ? stop + 1 : NULL;
            return true;
        }
        if (out->lines == most_lines || out->end == dialect->end ||
            (stop && !(feed(splitter, parser, stop + 1, end) && feed_line_end(splitter, parser))))
            return false;
    }
}

static bool split_quoted(Splitter *splitter, char *line, Extent *extent)
{
    const Dialect *dialect = &splitter->dialect;
    /* Tab-separated files such as GBIF's never quote, so a quote in them is often just a character. */
    const bool whole = dialect->separator == '\t' && has_full_width(dialect, line);
    const bool alone = whole && (extent->end == dialect->end || has_full_width(dialect, extent->end + 1));
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)dialect->separator);
    csv_set_term_func(&parser, is_line_feed);
    if (splitter->spaced || dialect->separator == '\t')
        csv_set_space_func(&parser, never);
    Extent quoted;
    bool ok = parse_quoted(splitter, &parser, line, alone ? 1 : LINES_IN_RECORD_LIMIT, &quoted);
    if (csv_error(&parser) == CSV_ENOMEM) /* which must not pass for a stray quote */
        fatal("out of memory");
    csv_free(&parser);
    if (ok && whole && quoted.lines == 1) {
        const size_t rest =
            quoted.rest ? survey(quoted.rest, (size_t)(quoted.end - quoted.rest), '\t').separators + 1 : 0;
        ok = splitter->builder.count + rest == dialect->width;
    }
    if (ok)
        *extent = quoted;
    return ok;
}

/* Leaves the record's cells where its text was. */
static bool split_record(Splitter *splitter, char *line, Extent *extent, size_t *count, Error *err)
{
    const Dialect *dialect = &splitter->dialect;
    RecordBuilder *builder = &splitter->builder;
    *extent = (Extent){line, dialect_line_end(dialect, line), 1};
    const bool stray =
        memchr(line, '"', (size_t)(extent->end - line)) && !split_quoted(splitter, line, extent);
    if (stray) {
        buffer_truncate(&builder->text, 0);
        builder->count = 0;
    }
    *count = 0;
    size_t length = extent->rest ? (size_t)(without_return(extent->rest, extent->end) - extent->rest) : 0;
    if (extent->rest) {
        const Survey rest = survey(extent->rest, length, dialect->separator);
        if (stray && rest.separators + 1 != dialect->width && rest.separators > 0)
            return fail(err, "a quotation mark is not closed, or is followed by more text; close it, and "
                             "write a quotation mark inside a cell twice");
        if (stray || rest.padded || (splitter->spaced && length == 0)) {
            split_plainly(splitter, extent->rest, extent->rest + length);
        } else {
            if (line + builder->text.size != extent->rest)
                memmove(line + builder->text.size, extent->rest, length);
            end_cells(line + builder->text.size, length, dialect->separator);
            *count = rest.separators + 1;
        }
    }
    *count += builder->count;
    if (builder->count > 0)
        memcpy(line, builder->text.data, builder->text.size);
    buffer_truncate(&builder->text, 0);
    builder->count = 0;
    return *count <= SHEET_COLUMN_LIMIT ||
           fail(err, "there are over %d cells, the limit", SHEET_COLUMN_LIMIT);
}

static bool split_all(Arena *arena, Splitter *splitter, Sheet *sheet, Error *err)
{
    size_t number = splitter->dialect.first_line;
    for (char *line = splitter->dialect.start; line < splitter->dialect.end;) {
        Extent extent;
        size_t count;
        if (!split_record(splitter, line, &extent, &count, err))
            return fail_within(err, "line %zu", number);
        if (number > INT32_MAX)
            return fail(err, "it has over %d lines, the limit", INT32_MAX);
        const bool at_edge = line - splitter->dialect.start < RECORD_MARGIN ||
                             splitter->dialect.end - extent.end < RECORD_MARGIN;
        const char *cells = at_edge ? record_copy(arena, line, (size_t)(extent.end - line) + 1) : line;
        sheet_add(arena, sheet, (Record){cells, (uint32_t)count, (uint32_t)number});
        number += extent.lines;
        line = extent.end + 1;
    }
    return true;
}

bool delimited_read(Arena *arena, Bytes text, const FormatOptions *options, Sheet *out, Error *err)
{
    Splitter splitter = {0};
    if (!dialect_find(arena, text, options, &splitter.dialect, err))
        return false;
    splitter.spaced = splitter.dialect.separator == ' ';
    *out = (Sheet){
        .line_word = "line", .separator = splitter.dialect.separator, .missing = splitter.dialect.missing};
    const bool ok = split_all(arena, &splitter, out, err);
    buffer_free(&splitter.builder.text);
    return ok;
}
