/* The report's page. Start one as {.arena = arena, .overview = overview}, add each stage, then finish it. */
#pragma once

#include "stages/report/methods/methods.h"
#include "stages/report/page/exhibits.h"

typedef struct {
    const char *path; /* in the results folder, without its ending */
    const char *svg;
    Canvas canvas;
} PageFigure;

/* Of verdicts, gravest first. */
typedef enum { STATUS_FAIL, STATUS_WARN, STATUS_PASS, STATUS_SKIPPED, STATUS_COUNT } Status;

typedef struct {
    Arena *arena;
    const Overview *overview;
    Buffer verdicts, results; /* the HTML of those sections so far */
    Buffer leading;           /* the verdicts of stages that stand for others, which come first */
    Buffer untroubled;        /* those of other stages with no failure or warning, which come last */
    size_t statuses[STATUS_COUNT];
    VECTOR(Entry) shown; /* those that have results */
    NameVector hidden;
    Methods methods;
    VECTOR(PageFigure) figures;
    const char *endings; /* of their files, for captions: "svg, .png"; NULL if there are none */
} Page;

/* Whether its figures and tables would be shown. */
bool page_wants_results(const Entry *entry, const Products *products);
/* Keeps nothing of `products` or `exhibits`, which may go with `scratch`. */
void page_add_stage(Page *page, Arena *scratch, const Entry *entry, const Products *products,
                    Exhibits exhibits);
/* The whole HTML, in the page's arena. */
const char *page_finish(Page *page);
