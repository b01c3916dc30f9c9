/* A tree as YAML text, in one fixed spelling, so that the text can stand in a cache key. */
#include "engine/stage/node.h"

#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

enum { WIDEST_FLOW = 72 };

static bool needs_quotes(const char *text)
{
    const size_t length = strlen(text);
    if (length == 0 || text[0] == ' ' || text[length - 1] == ' ' || text_equal(text, "null"))
        return true;
    if ((text[0] == '-' && !isalnum((unsigned char)text[1])) || text_starts_with(text, "..."))
        return true;
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(" _-+./$()", *at))
            return true;
    return false;
}

/* What YAML forbids in a file, or would read as a line break. */
static bool needs_escape(utf8proc_int32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
           code == 0xfeff || code == 0xfffe || code == 0xffff;
}

static void print_scalar(Buffer *out, const char *text)
{
    if (!needs_quotes(text)) {
        buffer_text(out, text);
        return;
    }
    buffer_char(out, '"');
    while (*text) {
        utf8proc_int32_t code;
        const utf8proc_ssize_t width = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
        if (code == '"' || code == '\\')
            buffer_char(out, '\\');
        if (code == '\n')
            buffer_text(out, "\\n");
        else if (needs_escape(code))
            buffer_format(out, "\\u%04x", width > 0 ? (unsigned)code : (unsigned char)*text);
        else
            buffer_append(out, text, (size_t)width);
        text += width > 0 ? width : 1;
    }
    buffer_char(out, '"');
}

static void print_flow(Buffer *out, const Node *node)
{
    if (node->type == NODE_NULL) {
        buffer_text(out, "null");
        return;
    }
    if (node->type == NODE_SCALAR) {
        print_scalar(out, node->text);
        return;
    }
    buffer_char(out, node->type == NODE_LIST ? '[' : '{');
    for (size_t i = 0; i < node->count; i++) {
        buffer_text(out, i ? ", " : "");
        if (node->type == NODE_MAP) {
            print_scalar(out, node->items[i].key->text);
            buffer_text(out, ": ");
        }
        print_flow(out, node->items[i].value);
    }
    buffer_char(out, node->type == NODE_LIST ? ']' : '}');
}

const char *node_flow(Arena *arena, const Node *node)
{
    Buffer out = {0};
    print_flow(&out, node);
    return buffer_finish(&out, arena);
}

static void print_block(Buffer *out, const Node *node, int indent)
{
    for (size_t i = 0; i < node->count; i++) {
        const Node *value = node->items[i].value;
        buffer_format(out, "%*s", indent, "");
        if (node->type == NODE_MAP)
            print_scalar(out, node->items[i].key->text);
        buffer_char(out, node->type == NODE_MAP ? ':' : '-');
        const size_t start = out->size;
        buffer_char(out, ' ');
        print_flow(out, value);
        if (value->count > 0 && out->size - start > WIDEST_FLOW) {
            buffer_truncate(out, start);
            buffer_char(out, '\n');
            print_block(out, value, indent + 2);
        } else {
            buffer_char(out, '\n');
        }
    }
}

const char *node_document(Arena *arena, const Node *node)
{
    if (node->count == 0)
        return text_format(arena, "%s\n", node_flow(arena, node));
    Buffer out = {0};
    print_block(&out, node, 0);
    return buffer_finish(&out, arena);
}
