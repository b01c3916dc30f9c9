#include "stages/report/page.h"

#include <string.h>

static void publish(const StageCall *call, const char *path, const char *text)
{
    stage_publish(call, path, (Bytes){text, strlen(text)});
}

static bool run(const StageCall *call, Error *err)
{
    const Overview *overview = stage_overview(call);
    Page page = {.arena = call->arena, .overview = overview};
    /* Only one stage's tables are in memory at a time. */
    Arena *scratch = arena_create();
    bool ok = true;
    for (size_t i = 0; ok && i < overview->stage_count; i++) {
        Products products = {0};
        Exhibits exhibits = {0};
        const StageOverview *stage = &overview->stages[i];
        ok = stage_products(call, scratch, stage->done, &products, err) &&
             exhibits_gather(call, scratch, stage, &products, &exhibits, err);
        if (ok)
            page_add_stage(&page, scratch, stage, &products, exhibits);
        arena_clear(scratch);
    }
    arena_destroy(scratch);
    const char *text = page_finish(&page);
    if (!ok)
        return false;
    publish(call, "report.html", text);
    for (size_t i = 0; i < page.figures.count; i++)
        publish(call, page.figures.items[i].path, page.figures.items[i].content);
    return true;
}

const StageType report_stage = {
    .spec =
        {
            .name = "report",
            .summary = "Writes the whole run as one page, `report.html`, and each figure as SVG.",
            .details =
                "The page needs no network and prints well. In order, it gives any failures; the verdicts of "
                "checks; published figures beside ours; each stage's figures and main tables; what was "
                "dropped or assumed; and the version, seed, sources and recipe. Each figure is also written "
                "as `figures/STAGE-NAME.svg`. The report takes no inputs: it runs after every other stage, "
                "even one that failed.\n\n"
                "A sweep is shown as one comparison. Tasks whose axes would mean different things, as when "
                "the target is swept, get a figure for each meaning, up to 6 (`STAGE-NAME-2.svg`, ...). A "
                "figure has at most 24 panels, 8 overlaid tasks and 60 rows of names. A table of more than "
                "40 rows, and more than 10 a task or 1,000 in all, is cut to the first few of each task. The "
                "page says where it has cut something, and the CSV files hold everything, unrounded.",
            .params = (const Param[]){{0}},
        },
    .run = run,
    .gathers_all = true,
};
