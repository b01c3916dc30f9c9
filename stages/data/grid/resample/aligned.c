/* Within one coordinate system a cell's weight is that of its row times that of its column. So the old rows
 * are first added up for each new row, and then the columns. */
#include "engine/base/pool.h"
#include "stages/data/grid/packed_tile.h"
#include "stages/data/grid/resample/parts.h"

#include <string.h>

/* The old cells under a band of new rows. A tile at a band's end is read twice, so bands span many. */
enum { BAND_CELLS = 1 << 20 };

typedef struct {
    const Resampler *resampler;
    const Grid *from;
    const Resampling *rules;
    Tile tile;
    size_t band_rows, bands;
    const Matrix *out;
} Job;

/* One layer of one band. */
typedef struct {
    Arena *arena;
    const Grid *from;
    size_t layer;
    Resampling rule;
    Shares rows, columns;
    size_t width;       /* of a new row */
    size_t first, span; /* the old columns that are used */
    /* Two neighbouring tiles, since a new row may lie across their border. */
    struct {
        Arena *arena;
        Tile tile;
        PackedTile cells;
    } held[2];
    double *sums, *covers; /* for each old column */
    Votes *votes;          /* for each new one */
} Band;

/* The tile that holds an old row, and the offset in it of the row's first cell. */
static const PackedTile *old_row(Band *band, size_t row, size_t *offset, Error *err)
{
    const Tile tile = raster_tile_of_row(&band->from->raster, row);
    __typeof__(*band->held) *held = &band->held[tile.index % 2];
    if (held->tile.cells == 0 || held->tile.index != tile.index) {
        arena_clear(held->arena);
        if (!grid_read_packed(held->arena, band->from, band->layer, tile, &held->cells, err))
            return NULL;
        held->tile = tile;
    }
    *offset = (row - tile.first_row) * band->from->raster.columns;
    return &held->cells;
}

static bool blend_row(Band *band, size_t row, double *out, Error *err)
{
    const bool amounts = band->rule.method == RESAMPLE_SUM;
    double *sums = band->sums, *covers = band->covers;
    memset(sums + band->first, 0, band->span * sizeof *sums);
    memset(covers + band->first, 0, band->span * sizeof *covers);
    for (size_t i = band->rows.starts[row]; i < band->rows.starts[row + 1]; i++) {
        const Share share = band->rows.items[i];
        size_t offset;
        const PackedTile *cells = old_row(band, share.source, &offset, err);
        if (!cells)
            return false;
        packed_add(cells, offset + band->first, band->span, amounts ? share.of_source : share.of_target,
                   share.of_target, sums + band->first, covers + band->first);
    }
    const Shares columns = band->columns;
    for (size_t column = 0; column < band->width; column++) {
        double sum = 0, cover = 0;
        for (size_t i = columns.starts[column]; i < columns.starts[column + 1]; i++) {
            const Share *share = &columns.items[i];
            sum += sums[share->source] * (amounts ? share->of_source : share->of_target);
            cover += covers[share->source] * share->of_target;
        }
        out[column] = resampled_value(band->rule, sum, cover);
    }
    return true;
}

VECTORIZED static bool vote_on_row(Band *band, size_t row, double *out, Error *err)
{
    const Shares columns = band->columns;
    for (size_t i = band->rows.starts[row]; i < band->rows.starts[row + 1]; i++) {
        size_t offset;
        const PackedTile *cells = old_row(band, band->rows.items[i].source, &offset, err);
        if (!cells)
            return false;
        for (size_t column = 0; column < band->width; column++)
            for (size_t j = columns.starts[column]; j < columns.starts[column + 1]; j++)
                votes_add(band->arena, &band->votes[column],
                          packed_cell(cells, offset + columns.items[j].source),
                          band->rows.items[i].of_target * columns.items[j].of_target);
    }
    for (size_t column = 0; column < band->width; column++)
        out[column] = votes_winner(&band->votes[column], band->rule);
    return true;
}

static void find_span(Band *band)
{
    size_t least = SIZE_MAX, end = 0;
    for (size_t i = 0; i < band->columns.starts[band->width]; i++) {
        const size_t source = band->columns.items[i].source;
        least = source < least ? source : least;
        end = source >= end ? source + 1 : end;
    }
    band->first = end ? least : 0;
    band->span = end - band->first;
}

static bool resample_band(void *context, size_t index, Arena *scratch, Error *err)
{
    const Job *job = context;
    const Resampler *resampler = job->resampler;
    const size_t layer = index / job->bands, first = index % job->bands * job->band_rows;
    const Resampling rule = job->rules[layer];
    const bool voting = rule.method == RESAMPLE_MODE;
    Band band = {.arena = scratch,
                 .from = job->from,
                 .layer = layer,
                 .rule = rule,
                 .rows = resampler->rows[method_sharing(rule.method)],
                 .columns = resampler->columns[method_sharing(rule.method)],
                 .width = resampler->to.columns,
                 .held = {{.arena = arena_create()}, {.arena = arena_create()}},
                 .sums = NEW_UNSET(scratch, double, resampler->from.columns),
                 .covers = NEW_UNSET(scratch, double, resampler->from.columns),
                 .votes = NEW(scratch, Votes, voting ? resampler->to.columns : 0)};
    find_span(&band);
    bool ok = true;
    for (size_t row = first; ok && row < first + job->band_rows && row < job->tile.rows; row++)
        ok = (voting ? vote_on_row : blend_row)(&band, job->tile.first_row + row,
                                                matrix_row(job->out, layer) + row * band.width, err);
    arena_destroy(band.held[0].arena);
    arena_destroy(band.held[1].arena);
    return ok;
}

bool resample_aligned(const Resampler *resampler, const Grid *from, const Resampling *rules, Tile tile,
                      const Matrix *out, Error *err)
{
    const double cells_per_row =
        (double)resampler->from.columns * resampler->to.height / resampler->from.height;
    Job job = {resampler, from, rules, tile, .out = out};
    job.band_rows = (size_t)fmin((double)tile.rows, ceil(BAND_CELLS / cells_per_row));
    job.bands = (tile.rows + job.band_rows - 1) / job.band_rows;
    return parallel_for(from->layers.count * job.bands, resample_band, &job, err);
}
