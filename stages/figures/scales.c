/* The range or the categories of each axis, and which panels share them. */
#include "stages/figures/plot.h"

#include "stages/numerics/sort.h"

static const size_t most_categories[DIMENSIONS] = {40, 60};

double scale_position(const Scale *scale, const Column *column, size_t row)
{
    if (column->texts) {
        const size_t level = levels_find(&scale->levels, column->texts[row]);
        return level < scale->levels.names.count ? (double)level : NAN;
    }
    return scale->logarithmic ? log10(column->numbers[row]) : column->numbers[row];
}

double panel_place(const Panel *panel, Dimension dimension, double position)
{
    const Scale *scale = panel->scale[dimension];
    const double share = (position - scale->low) / (scale->high - scale->low);
    /* Numbers rise up the page, but categories are read down it. */
    const bool backwards = scale->reversed != (dimension == Y && !scale->categorical);
    const double along = backwards ? 1 - share : share;
    return dimension == X ? panel->box.left + along * panel->box.width
                          : panel->box.top + along * panel->box.height;
}

Ticks scale_ticks(Arena *arena, const Scale *scale, size_t most)
{
    const Ticks ticks =
        (scale->logarithmic ? ticks_logarithmic : ticks_linear)(arena, scale->low, scale->high, most);
    for (size_t i = 0; scale->hemispheres && i < ticks.count; i++)
        ticks.items[i].label = degrees_label(arena, ticks.items[i].value, scale->hemispheres);
    return ticks;
}

void range_widen(double *low, double *high)
{
    if (*low > *high)
        *low = *high = 0;
    const double size = fmax(fabs(*low), fabs(*high));
    if (*high - *low > 1e-9 * size && size > 1e-150)
        return;
    const double reach = size > 1e-150 ? size / 10 : 1;
    *low -= reach;
    *high += reach;
}

/* The spacing of values that lie on a grid; infinite if there are not two. */
static double least_gap(const Plot *plot, const Panel *panel, size_t index, Dimension dimension,
                        const Scale *scale)
{
    const Trace *trace = &plot->traces.items[index];
    const RowList *rows = &panel->rows[index];
    double *values = NEW_UNSET(plot->arena, double, rows->count), gap = INFINITY;
    size_t count = 0;
    for (size_t k = 0; trace->at[dimension] && k < rows->count; k++)
        if (row_is_drawable(plot, trace, rows->items[k]))
            values[count++] = scale_position(scale, trace->at[dimension], rows->items[k]);
    const uint32_t *order = sort_order(plot->arena, values, count);
    for (size_t i = 1; i < count; i++) {
        const double step = values[order[i]] - values[order[i - 1]];
        if (step > 1e-9 * (values[order[count - 1]] - values[order[0]]))
            gap = fmin(gap, step);
    }
    return gap;
}

static bool has_cells(const Trace *trace, Dimension dimension)
{
    return trace->mark == MARK_TILES || (trace->mark == MARK_BARS && trace->along != dimension);
}

static bool starts_at_zero(const Trace *trace, Dimension dimension)
{
    return (trace->mark == MARK_BARS || trace->mark == MARK_SILHOUETTE) && trace->along == dimension;
}

/* An empty scale of the kind that the traces need. Where one has text, the others' numbers become text. */
static Scale blank_scale(Plot *plot, Dimension dimension)
{
    const Figure *figure = plot->figure;
    Scale scale = {.reversed = dimension == X ? figure->reverse_x : figure->reverse_y,
                   .low = INFINITY,
                   .high = -INFINITY};
    for (size_t i = 0; i < plot->traces.count; i++)
        scale.categorical |=
            plot->traces.items[i].at[dimension] && plot->traces.items[i].at[dimension]->texts;
    scale.logarithmic = !scale.categorical && (dimension == X ? figure->log_x : figure->log_y);
    if (figure->geographic)
        scale.hemispheres = dimension == X ? "WE" : "SN";
    for (size_t i = 0; i < plot->traces.count; i++) {
        Trace *trace = &plot->traces.items[i];
        if (scale.categorical)
            trace->at[dimension] = classes_of(plot->arena, trace->at[dimension], trace->rows);
    }
    return scale;
}

/* Each panel has its own spacing, as each task's histogram has its own bins. A lone value borrows the least.
 */
static void size_cells(Plot *plot, Dimension dimension, const Scale *scale)
{
    Panel *const first = plot->panels.items, *const end = first + plot->panels.count;
    for (Panel *panel = first; panel < end; panel++)
        panel->cell[dimension] = NEW(plot->arena, double, plot->traces.count);
    for (size_t i = 0; i < plot->traces.count; i++) {
        const bool measured = !scale->categorical && has_cells(&plot->traces.items[i], dimension);
        double least = INFINITY;
        for (Panel *panel = first; panel < end; panel++) {
            panel->cell[dimension][i] = measured ? least_gap(plot, panel, i, dimension, scale) : 1;
            least = fmin(least, panel->cell[dimension][i]);
        }
        for (Panel *panel = first; panel < end; panel++)
            if (isinf(panel->cell[dimension][i]))
                panel->cell[dimension][i] = isinf(least) ? 1 : least;
    }
}

static void include(Scale *scale, double position, double reach)
{
    scale->low = fmin(scale->low, position - reach);
    scale->high = fmax(scale->high, position + reach);
}

static void train(const Plot *plot, const Panel *panel, Dimension dimension, Scale *scale)
{
    for (size_t i = 0; i < plot->traces.count; i++) {
        const Trace *trace = &plot->traces.items[i];
        const Column *at = trace->at[dimension];
        const bool spans = trace->along == dimension && trace->low && trace->high;
        const double reach = has_cells(trace, dimension) ? panel->cell[dimension][i] / 2 : 0;
        for (size_t k = 0; k < panel->rows[i].count; k++) {
            const size_t row = panel->rows[i].items[k];
            if (!row_is_drawable(plot, trace, row))
                continue;
            if (at && at->texts)
                levels_add(plot->arena, &scale->levels, at->texts[row]);
            else if (at)
                include(scale, scale_position(scale, at, row), reach);
            if (spans) {
                include(scale, scale_position(scale, trace->low, row), 0);
                include(scale, scale_position(scale, trace->high, row), 0);
            }
        }
        if (starts_at_zero(trace, dimension) && !scale->logarithmic)
            include(scale, 0, 0);
    }
}

static void finish(Plot *plot, Dimension dimension, Scale *scale)
{
    if (scale->categorical) {
        const size_t most = most_categories[scale->numbered ? X : dimension];
        if (scale->levels.names.count > most) {
            plot_remark(plot, "Only the first %zu of %zu %s are drawn.", most, scale->levels.names.count,
                        dimension == X ? "columns" : "rows");
            scale->levels.names.count = most;
        }
        scale->low = -0.5;
        scale->high = fmax((double)scale->levels.names.count, 1) - 0.5;
        return;
    }
    if (!scale->logarithmic && (dimension == X ? plot->figure->zero_x : plot->figure->zero_y))
        include(scale, 0, 0);
    bool grounded = false;
    for (size_t i = 0; i < plot->traces.count; i++)
        grounded |= starts_at_zero(&plot->traces.items[i], dimension) && scale->low == 0;
    range_widen(&scale->low, &scale->high);
    const bool flush = plot->stacked || plot_has(plot, MARK_TILES) || plot->figure->strips;
    const double padding = flush ? 0 : 0.04 * (scale->high - scale->low);
    scale->low = grounded ? 0 : scale->low - padding;
    scale->high += padding;
}

/* Panels that rank different things, such as each learner's leading taxa, need their own categories. */
static bool categories_differ(const Plot *plot, Dimension dimension, const Scale *blank)
{
    if (!blank->categorical || plot_has(plot, MARK_TILES))
        return false;
    Scale all = *blank;
    size_t most = 0;
    for (size_t p = 0; p < plot->panels.count; p++) {
        Scale own = *blank;
        train(plot, &plot->panels.items[p], dimension, &own);
        train(plot, &plot->panels.items[p], dimension, &all);
        most = own.levels.names.count > most ? own.levels.names.count : most;
    }
    return all.levels.names.count > most + most / 4;
}

static void share_scales(Plot *plot, Dimension dimension)
{
    const Figure *figure = plot->figure;
    const Scale blank = blank_scale(plot, dimension);
    size_cells(plot, dimension, &blank);
    const bool fixed = figure->diagonal || figure->equal_scales || figure->geographic;
    const bool free = figure->strips ? dimension == X : dimension == X ? figure->free_x : figure->free_y;
    const bool by_facet = figure->diagonal ? figure->free_x || figure->free_y : free && !fixed;
    const bool by_panel =
        categories_differ(plot, dimension, &blank) || (by_facet && !figure->facet && !figure->strips);
    Scale **scales = NEW(plot->arena, Scale *, plot->panels.count + plot->facet_count);
    for (size_t p = 0; p < plot->panels.count; p++) {
        Panel *panel = &plot->panels.items[p];
        Scale **scale = &scales[by_panel ? p : by_facet ? panel->facet : 0];
        if (!*scale)
            *scale = COPY(plot->arena, Scale, &blank, 1);
        panel->scale[dimension] = *scale;
        train(plot, panel, dimension, *scale);
    }
}

/* Tiles with the same classes both ways, as in a confusion matrix, have them in one order. */
static void pair_categories(Arena *arena, Scale *x, Scale *y)
{
    size_t common = 0;
    for (size_t i = 0; i < x->levels.names.count; i++)
        common += levels_find(&y->levels, x->levels.names.items[i]) != NOT_FOUND;
    if (2 * common <= x->levels.names.count)
        return;
    for (size_t i = 0; i < x->levels.names.count; i++)
        levels_add(arena, &y->levels, x->levels.names.items[i]);
    x->levels = y->levels;
    for (size_t i = 0; i < y->levels.names.count; i++)
        x->numbered |= text_width(y->levels.names.items[i], SMALL_FONT) > 80;
    y->numbered = x->numbered;
}

double degree_width(double south, double north)
{
    return cos(radians(fmin(fabs(south + north) / 2, 80)));
}

static void stretch(Scale *scale, double span)
{
    const double extra = (span - (scale->high - scale->low)) / 2;
    scale->low -= extra;
    scale->high += extra;
}

/* Sets the panels' shape so that a unit is as long both ways, widening a range to avoid a sliver. */
static void equalise(Plot *plot, Scale *x, Scale *y)
{
    const double flattest = 0.35, tallest = 1.4;
    const double x_unit = plot->figure->geographic ? degree_width(y->low, y->high) : 1;
    const double aspect = (y->high - y->low) / ((x->high - x->low) * x_unit);
    if (aspect < flattest)
        stretch(y, flattest * (x->high - x->low) * x_unit);
    if (aspect > tallest)
        stretch(x, (y->high - y->low) / tallest / x_unit);
    plot->aspect = fmin(fmax(aspect, flattest), tallest);
}

static bool is_linear(const Scale *scale)
{
    return !scale->categorical && !scale->logarithmic;
}

/* Places on both sides of 180 degrees are drawn together, if that makes the map much narrower. */
static void join_across_180(Plot *plot)
{
    Scale plain = {.low = INFINITY, .high = -INFINITY}, turned = plain;
    for (size_t i = 0; i < plot->traces.count; i++) {
        const Trace *trace = &plot->traces.items[i];
        if (trace->mark != MARK_POINTS || trace->at[X]->texts)
            return;
        for (size_t row = 0; row < trace->rows; row++) {
            const double lon = trace->at[X]->numbers[row];
            include(&plain, lon, 0);
            include(&turned, lon < 0 ? lon + 360 : lon, 0);
        }
    }
    for (size_t i = 0; turned.high - turned.low < 0.7 * (plain.high - plain.low) && i < plot->traces.count;
         i++) {
        Trace *trace = &plot->traces.items[i];
        double *lon = COPY(plot->arena, double, trace->at[X]->numbers, trace->rows);
        for (size_t row = 0; row < trace->rows; row++)
            lon[row] += lon[row] < 0 ? 360 : 0;
        trace->at[X] = COPY(plot->arena, Column, (&(Column){.name = "", .numbers = lon}), 1);
    }
}

void scales_train(Plot *plot)
{
    const Figure *figure = plot->figure;
    if (figure->geographic)
        join_across_180(plot);
    share_scales(plot, X);
    share_scales(plot, Y);
    for (size_t p = 0; p < plot->panels.count; p++) {
        Scale *x = plot->panels.items[p].scale[X], *y = plot->panels.items[p].scale[Y];
        if (x->categorical && y->categorical && plot_has(plot, MARK_TILES))
            pair_categories(plot->arena, x, y);
        if (figure->diagonal && !x->categorical && !y->categorical && x->logarithmic == y->logarithmic) {
            x->low = y->low = fmin(x->low, y->low);
            x->high = y->high = fmax(x->high, y->high);
            plot->aspect = 1;
        }
    }
    for (size_t p = 0; p < plot->panels.count; p++)
        for (Dimension dimension = X; dimension < DIMENSIONS; dimension++) {
            Scale *scale = plot->panels.items[p].scale[dimension];
            if (!scale->finished)
                finish(plot, dimension, scale);
            scale->finished = true;
        }
    Scale *x = plot->panels.items[0].scale[X], *y = plot->panels.items[0].scale[Y];
    if ((figure->equal_scales || figure->geographic) && !figure->diagonal && is_linear(x) && is_linear(y))
        equalise(plot, x, y);
}
