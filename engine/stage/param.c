/* Reading a mapping of settings through a parameter table. */
#include "engine/stage/param.h"

#include "engine/base/file.h"
#include "engine/base/number.h"

const Node *param_read(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    return param->type->read(reader, param, node, field);
}

const Node *param_refuse(ParamReader *reader, const Node *node, const char *wanted)
{
    problem(reader->problems, node, "'%s' must be %s, not %s", reader->role, wanted,
            node_describe(reader->arena, node));
    return NULL;
}

static const char *range_form(Arena *arena, const Param *param)
{
    const bool low = isfinite(param->min), high = isfinite(param->max);
    if ((param->min == 0 && param->max == 0) || (!low && !high))
        return "";
    const char *min = number_text(arena, param->min), *max = number_text(arena, param->max);
    if (low && high && !param->above_min && !param->below_max)
        return text_format(arena, " from %s to %s", min, max);
    return text_format(arena, "%s%s%s",
                       low ? text_format(arena, " %s %s", param->above_min ? "above" : "of at least", min)
                           : "",
                       low && high ? " and" : "",
                       high ? text_format(arena, " %s %s", param->below_max ? "below" : "at most", max) : "");
}

const char *param_form(Arena *arena, const Param *param)
{
    const char *words = names_join(arena, names_from(param->choices), SIZE_MAX);
    if (param->type == &param_choice)
        return text_format(arena, "one of %s", words);
    if (param->type == &param_list || param->type == &param_map)
        return text_format(arena, "%s, each %s", param->type->form, param_form(arena, param->item));
    if (param->type == &param_variant)
        return text_format(arena, "a %s: its name, or a mapping of `type` and its settings",
                           param->family->name);
    return text_format(arena, "%s%s%s%s", param->type->form, range_form(arena, param), *words ? ", or " : "",
                       words);
}

static void leave_unset(const Param *param, void *field)
{
    if (param->type == &param_int)
        *(long *)field = UNSET_INT;
    else if (param->type == &param_real)
        *(double *)field = NAN;
    else if (param->type == &param_choice)
        *(int *)field = UNSET_CHOICE;
    else if (param->type == &param_number_or_word)
        *(NumberOrWord *)field = (NumberOrWord){UNSET_CHOICE, NAN};
}

static void refuse_unknown_keys(ParamReader *reader, const Spec *spec, const Node *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        const Node *key = settings->items[i].key;
        const Param *param = spec->params;
        while (param && param->name && !text_equal(param->name, key->text))
            param++;
        const Names shared = reader->role ? (Names){0} : reader->shared_keys;
        if ((param && param->name) || names_find(shared, key->text) != NOT_FOUND)
            continue;
        NameVector known = {0};
        for (param = spec->params; param && param->name; param++)
            PUSH(reader->arena, &known, param->name);
        for (size_t j = 0; j < shared.count; j++)
            PUSH(reader->arena, &known, shared.items[j]);
        problem(reader->problems, key, "%s has no setting '%s'; %s", spec->name, key->text,
                names_hint(reader->arena, NAMES_OF(known), key->text));
    }
}

/* The rows of PARAMS_SOURCE are read as one, because the address may stand in for the file. */
static const Node *read_source(ParamReader *reader, const Spec *spec, const Param *param,
                               const Node *settings, Source *field)
{
    const SourceSetting source = {
        reader->role,    node_get(settings, "file"),  node_get(settings, "url"), node_get(settings, "sha256"),
        param->sidecars, node_get(settings, "credit")};
    if (!source.file && !source.url) {
        if (!param->optional || source.sha256 || source.credit)
            problem(reader->problems, settings, "%s needs 'file', or 'url' with 'sha256'", spec->name);
        return NULL;
    }
    if (source.url && !source.sha256)
        problem(reader->problems, source.url,
                "'url' needs 'sha256', so that everyone gets the same file; 'sha256sum FILE' prints it");
    else if (source.file && (source.file->type != NODE_SCALAR || !*source.file->text))
        param_refuse(reader, source.file, param_file.form);
    *field = (Source){.given = true, .slot = reader->sources.count};
    PUSH(reader->arena, &reader->sources, source);
    const char *place = (source.file ? source.file : source.url)->text;
    if (!param->keeps_name || !place)
        return NULL;
    field->name = source.file ? path_name(place) : address_name(reader->arena, place);
    return node_scalar(reader->arena, field->name, NULL);
}

/* Returns the canonical form, or NULL if the setting is absent or wrong or says only where a file is. */
static const Node *read_setting(ParamReader *reader, const Spec *spec, const Param *param,
                                const Node *settings, void *field)
{
    if (param->type == &param_file && param[1].type == &param_address)
        return read_source(reader, spec, param, settings, field);
    const Node *node = node_get(settings, param->name);
    if (!node && param->fallback)
        node = node_literal(reader->arena, param->fallback);
    if (node) {
        const Node *canonical = param_read(reader, param, node, field);
        return param->type->size > 0 ? canonical : NULL;
    }
    if (param->required)
        problem(reader->problems, settings, "%s needs '%s' (%s)", spec->name, param->name,
                param_form(reader->arena, param));
    leave_unset(param, field);
    return NULL;
}

const Node *spec_read(ParamReader *reader, const Spec *spec, const Node *settings, const void **options)
{
    Arena *arena = reader->arena;
    const size_t raised = reader->problems->raised;
    char *fields = NEW(arena, char, spec->options_size);
    *options = fields;
    refuse_unknown_keys(reader, spec, settings);

    Node *canonical = node_new(arena, NODE_MAP, settings);
    const char *outer = reader->role;
    for (const Param *param = spec->params; param && param->name; param++) {
        reader->role = outer ? text_format(arena, "%s.%s", outer, param->name) : param->name;
        const Node *value = read_setting(reader, spec, param, settings, fields + param->offset);
        if (value)
            node_append(arena, canonical, node_scalar(arena, param->name, NULL), value);
    }
    reader->role = outer;

    Error err;
    if (reader->problems->raised == raised && spec->check && !spec->check(fields, &err))
        problem(reader->problems, settings, "%s: %s", spec->name, err.message);
    return reader->problems->raised == raised ? canonical : NULL;
}

Names family_names(Arena *arena, const Family *family)
{
    NameVector names = {0};
    for (const Spec *const *member = family->members; *member; member++)
        PUSH(arena, &names, (*member)->name);
    return NAMES_OF(names);
}

const Spec *family_find(const Family *family, const char *name)
{
    const Spec *const *member = family->members;
    while (*member && !text_equal((*member)->name, name))
        member++;
    return *member;
}

bool variant_read(Arena *arena, const Family *family, const Node *settings, Variant *out, Error *err)
{
    Problems problems = {.arena = arena};
    ParamReader reader = {.arena = arena, .problems = &problems, .role = family->name};
    const Param param = {.type = &param_variant, .family = family};
    if (!param_read(&reader, &param, settings, out))
        return fail(err, "%s", problems.list.items[0].message);
    if (reader.inputs.count + reader.sources.count > 0)
        return fail(err, "this %s names a file or a stage, which only a recipe can do", family->name);
    return true;
}
