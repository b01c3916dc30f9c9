#include "engine/base/index.h"

#include <string.h>

typedef struct {
    Bytes key; /* data is NULL in a free slot */
    size_t hash, position;
} Slot;

struct Index {
    Arena *arena;
    Slot *slots;
    size_t capacity; /* a power of two, at least twice the count */
    size_t count;
};

static size_t hash_key(Bytes key)
{
    const unsigned char *bytes = key.data;
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (size_t i = 0; i < key.size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    return hash ^ (hash >> 32);
}

static Slot *find_slot(const Index *index, Bytes key, size_t hash)
{
    for (size_t at = hash;; at++) {
        Slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->key.data || (slot->hash == hash && slot->key.size == key.size &&
                                memcmp(slot->key.data, key.data, key.size) == 0))
            return slot;
    }
}

Index *index_create(Arena *arena, size_t expected)
{
    Index *index = NEW(arena, Index, 1);
    index->arena = arena;
    for (index->capacity = 8; index->capacity < 2 * expected;)
        index->capacity *= 2;
    index->slots = NEW(arena, Slot, index->capacity);
    return index;
}

Index *index_of_names(Arena *arena, Names names)
{
    Index *index = index_create(arena, names.count);
    for (size_t i = 0; i < names.count; i++)
        index_add(index, names.items[i], i);
    return index;
}

static void grow(Index *index)
{
    const Index old = *index;
    index->capacity *= 2;
    index->slots = NEW(index->arena, Slot, index->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key.data)
            *find_slot(index, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

size_t index_add_bytes(Index *index, Bytes key, size_t position)
{
    if (2 * index->count >= index->capacity)
        grow(index);
    const size_t hash = hash_key(key);
    Slot *slot = find_slot(index, key, hash);
    if (!slot->key.data) {
        *slot = (Slot){key, hash, position};
        index->count++;
    }
    return slot->position;
}

size_t index_add(Index *index, const char *name, size_t position)
{
    return index_add_bytes(index, (Bytes){name, strlen(name)}, position);
}

size_t index_find_bytes(const Index *index, Bytes key)
{
    const Slot *slot = find_slot(index, key, hash_key(key));
    return slot->key.data ? slot->position : NOT_FOUND;
}

size_t index_find(const Index *index, const char *name)
{
    return index_find_bytes(index, (Bytes){name, strlen(name)});
}
