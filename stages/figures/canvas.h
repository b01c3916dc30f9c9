/* The drawing layer: a list of shapes, which a back end (svg.h, print.h) writes out in order. Lengths are
 * CSS pixels, from the top left. */
#pragma once

#include "engine/base/text.h"

#include <math.h>

typedef uint32_t Colour; /* 0xRRGGBB */

typedef struct {
    double x, y;
} Point;

typedef struct {
    double left, top, width, height;
} Box;

/* From two opposite corners. */
Box box_between(Point a, Point b);

static inline double radians(double degrees)
{
    return degrees * M_PI / 180;
}

/* Runs of points, parted by a point whose x is NAN. */
typedef VECTOR(Point) Path;

void path_add(Arena *arena, Path *path, double x, double y);
void path_break(Arena *arena, Path *path);
static inline bool path_starts_run(Path path, size_t index)
{
    return index == 0 || isnan(path.items[index - 1].x);
}

/* Each of these is a run of its own. */
void path_segment(Arena *arena, Path *path, Point from, Point to);
void path_box(Arena *arena, Path *path, Box box);

typedef struct {
    Colour colour;
    double transparency; /* 0 is solid */
    double width;        /* of a line, or across a dot */
    double dash;         /* the length of a line's dashes; 0 for none */
    bool crisp;          /* level and upright edges keep to whole pixels, so that neighbours leave no seam */
} Pen;

/* The gap between a pen's dashes. */
static inline double pen_gap(const Pen *pen)
{
    return 2 + pen->width;
}

/* From a label's mid-height down to its baseline, in font sizes. */
#define TO_BASELINE 0.35

typedef enum { ANCHOR_START, ANCHOR_MIDDLE, ANCHOR_END } Anchor;

/* One line of text, whose mid-height passes through `at`. */
typedef struct {
    const char *text;
    const char *in_full; /* optional: what was shortened to `text` */
    Point at;
    Anchor anchor;
    double size;
    double angle; /* degrees anticlockwise */
    bool bold;
    Colour colour;
} Label;

/* Pixels that fill a box, row by row. Each is a place among at most 255 colours, or IMAGE_CLEAR. */
typedef struct {
    Box box;
    size_t columns, rows;
    const uint8_t *pixels;
    const Colour *colours;
    size_t colour_count;
} Image;

enum { IMAGE_CLEAR = 255 };

typedef enum { SHAPE_LINES, SHAPE_AREAS, SHAPE_DOTS, SHAPE_LABEL, SHAPE_IMAGE } ShapeType;

typedef struct {
    ShapeType type;
    Path path;
    Pen pen;
    Label label;
    const Image *image;
} Shape;

/* Start one as {.arena = arena}. It borrows paths, texts and pixels. */
typedef struct {
    Arena *arena;
    double width, height;
    VECTOR(Shape) shapes;
} Canvas;

/* Joins each run, fills each run, or puts a dot at each point. */
void canvas_lines(Canvas *canvas, Path path, Pen pen);
void canvas_areas(Canvas *canvas, Path path, Pen pen);
void canvas_dots(Canvas *canvas, Path path, Pen pen);
void canvas_label(Canvas *canvas, Label label);
void canvas_image(Canvas *canvas, Image image);
/* One that borrows nothing. */
Canvas canvas_copy(Arena *arena, const Canvas *canvas);

void canvas_segment(Canvas *canvas, Point from, Point to, Pen pen);
void canvas_box(Canvas *canvas, Box box, Pen pen);

typedef enum { SYMBOL_DISC, SYMBOL_TRIANGLE, SYMBOL_SQUARE, SYMBOL_DIAMOND, SYMBOL_CROSS } Symbol;

/* A symbol at each point, about as heavy as a dot of the pen's width. */
void canvas_symbols(Canvas *canvas, Path centres, Symbol symbol, Pen pen);
