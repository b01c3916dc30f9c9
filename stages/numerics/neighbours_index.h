/* What the building of a neighbour index and its search share. */
#pragma once

#include "stages/numerics/neighbours.h"

enum { TILE = 64 }; /* points that are screened at once */
enum { MOST_TREE_COLUMNS = 12, AXES = 8 };

/* A node of a k-d tree over tiles. */
typedef struct Box Box;

struct Box {
    const double *low, *high;
    const Box *halves[2]; /* NULL in a leaf */
    size_t first_tile, tiles;
    size_t axis; /* along which the halves are parted */
};

struct NeighbourIndex {
    DistanceMetric metric;
    Term term;
    Matrix points;        /* prepared */
    const double *given;  /* the same before that, unless they were overwritten */
    const double *totals; /* of each point */
    double largest_total;

    /* The screen: the points in single precision, less `centres` and times `scale`. */
    const double *centres;
    double scale;
    double term_scale; /* what that does to a term */
    size_t tiles;
    const uint32_t *order; /* the points' rows, tile after tile */
    float *cells;          /* for each tile and column, TILE values */
    float *bases;          /* each point's sum of terms from the centre, less its share of the slack */
    double slack;          /* the most that rounding can alter a screened sum, as a share of such sums */

    const Box *tree; /* NULL if boxes could rule nothing out */
    /* With many columns, the boxes bound the points' places along these directions: a row for each column.
     * They are at right angles, so a sum of squares can only shrink there. Otherwise NULL. */
    const double (*axes)[AXES];
};

typedef struct {
    uint32_t offset; /* of its column in a tile */
    float value;
} Entry;

enum { END_OF_ENTRIES = 1 }; /* an offset that no column has */

/* A sample in the screen's units, without its zeros. */
typedef struct {
    const Entry *entries; /* and then END_OF_ENTRIES */
    size_t count;
    double size; /* its sum of terms from the centre */
} Screened;

/* `room` takes an entry for each column of the prepared sample, and one more. */
Screened neighbours_screened(const NeighbourIndex *index, const double *values, Entry *room);
/* Its place along the axes. */
void neighbours_place(const NeighbourIndex *index, const Screened *sample, double *out);
