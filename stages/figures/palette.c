#include "stages/figures/palette.h"

#include <math.h>

Colour palette_colour(size_t index)
{
    /* Six of Okabe and Ito's colours, then three of Paul Tol's muted scheme. */
    static const Colour colours[PALETTE_SIZE] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0xd55e00,
                                                 0x56b4e9, 0x332288, 0x999933, 0x882255};
    return colours[index % PALETTE_SIZE];
}

Colour fill_colour(size_t index)
{
    /* Each in turn is the furthest in CIELAB from those before it, from white and from the grey of no value,
     * as seen with normal sight and with each of the three dichromacies (Machado et al. 2009). */
    static const Colour further[FILL_COUNT - PALETTE_SIZE] = {
        0x553311, 0xaaff88, 0x8888ff, 0x44ffbb, 0xaa5544, 0xddbb88, 0xffccff, 0xdddd55, 0x660066,
        0x555500, 0xff6688, 0x446677, 0x66aa55, 0x334488, 0x885555, 0x004444, 0x4455bb, 0xff8866,
        0xbb2277, 0x6688dd, 0x88ccaa, 0x997733, 0x776699, 0x992233, 0xee77cc, 0xeebb66, 0x661122};
    index %= FILL_COUNT;
    return index < PALETTE_SIZE ? palette_colour(index) : further[index - PALETTE_SIZE];
}

static double channel(Colour colour, int shift)
{
    return (double)(colour >> shift & 0xff);
}

Colour ramp_colour(Ramp ramp, double position)
{
    enum { STOPS = 5 };
    /* The first follows viridis; the others, ColorBrewer's blues and its red and blue. */
    static const Colour stops[][STOPS] = {
        [RAMP_VIVID] = {0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xe8dd25},
        [RAMP_WASH] = {0xf5f9fd, 0xc6dbef, 0x6baed6, 0x2171b5, 0x08306b},
        [RAMP_DIVERGING] = {0x2166ac, 0x7fb9d8, 0xe4e4e4, 0xf09c7b, 0xb2182b},
        [RAMP_REVERSED] = {0xb2182b, 0xf09c7b, 0xe4e4e4, 0x7fb9d8, 0x2166ac},
    };
    const double along = fmin(fmax(position, 0), 1) * (STOPS - 1);
    const size_t stop = (size_t)fmin(along, STOPS - 2);
    const double share = along - (double)stop;
    Colour mixed = 0;
    for (int shift = 0; shift <= 16; shift += 8) {
        const double from = channel(stops[ramp][stop], shift), to = channel(stops[ramp][stop + 1], shift);
        mixed |= (Colour)lround(from + share * (to - from)) << shift;
    }
    return mixed;
}

Colour colour_for_text_on(Colour ground)
{
    const double luma = 0.299 * channel(ground, 16) + 0.587 * channel(ground, 8) + 0.114 * channel(ground, 0);
    return luma > 135 ? COLOUR_INK : COLOUR_PAPER;
}
