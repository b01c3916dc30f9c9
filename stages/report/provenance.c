/* What someone else needs to get the same results. */
#include "engine/base/identity.h"
#include "stages/report/sections.h"

#include <inttypes.h>

enum { MOST_SOURCES = 200 };

static void write_sources(Buffer *out, Arena *arena, const Table *sources)
{
    const Column *stages = table_find(sources, "stage"), *files = table_find(sources, "file"),
                 *hashes = table_find(sources, "sha256");
    if (!sources->rows || !stages || !files || !hashes)
        return;
    html(out, "<h3>Sources</h3>\n<div class=scroll><table><thead><tr><th>stage<th>file and SHA-256<tbody>\n");
    for (size_t row = 0; row < sources->rows && row < MOST_SOURCES; row++)
        html(out, "<tr><td>%s<td>%s<br><code>%s</code>\n", cell_text(arena, stages, row),
             cell_text(arena, files, row), cell_text(arena, hashes, row));
    html(out, "</table></div>\n");
    if (sources->rows > MOST_SOURCES)
        html(out, "<p class=quiet>The first %zu of %zu files. All are in <code>manifest.json</code>.</p>\n",
             (size_t)MOST_SOURCES, sources->rows);
}

static void write_stages(Buffer *out, Arena *arena, const Overview *overview)
{
    Table table = {.rows = overview->stage_count};
    const char **names = table_add_texts(arena, &table, "stage"),
               **types = table_add_texts(arena, &table, "uses");
    const char **inputs = table_add_texts(arena, &table, "inputs"),
               **axes = table_add_texts(arena, &table, "varies over");
    double *tasks = table_add_numbers(arena, &table, "tasks");
    for (size_t i = 0; i < table.rows; i++) {
        const StageOverview *stage = &overview->stages[i];
        names[i] = stage->name;
        types[i] = stage->type->spec.name;
        inputs[i] = names_join(arena, stage->inputs, stage->inputs.count);
        axes[i] = names_join(arena, stage->done.axes, stage->done.axes.count);
        tasks[i] = (double)stage->task_count;
    }
    html(out, "<h3>Stages</h3>\n");
    html_table(out, arena, &table, NULL);
}

void provenance_write(Buffer *out, Arena *arena, const Overview *overview)
{
    html(out, "<p>Made by Varve %s (build <code>%s</code>) with seed %s.</p>\n", program_version,
         text_slice(arena, program_identity, 12), text_format(arena, "%" PRIu64, overview->seed));
    write_sources(out, arena, &overview->sources);
    if (overview->stage_count)
        write_stages(out, arena, overview);
    html(out, "<h3>Recipe</h3>\n<pre>%s</pre>\n", overview->recipe);
}
