/* What the files that draw marks share. */
#pragma once

#include "stages/figures/plot.h"

/* One trace in one panel. */
typedef struct {
    Canvas *canvas;
    Plot *plot;
    const Panel *panel;
    const Trace *trace;
    RowList rows;
} Brush;

/* A point from its place along a direction and across it. Its x is NAN if either is. */
Point oriented(Dimension along, double length, double across);
double coordinate(Point point, Dimension dimension);

/* These all give places and sizes on the canvas, with NAN for what is not drawn. */
double brush_place(const Brush *brush, Dimension dimension, const Column *column, size_t row);
Point brush_position(const Brush *brush, size_t row);
/* Where the row lies if `column` gives its length. */
Point brush_locate(const Brush *brush, const Column *column, size_t row);
/* Where bars and silhouettes start. */
double brush_baseline(const Brush *brush);
/* The room that a bar or tile has, or that a class has within a category. */
double brush_thickness(const Brush *brush, Dimension dimension, size_t shade);

/* NULL if the row has none. */
const char *brush_label(const Brush *brush, size_t row);

/* Each draws rows that have one shade. */
void draw_lines(const Brush *brush, RowList rows, size_t shade, Pen pen);
void draw_bands(const Brush *brush, RowList rows, size_t shade, Pen pen);
void draw_silhouettes(const Brush *brush, RowList rows, size_t shade, Pen pen);
void draw_tiles(const Brush *brush, RowList rows, size_t shade, Pen pen);

/* What a panel holds so far, for labels to keep clear of. */
typedef struct {
    VECTOR(Box) labels;
    Path dots;
} Taken;

void draw_texts(const Brush *brush, Taken *taken);
