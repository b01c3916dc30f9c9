#include "stages/data/read/variables.h"

#include "engine/base/index.h"
#include "stages/data/read/vocabulary.h"

#include <string.h>

/* Texts in the order first met. */
typedef struct {
    Arena *arena;
    Index *index;
    NameVector list;
} Set;

static Set set_new(Arena *arena)
{
    return (Set){.arena = arena, .index = index_create(arena, 16)};
}

static void set_add(Set *set, const char *text)
{
    if (index_add(set->index, text, set->list.count) == set->list.count)
        PUSH(set->arena, &set->list, text);
}

static bool is_among(Names names, const char *name)
{
    for (size_t i = 0; i < names.count; i++)
        if (strcasecmp(names.items[i], name) == 0)
            return true;
    return false;
}

static bool is_stated(const char *cell)
{
    return *cell && strcmp(cell, "NA") != 0;
}

static Names distinct(Arena *arena, Variables variables, const char **cells)
{
    Set set = set_new(arena);
    for (size_t i = 0; cells && i < variables.count; i++)
        if (variables.names[i] && is_stated(cells[i]))
            set_add(&set, cells[i]);
    return NAMES_OF(set.list);
}

/* A recipe's list may serve many files, so only one of its entries need be in this one. */
static bool check_wanted(Arena *arena, const char *setting, Names wanted, Names present, Notes *notes,
                         Error *err)
{
    NameVector absent = {0};
    for (size_t i = 0; i < wanted.count; i++)
        if (!is_among(present, wanted.items[i]))
            PUSH(arena, &absent, wanted.items[i]);
    if (absent.count == 0)
        return true;
    if (present.count == 0)
        return fail(err,
                    "'%s' is set, but the file has no column that gives them; choose with 'taxa' instead",
                    setting);
    if (absent.count == wanted.count)
        return fail(err, "%s: there is no '%s'; %s", setting, absent.items[0],
                    names_hint(arena, present, absent.items[0]));
    note_warning(notes, "Of the %s asked for, the file has no %s. It has %s.", setting,
                 names_join(arena, NAMES_OF(absent), 20), names_join(arena, present, 20));
    return true;
}

/* Leaves out those whose cell is one of `listed` or, if `keep`, is not. */
static void leave_out(Arena *arena, Variables variables, const char **cells, Names listed, bool keep,
                      const char *reason, Notes *notes)
{
    Set left_out = set_new(arena);
    for (size_t i = 0; cells && i < variables.count; i++)
        if (variables.names[i] && is_among(listed, cells[i]) != keep) {
            set_add(&left_out, text_format(arena, "%s (%s)", variables.names[i], cells[i]));
            variables.names[i] = NULL;
        }
    if (left_out.list.count > 0)
        note(notes, "Left out %s: %s.", reason, names_join(arena, NAMES_OF(left_out.list), 30));
}

/* "polen" must not lose a taxon as "stomate" does. Short codes differ by one letter on purpose. */
static bool check_spelling(Arena *arena, const char *setting, Variables variables, const char **cells,
                           Names wanted, Error *err)
{
    enum { SHORTEST_WORD = 5 };
    const Names present = distinct(arena, variables, cells);
    for (size_t i = 0; i < present.count; i++)
        for (size_t j = 0; j < wanted.count && !is_among(wanted, present.items[i]); j++) {
            const char *meant = name_words(arena, wanted.items[j]);
            if (!names_within((Names){&meant, 1}, name_words(arena, present.items[i]),
                              strlen(meant) >= SHORTEST_WORD))
                continue;
            size_t row = 0;
            while (!variables.names[row] || !text_equal(cells[row], present.items[i]))
                row++;
            return fail(err,
                        "%s has '%s', which looks like a slip for '%s'; correct it, or list both under '%s'",
                        variables.names[row], cells[row], wanted.items[j], setting);
        }
    return true;
}

/* Counts go by many names (NISP, valves, number), so only a share or a ratio is known to differ. */
static bool is_relative(const char *units)
{
    return strpbrk(units, "/%") || strcasestr(units, "percent") || strcasestr(units, "proportion");
}

static bool check_units(Arena *arena, Variables variables, Error *err)
{
    size_t first[2] = {NOT_FOUND, NOT_FOUND};
    Index *met = index_create(arena, 64);
    for (size_t i = 0; variables.units && i < variables.count; i++) {
        if (!variables.names[i] || !is_stated(variables.units[i]))
            continue;
        const bool relative = is_relative(variables.units[i]);
        if (first[relative] != NOT_FOUND || index_find(met, variables.names[i]) != NOT_FOUND)
            continue;
        if (names_meanings(arena, (Names){&variables.names[i], 1})[0] >= MEANS_ORGANISM)
            first[relative] = i;
        else
            index_add(met, variables.names[i], i); /* a total or the like, which is no taxon */
    }
    if (first[0] == NOT_FOUND || first[1] == NOT_FOUND)
        return true;
    return fail(err,
                "%s is in '%s' but %s in '%s', and they cannot be added; choose one kind with 'groups', "
                "'elements' or 'taxa', or remove the other from the file",
                variables.names[first[0]], variables.units[first[0]], variables.names[first[1]],
                variables.units[first[1]]);
}

static void keep_apart(Arena *arena, Variables variables)
{
    /* The plain name goes to the pollen, or else to the element met first. */
    Index *owners = index_create(arena, 64);
    for (size_t i = 0; variables.elements && i < variables.count; i++)
        if (variables.names[i] && strcasecmp(variables.elements[i], "pollen") == 0)
            index_add(owners, variables.names[i], i);
    for (size_t i = 0; i < variables.count; i++) {
        const char **name = &variables.names[i];
        if (*name && variables.elements &&
            strcasecmp(variables.elements[index_add(owners, *name, i)], variables.elements[i]) != 0)
            *name = text_format(arena, "%s (%s)", *name, variables.elements[i]);
        if (*name && variables.contexts && is_stated(variables.contexts[i]))
            *name = text_format(arena, "%s (%s)", *name, variables.contexts[i]);
    }
}

bool variables_choose(Arena *arena, Variables variables, const ReadOptions *options, Notes *notes, Error *err)
{
    const Names elements = distinct(arena, variables, variables.elements);
    if (!check_wanted(arena, "groups", options->groups, distinct(arena, variables, variables.groups), notes,
                      err) ||
        !check_wanted(arena, "elements", options->elements, elements, notes, err))
        return false;
    leave_out(arena, variables, variables.groups, names_from(WORDS("LABO", "CHAR", "LOI")), false,
              "as laboratory data", notes);
    static const char *const grains[] = {"pollen", "spore", "spores", "pollen/spore", "", "NA"};
    const Names wanted = options->elements.count == 0 && is_among(elements, "pollen")
                             ? (Names){grains, COUNT_OF(grains)}
                             : options->elements;
    if (!check_spelling(arena, "groups", variables, variables.groups, options->groups, err))
        return false;
    if (options->groups.count > 0)
        leave_out(arena, variables, variables.groups, options->groups, true, "by group", notes);
    if (!check_spelling(arena, "elements", variables, variables.elements, wanted, err))
        return false;
    if (wanted.count > 0)
        leave_out(arena, variables, variables.elements, wanted, true,
                  options->elements.count > 0 ? "by element"
                                              : "as neither pollen nor spores ('elements' can say otherwise)",
                  notes);
    const Names groups = distinct(arena, variables, variables.groups);
    if (options->groups.count == 0 && groups.count > 1)
        note(notes, "The sum takes in the groups %s; 'groups' chooses among them.",
             names_join(arena, groups, 20));
    keep_apart(arena, variables);
    return options->taxa.given || options->units == UNITS_OTHER || check_units(arena, variables, err);
}
