/* What someone else needs to get the same results: the methods, the graph of stages, the sources and the
 * recipe. */
#include "engine/base/identity.h"
#include "engine/stage/graph.h"
#include "stages/report/page/sections.h"

#include <inttypes.h>

enum { MOST_SOURCES = 200, MOST_NAMED = 8 };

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

static void write_list(Buffer *out, const char *heading, NameVector entries)
{
    if (entries.count)
        html(out, "<h3>%s</h3>\n", heading);
    for (size_t i = 0; i < entries.count; i++)
        html(out, "<p class=reference>%s</p>\n", entries.items[i]);
}

void methods_section_write(Buffer *out, Arena *arena, const Methods *methods)
{
    if (!methods->paragraphs.count)
        return;
    html(out, "<div class=prose>\n");
    for (size_t i = 0; i < methods->paragraphs.count; i++)
        html(out, "<p>%s</p>\n", methods->paragraphs.items[i]);
    html(out, "</div>\n");
    write_list(out, "Data", methods->data.known);
    write_list(out, "References", methods->references);
    html(out, "<p class=quiet>This text is also in <code>methods.txt</code>");
    if (methods->references.count)
        html(out, ", and its references in <code>references.bib</code>");
    if (methods->data.unknown.count)
        html(out,
             ". It does not say where these files came from, because the recipe gives them no "
             "<code>credit</code> or <code>url</code>: %s",
             names_join(arena, NAMES_OF(methods->data.unknown), MOST_NAMED));
    html(out, ".</p>\n");
}

/* A stage stands for its parts, and takes their inputs already. */
static Graph without_parts(Arena *arena, const Overview *overview)
{
    const Graph all = graph_of_overview(arena, overview);
    VECTOR(GraphNode) nodes = {0};
    NameVector kept = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (overview->stages[i].part_of)
            continue;
        GraphNode node = all.items[i];
        NameVector inputs = {0};
        for (size_t k = 0; k < node.inputs.count; k++)
            if (names_find(NAMES_OF(kept), node.inputs.items[k]) != NOT_FOUND)
                PUSH(arena, &inputs, node.inputs.items[k]);
        node.inputs = NAMES_OF(inputs);
        PUSH(arena, &nodes, node);
        PUSH(arena, &kept, node.name);
    }
    return (Graph){nodes.items, nodes.count};
}

void graph_write(Buffer *out, Arena *arena, const Overview *overview)
{
    if (overview->stage_count)
        buffer_format(out, "<div class=\"scroll graph\">%s</div>\n",
                      graph_svg(arena, without_parts(arena, overview)));
}

void provenance_write(Buffer *out, Arena *arena, const Overview *overview)
{
    html(out, "<p>Made by Varve %s (build <code>%s</code>) with seed %s.</p>\n", program_version,
         text_slice(arena, program_identity, 12), text_format(arena, "%" PRIu64, overview->seed));
    write_sources(out, arena, &overview->sources);
    html(out, "<h3>Recipe</h3>\n<pre>%s</pre>\n", overview->recipe);
}
