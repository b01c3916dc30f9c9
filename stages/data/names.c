#include "stages/data/names.h"

#include "engine/base/index.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

const char *name_key(Arena *arena, const char *name)
{
    utf8proc_uint8_t *folded = utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)name);
    Buffer key = {0};
    bool gap = false;
    for (const unsigned char *at = folded ? folded : (const unsigned char *)name; *at; at++) {
        /* R writes a dot for each space and mark, and keeps underscores. */
        if (*at < 0x80 && !isalnum(*at) && *at != '_') {
            gap = key.size > 0;
            continue;
        }
        if (gap)
            buffer_char(&key, '.');
        buffer_char(&key, (char)*at);
        gap = false;
    }
    free(folded);
    return key.size > 0 ? buffer_finish(&key, arena) : name;
}

bool names_are_opposed(const char *a, const char *b)
{
    const char *ours = strpbrk(a, "<>"), *theirs = strpbrk(b, "<>");
    return ours && theirs && *ours != *theirs;
}

void names_note_pairs(Arena *arena, Names pairs, Notes *notes)
{
    if (pairs.count > 0)
        note(notes, "Matched %zu name%s despite case, spaces or punctuation: %s.", pairs.count,
             plural(pairs.count), names_join(arena, pairs, 200));
}

typedef struct {
    size_t first, second; /* positions of the unmatched names that have one key */
    size_t claimed_by;
} Candidates;

static bool match_loosely(Arena *arena, Names wanted, Names among, const bool *taken, size_t *found,
                          Notes *notes, Error *err)
{
    Index *keys = index_create(arena, among.count);
    Candidates *candidates = NEW(arena, Candidates, among.count);
    for (size_t i = 0; i < among.count; i++) {
        candidates[i] = (Candidates){i, NOT_FOUND, NOT_FOUND};
        const size_t first = taken[i] ? i : index_add(keys, name_key(arena, among.items[i]), i);
        if (first != i)
            candidates[first].second = i;
    }
    NameVector pairs = {0};
    for (size_t i = 0; i < wanted.count; i++) {
        const size_t slot =
            found[i] == NOT_FOUND ? index_find(keys, name_key(arena, wanted.items[i])) : NOT_FOUND;
        if (slot == NOT_FOUND)
            continue;
        Candidates *match = &candidates[slot];
        if (match->second != NOT_FOUND)
            return fail(err, "'%s' could be '%s' or '%s'; spell it as one of them, or merge those two",
                        wanted.items[i], among.items[match->first], among.items[match->second]);
        if (names_are_opposed(wanted.items[i], among.items[match->first]))
            continue;
        if (match->claimed_by != NOT_FOUND)
            return fail(err, "'%s' could be '%s' or '%s'; spell it as one of them, or merge those two",
                        among.items[match->first], wanted.items[match->claimed_by], wanted.items[i]);
        match->claimed_by = i;
        found[i] = match->first;
        PUSH(arena, &pairs, text_format(arena, "'%s' as '%s'", wanted.items[i], among.items[match->first]));
    }
    names_note_pairs(arena, NAMES_OF(pairs), notes);
    return true;
}

bool names_match(Arena *arena, Names wanted, Names among, Notes *notes, const size_t **positions, Error *err)
{
    const Index *exact = index_of_names(arena, among);
    size_t *found = NEW(arena, size_t, wanted.count), matched = 0;
    bool *taken = NEW(arena, bool, among.count);
    for (size_t i = 0; i < wanted.count; i++) {
        found[i] = index_find(exact, wanted.items[i]);
        if (found[i] != NOT_FOUND) {
            taken[found[i]] = true;
            matched++;
        }
    }
    *positions = found;
    return matched == wanted.count || match_loosely(arena, wanted, among, taken, found, notes, err);
}

bool name_lookup(Arena *arena, Names among, const char *name, const char *what, size_t *position, Error *err)
{
    *position = names_find(among, name);
    if (*position != NOT_FOUND)
        return true;
    const size_t *found;
    if (!names_match(arena, (Names){&name, 1}, among, NULL, &found, err))
        return false;
    *position = found[0];
    return found[0] != NOT_FOUND ||
           fail(err, "there is no %s '%s'; %s", what, name, names_hint(arena, among, name));
}
