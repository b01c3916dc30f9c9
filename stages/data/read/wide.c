/* A sample in each row: deciding which rows are samples and which columns are taxa. */
#include "stages/data/names.h"
#include "stages/data/read/draft.h"

typedef struct {
    size_t numbers, marks, words;
    size_t zeros, cells;
} Profile;

/* From about `cells` cells, spread evenly over the rows. */
static const Profile *profile_columns(Arena *arena, const Frame *frame, size_t cells)
{
    const size_t width = frame->header.count, step = 1 + frame->row_count / (50 + cells / width);
    Profile *profiles = NEW(arena, Profile, width);
    for (size_t row = 0; row < frame->row_count; row += step) {
        const char *cell = frame->rows[row].cells;
        for (size_t i = 0; i < width; i++, cell = cell_after(cell)) {
            double value;
            const CellKind kind = cell_read(&frame->notation, cell, &value);
            profiles[i].numbers += kind == CELL_NUMBER;
            profiles[i].zeros += value == 0;
            profiles[i].cells++;
            profiles[i].marks += kind == CELL_MARK;
            profiles[i].words += kind == CELL_WORD;
        }
    }
    return profiles;
}

static bool has_meaning(const Frame *frame, Meaning meaning)
{
    return meaning_find(frame->meanings, frame->header.count, meaning) != NOT_FOUND;
}

/* MaxEnt's "samples with data": species, x, y, and then predictors. */
static bool is_samples_with_data(const Frame *frame)
{
    const Meaning *meanings = frame->meanings;
    return frame->header.count > 3 && meanings[0] == MEANS_TAXON_NAME &&
           (meanings[1] == MEANS_X || meanings[1] == MEANS_LON) &&
           (meanings[2] == MEANS_Y || meanings[2] == MEANS_LAT);
}

static bool is_row_names(const Frame *frame, size_t column)
{
    return column == 0 && (!*frame->header.items[0] || text_equal(frame->header.items[0], "...1") ||
                           (text_equal(frame->header.items[0], "X") && !has_meaning(frame, MEANS_Y)));
}

static bool may_be_taxon(const Draft *draft, size_t column)
{
    switch (draft->frame->meanings[column]) {
    case MEANS_UNKNOWN:
    case MEANS_ORGANISM:
    case MEANS_SUBTOTAL:
        return true;
    case MEANS_ENVIRONMENT:
        return draft->predictors;
    case MEANS_X:
        return !has_meaning(draft->frame, MEANS_Y);
    case MEANS_Y:
        return !has_meaning(draft->frame, MEANS_X);
    default:
        return false;
    }
}

/* A span such as {after: sample} does not make taxa of these. */
static bool is_never_taxon(const Draft *draft, Meaning meaning)
{
    return meaning <= MEANS_SAMPLE_ID ||
           (!draft->predictors && (meaning == MEANS_LON || meaning == MEANS_LAT || meaning == MEANS_DEPTH ||
                                   meaning == MEANS_AGE || meaning == MEANS_TOTAL));
}

/* The columns that the settings give another use. */
static bool find_reserved(const Draft *draft, bool *reserved, Error *err)
{
    const ReadOptions *options = draft->options;
    for (size_t i = 0; i < options->id.count + ROLE_COUNT; i++) {
        const char *name = i < ROLE_COUNT ? options->roles[i] : options->id.items[i - ROLE_COUNT];
        size_t column;
        if (!name || (i >= ROLE_COUNT && text_equal(name, "row")))
            continue;
        if (!name_lookup(draft->arena, draft->frame->header, name, "column", &column, err))
            return false;
        reserved[column] = true;
    }
    return true;
}

static bool holds_values(const Draft *draft, Profile profile, size_t column)
{
    const char *name = draft->frame->header.items[column];
    const bool organism = draft->frame->meanings[column] == MEANS_ORGANISM;
    /* A column with no number is a taxon that was never counted only if it looks like one or follows one. */
    if (profile.numbers + profile.words == 0)
        return *name && (organism || draft->taxa.count > 0) &&
               !words_have("note notes comment comments remark remarks", name_words(draft->arena, name));
    return profile.numbers + profile.marks >= profile.words || (profile.numbers > 0 && organism);
}

static bool choose_taxa(Draft *draft, const Profile *profiles, bool *is_taxon, Error *err)
{
    const Frame *frame = draft->frame;
    const Selection *selection = &draft->options->taxa;
    bool *selected = NULL, *reserved = NEW(draft->arena, bool, frame->header.count);
    if (!find_reserved(draft, reserved, err))
        return false;
    if (selection->given &&
        !selection_apply(draft->arena, selection, frame->header, "column", &selected, err))
        return fail_within(err, "taxa");
    const bool given = taxa_are_given(draft->options), listed = selection->names.items;
    const bool occurrences = !draft->predictors && has_meaning(frame, MEANS_TAXON_NAME) &&
                             (has_meaning(frame, MEANS_LAT) || has_meaning(frame, MEANS_Y));
    draft->taxa.count = 0;
    for (size_t i = 0; i < frame->header.count; i++) {
        const Profile profile = profiles[i];
        const bool empty = profile.numbers + profile.marks + profile.words == 0;
        const bool numeric = holds_values(draft, profile, i);
        const bool suits = given
                               ? listed || (!is_never_taxon(draft, frame->meanings[i]) && (numeric || !empty))
                               : numeric && !occurrences && may_be_taxon(draft, i);
        is_taxon[i] = suits && (!selected || selected[i]) && !reserved[i] && !is_row_names(frame, i);
        if (is_taxon[i] && !*frame->header.items[i])
            return fail(err, "%s %u has values but no name; name it or remove it", frame->column_word,
                        frame->column_places[i]);
        if (is_taxon[i])
            PUSH(draft->arena, &draft->taxa,
                 (Taxon){frame->header.items[i], frame->meanings[i], frame->column_places[i], listed});
    }
    return true;
}

static bool is_summary_row(Arena *arena, Record row)
{
    const char *label = row.cells;
    while (!*label)
        label++;
    return is_summary_name(arena, label);
}

/* Codes such as TRSH under the names: a row with no sample and no number, but words where numbers follow. */
static bool starts_with_codes(Arena *arena, const Frame *frame)
{
    if (frame->row_count < 2)
        return false;
    const char *cell = frame->rows[0].cells, *below = frame->rows[1].cells;
    if (*cell && names_meanings(arena, (Names){&cell, 1})[0] != MEANS_GROUP)
        return false;
    size_t codes = 0;
    for (size_t i = 0; i < frame->header.count; i++, cell = cell_after(cell), below = cell_after(below)) {
        double value;
        const CellKind kind = cell_read(&frame->notation, cell, &value);
        if (kind == CELL_NUMBER)
            return false;
        codes += kind == CELL_WORD && cell_read(&frame->notation, below, &value) == CELL_NUMBER;
    }
    return codes > 1;
}

static void fill(Draft *draft, const Record *rows, const Profile *profiles, const bool *is_taxon)
{
    size_t zeros = 0, cells = 0;
    for (size_t i = 0; i < draft->frame->header.count; i++) {
        zeros += is_taxon[i] ? profiles[i].zeros : 0;
        cells += is_taxon[i] ? profiles[i].cells : 0;
    }
    draft_fill(draft, rows, is_taxon, 2 * zeros > cells);
    if (is_row_names(draft->frame, 0))
        draft->fields.items[0].name = "";
}

bool wide_read(Draft *draft, Error *err)
{
    enum { CELLS_SAMPLED = 100000 };
    Frame samples = *draft->frame;
    draft->taxon_word = samples.column_word;
    Record *rows = NEW_UNSET(draft->arena, Record, samples.row_count);
    draft->lines = NEW(draft->arena, uint32_t, samples.row_count);
    const bool codes = starts_with_codes(draft->arena, &samples);
    if (codes)
        note(draft->notes,
             "Skipped %s %u, which holds codes and no sample. They do not choose the taxa; 'taxa' does.",
             samples.row_word, samples.rows[0].line);
    for (size_t row = codes; row < samples.row_count; row++) {
        if (row > 0 && (row + 4 > samples.row_count || samples.header.count > 4) &&
            is_summary_row(draft->arena, samples.rows[row])) {
            PUSH(draft->arena, &draft->total_rows, samples.rows[row]);
            continue;
        }
        draft->lines[draft->rows] = samples.rows[row].line;
        rows[draft->rows++] = samples.rows[row];
    }
    records_spell(draft->arena, samples.numbers, draft->total_rows.items, draft->total_rows.count);
    samples.rows = rows;
    samples.row_count = draft->rows;
    draft->predictors |= draft->options->units == UNSET_CHOICE && is_samples_with_data(&samples);

    bool *is_taxon = NEW(draft->arena, bool, samples.header.count);
    const Profile *profiles = profile_columns(draft->arena, &samples, CELLS_SAMPLED);
    if (!choose_taxa(draft, profiles, is_taxon, err))
        return false;
    fill(draft, rows, profiles, is_taxon);
    if (draft->fault_count == 0 || draft->taxa_chosen)
        return true;
    /* A column of occasional remarks can slip through the sample. */
    const size_t before = draft->taxa.count;
    if (!choose_taxa(draft, profile_columns(draft->arena, &samples, SIZE_MAX / 2), is_taxon, err))
        return false;
    if (draft->taxa.count != before)
        fill(draft, rows, profiles, is_taxon);
    return true;
}
