/* The types of setting that the engine provides. */
#include "engine/stage/param.h"

#include "engine/base/hash.h"

#include <string.h>
#include <strings.h>

/* Beyond this a double cannot tell whole numbers apart. */
static const double LARGEST_WHOLE = 0x1p53;

static const Node *refuse(ParamReader *reader, const Param *param, const Node *node)
{
    const char *nearest =
        node->type == NODE_SCALAR ? names_nearest(names_from(param->choices), node->text) : NULL;
    if (!nearest)
        return param_refuse(reader, node, param_form(reader->arena, param));
    problem(reader->problems, node, "'%s' must be %s, not '%s'; did you mean '%s'?", reader->role,
            param_form(reader->arena, param), node->text, nearest);
    return NULL;
}

static const Node *read_bool(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; node->type == NODE_SCALAR && i < COUNT_OF(spellings); i++)
        if (strcasecmp(node->text, spellings[i]) == 0) {
            *(bool *)field = i % 2;
            return node_scalar(reader->arena, spellings[i % 2], node);
        }
    return refuse(reader, param, node);
}

static bool in_range(const Param *param, double value)
{
    if (param->min == 0 && param->max == 0)
        return true;
    return (param->above_min ? value > param->min : value >= param->min) &&
           (param->below_max ? value < param->max : value <= param->max);
}

static const Node *read_real(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    double value;
    if (!node_to_number(node, &value) || !in_range(param, value))
        return refuse(reader, param, node);
    *(double *)field = value == 0 ? 0 : value; /* -0 has the canonical form of 0 */
    return node_number(reader->arena, value);
}

static const Node *read_int(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    double value;
    if (!node_to_number(node, &value) || value != trunc(value) || fabs(value) > LARGEST_WHOLE ||
        !in_range(param, value))
        return refuse(reader, param, node);
    *(long *)field = (long)value;
    return node_number(reader->arena, value);
}

static const Node *read_text_setting(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    if (node->type != NODE_SCALAR)
        return refuse(reader, param, node);
    *(const char **)field = node->text;
    return node;
}

static int find_word(const Param *param, const Node *node)
{
    const size_t found = names_find(names_from(param->choices), node->text);
    return found == NOT_FOUND ? UNSET_CHOICE : (int)found;
}

static const Node *read_choice(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    const int word = *(int *)field = find_word(param, node);
    return word == UNSET_CHOICE ? refuse(reader, param, node) : node;
}

static const Node *read_number_or_word(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    NumberOrWord *out = field;
    *out = (NumberOrWord){find_word(param, node), NAN};
    return out->word == UNSET_CHOICE ? read_real(reader, param, node, &out->number) : node;
}

/* Reads every entry of a list or mapping as `item`. The field is laid out as LIST_OF or MAP_OF. */
static const Node *read_items(ParamReader *reader, const Param *item, const Node *container, void *field)
{
    Arena *arena = reader->arena;
    char *items = arena_zeroed(arena, container->count, item->type->size);
    Node *canonical = node_new(arena, container->type, container);
    const char *outer = reader->role;
    for (size_t i = 0; i < container->count; i++) {
        const NodeEntry entry = container->items[i];
        reader->role = entry.key ? text_format(arena, "%s.%s", outer, entry.key->text)
                                 : text_format(arena, "%s[%zu]", outer, i + 1);
        const Node *value = param_read(reader, item, entry.value, items + i * item->type->size);
        if (value)
            node_append(arena, canonical, entry.key, value);
    }
    reader->role = outer;
    const MAP_OF(char) filled = {items, container->count, node_keys(arena, container).items};
    memcpy(field, &filled, container->type == NODE_MAP ? param_map.size : param_list.size);
    return canonical->count == container->count ? canonical : NULL;
}

static const Node *read_list(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    if (node->type == NODE_LIST)
        return read_items(reader, param->item, node, field);
    Node *list = node_new(reader->arena, NODE_LIST, node);
    node_append(reader->arena, list, NULL, node);
    return read_items(reader, param->item, list, field);
}

static const Node *read_map(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    if (node->type != NODE_MAP)
        return refuse(reader, param, node);
    return read_items(reader, param->item, node_sorted(reader->arena, node), field);
}

static const Node *read_record(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    return node->type == NODE_MAP ? spec_read(reader, param->record, node, field)
                                  : refuse(reader, param, node);
}

static const Node *read_variant(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    Arena *arena = reader->arena;
    const Node *type = node->type == NODE_SCALAR ? node : node_get(node, "type");
    if (!type || type->type != NODE_SCALAR) {
        problem(reader->problems, node, "'%s' needs a 'type': one of %s", reader->role,
                names_join(arena, family_names(arena, param->family), SIZE_MAX));
        return NULL;
    }
    Variant *out = field;
    out->spec = family_find(param->family, type->text);
    if (!out->spec) {
        problem(reader->problems, type, "there is no %s '%s'; %s", param->family->name, type->text,
                names_hint(arena, family_names(arena, param->family), type->text));
        return NULL;
    }
    const Node *own = spec_read(reader, out->spec, node_with(arena, node, "type", NULL), &out->options);
    if (!own)
        return NULL;
    Node *settings = node_with(arena, NULL, "type", type);
    for (size_t i = 0; i < own->count; i++)
        node_append(arena, settings, own->items[i].key, own->items[i].value);
    return out->settings = settings;
}

/* Names and paths stay out of canonical settings; what they lead to is hashed into the key instead. */
static const Node *placeholder(ParamReader *reader)
{
    return node_scalar(reader->arena, "given", NULL);
}

static const Node *read_input(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    if (node->type != NODE_SCALAR)
        return refuse(reader, param, node);
    *(Input *)field = (Input){true, reader->inputs.count};
    PUSH(reader->arena, &reader->inputs, (InputSetting){reader->role, param, node});
    return placeholder(reader);
}

static const Node *read_stage_name(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    if (!read_text_setting(reader, param, node, field))
        return NULL;
    PUSH(reader->arena, &reader->stage_names, node);
    return node;
}

static const Node *read_file(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    if (node->type != NODE_SCALAR || !*node->text)
        return refuse(reader, param, node);
    *(Source *)field = (Source){.given = true, .slot = reader->sources.count};
    PUSH(reader->arena, &reader->sources, (SourceSetting){.role = reader->role, .file = node});
    return placeholder(reader);
}

static const Node *read_address(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    (void)field;
    const bool web = node->type == NODE_SCALAR &&
                     (text_starts_with(node->text, "https://") || text_starts_with(node->text, "http://"));
    return web ? node : refuse(reader, param, node);
}

static const Node *read_digest(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    (void)field;
    Hash hash;
    return node->type == NODE_SCALAR && hash_parse(node->text, &hash) ? node : refuse(reader, param, node);
}

static const Node *read_credit(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    (void)field;
    return node->type == NODE_SCALAR ? node : refuse(reader, param, node);
}

#define TEXT_SCHEMA "{\"type\": [\"string\", \"number\", \"boolean\"]}"

const ParamType param_bool = {"true or false", sizeof(bool), read_bool, "{\"type\": \"boolean\"}"};
const ParamType param_int = {"a whole number", sizeof(long), read_int, "{\"type\": \"integer\"}"};
const ParamType param_real = {"a number", sizeof(double), read_real, "{\"type\": \"number\"}"};
const ParamType param_text = {"text", sizeof(const char *), read_text_setting, TEXT_SCHEMA};
const ParamType param_choice = {"a word", sizeof(int), read_choice, NULL};
const ParamType param_number_or_word = {"a number", sizeof(NumberOrWord), read_number_or_word,
                                        "{\"type\": \"number\"}"};
const ParamType param_list = {"a list", sizeof(LIST_OF(char)), read_list, NULL};
const ParamType param_map = {"a mapping of names to values", sizeof(MAP_OF(char)), read_map, NULL};
const ParamType param_record = {"a mapping", sizeof(const void *), read_record, NULL};
const ParamType param_variant = {"a choice with settings", sizeof(Variant), read_variant, NULL};
const ParamType param_input = {"a stage's name", sizeof(Input), read_input, TEXT_SCHEMA};
const ParamType param_stage_name = {"a stage's name", sizeof(const char *), read_stage_name, TEXT_SCHEMA};
const ParamType param_file = {"a path", sizeof(Source), read_file, "{\"type\": \"string\"}"};
const ParamType param_address = {"an http or https address", 0, read_address,
                                 "{\"type\": \"string\", \"pattern\": \"^https?://\"}"};
const ParamType param_credit = {"text", 0, read_credit, TEXT_SCHEMA};
const ParamType param_digest = {"64 hex digits", 0, read_digest,
                                "{\"type\": \"string\", \"pattern\": \"^[0-9a-fA-F]{64}$\"}"};
