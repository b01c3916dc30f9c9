/* Writing a grid for other programs. */
#pragma once

#include "stages/data/grid/grid.h"

/* A compressed GeoTIFF with a band for each layer, written tile by tile. Equal grids give equal bytes on one
 * kind of processor. */
bool geotiff_write(const Grid *grid, const char *path, Error *err);

/* A band's categories are metadata inside the file, as in CATEGORY_7=Tundra. */
#define CATEGORY_PREFIX "CATEGORY_"
