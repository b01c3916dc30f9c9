#include "stages/data/read/xlsx_dates.h"

#include "engine/base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

DateStyles date_styles_new(Arena *arena)
{
    return (DateStyles){.arena = arena, .formats = index_create(arena, 16)};
}

/* It has a day or a year, outside literal text and the likes of [Red]. */
static bool shows_date(const char *format)
{
    for (const char *at = format; at && *at; at = at ? at + 1 : NULL) {
        if (strchr("dDyY", *at))
            return true;
        if (*at == '"' || *at == '[')
            at = strchr(at + 1, *at == '"' ? '"' : ']');
        else if (strchr("\\_*", *at) && at[1])
            at++;
    }
    return false;
}

/* ECMA-376, part 1, 18.8.30. */
static bool is_built_in_date(long id)
{
    return (id >= 14 && id <= 17) || id == 22;
}

static void start_style(void *context, const char *name, const char **attributes)
{
    DateStyles *styles = context;
    const char *id = xml_attribute(attributes, "numFmtId");
    if (text_equal(name, "numFmt")) {
        index_add(styles->formats, text_copy(styles->arena, id),
                  shows_date(xml_attribute(attributes, "formatCode")));
    } else if (text_equal(name, "cellXfs")) {
        styles->in_cell_styles = true;
    } else if (text_equal(name, "xf") && styles->in_cell_styles) {
        const size_t own = index_find(styles->formats, id);
        PUSH(styles->arena, &styles->is_date,
             own == NOT_FOUND ? is_built_in_date(strtol(id, NULL, 10)) : own != 0);
    }
}

static void end_style(void *context, const char *name, const char *text)
{
    (void)text;
    DateStyles *styles = context;
    styles->in_cell_styles &= !text_equal(name, "cellXfs");
}

XmlHandlers date_styles_handlers(DateStyles *styles)
{
    return (XmlHandlers){start_style, end_style, styles};
}

bool is_date_style(const DateStyles *styles, const char *style)
{
    const size_t position = strtoul(style, NULL, 10);
    return position < styles->is_date.count && styles->is_date.items[position];
}

const char *date_text(const DateStyles *styles, double days)
{
    enum { DAY = 86400, YEAR_10000 = 2958466, EPOCH = 25569, EPOCH_FROM_1904 = 24107, FALSE_LEAP_DAY = 60 };
    if (days < 0 || days >= YEAR_10000)
        return number_text(styles->arena, days);
    /* Excel takes 1900 for a leap year. */
    const int epoch = styles->from_1904 ? EPOCH_FROM_1904 : EPOCH - (days < FALSE_LEAP_DAY);
    const time_t seconds = (time_t)llround((days - epoch) * DAY);
    struct tm parts;
    char text[32];
    gmtime_r(&seconds, &parts);
    return text_slice(styles->arena, text,
                      strftime(text, sizeof text, seconds % DAY ? "%F %T" : "%F", &parts));
}
