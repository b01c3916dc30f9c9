/* Binds a figure's layers to their tables. */
#include "stages/figures/plot.h"

enum { MOST_OVERLAID = 8 };

void plot_remark(Plot *plot, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *remark = text_vformat(plot->arena, format, args);
    va_end(args);
    if (names_find(NAMES_OF(plot->remarks), remark) == NOT_FOUND)
        PUSH(plot->arena, &plot->remarks, remark);
}

bool plot_has(const Plot *plot, Mark mark)
{
    for (size_t i = 0; i < plot->traces.count; i++)
        if (plot->traces.items[i].mark == mark)
            return true;
    return false;
}

bool is_plottable(double value)
{
    return fabs(value) < 1e150;
}

static bool is_absent(const Column *column, size_t row, bool logarithmic)
{
    if (!column || column->texts)
        return column && !column->texts[row];
    return !is_plottable(column->numbers[row]) || (logarithmic && column->numbers[row] < 1e-150);
}

bool row_is_drawable(const Plot *plot, const Trace *trace, size_t row)
{
    const bool logarithmic[] = {plot->figure->log_x, plot->figure->log_y};
    return !is_absent(trace->at[X], row, logarithmic[X]) && !is_absent(trace->at[Y], row, logarithmic[Y]) &&
           !is_absent(trace->low, row, logarithmic[trace->along]) &&
           !is_absent(trace->high, row, logarithmic[trace->along]);
}

const Column *classes_of(Arena *arena, const Column *column, size_t rows)
{
    if (!column || column->texts)
        return column;
    const Column classes = column_as_text(arena, *column, rows);
    return COPY(arena, Column, &classes, 1);
}

/* How the axes of a sweep are shown: those before `split` as panels, and the rest as colours or rows. */
typedef struct {
    Names axes;
    size_t split;
} Sweep;

const Column *task_column(Arena *arena, const Table *table, Names axes, size_t first, size_t end,
                          bool with_names)
{
    const char **texts = NEW_UNSET(arena, const char *, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        bool same = row > 0;
        for (size_t axis = first; same && axis < end; axis++)
            same =
                text_equal(table->columns.items[axis].texts[row], table->columns.items[axis].texts[row - 1]);
        if (same) {
            texts[row] = texts[row - 1];
            continue;
        }
        Buffer text = {0};
        for (size_t axis = first; axis < end; axis++)
            buffer_format(&text, "%s%s%s%s", axis > first ? ", " : "", with_names ? axes.items[axis] : "",
                          with_names ? ": " : "", table->columns.items[axis].texts[row]);
        texts[row] = buffer_finish(&text, arena);
    }
    return COPY(arena, Column, (&(Column){.name = "", .texts = texts}), 1);
}

static const Table *layer_table(const Layer *layer, const Products *tables)
{
    const Product *product = products_find(tables, PRODUCT_TABLE, layer->table);
    return product ? &product->table : NULL;
}

/* Whether the axes from `first` on can each be given a colour. */
static bool can_overlay(const Plot *plot, const Products *tables, Names axes, size_t first)
{
    Levels tasks = {0};
    for (size_t i = 0; i < plot->figure->layer_count; i++) {
        const Layer *layer = &plot->figure->layers[i];
        const Table *table = layer_table(layer, tables);
        if (!table)
            continue;
        if (layer->colour || layer->key)
            return false;
        const char *const *labels = task_column(plot->arena, table, axes, first, axes.count, false)->texts;
        for (size_t row = 0; row < table->rows; row++)
            if (row == 0 || labels[row] != labels[row - 1])
                levels_add(plot->arena, &tasks, labels[row]);
    }
    return tasks.names.count <= MOST_OVERLAID;
}

static Sweep plan_sweep(Plot *plot, const Products *tables, Names axes)
{
    Sweep sweep = {axes, plot->figure->sweep == SWEEP_AS_ROWS ? 0 : axes.count};
    while (plot->figure->sweep == SWEEP_OVERLAY && sweep.split > 0 &&
           can_overlay(plot, tables, axes, sweep.split - 1))
        sweep.split--;
    if (sweep.split < axes.count) {
        plot->overlaid = plot->figure->sweep == SWEEP_OVERLAY;
        const Names shown = {axes.items + sweep.split, axes.count - sweep.split};
        const char **title = plot->figure->sweep == SWEEP_AS_ROWS ? &plot->title[Y] : &plot->shades.title;
        *title = names_join(plot->arena, shown, shown.count);
    }
    return sweep;
}

/* Sets the direction of the trace's lengths, and says whether it has the columns that its mark needs. */
static bool orient(Trace *trace)
{
    const Column *x = trace->at[X], *y = trace->at[Y];
    if ((trace->low && trace->low->texts) || (trace->high && trace->high->texts))
        return false;
    switch (trace->mark) {
    case MARK_BAND:
    case MARK_BOXES:
    case MARK_INTERVAL:
        trace->along = x ? Y : X;
        trace->at[trace->along] = NULL;
        return (x || y) && trace->low && trace->high;
    case MARK_BARS:
        trace->along = y && y->texts ? X : Y;
        return x && y && trace->at[trace->along]->numbers;
    case MARK_SILHOUETTE:
        return x && y && x->numbers;
    case MARK_RULE:
        trace->at[Y] = x ? NULL : y;
        return x || y;
    case MARK_TEXT:
        return x && y && trace->label;
    case MARK_TREE:
    case MARK_MAP:
        return false;
    default:
        trace->along = Y;
        return x && y;
    }
}

static bool has_values(const Plot *plot, const Trace *trace)
{
    for (size_t row = 0; row < trace->rows; row++)
        if (row_is_drawable(plot, trace, row))
            return true;
    return false;
}

/* Leaves the trace without whiskers unless the table has all five numbers. */
static void bind_boxes(Arena *arena, Trace *trace, const Table *table)
{
    for (Dimension dimension = X; dimension < DIMENSIONS; dimension++)
        trace->at[dimension] = classes_of(arena, trace->at[dimension], table->rows);
    for (size_t i = 0; i < COUNT_OF(trace->quartiles); i++) {
        trace->quartiles[i] = table_find(table, WORDS("q1", "median", "q3")[i]);
        if (!trace->quartiles[i] || trace->quartiles[i]->texts)
            return;
    }
    trace->low = table_find(table, "whisker_low");
    trace->high = table_find(table, "whisker_high");
}

static void bind_layer(Plot *plot, const Layer *layer, const Table *table, Sweep sweep)
{
    Arena *arena = plot->arena;
    const bool spans = layer->mark == MARK_BAND || layer->mark == MARK_INTERVAL;
    Trace trace = {
        .mark = layer->mark,
        .rows = table->rows,
        .at = {table_find(table, layer->x), table_find(table, layer->y)},
        .low = spans ? table_find(table, layer->low) : NULL,
        .high = spans || layer->mark == MARK_SILHOUETTE ? table_find(table, layer->high) : NULL,
        .colour = table_find(table, layer->colour),
        .label = table_find(table, layer->label),
        .group = table_find(table, layer->group),
        .facet = classes_of(arena, table_find(table, plot->figure->facet), table->rows),
        .task = task_column(arena, table, sweep.axes, 0, sweep.split, true),
        .key = layer->key,
    };
    if (layer->mark == MARK_BOXES)
        bind_boxes(arena, &trace, table);
    const bool as_rows = plot->figure->sweep == SWEEP_AS_ROWS;
    if (as_rows ? !trace.at[Y] && layer->mark != MARK_RULE : sweep.split < sweep.axes.count)
        *(as_rows ? &trace.at[Y] : &trace.colour) =
            task_column(arena, table, sweep.axes, sweep.split, sweep.axes.count, false);
    if (!orient(&trace))
        plot_remark(plot, "The table '%s' lacks the columns that a part of this figure needs.", layer->table);
    else if (trace.mark == MARK_POINTS || has_values(plot, &trace)) /* missing points are counted later */
        PUSH(arena, &plot->traces, trace);
}

/* A length cannot be measured along an axis on which another layer puts names. */
static void drop_misfits(Plot *plot)
{
    bool named[DIMENSIONS] = {0};
    for (size_t i = 0; i < plot->traces.count; i++)
        for (Dimension dimension = X; dimension < DIMENSIONS; dimension++)
            named[dimension] |=
                plot->traces.items[i].at[dimension] && plot->traces.items[i].at[dimension]->texts;
    size_t kept = 0;
    for (size_t i = 0; i < plot->traces.count; i++) {
        const Trace trace = plot->traces.items[i];
        if (named[trace.along] && (trace.low || trace.mark == MARK_BARS || trace.mark == MARK_SILHOUETTE))
            plot_remark(plot,
                        "A part of this figure is left out: it needs numbers where the axis has names.");
        else
            plot->traces.items[kept++] = trace;
    }
    plot->traces.count = kept;
}

bool plot_bind(Plot *plot, const Products *tables, Names axes)
{
    const Figure *figure = plot->figure;
    plot->title[X] = figure->x_label;
    plot->title[Y] = figure->y_label;
    plot->shades.title = figure->colour_label;
    const Sweep sweep = plan_sweep(plot, tables, axes);
    for (const Layer *layer = figure->layers; layer < figure->layers + figure->layer_count; layer++) {
        const Table *table = layer_table(layer, tables);
        if (table)
            bind_layer(plot, layer, table, sweep);
    }
    drop_misfits(plot);
    panels_deal(plot);
    return plot->panels.count > 0;
}
