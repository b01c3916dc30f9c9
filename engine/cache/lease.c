#include "engine/cache/lease.h"

#include "engine/base/file.h"
#include "engine/cache/machine.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RENEWAL_SECONDS = 30 };
static const int64_t LAPSE_NS = INT64_C(600000000000);
static const char marker[] = "varve-cache";
static const char *const prefixes[] = {[LEASE_RUN] = "run-", [LEASE_COLLECT] = "gc-"};

/* A lease is the file running/PREFIX-RANDOM. Its modification time is that of its last renewal, and it holds
 * "START MACHINE", written once it is locked. */
struct Lease {
    Arena *arena;
    const char *path;
    int file;
    int64_t start_ns;
    pthread_t renewer;
    sem_t ended;
};

static void *renew(void *context)
{
    Lease *lease = context;
    for (struct timespec due;; futimens(lease->file, NULL)) {
        clock_gettime(CLOCK_REALTIME, &due);
        due.tv_sec += RENEWAL_SECONDS;
        if (sem_timedwait(&lease->ended, &due) == 0)
            return NULL;
    }
}

bool cache_exists(Arena *arena, const char *folder)
{
    return file_exists(path_join(arena, folder, marker));
}

static bool mark_as_cache(Arena *arena, const char *folder, Error *err)
{
    static const char text[] = "This is a cache of Varve's. 'varve gc' makes it smaller.\n";
    return cache_exists(arena, folder) ||
           file_write(path_join(arena, folder, marker), (Bytes){text, strlen(text)}, err);
}

static bool begin(Lease *lease, Error *err)
{
    FileStamp stamp;
    if (!file_stamp(lease->path, &stamp, err))
        return false;
    lease->start_ns = stamp.modified_ns;
    const bool locked = fcntl(lease->file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
    const char *machine = locked ? machine_boot(lease->arena) : NULL;
    if (dprintf(lease->file, "%" PRId64 " %s", lease->start_ns, machine ? machine : "unknown\n") < 0)
        return fail_errno(err, "cannot write %s", lease->path);
    close(dup(lease->file)); /* a network file system sends the text on at any closing; the lock stays */
    sem_init(&lease->ended, 0, 0);
    if (pthread_create(&lease->renewer, NULL, renew, lease) != 0)
        fatal("cannot start a thread, for want of memory or past a limit");
    return true;
}

static void discard(Lease *lease)
{
    if (lease->file >= 0) {
        close(lease->file);
        unlink(lease->path);
    }
    arena_destroy(lease->arena);
}

Lease *lease_take(const Store *store, LeasePurpose purpose, Error *err)
{
    Arena *arena = arena_create();
    Lease *lease = NEW(arena, Lease, 1);
    *lease = (Lease){.arena = arena,
                     .file = -1,
                     .path = text_format(arena, "%s/running/%s%08x%08x", store->folder, prefixes[purpose],
                                         arc4random(), arc4random())};
    if (file_make_folders(lease->path, err)) {
        lease->file = open(lease->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (lease->file < 0)
            error_set_errno(err, "cannot write %s", lease->path);
        else if (mark_as_cache(arena, store->folder, err) && begin(lease, err))
            return lease;
    }
    discard(lease);
    return NULL;
}

void lease_give_up(Lease *lease)
{
    if (!lease)
        return;
    sem_post(&lease->ended);
    pthread_join(lease->renewer, NULL);
    sem_destroy(&lease->ended);
    discard(lease);
}

/* Leaves `start_ns` alone unless the lease is live. */
static bool inspect(Arena *arena, const char *path, int64_t now_ns, int64_t *start_ns, Error *err)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno == ENOENT || fail_errno(err, "cannot tell whether a job is running: %s", path);
    /* The time first: a lease that is still empty afterwards had not been renewed, so that is its start. */
    FileStamp stamp = {0};
    Error gone;
    file_stamp(path, &stamp, &gone);
    char text[128] = "", *machine;
    const bool written = read(file, text, sizeof text - 1) > 0;
    struct flock lock = {.l_type = F_WRLCK};
    const bool asked = fcntl(file, F_OFD_GETLK, &lock) == 0;
    close(file);
    const int64_t start = strtoll(text, &machine, 10);
    const bool local = asked && written && *machine && text_equal(machine + 1, machine_boot(arena));
    if ((asked && lock.l_type != F_UNLCK) || (!local && stamp.modified_ns > now_ns - LAPSE_NS))
        *start_ns = written ? start : stamp.modified_ns;
    return true;
}

bool leases_survey(const Store *store, const Lease *own, bool remove_ended, LiveLeases *out, Error *err)
{
    Arena *arena = own->arena;
    const char *folder = path_join(arena, store->folder, "running");
    DIR *listing = opendir(folder);
    if (!listing)
        return fail_errno(err, "cannot list %s", folder);
    *out = (LiveLeases){.earliest_ns = own->start_ns};
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));)
        for (size_t purpose = 0; purpose < COUNT_OF(prefixes); purpose++) {
            const char *name = entry->d_name, *path = path_join(arena, folder, name);
            if (!text_starts_with(name, prefixes[purpose]) ||
                !is_hex(name + strlen(prefixes[purpose]), 16, "") || text_equal(name, path_name(own->path)))
                continue;
            int64_t start = INT64_MAX;
            ok = inspect(arena, path, own->start_ns, &start, err);
            if (ok && start == INT64_MAX && remove_ended)
                unlink(path);
            out->ended += start == INT64_MAX && file_exists(path);
            out->others[purpose] += start != INT64_MAX;
            out->earliest_ns = start < out->earliest_ns ? start : out->earliest_ns;
        }
    closedir(listing);
    return ok;
}
