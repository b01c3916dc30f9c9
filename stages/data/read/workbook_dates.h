/* Excel keeps a date as a number of days, which only the cell's style tells from a count. */
#pragma once

#include "engine/base/index.h"

typedef struct {
    Arena *arena;
    Index *formats;       /* from the id of each of the workbook's own formats to whether it shows a date */
    VECTOR(bool) is_date; /* for each style of cell */
    bool from_1904;       /* days are counted as on old Macs */
} DateStyles;

DateStyles date_styles_new(Arena *arena);
/* One of the workbook's own formats, such as "d mmm yy". They come before the styles. */
void date_styles_add_format(DateStyles *styles, size_t format, const char *code);
/* The next style of cell, which has that format. */
void date_styles_add(DateStyles *styles, size_t format);
/* The number or, in a date's style, "2019-05-03", followed by the time unless that is midnight. */
const char *styled_number_text(const DateStyles *styles, size_t style, double days);
