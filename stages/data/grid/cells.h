/* A grid's cells as rows of predictors. A layer of numbers is one predictor. A layer of categories is one for
 * each category, named LAYER=LABEL and holding 0 or 1, so that no learner can take codes for amounts. */
#pragma once

#include "stages/data/grid/grid.h"
#include "stages/numerics/matrix.h"

typedef struct {
    size_t layer;
    bool indicator;
    double code; /* that an indicator stands for; NAN if this grid lacks the category */
} CellPredictor;

/* From the value of its layer. */
static inline double cell_predictor_value(const CellPredictor *predictor, double value)
{
    return predictor->indicator && !isnan(value) ? value == predictor->code : value;
}

typedef struct {
    Names names;
    const CellPredictor *items;
} CellPredictors;

/* Those of every layer, in order. */
CellPredictors cell_predictors_all(Arena *arena, const Grid *grid);
/* One for each layer, which for categories holds their codes. */
CellPredictors cell_predictors_plain(Arena *arena, const Grid *grid);
/* Those of a model, say. The error names what the grid lacks. */
bool cell_predictors_find(Arena *arena, const Grid *grid, const char *grid_name, Names names,
                          CellPredictors *out, Error *err);

/* The cells of a tile that have every predictor. */
typedef struct {
    Rows offsets;  /* from the tile's first cell, ascending */
    Matrix values; /* a row for each */
} CompleteCells;

bool cells_complete(Arena *arena, const Grid *grid, const CellPredictors *predictors, Tile tile,
                    CompleteCells *out, Error *err);
/* The failure for a grid in which no cell has all of these layers. */
bool cells_fail_incomplete(Arena *arena, const char *grid_name, Names layers, Error *err);
/* A row for each of any cells, in any order, with NAN where a layer has no data or the cell is NOT_FOUND.
 * Only the tiles that hold them are read, on all threads. */
bool cells_at(Arena *arena, const Grid *grid, const CellPredictors *predictors, const size_t *cells,
              size_t count, Matrix *out, Error *err);
/* Writes one number for each of the offsets, which lie `stride` apart, and no data elsewhere in the tile. */
bool cells_write(const Grid *grid, size_t layer, Tile tile, Rows offsets, const double *values, size_t stride,
                 Error *err);
