/* A query is first screened against tiles of points, in single precision and over its non-zero columns alone.
 * That gives a lower bound on each distance. Points are then measured exactly in the order of their bounds,
 * until the next is out of reach. A tree of boxes rules out whole tiles in the same way. So neither the
 * screen, the tree nor the order of the tiles can change a result. */
#ifndef __clang__
#pragma GCC optimize("fp-contract=fast") /* only bounds are worked out here */
#endif

#include "engine/base/pool.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/neighbours_index.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { QUERY_BLOCK = 256 }; /* queries that meet a tile while it is in the processor's cache */
enum { SPAN = 32 };         /* the most tiles that are screened before any of their points is measured */

/* The bits of a point's lower bound, which order as the bounds do. The last few give way to the point's
 * position in its span of tiles. */
typedef uint32_t Bound;
enum { POSITION = SPAN * TILE - 1 };

typedef struct {
    Probe probe;
    const Entry *entries;            /* up to END_OF_ENTRIES; for squares, times -2 */
    float allowance;                 /* the most by which a screened sum can exceed the sum of terms */
    Bound limit;                     /* the largest that could still enter the list */
    double reach;                    /* the same as a sum of terms */
    double place[MOST_TREE_COLUMNS]; /* among the boxes */
    double leeway;                   /* for the rounding of places along axes */
    const Box *home;                 /* which it meets first, to shorten its reach */
    Neighbours *found;               /* with keys for distances, until the search ends */
} Query;

typedef struct {
    const NeighbourIndex *index;
    const NeighbourSearch *search;
    size_t k;
    const float *bases; /* infinite for a point that may not be chosen */
    const size_t
        *open_before;   /* for each tile, the points that may be, in all earlier tiles; NULL if all may */
    size_t home_points; /* the fewest of them that a home should hold */
    Neighbours *found;
    Bound *bounds; /* a block's room for a span for each query */
} Job;

ALWAYS_INLINE Bound bound_of(float sum)
{
    int32_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return (Bound)(bits > 0 ? bits : 0);
}

/* How a point's term changes when the query holds `q` in place of 0. For squares, that less q^2. */
ALWAYS_INLINE float change_in(Term term, float q, float point)
{
    const float gap = fabsf(q - point), size = fabsf(point);
    return term == TERM_ABSOLUTE ? gap - size
           : term == TERM_SQUARE ? q * point
           : term == TERM_CUBE   ? gap * gap * gap - size * size * size
                                 : q - 4 * q * point / (q + point);
}

ALWAYS_INLINE Bound screen_with(Term term, const Job *job, const Query *query, size_t tile, Bound position,
                                Bound *restrict out)
{
    const float *cells = job->index->cells + tile * job->index->points.columns * TILE;
    float sums[TILE];
    for (size_t lane = 0; lane < TILE; lane++)
        sums[lane] = job->bases[tile * TILE + lane] - query->allowance;
    /* A loop whose turns can be counted would be unrolled into the inner one, which then stays scalar. */
    for (const Entry *entry = query->entries; entry->offset != END_OF_ENTRIES; entry++)
        for (size_t lane = 0; lane < TILE; lane++)
            sums[lane] += change_in(term, entry->value, cells[entry->offset + lane]);
    Bound least = UINT32_MAX;
    for (Bound lane = 0; lane < TILE; lane++) {
        out[lane] = (bound_of(sums[lane]) & ~(Bound)POSITION) | (position + lane);
        least = out[lane] < least ? out[lane] : least;
    }
    return least;
}

/* Fills in the bounds of a tile whose first point has that position, and returns the least. */
ALWAYS_INLINE Bound screen(const Job *job, const Query *query, size_t tile, Bound position, Bound *out)
{
    const Term term = job->index->term;
    return term == TERM_SQUARE     ? screen_with(TERM_SQUARE, job, query, tile, position, out)
           : term == TERM_ABSOLUTE ? screen_with(TERM_ABSOLUTE, job, query, tile, position, out)
           : term == TERM_CUBE     ? screen_with(TERM_CUBE, job, query, tile, position, out)
                                   : screen_with(TERM_CHI, job, query, tile, position, out);
}

/* The least of the bounds above `last`, or UINT32_MAX. */
ALWAYS_INLINE Bound next_bound(const Bound *bounds, size_t tiles, Bound last)
{
    const Bound from = last + 1;
    Bound step = UINT32_MAX - from; /* those below wrap round to more than this */
    for (size_t i = 0; i < tiles * TILE; i++)
        step = bounds[i] - from < step ? bounds[i] - from : step;
    return from + step;
}

static bool comes_before(Neighbour a, Neighbour b)
{
    return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
}

static void measure(const Job *job, Query *query, uint32_t row)
{
    const NeighbourIndex *index = job->index;
    const Neighbour candidate = {
        metric_key(index->metric, &query->probe, matrix_row(&index->points, row), index->totals[row]), row};
    Neighbours *found = query->found;
    if (found->count == job->k && !comes_before(candidate, found->items[job->k - 1]))
        return;
    size_t at = found->count < job->k ? found->count++ : job->k - 1;
    for (; at > 0 && comes_before(candidate, found->items[at - 1]); at--)
        found->items[at] = found->items[at - 1];
    found->items[at] = candidate;
    if (found->count < job->k)
        return;
    query->reach =
        metric_reach(index->metric, &query->probe, found->items[job->k - 1].distance, index->largest_total);
    const double limit = query->reach * index->term_scale * (1 + index->slack);
    query->limit = bound_of(limit < FLT_MAX ? (float)limit : FLT_MAX) | POSITION;
}

VECTORIZED static void search_span(const Job *job, Query *const *queries, size_t count, size_t first,
                                   size_t tiles)
{
    Bound least[QUERY_BLOCK];
    memset(least, 0xff, count * sizeof *least);
    for (size_t tile = 0; tile < tiles; tile++)
        for (size_t i = 0; i < count; i++) {
            const Bound bound = screen(job, queries[i], first + tile, (Bound)(tile * TILE),
                                       job->bounds + (i * tiles + tile) * TILE);
            least[i] = bound < least[i] ? bound : least[i];
        }
    const uint32_t *rows = job->index->order + first * TILE;
    for (size_t i = 0; i < count; i++)
        for (Bound bound = least[i]; bound <= queries[i]->limit;) {
            const uint32_t row = rows[bound & POSITION];
            bound = next_bound(job->bounds + i * tiles * TILE, tiles, bound);
            if (bound <= queries[i]->limit)
                matrix_prefetch_row(&job->index->points, rows[bound & POSITION]);
            measure(job, queries[i], row);
        }
}

static void search_tiles(const Job *job, Query *const *queries, size_t count, size_t first, size_t tiles)
{
    for (size_t done = 0; done < tiles; done += SPAN)
        search_span(job, queries, count, first + done, fewer(tiles - done, SPAN));
}

ALWAYS_INLINE double nearest_in_box(const Query *query, const Box *box, size_t j)
{
    const double raised = query->place[j] > box->low[j] ? query->place[j] : box->low[j];
    return raised < box->high[j] ? raised : box->high[j];
}

/* No point in the box has a smaller sum of terms. */
ALWAYS_INLINE double gap_to_box(const NeighbourIndex *index, const Query *query, const Box *box)
{
    if (!index->axes) {
        double nearest[MOST_TREE_COLUMNS];
        for (size_t j = 0; j < query->probe.count; j++)
            nearest[j] = nearest_in_box(query, box, j);
        return term_sum(index->term, query->place, nearest, query->probe.count);
    }
    double squares[AXES / 2];
#pragma GCC unroll 1
    for (size_t j = 0; j < AXES / 2; j++) {
        const double first = query->place[j] - nearest_in_box(query, box, j);
        const double second = query->place[j + AXES / 2] - nearest_in_box(query, box, j + AXES / 2);
        squares[j] = first * first + second * second;
    }
    return (squares[0] + squares[2] + (squares[1] + squares[3])) * (1 - index->slack) - query->leeway;
}

static size_t open_points(const Job *job, const Box *box)
{
    if (!box)
        return 0;
    return job->open_before
               ? job->open_before[box->first_tile + box->tiles] - job->open_before[box->first_tile]
               : box->tiles * TILE;
}

/* Takes each query down to a small box on its side of the cuts, and searches that. Reorders the queries. */
static void search_homes(const Job *job, Query **queries, size_t count, const Box *box)
{
    const bool roomy[2] = {open_points(job, box->halves[0]) >= job->home_points,
                           open_points(job, box->halves[1]) >= job->home_points};
    if (box->tiles > SPAN ? !roomy[0] && !roomy[1] : !roomy[0] || !roomy[1]) {
        for (size_t i = 0; i < count; i++)
            queries[i]->home = box;
        search_tiles(job, queries, count, box->first_tile, box->tiles);
        return;
    }
    const double cut = box->halves[1]->low[box->axis];
    size_t lower = 0;
    for (size_t i = 0; i < count; i++) {
        Query *query = queries[i];
        queries[i] = queries[lower];
        queries[lower] = query;
        lower += roomy[0] && roomy[1] ? query->place[box->axis] < cut : roomy[0];
    }
    if (lower > 0)
        search_homes(job, queries, lower, box->halves[0]);
    if (lower < count)
        search_homes(job, queries + lower, count - lower, box->halves[1]);
}

VECTORIZED static void search_beyond_homes(const Job *job, Query *const *queries, size_t count,
                                           const Box *box)
{
    if (open_points(job, box) == 0)
        return;
    Query *within[QUERY_BLOCK];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        within[kept] = queries[i];
        kept += (size_t) !(gap_to_box(job->index, queries[i], box) > queries[i]->reach) &
                (queries[i]->home != box);
    }
    if (kept > 0 && !box->halves[0])
        search_span(job, within, kept, box->first_tile, 1);
    for (size_t half = 0; kept > 0 && box->halves[0] && half < 2; half++)
        search_beyond_homes(job, within, kept, box->halves[half]);
}

static double unknown_terms(const Job *job, size_t row, Arena *scratch)
{
    const Matrix *unknown = &job->search->unknown;
    if (!unknown->values || job->index->metric.distance == DISTANCE_MINKOWSKI)
        return 0;
    double *values = NEW(scratch, double, 2 * unknown->columns);
    metric_prepare(job->index->metric, matrix_row(unknown, row), unknown->columns, values);
    return term_sum(job->index->term, values, values + unknown->columns, unknown->columns);
}

static Matrix prepared_query(const Job *job, size_t row, Arena *scratch)
{
    const NeighbourIndex *index = job->index;
    const Matrix *x = &job->search->x;
    if (!metric_transforms(index->metric))
        return matrix_slice(x, row, 1);
    if (x->values == index->given && row < index->points.rows)
        return matrix_slice(&index->points, row, 1);
    const Matrix prepared = matrix_unset(scratch, 1, x->columns);
    metric_prepare(index->metric, matrix_row(x, row), x->columns, prepared.values);
    return prepared;
}

/* Returns false for a query that is not finite. `room` is for neighbours_screened(). */
static bool start_query(const Job *job, size_t number, Entry *room, Arena *scratch, Query *query)
{
    static const Entry no_entries = {END_OF_ENTRIES, 0};
    const NeighbourIndex *index = job->index;
    const size_t row = search_row(job->search, number), columns = index->points.columns;
    const Matrix prepared = prepared_query(job, row, scratch);
    const double beyond =
        1e30; /* single precision; with this allowance, the screen lets every point through */
    *query =
        (Query){{prepared.values, columns, matrix_row_sum(&prepared, 0), unknown_terms(job, row, scratch)},
                .entries = &no_entries,
                .leeway = INFINITY,
                .allowance = (float)beyond,
                .reach = INFINITY,
                .limit = bound_of(FLT_MAX),
                .found = &job->found[number]};
    if (!isfinite(query->probe.total + query->probe.unknown))
        return false;
    if (index->tree && !index->axes)
        memcpy(query->place, prepared.values, columns * sizeof(double));

    const Screened sample = neighbours_screened(index, prepared.values, room);
    if (!(sample.size < beyond && index->term_scale > 0))
        return true;
    if (index->axes)
        neighbours_place(index, &sample, query->place);
    for (size_t i = 0; index->term == TERM_SQUARE && i < sample.count; i++)
        room[i].value *= -2;
    query->entries = COPY(scratch, Entry, room, sample.count + 1);
    const double underflow = 1e-18, error = sample.size * index->slack + underflow;
    query->allowance = (float)(error - (index->term == TERM_SQUARE ? sample.size : 0));
    query->leeway = error / index->term_scale;
    return true;
}

static bool search_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)err;
    Job job = *(const Job *)context;
    const NeighbourIndex *index = job.index;
    Entry *room = NEW_UNSET(scratch, Entry, index->points.columns + 1);
    Query started[QUERY_BLOCK], *queries[QUERY_BLOCK];
    size_t count = 0;
    for (size_t i = block * QUERY_BLOCK; i < (block + 1) * QUERY_BLOCK && i < search_count(job.search); i++) {
        queries[count] = &started[count];
        count += start_query(&job, i, room, scratch, queries[count]);
    }
    job.bounds = NEW_UNSET(scratch, Bound, count * SPAN * TILE);

    if (index->tree) {
        search_homes(&job, queries, count, index->tree);
        search_beyond_homes(&job, queries, count, index->tree);
    } else {
        search_tiles(&job, queries, count, 0, index->tiles);
    }
    for (const Query *query = started; query < started + count; query++)
        for (Neighbour *item = query->found->items; item < query->found->items + query->found->count; item++)
            item->distance = metric_distance(index->metric, &query->probe, item->distance);
    return true;
}

/* Passes over the points that are not allowed. */
static void close_points(Arena *arena, Job *job)
{
    const NeighbourIndex *index = job->index;
    float *bases = COPY(arena, float, index->bases, index->tiles *TILE);
    size_t *open_before = NEW(arena, size_t, index->tiles + 1);
    for (size_t at = 0, open = 0; at < index->points.rows; at++) {
        const bool allowed = job->search->allowed[index->order[at]];
        bases[at] = allowed ? bases[at] : INFINITY;
        open_before[at / TILE + 1] = open += allowed;
    }
    job->bases = bases;
    job->open_before = open_before;
}

Neighbours *neighbours_find(Arena *arena, const NeighbourIndex *index, const NeighbourSearch *search)
{
    const size_t points = index->points.rows, k = fewer(search->k, points);
    const size_t count = search_count(search);
    /* The more columns, the further apart in the tree a query's neighbours lie. */
    const size_t columns = fewer(index->points.columns, MOST_TREE_COLUMNS);
    Job job = {
        index, search, k, index->bases, .home_points = 2 * k + 20 * columns, NEW(arena, Neighbours, count)};
    if (search->allowed)
        close_points(arena, &job);
    Neighbour *items = NEW_UNSET(arena, Neighbour, count * k);
    for (size_t i = 0; i < count; i++)
        job.found[i].items = items + i * k;
    parallel_for((count + QUERY_BLOCK - 1) / QUERY_BLOCK, search_block, &job, NULL);
    return job.found;
}
