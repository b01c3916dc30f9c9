/* Which panels a figure has, one for each task and facet, and the rows of each. */
#include "stages/figures/plot.h"

#include "stages/numerics/extremes.h"

enum { MOST_PANELS = 24, MOST_FACETS = 96, MOST_STRIPS = 60, MOST_ROWS_OF_STRIPS = 4 };

/* The tasks and facets that have something to draw. */
static void find_panels(Plot *plot, Levels *tasks, Levels *facets)
{
    size_t missing = 0;
    for (size_t i = 0; i < plot->traces.count; i++) {
        const Trace *trace = &plot->traces.items[i];
        const char *task = NULL;
        for (size_t row = 0; trace->mark != MARK_RULE && row < trace->rows; row++) {
            if (!row_is_drawable(plot, trace, row) || (trace->facet && !trace->facet->texts[row])) {
                missing += trace->mark == MARK_POINTS;
                continue;
            }
            if (task != trace->task->texts[row])
                levels_add(plot->arena, tasks, task = trace->task->texts[row]);
            if (trace->facet)
                levels_add(plot->arena, facets, trace->facet->texts[row]);
        }
    }
    if (missing)
        plot_remark(plot, "Not drawn, for want of a value on the axes: %zu point%s.", missing,
                    plural(missing));
}

static void deal_rows(Plot *plot, size_t index, const Levels *tasks, const Levels *facets)
{
    const Trace *trace = &plot->traces.items[index];
    const size_t across = plot->facet_count;
    size_t task = NOT_FOUND;
    for (size_t row = 0; row < trace->rows; row++) {
        if (row == 0 || trace->task->texts[row] != trace->task->texts[row - 1])
            task = levels_find(tasks, trace->task->texts[row]);
        if (task >= plot->panels.count / across)
            continue;
        const size_t first = trace->facet ? levels_find(facets, trace->facet->texts[row]) : 0;
        for (size_t facet = first; facet < across && (facet == first || !trace->facet); facet++)
            PUSH(plot->arena, &plot->panels.items[task * across + facet].rows[index], (uint32_t)row);
    }
}

static bool panel_is_empty(const Plot *plot, const Panel *panel)
{
    for (size_t i = 0; i < plot->traces.count; i++)
        for (size_t k = 0; plot->traces.items[i].mark != MARK_RULE && k < panel->rows[i].count; k++)
            if (row_is_drawable(plot, &plot->traces.items[i], panel->rows[i].items[k]))
                return false;
    return true;
}

/* One for each task and facet that could be shown, though tasks need not all have the same facets. */
static void make_panels(Plot *plot, const Levels *tasks, const Levels *facets)
{
    const bool strips = plot->figure->strips;
    plot->facet_count =
        facets->names.count ? fewer(facets->names.count, strips ? MOST_STRIPS : MOST_FACETS) : 1;
    const size_t task_count = fewer(tasks->names.count, strips ? MOST_ROWS_OF_STRIPS : MOST_PANELS);
    for (size_t task = 0; task < task_count; task++)
        for (size_t facet = 0; facet < plot->facet_count; facet++)
            PUSH(plot->arena, &plot->panels,
                 (Panel){.task_name = tasks->names.items[task],
                         .facet_name = facets->names.count ? facets->names.items[facet] : "",
                         .facet = facet,
                         .rows = NEW(plot->arena, RowList, plot->traces.count)});
}

/* Drops the empty panels, and then any that are too many: whole tasks, unless the first alone is too many. */
static void keep_panels(Plot *plot, size_t all_tasks, size_t all_facets)
{
    Panel *panels = plot->panels.items;
    size_t kept = 0;
    for (size_t i = 0; i < plot->panels.count; i++)
        if (!panel_is_empty(plot, &panels[i]))
            panels[kept++] = panels[i];
    size_t facets = plot->facet_count, tasks = 0;
    if (kept > MOST_PANELS && !plot->figure->strips) {
        kept = MOST_PANELS;
        while (kept > 0 && panels[kept - 1].task_name == panels[MOST_PANELS].task_name)
            kept--;
        if (kept == 0)
            kept = facets = MOST_PANELS;
    }
    plot->panels.count = kept;
    for (size_t i = 0; i < kept; i++)
        tasks += i == 0 || panels[i].task_name != panels[i - 1].task_name;
    if (facets < all_facets)
        plot_remark(plot, "Only the first %zu of %zu panels are drawn.", fewer(facets, kept), all_facets);
    if (tasks < all_tasks)
        plot_remark(plot, "Only the first %zu of the sweep's %zu combinations are drawn.", tasks, all_tasks);
}

void panels_deal(Plot *plot)
{
    Levels tasks = {0}, facets = {0};
    find_panels(plot, &tasks, &facets);
    make_panels(plot, &tasks, &facets);
    for (size_t i = 0; i < plot->traces.count; i++)
        deal_rows(plot, i, &tasks, &facets);
    keep_panels(plot, tasks.names.count, facets.names.count);
}
