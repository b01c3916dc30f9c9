/* What colours, symbols and dashes mean. */
#include "stages/figures/plot.h"

#include <stdlib.h>
#include <string.h>

/* A layer's key is a class of its own, unless other layers have classes: then it stands out in ink. */
static bool keys_are_classes(const Plot *plot)
{
    for (size_t i = 0; i < plot->traces.count; i++)
        if (plot->traces.items[i].colour)
            return false;
    return true;
}

static void train_row(Plot *plot, const Trace *trace, size_t row)
{
    Shades *shades = &plot->shades;
    const Column *colour = trace->colour;
    if (colour->texts ? !colour->texts[row] : !is_plottable(colour->numbers[row])) {
        shades->has_no_value = true;
    } else if (colour->texts) {
        levels_add(plot->arena, &shades->classes, colour->texts[row]);
    } else {
        shades->low = fmin(shades->low, colour->numbers[row]);
        shades->high = fmax(shades->high, colour->numbers[row]);
    }
}

static void train_trace(Plot *plot, size_t index)
{
    const Trace *trace = &plot->traces.items[index];
    for (size_t p = 0; trace->colour && p < plot->panels.count; p++) {
        const RowList *rows = &plot->panels.items[p].rows[index];
        for (size_t k = 0; k < rows->count; k++)
            if (row_is_drawable(plot, trace, rows->items[k]))
                train_row(plot, trace, rows->items[k]);
    }
}

void shades_finish_ramp(Shades *shades, Ramp ramp)
{
    shades->is_ramp = true;
    shades->ramp = ramp;
    range_widen(&shades->low, &shades->high);
    if (ramp == RAMP_DIVERGING || ramp == RAMP_REVERSED) {
        shades->high = fmax(fabs(shades->low), fabs(shades->high));
        shades->low = -shades->high;
    }
}

size_t ramp_step(const Shades *shades, double value)
{
    const double share = (value - shades->low) / (shades->high - shades->low);
    return share > 0 ? (size_t)lround((share < 1 ? share : 1) * (RAMP_STEPS - 1)) : 0;
}

Colour ramp_step_colour(const Shades *shades, size_t step)
{
    return ramp_colour(shades->ramp, (double)step / (RAMP_STEPS - 1));
}

/* So that fold 2 comes before fold 10. */
static int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* Scattered samples come in no order of their own, and sorted classes keep their colours between figures. */
static void sort_scattered_classes(Plot *plot)
{
    for (size_t i = 0; i < plot->traces.count; i++)
        if (plot->traces.items[i].colour && plot->traces.items[i].mark != MARK_POINTS)
            return;
    if (plot->overlaid || keys_are_classes(plot) || !plot->shades.classes.names.count)
        return;
    NameVector sorted = plot->shades.classes.names;
    qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_naturally);
    plot->shades.classes = (Levels){0};
    for (size_t i = 0; i < sorted.count; i++)
        levels_add(plot->arena, &plot->shades.classes, sorted.items[i]);
}

void shades_train(Plot *plot)
{
    Shades *shades = &plot->shades;
    bool any_text = false;
    for (size_t i = 0; i < plot->traces.count; i++)
        any_text |= plot->traces.items[i].colour && plot->traces.items[i].colour->texts;
    shades->low = INFINITY;
    shades->high = -INFINITY;
    for (size_t i = 0; i < plot->traces.count; i++) {
        Trace *trace = &plot->traces.items[i];
        if (any_text)
            trace->colour = classes_of(plot->arena, trace->colour, trace->rows);
        if (trace->key && keys_are_classes(plot))
            levels_add(plot->arena, &shades->classes, trace->key);
        if (trace->mark != MARK_BAND)
            train_trace(plot, i);
    }
    /* Last, because some lines may have no band, and it is the lines whose order the legend should keep. */
    for (size_t i = 0; i < plot->traces.count; i++)
        if (plot->traces.items[i].mark == MARK_BAND)
            train_trace(plot, i);
    sort_scattered_classes(plot);
    if (shades->low <= shades->high)
        shades_finish_ramp(shades, plot->figure->diverging      ? RAMP_DIVERGING
                                   : plot_has(plot, MARK_TILES) ? RAMP_WASH
                                                                : RAMP_VIVID);
    if (shades->classes.names.count > MOST_CLASSES)
        plot_remark(plot, "Only the first %d of %zu classes have colours of their own; the rest are grey.",
                    MOST_CLASSES, shades->classes.names.count);
}

size_t shade_of(const Plot *plot, const Trace *trace, size_t row)
{
    const Shades *shades = &plot->shades;
    if (trace->colour && trace->colour->numbers) {
        const double value = trace->colour->numbers[row];
        return shades->is_ramp && is_plottable(value) ? ramp_step(shades, value) : SHADE_NO_VALUE;
    }
    const size_t class =
        levels_find(&shades->classes, trace->colour ? trace->colour->texts[row] : trace->key);
    return class < MOST_CLASSES ? class : trace->colour ? SHADE_NO_VALUE : SHADE_PLAIN;
}

static bool stands_out(const Plot *plot)
{
    return plot->shades.is_ramp || plot->shades.classes.names.count > 0;
}

static Colour shade_colour(const Plot *plot, const Trace *trace, size_t shade)
{
    if (trace->mark == MARK_INTERVAL && plot_has(plot, MARK_BARS))
        return COLOUR_INK;
    if (shade == SHADE_NO_VALUE)
        return COLOUR_NO_VALUE;
    if (shade != SHADE_PLAIN && plot->shades.is_ramp)
        return ramp_step_colour(&plot->shades, shade);
    if (shade == 0 && plot->shades.pale_first)
        return COLOUR_LAND;
    if (shade != SHADE_PLAIN)
        return plot_has(plot, MARK_POINTS) || plot_has(plot, MARK_LINE) ? palette_colour(shade)
                                                                        : fill_colour(shade);
    if (trace->mark == MARK_RULE)
        return COLOUR_SOFT_INK;
    if (trace->mark == MARK_BARS && stands_out(plot))
        return COLOUR_NO_VALUE; /* so that a rule shows against them */
    const bool over_points = trace->mark == MARK_LINE && trace > plot->traces.items &&
                             trace[-1].mark == MARK_POINTS && trace[-1].at[Y] != trace->at[Y];
    return trace->mark == MARK_TEXT || over_points || stands_out(plot) ? COLOUR_INK : palette_colour(0);
}

Pen shade_pen(const Plot *plot, const Trace *trace, size_t shade)
{
    static const double dashes[MOST_CLASSES / PALETTE_SIZE] = {0, 7, 3, 0.1};
    Pen pen = {.colour = shade_colour(plot, trace, shade)};
    const bool is_class = !plot->shades.is_ramp && shade < MOST_CLASSES;
    switch (trace->mark) {
    case MARK_LINE:
        pen.width = 1.5;
        pen.dash = is_class ? dashes[shade / PALETTE_SIZE] : 0;
        break;
    case MARK_RULE:
        pen.width = 1;
        pen.dash = 4;
        break;
    case MARK_INTERVAL:
        pen.width = 1.2;
        break;
    case MARK_BAND:
        pen.transparency = plot->stacked ? 0.1 : 0.8;
        break;
    case MARK_BARS:
    case MARK_BOXES:
        pen.transparency = 0.2;
        break;
    default:
        pen.crisp = trace->mark == MARK_TILES;
    }
    return pen;
}

Symbol shade_symbol(const Plot *plot, const Trace *trace, size_t shade)
{
    if (shade == SHADE_PLAIN)
        return trace->key && stands_out(plot) ? SYMBOL_CROSS : SYMBOL_DISC;
    const bool few = plot->shades.classes.names.count <= 3;
    return few || shade == SHADE_NO_VALUE ? SYMBOL_DISC : (Symbol)(shade % SYMBOL_CROSS);
}
