#include "engine/recipe/extends.h"

#include "engine/base/file.h"
#include "engine/base/index.h"
#include "engine/recipe/recipe.h"

enum { LARGEST_RECIPE = 16 << 20, LONGEST_CHAIN = 32 };

static const char *const source_keys[] = {"file", "url", "sha256"};

static bool names_a_source(const Node *map)
{
    for (size_t i = 0; i < COUNT_OF(source_keys); i++)
        if (node_entry(map, source_keys[i]))
            return true;
    return false;
}

/* Settings of one learner, stage type or form of axis mean nothing to another. */
static bool is_replaced(const char *key, const Node *base, const Node *own, bool is_axis)
{
    if (is_axis && sweep_is_range(base) != (sweep_is_range(own) || node_get(own, "by")))
        return true;
    const Node *base_type = node_get(base, "uses"), *own_type = node_get(own, "uses");
    return base->type != NODE_MAP || own->type != NODE_MAP || text_equal(key, "learner") ||
           (base_type && own_type && !text_equal(base_type->text, own_type->text));
}

/* `section` is the top-level key above the two mappings, and `depth` how far above. */
static const Node *merge(Arena *arena, const Node *base, const Node *own, const char *section, size_t depth)
{
    if (text_equal(section, "stages") && depth > 1 && names_a_source(own)) {
        for (size_t i = 0; i < COUNT_OF(source_keys); i++)
            base = node_with(arena, base, source_keys[i], NULL);
        base = node_with(arena, base, "credit", NULL);
    }
    const Index *own_keys = index_of_names(arena, node_keys(arena, own));
    bool *placed = NEW(arena, bool, own->count);
    Node *merged = node_new(arena, NODE_MAP, own);
    for (size_t i = 0; i < base->count; i++) {
        const NodeEntry old = base->items[i];
        const size_t found = index_find(own_keys, old.key->text);
        const Node *value = found == NOT_FOUND ? old.value : own->items[found].value;
        if (found != NOT_FOUND) {
            placed[found] = true;
            const bool is_axis = text_equal(section, "sweep") && depth == 1;
            if (!is_replaced(old.key->text, old.value, value, is_axis))
                value = merge(arena, old.value, value, section ? section : old.key->text, depth + 1);
        }
        /* `null` takes away a stage, an axis or a setting; for a parameter it is a value like any other. */
        if (found == NOT_FOUND || value->type != NODE_NULL || text_equal(section, "params"))
            node_append(arena, merged, old.key, value);
    }
    for (size_t i = 0; i < own->count; i++)
        if (!placed[i])
            node_append(arena, merged, own->items[i].key, own->items[i].value);
    return merged;
}

/* Lets an extending recipe sweep what was a parameter, or fix what was an axis. */
static const Node *without_redefined(Arena *arena, const Node *base, const char *section,
                                     const Node *redefined)
{
    const Node *names = node_get(base, section);
    if (!names || !redefined || redefined->type != NODE_MAP)
        return base;
    for (size_t i = 0; i < redefined->count; i++)
        if (node_entry(names, redefined->items[i].key->text))
            names = node_with(arena, names, redefined->items[i].key->text, NULL);
    return node_with(arena, base, section, names);
}

bool recipe_file_read(Arena *arena, RecipeTexts *texts, const char *path, Bytes *yaml, Error *err)
{
    for (size_t i = 0; texts && i < texts->count; i++)
        if (text_equal(texts->items[i].path, path)) {
            *yaml = texts->items[i].yaml;
            return true;
        }
    if (!file_read(arena, path, LARGEST_RECIPE, yaml, err))
        return false;
    if (texts)
        PUSH(arena, texts, (RecipeText){path, *yaml});
    return true;
}

static const Node *read_tree(Arena *arena, RecipeTexts *texts, Origin where, Bytes yaml, size_t chain,
                             Problems *problems);

static const Node *read_base(Arena *arena, RecipeTexts *texts, const Origin *origin, const Node *extends,
                             size_t chain, Problems *problems)
{
    if (extends->type != NODE_SCALAR) {
        problem(problems, extends, "'extends' must be the path of one recipe, not %s",
                node_describe(arena, extends));
        return NULL;
    }
    if (chain == LONGEST_CHAIN) {
        problem(problems, extends, "recipes extend each other in a circle, or more than %d deep",
                LONGEST_CHAIN);
        return NULL;
    }
    const Origin base = {path_join(arena, path_folder(arena, origin->name), extends->text),
                         path_folder(arena, recipe_path(arena, extends))};
    Bytes yaml;
    Error err;
    if (recipe_file_read(arena, texts, base.name, &yaml, &err))
        return read_tree(arena, texts, base, yaml, chain + 1, problems);
    problem(problems, extends, "%s", err.message);
    return NULL;
}

static const Node *read_tree(Arena *arena, RecipeTexts *texts, Origin where, Bytes yaml, size_t chain,
                             Problems *problems)
{
    const Origin *origin = COPY(arena, Origin, &where, 1);
    const Node *own = node_parse(arena, yaml, origin, problems);
    if (!own)
        return NULL;
    if (own->type != NODE_MAP) {
        problem(problems, own,
                "a recipe is a mapping with the keys 'varve' and 'stages'; 'varve init' writes one");
        return NULL;
    }
    const Node *version = node_get(own, "varve"), *extends = node_get(own, "extends");
    double number;
    if (version && !(node_to_number(version, &number) && number == RECIPE_FORMAT)) {
        problem(
            problems, version,
            "'varve' is %s, and this Varve reads recipes of format %d; a later format needs a later Varve",
            node_describe(arena, version), RECIPE_FORMAT);
        return NULL;
    }
    own = node_with(arena, own, "extends", NULL);
    if (!extends)
        return own;
    const Node *base = read_base(arena, texts, origin, extends, chain, problems);
    if (!base)
        return NULL;
    base = node_with(arena, base, "expect", NULL); /* the published figures are those of the other's data */
    base = without_redefined(arena, base, "params", node_get(own, "sweep"));
    base = without_redefined(arena, base, "sweep", node_get(own, "params"));
    return merge(arena, base, own, NULL, 0);
}

const Node *recipe_tree(Arena *arena, RecipeTexts *texts, const char *path, Bytes yaml, Problems *problems)
{
    return read_tree(arena, texts, (Origin){path, "."}, yaml, 0, problems);
}
