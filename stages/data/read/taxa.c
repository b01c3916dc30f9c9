/* The taxa's names: units written after them, and names that appear twice. */
#include "engine/base/index.h"
#include "stages/data/names.h"
#include "stages/data/read/draft.h"

typedef struct {
    const char *ending;
    Units units;
} UnitEnding;

static const UnitEnding *find_ending(const char *name)
{
    static const UnitEnding endings[] = {
        {"[#]", UNITS_COUNTS},      {"(#)", UNITS_COUNTS},       {"[n]", UNITS_COUNTS},
        {"(n)", UNITS_COUNTS},      {"[count]", UNITS_COUNTS},   {"(count)", UNITS_COUNTS},
        {"[counts]", UNITS_COUNTS}, {"(counts)", UNITS_COUNTS},  {"[%]", UNITS_PERCENT},
        {"(%)", UNITS_PERCENT},     {"%", UNITS_PERCENT},        {"_pct", UNITS_PERCENT},
        {"_perc", UNITS_PERCENT},   {"_percent", UNITS_PERCENT}, {"(percent)", UNITS_PERCENT},
    };
    const size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (length > strlen(endings[i].ending) &&
            strcasecmp(name + length - strlen(endings[i].ending), endings[i].ending) == 0)
            return &endings[i];
    return NULL;
}

static bool strip_units(Draft *draft, Error *err)
{
    NameVector in_percent = {0};
    const char *other = NULL, *concentration = NULL;
    size_t in_counts = 0;
    for (size_t i = 0; i < draft->taxa.count; i++) {
        Taxon *taxon = &draft->taxa.items[i];
        const UnitEnding *found = find_ending(taxon->name);
        if ((found && found->units == UNITS_PERCENT) || *taxon->name == '%')
            PUSH(draft->arena, &in_percent, text_format(draft->arena, "'%s'", taxon->name));
        else
            other = other ? other : taxon->name;
        concentration = strstr(taxon->name, "[#/") ? taxon->name : concentration;
        if (!found)
            continue;
        in_counts += found->units == UNITS_COUNTS;
        size_t length = strlen(taxon->name) - strlen(found->ending);
        while (length > 1 && strchr(" _", taxon->name[length - 1]))
            length--;
        taxon->name = text_slice(draft->arena, taxon->name, length);
    }
    if (concentration && in_counts > 0)
        return fail(err,
                    "'%s' is a concentration or an influx, but others are marked as counts; leave it out, as "
                    "in 'taxa: {except: [\"%s\"]}'",
                    concentration, concentration);
    if (in_percent.count > 0 && other && draft->options->units != UNITS_PERCENT)
        return fail(err,
                    "%s %s in percent, but others such as '%s' are not marked so; give all taxa in one unit, "
                    "leave some out of 'taxa', or set 'units: percent' if all are",
                    names_join(draft->arena, NAMES_OF(in_percent), 10), in_percent.count == 1 ? "is" : "are",
                    other);
    if (draft->taxa.count > 0 && (in_counts == draft->taxa.count || !other))
        draft->units = other ? UNITS_COUNTS : UNITS_PERCENT;
    return true;
}

/* R makes a second Betula into Betula.1, and readr makes the two into Betula...4 and Betula...11. Returns
 * the name without that, or NULL. */
static const char *name_before_renaming(Arena *arena, const char *name)
{
    size_t end = strlen(name), digits = 0;
    while (end > 0 && strchr("0123456789", name[end - 1]))
        end--, digits++;
    if (digits == 0 || end < 2 || name[end - 1] != '.')
        return NULL;
    return text_slice(arena, name, end > 3 && text_starts_with(name + end - 3, "...") ? end - 3 : end - 1);
}

static void add_column(Draft *draft, size_t from, size_t to)
{
    const Matrix *values = draft_matrix(draft);
    for (size_t row = 0; row < draft->rows; row++)
        matrix_row(values, row)[to] += matrix_row(values, row)[from];
}

static bool merge_duplicates(Draft *draft, Error *err)
{
    Arena *arena = draft->arena;
    Taxon *taxa = draft->taxa.items;
    const char *word = draft->taxon_word;
    NameVector alike = {0};
    Index *exact = index_create(arena, draft->taxa.count), *loose = index_create(arena, draft->taxa.count);
    bool *merged = NEW(arena, bool, draft->taxa.count);
    for (size_t i = 0; i < draft->taxa.count; i++) {
        const char *stem = name_before_renaming(arena, taxa[i].name);
        const size_t same = index_add(exact, taxa[i].name, i);
        size_t first = stem ? index_find(loose, name_key(arena, stem)) : NOT_FOUND;
        if (first == NOT_FOUND)
            first = index_add(loose,
                              name_key(arena, stem && strstr(taxa[i].name, "...") ? stem : taxa[i].name), i);
        if (same != i && draft->options->duplicates != DUPLICATES_SUM)
            return fail(err,
                        "'%s' appears twice, in %ss %u and %u; rename or remove one, or set 'duplicates: "
                        "sum' to add them",
                        taxa[i].name, word, taxa[same].place, taxa[i].place);
        if (same != i && names_are_opposed(taxa[i].name, taxa[first].name))
            first = same;
        if (first == i || names_are_opposed(taxa[i].name, taxa[first].name))
            continue;
        if (draft->options->duplicates != DUPLICATES_SUM) {
            PUSH(arena, &alike,
                 text_format(arena, "'%s' looks like a second '%s' (%ss %u and %u)", taxa[i].name,
                             taxa[first].name, word, taxa[first].place, taxa[i].place));
            continue;
        }
        note(draft_column_notes(draft), "Added '%s' (%s %u) to '%s'.", taxa[i].name, word, taxa[i].place,
             taxa[first].name);
        add_column(draft, i, first);
        merged[i] = true;
        if (stem && strstr(taxa[first].name, "...") && index_add(exact, stem, first) == first)
            taxa[first].name = stem;
    }
    if (alike.count > 0)
        note_warning(draft->notes, "%s. They are kept apart; set 'duplicates: sum' to add them.",
                     names_join(arena, NAMES_OF(alike), 12));
    draft_remove_taxa(draft, merged, false);
    return true;
}

bool draft_tidy_taxa(Draft *draft, Error *err)
{
    return (draft->predictors || strip_units(draft, err)) && merge_duplicates(draft, err);
}
