/* A stage does not draw. It describes a figure in terms of its own tables, and the report draws it from the
 * tables of all the stage's tasks, so that a sweep shows as one comparison. Tasks whose
 * descriptions differ in more than the caption get separate figures. */
#pragma once

#include "engine/stage/stage.h"

typedef enum {
    MARK_POINTS,   /* x, y */
    MARK_LINE,     /* x, y, joined in the order of the rows */
    MARK_BAND,     /* x (or y), low, high: a shaded ribbon; solid if coloured and alone, for stacked shares */
    MARK_BARS,     /* a text column as x or y, and the length as the other; upright if both are numbers */
    MARK_INTERVAL, /* low to high, along whichever of x and y the layer leaves out */
    MARK_TILES,    /* text, or numbers on a grid, as x and y, shaded by `colour` and labelled by `label` */
    MARK_TEXT,     /* x, y, label */
    MARK_RULE,     /* a line across the panel at each x, or at each y */
    MARK_SILHOUETTE, /* x, y: filled from x = 0; `high`, if given, is a pale exaggeration behind it */
    MARK_BOXES,      /* x or y, and along the other the columns that boxes.h adds; side by side by `colour` */
    MARK_TREE,       /* a decision tree, alone in its figure; see below */
    MARK_MAP,        /* made by map_add() alone */
} Mark;

/* A tree's layer names only its table. That has a row for each node, with these columns:
 *   node, parent   numbers; the root has no parent, and children are drawn in the order of the rows
 *   label          the question that a fork asks, such as "rain < 250 mm", or what a leaf says
 *   branch         optional: the parent's answer that leads here, such as "yes"
 *   category       optional: a leaf's place among the categories, from 0; it has their colour on a map */

/* Every name but `table` is that of a column in it; unused ones are NULL. A layer whose table was not made is
 * left out, and one whose table lacks the figure's `facet` is drawn in every panel. */
typedef struct {
    Mark mark;
    const char *table;
    const char *x, *y, *low, *high;
    const char *colour; /* text gives a palette and a legend; numbers give a ramp */
    const char *label;
    const char *group; /* a line or band starts afresh where this changes */
    const char *key;   /* not a column: what the legend calls a layer that has no `colour` */
} Layer;

/* How the tasks of a sweep are compared. */
typedef enum {
    SWEEP_PANELS,  /* a panel for each */
    SWEEP_OVERLAY, /* a colour for each, in one panel, while they are few */
    SWEEP_AS_ROWS, /* a place each on the y axis, which the layers leave out: scores side by side */
} SweepDisplay;

/* Marks the name of a column or layer within a title, for the report's `labels` to replace: "Map of " NAMED.
 */
#define NAMED_OPEN "\003"
#define NAMED_CLOSE "\004"
#define NAMED NAMED_OPEN "%s" NAMED_CLOSE

typedef struct {
    const char *name; /* unique in its stage, and fit for a file's name */
    const char *title, *caption;
    /* With units, where they are known. ROLE() of an input gives that stage's name. */
    const char *x_label, *y_label, *colour_label;
    const Layer *layers;
    size_t layer_count;
    const char *facet;   /* a column of text: a panel for each of its values */
    bool free_x, free_y; /* each of the facet's panels has its own range */
    bool reverse_x, reverse_y;
    bool equal_scales; /* a unit is as long on both axes: maps and ordinations */
    bool geographic;   /* x and y are longitude and latitude: equal scales on the ground */
    bool log_x, log_y;
    bool zero_x, zero_y; /* the axis includes 0, with a dashed line there */
    bool diverging;      /* the ramp is centred on zero */
    bool strips;   /* the facet's panels stand narrow, side by side, at one scale of x: pollen diagrams */
    bool diagonal; /* both axes have one range, with the line y = x */
    SweepDisplay sweep;
    size_t facet_run; /* optional: the facet's panels come in runs of so many, which a row should not break */
    const char *heading; /* set by the report alone: the labels that all the tasks share, drawn at the top */
} Figure;

#define LAYERS(...) \
    .layers = (const Layer[]){__VA_ARGS__}, .layer_count = COUNT_OF(((const Layer[]){__VA_ARGS__}))

/* Text columns are laid out in the order in which their values first appear, but the classes that colour
 * points are sorted. A table made only to be drawn is declared TABLE_INTERNAL. */
void figure_add(const StageCall *call, const Figure *figure);
/* Whether an attachment is a figure, and if so the figure. */
bool figure_read(Arena *arena, const Product *attachment, Figure *out);
/* Whether they differ in nothing but their captions, and so can be drawn as one. */
bool figures_are_alike(const Figure *a, const Figure *b);
