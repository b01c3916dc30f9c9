#include "stages/report/page/html.h"

#include "stages/figures/svg.h"
#include "stages/figures/words.h"

#include <math.h>
#include <string.h>

void html(Buffer *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    for (const char *hole; (hole = strchr(format, '%'));) {
        buffer_append(out, format, (size_t)(hole - format));
        if (text_starts_with(hole, "%zu")) {
            buffer_format(out, "%zu", va_arg(args, size_t));
            format = hole + strlen("%zu");
        } else {
            markup_text(out, va_arg(args, const char *));
            format = hole + strlen("%s");
        }
    }
    buffer_text(out, format);
    va_end(args);
}

/* Four figures, to no more than `most` decimals. */
static int decimals_for(double value, int most)
{
    return value == 0 ? most : (int)fmin(fmax(3 - floor(log10(fabs(value))), 0), most);
}

/* The most decimals that any of a column's numbers is given; none if all are whole. */
static int column_decimals(const double *numbers, size_t rows)
{
    double smallest = INFINITY, largest = 0;
    bool whole = true;
    for (size_t row = 0; row < rows; row++)
        if (isfinite(numbers[row]) && numbers[row] != 0) {
            smallest = fmin(smallest, fabs(numbers[row]));
            largest = fmax(largest, fabs(numbers[row]));
            whole &= numbers[row] == round(numbers[row]);
        }
    return whole ? 0 : decimals_for(smallest, largest < 0.1 ? 4 : 3);
}

static void write_number_cell(Buffer *out, double value, int most_decimals)
{
    const double size = fabs(value);
    buffer_text(out, value < 0 ? "<td class=n>−" : "<td class=n>");
    if (!isfinite(value)) {
        buffer_text(out, isinf(value) ? "∞" : "");
    } else if (size >= 1e12 || (size > 0 && size < pow(10, -most_decimals))) {
        buffer_format(out, "%.1e", size); /* rather than pass for zero */
    } else {
        const int decimals = decimals_for(value, most_decimals);
        buffer_format(out, "%.*f", decimals, size);
        /* Spaces as wide as a point and as digits keep the points in line. */
        for (int place = decimals; place < most_decimals; place++)
            buffer_text(out, place ? "\u2007" : "\u2008\u2007");
    }
}

static void write_text_cell(Buffer *out, Arena *arena, const char *text, bool is_status, bool scrolls)
{
    enum { LONGEST = 1000, LONGEST_NAME = 70 };
    if (text && is_status) {
        html(out, "<td><span class=badge data-status=\"%s\">%s</span>", text, text);
    } else if (text && strlen(text) > LONGEST) {
        size_t length = LONGEST;
        while (length > 0 && (text[length] & 0xc0) == 0x80) /* not inside a character */
            length--;
        html(out, "<td>%s…", text_slice(arena, text, length));
    } else if (text && scrolls && strlen(text) <= LONGEST_NAME && strpbrk(text, " -")) {
        html(out, "<td class=unbroken>%s", text); /* or it would be squeezed to a word a line */
    } else {
        html(out, "<td>%s", text ? text : "");
    }
}

static bool column_is_blank(const Column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        if (!cell_is_missing(column, row) && (column->numbers || *column->texts[row]))
            return false;
    return true;
}

Table without_blank_columns(Arena *arena, const Table *table)
{
    Table filled = {.rows = table->rows};
    for (size_t i = 0; i < table->columns.count; i++)
        if (!column_is_blank(&table->columns.items[i], table->rows))
            table_add(arena, &filled, table->columns.items[i]);
    return filled;
}

void html_table(Buffer *out, Arena *arena, const Table *table, const char *status)
{
    enum { COLUMNS_THAT_FIT = 10, LONG_HEADING = 24 };
    const Column *columns = table->columns.items;
    int *decimals = NEW(arena, int, table->columns.count);
    html(out, "<div class=\"scroll%s\"><table%s><thead><tr>", table->rows > 60 ? " long" : "",
         table->rows > 2 ? " class=sortable" : "");
    for (size_t i = 0; i < table->columns.count; i++) {
        /* With spaces for underscores, a long heading can wrap. */
        char *heading = text_copy(arena, name_as_words(arena, columns[i].name));
        for (char *at = heading; (at = strchr(at, '_'));)
            *at = ' ';
        html(out, "<th%s%s>%s", columns[i].numbers ? " class=n" : "",
             strlen(heading) > LONG_HEADING ? " data-long" : "", heading);
        if (columns[i].numbers)
            decimals[i] = column_decimals(columns[i].numbers, table->rows);
    }
    buffer_text(out, "<tbody>\n");
    for (size_t row = 0; row < table->rows; row++) {
        buffer_text(out, "<tr>");
        for (size_t i = 0; i < table->columns.count; i++)
            if (columns[i].numbers)
                write_number_cell(out, columns[i].numbers[row], decimals[i]);
            else
                write_text_cell(out, arena, columns[i].texts[row], text_equal(columns[i].name, status),
                                table->columns.count > COLUMNS_THAT_FIT);
        buffer_char(out, '\n');
    }
    buffer_text(out, "</table></div>\n");
}
