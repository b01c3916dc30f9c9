/* Maps of grids. As with any figure, the stage describes it and the report draws it, with a sweep's tasks as
 * small multiples on one colour scale. */
#pragma once

#include "stages/data/grid/grid.h"
#include "stages/figures/figure.h"

enum { MOST_MAPS = 24 }; /* in one figure */

typedef struct {
    const char *name; /* as in Figure */
    const char *title, *caption, *colour_label;
    /* A panel for each; by default every layer. Categories get a palette and a legend, numbers a ramp. */
    Names layers;
    bool own_scales;   /* the layers are in different units */
    double low, high;  /* the ends of the ramp; if both are 0, those of the values */
    bool diverging;    /* as in Figure */
    bool reversed;     /* a diverging ramp is red below zero */
    bool patches;      /* the values number regions, which only need telling from their neighbours */
    bool pale_first;   /* the first category is only the ground for the others, as "absent" is */
    bool outline_only; /* pale land and no legend, as a ground for points */
    /* Optional: one of the stage's tables, with `lon` and `lat`, to draw on top, and its column of classes.
     */
    const char *points, *points_colour;
} Map;

/* A large grid is reduced to what a page can show. */
bool map_add(const StageCall *call, const Grid *grid, const Map *map, Error *err);

/* What one task left for the report to draw. */
typedef struct {
    Map map;                   /* without its names and texts, which are its Figure's */
    Grid grid;                 /* the layers to draw */
    size_t all_layers;         /* with those that are too many */
    const char *const *labels; /* the task's, on each axis; for the caller to set */
} MapSheet;

typedef VECTOR(MapSheet) MapSheets;

/* Whether one task's products hold the map that goes with that figure, and if so the map. */
bool map_read(Arena *arena, Store *store, const Products *own, const Figure *figure, MapSheet *out);
