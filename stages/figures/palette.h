/* Colours that stay apart for colour-blind readers. */
#pragma once

#include "stages/figures/canvas.h"

enum {
    COLOUR_INK = 0x22272e,
    COLOUR_SOFT_INK = 0x555e68,
    COLOUR_FRAME = 0x8c949d,
    COLOUR_GRID = 0xe9ecef,
    COLOUR_NO_VALUE = 0xb8bdc3,
    COLOUR_LAND = 0xece9e1,
    COLOUR_PAPER = 0xffffff,
};

/* Past this many classes colours repeat, and symbols and dashes tell them apart. */
enum { PALETTE_SIZE = 9 };

Colour palette_colour(size_t index);

/* For filled areas, which have no symbols or dashes but can be pale. It begins as the palette does. */
enum { FILL_COUNT = 36 };

Colour fill_colour(size_t index);

typedef enum {
    RAMP_VIVID,     /* dark to light, with no pale end: for points and lines */
    RAMP_WASH,      /* near white to dark: for tiles */
    RAMP_DIVERGING, /* blue through grey to red */
    RAMP_REVERSED,  /* the same from red to blue */
} Ramp;

/* `position` runs from 0 to 1. */
Colour ramp_colour(Ramp ramp, double position);
/* Ink or white, whichever reads better on that ground. */
Colour colour_for_text_on(Colour ground);
