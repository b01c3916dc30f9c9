#include "stages/figures/print.h"

#include "engine/base/library.h"
#include "stages/figures/png.h"
#include "stages/figures/typeset.h"

#include <cairo/cairo-pdf.h>
#include <pthread.h>
#include <string.h>

#define CAIRO_FUNCTIONS(X) \
    X(cairo_create) \
    X(cairo_destroy) \
    X(cairo_status) \
    X(cairo_status_to_string) \
    X(cairo_save) \
    X(cairo_restore) \
    X(cairo_translate) \
    X(cairo_scale) \
    X(cairo_rotate) \
    X(cairo_set_source_rgba) \
    X(cairo_set_source_surface) \
    X(cairo_get_source) \
    X(cairo_pattern_set_filter) \
    X(cairo_set_antialias) \
    X(cairo_set_line_width) \
    X(cairo_set_line_cap) \
    X(cairo_set_line_join) \
    X(cairo_set_dash) \
    X(cairo_move_to) \
    X(cairo_line_to) \
    X(cairo_rectangle) \
    X(cairo_stroke) \
    X(cairo_fill) \
    X(cairo_select_font_face) \
    X(cairo_set_font_size) \
    X(cairo_text_extents) \
    X(cairo_show_text) \
    X(cairo_font_options_create) \
    X(cairo_font_options_set_antialias) \
    X(cairo_font_options_set_hint_style) \
    X(cairo_font_options_set_hint_metrics) \
    X(cairo_set_font_options) \
    X(cairo_image_surface_create_for_data) \
    X(cairo_pdf_surface_create_for_stream) \
    X(cairo_pdf_surface_set_metadata) \
    X(cairo_surface_finish) \
    X(cairo_surface_status) \
    X(cairo_surface_destroy)

static struct {
    CAIRO_FUNCTIONS(LIBRARY_MEMBER)
} lib;
static cairo_font_options_t *font_options;
/* Held for whatever uses or lets go of a font: threads can deadlock over the glyph cache of cairo 1.16. */
static pthread_mutex_t font_lock = PTHREAD_MUTEX_INITIALIZER;

/* A full-width figure is 174 mm wide, a journal's two columns, and its small type is then 6.6 points. */
static const double UNITS_TO_THE_INCH = 120;
enum { PNG_SCALE = 2, MOST_PIXELS_A_SIDE = 32767 /* in cairo */ };

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* Fontconfig keeps its tables by offsets, which the leak checker cannot follow. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif

static void load(void)
{
    void *library = library_open("libcairo.so");
    __typeof__(lib) *table = &lib;
    CAIRO_FUNCTIONS(LIBRARY_BIND)
    /* Not the desktop's settings, which differ between machines. */
    font_options = lib.cairo_font_options_create();
    lib.cairo_font_options_set_antialias(font_options, CAIRO_ANTIALIAS_GRAY);
    lib.cairo_font_options_set_hint_style(font_options, CAIRO_HINT_STYLE_NONE);
    lib.cairo_font_options_set_hint_metrics(font_options, CAIRO_HINT_METRICS_OFF);
}

static void need_cairo(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

static void set_colour(cairo_t *to, Colour colour, double transparency)
{
    lib.cairo_set_source_rgba(to, (colour >> 16 & 0xff) / 255.0, (colour >> 8 & 0xff) / 255.0,
                              (colour & 0xff) / 255.0, 1 - transparency);
}

static void draw_path(cairo_t *to, const Shape *shape)
{
    const Pen *pen = &shape->pen;
    set_colour(to, pen->colour, pen->transparency);
    for (size_t i = 0; i < shape->path.count; i++) {
        const Point at = shape->path.items[i];
        if (isnan(at.x))
            continue;
        const bool starts = shape->type == SHAPE_DOTS || path_starts_run(shape->path, i);
        (starts ? lib.cairo_move_to : lib.cairo_line_to)(to, at.x, at.y);
        /* A line of no length shows its round ends: that is a dot. */
        if (shape->type == SHAPE_DOTS)
            lib.cairo_line_to(to, at.x, at.y);
    }
    /* Square ends and corners let cairo fill level and upright lines as boxes, which is far quicker. */
    lib.cairo_set_antialias(to, pen->crisp ? CAIRO_ANTIALIAS_NONE : CAIRO_ANTIALIAS_FAST);
    lib.cairo_set_line_cap(to, pen->crisp ? CAIRO_LINE_CAP_SQUARE : CAIRO_LINE_CAP_ROUND);
    lib.cairo_set_line_join(to, pen->crisp ? CAIRO_LINE_JOIN_MITER : CAIRO_LINE_JOIN_ROUND);
    lib.cairo_set_line_width(to, pen->width);
    lib.cairo_set_dash(to, (const double[]){pen->dash, pen_gap(pen)}, pen->dash > 0 ? 2 : 0, 0);
    (shape->type == SHAPE_AREAS ? lib.cairo_fill : lib.cairo_stroke)(to);
}

static void draw_label(cairo_t *to, Arena *scratch, const Label *label)
{
    const char *text = text_printable(scratch, label->text);
    set_colour(to, label->colour, 0);
    /* It has the widths of Helvetica and Arial, and so of the SVG. */
    lib.cairo_select_font_face(to, "Liberation Sans", CAIRO_FONT_SLANT_NORMAL,
                               label->bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    lib.cairo_set_font_size(to, label->size);
    cairo_text_extents_t extents;
    lib.cairo_text_extents(to, text, &extents);
    lib.cairo_translate(to, label->at.x, label->at.y);
    lib.cairo_rotate(to, radians(-label->angle));
    /* Whatever font stands in for it, text takes no more room than the layout gave it. */
    const double room = label_width(label);
    if (extents.x_advance > room && room > 0)
        lib.cairo_scale(to, room / extents.x_advance, 1);
    lib.cairo_move_to(to, -extents.x_advance * label->anchor / 2, TO_BASELINE * label->size);
    lib.cairo_show_text(to, text);
}

/* The pixels must last until the page is finished. */
static void draw_image(cairo_t *to, Arena *scratch, const Image *image)
{
    uint32_t *pixels = NEW_UNSET(scratch, uint32_t, image->columns * image->rows);
    for (size_t i = 0; i < image->columns * image->rows; i++)
        pixels[i] = image->pixels[i] == IMAGE_CLEAR ? 0 : 0xff000000 | image->colours[image->pixels[i]];
    cairo_surface_t *source =
        lib.cairo_image_surface_create_for_data((uint8_t *)pixels, CAIRO_FORMAT_ARGB32, (int)image->columns,
                                                (int)image->rows, 4 * (int)image->columns);
    lib.cairo_translate(to, image->box.left, image->box.top);
    lib.cairo_scale(to, image->box.width / (double)image->columns, image->box.height / (double)image->rows);
    lib.cairo_set_source_surface(to, source, 0, 0);
    lib.cairo_pattern_set_filter(lib.cairo_get_source(to), CAIRO_FILTER_NEAREST);
    lib.cairo_set_antialias(to, CAIRO_ANTIALIAS_NONE);
    lib.cairo_rectangle(to, 0, 0, (double)image->columns, (double)image->rows);
    lib.cairo_fill(to);
    lib.cairo_surface_destroy(source);
}

/* Finishes and frees the surface. */
static bool draw(cairo_surface_t *surface, const Canvas *canvas, double scale, Error *err)
{
    Arena *scratch = arena_create();
    cairo_t *to = lib.cairo_create(surface);
    lib.cairo_scale(to, scale, scale);
    lib.cairo_set_font_options(to, font_options);
    for (size_t i = 0; i < canvas->shapes.count; i++) {
        const Shape *shape = &canvas->shapes.items[i];
        if (shape->type == SHAPE_LABEL)
            pthread_mutex_lock(&font_lock);
        lib.cairo_save(to);
        if (shape->type == SHAPE_LABEL)
            draw_label(to, scratch, &shape->label);
        else if (shape->type == SHAPE_IMAGE)
            draw_image(to, scratch, shape->image);
        else
            draw_path(to, shape);
        lib.cairo_restore(to);
        if (shape->type == SHAPE_LABEL)
            pthread_mutex_unlock(&font_lock);
    }
    cairo_status_t status = lib.cairo_status(to);
    pthread_mutex_lock(&font_lock); /* a PDF's text is set only now */
    lib.cairo_destroy(to);
    lib.cairo_surface_finish(surface);
    status = status ? status : lib.cairo_surface_status(surface);
    lib.cairo_surface_destroy(surface);
    pthread_mutex_unlock(&font_lock);
    arena_destroy(scratch);
    return status == CAIRO_STATUS_SUCCESS ||
           fail(err, "cairo cannot draw it: %s", lib.cairo_status_to_string(status));
}

static cairo_status_t append(void *out, const unsigned char *data, unsigned size)
{
    buffer_append(out, data, size);
    return CAIRO_STATUS_SUCCESS;
}

bool pdf_write(const Canvas *canvas, Buffer *out, Error *err)
{
    need_cairo();
    const double scale = 72 / UNITS_TO_THE_INCH;
    cairo_surface_t *surface = lib.cairo_pdf_surface_create_for_stream(
        append, out, ceil(canvas->width * scale), ceil(canvas->height * scale));
    /* What is not a date removes the one that cairo would write. */
    lib.cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "none");
    return draw(surface, canvas, scale, err);
}

bool png_write(const Canvas *canvas, Buffer *out, Error *err)
{
    need_cairo();
    const double width = ceil(canvas->width), height = ceil(canvas->height);
    const double scale = fmin(PNG_SCALE, MOST_PIXELS_A_SIDE / fmax(width, height));
    const size_t columns = (size_t)lround(scale * width), rows = (size_t)lround(scale * height);
    Arena *scratch = arena_create();
    Colour *pixels = NEW_UNSET(scratch, Colour, columns * rows);
    memset(pixels, 0xff, columns * rows * sizeof *pixels);
    const bool ok = draw(lib.cairo_image_surface_create_for_data((uint8_t *)pixels, CAIRO_FORMAT_RGB24,
                                                                 (int)columns, (int)rows, 4 * (int)columns),
                         canvas, scale, err);
    if (ok)
        png_of_colours(pixels, columns, rows, scale * UNITS_TO_THE_INCH, out);
    arena_destroy(scratch);
    return ok;
}
