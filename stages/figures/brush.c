#include "stages/figures/brush.h"

static double pixels(const Brush *brush, Dimension dimension, double length)
{
    return fabs(panel_place(brush->panel, dimension, length) - panel_place(brush->panel, dimension, 0));
}

double brush_thickness(const Brush *brush, Dimension dimension, size_t shade)
{
    const double whole =
        pixels(brush, dimension, brush->panel->cell[dimension][brush->trace - brush->plot->traces.items]);
    const bool shares =
        brush->plot->dodged && brush->panel->scale[dimension]->categorical && shade < MOST_CLASSES;
    return shares ? 0.8 * whole / fmin((double)brush->plot->shades.classes.names.count, MOST_CLASSES) : whole;
}

double brush_place(const Brush *brush, Dimension dimension, const Column *column, size_t row)
{
    const Scale *scale = brush->panel->scale[dimension];
    const double at = panel_place(brush->panel, dimension, scale_position(scale, column, row));
    if (!brush->plot->dodged || !scale->categorical)
        return at;
    const size_t shade = shade_of(brush->plot, brush->trace, row);
    const double middle = (fmin((double)brush->plot->shades.classes.names.count, MOST_CLASSES) - 1) / 2;
    return shade < MOST_CLASSES ? at + ((double)shade - middle) * brush_thickness(brush, dimension, shade)
                                : at;
}

Point oriented(Dimension along, double length, double across)
{
    if (isnan(length) || isnan(across))
        return (Point){NAN, NAN};
    return along == X ? (Point){length, across} : (Point){across, length};
}

Point brush_locate(const Brush *brush, const Column *column, size_t row)
{
    const Trace *trace = brush->trace;
    if (!row_is_drawable(brush->plot, trace, row))
        return (Point){NAN, NAN};
    const Dimension across = other(trace->along);
    return oriented(trace->along, brush_place(brush, trace->along, column, row),
                    brush_place(brush, across, trace->at[across], row));
}

Point brush_position(const Brush *brush, size_t row)
{
    return brush_locate(brush, brush->trace->at[brush->trace->along], row);
}

double coordinate(Point point, Dimension dimension)
{
    return dimension == X ? point.x : point.y;
}

double brush_baseline(const Brush *brush)
{
    const Scale *scale = brush->panel->scale[brush->trace->along];
    return panel_place(brush->panel, brush->trace->along, scale->logarithmic ? scale->low : 0);
}

const char *brush_label(const Brush *brush, size_t row)
{
    const Column *label = brush->trace->label;
    if (!label || cell_is_missing(label, row))
        return NULL;
    if (label->texts)
        return label->texts[row];
    const double value = label->numbers[row];
    return text_format(brush->plot->arena, fabs(value) >= 100 && fabs(value) < 1e9 ? "%.0f" : "%.3g", value);
}
