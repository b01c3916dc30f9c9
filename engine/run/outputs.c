#include "engine/run/outputs.h"

#include "engine/base/index.h"
#include "engine/cache/products.h"
#include "engine/plan/paths.h"
#include "engine/run/expect.h"

#include <stdlib.h>

static Handle handle_of(Arena *arena, const Run *run, uint32_t task, AxisSet axes)
{
    const Task *planned = &run->plan->tasks.items[task];
    const Record *record = &run->results[task].record;
    return (Handle){planned->stage->type->yields, record->value, record->products,
                    task_labels(arena, run->plan, planned, axes).items};
}

Members run_input_members(Arena *arena, const Run *run, const Task *task, size_t slot)
{
    const Link link = task->links[slot];
    const AxisSet axes = task->setup->input_stages[slot]->axes & task->stage->over;
    Handle *handles = NEW(arena, Handle, link.count);
    for (size_t i = 0; i < link.count; i++)
        handles[i] = handle_of(arena, run, link.tasks[i], axes);
    return (Members){sweep_names(arena, &run->plan->recipe->sweep, axes), handles, link.count};
}

typedef struct {
    size_t rank;
    uint32_t task;
} Ranked;

static int compare_ranks(const void *a, const void *b)
{
    const size_t first = ((const Ranked *)a)->rank, second = ((const Ranked *)b)->rank;
    return (first > second) - (first < second);
}

static size_t list_axes(const Sweep *sweep, AxisSet set, AxisOrder order, size_t axes[MOST_AXES])
{
    size_t count = 0;
    for (; set; set &= set - 1) {
        size_t at = count++;
        for (; order == AXES_AS_WRITTEN && at > 0 &&
               sweep->axes[axes[at - 1]].written > sweep->axes[first_axis(set)].written;
             at--)
            axes[at] = axes[at - 1];
        axes[at] = first_axis(set);
    }
    return count;
}

Members run_stage_members(Arena *arena, const Run *run, const Stage *stage, AxisOrder order,
                          const uint32_t **tasks)
{
    const Sweep *sweep = &run->plan->recipe->sweep;
    size_t axes[MOST_AXES];
    const size_t axis_count = list_axes(sweep, stage->axes, order, axes);
    Ranked *done = NEW(arena, Ranked, stage->task_count);
    size_t count = 0;
    Point point = {{0}};
    for (size_t task = stage->first_task; task < stage->first_task + stage->task_count; task++) {
        if (!task_is_done(&run->results[task]))
            continue;
        sweep_move(sweep, stage->axes, run->plan->tasks.items[task].combination, &point);
        for (size_t i = 0; i < axis_count; i++)
            done[count].rank = done[count].rank * sweep->axes[axes[i]].labels.count + point.on[axes[i]];
        done[count++].task = (uint32_t)task;
    }
    qsort(done, count, sizeof *done, compare_ranks);

    const char **names = NEW(arena, const char *, axis_count),
               **labels = NEW(arena, const char *, count *axis_count);
    Handle *handles = NEW(arena, Handle, count);
    uint32_t *which = NEW(arena, uint32_t, count);
    for (size_t i = 0; i < axis_count; i++)
        names[i] = sweep->axes[axes[i]].name;
    for (size_t i = 0; i < count; i++) {
        which[i] = done[i].task;
        handles[i] = handle_of(arena, run, which[i], 0);
        handles[i].labels = labels;
        sweep_move(sweep, stage->axes, run->plan->tasks.items[which[i]].combination, &point);
        for (size_t j = 0; j < axis_count; j++)
            *labels++ = sweep->axes[axes[j]].labels.items[point.on[axes[j]]];
    }
    if (tasks)
        *tasks = which;
    return (Members){{names, axis_count}, handles, count};
}

static Table notes_table(Arena *arena, const Run *run, uint32_t task)
{
    const Notes *notes = &run->results[task].record.notes;
    Table table = {.rows = notes->list.count};
    const char **levels = table_add_texts(arena, &table, "level"),
               **messages = table_add_texts(arena, &table, "message");
    for (size_t i = 0; i < table.rows; i++) {
        levels[i] = notes->list.items[i].level == NOTE_WARNING ? "warning" : "note";
        messages[i] = setup_fill_roles(arena, run->plan->tasks.items[task].setup, notes->list.items[i].text);
    }
    return table;
}

/* The view borrows from the value, which is about to be dropped, so it is passed through its stored form. */
static bool view_table(Arena *arena, const Run *run, const Handle *handle, Table *out, Error *err)
{
    const void *value = values_open(run->values, handle->kind, handle->value, err);
    Arena *scratch = arena_create();
    Table view;
    const bool ok = value && handle->kind->make_view(scratch, value, &view, err);
    Writer copy = {0};
    if (ok)
        table_save(&view, &copy);
    arena_destroy(scratch);
    values_release(run->values, handle->value);
    Reader from = reader_open(arena, buffer_bytes(&copy.bytes));
    *out = table_load(&from);
    writer_free(&copy);
    return ok;
}

bool run_table(Arena *arena, const Run *run, const Stage *stage, const char *name, Table *out, Error *err)
{
    const uint32_t *tasks;
    const Members members = run_stage_members(arena, run, stage, AXES_AS_WRITTEN, &tasks);
    const TableSpec *spec = stage_type_table(stage->type, name);
    if (spec && !(stage->type->yields && spec == &stage->type->yields->view)) {
        Products products;
        if (!products_gather(run->store, arena, members, &products, err))
            return false;
        const Product *found = products_find(&products, PRODUCT_TABLE, name);
        if (members.count == 0)
            return fail(err, "'%s' has no results, because it or one of its inputs failed", stage->name);
        if (!found)
            return fail(err, "'%s' made no table '%s' for these data and settings", stage->name, name);
        *out = found->table;
        return true;
    }
    Table *parts = NEW(arena, Table, members.count);
    for (size_t i = 0; i < members.count; i++) {
        if (!spec)
            parts[i] = notes_table(arena, run, tasks[i]);
        else if (!view_table(arena, run, &members.items[i], &parts[i], err))
            return false;
    }
    *out = members_stack(arena, members, parts);
    return true;
}

StageOverview run_stage_overview(Arena *arena, const Run *run, const Stage *stage)
{
    StageOverview overview = {
        .name = stage->name, .type = stage->type, .part_of = stage->part_of, .task_count = stage->task_count};
    for (size_t i = stage->first_task; i < stage->first_task + stage->task_count; i++) {
        const Task *task = &run->plan->tasks.items[i];
        const TaskResult *result = &run->results[i];
        const size_t notes = task_is_done(result) ? result->record.notes.list.count : 0;
        const char *axes =
            notes > 0 || result->state == TASK_FAILED ? task_axes_text(arena, run->plan, task) : NULL;
        for (size_t j = 0; j < notes; j++) {
            const Note *said = &result->record.notes.list.items[j];
            PUSH(arena, &overview.notes,
                 (Remark){axes, said->level, setup_fill_roles(arena, task->setup, said->text)});
        }
        if (result->state == TASK_FAILED)
            PUSH(arena, &overview.errors, (Remark){axes, NOTE_WARNING, result->error});
        overview.blocked += result->state == TASK_BLOCKED;
    }
    return overview;
}

void overviews_drop_echoes(Arena *arena, StageOverview *stages, size_t count)
{
    Index *first_said = index_create(arena, 0);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; !stages[i].part_of && j < stages[i].notes.count; j++)
            index_add(first_said, stages[i].notes.items[j].text, i);
    for (size_t i = 0; i < count; i++) {
        if (!stages[i].part_of)
            continue;
        size_t kept = 0;
        Remark *notes = stages[i].notes.items;
        for (size_t j = 0; j < stages[i].notes.count; j++)
            if (notes[j].level == NOTE_WARNING && index_add(first_said, notes[j].text, i) == i)
                notes[kept++] = notes[j];
        stages[i].notes.count = kept;
    }
}

typedef struct {
    NameVector stages, files, hashes, urls, credits;
    Index *seen;
} SourceRows;

static void list_source(Arena *arena, SourceRows *list, const Stage *stage, const SourceSetting *source,
                        const char *file, Hash hash)
{
    const HashText hex = hash_hex(hash);
    const size_t count = list->files.count;
    if (index_add(list->seen, text_format(arena, "%s/%s/%s", stage->name, file, hex.text), count) < count)
        return;
    PUSH(arena, &list->stages, stage->name);
    PUSH(arena, &list->files, file);
    PUSH(arena, &list->hashes, text_copy(arena, hex.text));
    PUSH(arena, &list->urls, source->url ? source->url->text : NULL);
    PUSH(arena, &list->credits, source->credit ? source->credit->text : NULL);
}

Table run_sources(Arena *arena, const Run *run)
{
    SourceRows list = {.seen = index_create(arena, 0)};
    for (size_t i = 0; i < run->plan->tasks.count; i++) {
        const Task *task = &run->plan->tasks.items[i];
        const TaskResult *result = &run->results[i];
        for (size_t j = 0; task_is_done(result) && j < task->setup->source_count; j++) {
            const char *file = source_title(arena, &task->setup->sources[j]);
            list_source(arena, &list, task->stage, &task->setup->sources[j], file, result->source_hashes[j]);
            for (size_t k = 0; k < result->sidecars[j].count; k++) {
                const HashedFile *sidecar = &result->sidecars[j].items[k];
                list_source(arena, &list, task->stage,
                            &(SourceSetting){.credit = task->setup->sources[j].credit},
                            text_format(arena, "%.*s%s", (int)(path_name(file) - file), file,
                                        path_name(sidecar->path)),
                            sidecar->hash);
            }
        }
    }
    Table table = {.rows = list.files.count};
    const NameVector *columns[] = {&list.stages, &list.files, &list.hashes, &list.urls, &list.credits};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add(arena, &table,
                  (Column){.name = WORDS("stage", "file", "sha256", "url", "credit")[i],
                           .texts = COPY(arena, const char *, columns[i]->items, table.rows)});
    return table;
}

static TaskSettings named_settings(Arena *arena, const Setup *setup)
{
    const Node *names = NULL;
    for (size_t i = 0; i < setup->input_count; i++)
        names = node_with(arena, names, setup->inputs[i].role, setup->inputs[i].name);
    for (size_t i = 0; i < setup->source_count; i++)
        names = node_with(arena, names, setup->sources[i].role,
                          node_scalar(arena, path_name(source_title(arena, &setup->sources[i])), NULL));
    return (TaskSettings){setup->canonical, names};
}

static const TaskSettings *task_settings(Arena *arena, const Plan *plan, const uint32_t *tasks, size_t count)
{
    TaskSettings *settings = NEW(arena, TaskSettings, count);
    for (size_t i = 0; i < count; i++) {
        const Setup *setup = plan->tasks.items[tasks[i]].setup;
        const bool same = i > 0 && setup == plan->tasks.items[tasks[i - 1]].setup;
        settings[i] = same ? settings[i - 1] : named_settings(arena, setup);
    }
    return settings;
}

static Names draw_axes(Arena *arena, const Plan *plan)
{
    const Sweep *sweep = &plan->recipe->sweep;
    AxisSet any = 0, others = 0;
    for (size_t i = 0; i < plan->stages.count; i++) {
        const Node *settings = plan->stages.items[i]->node;
        any |= substitution_axes(arena, sweep, settings);
        others |= substitution_axes(arena, sweep, node_with(arena, settings, "replicate", NULL));
    }
    return sweep_names(arena, sweep, any & ~others);
}

const Overview *run_overview(Arena *arena, const Run *run)
{
    const Recipe *recipe = run->plan->recipe;
    const size_t count = run->plan->stages.count - 1; /* the last is the one that asks */
    StageOverview *stages = NEW(arena, StageOverview, count);
    for (size_t i = 0; i < count; i++) {
        const Stage *stage = run->plan->stages.items[i];
        NameVector inputs = {0};
        for (size_t j = 0; j < stage->inputs.count; j++)
            PUSH(arena, &inputs, stage->inputs.items[j]->name);
        stages[i] = run_stage_overview(arena, run, stage);
        stages[i].settings = node_sorted_deeply(arena, stage->node);
        stages[i].inputs = NAMES_OF(inputs);
        const uint32_t *tasks;
        stages[i].done = run_stage_members(arena, run, stage, AXES_BY_NAME, &tasks);
        stages[i].task_settings = task_settings(arena, run->plan, tasks, stages[i].done.count);
    }
    Recipe alone = *recipe;
    alone.root = plan_standalone_recipe(arena, run->plan);
    overviews_drop_echoes(arena, stages, count);
    Overview *overview = NEW(arena, Overview, 1);
    *overview = (Overview){.title = recipe->title,
                           .description = recipe->description,
                           .seed = recipe->seed,
                           .recipe = node_document(arena, recipe_canonical(arena, &alone)),
                           .stages = stages,
                           .stage_count = count,
                           .draw_axes = draw_axes(arena, run->plan),
                           .expectations = run_expectations(arena, run),
                           .sources = run_sources(arena, run)};
    return overview;
}
