#include "engine/cli/recipe_schema.h"

#include "engine/plan/plan.h"
#include "engine/results/json.h"

static json_t *reference_to(const char *definition)
{
    return json_pack("{s:s+}", "$ref", "#/definitions/", definition);
}

static json_t *words_schema(const Param *param)
{
    json_t *words = json_array();
    for (const char *const *word = param->choices; *word; word++)
        json_array_append_new(words, json_of_node(&(Node){.type = NODE_SCALAR, .text = *word}));
    return json_pack("{s:o}", "enum", words);
}

static json_t *spec_schema(Arena *arena, const Spec *spec);
static json_t *param_schema(Arena *arena, const Param *param);

/* The schema of a value that is written out, rather than given as `$name`. */
static json_t *plain_schema(Arena *arena, const Param *param)
{
    if (param->type == &param_choice)
        return words_schema(param);
    if (param->type == &param_record)
        return spec_schema(arena, param->record);
    if (param->type == &param_variant)
        return reference_to(param->family->name);
    if (param->type == &param_map)
        return json_pack("{s:s, s:o}", "type", "object", "additionalProperties",
                         param_schema(arena, param->item));
    if (param->type == &param_list)
        return json_pack("{s:[{s:s, s:o}, o]}", "anyOf", "type", "array", "items",
                         param_schema(arena, param->item), plain_schema(arena, param->item));
    json_t *schema = json_literal(param->type->schema ? param->type->schema : "{}");
    const bool bounded = param->min != 0 || param->max != 0;
    if (bounded && isfinite(param->min))
        json_object_set_new(schema, param->above_min ? "exclusiveMinimum" : "minimum", json_real(param->min));
    if (bounded && isfinite(param->max))
        json_object_set_new(schema, param->below_max ? "exclusiveMaximum" : "maximum", json_real(param->max));
    return param->choices ? json_pack("{s:[o, o]}", "anyOf", schema, words_schema(param)) : schema;
}

static json_t *param_schema(Arena *arena, const Param *param)
{
    json_t *schema = json_pack("{s:[o, o]}", "anyOf", plain_schema(arena, param), reference_to("indirect"));
    if (param->help && *param->help)
        json_object_set_new(schema, "description", json_string(param->help));
    if (param->fallback)
        json_object_set_new(schema, "default", json_of_node(node_literal(arena, param->fallback)));
    return schema;
}

/* Nothing is `required`: in a recipe that extends another, any setting may come from there. */
static json_t *spec_schema(Arena *arena, const Spec *spec)
{
    json_t *properties = json_object();
    for (const Param *param = spec->params; param && param->name; param++)
        json_object_set_new(properties, param->name, param_schema(arena, param));
    return json_pack("{s:s, s:s*, s:o, s:b}", "type", "object", "description", spec->summary, "properties",
                     properties, "additionalProperties", 0);
}

static void set_property(json_t *schema, const char *name, json_t *property)
{
    json_object_set_new(json_object_get(schema, "properties"), name, property);
}

/* "If `key` is this name, the mapping follows that schema." */
static json_t *case_schema(const char *key, const char *name, json_t *then)
{
    return json_pack("{s:{s:s, s:{s:{s:s}}, s:[s]}, s:o}", "if", "type", "object", "properties", key, "const",
                     name, "required", key, "then", then);
}

static json_t *names_schema(Names names)
{
    json_t *words = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(words, json_string(names.items[i]));
    return json_pack("{s:[{s:o}, o]}", "anyOf", "enum", words, reference_to("indirect"));
}

static json_t *family_schema(Arena *arena, const Family *family)
{
    const Names names = names_sorted(arena, family_names(arena, family));
    json_t *cases = json_array();
    for (size_t i = 0; i < names.count; i++) {
        json_t *member = spec_schema(arena, family_find(family, names.items[i]));
        set_property(member, "type", json_true());
        json_array_append_new(cases, case_schema("type", names.items[i], member));
    }
    return json_pack("{s:[o, {s:s, s:{s:o}, s:[s], s:o}]}", "anyOf", names_schema(names), "type", "object",
                     "properties", "type", names_schema(names), "required", "type", "allOf", cases);
}

static json_t *form_schema(Arena *arena, const StageType *type)
{
    json_t *schema = spec_schema(arena, &type->spec);
    for (const Param *common = stage_common_spec.params; common->name; common++)
        if (type->draws || !text_equal(common->name, "replicate"))
            set_property(schema, common->name, json_true());
    return schema;
}

static json_t *stage_schema(Arena *arena, const Catalog *catalog)
{
    const Names names = names_sorted(arena, catalog_names(arena, catalog));
    json_t *cases = json_array();
    for (size_t i = 0; i < names.count; i++) {
        const StageType *type = catalog_find(catalog, names.items[i]);
        const StageType *second = catalog_second_form(catalog, type);
        json_t *own = form_schema(arena, type);
        if (second)
            own = json_pack("{s:[o, o]}", "anyOf", own, form_schema(arena, second));
        json_array_append_new(cases, case_schema("uses", names.items[i], own));
    }
    json_t *schema = spec_schema(arena, &stage_common_spec);
    set_property(schema, "uses", names_schema(names));
    json_object_del(schema, "additionalProperties");
    json_object_set_new(schema, "type", json_pack("[s, s]", "object", "null"));
    json_object_set_new(schema, "allOf", cases);
    return schema;
}

static json_t *described(const char *type, const char *description)
{
    return json_pack("{s:s, s:s}", "type", type, "description", description);
}

json_t *recipe_schema(Arena *arena, const Catalog *catalog)
{
    json_t *definitions = json_object(), *schema = spec_schema(arena, &recipe_heading_spec);
    json_object_set_new(definitions, "indirect",
                        json_pack("{s:[s, s], s:s, s:s}", "type", "string", "null", "pattern", "\\$",
                                  "description", "A parameter or an axis, or null for the default."));
    for (const Family *const *family = catalog->families; *family; family++)
        json_object_set_new(definitions, (*family)->name, family_schema(arena, *family));
    json_t *stages = described("object", "The stages, by name."),
           *expect = described("array", "Figures to compare with, such as a paper's.");
    json_object_set_new(stages, "additionalProperties", stage_schema(arena, catalog));
    json_object_set_new(expect, "items", spec_schema(arena, &expectation_spec));
    set_property(schema, "extends", described("string", "A recipe of which this one overrides parts."));
    set_property(schema, "params", described("object", "Values to use as $name."));
    set_property(schema, "sweep",
                 described("object", "Axes: lists, ranges {from, to, by} or mappings of labels."));
    set_property(schema, "sweep_exclude", described("array", "Combinations of labels to leave out."));
    set_property(schema, "stages", stages);
    set_property(schema, "expect", expect);
    json_object_set_new(schema, "definitions", definitions);
    return schema;
}
