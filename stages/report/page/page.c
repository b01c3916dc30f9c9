/* The order of the page, and its head. */
#include "stages/report/page/sections.h"

#include <string.h>

/* Whether the stage is part of another, which has spoken for all of its tasks. */
static bool is_spoken_for(const Overview *overview, const StageOverview *stage)
{
    for (size_t i = 0; stage->part_of && i < overview->stage_count; i++)
        if (text_equal(overview->stages[i].name, stage->part_of))
            return overview->stages[i].done.count == overview->stages[i].task_count;
    return false;
}

bool page_wants_results(const Entry *entry, const Products *products)
{
    return !entry->hidden && (entry->section || !entry->stage->part_of || verdicts_are_grave(products));
}

void page_add_stage(Page *page, Arena *scratch, const Entry *entry, const Products *products,
                    Exhibits exhibits)
{
    if (!is_spoken_for(page->overview, entry->stage))
        verdicts_add(page, scratch, entry->stage, products);
    if (page_wants_results(entry, products))
        results_add(page, scratch, entry, products, exhibits);
    else if (entry->hidden && !entry->stage->part_of)
        PUSH(page->arena, &page->hidden, entry->stage->name);
}

/* What the reader should know before anything else, as badges that lead to the details. */
static void write_tally(Buffer *out, const Page *page)
{
    const Overview *overview = page->overview;
    size_t failed = 0, warnings = 0;
    for (size_t i = 0; i < overview->stage_count; i++) {
        failed += overview->stages[i].errors.count;
        warnings += remarks_count_warnings(page->arena, &overview->stages[i]);
    }
    const struct {
        size_t count;
        const char *status, *section, *noun, *rest;
    } badges[] = {
        {failed, "fail", "failures", "task", " failed"},
        {page->statuses[STATUS_FAIL], "fail", "verdicts", "check", " failed"},
        {expectations_count(&overview->expectations, "failed"), "fail", "expectations", "expectation",
         " not met"},
        {page->statuses[STATUS_WARN], "warn", "verdicts", "check", " warned"},
        {warnings, "warn", "notes", "warning", ""},
        {expectations_count(&overview->expectations, "known"), "warn", "expectations", "known difference",
         ""},
        {page->statuses[STATUS_PASS], "pass", "verdicts", "check", " passed"},
        {expectations_count(&overview->expectations, "held"), "pass", "expectations", "expectation", " held"},
    };
    html(out, "<p class=tally>");
    for (size_t i = 0; i < COUNT_OF(badges); i++)
        if (badges[i].count)
            html(out, "<a class=badge data-status=%s href=#%s>%zu %s%s%s</a>", badges[i].status,
                 badges[i].section, badges[i].count, badges[i].noun, plural(badges[i].count), badges[i].rest);
    html(out, "</p>\n");
}

static void write_head(Buffer *out, const Page *page)
{
    const Overview *overview = page->overview;
    html(out,
         "<!DOCTYPE html>\n<html lang=en-GB>\n<meta charset=utf-8>\n"
         "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
         "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; style-src "
         "'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>%s</title>\n",
         overview->title);
    buffer_format(out, "<style>\n%s</style>\n", html_style);
    html(out, "<header><h1>%s</h1>\n", overview->title);
    /* A blank line parts paragraphs. */
    for (const char *rest = overview->description; rest && *(rest += strspn(rest, "\n"));) {
        const char *end = strstr(rest, "\n\n");
        const size_t length = end ? (size_t)(end - rest) : strlen(rest);
        html(out, "<p class=lead>%s</p>\n", text_slice(page->arena, rest, length));
        rest += length;
    }
    write_tally(out, page);
}

static void write_results(Buffer *out, Page *page)
{
    if (page->shown.count >= 4) {
        html(out, "<nav>");
        for (size_t i = 0; i < page->shown.count; i++) {
            const Entry *entry = &page->shown.items[i];
            html(out, "<a href=\"#stage-%s\">%s</a>", entry->stage->name,
                 entry->section && entry->section->title ? entry->section->title : entry->stage->name);
        }
        html(out, "</nav>\n");
    }
    buffer_append(out, page->results.data, page->results.size);
    buffer_free(&page->results);
    if (page->hidden.count)
        html(out,
             "<p class=quiet>The recipe leaves out the results of %s. Their tables are in their "
             "folders.</p>\n",
             names_join(page->arena, NAMES_OF(page->hidden), SIZE_MAX));
}

const char *page_finish(Page *page)
{
    Buffer failures = {0}, expectations = {0}, results = {0}, notes = {0}, methods = {0}, graph = {0},
           provenance = {0}, out = {0};
    failures_write(&failures, page->arena, page->overview);
    expectations_write(&expectations, page->arena, &page->overview->expectations);
    write_results(&results, page);
    buffer_append(&page->leading, page->verdicts.data, page->verdicts.size);
    buffer_free(&page->verdicts);
    buffer_append(&page->leading, page->untroubled.data, page->untroubled.size);
    buffer_free(&page->untroubled);
    notes_write(&notes, page->arena, page->overview);
    methods_section_write(&methods, page->arena, &page->methods);
    graph_write(&graph, page->arena, page->overview);
    provenance_write(&provenance, page->arena, page->overview);
    const struct {
        const char *id, *title;
        Buffer *body;
    } sections[] = {
        {"failures", "Failures", &failures},
        {"verdicts", "Verdicts", &page->leading},
        {"expectations", "Expected figures and ours", &expectations},
        {"results", "Results", &results},
        {"notes", "What was dropped or assumed", &notes},
        {"methods", "Methods", &methods},
        {"graph", "Stages", &graph},
        {"provenance", "Provenance", &provenance},
    };
    write_head(&out, page);
    html(&out, "<nav>");
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i].body->size)
            html(&out, "<a href=#%s>%s</a>", sections[i].id, sections[i].title);
    html(&out, "</nav></header>\n<main>\n");
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (sections[i].body->size)
            html(&out, "<h2 id=%s>%s</h2>\n", sections[i].id, sections[i].title);
        buffer_append(&out, sections[i].body->data, sections[i].body->size);
        buffer_free(sections[i].body);
    }
    buffer_format(&out, "</main>\n<script>\n%s</script>\n</html>\n", html_script);
    return buffer_finish(&out, page->arena);
}
