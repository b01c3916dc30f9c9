#include "stages/report/page/condense.h"

#include "stages/data/columns.h"
#include "stages/numerics/sort.h"
#include "stages/numerics/summary.h"

enum { FEWEST_STEPS = 5, MOST_ROWS = 40, MOST_LINES = 8 };

typedef struct {
    size_t labels;
    bool numeric;
    enum { KEPT, ACROSS, SUMMARISED } use;
} AxisUse;

static AxisUse survey(Arena *arena, Column axis, size_t rows)
{
    return (AxisUse){.labels = rows_group(arena, &(Table){rows, {&axis, 1, 1}}).count,
                     .numeric = column_as_numbers(arena, axis, rows).numbers != NULL};
}

/* Of those that are still kept; NULL if there is none. */
static AxisUse *longest(AxisUse *axes, size_t count, bool numeric)
{
    AxisUse *found = NULL;
    for (AxisUse *axis = axes; axis < axes + count; axis++)
        if (axis->use == KEPT && (axis->numeric || !numeric) && (!found || axis->labels > found->labels))
            found = axis;
    return found;
}

static double combinations(const AxisUse *axes, size_t count)
{
    double product = 1;
    for (size_t i = 0; i < count; i++)
        product *= axes[i].use == KEPT ? (double)axes[i].labels : 1;
    return product;
}

static const AxisUse *choose_uses(Arena *arena, const Table *table, Names axes, Names draw_axes)
{
    AxisUse *uses = NEW(arena, AxisUse, axes.count);
    for (size_t i = 0; i < axes.count; i++) {
        uses[i] = survey(arena, table->columns.items[i], table->rows);
        if (uses[i].labels > 1 && names_find(draw_axes, axes.items[i]) != NOT_FOUND)
            uses[i].use = SUMMARISED;
    }
    AxisUse *across = longest(uses, axes.count, true), *next;
    const bool lines = across && across->labels >= FEWEST_STEPS;
    if (lines)
        across->use = ACROSS;
    while (combinations(uses, axes.count) > (lines ? MOST_LINES : MOST_ROWS) &&
           (next = longest(uses, axes.count, false)))
        next->use = SUMMARISED;
    return uses;
}

typedef struct {
    const Column *value, *low, *high; /* the last two are NULL if the range of the values is wanted */
} Measures;

/* A row for each combination of the keys. The new columns' names start with a space, as no axis's can. */
static Table summarise(Arena *arena, const Table *keys, Measures of)
{
    const RowGroups groups = rows_group(arena, keys);
    Table table = table_take(arena, keys, groups_first_rows(arena, groups));
    double *mean = table_add_numbers(arena, &table, " mean"), *low = table_add_numbers(arena, &table, " low"),
           *high = table_add_numbers(arena, &table, " high");
    for (size_t i = 0; i < groups.count; i++) {
        Moments moments = {0};
        for (size_t k = 0; k < groups.items[i].count; k++) {
            const size_t row = groups.items[i].items[k];
            const double value = of.value->numbers[row];
            if (isnan(value))
                continue;
            moments_add(&moments, value);
            low[i] = fmin(low[i], of.low ? of.low->numbers[row] : value);
            high[i] = fmax(high[i], of.high ? of.high->numbers[row] : value);
        }
        mean[i] = moments_mean(moments);
    }
    return table;
}

static const Layer *layer_of(const Figure *figure, Mark mark)
{
    for (size_t i = 0; i < figure->layer_count; i++)
        if (figure->layers[i].mark == mark)
            return &figure->layers[i];
    return NULL;
}

/* Lines join rows in their order. */
static Table in_order_across(Arena *arena, const Table *table)
{
    const uint32_t *order = sort_order(arena, table_find(table, " across")->numbers, table->rows);
    return table_take(arena, table, (Rows){order, table->rows});
}

static void redescribe(Arena *arena, Figure *figure, const char *table, const char *across, const char *over)
{
    const Layer rows[] = {{MARK_INTERVAL, table, .low = " low", .high = " high"},
                          {MARK_POINTS, table, .x = " mean"}};
    const Layer lines[] = {{MARK_BAND, table, .x = " across", .low = " low", .high = " high"},
                           {MARK_LINE, table, .x = " across", .y = " mean"}};
    figure->layers = COPY(arena, Layer, across ? lines : rows, COUNT_OF(rows));
    figure->layer_count = COUNT_OF(rows);
    if (over)
        figure->caption = text_format(arena, "Means over %s, with their range.", over);
    if (!across)
        return;
    figure->sweep = SWEEP_OVERLAY;
    figure->y_label = figure->x_label;
    figure->x_label = across;
    figure->free_y = figure->free_x;
    figure->free_x = false;
}

void sweep_condense(Arena *arena, Names draw_axes, Figure *figure, Products *tables, Names *axes)
{
    const Layer *points = layer_of(figure, MARK_POINTS), *interval = layer_of(figure, MARK_INTERVAL);
    const Product *product = points ? products_find(tables, PRODUCT_TABLE, points->table) : NULL;
    if (!product)
        return;
    const Table *all = &product->table;
    const AxisUse *uses = choose_uses(arena, all, *axes, draw_axes);
    Table keys = {.rows = all->rows};
    NameVector kept = {0};
    const char *over = NULL;
    size_t across = NOT_FOUND;
    for (size_t i = 0; i < axes->count; i++) {
        if (uses[i].use == KEPT) {
            table_add(arena, &keys, all->columns.items[i]);
            PUSH(arena, &kept, axes->items[i]);
        } else if (uses[i].use == ACROSS) {
            across = i;
        } else {
            over = text_format(arena, "%s%s%zu values of ‘%s’", over ? over : "", over ? " and " : "",
                               uses[i].labels, axes->items[i]);
        }
    }
    if (kept.count == axes->count)
        return;
    if (across != NOT_FOUND)
        table_add(
            arena, &keys,
            (Column){.name = " across",
                     .numbers = column_as_numbers(arena, all->columns.items[across], all->rows).numbers});
    if (table_find(all, figure->facet))
        table_add(arena, &keys, *table_find(all, figure->facet));
    const bool own = interval && !over;
    Table table =
        summarise(arena, &keys,
                  (Measures){table_find(all, points->x), own ? table_find(all, interval->low) : NULL,
                             own ? table_find(all, interval->high) : NULL});
    if (across != NOT_FOUND)
        table = in_order_across(arena, &table);
    redescribe(arena, figure, product->name, across == NOT_FOUND ? NULL : axes->items[across], over);
    const Product condensed = {PRODUCT_TABLE, product->name, .table = table};
    *tables = (Products){0};
    PUSH(arena, tables, condensed);
    *axes = NAMES_OF(kept);
}
