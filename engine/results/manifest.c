#include "engine/results/manifest.h"

#include "engine/base/identity.h"
#include "engine/cache/machine.h"
#include "engine/plan/paths.h"
#include "engine/results/json.h"
#include "engine/run/key.h"
#include "engine/run/outputs.h"

#include <string.h>

static void describe_outputs(Arena *arena, const Run *run, size_t index, json_t *json)
{
    const Task *task = &run->plan->tasks.items[index];
    const TaskResult *result = &run->results[index];
    json_t *inputs = json_object(), *outputs = json_object(), *notes = json_array();
    for (size_t i = 0; i < task->setup->source_count; i++) {
        const char *role = task->setup->sources[i].role;
        json_object_set_new(inputs, role, json_of_hash(result->source_hashes[i]));
        for (size_t j = 0; j < result->sidecars[i].count; j++) {
            const HashedFile *file = &result->sidecars[i].items[j];
            json_object_set_new(inputs, text_format(arena, "%s: %s", role, path_name(file->path)),
                                json_of_hash(file->hash));
        }
    }
    for (size_t i = 0; i < task->setup->input_count; i++)
        json_object_set_new(inputs, task->setup->inputs[i].role,
                            json_of_hash(key_of_input(arena, run, task, i)));
    if (!hash_is_none(result->record.value))
        json_object_set_new(outputs, "value", json_of_hash(result->record.value));
    if (!hash_is_none(result->record.products))
        json_object_set_new(outputs, "tables", json_of_hash(result->record.products));
    for (size_t i = 0; i < result->record.notes.list.count; i++)
        json_array_append_new(notes, json_of_text(setup_fill_roles(arena, task->setup,
                                                                   result->record.notes.list.items[i].text)));
    json_object_set_new(json, "key", json_of_hash(result->key));
    json_object_set_new(json, "inputs", inputs);
    json_object_set_new(json, "outputs", outputs);
    json_object_set_new(json, "notes", notes);
}

static json_t *describe_task(Arena *arena, const Run *run, size_t index)
{
    const Task *task = &run->plan->tasks.items[index];
    const TaskResult *result = &run->results[index];
    const Names axes = sweep_names(arena, &run->plan->recipe->sweep, task->stage->axes);
    const Names labels = task_labels(arena, run->plan, task, task->stage->axes);
    json_t *point = json_object();
    for (size_t i = 0; i < axes.count; i++)
        json_object_set_new(point, axes.items[i], json_string(labels.items[i]));
    const char *status = task_is_done(result) ? "done" : result->state == TASK_FAILED ? "failed" : "not run";
    json_t *json = json_pack("{s:s, s:s, s:o, s:s, s:s}", "stage", task->stage->name, "uses",
                             task->stage->type->spec.name, "axes", point, "status", status, "settings",
                             task->setup->canonical);
    if (task_is_done(result))
        describe_outputs(arena, run, index, json);
    else if (result->error)
        json_object_set_new(json, "error", json_of_text(result->error));
    return json;
}

/* Reopens the finished object, and adds them one at a time: as a tree they would take several times the
 * memory of their text. */
static void add_tasks(Arena *scratch, const Run *run, Buffer *text)
{
    buffer_truncate(text, text->size - strlen("\n}\n"));
    buffer_text(text, ",\n \"tasks\": [");
    for (size_t i = 0; i < run->plan->tasks.count; i++, arena_clear(scratch)) {
        buffer_text(text, i ? ",\n  " : "\n  ");
        json_append_line(describe_task(scratch, run, i), text);
    }
    buffer_text(text, "\n ]\n}\n");
}

static json_t *main_tables(Arena *arena, const Plan *plan, const json_t *files)
{
    json_t *paths = json_array();
    for (size_t i = 0; i < plan->stages.count; i++) {
        const Stage *stage = plan->stages.items[i];
        const TableSpecs tables = stage_type_tables(arena, stage->type);
        for (size_t k = 0; k < tables.count; k++) {
            const char *path = text_format(arena, "%s/%s.csv", stage->name, tables.items[k]->name);
            if (tables.items[k]->use == TABLE_HEADLINE && json_object_get(files, path))
                json_array_append_new(paths, json_string(path));
        }
    }
    return paths;
}

Buffer manifest_text(const Run *run, const Results *results)
{
    Arena *arena = arena_create();
    const Recipe *recipe = run->plan->recipe;
    json_t *files = json_object();
    for (size_t i = 0; i < results->files.count; i++)
        json_object_set_new(files, results->files.items[i].entry.path,
                            json_of_hash(results->files.items[i].entry.content));
    const Node *machine = machine_facts(arena, run->store, run->catalog);
    const Table sources = run_sources(arena, run);
    json_t *manifest = json_pack(
        "{s:i, s:s, s:s, s:o, s:I, s:o, s:o, s:o, s:o, s:o}", "format", MANIFEST_FORMAT, "version",
        program_version, "program", program_identity, "machine", json_of_node(machine), "seed",
        (json_int_t)recipe->seed, "recipe", json_of_node(plan_standalone_recipe(arena, run->plan)), "sources",
        json_of_table(arena, &sources), "files", files, "main_tables", main_tables(arena, run->plan, files),
        "expectations", json_of_table(arena, &results->expectations));
    Buffer text = json_finish(manifest);
    add_tasks(arena, run, &text);
    arena_destroy(arena);
    return text;
}

/* An object that must have the first `required` of these properties, given as name, schema and description.
 */
static json_t *object_schema(const char *const (*properties)[3], size_t count, size_t required)
{
    json_t *schemas = json_object(), *names = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *schema = json_literal(properties[i][1]);
        json_object_set_new(schema, "description", json_string(properties[i][2]));
        json_object_set_new(schemas, properties[i][0], schema);
        if (i < required)
            json_array_append_new(names, json_string(properties[i][0]));
    }
    return json_pack("{s:s, s:o, s:o, s:b}", "type", "object", "properties", schemas, "required", names,
                     "additionalProperties", 0);
}

#define TEXT "{\"type\": \"string\"}"
#define HASH "{\"type\": \"string\", \"pattern\": \"^[0-9a-f]{64}$\"}"
#define MAP(of) "{\"type\": \"object\", \"additionalProperties\": " of "}"
#define LIST(of) "{\"type\": \"array\", \"items\": " of "}"

json_t *manifest_schema(void)
{
    static const char *const task[][3] = {
        {"stage", TEXT, "The stage's name."},
        {"uses", TEXT, "Its type."},
        {"axes", MAP(TEXT), "Its label on each axis."},
        {"status", "{\"enum\": [\"done\", \"failed\", \"not run\"]}",
         "Cached and newly made tasks are both done."},
        {"settings", TEXT, "As YAML, with defaults filled in."},
        {"key", HASH, "Its key in the cache."},
        {"inputs", MAP(HASH), "The hash of each input and file, by the setting that names it."},
        {"outputs", MAP(HASH), "The hashes of its value and of its tables."},
        {"notes", LIST(TEXT), "What it dropped, merged or assumed."},
        {"error", TEXT, "Why it failed."},
    };
    static const char *const top[][3] = {
        {"format", "{\"const\": 1}", "The version of this format."},
        {"version", TEXT, "Varve's version."},
        {"program", HASH, "The hash of Varve's sources, compiler flags and numerical libraries' versions."},
        {"machine", MAP("{}"), "What can change last digits, such as blas_kernel."},
        {"seed", "{\"type\": \"integer\"}", "The seed."},
        {"recipe", "{\"type\": \"object\"}",
         "The recipe, with extends, --set and --seed applied. Its paths start from its own folder."},
        {"sources", LIST(MAP(TEXT)), "Each file that was read: stage, file, sha256, and any url and credit."},
        {"files", MAP(HASH), "The SHA-256 of each file in the results folder."},
        {"main_tables", LIST(TEXT), "Those of the files that hold the stages' main results."},
        {"expectations", LIST(MAP(TEXT)), "Each expected figure beside ours."},
        {"tasks", "{\"type\": \"array\"}", "Each task, after its inputs."},
    };
    json_t *schema = object_schema(top, COUNT_OF(top), COUNT_OF(top));
    json_object_set_new(json_object_get(json_object_get(schema, "properties"), "tasks"), "items",
                        object_schema(task, COUNT_OF(task), 5));
    return schema;
}
