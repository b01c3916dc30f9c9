/* The verdicts of checks. Failures and warnings stand open, and the rest are folded beneath them. */
#include "stages/data/columns.h"
#include "stages/report/page/sections.h"

enum { MOST_GRAVE = 30, MOST_FOLDED = 60, MOST_CHECKS_NAMED = 12 };

static Status status_at(const Table *table, size_t row)
{
    static const char *const words[STATUS_COUNT] = {"fail", "warn", "pass", "skipped"};
    const Column *column = table_find(table, "status");
    Status status = STATUS_FAIL;
    while (status < STATUS_SKIPPED && !(column && cell_equals(column, row, words[status])))
        status++;
    return status;
}

bool verdicts_are_grave(const Products *products)
{
    const Product *product = products_find(products, PRODUCT_TABLE, VERDICT_TABLE);
    for (size_t row = 0; product && row < product->table.rows; row++)
        if (status_at(&product->table, row) < STATUS_PASS)
            return true;
    return false;
}

static void write_rows(Buffer *out, Arena *arena, const StageOverview *stage, const Table *all, RowList rows,
                       size_t most)
{
    const Table shown = table_take(arena, all, (Rows){rows.items, rows.count < most ? rows.count : most});
    const Table filled = without_blank_columns(arena, &shown);
    html_table(out, arena, &filled, "status");
    if (shown.rows < rows.count)
        html(out,
             "<p class=quiet><b>Cut to %zu of %zu rows.</b> In full: <code "
             "class=file>%s/verdict.csv</code></p>\n",
             shown.rows, rows.count, stage->name);
}

static void write_folded(Buffer *out, Arena *arena, const StageOverview *stage, const Table *all,
                         RowList rows, Status status)
{
    if (!rows.count)
        return;
    const Column *column = table_find(all, "check");
    NameVector checks = {0};
    for (size_t i = 0; column && i < rows.count; i++) {
        const char *check = cell_text(arena, column, rows.items[i]);
        if (check && names_find(NAMES_OF(checks), check) == NOT_FOUND)
            PUSH(arena, &checks, check);
    }
    const bool passed = status == STATUS_PASS;
    html(out, "<details><summary><span class=badge data-status=%s>%zu %s</span> %s</summary>\n",
         passed ? "pass" : "skipped", rows.count, passed ? "passed" : "skipped",
         checks.count ? names_join(arena, NAMES_OF(checks), MOST_CHECKS_NAMED) : "");
    write_rows(out, arena, stage, all, rows, MOST_FOLDED);
    html(out, "</details>\n");
}

void verdicts_add(Page *page, Arena *scratch, const StageOverview *stage, const Products *products)
{
    const Product *product = products_find(products, PRODUCT_TABLE, VERDICT_TABLE);
    if (!product || !product->table.rows)
        return;
    const Table *all = &product->table;
    RowList rows[STATUS_COUNT] = {0}, grave = {0};
    for (size_t row = 0; row < all->rows; row++) {
        const Status status = status_at(all, row);
        PUSH(scratch, &rows[status], (uint32_t)row);
        page->statuses[status]++;
    }
    for (Status status = STATUS_FAIL; status < STATUS_PASS; status++)
        for (size_t i = 0; i < rows[status].count; i++)
            PUSH(scratch, &grave, rows[status].items[i]);
    Buffer *out = stage->type->expand ? &page->leading : grave.count ? &page->verdicts : &page->untroubled;
    const char *type = stage->type->spec.name;
    html(out, "<div class=verdicts><h3>%s <small>%s</small></h3>\n", stage->name,
         text_equal(type, stage->name) ? "" : type);
    if (grave.count)
        write_rows(out, scratch, stage, all, grave, MOST_GRAVE);
    for (Status status = STATUS_PASS; status < STATUS_COUNT; status++)
        write_folded(out, scratch, stage, all, rows[status], status);
    html(out, "</div>\n");
}
