#include "stages/data/columns.h"
#include "stages/data/gathered.h"
#include "stages/numerics/summary.h"

typedef struct {
    const char *column, *first, *second;
} Contrast;

typedef struct {
    Input data;
    const char *table;
    Names columns, by;
    const Contrast *contrast;
} Options;

static const Param contrast_params[] = {
    {PARAM_TEXT(Contrast, column), .required = true, .help = "A column, or an axis under `over`."},
    {PARAM_TEXT(Contrast, first), .required = true, .help = "One of its values."},
    {PARAM_TEXT(Contrast, second), .required = true, .help = "The value to be subtracted from it."},
    {0},
};

static const Spec contrast_spec = {
    .name = "contrast", .params = contrast_params, .options_size = sizeof(Contrast)};

static const Param params[] = {
    {PARAM_INPUT(Options, data), .required = true, .gathers = true,
     .help = "Any stage. Each axis that is gathered with `over` becomes a column of its table."},
    {PARAM_TEXT(Options, table), .help = "Which of its tables. Needed unless just one has the `columns`."},
    {PARAM_NAMES(Options, columns), .required = true, .help = "The columns of numbers to summarise."},
    {PARAM_NAMES(Options, by), .help = "Columns, or axes under `over`, whose values are summarised apart."},
    {PARAM_RECORD(Options, contrast), .record = &contrast_spec,
     .help = "Summarise the differences between paired rows instead."},
    {0},
};

static bool check(const void *options, Error *err)
{
    const Options *opt = options;
    if (opt->columns.count == 0)
        return fail(err, "'columns' is empty");
    if (!opt->contrast)
        return true;
    if (names_find(opt->by, opt->contrast->column) != NOT_FOUND)
        return fail(err, "'%s' cannot be both contrasted and in 'by'", opt->contrast->column);
    return !text_equal(opt->contrast->first, opt->contrast->second) ||
           fail(err, "the contrast's 'first' and 'second' are the same");
}

static bool find_columns(Arena *arena, const Table *table, Names names, Table *out, Error *err)
{
    *out = (Table){.rows = table->rows};
    for (size_t i = 0; i < names.count; i++) {
        const Column *column = table_find(table, names.items[i]);
        if (!column)
            return fail(err, "'%s' is neither a column of the table nor an axis under 'over'; %s",
                        names.items[i], names_hint(arena, table_names(arena, table), names.items[i]));
        table_add(arena, out, *column);
    }
    return true;
}

/* For each row, the first that has the same values in these columns. */
static const size_t *first_alike(Arena *arena, const Table *keys)
{
    const RowGroups groups = rows_group(arena, keys);
    size_t *firsts = NEW(arena, size_t, keys->rows);
    for (size_t i = 0; i < groups.count; i++)
        for (size_t k = 0; k < groups.items[i].count; k++)
            firsts[groups.items[i].items[k]] = groups.items[i].items[0];
    return firsts;
}

/* The rows of a group. In a contrast, `second` has the partner of each. */
typedef struct {
    RowList first, second;
} Group;

/* Within what has the same `keys`, the two values' rows are paired in order. */
static bool pair_rows(Arena *arena, const Contrast *contrast, const Column *column, const Table *keys,
                      const size_t *group_of, Group *groups, Error *err)
{
    const size_t *alike = first_alike(arena, keys), rows = keys->rows;
    Group *sides = NEW(arena, Group, rows);
    size_t pairs = 0;
    for (size_t row = 0; row < rows; row++)
        if (cell_equals(column, row, contrast->first))
            PUSH(arena, &sides[alike[row]].first, (uint32_t)row);
        else if (cell_equals(column, row, contrast->second))
            PUSH(arena, &sides[alike[row]].second, (uint32_t)row);
    for (size_t row = 0; row < rows; row++) {
        const Group *side = &sides[row];
        if (side->first.count != side->second.count)
            return fail(err, "rows cannot be paired: where %zu have '%s' in '%s', %zu have '%s'",
                        side->first.count, contrast->first, contrast->column, side->second.count,
                        contrast->second);
        for (size_t i = 0; i < side->first.count; i++, pairs++) {
            PUSH(arena, &groups[group_of[row]].first, side->first.items[i]);
            PUSH(arena, &groups[group_of[row]].second, side->second.items[i]);
        }
    }
    return pairs > 0 ||
           fail(err, "no row has '%s' or '%s' in '%s'", contrast->first, contrast->second, contrast->column);
}

/* Each group stands at its first row. */
static const Group *group_rows(const StageCall *call, const Table *table, size_t axes, const Table *by,
                               Error *err)
{
    const Contrast *contrast = ((const Options *)call->options)->contrast;
    Arena *arena = call->arena;
    const size_t *group_of = first_alike(arena, by);
    Group *groups = NEW(arena, Group, table->rows);
    if (!contrast) {
        for (size_t row = 0; row < table->rows; row++)
            PUSH(arena, &groups[group_of[row]].first, (uint32_t)row);
        return groups;
    }
    Table contrasted, keys = table_copy(arena, by);
    if (!find_columns(arena, table, (Names){&contrast->column, 1}, &contrasted, err))
        return NULL;
    for (size_t i = 0; i < axes; i++)
        if (!text_equal(table->columns.items[i].name, contrast->column))
            table_add(arena, &keys, table->columns.items[i]);
    return pair_rows(arena, contrast, contrasted.columns.items, &keys, group_of, groups, err) ? groups : NULL;
}

static void add_cell(Arena *arena, Table *row, const char *name, double value)
{
    table_add_numbers(arena, row, name)[0] = value;
}

static Table summary_row(Arena *arena, const Column *column, const Group *group)
{
    const bool paired = group->second.count > 0;
    double *values = NEW(arena, double, group->first.count), higher = 0, lower = 0;
    Moments firsts = {0}, seconds = {0};
    for (size_t i = 0; i < group->first.count; i++) {
        const double a = column->numbers[group->first.items[i]],
                     b = paired ? column->numbers[group->second.items[i]] : 0;
        values[i] = a - b;
        moments_add(&firsts, isnan(b) ? b : a);
        moments_add(&seconds, isnan(a) ? a : b);
        higher += a > b;
        lower += a < b;
    }
    const Moments moments = moments_of(values, group->first.count, 1);
    const double mean = moments_mean(moments), se = moments_sd(moments) / sqrt(moments.count);
    Table row = {.rows = 1};
    table_add_texts(arena, &row, "column")[0] = column->name;
    add_cell(arena, &row, "n", moments.count);
    if (paired) {
        add_cell(arena, &row, "first", moments_mean(firsts));
        add_cell(arena, &row, "second", moments_mean(seconds));
        add_cell(arena, &row, "first_higher", higher);
        add_cell(arena, &row, "second_higher", lower);
    }
    add_cell(arena, &row, paired ? "difference" : "mean", mean);
    add_cell(arena, &row, "sd", moments_sd(moments));
    add_cell(arena, &row, "se", se);
    add_cell(arena, &row, "low", mean - se);
    add_cell(arena, &row, "high", mean + se);
    add_cell(arena, &row, "median",
             sorted_quantile(sorted_values(arena, values, group->first.count, 1), 0.5));
    return row;
}

static bool write_summary(const StageCall *call, const Table *chosen, const Table *by, const Group *groups,
                          Error *err)
{
    Arena *arena = call->arena;
    VECTOR(Table) parts = {0};
    RowList examples = {0};
    for (size_t row = 0; row < by->rows; row++)
        for (size_t i = 0; groups[row].first.count > 0 && i < chosen->columns.count; i++) {
            PUSH(arena, &parts, summary_row(arena, &chosen->columns.items[i], &groups[row]));
            PUSH(arena, &examples, (uint32_t)row);
        }
    const Table body = table_stack(arena, parts.items, parts.count);
    Table summary = {.rows = body.rows};
    for (size_t i = 0; i < by->columns.count; i++) {
        const Column *key = &by->columns.items[i];
        if (table_find(&body, key->name) || table_find(&summary, key->name))
            return fail(err, "'%s' cannot be in 'by', since the summary already has a column of that name",
                        key->name);
        table_add(arena, &summary, column_take(arena, key, ROWS_OF(examples)));
    }
    table_add_all(arena, &summary, &body);
    stage_table(call, "summary", &summary);
    return true;
}

static bool run(const StageCall *call, Error *err)
{
    const Options *opt = call->options;
    const Members members = stage_members(call, opt->data);
    Table table = {0}, chosen, by;
    if (!gathered_table(call, members, NAME_OF_DATA, opt->table, opt->columns, &table, err) ||
        !find_columns(call->arena, &table, opt->columns, &chosen, err) ||
        !find_columns(call->arena, &table, opt->by, &by, err))
        return false;
    for (size_t i = 0; i < chosen.columns.count; i++)
        if (!chosen.columns.items[i].numbers)
            return fail(err, "'%s' holds text, and 'columns' must be numbers; list it under 'by'",
                        chosen.columns.items[i].name);
    const Group *groups = group_rows(call, &table, members.axes.count, &by, err);
    return groups && write_summary(call, &chosen, &by, groups, err);
}

const StageType summarize_stage = {
    .spec = {.name = "summarize",
             .summary =
                 "Averages any table of any stage over the axes of a sweep, or contrasts two of its members.",
             .details =
                 "```yaml\ngain:\n  uses: summarize\n  data: scores\n  table: metrics\n  over: [species, "
                 "learner]\n"
                 "  columns: [auc]\n  contrast: {column: learner, first: maxent, second: glm}\n```\n\n"
                 "A contrast pairs the rows that agree in `by` and in every other gathered axis, in their "
                 "order where there are several. Missing values, and pairs with one, are left out.\n\n"
                 "The standard error takes the rows to be independent. Folds of one dataset are not, so for "
                 "learners tested on the same samples use `compare`.",
             .methods = "[contrast:Paired differences in {columns:words} between {contrast.first:text} and "
                        "{contrast.second:text} were averaged|:Means and standard errors of {columns:words} "
                        "were taken][by: by {by:words}].",
             .params = params,
             .options_size = sizeof(Options),
             .check = check},
    .tables =
        (const TableSpec[]){{"summary", TABLE_HEADLINE,
                             "Each value of `by` and each `column`: `n`, `mean`, `sd`, `se`, one standard "
                             "error below and above (`low`, `high`), and `median`. A contrast has the mean "
                             "`difference` in place of `mean`, the means of the `first` and `second`, and "
                             "the pairs in which each is the higher (`first_higher`, `second_higher`)."},
                            {0}},
    .run = run,
};
