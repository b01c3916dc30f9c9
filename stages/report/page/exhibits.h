/* Which figures a stage has, and from which of its tasks each is drawn. */
#pragma once

#include "stages/figures/render.h"
#include "stages/report/page/outline.h"
#include "stages/report/page/titles.h"

/* Tasks that describe a figure alike, drawn together. Those that differ, as when a sweep changes the
 * target and so the axes' meaning, cannot share one. */
typedef struct {
    Figure figure;
    Canvas canvas;  /* without shapes if the tasks have no values to show */
    size_t variant; /* counted from 0 among the exhibits with the figure's name */
    size_t undrawn; /* on the last of those: the tasks whose variants were too many to draw */
} Exhibit;

typedef VECTOR(Exhibit) Exhibits;

/* `products` are those of all the stage's tasks. */
bool exhibits_gather(const StageCall *call, Arena *arena, const Entry *entry, const Products *products,
                     UserLabels labels, Exhibits *out, Error *err);
