#include "engine/cache/values.h"

#include "engine/base/index.h"

#include <pthread.h>
#include <string.h>

typedef struct {
    Hash hash;
    size_t holds;
    pthread_mutex_t loading;
    Arena *arena;
    const ValueKind *kind;
    const void *value;
} Shared;

struct Values {
    Arena *arena;
    Store *store;
    pthread_mutex_t lock;
    Index *index;
    VECTOR(Shared *) shared;
};

/* An object ends with the hashes that it refers to and their count, which can thus be found without knowing
 * what it holds. */
bool object_store(Store *store, Writer *content, Hash *hash, Error *err)
{
    const uint64_t references = content->references.size / sizeof(Hash);
    write_array(content, content->references.data, content->references.size, 1);
    WRITE_ARRAY(content, &references, 1);
    return store_put(store, buffer_bytes(&content->bytes), hash, err);
}

Bytes object_body(Arena *scratch, Bytes object)
{
    const size_t ending = value_references(scratch, object).count * sizeof(Hash) + sizeof(uint64_t);
    return (Bytes){object.data, object.size > ending ? object.size - ending : 0};
}

bool value_store(Store *store, const ValueKind *kind, const void *value, Hash *hash, Error *err)
{
    Writer to = {0};
    write_text(&to, kind->name);
    kind->save(value, &to);
    const bool ok = object_store(store, &to, hash, err);
    writer_free(&to);
    return ok;
}

Hashes value_references(Arena *arena, Bytes object)
{
    uint64_t count = 0;
    if (object.size < sizeof count)
        return (Hashes){0};
    const size_t end = object.size - sizeof count;
    memcpy(&count, (const char *)object.data + end, sizeof count);
    if (count > end / sizeof(Hash))
        return (Hashes){0};
    return (Hashes){COPY(arena, Hash, (const char *)object.data + end - count * sizeof(Hash), count), count};
}

Values *values_create(Arena *arena, Store *store)
{
    Values *values = NEW(arena, Values, 1);
    *values = (Values){
        .arena = arena, .store = store, .lock = PTHREAD_MUTEX_INITIALIZER, .index = index_create(arena, 0)};
    return values;
}

/* With the lock held. */
static Shared *find(Values *values, Hash hash)
{
    const size_t found = index_find_bytes(values->index, (Bytes){&hash, sizeof hash});
    if (found < values->shared.count)
        return values->shared.items[found];
    Shared *shared = NEW(values->arena, Shared, 1);
    *shared = (Shared){.hash = hash, .loading = PTHREAD_MUTEX_INITIALIZER};
    index_add_bytes(values->index, (Bytes){&shared->hash, sizeof hash}, values->shared.count);
    PUSH(values->arena, &values->shared, shared);
    return shared;
}

static Shared *hold(Values *values, Hash hash, size_t holds)
{
    pthread_mutex_lock(&values->lock);
    Shared *shared = find(values, hash);
    shared->holds += holds;
    pthread_mutex_unlock(&values->lock);
    return shared;
}

void values_hold(Values *values, Hash hash, size_t holds)
{
    hold(values, hash, holds);
}

void values_release(Values *values, Hash hash)
{
    Arena *dropped = NULL;
    pthread_mutex_lock(&values->lock);
    Shared *shared = find(values, hash);
    if (--shared->holds == 0) {
        dropped = shared->arena;
        shared->arena = NULL;
        shared->value = NULL;
    }
    pthread_mutex_unlock(&values->lock);
    arena_destroy(dropped);
}

static bool load(Store *store, const ValueKind *kind, Shared *shared, Error *err)
{
    if (!shared->arena)
        shared->arena = arena_create();
    Bytes bytes;
    if (!store_get(store, shared->arena, shared->hash, &bytes, err))
        return false;
    Reader from = reader_borrowing(shared->arena, bytes);
    from.store = store;
    const void *value = text_equal(read_text(&from), kind->name) ? kind->load(&from) : NULL;
    shared->kind = kind;
    shared->value = from.broken ? NULL : value;
    return shared->value || fail(err, "a fault in Varve: a stored %s cannot be read back", kind->name);
}

const void *values_open(Values *values, const ValueKind *kind, Hash hash, Error *err)
{
    Shared *shared = hold(values, hash, 1);
    pthread_mutex_lock(&shared->loading);
    bool ok = shared->value || load(values->store, kind, shared, err);
    ok = ok && (shared->kind == kind ||
                fail(err, "a fault in Varve: a %s was opened as a %s", shared->kind->name, kind->name));
    const void *value = ok ? shared->value : NULL;
    pthread_mutex_unlock(&shared->loading);
    return value;
}
