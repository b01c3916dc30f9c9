/* Bringing a grid's cells to a model. Both are called by their usual roles, `model` and `data`. */
#pragma once

#include "stages/data/grid/cells.h"
#include "stages/learners/model.h"

typedef struct {
    Grid grid;                 /* with layers of longitude and latitude, if the model needs those */
    CellPredictors predictors; /* in the model's order */
    Names unseen; /* categories, as LAYER=LABEL, of the layers used that no training sample had */
} ModelCells;

/* Warns of unseen categories, and fails if a layer has no others. */
bool model_cells(Arena *arena, const OpenModel *open, const Grid *grid, Notes *notes, ModelCells *out,
                 Error *err);
