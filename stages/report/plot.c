#include "stages/data/columns.h"
#include "stages/data/gathered.h"
#include "stages/figures/boxes.h"
#include "stages/figures/figure.h"
#include "stages/numerics/sort.h"

typedef enum { POINTS, LINES, BARS, BOXES } Style;

typedef struct {
    Input data;
    const char *table;
    int mark;
    const char *x, *y, *low, *high, *colour, *facet;
    const char *title, *caption, *x_label, *y_label, *colour_label;
    bool log_x, log_y, reverse_x, reverse_y, free_x, free_y;
} Options;

static const Param params[] = {
    {PARAM_INPUT(Options, data), .required = true, .gathers = true,
     .help = "Any stage. Each axis that is gathered with `over` becomes a column of its table."},
    {PARAM_TEXT(Options, table), .help = "Which of its tables. Needed unless just one has the columns."},
    {PARAM_CHOICE(Options, mark), .choices = WORDS("points", "lines", "bars", "boxes"), .fallback = "points",
     .help = "What to draw."},
    {PARAM_TEXT(Options, x), .required = true, .help = "The column that runs across."},
    {PARAM_TEXT(Options, y), .required = true, .help = "The column that runs up."},
    {PARAM_TEXT(Options, low),
     .help = "With `high`: the columns that hold the ends of an error bar, or of a band around a line."},
    {PARAM_TEXT(Options, high), .help = "See `low`."},
    {PARAM_TEXT(Options, colour),
     .help = "A column to colour by. Numbers give points a ramp; anything else gives classes."},
    {PARAM_TEXT(Options, facet), .help = "A column with a panel for each of its values."},
    {PARAM_TEXT(Options, title), .help = "The figure's title."},
    {PARAM_TEXT(Options, caption), .help = "What follows the title."},
    {PARAM_TEXT(Options, x_label),
     .help = "The x axis's title, with its units. By default, the column's name."},
    {PARAM_TEXT(Options, y_label), .help = "The same for the y axis."},
    {PARAM_TEXT(Options, colour_label), .help = "The same for the legend."},
    {PARAM_BOOL(Options, log_x), .fallback = "false", .help = "Whether the x axis is logarithmic."},
    {PARAM_BOOL(Options, log_y), .fallback = "false", .help = "The same for the y axis."},
    {PARAM_BOOL(Options, reverse_x), .fallback = "false",
     .help = "Whether the x axis runs backwards, as ages may."},
    {PARAM_BOOL(Options, reverse_y), .fallback = "false", .help = "The same for the y axis."},
    {PARAM_BOOL(Options, free_x), .fallback = "false", .help = "Whether each panel has its own range of x."},
    {PARAM_BOOL(Options, free_y), .fallback = "false", .help = "The same for y."},
    {0},
};

static bool check(const void *options, Error *err)
{
    const Options *opt = options;
    if (!opt->low != !opt->high)
        return fail(err, "set both 'low' and 'high', or neither");
    return !opt->low || opt->mark != BOXES || fail(err, "boxes find their own ends; remove 'low' and 'high'");
}

/* A bare number says too little above a panel. */
static Column as_headings(Arena *arena, Column column, size_t rows)
{
    if (!column.texts || column_as_numbers(arena, column, rows).texts)
        return column;
    const char **texts = NEW(arena, const char *, rows);
    for (size_t row = 0; row < rows; row++)
        texts[row] = column.texts[row] ? text_format(arena, "%s: %s", column.name, column.texts[row]) : NULL;
    return (Column){.name = column.name, .texts = texts};
}

/* The columns that the settings name, each under its setting's name. */
static bool choose_columns(const StageCall *call, const Table *all, Names axes, Table *out, Error *err)
{
    const Options *opt = call->options;
    const bool continuous = opt->mark == POINTS || opt->mark == LINES;
    const struct {
        const char *setting, *name;
        bool classes, position;
    } wanted[] = {{"x", opt->x, false, continuous},
                  {"y", opt->y, false, continuous},
                  {"low", opt->low, false, false},
                  {"high", opt->high, false, false},
                  {"colour", opt->colour, opt->mark != POINTS, false},
                  {"facet", opt->facet, true, false}};
    *out = (Table){.rows = all->rows};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (!wanted[i].name)
            continue;
        const Column *found = table_find(all, wanted[i].name);
        if (!found)
            return fail(err,
                        "'%s' is '%s', which is neither a column of the table nor an axis under 'over'; %s",
                        wanted[i].setting, wanted[i].name,
                        names_hint(call->arena, table_names(call->arena, all), wanted[i].name));
        if (found->texts && names_find(names_from(WORDS("low", "high")), wanted[i].setting) != NOT_FOUND)
            return fail(err, "'%s' must name a column of numbers, but '%s' holds text", wanted[i].setting,
                        found->name);
        Column column = wanted[i].classes ? column_as_text(call->arena, *found, all->rows) : *found;
        if (wanted[i].position && names_find(axes, column.name) != NOT_FOUND)
            column = column_as_numbers(call->arena, column, all->rows);
        if (text_equal(wanted[i].setting, "facet"))
            column = as_headings(call->arena, column, all->rows);
        column.name = wanted[i].setting;
        table_add(call->arena, out, column);
    }
    return opt->mark == POINTS || table_find(out, "x")->numbers || table_find(out, "y")->numbers ||
           fail(err, "'%s' and '%s' both hold text; one of 'x' and 'y' must be numbers", opt->x, opt->y);
}

/* By those of the named columns that the table has. */
static RowGroups group_rows(Arena *arena, const Table *table, Names columns)
{
    Table keys = {.rows = table->rows};
    for (size_t i = 0; i < columns.count; i++) {
        const Column *column = table_find(table, columns.items[i]);
        if (column)
            table_add(arena, &keys, *column);
    }
    return rows_group(arena, &keys);
}

/* A row for each place, colour and panel. */
static Table as_boxes(Arena *arena, const Table *table, const char *place, const char *length)
{
    const RowGroups groups = group_rows(arena, table, names_from(WORDS(place, "colour", "facet")));
    BoxSummary *boxes = NEW(arena, BoxSummary, groups.count);
    for (size_t i = 0; i < groups.count; i++) {
        const Rows rows = ROWS_OF(groups.items[i]);
        boxes[i] =
            box_of_values(arena, column_take(arena, table_find(table, length), rows).numbers, rows.count);
    }
    Table names = {.rows = table->rows};
    for (size_t i = 0; i < table->columns.count; i++)
        if (!text_equal(table->columns.items[i].name, length))
            table_add(arena, &names, table->columns.items[i]);
    Table out = table_take(arena, &names, groups_first_rows(arena, groups));
    table_add_boxes(arena, &out, boxes);
    return out;
}

/* A gathered axis that nothing shows parts the lines. Each line runs in the order of x. */
static Table as_lines(Arena *arena, const Options *opt, const Table *all, Names axes, Table table)
{
    NameVector parting = {0};
    for (size_t i = 0; i < axes.count; i++)
        if (!text_equal(axes.items[i], opt->x) && !text_equal(axes.items[i], opt->y))
            PUSH(arena, &parting, axes.items[i]);
    const RowGroups groups = group_rows(arena, all, NAMES_OF(parting));
    double *line = table_add_numbers(arena, &table, "line");
    const Column *x = table_find(&table, "x");
    RowList order = {0};
    for (size_t i = 0; i < groups.count; i++) {
        const Rows rows = ROWS_OF(groups.items[i]);
        const Rows sorted =
            x->numbers ? sort_present(arena, column_take(arena, x, rows).numbers, rows.count) : rows;
        for (size_t k = 0; k < sorted.count; k++) {
            const uint32_t row = x->numbers ? rows.items[sorted.items[k]] : rows.items[k];
            line[row] = (double)i + 1;
            PUSH(arena, &order, row);
        }
    }
    return table_take(arena, &table, ROWS_OF(order));
}

/* Bars in one place would hide each other. */
static bool check_bars(Arena *arena, const Table *table, const char *place, Error *err)
{
    const RowGroups groups = group_rows(arena, table, names_from(WORDS(place, "colour", "facet")));
    for (size_t i = 0; i < groups.count; i++) {
        const char *name = cell_text(arena, table_find(table, place), groups.items[i].items[0]);
        if (name && groups.items[i].count > 1)
            return fail(err,
                        "%zu rows would share the bar at '%s'; tell them apart with 'colour' or 'facet', or "
                        "draw boxes or points",
                        groups.items[i].count, name);
    }
    return true;
}

static void describe(const StageCall *call, bool level)
{
    static const Mark marks[] = {
        [POINTS] = MARK_POINTS, [LINES] = MARK_LINE, [BARS] = MARK_BARS, [BOXES] = MARK_BOXES};
    const Options *opt = call->options;
    const Layer main = {marks[opt->mark], "drawn", .x = "x", .y = "y", .colour = "colour", .group = "line"};
    const Layer ends = {opt->mark == LINES ? MARK_BAND : MARK_INTERVAL,
                        "drawn",
                        .x = level ? NULL : "x",
                        .y = level ? "y" : NULL,
                        .low = "low",
                        .high = "high",
                        .colour = "colour",
                        .group = "line"};
    const bool ends_first = opt->low && opt->mark != BARS;
    const Layer layers[] = {ends_first ? ends : main, ends_first ? main : ends};
    const char *boxes = "Boxes span the quartiles, with a line at the median. Whiskers reach the furthest "
                        "value within 1.5 box lengths; any beyond are not drawn.";
    figure_add(call, &(Figure){
                         .name = "plot",
                         .title = opt->title ? opt->title
                                             : text_format(call->arena, NAMED " by " NAMED,
                                                           level ? opt->x : opt->y, level ? opt->y : opt->x),
                         .caption = opt->caption || opt->mark != BOXES ? opt->caption : boxes,
                         .x_label = opt->x_label ? opt->x_label : opt->x,
                         .y_label = opt->y_label ? opt->y_label : opt->y,
                         .colour_label = opt->colour_label ? opt->colour_label : opt->colour,
                         .layers = layers,
                         .layer_count = opt->low ? 2 : 1,
                         .facet = opt->facet ? "facet" : NULL,
                         .free_x = opt->free_x,
                         .free_y = opt->free_y,
                         .reverse_x = opt->reverse_x,
                         .reverse_y = opt->reverse_y,
                         .log_x = opt->log_x,
                         .log_y = opt->log_y,
                     });
}

static Names named_columns(Arena *arena, const Options *opt)
{
    const char *const names[] = {opt->x, opt->y, opt->low, opt->high, opt->colour, opt->facet};
    NameVector given = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i])
            PUSH(arena, &given, names[i]);
    return NAMES_OF(given);
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    const Members members = stage_members(call, opt->data);
    Table all = {0}, table;
    if (!gathered_table(call, members, NAME_OF_DATA, opt->table, named_columns(call->arena, opt), &all,
                        err) ||
        !choose_columns(call, &all, members.axes, &table, err))
        return false;
    /* Lengths run across if the names are on the y axis. */
    const bool level = table_find(&table, "y")->texts;
    const char *place = level ? "y" : "x";
    if (opt->mark == BARS && !check_bars(call->arena, &table, place, err))
        return false;
    if (opt->mark == BARS && opt->colour && !level)
        table.columns.items[0] =
            column_as_text(call->arena, table.columns.items[0], table.rows); /* to stand side by side */
    if (opt->mark == BOXES)
        table = as_boxes(call->arena, &table, place, level ? "x" : "y");
    if (opt->mark == LINES)
        table = as_lines(call->arena, opt, &all, members.axes, table);
    stage_table(call, "drawn", &table);
    describe(call, level);
    return true;
}

const StageType plot_stage = {
    .spec =
        {
            .name = "plot",
            .summary = "Draws any table of any stage in the report, as points, lines, bars or boxes.",
            .details =
                "To colour, facet or place by an axis of the sweep, list it under `over` and name it as a "
                "column. Any other axis gives a panel for each of its labels.\n\n"
                "Lines run in the order of `x`, with one for each colour and for each label of a gathered "
                "axis. Bars and boxes stand on `x`, or lie along `y` if that holds text. A bar is one row. A "
                "box is all the rows with one place, colour and panel: it spans their quartiles (R's type "
                "7), and its whiskers reach the furthest value within 1.5 box lengths.",
            .methods = "",
            .params = params,
            .options_size = sizeof(Options),
            .check = check,
        },
    .tables =
        (const TableSpec[]){{"drawn", TABLE_DETAIL,
                             "What is drawn, with each column named after its setting: `x`, `y`, `colour` "
                             "and so on. Boxes have `whisker_low`, `q1`, `median`, `q3` and `whisker_high`."},
                            {0}},
    .run = run,
};
