#include "engine/results/json.h"

#include "engine/base/number.h"

#include <math.h>
#include <stdio.h>

static json_t *json_of_scalar(const char *text)
{
    if (text_equal(text, "true") || text_equal(text, "false"))
        return json_boolean(*text == 't');
    double number;
    char again[NUMBER_TEXT_SIZE];
    if (!number_parse(text, &number))
        return json_string(text);
    snprintf(again, sizeof again, "%.15g", number); /* as json_finish() will print it */
    if (!text_equal(again, text) || fabs(number) >= 1e15 || text_equal(text, "-0"))
        return json_string(text);
    return number == trunc(number) ? json_integer((json_int_t)number) : json_real(number);
}

json_t *json_of_node(const Node *node)
{
    if (node->type == NODE_NULL)
        return json_null();
    if (node->type == NODE_SCALAR)
        return json_of_scalar(node->text);
    json_t *container = node->type == NODE_LIST ? json_array() : json_object();
    for (size_t i = 0; i < node->count; i++) {
        json_t *value = json_of_node(node->items[i].value);
        if (node->type == NODE_LIST)
            json_array_append_new(container, value);
        else
            json_object_set_new(container, node->items[i].key->text, value);
    }
    return container;
}

json_t *json_of_table(Arena *arena, const Table *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < table->rows; row++) {
        json_t *cells = json_object();
        for (size_t i = 0; i < table->columns.count; i++)
            if (!cell_is_missing(&table->columns.items[i], row))
                json_object_set_new(cells, table->columns.items[i].name,
                                    json_string(cell_text(arena, &table->columns.items[i], row)));
        json_array_append_new(rows, cells);
    }
    return rows;
}

json_t *json_of_hash(Hash hash)
{
    return json_string(hash_hex(hash).text);
}

json_t *json_literal(const char *text)
{
    json_error_t error;
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!json)
        fatal("a fault in Varve: %s in the JSON %s", error.text, text);
    return json;
}

static int append(const char *text, size_t size, void *buffer)
{
    buffer_append(buffer, text, size);
    return 0;
}

Buffer json_finish(json_t *json)
{
    Buffer text = {0};
    if (json_dump_callback(json, append, &text, JSON_INDENT(1) | JSON_REAL_PRECISION(15)) != 0)
        fatal("out of memory while writing JSON");
    buffer_char(&text, '\n');
    json_decref(json);
    return text;
}
