/* Excel keeps a date as a number of days, which only the cell's style tells from a count. */
#pragma once

#include "engine/base/index.h"
#include "stages/data/read/xml.h"

typedef struct {
    Arena *arena;
    Index *formats;       /* from the id of each of the workbook's own formats to whether it shows a date */
    VECTOR(bool) is_date; /* for each style of cell */
    bool in_cell_styles;  /* while they are being read */
    bool from_1904;       /* days are counted as on old Macs */
} DateStyles;

DateStyles date_styles_new(Arena *arena);
/* For the workbook's part that holds the styles. */
XmlHandlers date_styles_handlers(DateStyles *styles);
/* `style` is a cell's attribute `s`. */
bool is_date_style(const DateStyles *styles, const char *style);
/* "2019-05-03", followed by the time unless that is midnight. */
const char *date_text(const DateStyles *styles, double days);
