/* Checks on what was drawn. */
#pragma once

#include "stages/figures/canvas.h"
#include "tests/support/test.h"

/* Fails the test if a label overlaps another, anything leaves the canvas, or the SVG is not well formed. */
void assert_tidy_canvas(Arena *arena, const Canvas *canvas, const char *name);
/* Fails the test unless tags nest, attributes are quoted, and text is valid UTF-8 with no stray markup. */
void assert_well_formed(const char *xml);

/* The first label with that text, or NULL. */
const Label *find_label(const Canvas *canvas, const char *text);
const char *svg_of(Arena *arena, const Canvas *canvas);
