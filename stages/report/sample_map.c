#include "stages/data/columns.h"
#include "stages/data/coordinates.h"
#include "stages/figures/map.h"

typedef struct {
    Input data, grid;
    const char *colour;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, data), .required = true, .kinds = KINDS(&dataset_kind),
     .help = "Samples that have a longitude and a latitude."},
    {PARAM_INPUT(Options, grid), .kinds = KINDS(&grid_kind),
     .help = "A grid to draw them on. The cells of its first layer that have a value are the land."},
    {PARAM_TEXT(Options, colour),
     .help = "A column or taxon to colour them by: text gives classes, and numbers a ramp."},
    {0},
};

static const char title[] = "Where the samples lie";

/* A column of zeros and ones is two classes, not a range. */
static Column as_shown(Arena *arena, Column column, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        if (column.texts ||
            (column.numbers[row] != 0 && column.numbers[row] != 1 && !isnan(column.numbers[row])))
            return column;
    return column_as_text(arena, column, rows);
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    const Dataset *data = input_dataset(call, opt->data, err);
    const double *lon, *lat;
    if (!data || !dataset_coordinates(data, NAME_OF_DATA, &lon, &lat, err))
        return false;
    Table places = {.rows = data->ids.names.count};
    table_add(call->arena, &places, (Column){.name = "sample", .texts = data->ids.names.items});
    table_add(call->arena, &places, (Column){.name = "lon", .numbers = lon});
    table_add(call->arena, &places, (Column){.name = "lat", .numbers = lat});
    if (opt->colour) {
        Column colour;
        if (!dataset_column(call->arena, data, opt->colour, &colour, err))
            return false;
        colour.name = "value";
        table_add(call->arena, &places, as_shown(call->arena, colour, places.rows));
    }
    stage_table(call, "places", &places);
    if (opt->grid.given) {
        const Grid *grid = input_grid(call, opt->grid, err);
        return grid && map_add(call, grid,
                               &(Map){.name = "map",
                                      .title = title,
                                      .colour_label = opt->colour,
                                      .outline_only = true,
                                      .points = "places",
                                      .points_colour = "value"},
                               err);
    }
    figure_add(call, &(Figure){
                         .name = "map",
                         .title = title,
                         .x_label = "Longitude",
                         .y_label = "Latitude",
                         .colour_label = opt->colour,
                         LAYERS({MARK_POINTS, "places", .x = "lon", .y = "lat", .colour = "value"}),
                         .geographic = true,
                     });
    return true;
}

const StageType sample_map_stage = {
    .spec =
        {
            .name = "sample_map",
            .summary = "Draws a map of the samples in the report, coloured by a column.",
            .details =
                "The projection is equirectangular, with distances true at the map's middle latitude. With a "
                "`grid`, it is the grid's own and the land is drawn; without one there are no coasts.",
            .methods = "",
            .params = params,
            .options_size = sizeof(Options),
        },
    .tables = (const TableSpec[]){{"places", TABLE_DETAIL,
                                   "Each sample: `sample`, `lon`, `lat`, and the `value` that colours it."},
                                  {0}},
    .run = run,
};
