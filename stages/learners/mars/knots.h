/* The search for the best knot of one predictor under one parent term.
 *
 * Every vector here is scaled by the roots of the weights, which is all that weighting takes. Beside their
 * parent p, the two hinges at t span what c = p max(0, x - t) and the line l = p (x - least x) do. What they
 * would gain follows from c.c, c.l, l.l and the products with the residual, once c and l are cleared of the
 * model's orthonormal directions. One pass down the sorted samples gives a vector's product with every c.
 * Directions never change, so each is cleared once, and a step costs the same however large the model. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* A gain must beat an earlier one by this part of it, so that rounding does not choose between equals. */
#define GAIN_MARGIN 1e-7

typedef struct {
    size_t column, count;
    const uint32_t *rows; /* from the highest value down */
    const double *values; /* in that order */
} SortedColumn;

/* Both count the samples at which the parent is not 0, and are at least 1. */
typedef struct {
    size_t between; /* the fewest from one knot down to the next */
    size_t end;     /* the fewest above a knot, and below it */
} Spans;

typedef struct {
    size_t position;    /* in the sorted column */
    double square;      /* c.c */
    double rest, cross; /* c.c and c.l, cleared */
} Knot;

typedef struct {
    double gain; /* the fall in the sum of squares; 0 if there is nothing to add */
    double knot;
    bool paired; /* else the falling hinge would add nothing to the rising one */
} Offer;

typedef struct {
    const SortedColumn *column;
    Knot *knots;  /* descending; the last is at the least value, so it is the line */
    size_t count; /* 0 if the predictor is constant under the parent */
    Offer best;
} KnotSearch;

/* For one sample, the parent times: some directions (or 0), and last the residual. */
enum { DIRECTION_LANES = 3, RESIDUAL_LANE = DIRECTION_LANES };
typedef double Lanes __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double))));

KnotSearch knots_start(Arena *arena, const SortedColumn *column, const double *parent, Spans spans,
                       Arena *scratch);
/* Clears those directions. Once all the model's have been cleared, `best` holds. */
void knots_update(KnotSearch *search, const Lanes *samples, Arena *scratch);
