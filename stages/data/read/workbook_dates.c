#include "stages/data/read/workbook_dates.h"

#include "engine/base/number.h"

#include <math.h>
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
static bool is_built_in_date(size_t id)
{
    return (id >= 14 && id <= 17) || id == 22;
}

void date_styles_add_format(DateStyles *styles, size_t format, const char *code)
{
    index_add_bytes(styles->formats, (Bytes){COPY(styles->arena, size_t, &format, 1), sizeof format},
                    shows_date(code));
}

void date_styles_add(DateStyles *styles, size_t format)
{
    const size_t own = index_find_bytes(styles->formats, (Bytes){&format, sizeof format});
    PUSH(styles->arena, &styles->is_date, own == NOT_FOUND ? is_built_in_date(format) : own != 0);
}

const char *styled_number_text(const DateStyles *styles, size_t style, double days)
{
    enum { DAY = 86400, YEAR_10000 = 2958466, EPOCH = 25569, EPOCH_FROM_1904 = 24107, FALSE_LEAP_DAY = 60 };
    if (style >= styles->is_date.count || !styles->is_date.items[style] || !(days >= 0 && days < YEAR_10000))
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
