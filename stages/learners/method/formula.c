#include "stages/learners/method/formula.h"

#include "engine/base/number.h"
#include "stages/data/names.h"

/* Up to this many whole numbers, each used twice on average, may as well be codes as measurements. */
enum { MOST_CODES = 20 };

static bool infer_type(const Column *target, size_t rows, TargetType *out, Error *err)
{
    *out = TARGET_CLASSES;
    if (target->texts)
        return true;
    double codes[MOST_CODES];
    size_t distinct = 0, present = 0;
    bool binary = true;
    *out = TARGET_QUANTITY;
    for (size_t row = 0; row < rows; row++) {
        const double value = target->numbers[row];
        if (isnan(value))
            continue;
        bool seen = false;
        for (size_t i = 0; i < distinct; i++)
            seen |= codes[i] == value;
        if (!seen && (value != trunc(value) || distinct == MOST_CODES))
            return true;
        if (!seen)
            codes[distinct++] = value;
        binary &= (value == 0) | (value == 1);
        present++;
    }
    *out = binary ? TARGET_PRESENCE : TARGET_QUANTITY;
    return binary || 2 * distinct > present ||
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
        return infer_type(target, rows, out, err);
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

/* `extract` gives a layer of categories as a column of text and a taxon COLUMN=LABEL for each. To choose the
 * column is to choose those. Returns whether there are any. */
static bool choose_categories(Arena *arena, const char *column, Names taxa, bool *chosen)
{
    const char *prefix = text_format(arena, "%s=", column);
    bool any = false;
    for (size_t i = 0; i < taxa.count; i++)
        if (text_starts_with(taxa.items[i], prefix))
            any = chosen[i] = true;
    return any;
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
        const bool text = i < described && data->columns.columns.items[i].texts;
        if (chosen[i] && text && !choose_categories(arena, all.items[i], data->taxa, chosen + described))
            return fail(err, "the predictor '%s' is text; only numbers can be predictors", all.items[i]);
        if (chosen[i] && !text)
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
