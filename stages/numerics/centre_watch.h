/* Most rounds of k-means move the centres very little. A row whose next centre is further than its nearest by
 * some margin then keeps that nearest until the two have drifted by as much, so only the other rows need be
 * watched. They are copied to a screen of their own. */
#pragma once

#include "stages/numerics/centre_screen.h"

typedef struct {
    bool on;
    Screen screen;    /* of the rows watched */
    uint32_t *rows;   /* which those are, ascending */
    uint32_t *labels; /* theirs; the caller keeps them up */
    Matrix anchors;   /* the centres when they were chosen; the caller sets them */
    double margin;
    size_t room;
    float *cells, *squares;
} Watch;

Watch watch_new(Arena *arena, const Screen *all, size_t centres);
/* Turns it on, if it seems likely to pay. `sighting` is of all rows from the anchors, `labels` name the
 * nearest of those, and the centres have since taken one step. */
void watch_start(Watch *watch, const Screen *all, const Sighting *sighting, const uint32_t *labels,
                 const Matrix *centres);
/* Whether the rows left out are still sure of their nearest. */
bool watch_holds(const Watch *watch, const Matrix *centres);
