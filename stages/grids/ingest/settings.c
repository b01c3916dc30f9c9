#include "stages/grids/ingest/settings.h"

#include "engine/base/number.h"
#include "stages/data/file_setting.h"
#include "stages/data/read/read.h"

static const Param file_params[] = {
    PARAMS_SOURCE_WITH(FileSettings, .sidecars = grid_sidecars, .keeps_name = true),
    {PARAM_TEXT(FileSettings, name), .help = "The name of its layer."},
    {0},
};

static const Spec file_spec = {.name = "files", .params = file_params, .options_size = sizeof(FileSettings)};

static const Param table_params[] = {
    PARAMS_SOURCE(LabelSettings),
    {PARAM_TEXT(LabelSettings, code), .help = "The column of codes."},
    {PARAM_TEXT(LabelSettings, label), .help = "The column of labels."},
    {0},
};

static const Spec table_spec = {
    .name = "labels", .params = table_params, .options_size = sizeof(LabelSettings)};

static const Node *read_file(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    (void)param;
    return read_path_or_record(reader, &file_spec, node, field);
}

static const Node *read_labels(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    (void)param;
    if (node->type != NODE_MAP || node_get(node, "file") || node_get(node, "url"))
        return read_path_or_record(reader, &table_spec, node, field);
    double code;
    for (size_t i = 0; i < node->count; i++)
        if (!node_to_number(node->items[i].key, &code))
            return param_refuse(reader, node->items[i].key, "keyed by numbers, as in {1: forest}");
    LabelSettings *labels = *(LabelSettings **)field = NEW(reader->arena, LabelSettings, 1);
    return param_read(reader, ITEM(param_map, .item = ITEM(param_text, .help = "")), node, &labels->written);
}

typedef VECTOR(LayerChoice) LayerChoices;

static bool add_choices(ParamReader *reader, const Node *key, const Node *node, LayerChoices *choices)
{
    if (node->type == NODE_SCALAR && *node->text && (!key || *key->text)) {
        PUSH(reader->arena, choices, (LayerChoice){(key ? key : node)->text, node->text});
        return true;
    }
    if (key || node->count == 0)
        return param_refuse(reader, node, param_layer_choices.form);
    for (size_t i = 0; i < node->count; i++)
        if (!add_choices(reader, node->items[i].key, node->items[i].value, choices))
            return false;
    return true;
}

/* Unlike other mappings, this one keeps its order. */
static const Node *read_choices(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    (void)param;
    Arena *arena = reader->arena;
    LayerChoices choices = {0};
    if (!add_choices(reader, NULL, node, &choices))
        return NULL;
    __typeof__(((IngestGridOptions *)0)->layers) *out = field;
    out->items = choices.items;
    out->count = choices.count;
    Node *canonical = node_new(arena, NODE_LIST, node);
    for (const LayerChoice *choice = choices.items; choice < choices.items + choices.count; choice++) {
        const Node *from = node_scalar(arena, choice->from, node);
        node_append(arena, canonical, NULL,
                    text_equal(choice->name, choice->from) ? from
                                                           : node_with(arena, NULL, choice->name, from));
    }
    return canonical;
}

const ParamType param_grid_file = {
    "a path, or a mapping of `file`, `url`, `sha256`, `credit` and `name`", sizeof(const FileSettings *),
    read_file,
    "{\"type\": [\"string\", \"object\"], \"additionalProperties\": false, \"properties\": {\"file\": {}, "
    "\"url\": {}, \"sha256\": {}, \"credit\": {}, \"name\": {}}}"};
const ParamType param_labels = {"a mapping of codes to labels, or a table of them",
                                sizeof(const LabelSettings *), read_labels,
                                "{\"type\": [\"string\", \"object\"]}"};
const ParamType param_layer_choices = {"a list of names, or a mapping of new names to old",
                                       sizeof(LIST_OF(LayerChoice)), read_choices,
                                       "{\"type\": [\"string\", \"number\", \"array\", \"object\"]}"};

/* The column of that name, or else the first of numbers or of text. */
static const Column *find_column(Arena *arena, const Table *table, const char *name, bool numbers, Error *err)
{
    for (const Column *column = table->columns.items; column < table->columns.items + table->columns.count;
         column++)
        if (name ? text_equal(column->name, name) : *column->name && (column->numbers != NULL) == numbers) {
            if (column->numbers || !numbers)
                return column;
            error_set(err, "the codes in '%s' are not all numbers", name);
            return NULL;
        }
    if (name)
        error_set(err, "there is no column '%s'; %s", name,
                  names_hint(arena, table_names(arena, table), name));
    else
        error_set(err, "it needs a header, a column of numbers for the codes and one of text for the labels");
    return NULL;
}

bool labels_read(const StageCall *call, const char *layer, const LabelSettings *labels, Categories *out,
                 Error *err)
{
    Arena *arena = call->arena;
    for (size_t i = 0; i < labels->written.count; i++) {
        Category category = {.label = labels->written.items[i]};
        number_parse(labels->written.keys[i], &category.code);
        PUSH(arena, out, category);
    }
    if (!labels->file.given)
        return true;
    const char *called = text_format(arena, ROLE("labels.%s.file"), layer);
    Table table;
    if (!read_table(arena, stage_file(call, labels->file), called, NULL, call->notes, &table, err))
        return false;
    const Column *codes = find_column(arena, &table, labels->code, true, err);
    const Column *texts = codes ? find_column(arena, &table, labels->label, false, err) : NULL;
    if (!texts)
        return fail_within(err, "%s", called);
    for (size_t i = 0; i < table.rows; i++)
        if (!cell_is_missing(codes, i) && !cell_is_missing(texts, i))
            PUSH(arena, out, (Category){codes->numbers[i], cell_text(arena, texts, i)});
    return true;
}
