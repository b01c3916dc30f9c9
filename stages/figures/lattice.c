/* Panels of one size, in rows and columns. */
#include "stages/figures/plot.h"

enum { TALLEST_PANEL = 520, WIDEST_TILE = 44, ROW_GAP = 16 };

typedef struct {
    size_t columns;
    bool shares_y; /* only the first column has labels on the y axis */
    double left;   /* of the first panel */
    double gutter; /* the room for those labels */
    double width;  /* of a panel */
    double pitch;  /* of categories on the y axis */
} Lattice;

static double between_panels(const Lattice *lattice)
{
    return PANEL_GAP + (lattice->shares_y ? 0 : lattice->gutter);
}

static double width_for(const Lattice *lattice, size_t columns)
{
    const double room = FIGURE_WIDTH - PANEL_GAP / 2.0 - lattice->left;
    return (room - (double)(columns - 1) * between_panels(lattice)) / (double)columns;
}

static double most_categories(const Plot *plot, Dimension dimension)
{
    double most = 0;
    for (size_t p = 0; p < plot->panels.count; p++)
        most = fmax(most, (double)plot->panels.items[p].scale[dimension]->levels.names.count);
    return most;
}

/* The least that a category on the x axis needs. */
static double category_width(const Plot *plot)
{
    return plot->dodged ? fmax(16, 8 * fmin((double)plot->shades.classes.names.count, PALETTE_SIZE)) : 16;
}

static bool is_series(const Plot *plot)
{
    for (size_t i = 0; plot->aspect == 0 && i < plot->traces.count; i++)
        if (plot->traces.items[i].mark == MARK_BAND ||
            (plot->traces.items[i].mark == MARK_LINE && plot->panels.items[0].rows[i].count > 60))
            return true;
    return false;
}

static size_t choose_columns(const Plot *plot, const Lattice *lattice)
{
    const size_t count = plot->panels.count;
    size_t facets = 1;
    while (facets < count &&
           text_equal(plot->panels.items[facets].task_name, plot->panels.items[0].task_name))
        facets++;
    const bool rows_of_names = plot->panels.items[0].scale[Y]->categorical;
    const double narrowest = fmax(rows_of_names ? 110 : 150,
                                  most_categories(plot, X) * (rows_of_names ? 24 : category_width(plot)));
    size_t columns = count == 4 && !rows_of_names ? 2 : count <= 4 ? count : count <= 9 ? 3 : 4;
    if (facets > 1 && facets <= 4 && count > facets)
        columns = facets;
    const size_t run = plot->figure->facet_run;
    if (run > 1 && run <= count) {
        const size_t whole_runs = columns > run ? columns - columns % run : run;
        if (width_for(lattice, whole_runs) >= narrowest)
            return whole_runs;
    }
    if (plot->stacked || (facets == 1 && count <= 4 && !rows_of_names && is_series(plot)))
        columns = count <= 4 ? 1 : 2; /* series read best long */
    while (columns > 1 && width_for(lattice, columns) < narrowest)
        columns--;
    /* No more than that many rows need, so that the last is not nearly empty. */
    return (size_t)ceil((double)count / ceil((double)count / (double)columns));
}

static Lattice plan_lattice(const Plot *plot)
{
    Lattice lattice = {.shares_y = true};
    for (size_t p = 0; p < plot->panels.count; p++) {
        const Scale *y = plot->panels.items[p].scale[Y];
        if (p > 0 && y == plot->panels.items[0].scale[Y])
            continue;
        lattice.shares_y = p == 0;
        lattice.gutter = fmax(lattice.gutter, y_axis_width(plot->arena, y));
        lattice.pitch = fmax(lattice.pitch, y_axis_pitch(plot->arena, y));
    }
    lattice.left = MARGIN + y_title_width(plot) + fmax(lattice.gutter, PANEL_GAP / 2.0);
    lattice.columns = choose_columns(plot, &lattice);
    const double across = most_categories(plot, X), down = most_categories(plot, Y);
    lattice.width = fmax(width_for(&lattice, lattice.columns), 16 * across);
    if (plot->aspect > 0)
        lattice.width = fmin(lattice.width, (plot->figure->diagonal ? 400 : TALLEST_PANEL) / plot->aspect);
    if (across > 0)
        lattice.width = fmin(lattice.width, fmax(200, across * (down > 0 ? WIDEST_TILE : 130)));
    if (across > 0 && down > 0)
        lattice.pitch = fmax(lattice.pitch, fmin(lattice.width / across, WIDEST_TILE) * 0.8);
    else if (plot->dodged)
        lattice.pitch =
            fmax(lattice.pitch, 6 + 6 * fmin((double)plot->shades.classes.names.count, PALETTE_SIZE));
    if (down > 0 && down <= 12)
        lattice.pitch = fmax(lattice.pitch, 24);
    return lattice;
}

static double panel_height(const Plot *plot, const Lattice *lattice, const Panel *panel)
{
    const Scale *y = panel->scale[Y];
    if (y->categorical)
        return lattice->pitch * (y->high - y->low);
    if (plot->aspect > 0)
        return lattice->width * plot->aspect;
    return fmin(fmax(0.8 * lattice->width, 130), plot->panels.count > 1 ? 220 : 330);
}

static Paragraph heading(Arena *arena, const Panel *panel, double width)
{
    const bool both = *panel->facet_name && *panel->task_name;
    const char *text = text_format(arena, "%s%s%s", panel->facet_name, both ? " · " : "", panel->task_name);
    return paragraph_fit(arena, heading_label(text), width, 4);
}

/* Returns the bottom of the row's labels. */
static double draw_row(Canvas *canvas, Plot *plot, const Lattice *lattice, Panel *panels, size_t count,
                       double top)
{
    double headroom = 0, bottom = top;
    for (size_t i = 0; i < count; i++)
        headroom = fmax(headroom, heading(plot->arena, &panels[i], lattice->width).height);
    top += headroom + 6;
    const double overhang =
        fmax(lattice->columns == 1 || !lattice->shares_y ? lattice->gutter : 0, PANEL_GAP / 2.0);
    for (size_t i = 0; i < count; i++) {
        Panel *panel = &panels[i];
        const double left = lattice->left + (double)i * (lattice->width + between_panels(lattice));
        const bool labelled = i == 0 || !lattice->shares_y;
        panel->box = (Box){left, top, lattice->width, panel_height(plot, lattice, panel)};
        const Paragraph title = heading(plot->arena, panel, lattice->width);
        paragraph_draw(canvas, &title, (Point){left, top - 5 - title.height / 2});
        y_axis_draw(canvas, panel, labelled);
        bottom = fmax(bottom, x_axis_draw(canvas, panel, left - overhang));
        marks_draw(canvas, plot, panel);
    }
    return bottom;
}

void lattice_draw(Canvas *canvas, Plot *plot)
{
    const Lattice lattice = plan_lattice(plot);
    const double width =
        (double)lattice.columns * (lattice.width + between_panels(&lattice)) - between_panels(&lattice);
    double bottom = plot->top;
    if (plot->title[Y] && y_title_width(plot) == 0) {
        /* A few rows are too short to stand a title beside, so it heads the column of names. */
        const Paragraph title = paragraph_fit(plot->arena, title_label(plot->title[Y], ANCHOR_START),
                                              lattice.left + width - MARGIN, 1);
        paragraph_draw(canvas, &title, (Point){MARGIN, bottom + title.height / 2});
        bottom += title.height;
    }
    for (size_t first = 0; first < plot->panels.count; first += lattice.columns) {
        const size_t left = plot->panels.count - first;
        bottom = draw_row(canvas, plot, &lattice, &plot->panels.items[first],
                          left < lattice.columns ? left : lattice.columns, bottom + (first ? ROW_GAP : 0));
    }
    const Box first = plot->panels.items[0].box, last = plot->panels.items[plot->panels.count - 1].box;
    const Box block = {lattice.left, first.top, width, last.top + last.height - first.top};
    bottom = axis_titles_draw(canvas, plot, block, bottom);
    canvas->height = fmax(canvas->height, bottom);
    canvas->width = lattice.left + width + PANEL_GAP / 2.0;
}
