/* The figures as files of their own. */
#pragma once

#include "stages/report/page/page.h"

/* Ends with NULL. */
extern const char *const format_names[];
/* Places among those names. */
typedef LIST_OF(int) Formats;

/* As Page.endings has them. */
const char *formats_text(Arena *arena, Formats formats);
bool figure_files_publish(const StageCall *call, const Page *page, Formats formats, Error *err);
