/* libyaml's events into a tree. */
#include "engine/stage/node.h"

#include "engine/base/index.h"

#include <string.h>
#include <yaml.h>

/* An alias counts as all that it stands for, so a few lines cannot unfold into gigabytes. */
enum { DEEPEST = 64, MOST_NODES = 2000000, MOST_TEXT = 64 << 20 };

typedef struct {
    size_t nodes, text;
} Extent;

typedef struct {
    const Node *node;
    Extent extent;
    size_t height;
} Anchor;

typedef struct {
    Arena *arena;
    Bytes yaml;
    const Origin *origin;
    Problems *problems;
    yaml_parser_t yaml_parser;
    yaml_event_t event;
    Extent extent;
    size_t deepest; /* reached so far within the node being read */
    Index *anchor_index;
    VECTOR(Anchor) anchors;
} Parser;

static Node *node_at(const Parser *parser, NodeType type, yaml_mark_t mark)
{
    Node *node = node_new(parser->arena, type, NULL);
    node->place = (Place){parser->origin, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
    return node;
}

/* libyaml gives only a byte offset for text that it cannot decode. */
static yaml_mark_t mark_of_offset(Bytes yaml, size_t offset)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < offset && i < yaml.size; i++) {
        const bool newline = ((const char *)yaml.data)[i] == '\n';
        mark.line += newline;
        mark.column = newline ? 0 : mark.column + 1;
    }
    return mark;
}

static const char *likely_slip(const Parser *parser, yaml_mark_t mark)
{
    if (parser->yaml_parser.error == YAML_READER_ERROR)
        return "save the recipe as UTF-8 text";
    const char *line = parser->yaml.data, *end = line + parser->yaml.size;
    for (size_t skipped = 0; skipped < mark.line && line < end; line++)
        skipped += *line == '\n';
    for (; line < end && *line != '\n'; line++) {
        if (*line == '\t')
            return "indent with spaces, not tabs";
        if (*line == '\\')
            return "put a pattern in 'single quotes'";
    }
    if (memmem(parser->yaml.data, (size_t)(line - (const char *)parser->yaml.data), "\u00a0",
               strlen("\u00a0")))
        return "on or above this line is a no-break space, as in text copied from a page; type a plain space";
    return "check the indentation, and quote text that holds ': ', '{', '[' or '*'";
}

static bool next_event(Parser *parser)
{
    yaml_parser_t *state = &parser->yaml_parser;
    yaml_event_delete(&parser->event);
    if (yaml_parser_parse(state, &parser->event))
        return true;
    const yaml_mark_t mark = state->error == YAML_READER_ERROR
                                 ? mark_of_offset(parser->yaml, state->problem_offset)
                                 : state->problem_mark;
    const char *context = state->context ? text_format(parser->arena, " %s begun on line %zu", state->context,
                                                       state->context_mark.line + 1)
                                         : "";
    problem(parser->problems, node_at(parser, NODE_NULL, mark), "this is not valid YAML: %s%s; %s",
            state->problem ? state->problem : "out of memory", context, likely_slip(parser, mark));
    return false;
}

static bool within_limits(Parser *parser, Extent more, size_t depth)
{
    parser->extent.nodes += more.nodes;
    parser->extent.text += more.text;
    parser->deepest = depth > parser->deepest ? depth : parser->deepest;
    if (depth <= DEEPEST && parser->extent.nodes <= MOST_NODES && parser->extent.text <= MOST_TEXT)
        return true;
    const Node *at = node_at(parser, NODE_NULL, parser->event.start_mark);
    if (depth > DEEPEST)
        problem(parser->problems, at, "lists and mappings are nested more than %d deep, which is the limit",
                DEEPEST);
    else
        problem(parser->problems, at,
                "with aliases unfolded the recipe passes the limit of %d values or %d MB of text", MOST_NODES,
                MOST_TEXT >> 20);
    return false;
}

static const Node *read_node(Parser *parser, size_t depth);

static const Node *read_scalar(Parser *parser, size_t depth)
{
    const yaml_event_t *event = &parser->event;
    const char *text = (const char *)event->data.scalar.value;
    if (!within_limits(parser, (Extent){0, event->data.scalar.length}, depth))
        return NULL;
    const bool null = event->data.scalar.plain_implicit &&
                      names_find(names_from((const char *const[]){"", "~", "null", NULL}), text) != NOT_FOUND;
    Node *node = node_at(parser, null ? NODE_NULL : NODE_SCALAR, event->start_mark);
    node->text = null ? NULL : text_copy(parser->arena, text);
    if (strlen(text) != event->data.scalar.length)
        problem(parser->problems, node, "text cannot hold a NUL character; remove it");
    return node;
}

static const Node *read_alias(Parser *parser, size_t depth)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    const size_t found = index_find(parser->anchor_index, name);
    if (found >= parser->anchors.count) {
        problem(parser->problems, node_at(parser, NODE_NULL, parser->event.start_mark),
                "'*%s' refers to no finished '&%s' above it; if it is text, put it in quotes", name, name);
        return NULL;
    }
    const Anchor *anchor = &parser->anchors.items[found];
    return within_limits(parser, anchor->extent, depth + anchor->height) ? anchor->node : NULL;
}

static const Node *read_list(Parser *parser, size_t depth)
{
    Node *list = node_at(parser, NODE_LIST, parser->event.start_mark);
    while (next_event(parser)) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return list;
        const Node *item = read_node(parser, depth + 1);
        if (!item)
            break;
        node_append(parser->arena, list, NULL, item);
    }
    return NULL;
}

/* `<<: *name` lends a mapping the keys that it lacks. */
static void merge_into(Parser *parser, Node *map, Index *keys, const Node *lender)
{
    if (lender->type != NODE_LIST && lender->type != NODE_MAP)
        problem(parser->problems, lender, "'<<' takes a mapping or a list of them");
    for (size_t i = 0; i < lender->count; i++) {
        const NodeEntry entry = lender->items[i];
        if (!entry.key)
            merge_into(parser, map, keys, entry.value);
        else if (index_add(keys, entry.key->text, map->count) == map->count)
            node_append(parser->arena, map, entry.key, entry.value);
    }
}

static const Node *read_map(Parser *parser, size_t depth)
{
    Node *map = node_at(parser, NODE_MAP, parser->event.start_mark);
    Node *lenders = node_new(parser->arena, NODE_LIST, map);
    Index *keys = index_create(parser->arena, 0);
    while (next_event(parser)) {
        if (parser->event.type == YAML_MAPPING_END_EVENT) {
            merge_into(parser, map, keys, lenders);
            return map;
        }
        const Node *key = read_node(parser, depth + 1);
        const Node *value = key && next_event(parser) ? read_node(parser, depth + 1) : NULL;
        if (!value)
            break;
        if (key->type != NODE_SCALAR) {
            problem(parser->problems, key, "a key must be text, not %s", node_describe(parser->arena, key));
        } else if (text_equal(key->text, "<<")) {
            node_append(parser->arena, lenders, NULL, value);
        } else {
            const size_t first = index_add(keys, key->text, map->count);
            if (first < map->count)
                problem(parser->problems, key, "'%s' is repeated from line %u; remove or rename one",
                        key->text, map->items[first].key->place.line);
            else
                node_append(parser->arena, map, key, value);
        }
    }
    return NULL;
}

static const char *anchor_name(const Parser *parser)
{
    const yaml_event_t *event = &parser->event;
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
                              : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                         : event->data.mapping_start.anchor;
    return name ? text_copy(parser->arena, (const char *)name) : NULL;
}

/* Reads the node that the current event begins. */
static const Node *read_node(Parser *parser, size_t depth)
{
    const yaml_event_type_t type = parser->event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(parser, depth);
    const char *name = anchor_name(parser);
    const Extent before = parser->extent;
    const size_t deepest_before = parser->deepest;
    parser->deepest = 0;
    if (!within_limits(parser, (Extent){1, 0}, depth))
        return NULL;
    const Node *node = type == YAML_SCALAR_EVENT           ? read_scalar(parser, depth)
                       : type == YAML_SEQUENCE_START_EVENT ? read_list(parser, depth)
                                                           : read_map(parser, depth);
    if (node && name) {
        const Extent extent = {parser->extent.nodes - before.nodes, parser->extent.text - before.text};
        const size_t slot = index_add(parser->anchor_index, name, parser->anchors.count);
        if (slot == parser->anchors.count)
            PUSH(parser->arena, &parser->anchors, (Anchor){0});
        parser->anchors.items[slot] = (Anchor){node, extent, parser->deepest - depth};
    }
    parser->deepest = deepest_before > parser->deepest ? deepest_before : parser->deepest;
    return node;
}

static bool skip_events(Parser *parser, int count)
{
    while (count > 0 && next_event(parser))
        count--;
    return count == 0;
}

static const Node *read_stream(Parser *parser)
{
    if (!skip_events(parser, 2)) /* the stream's start, then the document's */
        return NULL;
    if (parser->event.type == YAML_STREAM_END_EVENT)
        return node_at(parser, NODE_NULL, (yaml_mark_t){0});
    const Node *root = next_event(parser) ? read_node(parser, 0) : NULL;
    if (!root || !skip_events(parser, 2)) /* the document's end, then the stream's */
        return NULL;
    while (parser->event.type != YAML_STREAM_END_EVENT) {
        const Node *more = next_event(parser) ? read_node(parser, 0) : NULL;
        if (more && more->type != NODE_NULL)
            problem(parser->problems, more, "a second YAML document begins here; remove the '---' above it");
        if (!more || !skip_events(parser, 2))
            return NULL;
    }
    return root;
}

const Node *node_parse(Arena *arena, Bytes yaml, const Origin *origin, Problems *problems)
{
    Parser parser = {.arena = arena,
                     .yaml = yaml,
                     .origin = origin,
                     .problems = problems,
                     .anchor_index = index_create(arena, 0)};
    if (!yaml_parser_initialize(&parser.yaml_parser))
        fatal("out of memory while reading YAML");
    yaml_parser_set_input_string(&parser.yaml_parser, yaml.data, yaml.size);
    const Node *root = read_stream(&parser);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml_parser);
    return root;
}

const Node *node_literal(Arena *arena, const char *yaml)
{
    /* Most defaults are one word, and a large sweep reads them for every task. */
    const size_t length = strlen(yaml);
    if (length > 0 && strspn(yaml, "abcdefghijklmnopqrstuvwxyz0123456789_.") == length &&
        !text_equal(yaml, "null"))
        return node_scalar(arena, text_copy(arena, yaml), NULL);
    Problems problems = {.arena = arena};
    const Node *node = node_parse(arena, (Bytes){yaml, length}, NULL, &problems);
    if (!node)
        fatal("a fault in Varve: %s, in '%s'", problems_text(&problems), yaml);
    return node;
}
