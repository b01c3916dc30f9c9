#include "stages/report/page/figure_files.h"

#include <string.h>

typedef struct {
    Sections sections;
    Names hide;
    Formats formats;
    UserLabels labels;
} Options;

static const Param params[] = {
    {PARAM_LIST(Options, sections), .item = ITEM(param_record, .record = &section_spec, .help = ""),
     .help = "The results to put first, in this order. Those of other stages follow."},
    {PARAM_LIST(Options, hide), .item = ITEM(param_stage_name, .help = ""),
     .help =
         "Stages whose figures and tables are left out. Their verdicts, failures and notes are still shown."},
    {PARAM_LIST(Options, formats), .item = ITEM(param_choice, .choices = format_names),
     .fallback = "[svg, pdf, png]",
     .help = "The files to write for each figure. The page itself needs none of them."},
    {PARAM_MAP(Options, labels), .item = ITEM(param_text, .help = ""),
     .help = "What figures call columns and layers, with their units: `{MTCO: MTCO (°C), age_1: Age (cal yr "
             "BP)}`. A name, in capitals or not, is replaced where it ends the title of an axis, a legend or "
             "a panel, and in the titles that Varve gives figures."},
    {0},
};

static bool check(const void *options, Error *err)
{
    const Options *opt = options;
    for (size_t i = 0; i < opt->sections.count; i++) {
        const char *stage = opt->sections.items[i]->stage;
        if (names_find(opt->hide, stage) != NOT_FOUND)
            return fail(err, "'%s' is under both 'sections' and 'hide'; remove one", stage);
        for (size_t k = 0; k < i; k++)
            if (text_equal(opt->sections.items[k]->stage, stage))
                return fail(err, "'%s' has two sections; remove one", stage);
    }
    return true;
}

/* Which figures there are depends on the data, so this cannot be known before the run. */
static void warn_of_unknown_names(const StageCall *call, Arena *arena, const Entry *entry,
                                  const Products *products)
{
    NameVector known = {0};
    for (size_t i = 0; i < products->count; i++) {
        const Product *product = &products->items[i];
        const TableSpec *table =
            product->type == PRODUCT_TABLE ? stage_type_table(entry->stage->type, product->name) : NULL;
        Figure figure;
        if (figure_read(arena, product, &figure))
            PUSH(arena, &known, figure.name);
        else if (table && table->use <= TABLE_DETAIL)
            PUSH(arena, &known, table->name);
    }
    for (size_t i = 0; entry->stage->done.count && i < entry->section->show.count; i++) {
        const char *name = entry->section->show.items[i];
        if (names_find(NAMES_OF(known), name) == NOT_FOUND)
            note_warning(call->notes, "'%s' has no figure or table '%s' to show; %s", entry->stage->name,
                         name, known.count ? names_hint(arena, NAMES_OF(known), name) : "it has none");
    }
}

static bool add_stage(const StageCall *call, Arena *scratch, Page *page, const Entry *entry, Error *err)
{
    const Options *opt = call->options;
    Products products = {0};
    Exhibits exhibits = {0};
    if (!stage_products(call, scratch, entry->stage->done, &products, err) ||
        (page_wants_results(entry, &products) &&
         !exhibits_gather(call, scratch, entry, &products, opt->labels, &exhibits, err)))
        return false;
    if (entry->section)
        warn_of_unknown_names(call, scratch, entry, &products);
    page_add_stage(page, scratch, entry, &products, exhibits);
    return true;
}

static void publish_text(const StageCall *call, const char *path, const char *text)
{
    if (*text)
        stage_publish(call, path, (Bytes){text, strlen(text)});
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    const Overview *overview = stage_overview(call);
    Page page = {
        .arena = call->arena, .overview = overview, .endings = formats_text(call->arena, opt->formats)};
    const Entry *entries = outline_make(call->arena, overview, opt->sections, opt->hide);
    /* Only one stage's tables are in memory at a time. */
    Arena *scratch = arena_create();
    bool ok = methods_write(call, overview, entries, &page.methods, err);
    for (size_t i = 0; ok && i < overview->stage_count; i++, arena_clear(scratch))
        ok = add_stage(call, scratch, &page, &entries[i], err);
    arena_destroy(scratch);
    const char *text = page_finish(&page);
    if (!ok)
        return false;
    publish_text(call, "report.html", text);
    publish_text(call, "methods.txt", methods_text(call->arena, &page.methods));
    publish_text(call, "references.bib", page.methods.bibtex);
    return figure_files_publish(call, &page, opt->formats, err);
}

const StageType report_stage = {
    .spec = {.name = "report",
             .summary = "Writes the whole run as one page, `report.html`, with its methods, references and "
                        "figures as files too.",
             .details =
                 "In order, the page gives any failures; the verdicts of checks; expected figures beside "
                 "ours; each stage's figures and main tables; what was dropped or assumed; the methods, with "
                 "references; the graph of stages; and the version, seed, sources and recipe. The report "
                 "takes no inputs: it runs after every other stage, even one that failed. [The "
                 "report](report.md) describes the files, how sweeps are shown, and the limits.",
             .methods = "",
             .params = params,
             .options_size = sizeof(Options),
             .check = check},
    .run = run,
    .gathers_all = true,
};
