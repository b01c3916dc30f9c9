/* Narrow panels side by side on one y axis, each as wide as its values need at one scale: the stratigraphic
 * diagram. The tasks of a sweep get a row each. */
#include "stages/figures/plot.h"

enum { STRIP_GAP = 7, NARROWEST_STRIP = 22, STRIP_HEIGHT = 460, LONGEST_HEADING = 150, HEADING_ANGLE = 55 };

static Paragraph heading(Arena *arena, const Panel *panel)
{
    Label style = title_label(panel->facet_name, ANCHOR_START);
    style.size = SMALL_FONT;
    style.angle = HEADING_ANGLE;
    return paragraph_fit(arena, style, LONGEST_HEADING, 1);
}

static double strip_width(const Scale *scale, double pixels_per_unit)
{
    return fmax((scale->high - scale->low) * pixels_per_unit, NARROWEST_STRIP);
}

/* The scale at which the strips fill the room, though the widest is never squeezed to a sliver. */
static double fitting_scale(const Scale *const *scales, size_t count, double room)
{
    double widest = 0;
    for (size_t i = 0; i < count; i++)
        widest = fmax(widest, scales[i] ? scales[i]->high - scales[i]->low : 0);
    int pixels = 260;
    for (; pixels > 80; pixels--) {
        double total = 0;
        for (size_t i = 0; i < count; i++)
            total += scales[i] ? strip_width(scales[i], pixels / widest) + STRIP_GAP : 0;
        if (total <= room)
            break;
    }
    return pixels / widest;
}

typedef struct {
    double *lefts; /* for each facet */
    double pixels_per_unit, right, headroom;
} Strips;

static Strips plan_strips(Canvas *canvas, const Plot *plot, double left)
{
    Strips strips = {.lefts = NEW(plot->arena, double, plot->facet_count), .right = left};
    Scale **scales = NEW(plot->arena, Scale *, plot->facet_count);
    for (size_t p = 0; p < plot->panels.count; p++) {
        const Panel *panel = &plot->panels.items[p];
        scales[panel->facet] = panel->scale[X];
        strips.headroom =
            fmax(strips.headroom, heading(plot->arena, panel).width * sin(radians(HEADING_ANGLE)));
    }
    strips.pixels_per_unit =
        fitting_scale((const Scale *const *)scales, plot->facet_count, FIGURE_WIDTH - left - 40);

    for (size_t i = 0; i < plot->facet_count; i++) {
        if (!scales[i])
            continue;
        const double width = strip_width(scales[i], strips.pixels_per_unit);
        scales[i]->high = scales[i]->low + width / strips.pixels_per_unit;
        strips.lefts[i] = strips.right;
        strips.right += width + STRIP_GAP;
    }
    canvas->width = strips.right;
    return strips;
}

/* Returns the bottom of its labels. */
static double draw_strip(Canvas *canvas, Plot *plot, const Strips *strips, Panel *panel, double top,
                         bool first)
{
    const Scale *x = panel->scale[X];
    panel->box =
        (Box){strips->lefts[panel->facet], top, (x->high - x->low) * strips->pixels_per_unit, STRIP_HEIGHT};
    const Paragraph title = heading(plot->arena, panel);
    paragraph_draw(canvas, &title, (Point){panel->box.left + 5, top - 7});
    canvas->width =
        fmax(canvas->width, panel->box.left + 5 + title.width * cos(radians(HEADING_ANGLE)) + SMALL_FONT);
    y_axis_draw(canvas, panel, first);
    marks_draw(canvas, plot, panel);
    double step = round_step(NARROWEST_STRIP / strips->pixels_per_unit);
    if (step > x->high - x->low)
        step = round_step(0.4 * step);
    Ticks ticks = ticks_every(plot->arena, x->low, x->high, step);
    /* Every strip starts at zero, and saying so would crowd out the label that gives its scale. */
    if (ticks.count > 1 && ticks.items[0].value == 0)
        ticks = (Ticks){ticks.items + 1, ticks.count - 1, 0};
    return x_ticks_draw(canvas, panel, ticks, STRIP_GAP - 1);
}

void strips_draw(Canvas *canvas, Plot *plot)
{
    const double left =
        MARGIN + y_title_width(plot) + y_axis_width(plot->arena, plot->panels.items[0].scale[Y]);
    const Strips strips = plan_strips(canvas, plot, left);
    double top = 0, bottom = 0;
    for (size_t p = 0; p < plot->panels.count; p++) {
        Panel *panel = &plot->panels.items[p];
        const bool first = p == 0 || !text_equal(panel->task_name, panel[-1].task_name);
        if (first) {
            Label style = title_label(panel->task_name, ANCHOR_START);
            style.bold = true;
            const Paragraph task = paragraph_fit(plot->arena, style, strips.right - left, 3);
            top = bottom + (p ? 20 : plot->top);
            paragraph_draw(canvas, &task, (Point){left, top + task.height / 2});
            top += task.height + strips.headroom + SMALL_FONT + 4;
        }
        bottom = draw_strip(canvas, plot, &strips, panel, top, first);
    }
    const double block_top = plot->panels.items[0].box.top;
    const Box block = {left, block_top, strips.right - left, top + STRIP_HEIGHT - block_top};
    canvas->height = axis_titles_draw(canvas, plot, block, bottom);
}
