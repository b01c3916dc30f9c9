#include "stages/report/html.h"

#include "stages/figures/svg.h"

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

/* One number of decimals for a column, so that its points line up: four figures of the largest value, to
 * three places at most, and none if all are whole. */
static int column_decimals(const double *numbers, size_t rows)
{
    double largest = 0;
    bool whole = true;
    for (size_t row = 0; row < rows; row++)
        if (isfinite(numbers[row])) {
            largest = fmax(largest, fabs(numbers[row]));
            whole &= numbers[row] == round(numbers[row]);
        }
    if (whole)
        return 0;
    return largest < 0.1 ? 4 : (int)fmin(fmax(3 - floor(log10(largest)), 0), 3);
}

static void write_number_cell(Buffer *out, double value, int decimals)
{
    const double unit = pow(10, -decimals);
    /* A small value among large ones keeps its own figures, rather than pass for zero. */
    const bool blurred = fabs(round(value / unit) * unit - value) > 0.05 * fabs(value);
    buffer_text(out, value < 0 ? "<td class=n>−" : "<td class=n>");
    if (isinf(value))
        buffer_text(out, "∞");
    else if (blurred || fabs(value) >= 1e12)
        buffer_format(out, "%.2g", fabs(value));
    else if (!isnan(value))
        buffer_format(out, "%.*f", decimals, fabs(value));
}

static void write_text_cell(Buffer *out, Arena *arena, const char *text, bool is_status)
{
    enum { LONGEST = 1000 };
    if (text && is_status) {
        html(out, "<td><span class=badge data-status=\"%s\">%s</span>", text, text);
    } else if (text && strlen(text) > LONGEST) {
        size_t length = LONGEST;
        while (length > 0 && (text[length] & 0xc0) == 0x80) /* not inside a character */
            length--;
        html(out, "<td>%s…", text_slice(arena, text, length));
    } else {
        html(out, "<td>%s", text ? text : "");
    }
}

void html_table(Buffer *out, Arena *arena, const Table *table, const char *status)
{
    const Column *columns = table->columns.items;
    int *decimals = NEW(arena, int, table->columns.count);
    html(out, "<div class=\"scroll%s\"><table%s><thead><tr>", table->rows > 60 ? " long" : "",
         table->rows > 2 ? " class=sortable" : "");
    for (size_t i = 0; i < table->columns.count; i++) {
        /* With spaces for underscores, a long heading can wrap. */
        char *heading = text_copy(arena, columns[i].name);
        for (char *at = heading; (at = strchr(at, '_'));)
            *at = ' ';
        html(out, "<th%s>%s", columns[i].numbers ? " class=n" : "", heading);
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
                write_text_cell(out, arena, columns[i].texts[row], text_equal(columns[i].name, status));
        buffer_char(out, '\n');
    }
    buffer_text(out, "</table></div>\n");
}
