#include "engine/recipe/recipe.h"

#include "engine/base/file.h"

#include <string.h>

typedef struct {
    long varve, seed;
    const char *title, *description;
} Heading;

static const Param heading_params[] = {
    {PARAM_INT(Heading, varve), .min = RECIPE_FORMAT, .max = RECIPE_FORMAT,
     .help = "The version of the recipe format."},
    {PARAM_TEXT(Heading, title), .help = "The heading of the report."},
    {PARAM_TEXT(Heading, description), .help = "A paragraph under that heading."},
    {PARAM_INT(Heading, seed), .fallback = "1", .min = 0, .max = INFINITY,
     .help = "The source of every random number."},
    {0},
};

const Spec recipe_heading_spec = {
    .name = "a recipe", .params = heading_params, .options_size = sizeof(Heading)};

static const Param row_param = {.type = &param_map, .item = ITEM(param_text, .help = "")};

static const Node *read_row(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    double number;
    if (node->type == NODE_MAP)
        return param_read(reader, &row_param, node, field);
    if (!node_to_number(node, &number) || number < 1 || number != trunc(number))
        return param_refuse(reader, node, param->type->form);
    return param_read(reader, ITEM(param_list, .item = row_param.item), node, field);
}

static const ParamType row_type = {"a mapping of columns to values, or a row's number", sizeof(MAP_OF(char)),
                                   read_row, "{\"type\": [\"object\", \"integer\"]}"};

static const Param expectation_params[] = {
    {PARAM_TEXT(Expectation, stage), .required = true, .help = "The stage that gives our figure."},
    {PARAM_TEXT(Expectation, table), .help = "Its table; by default the one that `varve show` prints."},
    {PARAM(Expectation, row, row_type),
     .help = "Picks one row, by axes or other columns. Not needed for a table of one row."},
    {PARAM_TEXT(Expectation, column), .required = true, .help = "The column."},
    {PARAM_TEXT(Expectation, value), .required = true, .help = "The expected figure: a number or a word."},
    {PARAM_REAL(Expectation, tolerance), .fallback = "0", .min = 0, .max = INFINITY,
     .help = "How far a number may lie from it."},
    {PARAM_TEXT(Expectation, source),
     .help = "Where it comes from: a paper's table, say, or another program."},
    {PARAM_TEXT(Expectation, differs), .help = "Why our figure is known to differ. Needs `ours`."},
    {PARAM_TEXT(Expectation, ours), .help = "Our own figure, which is then checked instead."},
    {0},
};

static bool check_expectation(const void *options, Error *err)
{
    const Expectation *entry = options;
    return !entry->differs == !entry->ours ||
           fail(err, "a known difference needs both 'differs' (the reason) and 'ours' (our own figure)");
}

const Spec expectation_spec = {.name = "an expectation",
                               .params = expectation_params,
                               .options_size = sizeof(Expectation),
                               .check = check_expectation};

static void read_expectations(Arena *arena, Recipe *recipe, Problems *problems)
{
    const Node *list = node_get(recipe->root, "expect");
    if (list && list->type != NODE_LIST)
        problem(problems, list, "'expect' must be a list; begin each entry with '- '");
    for (size_t i = 0; list && list->type == NODE_LIST && i < list->count; i++) {
        const Node *node = substitute(arena, &recipe->sweep, NULL, list->items[i].value, problems);
        const void *read;
        if (node->type != NODE_MAP) {
            problem(problems, node, "an expectation must be a mapping, not %s", node_describe(arena, node));
        } else if (spec_read(&(ParamReader){.arena = arena, .problems = problems}, &expectation_spec, node,
                             &read)) {
            Expectation entry = *(const Expectation *)read;
            entry.node = node;
            PUSH(arena, &recipe->expectations, entry);
        }
    }
}

/* `--set learner=knn` on an axis of labels picks those labels; anything else replaces the axis. */
static const Node *narrow_axis(Arena *arena, const Node *axis, const Node *value)
{
    if (axis->type != NODE_MAP || sweep_is_range(axis) || value->type == NODE_MAP)
        return value;
    Node *narrowed = node_new(arena, NODE_MAP, value);
    for (size_t i = 0; i < (value->type == NODE_LIST ? value->count : 1); i++) {
        const Node *label = value->type == NODE_LIST ? value->items[i].value : value;
        const NodeEntry *entry = node_entry(axis, label->text);
        if (!entry)
            return value;
        node_append(arena, narrowed, entry->key, entry->value);
    }
    return narrowed;
}

static const Node *argument_node(Arena *arena, const char *option, const char *argument)
{
    Node *node = node_scalar(arena, argument, NULL);
    node->place.origin =
        COPY(arena, Origin, (&(Origin){text_format(arena, "%s %s", option, argument), "."}), 1);
    return node;
}

static const Node *assign(Arena *arena, const Node *root, const char *assignment, Problems *problems)
{
    const Node *at = argument_node(arena, "--set", assignment);
    const char *equals = strchr(assignment, '=');
    if (!equals) {
        problem(problems, at, "write it as name=value");
        return root;
    }
    const char *name = text_slice(arena, assignment, (size_t)(equals - assignment));
    const Node *value =
        node_parse(arena, (Bytes){equals + 1, strlen(equals + 1)}, at->place.origin, problems);
    const Node *params = node_get(root, "params"), *axes = node_get(root, "sweep");
    const NodeEntry *axis = node_entry(axes, name);
    if (!value)
        return root;
    if (node_entry(params, name))
        return node_with(arena, root, "params", node_with(arena, params, name, value));
    if (axis)
        return node_with(arena, root, "sweep",
                         node_with(arena, axes, name, narrow_axis(arena, axis->value, value)));
    NameVector known = {0};
    for (int section = 0; section < 2; section++) {
        const Names names = node_keys(arena, section ? axes : params);
        for (size_t i = 0; i < names.count; i++)
            PUSH(arena, &known, names.items[i]);
    }
    problem(problems, at, "the recipe has no parameter or axis '%s'; %s", name,
            names_hint(arena, NAMES_OF(known), name));
    return root;
}

/* A title is prose, where "$5" or "US$m" is likelier than a slip, so only a sound substitution is made. */
static const char *fill_in(Arena *arena, const Sweep *sweep, const char *prose)
{
    if (!prose)
        return NULL;
    const Node *filled =
        substitute(arena, sweep, NULL, node_scalar(arena, prose, NULL), &(Problems){.arena = arena});
    return filled->text ? filled->text : prose;
}

static void read_heading(Arena *arena, Recipe *recipe, Problems *problems)
{
    const Node *root = recipe->root, *seed = node_get(root, "seed");
    if (!node_get(root, "varve"))
        problem(problems, root, "a recipe must say which format it is in; add the line 'varve: %d'",
                RECIPE_FORMAT);
    if (seed)
        root = node_with(arena, root, "seed", substitute(arena, &recipe->sweep, NULL, seed, problems));
    ParamReader reader = {
        .arena = arena,
        .problems = problems,
        .shared_keys = names_from(WORDS("params", "sweep", "sweep_exclude", "stages", "expect", "extends"))};
    const void *read;
    spec_read(&reader, &recipe_heading_spec, root, &read);
    const Heading *heading = read;
    recipe->title = heading->title ? fill_in(arena, &recipe->sweep, heading->title) : recipe->name;
    recipe->description = fill_in(arena, &recipe->sweep, heading->description);
    recipe->seed = (uint64_t)heading->seed;
}

static const char *name_of(Arena *arena, const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return dot && dot > name + strspn(name, ".") ? text_slice(arena, name, (size_t)(dot - name)) : name;
}

const Recipe *recipe_parse(Arena *arena, const char *path, Bytes yaml, const Overrides *overrides,
                           Problems *problems)
{
    const Node *root = recipe_tree(arena, overrides->texts, path, yaml, problems);
    if (!root)
        return NULL;
    for (size_t i = 0; i < overrides->assignments.count; i++)
        root = assign(arena, root, overrides->assignments.items[i], problems);
    if (overrides->seed)
        root = node_with(arena, root, "seed", argument_node(arena, "--seed", overrides->seed));

    Recipe *recipe = NEW(arena, Recipe, 1);
    recipe->folder = path_folder(arena, path);
    recipe->name = name_of(arena, path);
    recipe->root = root;
    sweep_read(arena, root, &recipe->sweep, problems);
    read_heading(arena, recipe, problems);
    read_expectations(arena, recipe, problems);
    recipe->stages = node_get(root, "stages");
    if (recipe->stages && recipe->stages->type == NODE_MAP && recipe->stages->count > 0)
        return recipe;
    problem(problems, recipe->stages ? recipe->stages : root,
            "a recipe needs 'stages': a mapping of names to stages");
    return NULL;
}

const Recipe *recipe_load(Arena *arena, const char *path, const Overrides *overrides, Problems *problems)
{
    Bytes yaml;
    Error err;
    if (recipe_file_read(arena, overrides->texts, path, &yaml, &err))
        return recipe_parse(arena, path, yaml, overrides, problems);
    problem(problems, NULL, "%s", err.message);
    return NULL;
}

const char *recipe_path(Arena *arena, const Node *path)
{
    return path->place.origin ? path_join(arena, path->place.origin->folder, path->text) : path->text;
}

const Node *recipe_canonical(Arena *arena, const Recipe *recipe)
{
    const Node *sorted = node_sorted_deeply(arena, recipe->root), *axes = node_get(recipe->root, "sweep");
    if (!axes)
        return sorted;
    Node *kept = node_new(arena, NODE_MAP, axes);
    for (size_t i = 0; i < axes->count; i++) {
        const Node *axis = axes->items[i].value;
        Node *labelled = node_new(arena, NODE_MAP, axis);
        for (size_t j = 0; axis->type == NODE_MAP && !sweep_is_range(axis) && j < axis->count; j++)
            node_append(arena, labelled, axis->items[j].key, node_sorted_deeply(arena, axis->items[j].value));
        node_append(arena, kept, axes->items[i].key,
                    labelled->count ? labelled : node_sorted_deeply(arena, axis));
    }
    return node_with(arena, sorted, "sweep", node_sorted(arena, kept));
}
