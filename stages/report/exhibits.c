#include "stages/report/exhibits.h"

enum { MOST_VARIANTS = 6 };

typedef struct {
    Exhibit exhibit;
    VECTOR(Handle) tasks;
} Group;

typedef VECTOR(Group) Groups;

static void join_group(Arena *arena, Groups *groups, const Product *attachment, const Figure *figure,
                       Handle task)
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
            PUSH(arena, &group->tasks, task);
            return;
        }
    }
    Group group = {.exhibit.variant = last ? last->exhibit.variant + 1 : 0};
    if (last && group.exhibit.variant == MOST_VARIANTS) {
        last->exhibit.undrawn++;
        return;
    }
    /* Read again, to outlast the task's products. */
    figure_read(arena, attachment, &group.exhibit.figure);
    PUSH(arena, &group.tasks, task);
    PUSH(arena, groups, group);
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
            if (figure_read(scratch, &own.items[i], &figure))
                join_group(arena, groups, &own.items[i], &figure, done.items[task]);
        }
        arena_clear(scratch);
    }
    arena_destroy(scratch);
    return ok;
}

bool exhibits_gather(const StageCall *call, Arena *arena, const StageOverview *stage,
                     const Products *products, Exhibits *out, Error *err)
{
    Groups groups = {0};
    for (size_t i = 0; i < products->count; i++) {
        Figure figure;
        if (!figure_read(arena, &products->items[i], &figure))
            continue;
        if (!groups.count && !group_tasks(call, arena, stage->done, &groups, err))
            return false;
        for (size_t k = 0; k < groups.count; k++) {
            Group *group = &groups.items[k];
            if (!text_equal(group->exhibit.figure.name, figure.name))
                continue;
            const Members tasks = {stage->done.axes, group->tasks.items, group->tasks.count};
            if (tasks.count == stage->done.count)
                group->exhibit.tables = *products;
            else if (!stage_products(call, arena, tasks, &group->exhibit.tables, err))
                return false;
            PUSH(arena, out, group->exhibit);
        }
    }
    return true;
}
