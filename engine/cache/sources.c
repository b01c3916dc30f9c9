#include "engine/cache/sources.h"

#include "engine/base/index.h"
#include "engine/cache/download.h"

#include <ctype.h>
#include <fts.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The tries at fetching one hash. */
typedef struct {
    pthread_mutex_t lock; /* held throughout a download, so that others wait for it */
    NameVector failed_urls, errors;
} Fetch;

struct Sources {
    Arena *arena;
    const Store *store;
    const char *folder;
    bool offline;
    pthread_mutex_t lock;
    bool listed;
    NameVector data_files; /* everything under VARVE_DATA, listed on first need */
    VECTOR(Fetch *) fetches;
    Index *fetch_positions; /* by hash */
    void (*watch)(void *context, DownloadNews news);
    void *watch_context;
};

Sources *sources_create(Arena *arena, const Store *store, const Recipe *recipe, bool offline)
{
    Sources *sources = NEW(arena, Sources, 1);
    *sources = (Sources){.arena = arena,
                         .store = store,
                         .folder = recipe->folder,
                         .offline = offline,
                         .fetch_positions = index_create(arena, 0),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    return sources;
}

void sources_watch(Sources *sources, void (*watch)(void *context, DownloadNews news), void *context)
{
    sources->watch = watch;
    sources->watch_context = context;
}

void sources_add_folder(Sources *sources, const char *folder)
{
    FTS *walk =
        fts_open((char *const[]){text_copy(sources->arena, folder), NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return;
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F)
            PUSH(sources->arena, &sources->data_files, text_copy(sources->arena, entry->fts_path));
    fts_close(walk);
}

static Names data_files(Sources *sources)
{
    pthread_mutex_lock(&sources->lock);
    const char *folders = getenv("VARVE_DATA");
    if (!sources->listed && folders) {
        char *rest = text_copy(sources->arena, folders);
        for (char *folder; (folder = strsep(&rest, ":"));)
            if (*folder)
                sources_add_folder(sources, folder);
    }
    sources->listed = true;
    pthread_mutex_unlock(&sources->lock);
    return NAMES_OF(sources->data_files);
}

/* Where `file` points; NULL if the source has only an address. */
static const char *named_path(const Sources *sources, Arena *arena, const SourceSetting *source)
{
    return source->file ? path_join(arena, sources->folder, recipe_path(arena, source->file)) : NULL;
}

Names source_sidecars(Arena *arena, const SourceSetting *source, const char *path)
{
    NameVector found = {0};
    const char *extension = path ? strrchr(path_name(path), '.') : NULL;
    for (const char *const *ending = source->sidecars; path && ending && *ending; ending++) {
        const bool follows = **ending == '+';
        const size_t kept = follows || !extension ? strlen(path) : (size_t)(extension - path);
        char *beside = text_format(arena, "%.*s%s", (int)kept, path, *ending + follows);
        if (!file_exists(beside))
            for (char *at = beside + kept; *at; at++)
                *at = (char)toupper((unsigned char)*at);
        if (file_exists(beside))
            PUSH(arena, &found, beside);
    }
    return NAMES_OF(found);
}

static Hash declared_hash(const SourceSetting *source)
{
    Hash hash = {{0}};
    if (source->sha256 && source->sha256->text)
        hash_parse(source->sha256->text, &hash);
    return hash;
}

static const char *download_path(const Sources *sources, Arena *arena, const SourceSetting *source)
{
    return store_path(arena, sources->store, "downloads", declared_hash(source));
}

/* A damaged download counts as absent, so that it is fetched again. */
static bool find_download(const Sources *sources, Arena *arena, const SourceSetting *source, HashedFile *out)
{
    if (!source->sha256)
        return false;
    store_want_download(sources->store, declared_hash(source));
    Error ignored;
    return file_hash(sources->store, download_path(sources, arena, source), out, &ignored) &&
           hash_equal(out->hash, declared_hash(source));
}

static bool is_at_named_path(const Sources *sources, Arena *arena, const SourceSetting *source)
{
    return source->file && file_exists(named_path(sources, arena, source));
}

/* The user's files that may be the source, from the first place that has any. */
static Names local_copies(Sources *sources, Arena *arena, const SourceSetting *source)
{
    NameVector found = {0};
    if (is_at_named_path(sources, arena, source))
        PUSH(arena, &found, named_path(sources, arena, source));
    if (found.count > 0 || !source->sha256)
        return NAMES_OF(found);

    const char *name = path_name(source_title(arena, source));
    const char *published = source->url ? address_name(arena, source->url->text) : name;
    const Names all = data_files(sources);
    for (size_t i = 0; i < all.count; i++)
        if (text_equal(path_name(all.items[i]), name) || text_equal(path_name(all.items[i]), published))
            PUSH(arena, &found, all.items[i]);
    return NAMES_OF(found);
}

static bool can_be_fetched(const Sources *sources, Arena *arena, const SourceSetting *source, Error *err)
{
    if (!source->url)
        return fail(err, "there is no file %s (%s)%s", named_path(sources, arena, source),
                    strchr(source->file->text, '*')
                        ? "a recipe takes no wildcards, so name each file"
                        : "a path starts from the folder of the recipe that gives it",
                    source->sha256 ? ", nor one of that name under VARVE_DATA" : "");
    return !sources->offline ||
           fail(err, "%s is missing and Varve is offline; fetch %s into a folder named in VARVE_DATA",
                source_title(arena, source), source->url->text);
}

static bool is_here(Sources *sources, Arena *arena, const SourceSetting *source)
{
    return (source->sha256 && file_exists(download_path(sources, arena, source))) ||
           local_copies(sources, arena, source).count > 0;
}

static bool is_sound(const SourceSetting *source)
{
    return (source->file || source->url) && (!source->file || source->file->text) &&
           (!source->url || (source->url->text && source->sha256));
}

void sources_check(Sources *sources, const Plan *plan, const bool *wanted, Problems *problems)
{
    Arena *scratch = arena_create();
    for (size_t i = 0; i < plan->stages.count; i++)
        for (size_t j = 0; wanted[i] && j < plan->stages.items[i]->setup_count; j++) {
            const Setup *setup = plan->stages.items[i]->setups[j];
            for (size_t k = 0; setup && k < setup->source_count; k++, arena_clear(scratch)) {
                const SourceSetting *source = &setup->sources[k];
                Error err;
                if (is_sound(source) && !is_here(sources, scratch, source) &&
                    !can_be_fetched(sources, scratch, source, &err))
                    problem(problems, source->file ? source->file : source->url, "%s", err.message);
            }
        }
    arena_destroy(scratch);
}

typedef struct {
    const Sources *sources;
    DownloadNews news;
} Download;

static void pass_on(void *context, uint64_t done, uint64_t total)
{
    Download *current = context;
    current->news.done = done;
    current->news.total = total;
    if (current->sources->watch)
        current->sources->watch(current->sources->watch_context, current->news);
    current->news.starts = false;
}

static bool download_watched(const Sources *sources, Arena *arena, const SourceSetting *source, Error *err)
{
    Download current = {sources, {.url = source->url->text, .starts = true}};
    pass_on(&current, 0, 0);
    const bool ok = download(source->url->text, declared_hash(source), download_path(sources, arena, source),
                             pass_on, &current, err);
    current.news.ends = true;
    pass_on(&current, current.news.done, current.news.total);
    return ok;
}

static Fetch *fetch_of(Sources *sources, Hash hash)
{
    pthread_mutex_lock(&sources->lock);
    const size_t position = index_add(sources->fetch_positions,
                                      text_copy(sources->arena, hash_hex(hash).text), sources->fetches.count);
    if (position == sources->fetches.count)
        PUSH(sources->arena, &sources->fetches,
             COPY(sources->arena, Fetch, &(Fetch){.lock = PTHREAD_MUTEX_INITIALIZER}, 1));
    Fetch *fetch = sources->fetches.items[position];
    pthread_mutex_unlock(&sources->lock);
    return fetch;
}

/* With the fetch's lock held. */
static bool fetch_once(Sources *sources, Fetch *fetch, Arena *arena, const SourceSetting *source,
                       HashedFile *out, Error *err)
{
    if (find_download(sources, arena, source, out))
        return true;
    const size_t failure = names_find(NAMES_OF(fetch->failed_urls), source->url->text);
    if (failure != NOT_FOUND)
        return fail(err, "%s", fetch->errors.items[failure]);
    if (download_watched(sources, arena, source, err))
        return find_download(sources, arena, source, out) ||
               fail(err, "%s changed as soon as it was written; check the disk",
                    download_path(sources, arena, source));
    PUSH(sources->arena, &fetch->failed_urls, source->url->text);
    PUSH(sources->arena, &fetch->errors, text_copy(sources->arena, err->message));
    return false;
}

bool sources_find(Sources *sources, Arena *arena, const SourceSetting *source, bool needed, HashedFile *out,
                  Error *err)
{
    if (!is_at_named_path(sources, arena, source) && find_download(sources, arena, source, out))
        return true;
    const Hash declared = declared_hash(source);
    const Names copies = local_copies(sources, arena, source);
    for (size_t i = 0; i < copies.count; i++) {
        if (!file_hash(sources->store, copies.items[i], out, err))
            return false;
        if (!source->sha256 || hash_equal(out->hash, declared))
            return true;
    }
    if (copies.count > 0)
        return fail(err,
                    "%s has the SHA-256 %s, but the recipe asks for %s; get the right file, or change "
                    "'sha256' if this one is meant",
                    out->path, hash_hex(out->hash).text, hash_hex(declared).text);
    if (!needed && source->sha256) {
        *out = (HashedFile){.hash = declared};
        return true;
    }
    if (!can_be_fetched(sources, arena, source, err))
        return false;
    Fetch *fetch = fetch_of(sources, declared);
    pthread_mutex_lock(&fetch->lock);
    const bool ok = fetch_once(sources, fetch, arena, source, out, err);
    pthread_mutex_unlock(&fetch->lock);
    return ok;
}
