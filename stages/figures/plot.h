/* A figure bound to its tables: what the files of the renderer share. In order, plot.c binds the layers,
 * panels.c deals their rows to panels, shades.c and scales.c find what colours and positions mean, lattice.c
 * or strips.c places the panels, and axes.c, marks.c and legend.c draw. */
#pragma once

#include "stages/data/columns.h"
#include "stages/figures/figure.h"
#include "stages/figures/levels.h"
#include "stages/figures/palette.h"
#include "stages/figures/ticks.h"
#include "stages/figures/typeset.h"

enum { FIGURE_WIDTH = 820, MARGIN = 6, PANEL_GAP = 32, SMALL_FONT = 11, TITLE_FONT = 12 };

typedef enum { X, Y, DIMENSIONS } Dimension;

static inline Dimension other(Dimension dimension)
{
    return dimension == X ? Y : X;
}

/* A layer with its columns; those that it does not use are NULL. */
typedef struct {
    Mark mark;
    size_t rows;
    const Column *at[DIMENSIONS], *low, *high, *colour, *label, *group, *facet;
    const Column *quartiles[3]; /* of boxes, whose whiskers are `low` and `high` */
    const Column *task;         /* the axes of the sweep that get panels */
    const char *key;
    Dimension along; /* the direction of its lengths: bars, intervals, bands and silhouettes */
} Trace;

/* Positions are numbers, their logarithms, or categories counted from 0. */
typedef struct {
    bool categorical, logarithmic, reversed;
    const char *hemispheres; /* for degrees: the letters of the negative and positive sides */
    Levels levels;
    bool numbered; /* the categories are the other axis's too, where they are spelt out */
    double low, high;
    bool finished;
} Scale;

typedef struct {
    const char *facet_name, *task_name; /* empty if there is none */
    size_t facet;
    RowList *rows; /* for each trace */
    /* For each trace: the size of a tile or the pitch of bars, in the scale's units. */
    double *cell[DIMENSIONS];
    Scale *scale[DIMENSIONS];
    Box box;
} Panel;

/* A shade is a number for what a mark looks like: a class, or a step of the ramp. */
enum { RAMP_STEPS = 48, MOST_CLASSES = 36, SHADE_NO_VALUE = RAMP_STEPS, SHADE_PLAIN, SHADE_COUNT };

typedef struct {
    Levels classes;
    bool is_ramp;
    Ramp ramp;
    double low, high;
    bool has_no_value;
    bool pale_first; /* as in Map */
    const char *title;
} Shades;

typedef struct {
    Arena *arena;
    const Figure *figure;
    const char *title[DIMENSIONS];
    VECTOR(Trace) traces;
    VECTOR(Panel) panels;
    size_t facet_count;
    Shades shades;
    bool overlaid;      /* the classes are the tasks of a sweep */
    bool dodged;        /* classes share categories, and so stand side by side within them */
    bool stacked;       /* it is all bands, one above another */
    double aspect;      /* a panel's height over its width, where that is fixed; otherwise 0 */
    double top;         /* where drawing may begin, below any heading */
    NameVector remarks; /* what was left out */
    size_t unlabelled;  /* text marks for which there was no room */
} Plot;

/* plot.c. False if there is nothing to draw. */
bool plot_bind(Plot *plot, const Products *tables, Names axes);
void plot_remark(Plot *plot, const char *format, ...) PRINTF_LIKE(2, 3);
bool plot_has(const Plot *plot, Mark mark);
/* Whether the row has all that its mark needs. */
bool row_is_drawable(const Plot *plot, const Trace *trace, size_t row);
/* Whether a number can be placed: spans of those that can do not overflow. */
bool is_plottable(double value);
/* Each row's labels on the axes from `first` to before `end`, as one text. A task's rows share one pointer.
 */
const Column *task_column(Arena *arena, const Table *table, Names axes, size_t first, size_t end,
                          bool with_names);
/* The column as text; NULL stays NULL. */
const Column *classes_of(Arena *arena, const Column *column, size_t rows);

/* panels.c */
void panels_deal(Plot *plot);

/* shades.c */
void shades_train(Plot *plot);
/* Once `low` and `high` hold the range of the values. */
void shades_finish_ramp(Shades *shades, Ramp ramp);
size_t ramp_step(const Shades *shades, double value);
Colour ramp_step_colour(const Shades *shades, size_t step);
size_t shade_of(const Plot *plot, const Trace *trace, size_t row);
Pen shade_pen(const Plot *plot, const Trace *trace, size_t shade);
Symbol shade_symbol(const Plot *plot, const Trace *trace, size_t shade);

/* scales.c */
void scales_train(Plot *plot);
/* NAN if the cell is missing or its category is not shown. */
double scale_position(const Scale *scale, const Column *column, size_t row);
/* Gives some width to a range that has none, or next to none. */
void range_widen(double *low, double *high);
/* The length of a degree of longitude, in degrees of latitude, midway between those. */
double degree_width(double south, double north);
Ticks scale_ticks(Arena *arena, const Scale *scale, size_t most);
/* From a position to the canvas. */
double panel_place(const Panel *panel, Dimension dimension, double position);

/* axes.c */
Label small_label(const char *text, Anchor anchor);
Label title_label(const char *text, Anchor anchor);
/* What stands above a panel. */
Label heading_label(const char *text);
/* The room that a y axis needs to its left, and the height that each of its categories needs. */
double y_axis_width(Arena *arena, const Scale *scale);
double y_axis_pitch(Arena *arena, const Scale *scale);
void y_axis_draw(Canvas *canvas, const Panel *panel, bool labelled);
/* These two return the bottom of their labels. Names reach no further left than `leftmost`, and numbers no
 * further than `overhang` past either end. */
double x_axis_draw(Canvas *canvas, const Panel *panel, double leftmost);
double x_ticks_draw(Canvas *canvas, const Panel *panel, Ticks ticks, double overhang);
/* The room to leave for the title of the y axis; 0 if it has none, or too few names to stand it beside. */
double y_title_width(const Plot *plot);
/* Titles for a block of panels, whose x axes end at `bottom`. Returns the bottom of the lower one. */
double axis_titles_draw(Canvas *canvas, const Plot *plot, Box block, double bottom);

/* marks.c */
void marks_draw(Canvas *canvas, Plot *plot, const Panel *panel);

/* lattice.c and strips.c place and draw the panels, and set the canvas's size to hold them. */
void lattice_draw(Canvas *canvas, Plot *plot);
void strips_draw(Canvas *canvas, Plot *plot);

/* legend.c. Beside or below what is there; the canvas grows to hold it. */
void legend_draw(Canvas *canvas, const Plot *plot);
bool legend_fits_beside(const Canvas *canvas, size_t keys);
/* These two draw from a top left corner, and return their bottom. */
double legend_draw_at(Canvas *canvas, const Plot *plot, Point corner, bool one_column);
double ramp_draw(Canvas *canvas, const Shades *shades, Point corner, double width);

/* tree.c. False if there is nothing to draw. */
bool tree_draw(Canvas *canvas, Plot *plot, const Products *tables, Names axes);

/* render.c. Ends a figure with what was left out of it. */
void remarks_draw(Canvas *canvas, const Plot *plot);
