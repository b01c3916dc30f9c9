#include "stages/data/read/dialect.h"

#include "engine/base/compiler.h"
#include "stages/data/read/unpack.h"

#include <ctype.h>
#include <iconv.h>
#include <string.h>
#include <utf8proc.h>

enum { LINES_SAMPLED = 100 };

static size_t line_at(const char *text, const char *place)
{
    size_t feeds = 0, returns = 0;
    for (; text < place; text++) {
        feeds += *text == '\n';
        returns += *text == '\r';
    }
    return 1 + (feeds ? feeds : returns);
}

static bool convert(Arena *arena, const char *encoding, Bytes *text, Error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail(err, "'%s' is not a known encoding; try windows-1252, macintosh or utf-16", encoding);
    size_t left = text->size, room = 4 * left;
    char *from = (char *)text->data, *converted = NEW_UNSET(arena, char, room + 1), *to = converted;
    const bool ok = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *to = '\0';
    *text = (Bytes){converted, (size_t)(to - converted)};
    return ok || fail(err, "line %zu is not %s text; correct 'encoding'", line_at(converted, to), encoding);
}

VECTORIZED static bool all_ascii(const char *text, size_t size)
{
    unsigned char other = 0;
    for (size_t i = 0; i < size; i++)
        other |= (signed char)text[i] <= 0;
    return !other;
}

/* The first NUL or malformed character, or NULL. */
static const char *find_not_utf8(const char *at, const char *end)
{
    enum { BLOCK = 1024 };
    while (at < end) {
        const char *stop = end - at > BLOCK ? at + BLOCK : end;
        if (all_ascii(at, (size_t)(stop - at)))
            at = stop;
        while (at < stop) {
            utf8proc_int32_t code = (unsigned char)*at;
            const utf8proc_ssize_t length =
                code < 0x80 ? 1 : utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &code);
            if (length < 0 || code == 0)
                return at;
            at += length;
        }
    }
    return NULL;
}

static bool check_utf8(Bytes text, Error *err)
{
    const char *start = text.data, *wrong = find_not_utf8(start, start + text.size);
    if (!wrong)
        return true;
    if (bytes_start_with(text, "\xff\xfe") || bytes_start_with(text, "\xfe\xff"))
        return fail(err, "line 1 is not UTF-8; it starts as UTF-16 does, so set 'encoding: utf-16'");
    if (memchr(start, '\0', text.size))
        return fail(err,
                    "it is not text (line %zu holds the byte 0x%02X), nor a workbook or R data; save it as "
                    "CSV or, if it is UTF-16, set 'encoding: utf-16le'",
                    line_at(start, wrong), (unsigned char)*wrong);
    return fail(err,
                "line %zu is not UTF-8 (it holds the byte 0x%02X); save the file as UTF-8, or name its "
                "encoding, such as 'encoding: windows-1252'",
                line_at(start, wrong), (unsigned char)*wrong);
}

char *dialect_line_end(const Dialect *dialect, char *line)
{
    char *end = memchr(line, dialect->line_end, (size_t)(dialect->end - line));
    return end ? end : dialect->end;
}

static char *next_line(const Dialect *dialect, char *line)
{
    char *end = dialect_line_end(dialect, line);
    return end + (end < dialect->end);
}

static void skip_line(Dialect *dialect)
{
    dialect->start = next_line(dialect, dialect->start);
    dialect->first_line++;
}

/* The last line of the comments, or NULL. */
static char *skip_comments(Arena *arena, Dialect *dialect)
{
    const char *close = text_starts_with(dialect->start, "/*") ? strstr(dialect->start, "\n*/") : NULL;
    while (close && dialect->start <= close + 1)
        skip_line(dialect);
    char *last = NULL;
    while (*dialect->start && (strchr("#\r\n", *dialect->start) || text_starts_with(dialect->start, "\"#"))) {
        last = dialect->start;
        const char *words = last + strspn(last, "\"# \t");
        if (strncasecmp(words, "missing", 7) == 0 && words[7] && strncasecmp(words + 8, "value", 5) == 0) {
            const char *code = words + 13 + strspn(words + 13, "s:= \t");
            dialect->missing = text_slice(arena, code, strcspn(code, "\" \t\r\n,;"));
        }
        skip_line(dialect);
    }
    return last;
}

/* Quotes count only at the start of a cell, and spaces in runs. */
static size_t count_cells(const char *at, const char *end, char separator)
{
    size_t cells = 0;
    while (end > at && (end[-1] == '\r' || end[-1] == ' '))
        end--;
    for (; at && at <= end; cells++) {
        while (at < end && *at == ' ')
            at++;
        for (const char *close;
             at < end && *at == '"' && (close = memchr(at + 1, '"', (size_t)(end - at - 1)));)
            at = close + 1;
        at = memchr(at, separator, (size_t)(end - at));
        at = at ? at + 1 : NULL;
    }
    return cells;
}

typedef struct {
    size_t width, lines_agreeing, lines;
} Vote;

/* Words in a column of names are not cells, so spaces separate only lines that hold a number or a quote. */
static bool may_be_spaced(const char *line, const char *end)
{
    for (const char *at = line; at < end; at++)
        if (*at == '"' || isdigit((unsigned char)*at))
            return true;
    return false;
}

/* The end of a line or, if a quote in it is closed soon after, of the line that closes it. */
static char *record_end(const Dialect *dialect, char *line)
{
    enum { MOST_LINES = 20 };
    bool open = false;
    char *at = line;
    for (size_t lines = 0; lines < MOST_LINES && at < dialect->end; lines++, at++) {
        for (const char *end = dialect_line_end(dialect, at); at < end; at++)
            open ^= *at == '"';
        if (!open)
            return at;
    }
    return dialect_line_end(dialect, line);
}

static Vote vote(const Dialect *dialect, char separator)
{
    enum { BYTES_SAMPLED = 1 << 16, LEAST_LINES = 20 };
    size_t widths[LINES_SAMPLED];
    Vote best = {.width = 1};
    for (char *line = dialect->start, *end; line < dialect->end && best.lines < LINES_SAMPLED;
         line = next_line(dialect, end)) {
        if (line - dialect->start > BYTES_SAMPLED && best.lines > LEAST_LINES)
            break;
        end = record_end(dialect, line);
        if (*line == '\r' || *line == '\n')
            continue;
        const size_t width =
            separator != ' ' || may_be_spaced(line, end) ? count_cells(line, end, separator) : 1;
        widths[best.lines++] = width;
        size_t agreeing = 0;
        for (size_t i = 0; i < best.lines; i++)
            agreeing += widths[i] == width;
        if (width > 1 && agreeing >= best.lines_agreeing)
            best = (Vote){width, agreeing, best.lines};
    }
    return best;
}

/* The one that splits most lines alike. The earlier of SEPARATORS is preferred, since commas may be decimal
 * marks and spaces may be within names: once it splits most lines, a later one must give more cells or split
 * all. */
static char choose_separator(const Dialect *dialect)
{
    char chosen = ',';
    Vote best = {0};
    for (const char *separator = SEPARATORS; *separator; separator++) {
        const Vote other = vote(dialect, *separator);
        const bool weak = (2 * best.lines_agreeing > best.lines && other.width <= best.width &&
                           other.lines_agreeing < other.lines) ||
                          (*separator == ' ' && 2 * other.lines_agreeing < other.lines);
        if (other.lines_agreeing > best.lines_agreeing && !weak) {
            best = other;
            chosen = *separator;
        }
    }
    return chosen;
}

/* A header may itself start with #. It is one if it is as wide as the table and the next line has a number.
 */
static bool is_header(const Dialect *dialect, char *comment)
{
    const char *end = dialect_line_end(dialect, comment);
    if (dialect->width < 2 || count_cells(comment, end, dialect->separator) != dialect->width ||
        end[-1 - (end[-1] == '\r')] == dialect->separator)
        return false;
    end = dialect_line_end(dialect, dialect->start);
    for (const char *at = dialect->start; at < end; at++)
        if (*at == dialect->separator && isdigit((unsigned char)at[1]))
            return true;
    return false;
}

bool dialect_find(Arena *arena, Bytes text, const FormatOptions *options, Dialect *out, Error *err)
{
    if ((options->encoding && !convert(arena, options->encoding, &text, err)) || !check_utf8(text, err))
        return false;
    char *start = (char *)text.data;
    *out = (Dialect){.start = start, .end = start + text.size, .first_line = 1};
    while (text_starts_with(out->start, "\xef\xbb\xbf"))
        out->start += 3;
    const char *first_break = start + strcspn(start, "\r\n");
    out->line_end = *first_break == '\r' && first_break[strspn(first_break, "\r")] != '\n' ? '\r' : '\n';
    if (text_starts_with(out->start, "sep=") && out->start + 5 == first_break) {
        out->separator = out->start[4];
        skip_line(out);
    }
    while (options->header > 0 && out->first_line < (size_t)options->header && *out->start)
        skip_line(out);
    char *comment = options->header > 0 ? NULL : skip_comments(arena, out);
    if (options->separator != UNSET_CHOICE)
        out->separator = SEPARATORS[options->separator];
    if (!out->separator)
        out->separator = choose_separator(out);
    out->width = vote(out, out->separator).width;
    if (comment && (*comment == '#' || *comment == '"') && is_header(out, comment)) {
        out->start = comment;
        out->first_line--;
    }
    return true;
}
