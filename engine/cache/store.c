#include "engine/cache/store.h"

#include "engine/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h> /* the same hash, with the widest vectors that the processor has */
#endif

const char *store_path(Arena *arena, const Store *store, const char *shelf, Hash name)
{
    /* 256 folders, since file systems slow down with a million files in one. */
    const HashText hex = hash_hex(name);
    return text_format(arena, "%s/%s/%.2s/%s", store->folder, shelf, hex.text, hex.text + 2);
}

/* Without a time of our own, a network file system takes its server's, so that all machines agree. */
static bool mark_used(const char *path)
{
    return utimensat(AT_FDCWD, path, NULL, 0) == 0;
}

/* Every file ends with this. It is some twenty times as quick to check as a SHA-256. The name is sealed in
 * too, so that a file cannot pass for another. */
static uint64_t seal(Hash name, Bytes content)
{
    return XXH3_64bits(content.data, content.size) ^ XXH3_64bits(&name, sizeof name);
}

Bytes store_content(Bytes file)
{
    return (Bytes){file.data, file.size < sizeof(uint64_t) ? 0 : file.size - sizeof(uint64_t)};
}

static bool is_sealed(Hash name, Bytes file)
{
    const Bytes content = store_content(file);
    const uint64_t expected = seal(name, content);
    return file.size >= sizeof expected &&
           memcmp((const char *)file.data + content.size, &expected, sizeof expected) == 0;
}

static bool write_sealed(const char *path, Hash name, Bytes content, Error *err)
{
    const uint64_t checksum = seal(name, content);
    return file_write_both(path, content, (Bytes){&checksum, sizeof checksum}, err) ||
           fail_within(err, CANNOT_STORE);
}

bool store_put(Store *store, Bytes content, Hash *hash, Error *err)
{
    *hash = hash_bytes(content);
    Arena *arena = arena_create();
    const char *path = store_path(arena, store, "objects", *hash);
    Bytes found;
    const bool ok = (mark_used(path) && file_view(arena, path, &found, err) && is_sealed(*hash, found)) ||
                    write_sealed(path, *hash, content, err);
    arena_destroy(arena);
    return ok;
}

bool store_get(Store *store, Arena *arena, Hash hash, Bytes *out, Error *err)
{
    const char *path = store_path(arena, store, "objects", hash);
    Bytes file;
    if (file_view(arena, path, &file, err)) {
        *out = store_content(file);
        if (is_sealed(hash, file))
            return true;
        error_set(err, "%s has been altered", path);
        unlink(path); /* but not one that seems missing, which a network file system may be slow to show */
    }
    atomic_store(&store->damaged, true);
    return fail_within(err, "the cache is damaged");
}

bool store_write(const Store *store, const char *shelf, Hash name, Bytes content, Error *err)
{
    Arena *arena = arena_create();
    const bool ok = write_sealed(store_path(arena, store, shelf, name), name, content, err);
    arena_destroy(arena);
    return ok;
}

bool store_read(const Store *store, Arena *arena, const char *shelf, Hash name, Bytes *out)
{
    const char *path = store_path(arena, store, shelf, name);
    const bool marked = store->only_looks || mark_used(path);
    Error ignored;
    Bytes file;
    if ((!marked && errno == ENOENT) || !file_read(arena, path, SIZE_MAX, &file, &ignored))
        return false;
    if (!marked) /* another user's file cannot be touched, but it can be replaced */
        file_write(path, file, &ignored);
    *out = store_content(file);
    return is_sealed(name, file);
}

void store_want_download(const Store *store, Hash name)
{
    Arena *arena = arena_create();
    const char *path = store_path(arena, store, "wanted", name);
    Error ignored;
    if (!mark_used(path) && file_exists(store_path(arena, store, "downloads", name)))
        file_write(path, (Bytes){"", 0}, &ignored);
    arena_destroy(arena);
}
