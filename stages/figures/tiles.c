/* Shaded cells, with their labels. */
#include "stages/figures/brush.h"

static void label_tiles(const Brush *brush, RowList rows, size_t shade, Colour ground, Box size)
{
    for (size_t k = 0; k < rows.count; k++) {
        Label label = small_label(brush_label(brush, rows.items[k]), ANCHOR_MIDDLE);
        label.at = brush_position(brush, rows.items[k]);
        if (!label.text || isnan(label.at.x))
            continue;
        /* Zeros recede, so that the eye finds the rest. */
        label.colour =
            shade == 0 && text_equal(label.text, "0") ? COLOUR_NO_VALUE : colour_for_text_on(ground);
        label.size *=
            fmin(1, fmin((size.width - 1) / label_width(&label), size.height / (LEADING * label.size)));
        if (label.size >= 7)
            canvas_label(brush->canvas, label);
        else
            brush->plot->unlabelled++;
    }
}

void draw_tiles(const Brush *brush, RowList rows, size_t shade, Pen pen)
{
    const double gap = brush->panel->scale[X]->categorical ? 1 : 0;
    const double width = brush_thickness(brush, X, shade) - gap,
                 height = brush_thickness(brush, Y, shade) - gap;
    Path path = {0};
    for (size_t k = 0; k < rows.count; k++) {
        const Point at = brush_position(brush, rows.items[k]);
        if (isnan(at.x))
            continue;
        Box box = {at.x - width / 2, at.y - height / 2, width, height};
        /* Neighbours along a row of a grid make one box. */
        for (; k + 1 < rows.count; k++, box.width += width) {
            const Point next = brush_position(brush, rows.items[k + 1]);
            if (next.y != at.y || fabs(next.x - at.x - box.width) > 0.01)
                break;
        }
        path_box(brush->plot->arena, &path, box);
    }
    canvas_areas(brush->canvas, path, pen);
    label_tiles(brush, rows, shade, pen.colour, (Box){.width = width, .height = height});
}
