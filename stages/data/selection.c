#include "stages/data/selection.h"

#include "stages/data/names.h"
#include "stages/data/pattern.h"

static const Node *read_except(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    Selection *except = NEW(reader->arena, Selection, 1);
    *(const Selection **)field = except;
    return param_selection.read(reader, param, node, except);
}

static const ParamType param_except = {"a selection", sizeof(const Selection *), read_except, "{}"};

static const Param params[] = {
    {PARAM_NAMES(Selection, names)},
    {PARAM_TEXT(Selection, from)},
    {PARAM_TEXT(Selection, to)},
    {PARAM_TEXT(Selection, after)},
    {PARAM(Selection, match, param_pattern)},
    {PARAM(Selection, except, param_except)},
    {0},
};

static bool check(const void *options, Error *err)
{
    const Selection *selection = options;
    if (selection->from && selection->after)
        return fail(err, "give 'from' or 'after', not both (under 'extends', clear the other with 'null')");
    return true;
}

static const Spec spec = {
    .name = "a selection", .params = params, .options_size = sizeof(Selection), .check = check};

static const Node *read_selection(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    (void)param;
    if (node->type != NODE_MAP) {
        const bool none = text_equal(node->text, "none");
        node =
            node_with(reader->arena, NULL, "names", none ? node_new(reader->arena, NODE_LIST, node) : node);
    }
    const void *read;
    const Node *canonical = spec_read(reader, &spec, node, &read);
    Selection *selection = field;
    *selection = *(const Selection *)read;
    selection->given = true;
    return canonical;
}

const ParamType param_selection = {
    "a selection",
    sizeof(Selection),
    read_selection,
    "{\"type\": [\"string\", \"number\", \"array\", \"object\"], \"additionalProperties\": false, "
    "\"properties\": {\"names\": {}, \"from\": {}, \"to\": {}, \"after\": {}, \"match\": {}, \"except\": "
    "{}}}",
};

static bool choose_listed(Arena *arena, Names listed, Names among, const char *what, bool *chosen, Error *err)
{
    const size_t *found;
    if (!names_match(arena, listed, among, NULL, &found, err))
        return false;
    for (size_t i = 0; i < listed.count; i++) {
        size_t position = found[i];
        if (position == NOT_FOUND && !name_lookup(arena, among, listed.items[i], what, &position, err))
            return false;
        chosen[position] = true;
    }
    return true;
}

static bool find_span(Arena *arena, const Selection *selection, Names among, const char *what, size_t *first,
                      size_t *end, Error *err)
{
    const char *start = selection->from ? selection->from : selection->after;
    *first = 0;
    *end = among.count;
    if (start && !name_lookup(arena, among, start, what, first, err))
        return false;
    *first += selection->after != NULL;
    if (!selection->to)
        return true;
    if (!name_lookup(arena, among, selection->to, what, end, err))
        return false;
    return ++*end > *first ||
           fail(err, "'%s' comes before '%s', so nothing lies between; swap them", selection->to, start);
}

bool selection_apply(Arena *arena, const Selection *selection, Names among, const char *what, bool **chosen,
                     Error *err)
{
    bool *listed = NEW(arena, bool, among.count), *matched = NEW(arena, bool, among.count), *excepted = NULL;
    size_t first, end;
    if (!choose_listed(arena, selection->names, among, what, listed, err) ||
        !find_span(arena, selection, among, what, &first, &end, err) ||
        (selection->match && !pattern_match(selection->match, among, matched, err)) ||
        (selection->except && !selection_apply(arena, selection->except, among, what, &excepted, err)))
        return false;
    *chosen = NEW(arena, bool, among.count);
    for (size_t i = first; i < end; i++)
        (*chosen)[i] = (listed[i] || !selection->names.items) && (matched[i] || !selection->match) &&
                       !(excepted && excepted[i]);
    return true;
}
