#include "stages/figures/render.h"

#include "stages/figures/plot.h"

/* Whether two classes meet in one category of a panel. */
static bool classes_share_categories(const Plot *plot, const Panel *panel, size_t index)
{
    const Trace *trace = &plot->traces.items[index];
    const Dimension dimension = panel->scale[Y]->categorical ? Y : X;
    const Scale *scale = panel->scale[dimension];
    const bool can_dodge = trace->mark == MARK_BARS || trace->mark == MARK_BOXES ||
                           trace->mark == MARK_POINTS || trace->mark == MARK_INTERVAL;
    if (!can_dodge || !scale->categorical || !trace->at[dimension] || !trace->colour || !trace->colour->texts)
        return false;
    const char **classes = NEW(plot->arena, const char *, scale->levels.names.count);
    for (size_t k = 0; k < panel->rows[index].count; k++) {
        const size_t row = panel->rows[index].items[k];
        const double category = scale_position(scale, trace->at[dimension], row);
        if (isnan(category))
            continue;
        const char **class = &classes[(size_t)category];
        if (*class && !text_equal(*class, trace->colour->texts[row]))
            return true;
        *class = trace->colour->texts[row];
    }
    return false;
}

static Paragraph heading_of(const Plot *plot)
{
    return paragraph_fit(plot->arena, heading_label(plot->figure->heading), FIGURE_WIDTH - 2 * MARGIN, 3);
}

void remarks_draw(Canvas *canvas, const Plot *plot)
{
    for (size_t i = 0; i < plot->remarks.count; i++) {
        const Paragraph remark = paragraph_fit(plot->arena, small_label(plot->remarks.items[i], ANCHOR_START),
                                               FIGURE_WIDTH - 2 * MARGIN, 3);
        canvas->height += i ? 2 : 10;
        paragraph_draw(canvas, &remark, (Point){MARGIN, canvas->height + remark.height / 2});
        canvas->height += remark.height;
        canvas->width = fmax(canvas->width, remark.width + 2 * MARGIN);
    }
    canvas->height += MARGIN;
    if (plot->figure->heading)
        canvas->width = fmax(canvas->width, heading_of(plot).width + 2 * MARGIN);
}

/* Returns where the rest of the figure may begin. */
static double heading_draw(Canvas *canvas, const Plot *plot)
{
    if (!plot->figure->heading)
        return MARGIN;
    const Paragraph text = heading_of(plot);
    paragraph_draw(canvas, &text, (Point){MARGIN, MARGIN + text.height / 2});
    return MARGIN + text.height + 6;
}

bool figure_render(Arena *arena, const Figure *figure, const Products *tables, Names axes, Canvas *out)
{
    Plot plot = {.arena = arena, .figure = figure};
    *out = (Canvas){.arena = arena};
    const bool is_tree = figure->layer_count == 1 && figure->layers[0].mark == MARK_TREE;
    if (!is_tree && !plot_bind(&plot, tables, axes))
        return false;
    plot.top = heading_draw(out, &plot);
    if (is_tree)
        return tree_draw(out, &plot, tables, axes);
    plot.stacked =
        figure->layer_count == 1 && figure->layers[0].mark == MARK_BAND && figure->layers[0].colour;
    shades_train(&plot);
    scales_train(&plot);
    for (size_t p = 0; p < plot.panels.count; p++)
        for (size_t i = 0; i < plot.traces.count; i++)
            plot.dodged = plot.dodged || classes_share_categories(&plot, &plot.panels.items[p], i);
    const Panel *first = &plot.panels.items[0];
    const bool strips = figure->strips && !figure->log_x && !figure->diagonal && plot.aspect == 0 &&
                        !first->scale[X]->categorical && !first->scale[Y]->categorical;
    (strips ? strips_draw : lattice_draw)(out, &plot);
    legend_draw(out, &plot);
    if (plot.unlabelled)
        plot_remark(&plot, "Left out, for want of room: %zu label%s.", plot.unlabelled,
                    plural(plot.unlabelled));
    remarks_draw(out, &plot);
    return true;
}
