#include "engine/base/pool.h"
#include "stages/figures/map.h"
#include "stages/numerics/matrix.h"
#include "stages/spatial/members.h"

typedef struct {
    Input before, after, scores;
    const char *layer;
    double threshold;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, before), .required = true, .kinds = KINDS(&grid_kind), .help = "Suitability now."},
    {PARAM_INPUT(Options, after), .required = true, .kinds = KINDS(&grid_kind), .help = "Suitability then."},
    PARAM_MEMBER_LAYER(Options),
    {PARAM_REAL(Options, threshold), .help = "A cell is in the range at this value or more."},
    {PARAM_INPUT(Options, scores),
     .help = "In place of `threshold`: an `evaluate` stage, whose threshold is used."},
    {0},
};

static const TableSpec tables[] = {
    {"change", TABLE_HEADLINE,
     "The `threshold`; `before_km2`, `after_km2`, `kept_km2`, `lost_km2`, `gained_km2`; and, in percent of "
     "the range before, `percent_lost`, `percent_gained` and `percent_change`."},
    {0},
};

static bool check(const void *options, Error *err)
{
    const Options *opt = options;
    return opt->scores.given == isnan(opt->threshold) ||
           fail(err, "give one of 'threshold' and 'scores', to say where the range ends");
}

/* A fate's number is 1 if it is in the range before, plus 2 if after. */
typedef enum { FATE_ABSENT, FATE_LOST, FATE_GAINED, FATE_KEPT, FATE_COUNT } Fate;
static const char *const fate_names[] = {"absent", "lost", "gained", "kept"};

typedef struct {
    MemberLayer times[2];
    double threshold;
    Grid to;
    Matrix areas; /* of each tile and fate */
} Comparison;

static bool compare_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Comparison *job = context;
    const Tile tile = raster_tile(&job->to.raster, index);
    double *before = NEW_UNSET(scratch, double, tile.cells), *after = NEW_UNSET(scratch, double, tile.cells);
    const double *areas = raster_areas(scratch, &job->to.raster, tile, err);
    if (!areas || !grid_read(job->times[0].grid, job->times[0].layer, tile, before, err) ||
        !grid_read(job->times[1].grid, job->times[1].layer, tile, after, err))
        return false;
    double *codes = numbers_missing(scratch, tile.cells);
    for (size_t i = 0; i < tile.cells; i++) {
        if (isnan(before[i]) || isnan(after[i]))
            continue;
        const int fate = (before[i] >= job->threshold) + 2 * (after[i] >= job->threshold);
        matrix_row(&job->areas, index)[fate] += areas[i];
        codes[i] = fate + 1;
    }
    return grid_write(&job->to, 0, tile, codes, err);
}

static bool open_time(const StageCall *call, Input input, const char *name, MemberLayer *out, Error *err)
{
    const Options *opt = call->options;
    *out = (MemberLayer){.grid = input_grid(call, input, err)};
    if (!out->grid || (opt->layer && !grid_find_layer(out->grid, name, opt->layer, &out->layer, err)))
        return false;
    const GridLayer *layer = &out->grid->layers.items[out->layer];
    return !layer_is_categorical(layer) ||
           fail(err, "the layer '%s' of %s holds categories, not suitability; compare those with 'overlap'",
                layer->name, name);
}

static void write_change(const StageCall *call, const Comparison *job)
{
    const double *km2 = matrix_column_sums(call->arena, &job->areas);
    const double before = km2[FATE_KEPT] + km2[FATE_LOST], after = km2[FATE_KEPT] + km2[FATE_GAINED];
    const double percent = before > 0 ? 100 / before : (double)NAN;
    const struct {
        const char *name;
        double value;
    } cells[] = {{"threshold", job->threshold},
                 {"before_km2", before},
                 {"after_km2", after},
                 {"kept_km2", km2[FATE_KEPT]},
                 {"lost_km2", km2[FATE_LOST]},
                 {"gained_km2", km2[FATE_GAINED]},
                 {"percent_lost", km2[FATE_LOST] * percent},
                 {"percent_gained", km2[FATE_GAINED] * percent},
                 {"percent_change", (after - before) * percent}};
    Table table = {.rows = 1};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        *table_add_numbers(call->arena, &table, cells[i].name) = cells[i].value;
    stage_table(call, "change", &table);
    if (before == 0)
        note_warning(call->notes, "No cell of " ROLE("before") " reaches the threshold of %g.",
                     job->threshold);
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Comparison job = {.threshold = opt->threshold};
    if (!open_time(call, opt->before, ROLE("before"), &job.times[0], err) ||
        !open_time(call, opt->after, ROLE("after"), &job.times[1], err) ||
        !rasters_must_match(&job.times[0].grid->raster, ROLE("before"), &job.times[1].grid->raster,
                            ROLE("after"), err) ||
        (opt->scores.given &&
         !member_score(call, stage_handle(call, opt->scores), "threshold", &job.threshold, err)))
        return false;
    job.to = grid_new(call, &job.times[0].grid->raster);
    grid_add_categories(call->arena, &job.to, "change", (Names){fate_names, FATE_COUNT});
    job.areas = matrix_zeroed(call->arena, raster_tile_count(&job.to.raster), FATE_COUNT);
    if (!parallel_for(job.areas.rows, compare_tile, &job, err))
        return false;
    members_note_gaps(call, job.times, COUNT_OF(job.times), grid_layer_summary(&job.to, 0).cells);
    write_change(call, &job);
    stage_yield(call, &job.to);
    return map_add(
        call, &job.to,
        &(Map){.name = "change", .title = "Change of range", .colour_label = "Range", .pale_first = true},
        err);
}

const StageType range_change_stage = {
    .spec = {.name = "range_change",
             .summary = "Measures the area that a species keeps, loses and gains between two maps.",
             .details =
                 "The layer `change` holds absent, lost, gained or kept. Areas are on a sphere, within 1% of "
                 "those on the ellipsoid, and cover the cells that both maps have. `after_km2` assumes that "
                 "the species reaches all that becomes suitable, and `kept_km2` that it cannot move.",
             .methods = "The areas kept, lost and gained between {before:name} and {after:name} were "
                        "measured with a suitability of at least {change.threshold} counted as presence.",
             .params = params,
             .options_size = sizeof(Options),
             .check = check},
    .yields = &grid_kind,
    .tables = tables,
    .run = run,
};
