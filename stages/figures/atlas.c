/* Lays out and draws the maps of one figure. */
#include "stages/figures/atlas.h"
#include "stages/figures/render.h"

enum { GAP = 10, LABEL_ROOM = 44, TALLEST = 480, SHORTEST = 30, WIDEST_OWN_RAMP = 180 };

/* Without a projection, a kilometre is as long both ways at the middle latitude. */
static double aspect_of(const Atlas *atlas)
{
    const Extent view = atlas->view;
    const bool is_world = view.east - view.west > 300;
    const double x_unit = atlas->projection || is_world ? 1 : degree_width(view.south, view.north);
    return (view.north - view.south) / ((view.east - view.west) * x_unit);
}

static void size_panels(Atlas *atlas)
{
    const double aspect = aspect_of(atlas);
    /* A few wide maps are better one above another than small. */
    if (!atlas->is_table && aspect < 0.6 && atlas->panels.count > 1 && atlas->panels.count <= 8) {
        atlas->columns = atlas->panels.count == 2 ? 1 : 2;
        atlas->rows = (atlas->panels.count + atlas->columns - 1) / atlas->columns;
        for (size_t p = 0; p < atlas->panels.count; p++) {
            atlas->panels.items[p].row = p / atlas->columns;
            atlas->panels.items[p].column = p % atlas->columns;
        }
    }
    const double columns = (double)atlas->columns;
    const double room = (FIGURE_WIDTH - 2 * MARGIN - LABEL_ROOM - (columns - 1) * GAP) / columns;
    const double tallest = fmin(TALLEST, 1300 / (double)atlas->rows);
    atlas->width = fmax(fmin(room, tallest / aspect), fmin(room, 100));
    atlas->height = fmin(fmax(atlas->width * aspect, SHORTEST), tallest);
}

static bool has_panel_below(const Atlas *atlas, const MapPanel *panel)
{
    for (size_t p = 0; p < atlas->panels.count; p++)
        if (atlas->panels.items[p].column == panel->column && atlas->panels.items[p].row > panel->row)
            return true;
    return false;
}

/* Draws the headings of a row of panels, and returns their bottom. A table's columns are headed in every row,
 * so that a tall one can be read in part. */
static double draw_headings(Canvas *canvas, const Atlas *atlas, size_t row, Point corner)
{
    double height = 0;
    bool headed = false;
    for (const MapPanel *panel = atlas->panels.items; panel < atlas->panels.items + atlas->panels.count;
         panel++) {
        if (panel->row != row)
            continue;
        if (!headed) {
            const Paragraph title = paragraph_fit(atlas->arena, heading_label(panel->row_heading),
                                                  FIGURE_WIDTH - MARGIN - corner.x, 2);
            paragraph_draw(canvas, &title, (Point){corner.x, corner.y + title.height / 2});
            canvas->width = fmax(canvas->width, corner.x + title.width + MARGIN);
            corner.y += title.height;
            headed = true;
        }
        const Label style =
            atlas->is_table ? small_label(panel->heading, ANCHOR_START) : heading_label(panel->heading);
        const Paragraph title = paragraph_fit(atlas->arena, style, atlas->width + GAP - 4, 4);
        paragraph_draw(
            canvas, &title,
            (Point){corner.x + (double)panel->column * (atlas->width + GAP), corner.y + title.height / 2});
        height = fmax(height, title.height);
    }
    return corner.y + height + 3;
}

static bool has_own_ramps(const Atlas *atlas)
{
    size_t ramps = 0;
    for (size_t i = 0; i < atlas->scales.count; i++)
        ramps += atlas->scales.items[i]->is_ramp;
    return ramps > 1;
}

/* Returns the bottom of all that goes with it. */
static double draw_panel(Canvas *canvas, Atlas *atlas, const Graticule *graticule, size_t index, Box box)
{
    const MapPanel *panel = &atlas->panels.items[index];
    const bool labelled[] = {!has_panel_below(atlas, panel), panel->column == 0};
    atlas_draw_cells(canvas, atlas, panel, box);
    graticule_draw(canvas, graticule, box, labelled);
    atlas_draw_points(canvas, atlas, index, box);
    const double bottom = box.top + box.height + (labelled[X] ? graticule->below : 0);
    if (!has_own_ramps(atlas) || !panel->shades->is_ramp)
        return bottom;
    const double width = fmin(box.width - 16, WIDEST_OWN_RAMP);
    return ramp_draw(canvas, panel->shades, (Point){box.left + (box.width - width) / 2, bottom + 5}, width);
}

static void draw_legends(Canvas *canvas, const Atlas *atlas, Point first_panel)
{
    size_t keys = atlas->points.shades.classes.names.count;
    for (size_t i = 0; i < atlas->scales.count; i++)
        keys += atlas->scales.items[i]->classes.names.count;
    const bool beside = legend_fits_beside(canvas, keys);
    Point corner =
        beside ? (Point){canvas->width + 6, first_panel.y} : (Point){first_panel.x, canvas->height + 10};
    for (size_t i = 0; i < atlas->scales.count; i++) {
        /* The keys look like those of tiles. */
        Plot cells = {.arena = atlas->arena, .figure = atlas->figure, .shades = *atlas->scales.items[i]};
        PUSH(atlas->arena, &cells.traces,
             (Trace){.mark = MARK_TILES, .colour = NEW(atlas->arena, Column, 1)});
        if (!cells.shades.is_ramp || !has_own_ramps(atlas))
            corner.y = legend_draw_at(canvas, &cells, corner, beside) + 6;
    }
    legend_draw_at(canvas, &atlas->points, corner, beside);
}

bool map_render(Arena *arena, const Figure *figure, MapSheets sheets, const Products *tables, Names axes,
                Canvas *out, Error *err)
{
    *out = (Canvas){.arena = arena};
    Atlas atlas = {.arena = arena,
                   .figure = figure,
                   .map = &sheets.items[0].map,
                   .projection = sheets.items[0].grid.raster.projection,
                   .points = {.arena = arena, .figure = figure}};
    atlas_choose_panels(&atlas, sheets, axes);
    if (!atlas.panels.count)
        return true;
    if (!atlas_bind_points(&atlas, tables, axes, err))
        return false;
    size_panels(&atlas);
    Graticule graticule;
    if (!atlas_read_cells(&atlas, err) || !graticule_make(&atlas, &graticule, err))
        return false;
    Point first = {MARGIN + fmax(graticule.left, 4), 0};
    out->width = first.x + (double)atlas.columns * (atlas.width + GAP);
    for (size_t row = 0; row < atlas.rows; row++) {
        const double top =
            draw_headings(out, &atlas, row, (Point){first.x, row ? out->height + GAP : MARGIN});
        first.y = row ? first.y : top;
        for (size_t p = 0; p < atlas.panels.count; p++) {
            const Box box = {first.x + (double)atlas.panels.items[p].column * (atlas.width + GAP), top,
                             atlas.width, atlas.height};
            if (atlas.panels.items[p].row == row)
                out->height = fmax(out->height, draw_panel(out, &atlas, &graticule, p, box));
        }
    }
    draw_legends(out, &atlas, first);
    remarks_draw(out, &atlas.points);
    return true;
}
