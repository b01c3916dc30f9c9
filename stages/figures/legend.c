/* The keys to classes, and the ramp. */
#include "stages/figures/plot.h"

enum {
    GLYPH_WIDTH = 18,
    GLYPH_GAP = 6,
    COLUMN_GAP = 18,
    NARROWEST_BESIDE = 200,
    RAMP_WIDTH = 180,
    RAMP_HEIGHT = 10
};

typedef struct {
    const char *name;
    size_t shade;
} Key;

typedef VECTOR(Key) Keys;

static Keys list_keys(const Plot *plot)
{
    const Shades *shades = &plot->shades;
    Keys keys = {0};
    for (size_t i = 0; i < shades->classes.names.count && i < MOST_CLASSES; i++)
        PUSH(plot->arena, &keys, (Key){shades->classes.names.items[i], i});
    if (shades->has_no_value)
        PUSH(plot->arena, &keys, (Key){"no value", SHADE_NO_VALUE});
    Levels plain = {0};
    for (size_t i = 0; i < plot->traces.count; i++) {
        const Trace *trace = &plot->traces.items[i];
        if (trace->key && !trace->colour && trace->rows && shade_of(plot, trace, 0) == SHADE_PLAIN)
            levels_add(plot->arena, &plain, trace->key);
    }
    for (size_t i = 0; i < plain.names.count; i++)
        PUSH(plot->arena, &keys, (Key){plain.names.items[i], SHADE_PLAIN});
    return keys;
}

/* A sample of each mark that bears the key, centred on `at`. */
static void draw_glyph(Canvas *canvas, const Plot *plot, Key key, Point at)
{
    const double half = GLYPH_WIDTH / 2.0;
    for (size_t i = 0; i < plot->traces.count; i++) {
        const Trace *trace = &plot->traces.items[i];
        if (trace->colour ? key.shade == SHADE_PLAIN : !text_equal(trace->key, key.name))
            continue;
        Pen pen = shade_pen(plot, trace, key.shade);
        if (trace->mark == MARK_POINTS || (trace->mark == MARK_TEXT && !plot_has(plot, MARK_POINTS))) {
            Path centre = {0};
            PUSH(plot->arena, &centre, at);
            pen.width = 8;
            canvas_symbols(canvas, centre, shade_symbol(plot, trace, key.shade), pen);
        } else if (pen.width > 0) {
            if (trace->mark != MARK_INTERVAL || !plot_has(plot, MARK_BARS))
                canvas_segment(canvas, (Point){at.x - half, at.y}, (Point){at.x + half, at.y}, pen);
        } else if (trace->mark != MARK_TEXT) {
            canvas_box(canvas, (Box){at.x - half, at.y - 5, GLYPH_WIDTH, 10}, pen);
        }
    }
}

static Paragraph key_name(Arena *arena, Key key, double room)
{
    Label style = small_label(key.name, ANCHOR_START);
    style.colour = COLOUR_INK;
    return paragraph_fit(arena, style, room - GLYPH_WIDTH - GLYPH_GAP, 3);
}

/* Adds them at the foot of `used`, in no more than the width `room`, and enlarges `used`. */
static void draw_keys(Canvas *canvas, const Plot *plot, Keys keys, double room, bool one_column, Box *used)
{
    double pitch = 0;
    for (size_t i = 0; i < keys.count; i++)
        pitch = fmax(pitch,
                     key_name(plot->arena, keys.items[i], fmin(room, 380)).width + GLYPH_WIDTH + GLYPH_GAP);
    const size_t columns = one_column ? 1 : (size_t)fmax((room + COLUMN_GAP) / (pitch + COLUMN_GAP), 1);
    for (size_t first = 0; first < keys.count; first += columns) {
        double height = LEADING * SMALL_FONT;
        for (size_t i = first; i < first + columns && i < keys.count; i++) {
            const Paragraph name = key_name(plot->arena, keys.items[i], fmin(room, 380));
            const double left = (double)(i - first) * (pitch + COLUMN_GAP), top = used->top + used->height;
            draw_glyph(canvas, plot, keys.items[i],
                       (Point){used->left + left + GLYPH_WIDTH / 2.0, top + LEADING * SMALL_FONT / 2});
            paragraph_draw(canvas, &name,
                           (Point){used->left + left + GLYPH_WIDTH + GLYPH_GAP, top + name.height / 2});
            height = fmax(height, name.height);
            used->width = fmax(used->width, left + pitch);
        }
        used->height += height + 5;
    }
}

double ramp_draw(Canvas *canvas, const Shades *shades, Point corner, double width)
{
    Scale scale = {.low = shades->low, .high = shades->high};
    const Panel bar = {.scale = {&scale}, .box = {corner.x, corner.y, width, RAMP_HEIGHT}};
    const double step = width / RAMP_STEPS;
    for (size_t i = 0; i < RAMP_STEPS; i++)
        canvas_box(canvas, (Box){corner.x + (double)i * step, corner.y, step, RAMP_HEIGHT},
                   (Pen){.colour = ramp_step_colour(shades, i), .crisp = true});
    return x_ticks_draw(canvas, &bar, scale_ticks(canvas->arena, &scale, 6), 11);
}

bool legend_fits_beside(const Canvas *canvas, size_t keys)
{
    return FIGURE_WIDTH - canvas->width - 16 >= NARROWEST_BESIDE && keys <= 16;
}

double legend_draw_at(Canvas *canvas, const Plot *plot, Point corner, bool one_column)
{
    const Keys keys = list_keys(plot);
    if (!keys.count && !plot->shades.is_ramp)
        return corner.y;
    Box used = {.left = corner.x, .top = corner.y};
    const double room = FIGURE_WIDTH - MARGIN - used.left;
    Label style = small_label(plot->shades.title, ANCHOR_START);
    style.bold = true;
    const Paragraph title = paragraph_fit(plot->arena, style, room, 2);
    paragraph_draw(canvas, &title, (Point){used.left, used.top + title.height / 2});
    used.width = title.width;
    used.height = title.lines.count ? title.height + 5 : 0;
    if (plot->shades.is_ramp) {
        const Point start = {used.left + 4, used.top + used.height};
        used.height = ramp_draw(canvas, &plot->shades, start, RAMP_WIDTH) + 6 - used.top;
        used.width = fmax(used.width, RAMP_WIDTH + 16);
    }
    draw_keys(canvas, plot, keys, room, one_column, &used);
    canvas->width = fmax(canvas->width, used.left + used.width + MARGIN);
    canvas->height = fmax(canvas->height, used.top + used.height - 4);
    return used.top + used.height;
}

void legend_draw(Canvas *canvas, const Plot *plot)
{
    const Box first = plot->panels.items[0].box;
    const bool beside = legend_fits_beside(canvas, list_keys(plot).count);
    legend_draw_at(canvas, plot,
                   beside ? (Point){canvas->width + 10, first.top}
                          : (Point){fmin(first.left, 300), canvas->height + 12},
                   beside);
}
