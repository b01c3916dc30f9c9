/* What gathered tasks made. */
#include "engine/stage/stage.h"

Table members_stack(Arena *arena, Members members, const Table *parts)
{
    const Table body = members.count == 1 ? parts[0] : table_stack(arena, parts, members.count);
    Table table = {.rows = body.rows};
    for (size_t axis = 0; axis < members.axes.count; axis++) {
        const char *name = members.axes.items[axis];
        while (table_find(&body, name) || table_find(&table, name))
            name = text_format(arena, "%s_axis", name);
        const char **labels = table_add_texts(arena, &table, name);
        for (size_t i = 0; i < members.count; i++)
            for (size_t row = 0; row < parts[i].rows; row++)
                *labels++ = members.items[i].labels[axis];
    }
    table_add_all(arena, &table, &body);
    return table;
}

const Product *products_find(const Products *products, ProductType type, const char *name)
{
    for (size_t i = 0; i < products->count; i++)
        if (products->items[i].type == type && text_equal(products->items[i].name, name))
            return &products->items[i];
    return NULL;
}
