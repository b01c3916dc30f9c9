#include "engine/share/diff.h"

#include "engine/base/file.h"
#include "engine/base/index.h"
#include "engine/plan/paths.h"
#include "engine/results/json.h"
#include "engine/results/manifest.h"
#include "engine/share/diff_table.h"

#include <string.h>

enum { MOST_LINES = 40 };

static void add_section(Buffer *out, const char *heading, NameVector lines, size_t most)
{
    if (lines.count > 0)
        buffer_format(out, "%s\n", heading);
    for (size_t i = 0; i < lines.count && i < most; i++)
        buffer_format(out, "  %s\n", lines.items[i]);
    if (lines.count > most)
        buffer_format(out, "  and %zu more\n", lines.count - most);
}

static void add_differences(Arena *arena, Buffer *out, const char *heading, const Node *before,
                            const Node *now)
{
    NameVector lines = {0};
    node_differences(arena, "", before, now, &lines);
    add_section(out, heading, lines, SIZE_MAX);
}

const char *diff_recipes(Arena *arena, const Plan *before, const Plan *now)
{
    Buffer out = {0};
    add_differences(arena, &out, "Settings", plan_standalone_recipe(arena, before),
                    plan_standalone_recipe(arena, now));
    return buffer_finish(&out, arena);
}

typedef struct {
    const char *folder;
    const Node *manifest, *tasks;
    Index *first_tasks; /* by stage */
} Side;

static const char *text_at(const Node *map, const char *key)
{
    const Node *node = node_get(map, key);
    return node && node->text ? node->text : "";
}

static bool read_side(Arena *arena, const char *folder, Side *out, Error *err)
{
    const char *path = path_join(arena, folder, "manifest.json");
    json_error_t error;
    json_t *json = json_load_file(path, 0, &error);
    if (!json)
        return fail(err, "%s is not a results folder: %s", folder, error.text);
    const json_int_t format = json_integer_value(json_object_get(json, "format"));
    const Node *manifest = node_of_json(arena, json);
    json_decref(json);
    *out = (Side){folder, manifest, node_get(manifest, "tasks"), index_create(arena, 0)};
    for (size_t i = 0; out->tasks && i < out->tasks->count; i++)
        index_add(out->first_tasks, text_at(out->tasks->items[i].value, "stage"), i);
    return format == MANIFEST_FORMAT ||
           fail(err,
                "%s is of format %lld, and this Varve reads format %d; a later format needs a later Varve",
                path, format, MANIFEST_FORMAT);
}

/* What bears on the results besides the settings: the program, the machine and the content of each file. */
static const Node *circumstances(Arena *arena, const Node *manifest)
{
    const char *build =
        text_format(arena, "%s (%.12s)", text_at(manifest, "version"), text_at(manifest, "program"));
    Node *facts = node_with(arena, node_with(arena, NULL, "varve", node_scalar(arena, build, NULL)),
                            "machine", node_get(manifest, "machine"));
    const Node *sources = node_get(manifest, "sources");
    Index *seen = index_create(arena, 0);
    for (size_t i = 0; sources && i < sources->count; i++) {
        const Node *source = sources->items[i].value;
        const char *name = text_format(arena, "file %s", text_at(source, "file"));
        if (index_add(seen, name, i) == i)
            node_append(arena, facts, node_scalar(arena, name, NULL),
                        node_scalar(arena, text_format(arena, "%.12s", text_at(source, "sha256")), NULL));
    }
    return facts;
}

/* NULL if there is no such stage. */
static const Node *first_task(const Side *side, const char *stage)
{
    const size_t found = index_find(side->first_tasks, stage);
    return found == NOT_FOUND ? NULL : side->tasks->items[found].value;
}

static bool is_main_table(const Side *side, const char *name)
{
    const Node *tables = node_get(side->manifest, "main_tables");
    for (size_t i = 0; tables && i < tables->count; i++)
        if (text_equal(tables->items[i].value->text, name))
            return true;
    return false;
}

typedef struct {
    Arena *arena;
    Side before, now;
    double tolerance;
    Buffer text;
    NameVector others;
} Diffing;

static bool diff_file(Diffing *job, Arena *scratch, const char *name, Error *err)
{
    const char *stage = path_folder(scratch, name), *ending = strrchr(path_name(name), '.');
    const Node *task = first_task(&job->now, stage);
    if (!task || !ending || !path_stays_inside(name))
        return true;
    if (!text_equal(ending, ".csv")) {
        PUSH(job->arena, &job->others, text_format(job->arena, "%s differs", name));
        return true;
    }
    Sheet before, now;
    if (!sheet_read(scratch, path_join(scratch, job->before.folder, name), &before, err) ||
        !sheet_read(scratch, path_join(scratch, job->now.folder, name), &now, err))
        return false;
    const Node *axes = node_get(task, "axes"), *old_axes = node_get(first_task(&job->before, stage), "axes");
    const Names old_names = node_keys(scratch, old_axes);
    for (size_t i = 0; i < old_names.count; i++)
        axes = node_with(scratch, axes, old_names.items[i], old_axes);
    NameVector lines = {0};
    diff_table(scratch, &before, &now, node_keys(scratch, axes), job->tolerance, &lines);
    if (is_main_table(&job->now, name))
        add_section(&job->text, name, lines, MOST_LINES);
    else if (lines.count > 0)
        PUSH(job->arena, &job->others,
             text_format(job->arena, "%s has %zu difference%s", name, lines.count, plural(lines.count)));
    return true;
}

static bool diff_files(Diffing *job, Error *err)
{
    const Node *old = node_get(job->before.manifest, "files"), *new = node_get(job->now.manifest, "files");
    const Names old_names = node_keys(job->arena, old), new_names = node_keys(job->arena, new);
    const Index *old_files = index_of_names(job->arena, old_names),
                *new_files = index_of_names(job->arena, new_names);
    Arena *scratch = arena_create();
    bool ok = true;
    for (size_t i = 0; ok && i < new_names.count; i++, arena_clear(scratch)) {
        const char *name = new_names.items[i];
        const size_t was = index_find(old_files, name);
        if (was == NOT_FOUND && first_task(&job->now, path_folder(scratch, name)))
            PUSH(job->arena, &job->others, text_format(job->arena, "%s is new", name));
        else if (was != NOT_FOUND && !text_equal(old->items[was].value->text, new->items[i].value->text))
            ok = diff_file(job, scratch, name, err);
    }
    for (size_t i = 0; i < old_names.count; i++)
        if (index_find(new_files, old_names.items[i]) == NOT_FOUND &&
            first_task(&job->before, path_folder(scratch, old_names.items[i])))
            PUSH(job->arena, &job->others, text_format(job->arena, "%s is gone", old_names.items[i]));
    arena_destroy(scratch);
    return ok;
}

const char *diff_results(Arena *arena, const char *before, const char *now, double tolerance, Error *err)
{
    Diffing job = {.arena = arena, .tolerance = tolerance};
    if (!read_side(arena, before, &job.before, err) || !read_side(arena, now, &job.now, err))
        return NULL;
    add_differences(arena, &job.text, "Settings", node_get(job.before.manifest, "recipe"),
                    node_get(job.now.manifest, "recipe"));
    add_differences(arena, &job.text, "Data and program", circumstances(arena, job.before.manifest),
                    circumstances(arena, job.now.manifest));
    const bool ok = diff_files(&job, err);
    add_section(&job.text, "Other results", job.others, MOST_LINES);
    const char *text = buffer_finish(&job.text, arena);
    return ok ? text : NULL;
}
