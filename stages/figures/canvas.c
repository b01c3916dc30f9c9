#include "stages/figures/canvas.h"

Box box_between(Point a, Point b)
{
    return (Box){fmin(a.x, b.x), fmin(a.y, b.y), fabs(a.x - b.x), fabs(a.y - b.y)};
}

void path_add(Arena *arena, Path *path, double x, double y)
{
    PUSH(arena, path, (Point){x, y});
}

void path_break(Arena *arena, Path *path)
{
    if (path->count && !isnan(path->items[path->count - 1].x))
        path_add(arena, path, NAN, NAN);
}

void path_segment(Arena *arena, Path *path, Point from, Point to)
{
    path_break(arena, path);
    PUSH(arena, path, from);
    PUSH(arena, path, to);
}

void path_box(Arena *arena, Path *path, Box box)
{
    path_break(arena, path);
    path_add(arena, path, box.left, box.top);
    path_add(arena, path, box.left + box.width, box.top);
    path_add(arena, path, box.left + box.width, box.top + box.height);
    path_add(arena, path, box.left, box.top + box.height);
}

static void add_path(Canvas *canvas, ShapeType type, Path path, Pen pen)
{
    if (path.count)
        PUSH(canvas->arena, &canvas->shapes, (Shape){.type = type, .path = path, .pen = pen});
}

void canvas_lines(Canvas *canvas, Path path, Pen pen)
{
    add_path(canvas, SHAPE_LINES, path, pen);
}

void canvas_areas(Canvas *canvas, Path path, Pen pen)
{
    add_path(canvas, SHAPE_AREAS, path, pen);
}

void canvas_dots(Canvas *canvas, Path path, Pen pen)
{
    add_path(canvas, SHAPE_DOTS, path, pen);
}

void canvas_label(Canvas *canvas, Label label)
{
    if (label.text && *label.text)
        PUSH(canvas->arena, &canvas->shapes, (Shape){.type = SHAPE_LABEL, .label = label});
}

void canvas_image(Canvas *canvas, Image image)
{
    PUSH(canvas->arena, &canvas->shapes,
         (Shape){.type = SHAPE_IMAGE, .image = COPY(canvas->arena, Image, &image, 1)});
}

Canvas canvas_copy(Arena *arena, const Canvas *canvas)
{
    Canvas copy = {.arena = arena, .width = canvas->width, .height = canvas->height};
    for (size_t i = 0; i < canvas->shapes.count; i++) {
        Shape shape = canvas->shapes.items[i];
        if (shape.type == SHAPE_IMAGE) {
            Image image = *shape.image;
            image.pixels = COPY(arena, uint8_t, image.pixels, image.columns * image.rows);
            image.colours = COPY(arena, Colour, image.colours, image.colour_count);
            canvas_image(&copy, image);
        } else if (shape.type == SHAPE_LABEL) {
            shape.label.text = text_copy(arena, shape.label.text);
            shape.label.in_full = shape.label.in_full ? text_copy(arena, shape.label.in_full) : NULL;
            canvas_label(&copy, shape.label);
        } else {
            const size_t count = shape.path.count;
            add_path(&copy, shape.type, (Path){COPY(arena, Point, shape.path.items, count), count, count},
                     shape.pen);
        }
    }
    return copy;
}

void canvas_segment(Canvas *canvas, Point from, Point to, Pen pen)
{
    Path path = {0};
    path_segment(canvas->arena, &path, from, to);
    canvas_lines(canvas, path, pen);
}

void canvas_box(Canvas *canvas, Box box, Pen pen)
{
    Path path = {0};
    path_box(canvas->arena, &path, box);
    canvas_areas(canvas, path, pen);
}

void canvas_symbols(Canvas *canvas, Path centres, Symbol symbol, Pen pen)
{
    static const struct {
        size_t count;
        Point corners[5]; /* in widths of the pen */
    } outlines[] = {
        [SYMBOL_TRIANGLE] = {3, {{0, -0.65}, {0.62, 0.45}, {-0.62, 0.45}}},
        [SYMBOL_SQUARE] = {4, {{-0.44, -0.44}, {0.44, -0.44}, {0.44, 0.44}, {-0.44, 0.44}}},
        [SYMBOL_DIAMOND] = {4, {{0, -0.64}, {0.64, 0}, {0, 0.64}, {-0.64, 0}}},
        [SYMBOL_CROSS] = {5, {{-0.55, 0}, {0.55, 0}, {NAN, NAN}, {0, -0.55}, {0, 0.55}}},
    };
    if (symbol == SYMBOL_DISC) {
        canvas_dots(canvas, centres, pen);
        return;
    }
    Path path = {0};
    for (size_t i = 0; i < centres.count; i++) {
        path_break(canvas->arena, &path);
        for (size_t k = 0; k < outlines[symbol].count; k++) {
            const Point corner = outlines[symbol].corners[k];
            path_add(canvas->arena, &path, centres.items[i].x + corner.x * pen.width,
                     centres.items[i].y + corner.y * pen.width);
        }
    }
    pen.width = 1.1;
    add_path(canvas, symbol == SYMBOL_CROSS ? SHAPE_LINES : SHAPE_AREAS, path, pen);
}
