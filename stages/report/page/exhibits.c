#include "stages/report/page/exhibits.h"

#include "stages/report/page/condense.h"

#include <string.h>

enum { MOST_VARIANTS = 6 };

typedef struct {
    Exhibit exhibit;
    VECTOR(Handle) tasks;
    MapSheets sheets; /* if it is a map */
} Group;

typedef VECTOR(Group) Groups;

/* NULL if the figure has too many variants already. */
static Group *find_group(Arena *arena, Groups *groups, const Product *attachment, const Figure *figure)
{
    Group *last = NULL;
    for (size_t i = 0; i < groups->count; i++) {
        Group *group = &groups->items[i];
        Figure *known = &group->exhibit.figure;
        if (!text_equal(known->name, figure->name))
            continue;
        last = group;
        if (figures_are_alike(known, figure)) {
            known->caption = text_equal(known->caption, figure->caption) ? known->caption : NULL;
            return group;
        }
    }
    Group group = {.exhibit.variant = last ? last->exhibit.variant + 1 : 0};
    if (last && group.exhibit.variant == MOST_VARIANTS) {
        last->exhibit.undrawn++;
        return NULL;
    }
    /* Read again, to outlast the task's products. */
    figure_read(arena, attachment, &group.exhibit.figure);
    PUSH(arena, groups, group);
    return &groups->items[groups->count - 1];
}

static bool group_tasks(const StageCall *call, Arena *arena, Members done, Groups *groups, Error *err)
{
    Arena *scratch = arena_create();
    bool ok = true;
    for (size_t task = 0; ok && task < done.count; task++) {
        Products own = {0};
        ok = stage_products(call, scratch, (Members){.items = &done.items[task], .count = 1}, &own, err);
        for (size_t i = 0; ok && i < own.count; i++) {
            Figure figure;
            Group *group = figure_read(scratch, &own.items[i], &figure)
                               ? find_group(arena, groups, &own.items[i], &figure)
                               : NULL;
            if (!group)
                continue;
            PUSH(arena, &group->tasks, done.items[task]);
            MapSheet sheet;
            if (map_read(arena, call->store, &own, &figure, &sheet)) {
                sheet.labels = done.items[task].labels;
                PUSH(arena, &group->sheets, sheet);
            }
        }
        arena_clear(scratch);
    }
    arena_destroy(scratch);
    return ok;
}

static bool share_label(Members tasks, size_t axis)
{
    for (size_t i = 1; i < tasks.count; i++)
        if (!text_equal(tasks.items[i].labels[axis], tasks.items[0].labels[axis]))
            return false;
    return true;
}

/* A label that several tasks all have is said in the title and above the figure, not in each panel or key. */
static void lift_shared_axes(Arena *arena, Members tasks, UserLabels labels, Figure *figure, Products *tables,
                             Names *axes)
{
    const char *title = figure->title ? figure->title : figure->name;
    NameVector kept = {0}, shared = {0}, headings = {0};
    for (size_t axis = 0; axis < axes->count; axis++) {
        const char *name = axes->items[axis], *label = tasks.items[0].labels[axis];
        if (!share_label(tasks, axis)) {
            PUSH(arena, &kept, name);
            continue;
        }
        if (!strstr(title, text_format(arena, NAMED, label)))
            PUSH(arena, &shared, text_format(arena, NAMED ": %s", name, label));
        PUSH(arena, &headings, text_format(arena, "%s: %s", title_of(arena, labels, name), label));
    }
    if (!headings.count || !kept.count)
        return;
    Products narrowed = {0};
    for (size_t i = 0; i < tables->count; i++) {
        Product product = tables->items[i];
        product.table = (Table){.rows = product.table.rows};
        for (size_t k = 0; k < tables->items[i].table.columns.count; k++)
            if (k >= axes->count || names_find(NAMES_OF(kept), axes->items[k]) != NOT_FOUND)
                table_add(arena, &product.table, tables->items[i].table.columns.items[k]);
        PUSH(arena, &narrowed, product);
    }
    *tables = narrowed;
    *axes = NAMES_OF(kept);
    figure->heading = names_join(arena, NAMES_OF(headings), headings.count);
    if (shared.count)
        figure->title =
            text_format(arena, "%s (%s)", title, names_join(arena, NAMES_OF(shared), shared.count));
}

static bool draw_group(const StageCall *call, Arena *arena, const StageOverview *stage, Products tables,
                       UserLabels labels, Group *group, Error *err)
{
    Names axes = stage->done.axes;
    const Members tasks = {axes, group->tasks.items, group->tasks.count};
    if (tasks.count < stage->done.count && !stage_products(call, arena, tasks, &tables, err))
        return false;
    Figure *figure = &group->exhibit.figure;
    if (!group->sheets.count)
        lift_shared_axes(arena, tasks, labels, figure, &tables, &axes);
    if (figure->sweep == SWEEP_AS_ROWS)
        sweep_condense(arena, stage_overview(call)->draw_axes, figure, &tables, &axes);
    figure_retitle(arena, stage, labels, figure);
    tables = tables_retitled(arena, labels, figure, &tables, axes.count);
    axes = names_retitled(arena, labels, axes);
    sheets_retitle(arena, labels, group->sheets);
    if (group->sheets.count)
        return map_render(arena, figure, group->sheets, &tables, axes, &group->exhibit.canvas, err);
    figure_render(arena, figure, &tables, axes, &group->exhibit.canvas);
    return true;
}

bool exhibits_gather(const StageCall *call, Arena *arena, const Entry *entry, const Products *products,
                     UserLabels labels, Exhibits *out, Error *err)
{
    const StageOverview *stage = entry->stage;
    Groups groups = {0};
    for (size_t i = 0; i < products->count; i++) {
        Figure figure;
        if (!figure_read(arena, &products->items[i], &figure) || !entry_shows(entry, figure.name, true))
            continue;
        if (!groups.count && !group_tasks(call, arena, stage->done, &groups, err))
            return false;
        for (size_t k = 0; k < groups.count; k++) {
            Group *group = &groups.items[k];
            if (!text_equal(group->exhibit.figure.name, figure.name))
                continue;
            if (!draw_group(call, arena, stage, *products, labels, group, err))
                return false;
            PUSH(arena, out, group->exhibit);
        }
    }
    return true;
}
