#include "engine/base/index.h"
#include "engine/base/pool.h"
#include "stages/cluster/zones.h"
#include "stages/data/dataset.h"
#include "stages/figures/map.h"
#include "stages/numerics/resample.h"

typedef struct {
    Input data, zones;
    const char *layer, *column;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, data), .required = true, .kinds = KINDS(&dataset_kind),
     .help = "Samples whose ids are zones, such as those of `zonal` once `cluster` has grouped them."},
    {PARAM_TEXT(Options, column), .required = true,
     .help = "What to paint. Text gives a layer of categories."},
    {PARAM_INPUT(Options, zones), .required = true, .kinds = KINDS(&grid_kind),
     .help = "The grid of those zones."},
    {PARAM_TEXT(Options, layer), .help = "The layer of `zones`, if it has several."},
    {0},
};

typedef struct {
    Zones zones;
    double *values; /* for each zone */
    Grid out;
} Job;

static bool paint_tile(void *context, size_t index, Arena *scratch, Error *err)
{
    const Job *job = context;
    const Tile tile = raster_tile(&job->out.raster, index);
    const uint32_t *zones = zones_read(scratch, &job->zones, tile, err);
    double *values = NEW_UNSET(scratch, double, tile.cells);
    for (size_t i = 0; zones && i < tile.cells; i++)
        values[i] = zones[i] == NO_ZONE ? (double)NAN : job->values[zones[i]];
    return zones && grid_write(&job->out, 0, tile, values, err);
}

/* Makes the layer one of the column's texts, coded from 1 in the order of a model's classes. Returns each
 * row's code. */
static const double *code_texts(Arena *arena, const Column *column, size_t rows, GridLayer *layer)
{
    bool *filled = NEW(arena, bool, rows);
    for (size_t row = 0; row < rows; row++)
        filled[row] = !cell_is_missing(column, row);
    const Rows present = rows_flagged(arena, filled, rows);
    const Groups groups = groups_of_texts(arena, column_take(arena, column, present).texts, present.count);
    const char **labels = NEW(arena, const char *, groups.count);
    double *codes = NEW(arena, double, groups.count), *coded = numbers_missing(arena, rows);
    for (size_t i = 0; i < present.count; i++) {
        labels[groups.of[i]] = column->texts[present.items[i]];
        coded[present.items[i]] = codes[groups.of[i]] = groups.of[i] + 1;
    }
    layer->codes = codes;
    layer->labels = (Names){labels, groups.count};
    return coded;
}

static bool match_zones(const StageCall *call, const Dataset *data, const double *values, Job *job,
                        Error *err)
{
    if (!hash_is_none(data->ids.numbered_in) &&
        !hash_equal(data->ids.numbered_in, zones_identity(&job->zones)))
        return fail(
            err,
            "the samples of " NAME_OF_DATA " are not the zones of " ROLE(
                "zones") "; give the grid that they were summarised by, or set 'id' to a column of zones");
    const Names zones = job->zones.all.labels, ids = data->ids.names;
    const Index *index = index_of_names(call->arena, zones);
    job->values = numbers_missing(call->arena, zones.count);
    NameVector unknown = {0};
    for (size_t row = 0; row < ids.count; row++) {
        const size_t zone = index_find(index, ids.items[row]);
        if (zone == NOT_FOUND)
            PUSH(call->arena, &unknown, ids.items[row]);
        else
            job->values[zone] = values[row];
    }
    if (unknown.count == ids.count)
        return fail(err, "no id of " NAME_OF_DATA " (%s) is a zone of " ROLE("zones") " (%s)",
                    names_join(call->arena, ids, 4), names_join(call->arena, zones, 4));
    if (unknown.count > 0)
        note_warning(call->notes, "No zone for %zu sample%s: %s.", unknown.count, plural(unknown.count),
                     names_join(call->arena, NAMES_OF(unknown), 10));
    const size_t blank = zones.count - (ids.count - unknown.count);
    if (blank > 0)
        note(call->notes, "Left blank %zu zone%s without a sample.", blank, plural(blank));
    return true;
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const Dataset *data = input_dataset(call, opt->data, err);
    const Grid *zones = data ? input_grid(call, opt->zones, err) : NULL;
    Job job;
    Column column;
    if (!zones || !zones_open(arena, zones, ROLE("zones"), opt->layer, "layer", &job.zones, err))
        return false;
    if (!dataset_column(arena, data, opt->column, &column, err))
        return fail_within(err, NAME_OF_DATA);
    job.out = grid_new(call, &zones->raster);
    GridLayer *layer = grid_add_layer(arena, &job.out, column.name);
    const double *values =
        column.texts ? code_texts(arena, &column, data->ids.names.count, layer) : column.numbers;
    if (!match_zones(call, data, values, &job, err) ||
        !parallel_for(raster_tile_count(&zones->raster), paint_tile, &job, err))
        return false;
    stage_yield(call, &job.out);
    return map_add(call, &job.out,
                   &(Map){.name = "map",
                          .title = text_format(arena, "Zones by " NAMED, column.name),
                          .colour_label = column.name},
                   err);
}

const StageType paint_stage = {
    .spec =
        {.name = "paint",
         .summary = "Puts a column of a dataset of zones back on the grid.",
         .details =
             "Every cell gets the value of the sample whose id is its zone. Samples that `zonal` made from "
             "numbered zones are refused on any others, where their numbers would mean other places.",
         .methods = "",
         .params = params,
         .options_size = sizeof(Options)},
    .yields = &grid_kind,
    .run = run,
};
