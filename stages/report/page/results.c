/* What each stage found: its figures and headline tables. */
#include "stages/data/columns.h"
#include "stages/figures/svg.h"
#include "stages/figures/words.h"
#include "stages/report/page/sections.h"

#include <string.h>

/* A table is shown whole if it is short, or has only a few rows for each task, so that a sweep can be sorted.
 * Of any other, a glimpse is enough. */
enum { SHORT_TABLE = 40, FEW_FOR_A_TASK = 10, GLIMPSE = 20, MOST_ROWS = 1000, MOST_COLUMNS = 24 };

/* Help is written in Markdown, of which it uses only `code`. A sentence after the first is left out if most
 * of its code names no column of the table. */
static void write_help(Buffer *out, Arena *arena, const char *help, const Table *table)
{
    for (const char *rest = help; rest && *rest;) {
        const char *stop = strstr(rest, ". ");
        const char *sentence = stop ? text_slice(arena, rest, (size_t)(stop + 2 - rest)) : rest;
        const size_t start = out->size;
        long balance = 0;
        bool in_code = false;
        for (const char *at = sentence, *end; *at; at = *end ? end + 1 : end, in_code = !in_code) {
            end = strchrnul(at, '`');
            const char *part = text_slice(arena, at, (size_t)(end - at));
            if (in_code) {
                html(out, "<code>%s</code>", part);
                balance += table_find(table, part) ? 1 : -1;
            } else {
                html(out, "%s", part);
            }
        }
        if (balance < 0 && rest != help)
            buffer_truncate(out, start);
        rest += strlen(sentence);
    }
}

static size_t clamp(size_t value, size_t least, size_t most)
{
    return value < least ? least : value > most ? most : value;
}

static bool starts_task(const Table *table, size_t axes, size_t row)
{
    for (size_t axis = 0; row > 0 && axis < axes; axis++)
        if (!text_equal(table->columns.items[axis].texts[row], table->columns.items[axis].texts[row - 1]))
            return true;
    return row == 0;
}

/* Up to `each` rows of every task, until there are `most`. */
static Rows leading_rows(Arena *arena, const Table *table, size_t axes, size_t each, size_t most)
{
    RowList rows = {0};
    for (size_t row = 0, place = 0; row < table->rows && rows.count < most; row++) {
        place = starts_task(table, axes, row) ? 0 : place + 1;
        if (place < each)
            PUSH(arena, &rows, (uint32_t)row);
    }
    return ROWS_OF(rows);
}

static void write_table(Buffer *out, Arena *arena, const StageOverview *stage, const TableSpec *spec,
                        const Table *all, bool is_drawn)
{
    const size_t tasks = clamp(stage->done.count, 1, SIZE_MAX),
                 most = all->rows <= FEW_FOR_A_TASK * tasks ? MOST_ROWS : SHORT_TABLE;
    if (is_drawn && spec->use == TABLE_DETAIL && all->rows > GLIMPSE) {
        /* It was the figure that `show` asked for, and so many rows would only repeat it. */
        html(out, "<p class=quiet>The numbers drawn are in <code class=file>%s/%s.csv</code></p>\n",
             stage->name, spec->name);
        return;
    }
    const size_t each = all->rows <= most ? most : clamp(GLIMPSE / tasks, 1, GLIMPSE);
    const Table filled = without_blank_columns(arena, all);
    Table shown = filled;
    shown.columns.count = clamp(filled.columns.count, 0, MOST_COLUMNS);
    shown = table_take(arena, &shown, leading_rows(arena, all, stage->done.axes.count, each, most));
    html(out, "<h4>%s</h4>\n", name_as_title(arena, spec->name));
    html_table(out, arena, &shown, NULL);
    html(out, "<p class=quiet>");
    if (shown.rows < all->rows)
        html(out, "<b>Cut to %zu of %zu rows</b>", shown.rows, all->rows);
    if (shown.rows < all->rows && tasks > 1)
        html(out, ": the first %zu from each of %s%zu tasks", each, tasks > most ? "the first " : "",
             clamp(tasks, 0, most));
    html(out, "%s", shown.rows < all->rows ? ". " : "");
    if (shown.columns.count < filled.columns.count)
        html(out, "<b>Cut to %zu of %zu columns.</b> ", shown.columns.count, filled.columns.count);
    write_help(out, arena, spec->help, &filled);
    html(out, " In full: <code class=file>%s/%s.csv</code></p>\n", stage->name, spec->name);
}

static void write_figure(Buffer *out, Page *page, Arena *scratch, const StageOverview *stage,
                         const Exhibit *exhibit)
{
    const Figure *figure = &exhibit->figure;
    const char *title = figure->title ? figure->title : figure->name;
    if (!exhibit->canvas.shapes.count) {
        html(out, "<p class=quiet>“%s” is not drawn: it has no values to show.</p>\n", title);
        return;
    }
    Buffer svg = {0};
    svg_write(&exhibit->canvas, title, &svg);
    const char *variant = exhibit->variant ? text_format(scratch, "-%zu", exhibit->variant + 1) : "";
    const PageFigure file = {text_format(page->arena, "figures/%s-%s%s", stage->name, figure->name, variant),
                             buffer_finish(&svg, page->arena), canvas_copy(page->arena, &exhibit->canvas)};
    PUSH(page->arena, &page->figures, file);
    html(out, "<figure>");
    buffer_text(out, file.svg);
    html(out, "<figcaption><b>Figure %zu. %s%s</b> %s", page->figures.count, title,
         *title && strchr(".?!", title[strlen(title) - 1]) ? "" : ".", figure->caption);
    if (page->endings)
        html(out, " <code class=file>%s.%s</code>", file.path, page->endings);
    html(out, "</figcaption></figure>\n");
}

static void write_heading(Buffer *out, Arena *arena, const Entry *entry)
{
    const StageOverview *stage = entry->stage;
    const char *title = entry->section ? entry->section->title : NULL;
    html(out, "<section id=\"stage-%s\"><h3>%s <small>%s", stage->name, title ? title : stage->name,
         title ? stage->name : stage->type->spec.name);
    if (stage->done.axes.count)
        html(out, ", by %s", names_join(arena, stage->done.axes, stage->done.axes.count));
    html(out, "</small></h3>\n");
    if (entry->section && entry->section->caption)
        html(out, "<p>%s</p>\n", entry->section->caption);
    if (stage->done.count < stage->task_count)
        html(out,
             "<ul class=remarks><li class=error>These results are from %zu of %zu tasks: see <a "
             "href=#failures>the failures</a>.</ul>\n",
             stage->done.count, stage->task_count);
    warning_write(out, arena, stage);
}

static bool has_figure(Exhibits exhibits, const char *name)
{
    for (size_t i = 0; i < exhibits.count; i++)
        if (exhibits.items[i].canvas.shapes.count && text_equal(exhibits.items[i].figure.name, name))
            return true;
    return false;
}

void results_add(Page *page, Arena *scratch, const Entry *entry, const Products *products, Exhibits exhibits)
{
    const StageOverview *stage = entry->stage;
    Buffer body = {0};
    for (size_t i = 0; i < exhibits.count; i++) {
        const size_t undrawn = exhibits.items[i].undrawn;
        write_figure(&body, page, scratch, stage, &exhibits.items[i]);
        if (undrawn)
            html(
                &body,
                "<p class=quiet>That figure is not drawn for %zu more task%s, whose axes differ again.</p>\n",
                undrawn, plural(undrawn));
    }
    const TableSpecs specs = stage_type_tables(scratch, stage->type);
    for (size_t i = 0; i < specs.count; i++) {
        const TableSpec *spec = specs.items[i];
        const Product *product = products_find(products, PRODUCT_TABLE, spec->name);
        if (spec->use <= TABLE_DETAIL && entry_shows(entry, spec->name, spec->use == TABLE_HEADLINE) &&
            product && product->table.rows && !text_equal(spec->name, VERDICT_TABLE))
            write_table(&body, scratch, stage, spec, &product->table, has_figure(exhibits, spec->name));
    }
    if (body.size || (entry->section && (entry->section->caption || entry->section->title))) {
        PUSH(page->arena, &page->shown, *entry);
        write_heading(&page->results, scratch, entry);
        buffer_append(&page->results, body.data, body.size);
        html(&page->results, "</section>\n");
    }
    buffer_free(&body);
}
