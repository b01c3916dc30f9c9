/* PNG files. They are put together here because libpng, which cairo would use, compresses many times more
 * slowly. */
#pragma once

#include "stages/figures/canvas.h"

/* With a palette. */
void png_of_image(const Image *image, Buffer *out);
/* Opaque pixels, row by row. `density` is in pixels to the inch. */
void png_of_colours(const Colour *pixels, size_t columns, size_t rows, double density, Buffer *out);
