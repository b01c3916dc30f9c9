/* CA and CCA: from named columns to variables, and the tables about them. */
#include "stages/numerics/cca.h"
#include "stages/numerics/resample.h"
#include "stages/ordination/ordination.h"

enum { MOST_CLASSES = 200, DEFAULT_PERMUTATIONS = 999 };

/* A column of numbers is one variable. A column of classes is a variable of 0 and 1 for each class. */
typedef struct {
    const char *name;
    size_t term; /* the column's place among those listed, conditions first */
    const double *values;
    bool implied; /* the first class of a column, which follows from the others */
} Variable;

typedef VECTOR(Variable) Variables;

static bool add_term(Arena *arena, const Dataset *data, const char *name, size_t term, Variables *variables,
                     Error *err)
{
    const size_t samples = data->ids.names.count;
    Column column;
    if (!dataset_column(arena, data, name, &column, err))
        return false;
    if (names_find(data->taxa, column.name) != NOT_FOUND)
        return fail(err, "'%s' is one of the taxa, which it would be explaining; leave it out of 'taxa'",
                    column.name);
    for (size_t row = 0; row < samples; row++)
        if (cell_is_missing(&column, row))
            return fail(err,
                        "'%s' is missing in sample %s; fill it in, or use filter_samples with 'where: {%s: "
                        "{missing: false}}'",
                        column.name, data->ids.names.items[row], column.name);
    if (column.numbers) {
        PUSH(arena, variables, (Variable){column.name, term, column.numbers, false});
        return true;
    }
    const Groups classes = groups_of_texts(arena, column.texts, samples);
    if (classes.count > MOST_CLASSES)
        return fail(err,
                    "'%s' is text with %zu values, and at most %d can serve as classes; if it should be "
                    "numbers, look for a stray word in it",
                    column.name, classes.count, MOST_CLASSES);
    const Rows *members = group_rows(arena, classes, samples);
    for (const Rows *rows = members; rows < members + classes.count; rows++) {
        double *values = NEW(arena, double, samples);
        for (size_t i = 0; i < rows->count; i++)
            values[rows->items[i]] = 1;
        PUSH(arena, variables,
             (Variable){text_format(arena, "%s: %s", column.name, column.texts[rows->items[0]]), term, values,
                        rows == members});
    }
    return true;
}

/* The terms from `first` up to `end` are the constraints, and all others the conditions. */
static CcaVariables arrange(Arena *arena, const Variables *variables, size_t samples, size_t first,
                            size_t end)
{
    CcaVariables out = {matrix_unset(arena, variables->count, samples),
                        matrix_unset(arena, variables->count, samples)};
    out.conditions.rows = out.constraints.rows = 0;
    for (size_t i = 0; i < variables->count; i++) {
        const Variable *variable = &variables->items[i];
        Matrix *side = variable->term >= first && variable->term < end ? &out.constraints : &out.conditions;
        double *row = matrix_row(side, side->rows++);
        for (size_t sample = 0; sample < samples; sample++)
            row[sample] = variable->values[sample];
    }
    return out;
}

static void tabulate_inertia(const StageCall *call, const Cca *cca, double total)
{
    const double inertias[] = {total, cca->conditional_inertia, cca->constrained_inertia,
                               fmax(total - cca->conditional_inertia - cca->constrained_inertia, 0)};
    Table table = {.rows = COUNT_OF(inertias)};
    table_add(call->arena, &table,
              (Column){.name = "part", .texts = WORDS("total", "conditional", "constrained", "residual")});
    table_add(call->arena, &table, (Column){.name = "inertia", .numbers = inertias});
    double *percent = table_add_numbers(call->arena, &table, "percent");
    for (size_t i = 0; i < table.rows; i++)
        percent[i] = 100 * (inertias[i] / total);
    stage_table(call, "inertia", &table);
}

static void tabulate_constraints(const StageCall *call, const Cca *cca, const Variables *variables)
{
    Table table = {.rows = cca->correlations.columns};
    const char **names = table_add_texts(call->arena, &table, "constraint");
    for (size_t i = 0; i < variables->count; i++)
        if (variables->items[i].term >= ((const Options *)call->options)->conditions.count)
            *names++ = variables->items[i].name;
    table_add_rows(call->arena, &table, "axis", &cca->correlations);
    stage_table(call, "constraints", &table);

    Table origins = {.rows = table.rows};
    table_add(call->arena, &origins, *table_find(&table, "constraint"));
    const Matrix zeros = matrix_zeroed(call->arena, cca->correlations.rows, table.rows);
    table_add_rows(call->arena, &origins, "axis", &zeros);
    const Table ends = table_stack(call->arena, (Table[]){origins, table}, 2);
    uint32_t *order = NEW(call->arena, uint32_t, ends.rows);
    for (size_t i = 0; i < ends.rows; i++)
        order[i] = (uint32_t)(i / 2 + i % 2 * table.rows);
    const Table spokes = table_take(call->arena, &ends, (Rows){order, ends.rows});
    stage_table(call, "spokes", &spokes);
}

/* All constraints together, and then, if there are several, each given the others. */
static void tabulate_tests(const StageCall *call, const Abundances *abundances, const Variables *variables)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const size_t first = opt->conditions.count, count = opt->constraints.count;
    const size_t permutations =
        opt->permutations == UNSET_INT ? DEFAULT_PERMUTATIONS : (size_t)opt->permutations;
    Table table = {.rows = count > 1 && opt->test_each ? count + 1 : 1};
    const char **terms = table_add_texts(arena, &table, "term");
    double *ranks = table_add_numbers(arena, &table, "df"),
           *inertias = table_add_numbers(arena, &table, "inertia"),
           *ratios = table_add_numbers(arena, &table, "pseudo_f"),
           *p_values = table_add_numbers(arena, &table, "p_value");
    Arena *scratch = arena_create();
    for (size_t row = 0; row < table.rows; row++, arena_clear(scratch)) {
        const CcaVariables arranged = arrange(scratch, variables, abundances->cells.rows,
                                              row ? first + row - 1 : first, first + (row ? row : count));
        const CcaTest test = cca_test(abundances, arranged, permutations,
                                      opt->permute == PERMUTE_BY_SHIFTS ? PERMUTE_BY_SHIFTS : PERMUTE_FREELY,
                                      rng_derive(call->rng, row));
        terms[row] = row ? opt->constraints.items[row - 1] : "all";
        ranks[row] = (double)test.rank;
        inertias[row] = test.inertia;
        ratios[row] = test.pseudo_f;
        p_values[row] = test.p_value;
    }
    arena_destroy(scratch);
    stage_table(call, "test", &table);
}

static bool check_ranks(const StageCall *call, const Cca *cca, const Variables *variables, size_t samples,
                        Error *err)
{
    const Options *opt = call->options;
    if (cca->constrained_rank == 0)
        return fail(
            err, "the constraints are constant, or follow from the conditions, so they can explain nothing");
    if (1 + cca->conditional_rank + cca->constrained_rank >= samples)
        return fail(err, "so many variables fit %zu samples exactly, and constrain nothing; use fewer",
                    samples);
    size_t expected = 0;
    for (size_t i = 0; i < variables->count; i++)
        expected += variables->items[i].term >= opt->conditions.count && !variables->items[i].implied;
    if (cca->constrained_rank < expected)
        note(call->notes,
             "The constraints have %zu degree%s of freedom rather than %zu: some are constant, or follow "
             "from the other variables.",
             cca->constrained_rank, plural(cca->constrained_rank), expected);
    return true;
}

bool ordinate_correspondence(const StageCall *call, const Active *active, Ordination *out, Error *err)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    const size_t samples = active->values.rows, first = opt->conditions.count,
                 end = first + opt->constraints.count;
    Variables variables = {0};
    for (size_t term = 0; term < end; term++)
        if (!add_term(arena, &active->data,
                      term < first ? opt->conditions.items[term] : opt->constraints.items[term - first], term,
                      &variables, err))
            return fail_within(err, term < first ? "conditions" : "constraints");
    const Abundances abundances = abundances_new(arena, &active->values);
    const Cca cca =
        cca_fit(arena, &abundances, arrange(arena, &variables, samples, first, end), (size_t)opt->axes);
    const char **names = NEW(arena, const char *, cca.axes.taxa.rows);
    for (size_t axis = 0; axis < cca.axes.taxa.rows; axis++)
        names[axis] = axis < cca.fitted.rows ? text_format(arena, "CCA%zu", axis + 1)
                                             : text_format(arena, "CA%zu", axis + 1 - cca.fitted.rows);
    *out = (Ordination){cca.axes, {names, cca.axes.taxa.rows}, abundances.inertia, .fitted = cca.fitted};
    if (opt->method != METHOD_CCA || cca.axes.taxa.rows == 0)
        return true;
    if (!check_ranks(call, &cca, &variables, samples, err))
        return false;
    tabulate_inertia(call, &cca, abundances.inertia);
    tabulate_constraints(call, &cca, &variables);
    tabulate_tests(call, &abundances, &variables);
    return true;
}
