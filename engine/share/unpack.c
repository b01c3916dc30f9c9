/* Opening an archive, which may come from anyone. */
#include "engine/share/pack.h"

#include "engine/base/index.h"
#include "engine/plan/paths.h"
#include "engine/recipe/extends.h"

#include <jansson.h>
#include <string.h>

static const char *text_in(Arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text_copy(arena, text ? text : "");
}

static bool check_files(Arena *arena, const char *folder, json_t *listed, Names names, Unpacked *out,
                        Error *err)
{
    NameVector results = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *packed = text_in(arena, listed, name);
        Hash hash;
        if (text_equal(name, PACK_INDEX) || (!*packed && tar_is_from_macos(name)))
            continue;
        if (!hash_file(path_join(arena, folder, name), &hash, err))
            return false;
        if (!text_equal(packed, hash_hex(hash).text))
            PUSH(arena, &out->altered,
                 text_format(arena, "%s has been %s since it was packed", name,
                             *packed ? "changed" : "added"));
        if (text_starts_with(name, PACK_RESULTS "/"))
            PUSH(arena, &results, name + strlen(PACK_RESULTS "/"));
    }
    out->results = NAMES_OF(results);
    const Index *present = index_of_names(arena, names);
    for (void *at = json_object_iter(listed); at; at = json_object_iter_next(listed, at))
        if (index_find(present, json_object_iter_key(at)) == NOT_FOUND)
            PUSH(arena, &out->altered,
                 text_format(arena, "%s has been removed since it was packed", json_object_iter_key(at)));
    return true;
}

/* Other faults in the recipe are left to its loading, which says them better. */
static bool stands_alone(Arena *arena, const char *path, Error *err)
{
    Bytes yaml;
    if (!recipe_file_read(arena, NULL, path, &yaml, err))
        return false;
    const Node *root = node_parse(arena, yaml, &(Origin){path, "."}, &(Problems){.arena = arena});
    return !node_entry(root, "extends") ||
           fail(err, "its recipe has 'extends', and a packed recipe must stand alone");
}

static bool read_index(Arena *arena, const char *folder, json_t *index, Names names, Unpacked *out,
                       Error *err)
{
    const char *recipe = text_in(arena, index, "recipe");
    if (json_integer_value(json_object_get(index, "format")) != PACK_FORMAT ||
        !text_starts_with(recipe, PACK_RECIPE "/") || names_find(names, recipe) == NOT_FOUND)
        return fail(err, "it has no " PACK_INDEX
                         " that names a recipe within it, so 'varve pack' did not write it");
    *out = (Unpacked){.recipe = path_join(arena, folder, recipe),
                      .version = text_in(arena, index, "version"),
                      .program = text_in(arena, index, "program")};
    return stands_alone(arena, out->recipe, err) &&
           check_files(arena, folder, json_object_get(index, "files"), names, out, err);
}

bool pack_open(Arena *arena, const char *path, const char *folder, Unpacked *out, Error *err)
{
    enum { LARGEST_INDEX = 256 << 20 };
    if (!file_stamp(path, &(FileStamp){0}, err))
        return false;
    NameVector names = {0};
    bool ok = tar_unpack(arena, path, folder, &names, err);
    Bytes text;
    Error absent;
    json_t *index = file_read(arena, path_join(arena, folder, PACK_INDEX), LARGEST_INDEX, &text, &absent)
                        ? json_loadb(text.data, text.size, 0, NULL)
                        : NULL;
    /* The index comes first, so this is said even of a later format that could not be unpacked. */
    const json_int_t format = json_integer_value(json_object_get(index, "format"));
    if (format > PACK_FORMAT)
        ok = fail(err,
                  "it is of format %lld, from Varve %s, and this Varve reads format %d; a later format needs "
                  "a later Varve",
                  format, text_in(arena, index, "version"), PACK_FORMAT);
    ok = ok && read_index(arena, folder, index, NAMES_OF(names), out, err);
    json_decref(index);
    return ok || fail_within(err, "%s", path);
}

/* An archive holds no links, so a path that does not lead out by its spelling does not at all; nor do those
 * of side-cars, which differ only in their endings. An address is http or https, as in any recipe. */
bool pack_confine(Arena *arena, const Plan *plan, Error *err)
{
    const SourceList sources = plan_sources(arena, plan);
    for (size_t i = 0; i < sources.count; i++) {
        const Node *file = sources.items[i]->file;
        if (file && !path_stays_inside(file->text))
            return fail(err, "its recipe reads %s, which is outside the archive", file->text);
        /* Or it would be looked for under VARVE_DATA. */
        if (file && !sources.items[i]->url &&
            !file_exists(path_join(arena, plan->recipe->folder, file->text)))
            return fail(err, "its recipe reads %s, which is not in the archive", file->text);
    }
    return true;
}
