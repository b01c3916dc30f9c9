#include "engine/base/pool.h"
#include "stages/data/grid/packed_tile.h"
#include "stages/data/grid/resample/footprint.h"

/* About the most old cells that are held for one run of new ones. */
enum { RUN_SHARES = 1 << 18 };

typedef struct {
    const Resampler *resampler;
    const Grid *from;
    const Resampling *rules;
    Tile tile;
    size_t run_cells;
    const Matrix *out;
} Job;

/* One run of new cells. */
typedef struct {
    const Job *job;
    size_t first, count;
    const TileOverlaps *overlaps[SHARING_COUNT];
} Run;

typedef struct {
    double sum, cover;
} Blend;

VECTORIZED static void blend(const Overlaps *list, PackedTile cells, bool amounts, Blend *blends)
{
    for (; list; list = list->more)
        for (const Overlap *at = list->items, *end = at + list->count; at < end; at++)
            if (packed_has(&cells, at->offset)) {
                const double value = packed_value(&cells, packed_rank(&cells, at->offset));
                blends[at->target].sum += value * (amounts ? at->of_source : at->of_target);
                blends[at->target].cover += at->of_target;
            }
}

VECTORIZED static void vote(Arena *arena, const Overlaps *list, PackedTile cells, Votes *votes)
{
    for (; list; list = list->more)
        for (const Overlap *at = list->items; at < list->items + list->count; at++)
            votes_add(arena, &votes[at->target], packed_cell(&cells, at->offset), at->of_target);
}

static bool warp_layer(void *context, size_t layer, Arena *scratch, Error *err)
{
    const Run *run = context;
    const Grid *from = run->job->from;
    const Resampling rule = run->job->rules[layer];
    const TileOverlaps *overlaps = run->overlaps[method_sharing(rule.method)];
    const bool voting = rule.method == RESAMPLE_MODE;
    Votes *votes = NEW(scratch, Votes, voting ? run->count : 0);
    Blend *blends = NEW(scratch, Blend, voting ? 0 : run->count);
    Arena *each = arena_create();
    bool ok = true;
    for (size_t i = 0, tiles = raster_tile_count(&from->raster); ok && i < tiles; i++) {
        PackedTile cells;
        if (!overlaps[i])
            continue;
        ok = grid_read_packed(each, from, layer, raster_tile(&from->raster, i), &cells, err);
        if (ok && voting)
            vote(scratch, overlaps[i], cells, votes);
        else if (ok)
            blend(overlaps[i], cells, rule.method == RESAMPLE_SUM, blends);
        arena_clear(each);
    }
    arena_destroy(each);
    double *out = matrix_row(run->job->out, layer) + run->first;
    for (size_t i = 0; ok && i < run->count; i++)
        out[i] =
            voting ? votes_winner(&votes[i], rule) : resampled_value(rule, blends[i].sum, blends[i].cover);
    return ok;
}

static bool warp_run(void *context, size_t index, Arena *scratch, Error *err)
{
    const Job *job = context;
    const size_t first = index * job->run_cells, left = job->tile.cells - first;
    Run run = {job, first, left < job->run_cells ? left : job->run_cells, {0}};
    for (size_t layer = 0; layer < job->from->layers.count; layer++) {
        const Sharing sharing = method_sharing(job->rules[layer].method);
        if (!run.overlaps[sharing])
            run.overlaps[sharing] =
                footprints(scratch, job->resampler, sharing, job->tile.first_cell + first, run.count, err);
        if (!run.overlaps[sharing])
            return false;
    }
    return parallel_for(job->from->layers.count, warp_layer, &run, err);
}

bool resample_warped(const Resampler *resampler, const Grid *from, const Resampling *rules, Tile tile,
                     const Matrix *out, Error *err)
{
    double size;
    if (!footprint_size(resampler, tile, &size, err))
        return false;
    /* A new cell also cuts into the old ones along two of its sides. */
    Job job = {resampler, from, rules, tile, (size_t)fmax(1, RUN_SHARES / (size + 2 * sqrt(size) + 1)), out};
    return parallel_for((tile.cells + job.run_cells - 1) / job.run_cells, warp_run, &job, err);
}
