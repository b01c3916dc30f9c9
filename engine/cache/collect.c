#include "engine/cache/collect.h"

#include "engine/base/file.h"
#include "engine/base/identity.h"
#include "engine/base/index.h"
#include "engine/cache/record.h"
#include "engine/cache/values.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { OBJECTS, TASKS, DOWNLOADS, WANTED, FILES, HISTORY, MACHINES, SHELF_COUNT } Shelf;
static const char *const shelf_names[] = {"objects", "tasks",   "downloads", "wanted",
                                          "files",   "history", "machines"};

typedef struct {
    const char *path;
    Shelf shelf;
    Hash name; /* none for a half-written file */
    uint64_t size;
    int64_t used_ns;
    Fate fate;
    bool followed; /* an object whose references have been kept with it */
} Item;

typedef VECTOR(Item *) Items;

typedef struct {
    Arena *arena, *scratch;
    Store store;
    int64_t horizon_ns;
    bool dry_run;
    Items objects, roots; /* the roots are all the rest */
    Index *object_positions;
    uint64_t kept_bytes;
} Collector;

/* Opening makes a network file system ask its server. INT64_MIN if there is no such file. */
static int64_t time_of(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        close(file);
    FileStamp stamp;
    Error absent;
    return file_stamp(path, &stamp, &absent) ? stamp.modified_ns : INT64_MIN;
}

static int64_t last_use(const Collector *job, const Item *item, int64_t modified_ns)
{
    const int64_t wanted_ns = item->shelf == DOWNLOADS
                                  ? time_of(store_path(job->scratch, &job->store, "wanted", item->name))
                                  : INT64_MIN;
    return wanted_ns > modified_ns ? wanted_ns : modified_ns;
}

static void add_item(Collector *job, Shelf shelf, const FTSENT *entry)
{
    const char *name = entry->fts_name, *prefix = entry->fts_parent->fts_name;
    const bool half_written = file_is_aside(name);
    if (!is_hex(prefix, 2, "") || !(half_written || is_hex(name, 2 * sizeof(Hash) - 2, "")))
        return;
    const struct timespec modified = entry->fts_statp->st_mtim;
    Item *item = NEW(job->arena, Item, 1);
    *item = (Item){.path = text_copy(job->arena, entry->fts_path),
                   .shelf = shelf,
                   .size = (uint64_t)entry->fts_statp->st_size,
                   .fate = half_written ? FATE_ABANDONED : FATE_UNUSED};
    if (!half_written)
        hash_parse(text_format(job->scratch, "%s%s", prefix, name), &item->name);
    item->used_ns = last_use(job, item, (int64_t)modified.tv_sec * 1000000000 + modified.tv_nsec);
    const bool is_object = shelf == OBJECTS && !half_written;
    if (is_object)
        index_add_bytes(job->object_positions, (Bytes){&item->name, sizeof(Hash)}, job->objects.count);
    PUSH(job->arena, is_object ? &job->objects : &job->roots, item);
    arena_clear(job->scratch);
}

/* A listing with gaps would make the objects of unseen records look unused, so any is a failure. */
static bool list_shelf(Collector *job, Shelf shelf, Error *err)
{
    char *folder = text_format(job->arena, "%s/%s", job->store.folder, shelf_names[shelf]);
    FTS *walk = fts_open((char *const[]){folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return fail_errno(err, "cannot list %s", folder);
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));) {
        if (entry->fts_errno != 0 && entry->fts_errno != ENOENT)
            ok = fail(err, "cannot list %s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_SL && entry->fts_level < 2 && shelf == TASKS)
            ok = fail(err, "%s is a link, which Varve did not make; link the whole cache instead",
                      entry->fts_path);
        else if (entry->fts_level == 2 && entry->fts_info == FTS_F)
            add_item(job, shelf, entry);
        else if (entry->fts_level == 2)
            fts_set(walk, entry, FTS_SKIP);
    }
    fts_close(walk);
    return ok;
}

/* Mapped, because only its end is read. The end of an object that is no value may pass for references, but
 * they name nothing. */
static Hashes references_of(const Collector *job, const Item *object)
{
    const int file = open(object->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (Hashes){0};
    struct stat status;
    const size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return (Hashes){0};
    const Hashes references = value_references(job->scratch, store_content((Bytes){bytes, size}));
    munmap(bytes, size);
    return references;
}

static void keep(Collector *job, Item *item, Items *newly_kept)
{
    if (item->fate == FATE_KEPT)
        return;
    item->fate = FATE_KEPT;
    job->kept_bytes += item->size;
    PUSH(job->scratch, newly_kept, item);
}

static void keep_object(Collector *job, Hash name, Items *newly_kept)
{
    const size_t found = index_find_bytes(job->object_positions, (Bytes){&name, sizeof name});
    if (found >= job->objects.count || job->objects.items[found]->followed)
        return;
    Item *object = job->objects.items[found];
    object->followed = true;
    keep(job, object, newly_kept);
    const Hashes references = references_of(job, object);
    for (size_t i = 0; i < references.count; i++)
        keep_object(job, references.items[i], newly_kept);
}

static bool read_record(const Collector *job, const Item *root, Record *record, Bytes *ingredients)
{
    return root->shelf == TASKS && !hash_is_none(root->name) &&
           record_read(&job->store, job->scratch, job->scratch, root->name, record, ingredients);
}

/* Keeps it with all that it leads to, and returns what had not been kept before. */
static Items keep_root(Collector *job, Item *root)
{
    arena_clear(job->scratch);
    Items newly_kept = {0};
    keep(job, root, &newly_kept);
    Record record;
    if (read_record(job, root, &record, NULL)) {
        keep_object(job, record.value, &newly_kept);
        keep_object(job, record.products, &newly_kept);
    }
    return newly_kept;
}

/* FATE_KEPT if it could still be used. */
static Fate worth_of(const Collector *job, const Item *root)
{
    arena_clear(job->scratch);
    Record record;
    Bytes ingredients;
    if (hash_is_none(root->name))
        return FATE_ABANDONED;
    if (root->shelf != TASKS)
        return FATE_KEPT;
    if (!read_record(job, root, &record, &ingredients))
        return FATE_UNUSED;
    return memmem(ingredients.data, ingredients.size, program_identity, strlen(program_identity))
               ? FATE_KEPT
               : FATE_OTHER_BUILD;
}

static int newest_first(const void *a, const void *b)
{
    const Item *first = *(Item *const *)a, *second = *(Item *const *)b;
    if (first->used_ns != second->used_ns)
        return first->used_ns > second->used_ns ? -1 : 1;
    return strcmp(first->path, second->path);
}

static void decide(Collector *job, uint64_t limit)
{
    for (size_t i = 0; i < job->objects.count; i++, arena_clear(job->scratch))
        if (job->objects.items[i]->used_ns >= job->horizon_ns)
            keep_object(job, job->objects.items[i]->name, &(Items){0});
    if (job->roots.count > 0)
        qsort(job->roots.items, job->roots.count, sizeof *job->roots.items, newest_first);
    /* What is past the limit is first kept like the rest, to learn which objects go with it. */
    Items over = {0};
    for (size_t i = 0; i < job->roots.count; i++) {
        Item *root = job->roots.items[i];
        const bool in_use = root->used_ns >= job->horizon_ns;
        const Fate worth = in_use ? FATE_KEPT : worth_of(job, root);
        if (worth != FATE_KEPT) {
            root->fate = worth;
            continue;
        }
        const Items newly_kept = keep_root(job, root);
        for (size_t j = 0; !in_use && job->kept_bytes > limit && j < newly_kept.count; j++)
            PUSH(job->arena, &over, newly_kept.items[j]);
    }
    for (size_t i = 0; i < over.count; i++) {
        over.items[i]->fate = FATE_OVER_LIMIT;
        over.items[i]->followed = false;
    }
}

/* See the header. Sets `spared` if a job has used the file since it was listed. */
static bool remove_unless_used(const Collector *job, const Item *item, bool *spared, Error *err)
{
    arena_clear(job->scratch);
    *spared = last_use(job, item, time_of(item->path)) >= job->horizon_ns;
    if (*spared)
        return true;
    const char *aside = file_aside(job->scratch, item->path);
    if (rename(item->path, aside) != 0)
        return errno == ENOENT || fail_errno(err, "cannot remove %s", item->path);
    *spared = last_use(job, item, time_of(aside)) >= job->horizon_ns;
    return (*spared ? rename(aside, item->path) : unlink(aside)) == 0 ||
           fail_errno(err, "cannot remove %s", item->path);
}

static bool sweep(Collector *job, Items items, Collection *out, Error *err)
{
    for (size_t i = 0; i < items.count; i++) {
        Item *item = items.items[i];
        bool spared = false;
        if (item->fate != FATE_KEPT && !job->dry_run && !remove_unless_used(job, item, &spared, err))
            return false;
        if (spared)
            keep_root(job, item);
        out->amounts[item->fate].files++;
        out->amounts[item->fate].bytes += item->size;
    }
    return true;
}

static bool collect_under(Collector *job, const Lease *lease, uint64_t limit, Collection *out, Error *err)
{
    LiveLeases live;
    if (!leases_survey(&job->store, lease, !job->dry_run, &live, err))
        return false;
    if (live.others[LEASE_COLLECT] > 0)
        return fail(err, "another 'varve gc' is at work in %s; try again when it has finished",
                    job->store.folder);
    job->horizon_ns = live.earliest_ns;
    *out = (Collection){.running = live.others[LEASE_RUN]};
    for (Shelf shelf = 0; shelf < SHELF_COUNT; shelf++)
        if (!list_shelf(job, shelf, err))
            return false;
    decide(job, limit);
    return sweep(job, job->roots, out, err) && sweep(job, job->objects, out, err);
}

bool cache_collect(Arena *arena, const char *folder, uint64_t limit, bool dry_run, Collection *out,
                   Error *err)
{
    Collector job = {.arena = arena,
                     .scratch = arena_create(),
                     .store = {.folder = folder, .only_looks = true},
                     .dry_run = dry_run,
                     .object_positions = index_create(arena, 0)};
    Lease *lease = lease_take(&job.store, LEASE_COLLECT, err);
    const bool ok = lease && collect_under(&job, lease, limit, out, err);
    lease_give_up(lease);
    arena_destroy(job.scratch);
    return ok;
}
