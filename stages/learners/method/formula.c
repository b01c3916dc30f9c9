#include "stages/learners/method/formula.h"

#include "engine/base/index.h"
#include "engine/base/number.h"
#include "stages/data/names.h"
#include "stages/data/treatment.h"
#include "stages/numerics/resample.h"
#include "stages/numerics/summary.h"

/* Up to this many whole numbers, each used twice on average, may as well be codes as measurements. */
enum { MOST_CODES = 20 };

static bool infer_type(Arena *arena, const Column *target, size_t rows, TargetType *out, Error *err)
{
    *out = TARGET_CLASSES;
    if (target->texts)
        return true;
    const Sorted values = sorted_values(arena, target->numbers, rows, 1);
    size_t distinct = 0;
    bool whole = true, binary = true;
    for (size_t i = 0; i < values.count; i++) {
        distinct += i == 0 || values.values[i] != values.values[i - 1];
        whole &= values.values[i] == trunc(values.values[i]);
        binary &= values.values[i] == 0 || values.values[i] == 1;
    }
    *out = binary ? TARGET_PRESENCE : TARGET_QUANTITY;
    return binary || !whole || distinct > MOST_CODES || 2 * distinct > values.count ||
           fail(err,
                "'%s' holds only %zu different whole numbers, which may be codes; set 'task: classes' or "
                "'task: quantity'",
                target->name, distinct);
}

/* A numeric column becomes text through one stray word, and would then pass for as many classes as samples.
 */
static bool check_text_target(const Column *target, const Dataset *data, bool declared_classes, Error *err)
{
    size_t numbers = 0, words = 0, first_word = 0;
    for (size_t row = 0; row < data->ids.names.count; row++) {
        double number;
        if (target->texts[row] && number_parse(target->texts[row], &number))
            numbers++;
        else if (target->texts[row] && words++ == 0)
            first_word = row;
    }
    return declared_classes || words == 0 || numbers <= 4 * words ||
           fail(err,
                "'%s' is mostly numbers, but sample %s has '%s'; correct it or leave it blank, or set 'task: "
                "classes'",
                target->name, data->ids.names.items[first_word], target->texts[first_word]);
}

static bool resolve_type(Arena *arena, const FormulaOptions *options, const Dataset *data,
                         const Column *target, TargetType *out, Error *err)
{
    const size_t rows = data->ids.names.count;
    if (target->texts && !check_text_target(target, data, options->task == TARGET_CLASSES, err))
        return false;
    if (options->task == UNSET_CHOICE)
        return infer_type(arena, target, rows, out, err);
    *out = (TargetType)options->task;
    for (size_t row = 0; *out != TARGET_CLASSES && row < rows; row++)
        if (!cell_is_missing(target, row) &&
            (target->texts ||
             (*out == TARGET_PRESENCE && target->numbers[row] != 0 && target->numbers[row] != 1)))
            return fail(err, "'task: %s' needs %s in '%s', but sample %s has '%s'", target_type_names[*out],
                        *out == TARGET_PRESENCE ? "0 or 1" : "numbers", target->name,
                        data->ids.names.items[row], cell_text(arena, target, row));
    return true;
}

static bool resolve_predictors(Arena *arena, const Selection *selection, const Dataset *data,
                               Formula *formula, Error *err)
{
    formula->taxa = data->taxa;
    if (!selection->given)
        return data->taxa.count > 0 ||
               fail(err, NAME_OF_DATA " has no taxa to predict from; name columns under 'predictors'");
    /* `except` alone, as in {except: Pinus}, must not sweep up coordinates or a coded target. */
    const bool may_name_columns = selection->names.items || selection->from || selection->after ||
                                  data->taxa.count == 0 || selection->match;
    const size_t described = may_name_columns ? data->columns.columns.count : 0;
    NameVector all = {0}, columns = {0}, taxa = {0};
    for (size_t i = 0; i < described + data->taxa.count; i++)
        PUSH(arena, &all,
             i < described ? data->columns.columns.items[i].name : data->taxa.items[i - described]);
    bool *chosen;
    if (!selection_apply(arena, selection, NAMES_OF(all), "predictor", &chosen, err))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        if (chosen[i] && i < described && data->columns.columns.items[i].texts)
            return fail(err, "the predictor '%s' is text; only numbers can be predictors", all.items[i]);
        if (chosen[i])
            PUSH(arena, i < described ? &columns : &taxa, all.items[i]);
    }
    formula->columns = NAMES_OF(columns);
    formula->taxa = NAMES_OF(taxa);
    return columns.count + taxa.count > 0 || fail(err, "'predictors' selects nothing");
}

/* Among abundances a taxon is in every sample's sum, even if it is no predictor. */
static bool is_seen(const Formula *formula, const Dataset *data, const char *taxon)
{
    return names_find(formula->taxa, taxon) != NOT_FOUND ||
           (data->units != UNITS_OTHER && formula->taxa.count > 0 &&
            names_find(data->taxa, taxon) != NOT_FOUND);
}

bool formula_resolve(Arena *arena, const FormulaOptions *options, const Dataset *data, Formula *out,
                     Error *err)
{
    Column target, weights = {0};
    *out = (Formula){.balanced = text_equal(options->weights, "balanced"),
                     .missing = options->missing == MISSING_DROP ? MISSING_DROP : MISSING_STOP};
    if (!dataset_column(arena, data, options->target, &target, err) ||
        (options->weights && !out->balanced &&
         !dataset_column(arena, data, options->weights, &weights, err)) ||
        !resolve_predictors(arena, &options->predictors, data, out, err))
        return fail_within(err, NAME_OF_DATA);
    out->target = target.name;
    out->weights = weights.name;
    for (size_t i = 0; i < data->derived.count; i++)
        if (text_equal(data->derived.items[i], target.name) &&
            is_seen(out, data, data->derived_from.items[i]))
            return fail(
                err,
                "the target '%s' is computed from '%s', one of the taxa, so the model would be given the "
                "answer; leave that out of 'taxa' where the file is read, or drop it with filter_taxa",
                target.name, data->derived_from.items[i]);
    if (is_seen(out, data, target.name))
        return fail(err,
                    "the target '%s' was read as one of the taxa, so the model would be given the answer; "
                    "leave it out of 'taxa' where the file is read, as in taxa: {except: [%s]}",
                    target.name, target.name);
    if (names_find(out->columns, target.name) != NOT_FOUND)
        return fail(err, "the target '%s' is also among 'predictors'; leave it out with 'except'",
                    target.name);
    if (weights.texts)
        return fail(err, "the weights in '%s' are text, not numbers", weights.name);
    if (!resolve_type(arena, options, data, &target, &out->type, err))
        return false;
    return !(out->balanced && out->type == TARGET_QUANTITY) ||
           fail(err, "'weights: balanced' needs classes or presence, and '%s' is a quantity", target.name);
}

bool formula_suits(const Formula *formula, Preprocess preprocess, const LearnerType *learner, Error *err)
{
    static const char *const targets[] = {"classes", "a quantity", "presence"};
    const char *name = learner->spec.name;
    if (!(learner->learns & (1U << formula->type)))
        return fail(err,
                    "%s cannot learn %s, which '%s' is; choose another learner ('varve help' lists them) or "
                    "set 'task'",
                    name, targets[formula->type], formula->target);
    if ((formula->balanced || formula->weights) && !learner->takes_weights)
        return fail(err, "%s cannot take weights; remove 'weights'", name);
    if (learner->needs_shares && preprocess_learns(preprocess))
        return fail(
            err, "%s needs abundances, which standardize and pca do not leave; remove them from 'preprocess'",
            name);
    return true;
}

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
    for (size_t i = 0; all->units == UNITS_OTHER && i < all->predictors.count; i++)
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
    const Groups groups = target->texts ? groups_of_texts(arena, target->texts, rows)
                                        : groups_of_numbers(arena, target->numbers, rows);
    if (groups.count < 2)
        return fail(err, "every sample has '%s' as its '%s', so there is nothing to tell apart",
                    cell_text(arena, target, 0), target->name);
    examples->classes = (Names){presence_classes, 2};
    if (examples->type == TARGET_PRESENCE)
        return true;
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

Names formula_predictors(Arena *arena, const Formula *formula)
{
    NameVector names = {0};
    for (size_t i = 0; i < formula->columns.count; i++)
        PUSH(arena, &names, formula->columns.items[i]);
    for (size_t i = 0; i < formula->taxa.count; i++)
        PUSH(arena, &names, formula->taxa.items[i]);
    return NAMES_OF(names);
}

void formula_save(const Formula *formula, Writer *to)
{
    write_text(to, formula->target);
    write_size(to, formula->type);
    write_names(to, formula->columns);
    write_names(to, formula->taxa);
    write_text(to, formula->weights);
    write_size(to, formula->balanced);
    write_size(to, formula->missing);
}

Formula formula_load(Reader *from)
{
    Formula formula = {.target = read_text(from)};
    formula.type = (TargetType)read_size(from);
    formula.columns = read_names(from);
    formula.taxa = read_names(from);
    formula.weights = read_text(from);
    formula.balanced = read_size(from);
    formula.missing = (MissingRule)read_size(from);
    return formula;
}
