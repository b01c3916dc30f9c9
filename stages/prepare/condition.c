#include "stages/prepare/condition.h"

#include "engine/base/index.h"
#include "engine/base/number.h"
#include "stages/data/pattern.h"

static const Param params[] = {
    {PARAM_NAMES(Condition, is)},
    {PARAM_NAMES(Condition, except)},
    {PARAM_REAL(Condition, from)},
    {PARAM_REAL(Condition, to)},
    {PARAM_REAL(Condition, above)},
    {PARAM_REAL(Condition, below)},
    {PARAM(Condition, match, param_pattern)},
    {PARAM_CHOICE(Condition, missing), .choices = WORDS("false", "true")},
    {0},
};

static bool is_range(const Condition *condition)
{
    return !isnan(condition->from) || !isnan(condition->to) || !isnan(condition->above) ||
           !isnan(condition->below);
}

static bool tests_values(const Condition *condition)
{
    return condition->is.items || condition->except.items || condition->match || is_range(condition);
}

static bool check(const void *options, Error *err)
{
    const Condition *condition = options;
    const double low = fmax(condition->from, condition->above), high = fmin(condition->to, condition->below);
    return !(low > high) || fail(err, "nothing lies from %g up to %g; swap them", low, high);
}

static const Spec spec = {
    .name = "a condition", .params = params, .options_size = sizeof(Condition), .check = check};

static const Node *read_condition(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    (void)param;
    if (node->type != NODE_MAP) /* null sets no condition, so that `extends` can clear one */
        node = node_with(reader->arena, NULL, "is", node);
    const void *read;
    const Node *canonical = spec_read(reader, &spec, node, &read);
    *(Condition *)field = *(const Condition *)read;
    return canonical;
}

const ParamType param_condition = {
    "a value, a list of values, or a mapping of `is`, `except`, `from`, `to`, `above`, `below`, `match` and "
    "`missing`",
    sizeof(Condition),
    read_condition,
    "{\"additionalProperties\": false, \"properties\": {\"is\": {}, \"except\": {}, \"from\": {}, \"to\": "
    "{}, \"above\": {}, \"below\": {}, \"match\": {}, \"missing\": {}}}",
};

static const char *const *cell_texts(Arena *arena, const Column *column, size_t rows)
{
    const char **texts = NEW(arena, const char *, rows);
    for (size_t row = 0; row < rows; row++)
        texts[row] = cell_text(arena, column, row);
    return texts;
}

Names column_values(Arena *arena, const Column *column, size_t rows)
{
    const char *const *texts = cell_texts(arena, column, rows);
    Index *seen = index_create(arena, 0);
    NameVector values = {0};
    for (size_t row = 0; row < rows; row++)
        if (texts[row] && index_add(seen, texts[row], values.count) == values.count)
            PUSH(arena, &values, texts[row]);
    return NAMES_OF(values);
}

Names column_flag_values(Arena *arena, const Column *column, size_t rows, Names values, bool *flags)
{
    Index *index = index_create(arena, values.count);
    size_t *slots = NEW(arena, size_t, values.count);
    for (size_t i = 0; i < values.count; i++) {
        double number;
        const bool numeric = column->numbers && number_parse(values.items[i], &number);
        slots[i] = index_add(index, numeric ? number_text(arena, number) : values.items[i], i);
    }
    const char *const *texts = cell_texts(arena, column, rows);
    bool *seen = NEW(arena, bool, values.count);
    for (size_t row = 0; row < rows; row++) {
        const size_t slot = texts[row] ? index_find(index, texts[row]) : NOT_FOUND;
        if (slot != NOT_FOUND)
            flags[row] = seen[slot] = true;
    }
    NameVector unseen = {0};
    for (size_t i = 0; i < values.count; i++)
        if (!seen[slots[i]])
            PUSH(arena, &unseen, values.items[i]);
    return NAMES_OF(unseen);
}

static const bool *listed_rows(Arena *arena, const Column *column, size_t rows, Names values, Notes *notes)
{
    bool *flags = NEW(arena, bool, rows);
    if (values.count == 0)
        return flags;
    const Names unseen = column_flag_values(arena, column, rows, values, flags);
    if (unseen.count > 0)
        note_warning(notes, "'%s' is never %s; %s", column->name, names_join(arena, unseen, 10),
                     names_hint(arena, column_values(arena, column, rows), unseen.items[0]));
    return flags;
}

static bool test_range(const Condition *condition, const Column *column, size_t row, bool *met, Error *err)
{
    double value = column->texts ? 0 : column->numbers[row];
    if (column->texts && !number_parse(column->texts[row], &value))
        return fail(err, "a range needs numbers, but '%s' holds '%s'; list the values, or use 'match'",
                    column->name, column->texts[row]);
    /* A bound that is not set is NAN, with which every comparison is false. */
    *met = !(value < condition->from || value > condition->to || value <= condition->above ||
             value >= condition->below);
    return true;
}

bool condition_apply(Arena *arena, const Condition *condition, const Column *column, size_t rows,
                     Notes *notes, bool *keep, Error *err)
{
    const bool *listed = listed_rows(arena, column, rows, condition->is, notes),
               *excepted = listed_rows(arena, column, rows, condition->except, notes);
    bool *matched = NEW(arena, bool, rows);
    if (condition->match &&
        !pattern_match(condition->match, (Names){cell_texts(arena, column, rows), rows}, matched, err))
        return false;
    const bool tested = tests_values(condition), ranged = is_range(condition);
    const bool keep_missing = condition->missing == UNSET_CHOICE ? !tested : condition->missing == 1;
    for (size_t row = 0; row < rows; row++) {
        if (cell_is_missing(column, row)) {
            keep[row] &= keep_missing;
            continue;
        }
        bool met = tested || condition->missing != 1;
        if (ranged && !test_range(condition, column, row, &met, err))
            return false;
        keep[row] &= met && (listed[row] || !condition->is.items) && !excepted[row] &&
                     (matched[row] || !condition->match);
    }
    return true;
}
