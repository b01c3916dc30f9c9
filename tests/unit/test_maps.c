/* Maps, drawn from grids in a scratch cache, and the files that figures become. */
#include "engine/base/library.h"
#include "engine/base/pool.h"
#include "engine/cache/store.h"
#include "stages/figures/plot.h"
#include "stages/figures/png.h"
#include "stages/figures/print.h"
#include "stages/figures/reduce.h"
#include "stages/figures/render.h"
#include "stages/numerics/summary.h"
#include "tests/support/drawing.h"

#include <cairo/cairo.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const Figure figure = {"map", .colour_label = "Rain (mm)",
                              LAYERS({MARK_MAP, "points", .colour = "kind"})};

static Grid grid_of(Arena *arena, Raster raster, const double *values)
{
    Store *store = NEW(arena, Store, 1);
    Error err;
    store->folder = scratch_folder(arena);
    Grid grid = grid_new(&(StageCall){.arena = arena, .store = store}, &raster);
    grid_add_layer(arena, &grid, "rain");
    assert_true(grid_write_layer(&grid, 0, values, &err));
    return grid;
}

static double *noise(Arena *arena, Rng *rng, size_t count, double missing)
{
    double *values = NEW(arena, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = rng_uniform(rng) < missing ? NAN : rng_uniform(rng);
    return values;
}

static Canvas render(Arena *arena, MapSheets sheets, Names axes, const char *points)
{
    Products tables = {0};
    if (points)
        PUSH(arena, &tables, (Product){PRODUCT_TABLE, "points", .table = parse_csv(arena, points)});
    Canvas canvas;
    Error err;
    assert_true(map_render(arena, &figure, sheets, &tables, axes, &canvas, &err));
    assert_tidy_canvas(arena, &canvas, "map");
    return canvas;
}

static Canvas render_one(Arena *arena, Grid grid, const char *points)
{
    return render(arena, (MapSheets){&(MapSheet){.grid = grid, .all_layers = 1}, 1, 1}, (Names){0}, points);
}

static const Shape *nth_shape(const Canvas *canvas, ShapeType type, size_t n)
{
    for (size_t i = 0; i < canvas->shapes.count; i++)
        if (canvas->shapes.items[i].type == type && n-- == 0)
            return &canvas->shapes.items[i];
    return NULL;
}

static const Shape *the_shape(const Canvas *canvas, ShapeType type, size_t n)
{
    const Shape *shape = nth_shape(canvas, type, n);
    if (!shape)
        abort();
    return shape;
}

static Point label_at(const Canvas *canvas, const char *text)
{
    const Label *label = find_label(canvas, text);
    if (!label)
        fail_msg("'%s' is not drawn", text);
    return label ? label->at : (Point){0};
}

TEST(a_reduced_cell_is_the_mean_or_the_majority_of_its_block)
{
    enum { COLUMNS = 1001, ROWS = 1203, FACTOR = 7 }; /* several bands, and blocks that straddle tiles */
    Rng rng = rng_seeded(1);
    double *values = noise(arena, &rng, (size_t)COLUMNS * ROWS, 0.9);
    for (size_t i = 0; i < (size_t)COLUMNS * ROWS; i++)
        values[i] = round(values[i]);
    const Grid grid = grid_of(arena, (Raster){COLUMNS, ROWS, 0, 20, 0.01, 0.01, NULL}, values);
    const Raster reduced = raster_reduce(&grid.raster, FACTOR);
    assert_near((double)reduced.rows * reduced.height, 12.03, 1e-9);
    Moments *blocks = NEW(arena, Moments, raster_cells(&reduced));
    for (size_t i = 0; i < (size_t)COLUMNS * ROWS; i++)
        moments_add(&blocks[i / COLUMNS / FACTOR * reduced.columns + i % COLUMNS / FACTOR], values[i]);
    Error err;
    const double *means = layer_reduce(arena, &grid, 0, FACTOR, false, &err),
                 *votes = layer_reduce(arena, &grid, 0, FACTOR, true, &err);
    for (size_t i = 0; i < raster_cells(&reduced); i++) {
        const double mean = moments_mean(blocks[i]);
        assert_true(isnan(mean) ? isnan(means[i]) && isnan(votes[i]) : fabs(means[i] - mean) < 1e-12);
        assert_true(!(fabs(mean - 0.5) > 1e-9) || votes[i] == round(mean));
    }
}

TEST(cells_points_and_degrees_agree_across_180)
{
    const double values[] = {0, 1, NAN, 2, 3, 4, 5, 6};
    const Canvas canvas = render_one(arena, grid_of(arena, (Raster){4, 2, 160, 10, 10, 10, NULL}, values),
                                     "lon,lat\n-170,0\n0,0\n");
    const Image *image = the_shape(&canvas, SHAPE_IMAGE, 0)->image;
    assert_int_equal(image->colours[image->pixels[0]], ramp_colour(RAMP_VIVID, 0));
    assert_int_equal(image->pixels[2], IMAGE_CLEAR);
    assert_int_equal(image->colours[image->pixels[7]], ramp_colour(RAMP_VIVID, 1));
    assert_near(image->box.width / image->box.height, 2, 1e-9);
    assert_near(label_at(&canvas, "180°").x, image->box.left + image->box.width / 2, 1e-6);
    const Path dots = the_shape(&canvas, SHAPE_DOTS, 0)->path;
    assert_int_equal(dots.count, 1);
    assert_near(dots.items[0].x, label_at(&canvas, "170°W").x, 1e-6);
    assert_near(dots.items[0].y, label_at(&canvas, "0°").y, 1e-6);
    label_at(&canvas, "Not drawn, for want of a place on the grid: 1 point.");
    label_at(&canvas, "Rain (mm)");
    /* Three sides of the empty cell; the grid's own edge is no coast. */
    assert_int_equal(the_shape(&canvas, SHAPE_LINES, 0)->path.count, 3 * 3 - 1);
}

TEST(a_projected_grid_is_labelled_in_degrees)
{
    static const char mercator[] =
        "PROJCS[\"m\",GEOGCS[\"s\",DATUM[\"s\",SPHEROID[\"s\",6371000,0]],PRIMEM[\"Greenwich\",0],UNIT["
        "\"degree\",0.0174532925199433]],PROJECTION[\"Mercator_1SP\"],PARAMETER[\"central_meridian\",0],"
        "PARAMETER[\"scale_factor\",1],UNIT[\"metre\",1]]";
    const double values[] = {1, 2, 3, 4}, side = 5e6, radius = 6371000;
    const Canvas canvas =
        render_one(arena, grid_of(arena, (Raster){2, 2, 0, 2 * side, side, side, mercator}, values), NULL);
    const Box box = the_shape(&canvas, SHAPE_IMAGE, 0)->image->box;
    assert_near((label_at(&canvas, "60°E").x - box.left) / box.width, radius * M_PI / 3 / (2 * side), 1e-6);
    assert_near((label_at(&canvas, "60°N").y - box.top) / box.height,
                1 - radius * atanh(sin(M_PI / 3)) / (2 * side), 1e-6);
}

TEST(a_sweep_is_a_table_on_one_scale_and_says_what_it_leaves_out)
{
    const Raster raster = {2, 1, 0, 10, 5, 10, NULL};
    const Grid low = grid_of(arena, raster, (const double[]){0, 1}),
               high = grid_of(arena, raster, (const double[]){1, 2});
    MapSheets sheets = {0};
    for (size_t task = 0; task < 300; task++) {
        const char *labels[] = {text_format(arena, "%zu", task / 3), text_format(arena, "m%zu", task % 3)};
        PUSH(arena, &sheets,
             (MapSheet){.grid = task % 3 ? high : low,
                        .all_layers = 1,
                        .labels = COPY(arena, const char *, labels, 2)});
    }
    const Canvas canvas = render(arena, sheets, names_from(WORDS("draw", "model")), NULL);
    assert_true(nth_shape(&canvas, SHAPE_IMAGE, MOST_MAPS - 1) &&
                !nth_shape(&canvas, SHAPE_IMAGE, MOST_MAPS));
    const Image *first = the_shape(&canvas, SHAPE_IMAGE, 0)->image,
                *second = the_shape(&canvas, SHAPE_IMAGE, 1)->image;
    assert_int_equal(first->pixels[1], second->pixels[0]);
    assert_int_equal(second->pixels[1], RAMP_STEPS - 1);
    assert_near(label_at(&canvas, "model: m1").x, second->box.left, 1e-9);
    label_at(&canvas, "Only 24 of 300 maps are drawn: the first 8 of draw.");
}

TEST(maps_of_any_shape_and_number_are_tidy)
{
    Rng rng = rng_seeded(2);
    for (size_t turn = 0; turn < 60; turn++) {
        const size_t columns = 1 + rng_below(&rng, 80), rows = 1 + rng_below(&rng, 40);
        const double size = pow(10, -4 * rng_uniform(&rng)) * 2;
        const Raster raster = {columns, rows, 360 * rng_uniform(&rng) - 180, 90 * rng_uniform(&rng), size,
                               size,    NULL};
        Grid grid = grid_of(arena, raster, noise(arena, &rng, columns * rows, (double)(turn % 3) / 2));
        for (size_t left = rng_below(&rng, 4); left > 0; left--) {
            GridLayer layer = grid.layers.items[0];
            layer.name = text_format(arena, "a layer with a long name, number %zu", left);
            if (left == 2) {
                layer.codes = COPY(arena, double, ((const double[]){0, 1}), 2);
                layer.labels =
                    names_from(COPY(arena, const char *,
                                    WORDS("Tropical and subtropical moist broadleaf forests", "<b>"), 3));
            }
            PUSH(arena, &grid.layers, layer);
        }
        MapSheets sheets = {0};
        for (size_t left = 1 + rng_below(&rng, 12); left > 0; left--) {
            const char *label = text_format(arena, "%zu", left);
            PUSH(arena, &sheets,
                 (MapSheet){{.own_scales = turn % 2, .patches = turn % 7 == 0},
                            grid,
                            grid.layers.count,
                            COPY(arena, const char *, &label, 1)});
        }
        render(arena, sheets, names_from(WORDS("replicate")), NULL);
    }
}

static cairo_status_t take_bytes(void *context, unsigned char *out, unsigned size)
{
    const void *bytes = read_in_place(context, size);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_READ_ERROR;
}

#define DECODER(X) \
    X(cairo_image_surface_create_from_png_stream) \
    X(cairo_surface_status) \
    X(cairo_image_surface_get_data) X(cairo_image_surface_get_width) X(cairo_surface_destroy)

/* As 0xAARRGGBB, by way of libpng. */
static uint32_t decoded_pixel(Arena *arena, const Buffer *png, size_t x, size_t y)
{
    struct {
        DECODER(LIBRARY_MEMBER)
    } lib, *table = &lib;
    void *library = library_open("libcairo.so");
    DECODER(LIBRARY_BIND)
    Reader from = reader_open(arena, buffer_bytes(png));
    cairo_surface_t *surface = lib.cairo_image_surface_create_from_png_stream(take_bytes, &from);
    assert_int_equal(lib.cairo_surface_status(surface), CAIRO_STATUS_SUCCESS);
    uint32_t pixel;
    memcpy(&pixel,
           lib.cairo_image_surface_get_data(surface) +
               4 * (y * (size_t)lib.cairo_image_surface_get_width(surface) + x),
           4);
    lib.cairo_surface_destroy(surface);
    return pixel;
}

TEST(files_hold_what_was_drawn_and_no_date)
{
    const Image image = {
        {10, 10, 20, 10}, 2, 1, (const uint8_t[]){IMAGE_CLEAR, 1}, (const Colour[]){0, 0x123456}, 2};
    Canvas canvas = {.arena = arena, .width = 100, .height = 50};
    canvas_image(&canvas, image);
    canvas_box(&canvas, (Box){50, 0, 10, 10}, (Pen){.colour = 0xe69f00});
    canvas_label(&canvas, (Label){"Bét\xff\001ula \uFFFF", .at = {5, 35}, .size = 11});
    Buffer cells = {0}, png = {0}, pdf = {0};
    Error err;
    png_of_image(&image, &cells);
    assert_true(png_write(&canvas, &png, &err) && pdf_write(&canvas, &pdf, &err));
    assert_int_equal(decoded_pixel(arena, &cells, 0, 0), 0);
    assert_int_equal(decoded_pixel(arena, &cells, 1, 0), 0xff123456);
    assert_int_equal(decoded_pixel(arena, &png, 30, 30), 0xffffffff);
    assert_int_equal(decoded_pixel(arena, &png, 50, 30), 0xff123456);
    assert_int_equal(decoded_pixel(arena, &png, 110, 10), 0xffe69f00);
    assert_non_null(memmem(pdf.data, pdf.size, "/FontFile", strlen("/FontFile")));
    assert_null(memmem(pdf.data, pdf.size, "Date", strlen("Date")));
    buffer_free(&cells);
    buffer_free(&png);
    buffer_free(&pdf);
}

TEST(a_png_of_noise_holds_its_pixels)
{
    enum { COLUMNS = 7001, ROWS = 5, COUNT = COLUMNS * ROWS };
    Rng rng = rng_seeded(3);
    Colour *pixels = NEW(arena, Colour, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        pixels[i] = (Colour)rng_next(&rng) | 0xff000000;
    Buffer png = {0};
    png_of_colours(pixels, COLUMNS, ROWS, 240, &png);
    for (size_t i = 0; i < COUNT; i += (COUNT - 1) / 4)
        assert_int_equal(decoded_pixel(arena, &png, i % COLUMNS, i / COLUMNS), pixels[i]);
    buffer_free(&png);
}

TEST(a_figure_too_tall_for_cairo_is_drawn_less_finely)
{
    Canvas canvas = {.arena = arena, .width = 10, .height = 20000};
    canvas_box(&canvas, (Box){0, 19990, 10, 10}, (Pen){.colour = 0xe69f00});
    Buffer png = {0};
    Error err;
    assert_ok(png_write(&canvas, &png, &err), err);
    assert_int_equal(decoded_pixel(arena, &png, 8, 32760), 0xffe69f00);
    buffer_free(&png);
}

/* In so many sizes and directions that cairo has to evict glyphs all the time. */
static bool print_many_labels(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)context;
    Canvas canvas = {.arena = scratch, .width = 100, .height = 100};
    for (size_t i = 0; i < 120; i++)
        canvas_label(&canvas, (Label){text_format(scratch, "Bétula Ωж %zu Quercus", i * (index / 2 % 12)),
                                      .at = {5, 50}, .size = 8 + (double)((7 * i + index / 2 % 12) % 40) / 8,
                                      .bold = i % 3 == 0, .angle = (double)(i % 4) * 30});
    Buffer file = {0};
    const bool ok = (index % 2 ? pdf_write : png_write)(&canvas, &file, err);
    buffer_free(&file);
    return ok;
}

static void print_at_once(void *ok)
{
    Error err;
    *(bool *)ok = parallel_for(500, print_many_labels, NULL, &err);
}

TEST(threads_that_set_text_at_once_all_finish)
{
    bool ok = false;
    alarm(300); /* ends a deadlock */
    run_in_pool(24, print_at_once, &ok);
    alarm(0);
    assert_true(ok);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(a_reduced_cell_is_the_mean_or_the_majority_of_its_block),
                                       CASE(cells_points_and_degrees_agree_across_180),
                                       CASE(a_projected_grid_is_labelled_in_degrees),
                                       CASE(a_sweep_is_a_table_on_one_scale_and_says_what_it_leaves_out),
                                       CASE(maps_of_any_shape_and_number_are_tidy),
                                       CASE(files_hold_what_was_drawn_and_no_date),
                                       CASE(threads_that_set_text_at_once_all_finish),
                                       CASE(a_png_of_noise_holds_its_pixels),
                                       CASE(a_figure_too_tall_for_cairo_is_drawn_less_finely)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
