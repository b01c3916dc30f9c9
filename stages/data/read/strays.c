/* Columns whose names mislead: descriptive ones that pass for taxa, and taxa that pass for descriptive. */
#include "engine/base/index.h"
#include "engine/base/number.h"
#include "stages/data/read/draft.h"

/* Nine steps in ten go the same way, as down a core or a list, or several of them. */
static bool is_steady(const Draft *draft, size_t taxon)
{
    size_t rises = 0, falls = 0;
    for (size_t row = 1; row < draft->rows; row++) {
        if (10 * (row - 1 - (rises > falls ? rises : falls)) > draft->rows)
            return false;
        const double step = draft_value(draft, row, taxon) - draft_value(draft, row - 1, taxon);
        rises += step > 0;
        falls += step < 0;
    }
    return 10 * (rises > falls ? rises : falls) >= 9 * (draft->rows - 1);
}

static bool holds_years(const Draft *draft, size_t taxon)
{
    for (size_t row = 0; row < draft->rows; row++) {
        const double value = draft_value(draft, row, taxon);
        if (!(value >= 1800 && value <= 2100) || value != floor(value))
            return false;
    }
    return true;
}

static bool is_presence_or_absence(const Draft *draft)
{
    for (size_t row = 0; row < draft->rows; row++) {
        const double *values = draft_row(draft, row);
        for (size_t i = 0; i < draft->taxa.count; i++)
            if (values[i] != 0 && values[i] != 1)
                return false;
    }
    return true;
}

/* Whole numbers above 0, each of which fills one long stretch of rows, as those of cores or sites do. */
static bool numbers_groups(const Draft *draft, size_t taxon)
{
    enum { FEWEST_ROWS = 10, SHORTEST_RUN = 4 }; /* on average */
    Index *met = index_create(draft->arena, 0);
    size_t runs = 0;
    for (size_t row = 0; row < draft->rows; row++) {
        const double value = draft_value(draft, row, taxon);
        if (row > 0 && value == draft_value(draft, row - 1, taxon))
            continue;
        if (!(value > 0) || value != floor(value) ||
            index_add(met, number_text(draft->arena, value), runs) != runs ||
            ++runs * SHORTEST_RUN > draft->rows)
            return false;
    }
    return draft->rows >= FEWEST_ROWS && !is_presence_or_absence(draft);
}

static bool is_axis(const Draft *draft, size_t taxon)
{
    /* By the name alone, since a transposed table takes each of its rows for an organism. */
    const Names name = {&draft->taxa.items[taxon].name, 1};
    return (is_steady(draft, taxon) || holds_years(draft, taxon) || numbers_groups(draft, taxon)) &&
           names_meanings(draft->arena, name)[0] != MEANS_ORGANISM;
}

/* Depths, ages, years and the numbers of samples and cores stand before or after the taxa, in any language.
 */
void draft_drop_axes(Draft *draft)
{
    enum { FEWEST_ROWS = 7 }; /* these fall in order by chance once in 2,520 times */
    const size_t count = draft->taxa.count;
    if (draft->taxa_chosen || draft->predictors || draft->rows < FEWEST_ROWS)
        return;
    bool *flags = NEW(draft->arena, bool, count);
    size_t first = 0, end = count;
    while (first < end && is_axis(draft, first))
        flags[first++] = true;
    while (first < end && is_axis(draft, end - 1))
        flags[--end] = true;
    const size_t found = count - (end - first);
    if (found > 0 && 2 * found < count)
        note_warning(draft->notes,
                     "Left out of the taxa for rising or falling steadily, as depths and ages do, or for "
                     "looking like years or the numbers of cores: %s. 'depth', 'age' or 'id' can name such a "
                     "column; if it is a taxon, set 'taxa'.",
                     draft_remove_taxa(draft, flags, true));
}

static bool holds_abundances(const Draft *draft, const Field *field)
{
    size_t presences = 0;
    for (size_t row = 0; row < draft->rows; row++) {
        double value;
        if (field_read(draft, field, row, &value) > CELL_MISSING || value < 0)
            return false;
        presences += value > 0;
    }
    return presences > 0 && presences < draft->rows;
}

/* Spores of Lycopodium are added to measure concentration, but the plant also grows wild. */
void draft_warn_of_spike(const Draft *draft)
{
    for (size_t i = 0; !draft->predictors && i < draft->taxa.count; i++) {
        const Taxon *taxon = &draft->taxa.items[i];
        if (taxon->listed || strncasecmp(taxon->name, "lyc", 3) != 0 ||
            names_find(
                names_from(WORDS("lyc", "lyco", "lycopodium", "lycopodium spores", "lycopodium clavatum")),
                name_words(draft->arena, taxon->name)) == NOT_FOUND)
            continue;
        size_t presences = 0;
        for (size_t row = 0; row < draft->rows; row++)
            presences += draft_value(draft, row, i) > 0;
        if (10 * presences >= 9 * draft->rows)
            note_warning(draft->notes,
                         "'%s' counts as a taxon, but is in %zu of %zu samples, as added marker spores would "
                         "be. If it is the spike, set 'taxa: {except: [%s]}'.",
                         taxon->name, presences, draft->rows, taxon->name);
    }
}

/* A code such as MAT or ALT may be a taxon's. */
void draft_warn_of_lost_taxa(const Draft *draft)
{
    if (draft->taxa_chosen || draft->options->taxa.given || draft->predictors || draft->taxa.count < 2)
        return;
    const uint32_t first = draft->taxa.items[0].place, last = draft->taxa.items[draft->taxa.count - 1].place;
    NameVector names = {0};
    for (size_t i = 0; i < draft->fields.count; i++) {
        const Field *field = &draft->fields.items[i];
        if (field->place > first && field->place < last && field->meaning < MEANS_ORGANISM &&
            holds_abundances(draft, field))
            PUSH(draft->arena, &names, text_format(draft->arena, "'%s'", field->name));
    }
    if (names.count > 0)
        note_warning(draft->notes,
                     "Left out by name, though standing among the taxa and with values like theirs: %s. "
                     "Listing the taxa by name overrides this.",
                     names_join(draft->arena, NAMES_OF(names), 20));
}
