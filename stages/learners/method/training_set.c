/* formula_apply(): a dataset's usable samples as a learner's examples. */
#include "engine/base/index.h"
#include "engine/base/number.h"
#include "stages/data/names.h"
#include "stages/data/treatment.h"
#include "stages/learners/method/formula.h"
#include "stages/numerics/resample.h"

/* The predictors of all samples, columns first. */
static Matrix gather_predictors(Arena *arena, const Formula *formula, const Dataset *data)
{
    const size_t described = formula->columns.count, count = described + formula->taxa.count;
    if (described == 0 && count == data->taxa.count)
        return data->values;
    const Index *taxa = index_of_names(arena, data->taxa);
    size_t *positions = NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        positions[i] = i < described ? NOT_FOUND : index_find(taxa, formula->taxa.items[i - described]);
    const Matrix x = matrix_take_columns(arena, &data->values, positions, count);
    for (size_t i = 0; i < described; i++) {
        const double *values = table_find(&data->columns, formula->columns.items[i])->numbers;
        for (size_t row = 0; row < x.rows; row++)
            matrix_row(&x, row)[i] = values[row];
    }
    return x;
}

/* The name of what a sample lacks, or NULL. */
static const char *find_gap(const Examples *all, const Column *target, const Column *weights, size_t row)
{
    if (cell_is_missing(target, row))
        return target->name;
    if (weights->numbers && isnan(weights->numbers[row]))
        return weights->name;
    if (all->units != UNITS_OTHER || isfinite(matrix_row_sum(&all->x, row)))
        return NULL;
    for (size_t i = 0; i < all->predictors.count; i++)
        if (!isfinite(matrix_row(&all->x, row)[i]))
            return all->predictors.items[i];
    return NULL;
}

static bool choose_rows(Arena *arena, const Formula *formula, const Examples *all, const Column *target,
                        const Column *weights, Notes *notes, TrainingSet *out, Error *err)
{
    const Dataset *data = &out->data;
    const bool of_shares = formula->taxa.count > 0 && data->units != UNITS_OTHER;
    NameVector lacking = {0}, barren = {0}, weightless = {0};
    bool *used = NEW(arena, bool, all->x.rows);
    for (size_t row = 0; row < all->x.rows; row++) {
        const char *id = data->ids.names.items[row], *gap = find_gap(all, target, weights, row);
        if (weights->numbers && weights->numbers[row] < 0)
            return fail(err, "sample %s has the weight %g in '%s'; weights cannot be negative", id,
                        weights->numbers[row], weights->name);
        if (of_shares && !(data->sums[row] > 0))
            PUSH(arena, &barren, id);
        else if (gap)
            PUSH(arena, &lacking, text_format(arena, "%s (%s)", id, gap));
        else if (weights->numbers && weights->numbers[row] == 0)
            PUSH(arena, &weightless, id);
        else
            used[row] = true;
    }
    if (lacking.count > 0 && formula->missing == MISSING_STOP)
        return fail(err,
                    "in " NAME_OF_DATA
                    ", a value is missing for %zu sample%s: %s; fill it in, or set 'missing: drop'",
                    lacking.count, plural(lacking.count), names_join(arena, NAMES_OF(lacking), 10));
    if (lacking.count > 0)
        note(notes, "Left out %zu sample%s with a missing value: %s.", lacking.count, plural(lacking.count),
             names_join(arena, NAMES_OF(lacking), 30));
    if (barren.count > 0)
        note_warning(notes, "Left out %zu barren sample%s: %s.", barren.count, plural(barren.count),
                     names_join(arena, NAMES_OF(barren), 30));
    if (weightless.count > 0)
        note(notes, "Left out %zu sample%s of weight 0: %s.", weightless.count, plural(weightless.count),
             names_join(arena, NAMES_OF(weightless), 30));
    out->rows = rows_flagged(arena, used, all->x.rows);
    return out->rows.count > 0 || fail(err, "no sample of " NAME_OF_DATA " is left to train on");
}

static bool encode_target(Arena *arena, const Column *target, Examples *examples, Error *err)
{
    static const char *const presence_classes[] = {"0", "1"};
    const size_t rows = examples->x.rows;
    examples->y = target->numbers;
    if (examples->type == TARGET_QUANTITY)
        return true;
    size_t alike = 1;
    while (alike < rows && (target->texts ? text_equal(target->texts[alike], target->texts[0])
                                          : target->numbers[alike] == target->numbers[0]))
        alike++;
    if (alike == rows)
        return fail(err, "every sample has '%s' as its '%s', so there is nothing to tell apart",
                    cell_text(arena, target, 0), target->name);
    examples->classes = (Names){presence_classes, 2};
    if (examples->type == TARGET_PRESENCE)
        return true;
    const Groups groups = target->texts ? groups_of_texts(arena, target->texts, rows)
                                        : groups_of_numbers(arena, target->numbers, rows);
    const char **classes = NEW(arena, const char *, groups.count);
    double *y = NEW(arena, double, rows);
    for (size_t row = 0; row < rows; row++) {
        y[row] = groups.of[row];
        if (!classes[groups.of[row]])
            classes[groups.of[row]] = cell_text(arena, target, row);
    }
    examples->y = y;
    examples->classes = (Names){classes, groups.count};
    return true;
}

/* They are not merged, because in codes such as Koeppen's the case has a meaning. */
static void note_alike_classes(Arena *arena, Names classes, Notes *notes)
{
    Index *keys = index_create(arena, classes.count);
    NameVector pairs = {0};
    for (size_t i = 0; notes && i < classes.count; i++) {
        double number;
        const char *name = classes.items[i];
        const size_t first = number_parse(name, &number) ? i : index_add(keys, name_key(arena, name), i);
        if (first != i && !names_are_opposed(name, classes.items[first]))
            PUSH(arena, &pairs, text_format(arena, "'%s' and '%s'", classes.items[first], name));
    }
    if (pairs.count > 0)
        note_warning(notes,
                     "Some classes differ only in case or punctuation, and are kept apart: %s. If they are "
                     "one, spell them alike.",
                     names_join(arena, NAMES_OF(pairs), 10));
}

bool formula_apply(Arena *arena, const Formula *formula, const Dataset *data, Notes *notes, TrainingSet *out,
                   Error *err)
{
    Column target, weights = {0};
    if (!dataset_column(arena, data, formula->target, &target, err) ||
        (formula->weights && !dataset_column(arena, data, formula->weights, &weights, err)))
        return false;
    *out = (TrainingSet){.source = data, .data = *data};
    if (data->units == UNITS_COUNTS && formula->taxa.count > 0) {
        out->data = dataset_convert(arena, data, UNITS_PROPORTION, true);
        note(notes, "Counts were turned into proportions of each sample's sum.");
    }
    Examples *examples = &out->examples;
    *examples = (Examples){.x = gather_predictors(arena, formula, &out->data),
                           .predictors = formula_predictors(arena, formula),
                           .units = formula->columns.count > 0 ? UNITS_OTHER : out->data.units,
                           .type = formula->type,
                           .balanced = formula->balanced};
    if (!choose_rows(arena, formula, examples, &target, &weights, notes, out, err))
        return false;
    if (out->rows.count < examples->x.rows) {
        out->data = dataset_take(arena, &out->data, out->rows);
        examples->x = gather_predictors(arena, formula, &out->data);
    }
    target = column_take(arena, &target, out->rows);
    if (!encode_target(arena, &target, examples, err))
        return false;
    note_alike_classes(arena, examples->classes, notes);
    if (formula->weights)
        examples->weights = column_take(arena, &weights, out->rows).numbers;
    if (formula->balanced)
        examples->weights = examples_balanced_weights(arena, examples);
    return true;
}
