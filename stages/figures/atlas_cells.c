/* The cells of maps: their scales, their colours and the outline of the land. */
#include "stages/figures/atlas.h"
#include "stages/figures/reduce.h"
#include "stages/numerics/summary.h"

/* The page bounds a figure's size: there are at most this many cells, and strokes of outline, to a pixel. */
static const double FINEST_CELLS = 2, MOST_STROKES = 0.06;
enum { SAMPLE_FOR_TAILS = 4000 };

static const GridLayer *layer_of(const MapPanel *panel)
{
    return &panel->sheet->grid.layers.items[panel->layer];
}

static bool share_a_scale(const Atlas *atlas, const MapPanel *a, const MapPanel *b)
{
    const GridLayer *first = layer_of(a), *second = layer_of(b);
    if (layer_is_categorical(first) != layer_is_categorical(second))
        return false;
    if (text_equal(first->name, second->name))
        return true;
    if (!layer_is_categorical(first))
        return !atlas->map->own_scales;
    return names_equal(first->labels, second->labels) || a->sheet->all_layers == 1;
}

static void find_scale(Atlas *atlas, MapPanel *panel)
{
    const GridLayer *layer = layer_of(panel);
    for (const MapPanel *earlier = atlas->panels.items; !panel->shades && earlier < panel; earlier++)
        if (share_a_scale(atlas, earlier, panel))
            panel->shades = earlier->shades;
    if (!panel->shades) {
        panel->shades = NEW(atlas->arena, Shades, 1);
        *panel->shades = (Shades){.is_ramp = !layer_is_categorical(layer),
                                  .pale_first = atlas->map->pale_first && layer_is_categorical(layer),
                                  .low = INFINITY,
                                  .high = -INFINITY,
                                  .title = layer->name};
        PUSH(atlas->arena, &atlas->scales, panel->shades);
    } else if (!text_equal(panel->shades->title, layer->name)) {
        panel->shades->title = NULL;
    }
    Shades *shades = panel->shades;
    for (size_t i = 0; i < layer->labels.count; i++)
        levels_add(atlas->arena, &shades->classes, layer->labels.items[i]);
    if (shades->classes.names.count > MOST_CLASSES)
        plot_remark(&atlas->points,
                    "Only the first %d categories have colours of their own; the rest are grey.",
                    MOST_CLASSES);
    const CellSummary summary = grid_layer_summary(&panel->sheet->grid, panel->layer);
    shades->low = fmin(shades->low, summary.least);
    shades->high = fmax(shades->high, summary.greatest);
}

/* A few extreme cells, as of population, would leave all the others one colour. */
static void trim_tails(Atlas *atlas, Shades *shades)
{
    VECTOR(double) sample = {0};
    for (const MapPanel *panel = atlas->panels.items; panel < atlas->panels.items + atlas->panels.count;
         panel++) {
        const size_t cells = raster_cells(&panel->raster), stride = cells / SAMPLE_FOR_TAILS | 1;
        for (size_t i = 0; panel->shades == shades && i < cells; i += stride)
            PUSH(atlas->arena, &sample, panel->values[i]);
    }
    const Sorted sorted = sorted_values(atlas->arena, sample.items, sample.count, 1);
    const double low = sorted_quantile(sorted, 0.01), high = sorted_quantile(sorted, 0.99), span = high - low;
    if (!(span > 0 && span < 0.4 * (shades->high - shades->low)))
        return;
    shades->low = low - shades->low > span / 4 ? low : shades->low;
    shades->high = shades->high - high > span / 4 ? high : shades->high;
    plot_remark(&atlas->points,
                "The most extreme cells, about 1 in 100, lie beyond the %s and have the colour of its end.",
                atlas->scales.count > 1 && shades->title
                    ? text_format(atlas->arena, "scale of %s", shades->title)
                    : "colour scale");
}

static void finish_ramp(Atlas *atlas, Shades *shades)
{
    const Map *map = atlas->map;
    if (map->low == 0 && map->high == 0) {
        trim_tails(atlas, shades);
    } else {
        if (shades->low < map->low - 1e-6 * fabs(map->low) ||
            shades->high > map->high + 1e-6 * fabs(map->high))
            plot_remark(&atlas->points, "Cells beyond the colour scale have the colour of its end.");
        shades->low = map->low;
        shades->high = map->high;
    }
    shades->low = fmax(shades->low, -1e150);
    shades->high = fmin(shades->high, 1e150);
    shades_finish_ramp(shades, !map->diverging ? RAMP_VIVID : map->reversed ? RAMP_REVERSED : RAMP_DIVERGING);
}

bool atlas_read_cells(Atlas *atlas, Error *err)
{
    const Extent view = atlas->view;
    for (MapPanel *panel = atlas->panels.items; panel < atlas->panels.items + atlas->panels.count; panel++) {
        const Grid *grid = &panel->sheet->grid;
        const double across = (view.east - view.west) / grid->raster.width / atlas->width,
                     down = (view.north - view.south) / grid->raster.height / atlas->height;
        const size_t factor = (size_t)ceil(fmin(fmax(across, down) / FINEST_CELLS, MOST_RASTER_SIDE));
        panel->raster = raster_reduce(&grid->raster, factor);
        panel->values = layer_reduce(atlas->arena, grid, panel->layer, factor, atlas->map->patches, err);
        if (!panel->values)
            return false;
        if (!atlas->map->outline_only && !atlas->map->patches)
            find_scale(atlas, panel);
    }
    for (size_t i = 0; i < atlas->scales.count; i++)
        if (atlas->scales.items[i]->is_ramp)
            finish_ramp(atlas, atlas->scales.items[i]);
    if (atlas->scales.count == 1 && atlas->figure->colour_label)
        atlas->scales.items[0]->title = atlas->figure->colour_label;
    return true;
}

static uint8_t cell_shade(const Atlas *atlas, const MapPanel *panel, double value)
{
    if (isnan(value))
        return IMAGE_CLEAR;
    if (!panel->shades)
        return atlas->map->outline_only ? SHADE_PLAIN : (uint8_t)fmod(fabs(value), FILL_COUNT);
    if (panel->shades->is_ramp)
        return (uint8_t)ramp_step(panel->shades, value);
    const size_t code = layer_find_code(layer_of(panel), value);
    const size_t class = code == NOT_FOUND
                             ? NOT_FOUND
                             : levels_find(&panel->shades->classes, layer_of(panel)->labels.items[code]);
    return class < MOST_CLASSES ? (uint8_t) class : SHADE_NO_VALUE;
}

static const Colour *shade_colours(Arena *arena, const Shades *shades)
{
    Colour *colours = NEW(arena, Colour, SHADE_COUNT);
    for (size_t i = 0; i < RAMP_STEPS; i++)
        colours[i] = shades && shades->is_ramp ? ramp_step_colour(shades, i) : fill_colour(i);
    if (shades && shades->pale_first)
        colours[0] = COLOUR_LAND;
    colours[SHADE_NO_VALUE] = COLOUR_NO_VALUE;
    colours[SHADE_PLAIN] = COLOUR_LAND;
    return colours;
}

/* The cells whose centres are in view. */
static Image image_of(const Atlas *atlas, const MapPanel *panel, Box box)
{
    const Raster *raster = &panel->raster;
    const Extent view = atlas->view;
    const double left = fmax(round((view.west - raster->west) / raster->width), 0),
                 top = fmax(round((raster->north - view.north) / raster->height), 0);
    const double right = fmin(round((view.east - raster->west) / raster->width), (double)raster->columns),
                 bottom = fmin(round((raster->north - view.south) / raster->height), (double)raster->rows);
    if (right <= left || bottom <= top)
        return (Image){0};
    const double x_unit = box.width / (view.east - view.west),
                 y_unit = box.height / (view.north - view.south);
    const double x = fmax((raster->west + left * raster->width - view.west) * x_unit, 0),
                 y = fmax((view.north - raster->north + top * raster->height) * y_unit, 0);
    Image image = {
        .box = {box.left + x, box.top + y, fmin((right - left) * raster->width * x_unit, box.width - x),
                fmin((bottom - top) * raster->height * y_unit, box.height - y)},
        .columns = (size_t)(right - left),
        .rows = (size_t)(bottom - top),
        .colours = shade_colours(atlas->arena, panel->shades),
        .colour_count = SHADE_COUNT,
    };
    uint8_t *pixels = NEW_UNSET(atlas->arena, uint8_t, image.columns * image.rows);
    image.pixels = pixels;
    for (size_t row = 0; row < image.rows; row++) {
        const double *values = panel->values + ((size_t)top + row) * raster->columns + (size_t)left;
        for (size_t column = 0; column < image.columns; column++, pixels++)
            *pixels = column && values[column] == values[column - 1]
                          ? pixels[-1]
                          : cell_shade(atlas, panel, values[column]);
    }
    return image;
}

/* Adds the edges between pixels that are clear and those that are not, where they run along one dimension. */
static void add_edges(Arena *arena, const Image *image, Dimension along, Path *path)
{
    const size_t counts[] = {image->columns, image->rows}, strides[] = {1, image->columns};
    const double width = image->box.width / (double)image->columns,
                 height = image->box.height / (double)image->rows;
    for (size_t line = 1; line < counts[other(along)]; line++) {
        const uint8_t *after = image->pixels + line * strides[other(along)],
                      *before = after - strides[other(along)];
        bool within = false;
        for (size_t i = 0; i <= counts[along]; i++) {
            const bool is_edge = i < counts[along] && (before[i * strides[along]] == IMAGE_CLEAR) !=
                                                          (after[i * strides[along]] == IMAGE_CLEAR);
            if (is_edge == within)
                continue;
            if (is_edge)
                path_break(arena, path);
            path_add(arena, path, image->box.left + width * (double)(along == X ? i : line),
                     image->box.top + height * (double)(along == X ? line : i));
            within = is_edge;
        }
    }
}

void atlas_draw_cells(Canvas *canvas, const Atlas *atlas, const MapPanel *panel, Box box)
{
    const Image image = image_of(atlas, panel, box);
    if (!image.pixels)
        return;
    canvas_image(canvas, image);
    Path outline = {0};
    add_edges(atlas->arena, &image, X, &outline);
    add_edges(atlas->arena, &image, Y, &outline);
    /* Around small or scattered cells an outline would hide the colours, which show the land well enough. */
    if ((double)outline.count / 3 <= MOST_STROKES * box.width * box.height)
        canvas_lines(canvas, outline, (Pen){.colour = COLOUR_SOFT_INK, .width = 0.5, .crisp = true});
}
