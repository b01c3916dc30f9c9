/* Marks that join their rows: lines, bands and silhouettes. */
#include "stages/figures/brush.h"

/* Appends the rows' points, forwards or backwards. Of consecutive ones within a pixel across `lengths`, only
 * the first, the two extremes and the last can be seen. */
static void add_series(const Brush *brush, const Column *column, RowList rows, bool backwards, Path *path)
{
    Arena *arena = brush->plot->arena;
    const Dimension along = brush->trace->along;
    Point *points = NEW_UNSET(arena, Point, rows.count);
    for (size_t k = 0; k < rows.count; k++)
        points[backwards ? rows.count - 1 - k : k] = brush_locate(brush, column, rows.items[k]);
    for (size_t first = 0, end = 0; first < rows.count; first = end) {
        const double pixel = floor(coordinate(points[first], other(along)));
        size_t least = first, most = first;
        for (end = first + 1; end < rows.count && floor(coordinate(points[end], other(along))) == pixel;
             end++) {
            least = coordinate(points[end], along) < coordinate(points[least], along) ? end : least;
            most = coordinate(points[end], along) > coordinate(points[most], along) ? end : most;
        }
        for (size_t k = first; k < end; k++)
            if (k == first || k == least || k == most || k + 1 == end)
                PUSH(arena, path, points[k]);
    }
}

static bool same_cell(const Column *column, size_t a, size_t b)
{
    return column->texts ? text_equal(column->texts[a], column->texts[b])
                         : column->numbers[a] == column->numbers[b];
}

/* Takes from the front of `rest` the rows that one stroke joins. None are left when it returns none. */
static RowList take_stroke(const Brush *brush, RowList *rest)
{
    const Column *group = brush->trace->group;
    const Trace *trace = brush->trace;
    const Column *column = trace->at[trace->along] ? trace->at[trace->along] : trace->low;
    size_t first = 0;
    while (first < rest->count && isnan(brush_locate(brush, column, rest->items[first]).x))
        first++;
    size_t end = first;
    while (end < rest->count && !isnan(brush_locate(brush, column, rest->items[end]).x) &&
           (!group || end == first || same_cell(group, rest->items[first], rest->items[end])))
        end++;
    const RowList stroke = {rest->items + first, end - first, 0};
    *rest = (RowList){rest->items + end, rest->count - end, 0};
    return stroke;
}

void draw_lines(const Brush *brush, RowList rows, size_t shade, Pen pen)
{
    (void)shade;
    Path path = {0}, lone = {0};
    for (RowList stroke; (stroke = take_stroke(brush, &rows)).count;) {
        path_break(brush->plot->arena, &path);
        add_series(brush, brush->trace->at[Y], stroke, false, stroke.count == 1 ? &lone : &path);
    }
    if ((double)path.count > brush->panel->box.width / 4)
        pen.width = 1.1;
    canvas_lines(brush->canvas, path, pen);
    canvas_dots(brush->canvas, lone, (Pen){.colour = pen.colour, .width = 4});
}

void draw_bands(const Brush *brush, RowList rows, size_t shade, Pen pen)
{
    (void)shade;
    Path areas = {0}, lone = {0};
    for (RowList stroke; (stroke = take_stroke(brush, &rows)).count;) {
        Path *path = stroke.count == 1 ? &lone : &areas;
        path_break(brush->plot->arena, path);
        add_series(brush, brush->trace->high, stroke, false, path);
        add_series(brush, brush->trace->low, stroke, true, path);
    }
    canvas_areas(brush->canvas, areas, pen);
    pen.width = 3;
    canvas_lines(brush->canvas, lone, pen);
}

/* From the baseline out to `column`, cut off at the panel's right edge. */
static Path silhouette(const Brush *brush, const Column *column, RowList rows)
{
    Arena *arena = brush->plot->arena;
    const double edge = brush->panel->box.left + brush->panel->box.width;
    Path path = {0};
    for (RowList stroke; (stroke = take_stroke(brush, &rows)).count;) {
        Path curve = {0};
        add_series(brush, column, stroke, false, &curve);
        path_break(arena, &path);
        for (size_t i = 0; i < curve.count; i++) {
            const Point at = curve.items[i], before = curve.items[i ? i - 1 : 0];
            if (i == 0)
                path_add(arena, &path, brush_baseline(brush), at.y);
            if ((at.x > edge) != (before.x > edge))
                path_add(arena, &path, edge,
                         before.y + (at.y - before.y) * (edge - before.x) / (at.x - before.x));
            path_add(arena, &path, fmax(fmin(at.x, edge), brush->panel->box.left), at.y);
            if (i + 1 == curve.count)
                path_add(arena, &path, brush_baseline(brush), at.y);
        }
    }
    return path;
}

void draw_silhouettes(const Brush *brush, RowList rows, size_t shade, Pen pen)
{
    (void)shade;
    if (brush->trace->high)
        canvas_areas(brush->canvas, silhouette(brush, brush->trace->high, rows),
                     (Pen){.colour = pen.colour, .transparency = 0.8});
    const Path solid = silhouette(brush, brush->trace->at[X], rows);
    /* One sample has no area. */
    pen.width = 3;
    (rows.count == 1 ? canvas_lines : canvas_areas)(brush->canvas, solid, pen);
}
