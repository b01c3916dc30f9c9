/* What figures call columns, layers, axes and stages. */
#pragma once

#include "engine/stage/overview.h"
#include "stages/figures/map.h"

/* What the user wants columns, layers and stages to be called, by name. */
typedef MAP_OF(const char *) UserLabels;

/* The user's label if there is one, and otherwise the name in words. */
const char *title_of(Arena *arena, UserLabels labels, const char *name);
Names names_retitled(Arena *arena, UserLabels labels, Names names);
/* Does that for the names of their layers. */
void sheets_retitle(Arena *arena, UserLabels labels, MapSheets sheets);
/* Does that for the titles of the axes and the legend, and puts labels for what is NAMED in the figure's. */
void figure_retitle(Arena *arena, const StageOverview *stage, UserLabels labels, Figure *figure);
/* The tables, with that done for each column whose cells name columns, scores, axes or panels. */
Products tables_retitled(Arena *arena, UserLabels labels, const Figure *figure, const Products *tables,
                         size_t axis_count);
