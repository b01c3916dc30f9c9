#include "stages/report/methods/methods.h"

#include "engine/base/identity.h"
#include "stages/report/methods/groups.h"
#include "stages/report/methods/phrases.h"
#include "stages/report/methods/references.h"

#include <inttypes.h>
#include <string.h>

/* In bytes: where a paragraph may end at a change of subject, and where it must end. */
enum { SHORT_PARAGRAPH = 350, LONG_PARAGRAPH = 1500, MOST_LABELS = 8 };

typedef struct {
    const StageCall *call;
    Telling telling;
    size_t line;   /* of work: a stage that was asked for, with those that lead to it; counted from 1 */
    size_t *lines; /* by stage; 0 until it is visited */
    const char **sentences, **sweeps; /* by stage */
    NameVector known_axes;            /* whose labels have been given */
} Writing;

/* A check that did not apply was not done. */
static bool was_skipped(const Products *products)
{
    const Product *verdict = products_find(products, PRODUCT_TABLE, VERDICT_TABLE);
    for (size_t row = 0; verdict && row < verdict->table.rows; row++)
        if (!cell_equals(table_find(&verdict->table, "status"), row, "skipped"))
            return false;
    return verdict != NULL;
}

static const Node *with_findings(Arena *arena, const Spec *spec, const Node *known, const Products *products)
{
    for (size_t i = 0; i < products->count; i++) {
        const Product *product = &products->items[i];
        const Table *table = &product->table;
        if (product->type == PRODUCT_ATTACHMENT && text_equal(product->name, FACTS_ATTACHMENT))
            known = node_with(
                arena, known, "found",
                node_literal(arena, text_slice(arena, product->content.data, product->content.size)));
        if (product->type != PRODUCT_TABLE || table->rows != 1 || !strstr(spec->methods, product->name))
            continue;
        for (const Column *column = table->columns.items;
             column < table->columns.items + table->columns.count; column++)
            if (!cell_is_missing(column, 0))
                known = node_with(arena, known, text_format(arena, "%s.%s", product->name, column->name),
                                  node_scalar(arena, text_copy(arena, cell_text(arena, column, 0)), NULL));
    }
    return known;
}

/* Settings too large to be read back leave gaps in the text. */
static const Node *settings_of(Arena *arena, const TaskSettings *task)
{
    const Node *settings =
        node_parse(arena, (Bytes){task->yaml, strlen(task->yaml)}, NULL, &(Problems){.arena = arena});
    for (size_t i = 0; task->names && i < task->names->count; i++)
        settings = node_with(arena, settings, task->names->items[i].key->text, task->names->items[i].value);
    return settings;
}

static bool call_witnesses(const StageCall *call, const StageOverview *stage, Witnesses *out, Error *err)
{
    Arena *scratch = arena_create();
    const Node *settings = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < stage->done.count; i++) {
        if (i == 0 || stage->task_settings[i].yaml != stage->task_settings[i - 1].yaml)
            settings = settings_of(call->arena, &stage->task_settings[i]);
        const Handle *task = &stage->done.items[i];
        Products products;
        ok = stage_products(call, scratch, (Members){.items = task, .count = 1}, &products, err);
        if (ok && !was_skipped(&products))
            PUSH(
                call->arena, out,
                (Witness){with_findings(call->arena, &stage->type->spec, settings, &products), task->labels});
        arena_clear(scratch);
    }
    arena_destroy(scratch);
    return ok;
}

static bool takes(const StageOverview *stage, const StageOverview *input)
{
    return names_find(stage->inputs, input->name) != NOT_FOUND;
}

static bool inherits_axis(const Overview *overview, const StageOverview *stage, const char *axis)
{
    for (const StageOverview *input = overview->stages; input < stage; input++)
        if (takes(stage, input) && names_find(input->done.axes, axis) != NOT_FOUND)
            return true;
    return false;
}

static const char *axis_phrase(Writing *job, const StageOverview *stage, Witnesses tasks, size_t axis)
{
    Arena *arena = job->call->arena;
    const char *name = stage->done.axes.items[axis];
    const Names labels = tasks_labels(arena, tasks, axis);
    if (labels.count < 2)
        return NULL;
    if (names_find(job->telling.overview->draw_axes, name) != NOT_FOUND)
        return text_format(arena, "each of %zu random draws (‘%s’)", labels.count, name);
    if (names_find(NAMES_OF(job->known_axes), name) != NOT_FOUND)
        return text_format(arena, "each value of ‘%s’", name);
    PUSH(arena, &job->known_axes, name);
    const char *range = labels.count > MOST_LABELS ? phrase_range(arena, labels) : NULL;
    return text_format(
        arena, "each of %zu values of ‘%s’ (%s)", labels.count, name,
        range ? range : phrase_list(arena, labels, "and", labels.count > MOST_LABELS ? 4 : MOST_LABELS));
}

/* The axes that begin at this stage, and the tasks that did not finish. */
static const char *sweep_sentences(Writing *job, const StageOverview *stage, Witnesses tasks)
{
    Arena *arena = job->call->arena;
    NameVector phrases = {0};
    for (size_t axis = 0; !stage->part_of && axis < stage->done.axes.count; axis++) {
        const char *name = stage->done.axes.items[axis];
        const bool told = inherits_axis(job->telling.overview, stage, name) ||
                          names_find(NAMES_OF(job->telling.listed_axes), name) != NOT_FOUND;
        const char *phrase = told ? NULL : axis_phrase(job, stage, tasks, axis);
        if (phrase)
            PUSH(arena, &phrases, phrase);
    }
    Buffer text = {0};
    if (phrases.count)
        buffer_format(&text, " This was done for %s.",
                      phrase_list(arena, NAMES_OF(phrases), "and", SIZE_MAX));
    if (stage->errors.count)
        buffer_format(&text, " Of %zu runs, %zu failed.", stage->task_count, stage->errors.count);
    return buffer_finish(&text, arena);
}

static bool describe(Writing *job, size_t at, Error *err)
{
    const StageOverview *stage = &job->telling.overview->stages[at];
    const char *text = stage->type->spec.methods;
    Witnesses tasks = {0};
    if (text && *text && !call_witnesses(job->call, stage, &tasks, err))
        return false;
    if (!tasks.count || !*(job->sentences[at] = prose_tell(&job->telling, stage, tasks)))
        return true;
    job->sweeps[at] = sweep_sentences(job, stage, tasks);
    PUSH(job->call->arena, &job->telling.told, at);
    return true;
}

/* Depth first, so that each line of work is told to its end. A stage comes before those that are its parts.
 */
static bool visit(Writing *job, size_t at, Error *err)
{
    const Overview *overview = job->telling.overview;
    const StageOverview *stage = &overview->stages[at];
    if (job->lines[at])
        return true;
    job->lines[at] = job->line;
    for (int parts = 0; parts < 2; parts++) {
        for (size_t i = 0; i < stage->inputs.count; i++) {
            const size_t input = stage_called(overview, stage->inputs.items[i]);
            if ((overview->stages[input].part_of != NULL) == parts && !visit(job, input, err))
                return false;
        }
        if (!parts && !describe(job, at, err))
            return false;
    }
    return true;
}

/* Whether anything that is described takes it. */
static bool is_taken(const Overview *overview, const StageOverview *stage)
{
    for (const StageOverview *later = stage + 1; later < overview->stages + overview->stage_count; later++)
        if (takes(later, stage) && !text_equal(later->type->spec.methods, ""))
            return true;
    return false;
}

static bool starts_paragraph(const Writing *job, size_t at, size_t before, size_t length)
{
    const StageOverview *stage = &job->telling.overview->stages[at];
    if (stage->part_of || stage->type->expand || job->telling.overview->stages[before].part_of)
        return !stage->part_of;
    return length > (job->lines[at] == job->lines[before] ? LONG_PARAGRAPH : SHORT_PARAGRAPH);
}

static void compose(const Writing *job, NameVector *paragraphs)
{
    Arena *arena = job->call->arena;
    const Telling *telling = &job->telling;
    const StageOverview *stages = telling->overview->stages;
    Buffer text = {0};
    for (size_t i = 0; i < telling->told.count; i++) {
        const size_t at = telling->told.items[i];
        if (i && starts_paragraph(job, at, telling->told.items[i - 1], text.size))
            PUSH(arena, paragraphs, buffer_finish(&text, arena));
        buffer_format(&text, "%s%s", text.size ? " " : "", job->sentences[at]);
        if (telling->named[at]) {
            buffer_truncate(&text, text.size - strlen("."));
            buffer_format(&text, " (hereafter ‘%s’).", stages[at].name);
        }
        buffer_text(&text, job->sweeps[at]);
    }
    if (text.size)
        PUSH(arena, paragraphs, buffer_finish(&text, arena));
}

bool methods_write(const StageCall *call, const Overview *overview, const Entry *entries, Methods *out,
                   Error *err)
{
    Arena *arena = call->arena;
    const size_t count = overview->stage_count;
    Writing job = {.call = call,
                   .telling = {.arena = arena,
                               .overview = overview,
                               .cited = NEW(arena, bool, reference_count),
                               .named = NEW(arena, bool, count)},
                   .lines = NEW(arena, size_t, count),
                   .sentences = NEW(arena, const char *, count),
                   .sweeps = NEW(arena, const char *, count)};
    for (size_t i = 0; i < count; i++) {
        const StageOverview *stage = entries[i].stage;
        const bool ends_line = !text_equal(stage->type->spec.methods, "") && !is_taken(overview, stage);
        job.line = i + 1;
        if (!stage->part_of && (entries[i].section || ends_line) &&
            !visit(&job, (size_t)(stage - overview->stages), err))
            return false;
    }
    *out = (Methods){.data = origins_of(arena, &overview->sources)};
    compose(&job, &out->paragraphs);
    PUSH(arena, &out->paragraphs,
         text_format(arena, "The analysis was run with Varve %s, with the random seed %" PRIu64 ".",
                     program_version, overview->seed));
    Buffer bibtex = {0};
    for (size_t i = 0; i < reference_count; i++)
        if (job.telling.cited[i]) {
            PUSH(arena, &out->references, reference_text(arena, &references[i]));
            reference_write_bibtex(&bibtex, arena, &references[i]);
        }
    out->bibtex = buffer_finish(&bibtex, arena);
    return true;
}

static void add_list(Buffer *text, const char *heading, NameVector entries)
{
    if (entries.count)
        buffer_format(text, "\n%s\n", heading);
    for (size_t i = 0; i < entries.count; i++)
        buffer_format(text, "\n%s\n", entries.items[i]);
}

const char *methods_text(Arena *arena, const Methods *methods)
{
    Buffer text = {0};
    buffer_text(&text, "Methods\n");
    for (size_t i = 0; i < methods->paragraphs.count; i++)
        buffer_format(&text, "\n%s\n", methods->paragraphs.items[i]);
    add_list(&text, "Data", methods->data.known);
    add_list(&text, "References", methods->references);
    return buffer_finish(&text, arena);
}
