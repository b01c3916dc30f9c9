/* Axes, their grid lines and their titles. */
#include "stages/figures/plot.h"

enum { TICK = 4, TICK_TO_LABEL = 3, WIDEST_CATEGORY = 250, LONGEST_SLANTED = 150, MOST_TICKS = 9 };

static const Pen grid_pen = {.colour = COLOUR_GRID, .width = 1, .crisp = true};
static const Pen frame_pen = {.colour = COLOUR_FRAME, .width = 1, .crisp = true};

Label small_label(const char *text, Anchor anchor)
{
    return (Label){.text = text, .anchor = anchor, .size = SMALL_FONT, .colour = COLOUR_SOFT_INK};
}

Label title_label(const char *text, Anchor anchor)
{
    return (Label){.text = text, .anchor = anchor, .size = TITLE_FONT, .colour = COLOUR_INK};
}

Label heading_label(const char *text)
{
    return (Label){.text = text, .size = SMALL_FONT, .bold = true, .colour = COLOUR_INK};
}

static Label category_label(const char *text, Anchor anchor)
{
    return (Label){.text = text, .anchor = anchor, .size = SMALL_FONT, .colour = COLOUR_INK};
}

static size_t ticks_for(double length, double spacing)
{
    return (size_t)fmin(fmax(length / spacing + 1, 3), MOST_TICKS);
}

static Paragraph y_category(Arena *arena, const Scale *scale, size_t index)
{
    return paragraph_fit(arena, category_label(scale->levels.names.items[index], ANCHOR_END), WIDEST_CATEGORY,
                         2);
}

static double number_column_width(const Scale *scale)
{
    return scale->numbered ? 20 : 0;
}

double y_axis_width(Arena *arena, const Scale *scale)
{
    double widest = 0;
    for (size_t i = 0; i < scale->levels.names.count; i++)
        widest = fmax(widest, y_category(arena, scale, i).width);
    /* The panel's height is not known yet, so allow for any number of ticks. */
    for (size_t most = 3; !scale->categorical && most <= MOST_TICKS; most++) {
        const Ticks ticks = scale_ticks(arena, scale, most);
        for (size_t i = 0; i < ticks.count; i++)
            widest = fmax(widest, text_width(ticks.items[i].label, SMALL_FONT));
    }
    return widest + number_column_width(scale) + TICK + TICK_TO_LABEL;
}

double y_axis_pitch(Arena *arena, const Scale *scale)
{
    double tallest = LEADING * SMALL_FONT;
    for (size_t i = 0; i < scale->levels.names.count; i++)
        tallest = fmax(tallest, y_category(arena, scale, i).height);
    return tallest + 3;
}

static void draw_y_categories(Canvas *canvas, const Panel *panel)
{
    const Scale *scale = panel->scale[Y];
    for (size_t i = 0; i < scale->levels.names.count; i++) {
        const Point end = {panel->box.left - TICK - TICK_TO_LABEL, panel_place(panel, Y, (double)i)};
        const Paragraph name = y_category(canvas->arena, scale, i);
        paragraph_draw(canvas, &name, (Point){end.x - number_column_width(scale), end.y});
        Label number = small_label(text_format(canvas->arena, "%zu", i + 1), ANCHOR_END);
        number.at = end;
        if (scale->numbered)
            canvas_label(canvas, number);
    }
}

void y_axis_draw(Canvas *canvas, const Panel *panel, bool labelled)
{
    const Box box = panel->box;
    const Scale *scale = panel->scale[Y];
    if (scale->categorical) {
        if (labelled)
            draw_y_categories(canvas, panel);
        return;
    }
    const Ticks ticks = scale_ticks(canvas->arena, scale, ticks_for(box.height, 40));
    Path grid = {0}, frame = {0};
    double previous = INFINITY;
    for (size_t i = 0; i < ticks.count; i++) {
        const double y = panel_place(panel, Y, ticks.items[i].value);
        path_segment(canvas->arena, &grid, (Point){box.left, y}, (Point){box.left + box.width, y});
        if (!labelled || fabs(y - previous) < LEADING * SMALL_FONT)
            continue;
        path_segment(canvas->arena, &frame, (Point){box.left - TICK, y}, (Point){box.left, y});
        Label label = small_label(ticks.items[i].label, ANCHOR_END);
        label.at = (Point){box.left - TICK - TICK_TO_LABEL, previous = y};
        canvas_label(canvas, label);
    }
    path_segment(canvas->arena, &frame, (Point){box.left, box.top}, (Point){box.left, box.top + box.height});
    canvas_lines(canvas, grid, grid_pen);
    canvas_lines(canvas, frame, frame_pen);
}

static bool ticks_collide(const Panel *panel, const Tick *a, const Tick *b)
{
    const double apart = fabs(panel_place(panel, X, a->value) - panel_place(panel, X, b->value));
    return apart < (text_width(a->label, SMALL_FONT) + text_width(b->label, SMALL_FONT)) / 2 + 5;
}

static Ticks fitting_ticks(Arena *arena, const Panel *panel)
{
    for (size_t most = ticks_for(panel->box.width, 42);; most--) {
        const Ticks ticks = scale_ticks(arena, panel->scale[X], most);
        bool collide = false;
        for (size_t i = 1; i < ticks.count; i++)
            collide |= ticks_collide(panel, &ticks.items[i - 1], &ticks.items[i]);
        if (!collide || most == 2)
            return ticks;
    }
}

double x_ticks_draw(Canvas *canvas, const Panel *panel, Ticks ticks, double overhang)
{
    const Box box = panel->box;
    const double bottom = box.top + box.height, middle = bottom + TICK + TICK_TO_LABEL + SMALL_FONT / 2.0;
    Path frame = {0};
    const Tick *previous = NULL;
    for (size_t i = 0; i < ticks.count; i++) {
        const double x = panel_place(panel, X, ticks.items[i].value);
        path_segment(canvas->arena, &frame, (Point){x, bottom}, (Point){x, bottom + TICK});
        Label label = small_label(ticks.items[i].label, ANCHOR_MIDDLE);
        label.at = (Point){x, middle};
        const double reach = label_width(&label) / 2 - overhang;
        if (x - reach < box.left || x + reach > box.left + box.width ||
            (previous && ticks_collide(panel, previous, &ticks.items[i])))
            continue;
        canvas_label(canvas, label);
        previous = &ticks.items[i];
    }
    path_segment(canvas->arena, &frame, (Point){box.left, bottom}, (Point){box.left + box.width, bottom});
    canvas_lines(canvas, frame, frame_pen);
    return middle + LEADING * SMALL_FONT / 2;
}

static Paragraph level_x_category(Arena *arena, const Panel *panel, size_t index)
{
    const Scale *scale = panel->scale[X];
    const char *text =
        scale->numbered ? text_format(arena, "%zu", index + 1) : scale->levels.names.items[index];
    const double pitch = panel->box.width / (scale->high - scale->low);
    return paragraph_fit(arena, (scale->numbered ? small_label : category_label)(text, ANCHOR_MIDDLE),
                         scale->numbered ? INFINITY : pitch - 4, 3);
}

static bool can_slant(const Panel *panel, double pitch, double leftmost)
{
    const Names names = NAMES_OF(panel->scale[X]->levels.names);
    for (size_t i = 0; i < names.count; i++) {
        const double reach =
            fmin(text_width(names.items[i], SMALL_FONT), LONGEST_SLANTED) / M_SQRT2 + SMALL_FONT;
        if (panel_place(panel, X, (double)i) - reach < leftmost)
            return false;
    }
    return pitch > 20;
}

/* Level if all fit so, and otherwise slanting down to the left, or upright where they are close. */
static double draw_x_categories(Canvas *canvas, const Panel *panel, double leftmost)
{
    const Scale *scale = panel->scale[X];
    const size_t count = scale->levels.names.count;
    bool level = true;
    for (size_t i = 0; i < count; i++) {
        const Paragraph name = level_x_category(canvas->arena, panel, i);
        level &= !name.shortened && !name.splits_word;
    }
    const double top = panel->box.top + panel->box.height + TICK + TICK_TO_LABEL;
    const double pitch = panel->box.width / (scale->high - scale->low);
    const double angle = can_slant(panel, pitch, leftmost) ? 45 : 90;
    double depth = 0;
    for (size_t i = 0; i < count; i++) {
        const double x = panel_place(panel, X, (double)i);
        Paragraph name = level_x_category(canvas->arena, panel, i);
        if (!level) {
            Label style = category_label(scale->levels.names.items[i], ANCHOR_END);
            style.angle = angle;

            name = paragraph_fit(canvas->arena, style, LONGEST_SLANTED, pitch > 42 ? 2 : 1);
        }
        const double drop = level ? name.height / 2 : angle == 90 ? 0 : name.height / 3;
        paragraph_draw(canvas, &name, (Point){x, top + drop});
        depth = fmax(depth, level ? name.height : name.width * sin(radians(angle)) + 2.2 * drop);
    }
    return top + depth;
}

double x_axis_draw(Canvas *canvas, const Panel *panel, double leftmost)
{
    if (panel->scale[X]->categorical)
        return draw_x_categories(canvas, panel, leftmost);
    const Ticks ticks = fitting_ticks(canvas->arena, panel);
    Path grid = {0};
    for (size_t i = 0; i < ticks.count; i++) {
        const double x = panel_place(panel, X, ticks.items[i].value);
        path_segment(canvas->arena, &grid, (Point){x, panel->box.top},
                     (Point){x, panel->box.top + panel->box.height});
    }
    canvas_lines(canvas, grid, grid_pen);
    return x_ticks_draw(canvas, panel, ticks, PANEL_GAP / 2.0 - 1);
}

static size_t y_title_lines(const Plot *plot)
{
    const Scale *y = plot->panels.items[0].scale[Y];
    if (!plot->title[Y])
        return 0;
    if (y->categorical)
        return text_width(plot->title[Y], TITLE_FONT) <= 20 * (double)y->levels.names.count;
    return text_width(plot->title[Y], TITLE_FONT) > 200 ? 2 : 1;
}

double y_title_width(const Plot *plot)
{
    return y_title_lines(plot) ? (double)y_title_lines(plot) * LEADING * TITLE_FONT + 6 : 0;
}

double axis_titles_draw(Canvas *canvas, const Plot *plot, Box block, double bottom)
{
    if (y_title_lines(plot)) {
        Label style = title_label(plot->title[Y], ANCHOR_MIDDLE);
        style.angle = 90;
        const double room = fmax(block.height, 200);
        const Paragraph title = paragraph_fit(canvas->arena, style, room, y_title_lines(plot));
        const double middle = fmax(block.top + block.height / 2, plot->top + title.width / 2);
        paragraph_draw(canvas, &title, (Point){MARGIN + y_title_width(plot) - 6 - title.height / 2, middle});
        canvas->height = fmax(canvas->height, middle + title.width / 2);
    }
    const Paragraph title =
        paragraph_fit(canvas->arena, title_label(plot->title[X], ANCHOR_MIDDLE), block.width, 3);
    paragraph_draw(canvas, &title, (Point){block.left + block.width / 2, bottom + 6 + title.height / 2});
    return bottom + (title.lines.count ? 6 + title.height : 0);
}
