#include "engine/cache/file_hash.h"

#include "engine/base/identity.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* FAT's clock ticks every two seconds, and is the coarsest in use. */
static const int64_t SETTLING_NS = 2000000000;
/* Below this, hashing is as quick as remembering. */
enum { REMEMBERED_FROM = 32 * 1024 };

typedef struct {
    FileStamp stamp;
    Hash hash;
} Memo;

static bool is_settled(FileStamp stamp)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t limit = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec - SETTLING_NS;
    return stamp.changed_ns < limit && stamp.modified_ns < limit;
}

static bool hash_through_memo(const Store *store, Arena *scratch, HashedFile *file, Error *err)
{
    char *absolute = realpath(file->path, NULL);
    if (!absolute)
        return fail_errno(err, "cannot open %s", file->path);
    const Hash name = hash_text(text_format(scratch, "%s %s", program_identity, absolute));
    free(absolute);

    Memo memo;
    Bytes stored;
    if (store_read(store, scratch, "files", name, &stored) && stored.size == sizeof memo) {
        memcpy(&memo, stored.data, sizeof memo);
        file->hash = memo.hash;
        if (file_stamp_equal(memo.stamp, file->stamp))
            return true;
    }
    if (!hash_file(file->path, &file->hash, err))
        return false;
    /* A cache that cannot be written is reported by the first task that needs to. */
    Error ignored;
    memo = (Memo){file->stamp, file->hash};
    if (file_is_unchanged(file))
        store_write(store, "files", name, (Bytes){&memo, sizeof memo}, &ignored);
    return true;
}

bool file_hash(const Store *store, const char *path, HashedFile *out, Error *err)
{
    *out = (HashedFile){.path = path};
    if (!file_stamp(path, &out->stamp, err))
        return false;
    out->settled = is_settled(out->stamp);
    if (!out->settled || out->stamp.size < REMEMBERED_FROM)
        return hash_file(path, &out->hash, err);
    Arena *scratch = arena_create();
    const bool ok = hash_through_memo(store, scratch, out, err);
    arena_destroy(scratch);
    return ok;
}

bool file_is_unchanged(const HashedFile *file)
{
    FileStamp stamp;
    Hash hash;
    Error ignored;
    return file_stamp(file->path, &stamp, &ignored) && file_stamp_equal(stamp, file->stamp) &&
           (file->settled || (hash_file(file->path, &hash, &ignored) && hash_equal(hash, file->hash)));
}
