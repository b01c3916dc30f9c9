/* Errors, warnings and notes. */
#include "engine/base/index.h"
#include "stages/report/page/sections.h"

enum { MOST_REMARKS = 25, MOST_OPEN = 5, MOST_TASKS_NAMED = 4 };

/* One text, and the tasks that said it. */
typedef struct {
    const Remark *first;
    NameVector tasks;
} Shared;

typedef VECTOR(Shared) SharedList;

static SharedList share(Arena *arena, const Remark *remarks, size_t count)
{
    SharedList list = {0};
    Index *index = index_create(arena, 0);
    for (size_t i = 0; i < count; i++) {
        const size_t at = index_add(index, remarks[i].text, list.count);
        if (at >= list.count)
            PUSH(arena, &list, (Shared){.first = &remarks[i]});
        PUSH(arena, &list.items[at].tasks, remarks[i].task);
    }
    return list;
}

size_t remarks_count_warnings(Arena *arena, const StageOverview *stage)
{
    const SharedList list = share(arena, stage->notes.items, stage->notes.count);
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++)
        count += list.items[i].first->level == NOTE_WARNING;
    return count;
}

static void write_remark(Buffer *out, const StageOverview *stage, const Shared *shared, const char *class)
{
    html(out, "<li class=%s>", class);
    if (text_equal(class, "warning"))
        html(out, "<b>Warning:</b> ");
    html(out, "%s", shared->first->text);
    const size_t count = shared->tasks.count;
    if (count < stage->task_count) {
        html(out, "<small>");
        for (size_t i = 0; i < count && i < MOST_TASKS_NAMED; i++)
            html(out, "%s%s", i ? "; " : "", shared->tasks.items[i]);
        if (count > MOST_TASKS_NAMED)
            html(out, "; and %zu more", count - MOST_TASKS_NAMED);
        html(out, "</small>");
    } else if (count > 1) {
        html(out, "<small>all %zu tasks</small>", count);
    }
    html(out, "</li>");
}

void warning_write(Buffer *out, Arena *arena, const StageOverview *stage)
{
    const SharedList notes = share(arena, stage->notes.items, stage->notes.count);
    size_t first = 0;
    while (first < notes.count && notes.items[first].first->level != NOTE_WARNING)
        first++;
    if (first >= notes.count)
        return;
    html(out, "<ul class=remarks>");
    write_remark(out, stage, &notes.items[first], "warning");
    const size_t others = remarks_count_warnings(arena, stage) - 1;
    if (others)
        html(out, "<li class=warning><a href=\"#notes-%s\">%zu more warning%s</a>", stage->name, others,
             plural(others));
    html(out, "</ul>\n");
}

static void write_stage_name(Buffer *out, const char *section, const StageOverview *stage)
{
    html(out, "<div class=noted id=\"%s-%s\"><h3>%s <small>%s</small></h3><ul class=remarks>", section,
         stage->name, stage->name, stage->type->spec.name);
}

void failures_write(Buffer *out, Arena *arena, const Overview *overview)
{
    for (const StageOverview *stage = overview->stages; stage < overview->stages + overview->stage_count;
         stage++) {
        if (!stage->errors.count && !stage->blocked)
            continue;
        write_stage_name(out, "failures", stage);
        const SharedList errors = share(arena, stage->errors.items, stage->errors.count);
        for (size_t i = 0; i < errors.count && i < MOST_REMARKS; i++)
            write_remark(out, stage, &errors.items[i], "error");
        if (errors.count > MOST_REMARKS)
            html(out, "<li class=quiet>%zu more errors are not shown.</li>", errors.count - MOST_REMARKS);
        if (stage->blocked)
            html(out, "<li>%zu of %zu task%s did not run, because an input failed.</li>", stage->blocked,
                 stage->task_count, plural(stage->task_count));
        html(out, "</ul></div>\n");
    }
}

/* Warnings come first, and then what all tasks share, so that those are the last to be cut. */
static size_t rank(const StageOverview *stage, const Shared *note)
{
    return (note->first->level == NOTE_WARNING ? 0U : 2U) + (note->tasks.count < stage->task_count);
}

void notes_write(Buffer *out, Arena *arena, const Overview *overview)
{
    for (const StageOverview *stage = overview->stages; stage < overview->stages + overview->stage_count;
         stage++) {
        const SharedList notes = share(arena, stage->notes.items, stage->notes.count);
        if (!notes.count)
            continue;
        write_stage_name(out, "notes", stage);
        size_t shown = 0;
        bool folded = false;
        for (size_t turn = 0; turn < 4; turn++)
            for (size_t i = 0; i < notes.count && shown < MOST_REMARKS; i++) {
                if (rank(stage, &notes.items[i]) != turn)
                    continue;
                if (!folded && turn >= 2 && shown >= MOST_OPEN && notes.count - shown > 2) {
                    html(out, "<li><details><summary>%zu more notes</summary><ul class=remarks>",
                         notes.count - shown);
                    folded = true;
                }
                write_remark(out, stage, &notes.items[i], turn < 2 ? "warning" : "note");
                shown++;
            }
        if (shown < notes.count)
            html(out,
                 "<li class=quiet>%zu more are not shown. <code>varve show RECIPE %s notes</code> prints "
                 "them all.</li>",
                 notes.count - shown, stage->name);
        if (folded)
            html(out, "</ul></details>");
        html(out, "</ul></div>\n");
    }
}
