#include "engine/cache/products.h"

#include "engine/base/pool.h"
#include "engine/cache/values.h"

void product_save(const Product *product, Writer *to)
{
    write_size(to, product->type);
    write_text(to, product->name);
    if (product->type == PRODUCT_TABLE) {
        table_save(&product->table, to);
        return;
    }
    write_size(to, product->content.size);
    write_array(to, product->content.data, product->content.size, 1);
}

static Product product_load(Reader *from)
{
    Product product = {.type = (ProductType)read_size(from)};
    product.name = read_text(from);
    if (product.type == PRODUCT_TABLE) {
        product.table = table_load(from);
    } else {
        product.content.size = read_count(from);
        product.content.data = read_in_place(from, product.content.size);
    }
    return product;
}

typedef struct {
    Store *store;
    Arena *arena;
    Members members;
    Products *loaded; /* for each member */
} Loading;

static bool load_member(void *context, size_t member, Arena *scratch, Error *err)
{
    const Loading *job = context;
    const Hash hash = job->members.items[member].products;
    Bytes bytes;
    if (hash_is_none(hash))
        return true;
    if (!store_get(job->store, job->arena, hash, &bytes, err))
        return false;
    for (Reader from = reader_borrowing(job->arena, object_body(scratch, bytes)); from.at < from.end;)
        PUSH(job->arena, &job->loaded[member], product_load(&from));
    return true;
}

static Table stack_named(const Loading *job, const char *name)
{
    Table *parts = NEW(job->arena, Table, job->members.count);
    for (size_t i = 0; i < job->members.count; i++) {
        const Product *part = products_find(&job->loaded[i], PRODUCT_TABLE, name);
        if (part)
            parts[i] = part->table;
    }
    return members_stack(job->arena, job->members, parts);
}

bool products_gather(Store *store, Arena *arena, Members members, Products *out, Error *err)
{
    Loading job = {store, arena, members, NEW(arena, Products, members.count)};
    *out = (Products){0};
    if (!parallel_for(members.count, load_member, &job, err))
        return false;
    for (size_t i = 0; i < members.count; i++)
        for (size_t j = 0; j < job.loaded[i].count; j++) {
            Product product = job.loaded[i].items[j];
            if (products_find(out, product.type, product.name))
                continue;
            if (product.type == PRODUCT_TABLE)
                product.table = stack_named(&job, product.name);
            PUSH(arena, out, product);
        }
    return true;
}
