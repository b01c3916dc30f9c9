/* The parts of the page. */
#pragma once

#include "stages/report/page/html.h"
#include "stages/report/page/page.h"

/* verdicts.c */
/* Whether any warns or fails. */
bool verdicts_are_grave(const Products *products);
void verdicts_add(Page *page, Arena *scratch, const StageOverview *stage, const Products *products);

/* expectations.c */
/* `status` is held, failed or known. */
size_t expectations_count(const Table *expectations, const char *status);
void expectations_write(Buffer *out, Arena *arena, const Table *expectations);

/* results.c */
void results_add(Page *page, Arena *scratch, const Entry *entry, const Products *products, Exhibits exhibits);

/* remarks.c. A remark that several tasks share counts, and is shown, once. */
size_t remarks_count_warnings(Arena *arena, const StageOverview *stage);
/* The first of them, to stand above the stage's results. */
void warning_write(Buffer *out, Arena *arena, const StageOverview *stage);
void failures_write(Buffer *out, Arena *arena, const Overview *overview);
void notes_write(Buffer *out, Arena *arena, const Overview *overview);

/* provenance.c */
void methods_section_write(Buffer *out, Arena *arena, const Methods *methods);
void graph_write(Buffer *out, Arena *arena, const Overview *overview);
void provenance_write(Buffer *out, Arena *arena, const Overview *overview);
