/* A query is first screened against a tile of points at a time, in single precision and over its non-zero
 * columns alone. That gives a lower bound on each distance, and only the few points that it does not rule out
 * are measured exactly. So neither the screen nor the order of the tiles can change a result. */
#include "engine/base/pool.h"
#include "stages/numerics/neighbours_index.h"

#include <math.h>

enum { QUERY_BLOCK = 128 }; /* queries that meet a tile while it is in the processor's cache */

typedef struct {
    uint32_t offset; /* of its column in a tile */
    float value;
} Entry;

typedef struct {
    Probe probe;
    const Entry *entries;
    size_t entry_count;
    double allowance;  /* from a sum of terms to the least that the screen could make of it */
    double reach;      /* the largest sum of terms that could still enter the list */
    float limit;       /* the same for the screen */
    Neighbours *found; /* with keys for distances, until the search ends */
} Query;

typedef struct {
    const NeighbourIndex *index;
    const NeighbourSearch *search;
    size_t k;
    const uint64_t *open; /* for each tile, the points that may be chosen */
    Neighbours *found;
} Job;

/* Left to itself, the compiler interleaves a query's entries instead of using vectors. Vectors wider than the
 * processor's own would be kept in memory. */
#ifdef __x86_64__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
enum { VECTORS = TILE / LANES };
typedef float Floats __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));
typedef int32_t Bits __attribute__((vector_size(sizeof(Floats))));
#define MAGNITUDES(floats) ((Floats)((Bits)(floats)&INT32_MAX))

/* Adds how the points' terms change when the query holds `q` in place of 0. For squares, that less q^2. */
ALWAYS_INLINE void add_change(Term term, float q, const Floats *points, Floats *sums)
{
    const Floats gaps = MAGNITUDES(q - *points), sizes = MAGNITUDES(*points);
    if (term == TERM_ABSOLUTE)
        *sums += gaps - sizes;
    else if (term == TERM_SQUARE)
        *sums += -2 * q * *points;
    else if (term == TERM_CUBE)
        *sums += gaps * gaps * gaps - sizes * sizes * sizes;
    else
        *sums += q - 4 * q * *points / (q + *points);
}

ALWAYS_INLINE bool screen_with(Term term, const NeighbourIndex *index, const Query *query, size_t tile,
                               float *restrict out)
{
    const float *cells = index->cells + tile * index->points.columns * TILE;
    Floats sums[VECTORS];
    for (size_t i = 0; i < VECTORS; i++)
        sums[i] = ((const Floats *)index->bases)[tile * VECTORS + i];
    for (const Entry *entry = query->entries, *end = entry + query->entry_count; entry < end; entry++)
#pragma GCC unroll 16
        for (size_t i = 0; i < VECTORS; i++)
            add_change(term, entry->value, (const Floats *)(cells + entry->offset) + i, &sums[i]);
    Bits within = {0}; /* by the sign of the difference */
    for (size_t i = 0; i < VECTORS; i++) {
        ((Floats *)out)[i] = sums[i];
        within |= (Bits)(sums[i] - query->limit);
    }
    int32_t any = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        any |= within[lane];
    return any < 0;
}

/* Fills `sums`, and returns a bit for each point that is within the query's limit. */
VECTORIZED static uint64_t screen(const NeighbourIndex *index, const Query *query, size_t tile,
                                  float *restrict sums)
{
    const bool any = index->term == TERM_ABSOLUTE ? screen_with(TERM_ABSOLUTE, index, query, tile, sums)
                     : index->term == TERM_SQUARE ? screen_with(TERM_SQUARE, index, query, tile, sums)
                     : index->term == TERM_CUBE   ? screen_with(TERM_CUBE, index, query, tile, sums)
                                                  : screen_with(TERM_CHI, index, query, tile, sums);
    uint64_t near = 0;
    if (any)
        for (size_t lane = 0; lane < TILE; lane++)
            near |= (uint64_t)(sums[lane] < query->limit) << lane;
    return near;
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
    query->limit = (float)(query->reach * index->term_scale * (1 + index->slack) + query->allowance);
}

static void search_tile(const Job *job, Query *query, size_t tile)
{
    if (!job->open[tile])
        return;
    float sums[TILE];
    for (uint64_t near = screen(job->index, query, tile, sums) & job->open[tile]; near; near &= near - 1) {
        const size_t lane = (size_t)__builtin_ctzll(near);
        if (sums[lane] < query->limit)
            measure(job, query, job->index->order[tile * TILE + lane]);
    }
}

/* The sum of terms to the nearest place in a box. */
static double gap_to_box(const NeighbourIndex *index, const Probe *probe, const Box *box)
{
    double nearest[MOST_TREE_COLUMNS];
    for (size_t j = 0; j < probe->count; j++) {
        const double raised = probe->values[j] > box->low[j] ? probe->values[j] : box->low[j];
        nearest[j] = raised < box->high[j] ? raised : box->high[j];
    }
    return term_sum(index->term, probe->values, nearest, probe->count);
}

static void search_box(const Job *job, Query *query, const Box *box)
{
    if (!box->halves[0]) {
        search_tile(job, query, box->tile);
        return;
    }
    const double gaps[2] = {gap_to_box(job->index, &query->probe, box->halves[0]),
                            gap_to_box(job->index, &query->probe, box->halves[1])};
    const bool nearer = gaps[1] < gaps[0];
    if (gaps[nearer] <= query->reach)
        search_box(job, query, box->halves[nearer]);
    if (gaps[!nearer] <= query->reach)
        search_box(job, query, box->halves[!nearer]);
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

/* Returns false for a query that is not finite. `screened` is room for a row. */
static bool start_query(const Job *job, size_t row, float *screened, Arena *scratch, Query *query)
{
    const NeighbourIndex *index = job->index;
    const size_t columns = index->points.columns;
    const Matrix prepared = matrix_unset(scratch, 1, columns);
    metric_prepare(index->metric, matrix_row(&job->search->x, row), columns, prepared.values);
    *query =
        (Query){{prepared.values, columns, matrix_row_sum(&prepared, 0), unknown_terms(job, row, scratch)},
                .allowance = INFINITY,
                .reach = INFINITY,
                .limit = INFINITY,
                .found = &job->found[row]};
    if (!isfinite(query->probe.total + query->probe.unknown))
        return false;

    const double size = neighbours_screen_units(index, prepared.values, screened);
    if (!(size < 1e30 && index->term_scale > 0))
        return true; /* beyond single precision: the screen lets every point through */
    size_t count = 0;
    for (size_t j = 0; j < columns; j++)
        count += screened[j] != 0;
    Entry *entries = NEW_UNSET(scratch, Entry, count + 1);
    for (size_t j = 0; j < columns; j++) {
        entries[query->entry_count] = (Entry){(uint32_t)(j * TILE), screened[j]};
        query->entry_count += screened[j] != 0;
    }
    query->entries = entries;
    const double underflow = 1e-18;
    query->allowance = size * index->slack + underflow - (index->term == TERM_SQUARE ? size : 0);
    return true;
}

static bool search_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)err;
    const Job *job = context;
    const NeighbourIndex *index = job->index;
    float *screened = NEW(scratch, float, index->points.columns);
    Query queries[QUERY_BLOCK];
    size_t count = 0;
    for (size_t row = block * QUERY_BLOCK; row < (block + 1) * QUERY_BLOCK && row < job->search->x.rows;
         row++)
        count += start_query(job, row, screened, scratch, &queries[count]);

    for (size_t i = 0; index->tree && i < count; i++)
        search_box(job, &queries[i], index->tree);
    /* Queries are often the points themselves, whose neighbours tend to be in rows near their own. Meeting
     * those first spares measuring many others. */
    for (size_t turn = 0; !index->tree && turn < index->tiles; turn++) {
        const size_t tile = (block * QUERY_BLOCK / TILE + turn) % index->tiles;
        for (size_t i = 0; i < count; i++)
            search_tile(job, &queries[i], tile);
    }

    for (const Query *query = queries; query < queries + count; query++)
        for (Neighbour *item = query->found->items; item < query->found->items + query->found->count; item++)
            item->distance = metric_distance(index->metric, &query->probe, item->distance);
    return true;
}

Neighbours *neighbours_find(Arena *arena, const NeighbourIndex *index, const NeighbourSearch *search)
{
    const size_t points = index->points.rows, k = search->k < points ? search->k : points;
    uint64_t *open = NEW(arena, uint64_t, index->tiles);
    for (size_t at = 0; at < points; at++)
        open[at / TILE] |= (uint64_t)(!search->allowed || search->allowed[index->order[at]]) << at % TILE;

    Job job = {index, search, k, open, NEW(arena, Neighbours, search->x.rows)};
    Neighbour *items = NEW_UNSET(arena, Neighbour, search->x.rows * k);
    for (size_t i = 0; i < search->x.rows; i++)
        job.found[i].items = items + i * k;
    parallel_for((search->x.rows + QUERY_BLOCK - 1) / QUERY_BLOCK, search_block, &job, NULL);
    return job.found;
}
