#include "engine/base/index.h"
#include "engine/base/pool.h"
#include "stages/data/grid/cells.h"
#include "stages/grids/layers.h"

typedef struct {
    LIST_OF(Input) grids;
    bool complete;
} Options;

static const Param params[] = {
    {PARAM_LIST(Options, grids), .required = true,
     .item = ITEM(param_input, .kinds = KINDS(&grid_kind), .gathers = true),
     .help = "Grids on the same cells. They may vary over the axes in `over`."},
    {PARAM_BOOL(Options, complete), .fallback = "false",
     .help = "Keep only the cells that have data in every layer."},
    {0},
};

static bool check(const void *options, Error *err)
{
    const Options *opt = options;
    return opt->grids.count > 0 || fail(err, "'grids' is empty");
}

static const char *labels_text(Arena *arena, Members members, size_t member, const char *separator)
{
    Buffer text = {0};
    for (size_t i = 0; i < members.axes.count; i++)
        buffer_format(&text, "%s%s", separator, members.items[member].labels[i]);
    return buffer_finish(&text, arena);
}

/* Where the members of a sweep repeat a name, their labels set all their layers apart. */
static void name_by_labels(Arena *arena, Members members, const size_t *starts, Grid *out)
{
    Index *seen = index_create(arena, out->layers.count);
    bool repeated = false;
    for (size_t i = starts[0]; i < out->layers.count; i++)
        repeated |= index_add(seen, out->layers.items[i].name, i) != i;
    for (size_t member = 0; repeated && member < members.count; member++)
        for (size_t i = starts[member]; i < starts[member + 1]; i++)
            out->layers.items[i].name = text_format(arena, "%s%s", out->layers.items[i].name,
                                                    labels_text(arena, members, member, "_"));
}

/* `first_name` is what messages call the grid whose cells the others must have. */
static bool add_members(const StageCall *call, size_t position, const char **first_name, Grid *out,
                        Error *err)
{
    Arena *arena = call->arena;
    const Options *opt = call->options;
    const Members members = stage_members(call, opt->grids.items[position]);
    size_t *starts = NEW(arena, size_t, members.count + 1);
    starts[0] = out->layers.count;
    for (size_t i = 0; i < members.count; i++) {
        const Grid *grid = stage_open(call, &grid_kind, members.items[i].value, err);
        if (!grid)
            return false;
        const char *name = text_format(arena, "grid %zu (%s%s)", position + 1,
                                       names_join(arena, grid_layer_names(arena, grid), 2),
                                       labels_text(arena, members, i, ", "));
        if (!*first_name) {
            *first_name = name;
            *out = grid_new(call, &grid->raster);
        }
        if (!rasters_must_match(&out->raster, *first_name, &grid->raster, name, err))
            return false;
        for (size_t j = 0; j < grid->layers.count; j++)
            PUSH(arena, &out->layers, grid->layers.items[j]);
        starts[i + 1] = out->layers.count;
    }
    name_by_labels(arena, members, starts, out);
    return true;
}

typedef struct {
    const Grid *all, *out;
} Job;

/* Reads each layer twice, so that memory does not grow with their number. */
static bool keep_complete(void *context, size_t index, Arena *scratch, Error *err)
{
    const Job *job = context;
    const Tile tile = raster_tile(&job->all->raster, index);
    double *values = NEW_UNSET(scratch, double, tile.cells);
    uint8_t *lacking = NEW(scratch, uint8_t, tile.cells);
    for (size_t layer = 0; layer < job->all->layers.count; layer++) {
        if (!grid_read(job->all, layer, tile, values, err))
            return false;
        for (size_t i = 0; i < tile.cells; i++)
            lacking[i] = isnan(values[i]) ? 1 : lacking[i];
    }
    size_t kept = 0;
    for (size_t i = 0; i < tile.cells; i++)
        kept += lacking[i] ? 0 : 1;
    for (size_t layer = 0; layer < job->all->layers.count; layer++) {
        const StoredTile *stored = &job->all->layers.items[layer].tiles[index];
        job->out->layers.items[layer].tiles[index] = *stored;
        if (stored->summary.cells == kept)
            continue;
        if (!grid_read(job->all, layer, tile, values, err))
            return false;
        for (size_t i = 0; i < tile.cells; i++)
            values[i] = lacking[i] ? (double)NAN : values[i];
        if (!grid_write(job->out, layer, tile, values, err))
            return false;
    }
    return true;
}

static bool yield_complete(const StageCall *call, const Grid *all, Error *err)
{
    Grid out = grid_new(call, &all->raster);
    size_t fullest = 0;
    for (size_t i = 0; i < all->layers.count; i++) {
        grid_add_layer_like(call->arena, &out, &all->layers.items[i]);
        fullest = grid_layer_summary(all, i).cells > grid_layer_summary(all, fullest).cells ? i : fullest;
    }
    if (!parallel_for(raster_tile_count(&all->raster), keep_complete, &(Job){all, &out}, err))
        return false;
    if (!grid_has_data(call, &out))
        return cells_fail_incomplete(call->arena, ROLE("grids"), grid_layer_names(call->arena, all), err);
    note(call->notes, "Kept the %zu cells that have every layer; '%s' had the most, %zu.",
         grid_layer_summary(&out, 0).cells, all->layers.items[fullest].name,
         grid_layer_summary(all, fullest).cells);
    stage_yield(call, &out);
    return true;
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    Grid all = {0};
    const char *first_name = NULL;
    for (size_t i = 0; i < opt->grids.count; i++)
        if (!add_members(call, i, &first_name, &all, err))
            return false;
    if (all.layers.count == 0)
        return fail(err, "there are no layers to stack");
    Index *seen = index_create(call->arena, all.layers.count);
    for (size_t i = 0; i < all.layers.count; i++)
        if (index_add(seen, all.layers.items[i].name, i) != i)
            return fail(err, "two grids have a layer '%s'; give one another name with 'derive'",
                        all.layers.items[i].name);
    if (opt->complete)
        return yield_complete(call, &all, err);
    stage_yield(call, &all);
    return true;
}

const StageType stack_stage = {
    .spec =
        {
            .name = "stack",
            .summary = "Puts the layers of several grids into one.",
            .details = "The layers keep their order. Grids whose cells differ by more than a hundredth of a "
                       "cell are refused: see `regrid`. Where the members of a sweep repeat a name, their "
                       "layers are named `LAYER_LABEL`.",
            .methods = "The layers of {inputs} were stacked into one grid of "
                       "{found.layers:#layer}[complete:, keeping only cells with data in all of them].",
            .params = params,
            .options_size = sizeof(Options),
            .check = check,
        },
    .yields = &grid_kind,
    .run = run,
};
