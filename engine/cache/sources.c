#include "engine/cache/sources.h"

#include <fts.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct Sources {
    Arena *arena;
    const Store *store;
    const char *folder;
    bool offline;
    pthread_mutex_t lock;
    bool listed;
    NameVector data_files; /* everything under VARVE_DATA, listed on first need */
};

Sources *sources_create(Arena *arena, const Store *store, const Recipe *recipe, bool offline)
{
    Sources *sources = NEW(arena, Sources, 1);
    *sources = (Sources){.arena = arena,
                         .store = store,
                         .folder = recipe->folder,
                         .offline = offline,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    return sources;
}

static void list_folder(Sources *sources, char *folder)
{
    FTS *walk = fts_open((char *const[]){folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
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
                list_folder(sources, folder);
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

static Hash declared_hash(const SourceSetting *source)
{
    Hash hash = {{0}};
    if (source->sha256 && source->sha256->text)
        hash_parse(source->sha256->text, &hash);
    return hash;
}

/* The files here that may be the source, from the first place that has any. */
static Names local_copies(Sources *sources, Arena *arena, const SourceSetting *source)
{
    NameVector found = {0};
    const char *path = named_path(sources, arena, source);
    if (source->sha256 && !(path && file_exists(path)))
        path = store_path(arena, sources->store, "downloads", declared_hash(source));
    if (path && file_exists(path))
        PUSH(arena, &found, path);
    if (found.count > 0 || !source->sha256)
        return NAMES_OF(found);

    const char *name = path_name(source_title(arena, source));
    const char *published = source->url ? source_title(arena, &(SourceSetting){.url = source->url}) : name;
    const Names all = data_files(sources);
    for (size_t i = 0; i < all.count; i++)
        if (text_equal(path_name(all.items[i]), name) || text_equal(path_name(all.items[i]), published))
            PUSH(arena, &found, all.items[i]);
    return NAMES_OF(found);
}

static bool can_be_fetched(const Sources *sources, Arena *arena, const SourceSetting *source, Error *err)
{
    if (!source->url)
        return fail(err, "there is no file %s (a path starts from the folder of the recipe that gives it)%s",
                    named_path(sources, arena, source),
                    source->sha256 ? ", nor one of that name under VARVE_DATA" : "");
    return !sources->offline ||
           fail(err, "%s is missing and Varve is offline; fetch %s into a folder named in VARVE_DATA",
                source_title(arena, source), source->url->text);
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
                if (is_sound(source) && local_copies(sources, scratch, source).count == 0 &&
                    !can_be_fetched(sources, scratch, source, &err))
                    problem(problems, source->file ? source->file : source->url, "%s", err.message);
            }
        }
    arena_destroy(scratch);
}

bool sources_find(Sources *sources, Arena *arena, const SourceSetting *source, bool needed, HashedFile *out,
                  Error *err)
{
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
    /* The download belongs here. */
    return fail(err, "%s is missing; fetch %s into a folder named in VARVE_DATA", source_title(arena, source),
                source->url->text);
}
