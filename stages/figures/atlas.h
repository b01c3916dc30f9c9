/* The maps of one figure: what the files that draw them share. In order, atlas_panels.c chooses and arranges
 * the panels, atlas_points.c finds the view, atlas_cells.c colours the cells, and atlas.c draws, with
 * graticule.c. */
#pragma once

#include "stages/data/grid/extent.h"
#include "stages/figures/map.h"
#include "stages/figures/plot.h"

typedef struct {
    const MapSheet *sheet;
    size_t layer;
    size_t row, column;
    const char *task;                  /* as task_column() has it */
    const char *heading, *row_heading; /* either may be empty */
    Shades *shades;                    /* NULL if its colours need no legend */
    Raster raster;                     /* these two are the cells as drawn */
    const double *values;
} MapPanel;

typedef struct {
    Arena *arena;
    const Figure *figure;
    const Map *map;
    VECTOR(MapPanel) panels;
    size_t rows, columns;
    bool is_table; /* one factor runs across, and the others head the rows */
    const char *projection;
    Extent view;          /* in the rasters' units */
    double width, height; /* of a panel */
    VECTOR(Shades *) scales;
    Plot points; /* with a panel for each map; it also holds the figure's remarks */
} Atlas;

/* atlas_panels.c */
void atlas_choose_panels(Atlas *atlas, MapSheets sheets, Names axes);

/* atlas_points.c. Sets the view too, which closes in on the points if the grid is only their ground. */
bool atlas_bind_points(Atlas *atlas, const Products *tables, Names axes, Error *err);
void atlas_draw_points(Canvas *canvas, Atlas *atlas, size_t panel, Box box);

/* atlas_cells.c */
bool atlas_read_cells(Atlas *atlas, Error *err);
void atlas_draw_cells(Canvas *canvas, const Atlas *atlas, const MapPanel *panel, Box box);

/* graticule.c. Places are from the top left of a panel. */
typedef VECTOR(Label) Labels;

typedef struct {
    Path lines;
    bool is_straight;
    Labels labels[DIMENSIONS]; /* below the panel, and to its left */
    Labels inner_labels;       /* of lines that reach neither edge */
    double left, below;        /* the room that labels need */
} Graticule;

bool graticule_make(const Atlas *atlas, Graticule *out, Error *err);
void graticule_draw(Canvas *canvas, const Graticule *graticule, Box box, const bool labelled[DIMENSIONS]);
