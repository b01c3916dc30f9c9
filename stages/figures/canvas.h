/* The drawing layer: a list of four kinds of shape, which a back end (svg.h) writes out in order. Lengths are
 * CSS pixels, from the top left. */
#pragma once

#include "engine/base/text.h"

typedef uint32_t Colour; /* 0xRRGGBB */

typedef struct {
    double x, y;
} Point;

typedef struct {
    double left, top, width, height;
} Box;

/* Runs of points, parted by a point whose x is NAN. */
typedef VECTOR(Point) Path;

void path_add(Arena *arena, Path *path, double x, double y);
void path_break(Arena *arena, Path *path);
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

typedef enum { SHAPE_LINES, SHAPE_AREAS, SHAPE_DOTS, SHAPE_LABEL } ShapeType;

typedef struct {
    ShapeType type;
    Path path;
    Pen pen;
    Label label;
} Shape;

/* Start one as {.arena = arena}. It borrows paths and texts. */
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

void canvas_segment(Canvas *canvas, Point from, Point to, Pen pen);
void canvas_box(Canvas *canvas, Box box, Pen pen);

typedef enum { SYMBOL_DISC, SYMBOL_TRIANGLE, SYMBOL_SQUARE, SYMBOL_DIAMOND, SYMBOL_CROSS } Symbol;

/* A symbol at each point, about as heavy as a dot of the pen's width. */
void canvas_symbols(Canvas *canvas, Path centres, Symbol symbol, Pen pen);
