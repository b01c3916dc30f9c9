/* The marks inside a panel. Those of one shade go into one shape, and detail finer than the eye can see is
 * left out, so that a figure's size is bounded by its area rather than by its data. */
#include "stages/figures/brush.h"
#include "stages/numerics/sort.h"

/* The most rows that the trace has in any panel, so that its dots are alike in all. */
static size_t crowd(const Brush *brush)
{
    const Plot *plot = brush->plot;
    size_t most = 1;
    for (size_t p = 0; p < plot->panels.count; p++) {
        const size_t count = plot->panels.items[p].rows[brush->trace - plot->traces.items].count;
        most = count > most ? count : most;
    }
    return most;
}

static double dot_width(const Brush *brush)
{
    const double room = brush->panel->box.width * brush->panel->box.height / (double)crowd(brush);
    return fmin(fmax(0.35 * sqrt(room), 2.4), crowd(brush) > 100 ? 5.5 : 7);
}

/* In a crowd, a point is dropped if an earlier one all but covers it. */
static RowList visible_points(const Brush *brush)
{
    if (brush->rows.count < 1000)
        return brush->rows;
    const Box box = brush->panel->box;
    const double cell = dot_width(brush) * (crowd(brush) * brush->plot->panels.count > 10000 ? 0.7 : 0.4);
    const size_t across = (size_t)(box.width / cell) + 2, down = (size_t)(box.height / cell) + 2;
    bool *taken = NEW(brush->plot->arena, bool, across *down);
    RowList visible = {0};
    for (size_t k = 0; k < brush->rows.count; k++) {
        const Point at = brush_position(brush, brush->rows.items[k]);
        if (isnan(at.x))
            continue;
        bool *spot =
            &taken[(size_t)(fabs(at.y - box.top) / cell) * across + (size_t)(fabs(at.x - box.left) / cell)];
        if (!*spot)
            PUSH(brush->plot->arena, &visible, brush->rows.items[k]);
        *spot = true;
    }
    return visible;
}

static void draw_points(const Brush *brush, RowList rows, size_t shade, Pen pen)
{
    Path centres = {0};
    for (size_t k = 0; k < rows.count; k++) {
        const Point at = brush_position(brush, rows.items[k]);
        if (!isnan(at.x))
            PUSH(brush->plot->arena, &centres, at);
    }
    pen.width =
        crowd(brush) == 1 && brush->trace->key ? 14 : dot_width(brush); /* a landmark, such as a site */
    pen.transparency = crowd(brush) > 60 ? 0.2 : 0;
    const Symbol symbol = shade_symbol(brush->plot, brush->trace, shade);
    canvas_symbols(brush->canvas, centres, pen.width < 3 && symbol != SYMBOL_CROSS ? SYMBOL_DISC : symbol,
                   pen);
}

static void draw_bars(const Brush *brush, RowList rows, size_t shade, Pen pen)
{
    const Dimension along = brush->trace->along, across = other(along);
    const bool apart = brush->panel->scale[across]->categorical && !brush->plot->dodged;
    const double half = brush_thickness(brush, across, shade) * (apart ? 0.36 : 0.47);
    Path path = {0};
    for (size_t k = 0; k < rows.count; k++) {
        const Point end = brush_position(brush, rows.items[k]);
        if (!isnan(end.x))
            path_box(brush->plot->arena, &path,
                     box_between(oriented(along, brush_baseline(brush), coordinate(end, across) - half),
                                 oriented(along, coordinate(end, along), coordinate(end, across) + half)));
    }
    canvas_areas(brush->canvas, path, pen);
}

static void draw_intervals(const Brush *brush, RowList rows, size_t shade, Pen pen)
{
    const Dimension along = brush->trace->along, across = other(along);
    const bool named = brush->panel->scale[across]->categorical, crowded = !named && crowd(brush) > 100;
    const double cap = crowded ? 0 : named ? fmin(3, brush_thickness(brush, across, shade) / 4) : 2;
    Path path = {0};
    for (size_t k = 0; k < rows.count; k++) {
        const Point ends[] = {brush_locate(brush, brush->trace->low, rows.items[k]),
                              brush_locate(brush, brush->trace->high, rows.items[k])};
        if (isnan(ends[0].x) || isnan(ends[1].x))
            continue;
        path_segment(brush->plot->arena, &path, ends[0], ends[1]);
        for (size_t i = 0; cap > 0 && i < COUNT_OF(ends); i++) {
            const double length = coordinate(ends[i], along), middle = coordinate(ends[i], across);
            path_segment(brush->plot->arena, &path, oriented(along, length, middle - cap),
                         oriented(along, length, middle + cap));
        }
    }
    pen.transparency = crowded ? 0.6 : 0;
    canvas_lines(brush->canvas, path, pen);
}

static void draw_boxes(const Brush *brush, RowList rows, size_t shade, Pen pen)
{
    Arena *arena = brush->plot->arena;
    const Trace *trace = brush->trace;
    const Dimension along = trace->along, across = other(along);
    const double half = fmin(brush_thickness(brush, across, shade) * (brush->plot->dodged ? 0.42 : 0.3), 24);
    const Column *const columns[] = {trace->low, trace->quartiles[0], trace->quartiles[1],
                                     trace->quartiles[2], trace->high};
    Path boxes = {0}, whiskers = {0}, medians = {0};
    for (size_t k = 0; k < rows.count; k++) {
        double at[COUNT_OF(columns)], sum = 0;
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            sum += at[i] = coordinate(brush_locate(brush, columns[i], rows.items[k]), along);
        if (isnan(sum))
            continue;
        const double middle = brush_place(brush, across, trace->at[across], rows.items[k]);
        path_box(arena, &boxes,
                 box_between(oriented(along, at[1], middle - half), oriented(along, at[3], middle + half)));
        path_segment(arena, &medians, oriented(along, at[2], middle - half),
                     oriented(along, at[2], middle + half));
        for (size_t end = 0; end < COUNT_OF(columns); end += 4) {
            path_segment(arena, &whiskers, oriented(along, at[end], middle),
                         oriented(along, at[end ? 3 : 1], middle));
            path_segment(arena, &whiskers, oriented(along, at[end], middle - half / 2),
                         oriented(along, at[end], middle + half / 2));
        }
    }
    canvas_areas(brush->canvas, boxes, pen);
    canvas_lines(brush->canvas, whiskers, (Pen){.colour = pen.colour, .width = 1.2});
    canvas_lines(brush->canvas, medians, (Pen){.colour = COLOUR_INK, .width = 1.5});
}

static void draw_rules(const Brush *brush, RowList rows, size_t shade, Pen pen)
{
    (void)shade;
    const Box box = brush->panel->box;
    const Dimension dimension = brush->trace->at[X] ? X : Y;
    const double from = dimension == X ? box.top : box.left, length = dimension == X ? box.height : box.width;
    Path path = {0};
    double previous = NAN;
    for (size_t k = 0; k < rows.count; k++) {
        if (!row_is_drawable(brush->plot, brush->trace, rows.items[k]))
            continue;
        const double at = brush_place(brush, dimension, brush->trace->at[dimension], rows.items[k]);
        if (!isnan(at) && at != previous)
            path_segment(brush->plot->arena, &path, oriented(dimension, at, from),
                         oriented(dimension, at, from + length));
        previous = at;
    }
    canvas_lines(brush->canvas, path, pen);
}

static void draw_by_shade(const Brush *brush, Taken *taken)
{
    static void (*const draw[])(const Brush *, RowList, size_t, Pen) = {
        [MARK_POINTS] = draw_points,      [MARK_LINE] = draw_lines,
        [MARK_BAND] = draw_bands,         [MARK_BARS] = draw_bars,
        [MARK_INTERVAL] = draw_intervals, [MARK_TILES] = draw_tiles,
        [MARK_RULE] = draw_rules,         [MARK_SILHOUETTE] = draw_silhouettes,
        [MARK_BOXES] = draw_boxes,
    };
    const RowList rows = brush->trace->mark == MARK_POINTS ? visible_points(brush) : brush->rows;
    const bool has_labels = brush->trace->mark == MARK_POINTS && plot_has(brush->plot, MARK_TEXT);
    for (size_t k = 0; has_labels && k < rows.count; k++)
        PUSH(brush->plot->arena, &taken->dots, brush_position(brush, rows.items[k]));
    RowList by_shade[SHADE_COUNT] = {0};
    for (size_t k = 0; k < rows.count; k++) {
        RowList *list = &by_shade[shade_of(brush->plot, brush->trace, rows.items[k])];
        PUSH(brush->plot->arena, list, rows.items[k]);
    }
    /* Grey goes underneath, and a rare class of points above a common one. */
    const bool by_size = brush->trace->mark == MARK_POINTS && !brush->plot->shades.is_ramp;
    double heights[SHADE_COUNT];
    for (size_t shade = 0; shade < SHADE_COUNT; shade++)
        heights[shade] = shade >= SHADE_NO_VALUE ? -1e18 : by_size ? -(double)by_shade[shade].count : 0;
    const uint32_t *order = sort_order(brush->plot->arena, heights, SHADE_COUNT);
    for (size_t turn = 0; turn < SHADE_COUNT; turn++) {
        const size_t shade = order[turn];
        if (by_shade[shade].count)
            draw[brush->trace->mark](brush, by_shade[shade], shade,
                                     shade_pen(brush->plot, brush->trace, shade));
    }
}

static bool holds_zero(const Scale *scale)
{
    return !scale->categorical && !scale->logarithmic && scale->low <= 0 && scale->high >= 0;
}

/* The lines that the figure itself asks for. */
static void draw_guides(Canvas *canvas, const Plot *plot, const Panel *panel)
{
    const Box box = panel->box;
    const Scale *x = panel->scale[X];
    const Point zero = {panel_place(panel, X, 0), panel_place(panel, Y, 0)};
    Path path = {0};
    if (plot->figure->diagonal && plot->aspect > 0)
        path_segment(plot->arena, &path,
                     (Point){panel_place(panel, X, x->low), panel_place(panel, Y, x->low)},
                     (Point){panel_place(panel, X, x->high), panel_place(panel, Y, x->high)});
    if (plot->figure->zero_x && holds_zero(x))
        path_segment(plot->arena, &path, (Point){zero.x, box.top}, (Point){zero.x, box.top + box.height});
    if (plot->figure->zero_y && holds_zero(panel->scale[Y]))
        path_segment(plot->arena, &path, (Point){box.left, zero.y}, (Point){box.left + box.width, zero.y});
    canvas_lines(canvas, path, (Pen){.colour = COLOUR_INK, .width = 1, .dash = 4});
}

void marks_draw(Canvas *canvas, Plot *plot, const Panel *panel)
{
    Taken taken = {0};
    for (size_t i = 0; i < plot->traces.count; i++) {
        const Brush brush = {canvas, plot, panel, &plot->traces.items[i], panel->rows[i]};
        if (brush.trace->mark == MARK_TEXT)
            draw_texts(&brush, &taken);
        else
            draw_by_shade(&brush, &taken);
    }
    draw_guides(canvas, plot, panel);
}
