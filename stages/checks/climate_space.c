#include "stages/checks/climate_space.h"

#include "stages/numerics/summary.h"

enum { GRADIENT_STEPS = 20, CELLS_A_SIDE = 10, MOST_DRAWN = 10000 };

typedef struct {
    const char *name;
    const double *training, *region; /* the second may be NULL */
    Sorted sorted;                   /* the training values; there is at least one */
    double low, high;                /* of those and the region's */
    double site;                     /* NAN if it is not given */
    double gap_from, gap_to, below, above;
} Variable;

typedef struct {
    const Subject *subject;
    const ClimateSettings *settings;
    Arena *arena;
    Variable *variables;
    size_t count, samples, region_size;
} Space;

static double lowest(const Variable *variable)
{
    return variable->sorted.values[0];
}

static double highest(const Variable *variable)
{
    return variable->sorted.values[variable->sorted.count - 1];
}

/* Samples always thin out in the tails, so gaps there do not count. */
static void measure(Variable *variable, double tail)
{
    const Sorted sorted = variable->sorted;
    const size_t spared = (size_t)(tail * (double)sorted.count);
    for (size_t i = spared + 1; i + spared < sorted.count; i++)
        if (sorted.values[i] - sorted.values[i - 1] > variable->gap_to - variable->gap_from) {
            variable->gap_from = sorted.values[i - 1];
            variable->gap_to = sorted.values[i];
        }
    variable->below = variable->above = isnan(variable->site) ? (double)NAN : 0;
    for (size_t i = 0; i < sorted.count; i++) {
        variable->below += sorted.values[i] < variable->site;
        variable->above += sorted.values[i] > variable->site;
    }
}

static bool read_variable(const Space *space, const Dataset *region, const char *name, Variable *out,
                          Error *err)
{
    const SiteClimate site = space->settings->site;
    const size_t at = names_find((Names){site.keys, site.count}, name);
    *out = (Variable){.name = name, .site = at == NOT_FOUND ? (double)NAN : site.items[at]};
    if (!subject_training_column(space->subject, name, &out->training, err))
        return false;
    if (region && !dataset_numbers(space->arena, region, name, &out->region, err))
        return fail_within(err, "in " ROLE("region"));
    out->sorted = sorted_values(space->arena, out->training, space->samples, 1);
    if (out->sorted.count == 0)
        return fail(err, "'%s' has no value in the training set of " NAME_OF_MODEL, name);
    out->low = out->gap_from = out->gap_to = lowest(out);
    out->high = highest(out);
    for (size_t i = 0; out->region && i < space->region_size; i++) {
        out->low = fmin(out->low, out->region[i]);
        out->high = fmax(out->high, out->region[i]);
    }
    measure(out, space->settings->tail);
    return true;
}

static bool read_variables(Space *space, Error *err)
{
    const Subject *subject = space->subject;
    const ClimateSettings *settings = space->settings;
    const Dataset *region = NULL;
    if (settings->region.given) {
        region = input_dataset(subject->call, settings->region, err);
        if (!region)
            return false;
        space->region_size = region->ids.names.count;
    }
    const Names lists[] = {{&subject->target, subject->examples->type == TARGET_QUANTITY},
                           settings->variables,
                           {settings->site.keys, settings->site.count}};
    NameVector names = {0};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            if (names_find(NAMES_OF(names), lists[list].items[i]) == NOT_FOUND)
                PUSH(space->arena, &names, lists[list].items[i]);
    space->count = names.count;
    space->variables = NEW(space->arena, Variable, names.count);
    for (size_t i = 0; i < names.count; i++)
        if (!read_variable(space, region, names.items[i], &space->variables[i], err))
            return false;
    return true;
}

static void write_coverage(const Space *space)
{
    static const char *const names[] = {"lowest", "highest", "gap_from", "gap_to", "site", "below", "above"};
    Table table = {.rows = space->count};
    const char **variables = table_add_texts(space->arena, &table, "variable");
    double *columns[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        columns[i] = table_add_numbers(space->arena, &table, names[i]);
    for (size_t row = 0; row < space->count; row++) {
        const Variable *one = &space->variables[row];
        const double cells[] = {lowest(one), highest(one), one->gap_from, one->gap_to,
                                one->site,   one->below,   one->above};
        variables[row] = one->name;
        for (size_t i = 0; i < COUNT_OF(names); i++)
            columns[i][row] = cells[i];
    }
    stage_table(space->subject->call, "coverage", &table);
}

/* Which of some equal steps of a variable holds the value. One beyond the ends is in the last. */
static size_t step_of(const Variable *variable, double value, size_t steps)
{
    const double share = (value - variable->low) / (variable->high - variable->low);
    return (size_t)fmin(fmax(share * (double)steps, 0), (double)steps - 1);
}

static Table histogram(Arena *arena, const Variable *variable, const char *set, const double *values,
                       size_t count)
{
    Table table = {.rows = GRADIENT_STEPS};
    const char **names = table_add_texts(arena, &table, "variable"),
               **sets = table_add_texts(arena, &table, "set");
    double *middles = table_add_numbers(arena, &table, "middle"),
           *percents = table_add_numbers(arena, &table, "percent");
    double counts[GRADIENT_STEPS] = {0}, total = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            counts[step_of(variable, values[i], GRADIENT_STEPS)]++;
            total++;
        }
    for (size_t i = 0; i < GRADIENT_STEPS; i++) {
        names[i] = variable->name;
        sets[i] = set;
        middles[i] = variable->low + ((double)i + 0.5) * (variable->high - variable->low) / GRADIENT_STEPS;
        percents[i] = 100 * counts[i] / total;
    }
    return table;
}

static void draw_gradients(const Space *space)
{
    Arena *arena = space->arena;
    const Subject *subject = space->subject;
    VECTOR(Table) parts = {0};
    Table site = {.rows = space->count};
    const char **names = table_add_texts(arena, &site, "variable");
    double *values = table_add_numbers(arena, &site, "value");
    for (size_t i = 0; i < space->count; i++) {
        const Variable *one = &space->variables[i];
        names[i] = one->name;
        values[i] = one->site;
        PUSH(arena, &parts, histogram(arena, one, "training", one->training, space->samples));
        if (one->region)
            PUSH(arena, &parts, histogram(arena, one, "region", one->region, space->region_size));
        if (subject->estimates && subject->examples->type == TARGET_QUANTITY && i == 0)
            PUSH(arena, &parts,
                 histogram(arena, one, "estimates", subject->estimates, subject_query_count(subject)));
    }
    const Table table = table_stack(arena, parts.items, parts.count);
    stage_table(subject->call, "gradient", &table);
    if (space->settings->site.count > 0)
        stage_table(subject->call, "site", &site);
    figure_add(subject->call,
               &(Figure){.name = "gradient",
                         .title = "The training set along the gradient",
                         .caption = "The share of each set in each of 20 equal steps.",
                         .x_label = space->count == 1 ? names[0] : "Value",
                         .y_label = "% of the samples",
                         .facet = space->count == 1 ? NULL : "variable",
                         .free_x = true,
                         LAYERS({MARK_LINE, "gradient", .x = "middle", .y = "percent", .colour = "set"},
                                {MARK_RULE, "site", .x = "value", .key = "the site today"})});
}

/* A large set is thinned evenly, and one that was not given has no rows. */
static Table scatter(Arena *arena, const char *variable, const char *set, const double *x, const double *y,
                     size_t count)
{
    if (!x || !y)
        return (Table){0};
    Table table = {.rows = count < MOST_DRAWN ? count : MOST_DRAWN};
    const char **names = table_add_texts(arena, &table, "variable"),
               **sets = table_add_texts(arena, &table, "set");
    double *xs = table_add_numbers(arena, &table, "x"), *ys = table_add_numbers(arena, &table, "y");
    for (size_t i = 0; i < table.rows; i++) {
        names[i] = variable;
        sets[i] = set;
        xs[i] = x[i * count / table.rows];
        ys[i] = y[i * count / table.rows];
    }
    return table;
}

/* Each set is a layer of its own, or the crowd of one would hide the next. */
static void draw_space(const Space *space)
{
    static const char *const tables[] = {"region_points", "training_points", "site_point"},
                             *const sets[] = {"region", "training", "the site today"};
    Arena *arena = space->arena;
    const Variable *x = &space->variables[0];
    const size_t sizes[] = {space->region_size, space->samples, space->settings->site.count > 1};
    Layer layers[COUNT_OF(sets)];
    for (size_t set = 0; set < COUNT_OF(sets); set++) {
        Table *parts = NEW(arena, Table, space->count - 1);
        for (size_t i = 1; i < space->count; i++) {
            const double *const xs[] = {x->region, x->training, &x->site}, *const ys[] = {x[i].region,
                                                                                          x[i].training,
                                                                                          &x[i].site};
            parts[i - 1] = scatter(arena, x[i].name, sets[set], xs[set], ys[set], sizes[set]);
        }
        const Table table = table_stack(arena, parts, space->count - 1);
        if (table.rows > 0)
            stage_table(space->subject->call, tables[set], &table);
        layers[set] = (Layer){MARK_POINTS, tables[set], .x = "x", .y = "y", .colour = "set"};
    }
    layers[2].colour = NULL;
    layers[2].key = sets[2];
    figure_add(space->subject->call, &(Figure){.name = "space",
                                               .title = "The training set in climate space",
                                               .x_label = x->name,
                                               .y_label = space->count == 2 ? x[1].name : "Value",
                                               .facet = space->count == 2 ? NULL : "variable",
                                               .free_y = true,
                                               .layers = layers,
                                               .layer_count = COUNT_OF(layers)});
}

static Verdict judge_gaps(const Space *space)
{
    const Variable *one = &space->variables[0];
    const double range = highest(one) - lowest(one),
                 share = range > 0 ? (one->gap_to - one->gap_from) / range : 0;
    return (Verdict){
        "training_range_gaps", verdict_above(share, space->settings->warn_gap, INFINITY), share,
        text_format(space->arena,
                    "The %zu training samples span %s from %.4g to %.4g. Tails apart, the widest stretch "
                    "without a sample runs from %.4g to %.4g, which is %.1f%% of the range.",
                    one->sorted.count, one->name, lowest(one), highest(one), one->gap_from, one->gap_to,
                    100 * share)};
}

static Verdict judge_site(const Space *space)
{
    const Variable *worst = &space->variables[0];
    double least = INFINITY;
    for (const Variable *one = worst; one < space->variables + space->count; one++) {
        const double share = fmin(one->below, one->above) / (double)one->sorted.count;
        if (share < least) {
            least = share;
            worst = one;
        }
    }
    const VerdictStatus status = least == 0                           ? VERDICT_FAIL
                                 : least < space->settings->warn_side ? VERDICT_WARN
                                                                      : VERDICT_PASS;
    return (Verdict){
        "training_range_site", status, least,
        text_format(
            space->arena, "The site's present %s, %.4g, has %.0f training samples below it and %.0f above.%s",
            worst->name, worst->site, worst->below, worst->above,
            status == VERDICT_PASS ? "" : " A past change towards the thinner side will be underestimated.")};
}

/* Of a grid over the first two variables; NOT_FOUND if a value is missing. */
static size_t cell_of(const Space *space, bool of_region, size_t row)
{
    size_t cell = 0;
    for (size_t i = 0; i < space->count && i < 2; i++) {
        const Variable *one = &space->variables[i];
        const double value = (of_region ? one->region : one->training)[row];
        if (isnan(value))
            return NOT_FOUND;
        cell = cell * CELLS_A_SIDE + step_of(one, value, CELLS_A_SIDE);
    }
    return cell;
}

static Verdict judge_region(const Space *space)
{
    bool sampled[CELLS_A_SIDE * CELLS_A_SIDE] = {0};
    for (size_t i = 0; i < space->samples; i++) {
        const size_t cell = cell_of(space, false, i);
        if (cell != NOT_FOUND)
            sampled[cell] = true;
    }
    Moments uncovered = {0};
    for (size_t i = 0; i < space->region_size; i++) {
        const size_t cell = cell_of(space, true, i);
        if (cell != NOT_FOUND)
            moments_add(&uncovered, !sampled[cell]);
    }
    if (uncovered.count == 0)
        return (Verdict){"training_range_region", VERDICT_SKIPPED, NAN, "The region has no values."};
    return (Verdict){
        "training_range_region", verdict_above(uncovered.mean, space->settings->warn_uncovered, INFINITY),
        uncovered.mean,
        text_format(space->arena,
                    "%.0f%% of the region has a climate (%s%s%s, in tenths) that no training sample has.",
                    100 * uncovered.mean, space->variables[0].name, space->count > 1 ? " and " : "",
                    space->count > 1 ? space->variables[1].name : "")};
}

bool climate_space_check(const Subject *subject, const ClimateSettings *settings, Verdicts *verdicts,
                         Error *err)
{
    Arena *arena = subject->call->arena;
    Space space = {subject, settings, arena, .samples = subject->examples->x.rows};
    if (!read_variables(&space, err))
        return false;
    if (space.count == 0)
        return !settings->region.given ||
               fail(err, "'%s' is not a quantity, so 'region' needs 'variables' to compare", subject->target);
    write_coverage(&space);
    draw_gradients(&space);
    if (space.count > 1)
        draw_space(&space);
    PUSH(arena, verdicts, judge_gaps(&space));
    if (settings->site.count > 0)
        PUSH(arena, verdicts, judge_site(&space));
    if (settings->region.given)
        PUSH(arena, verdicts, judge_region(&space));
    return true;
}
