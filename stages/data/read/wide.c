/* A sample in each row: deciding which columns are taxa, and reading them. */
#include "engine/base/number.h"
#include "engine/base/pool.h"
#include "stages/data/names.h"
#include "stages/data/read/draft.h"

typedef struct {
    size_t numbers, marks, words;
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
        /* An empty column is a taxon that was never seen only if it follows another taxon. */
        const bool numeric =
            empty ? *frame->header.items[i] && (draft->taxa.count > 0 || frame->meanings[i] == MEANS_ORGANISM)
                  : profile.numbers + profile.marks >= profile.words ||
                        (profile.numbers > 0 && frame->meanings[i] == MEANS_ORGANISM);
        is_taxon[i] = (!selected || selected[i]) && !reserved[i] && !is_row_names(frame, i) &&
                      (given ? listed || (!is_never_taxon(draft, frame->meanings[i]) && (numeric || !empty))
                             : numeric && !occurrences && may_be_taxon(draft, i));
        if (is_taxon[i] && !*frame->header.items[i])
            return fail(err, "%s %u has values but no name; name it or remove it", frame->column_word,
                        frame->column_places[i]);
        if (is_taxon[i])
            PUSH(draft->arena, &draft->taxa,
                 (Taxon){frame->header.items[i], frame->meanings[i], frame->column_places[i], listed});
    }
    return true;
}

typedef struct {
    bool zeros, irregular;
    size_t fault_count;
    Fault faults[FAULTS_LISTED];
} Tally;

typedef struct {
    const Draft *draft;
    const Record *rows;
    const bool *is_taxon;
    const char ***cells; /* of the other columns */
    size_t block_rows;
    Tally *tallies;
} Filling;

/* Reads a run of taxa, and returns the cell after it. */
static const char *fill_run(const Filling *filling, size_t row, const char *cell, size_t taxon, size_t end,
                            Tally *tally)
{
    const Draft *draft = filling->draft;
    const bool plain = !draft->frame->notation.decimal_comma && draft->options->marks.count == 0;
    double *values = matrix_row(&draft->values, row);
    bool zeros = false;
    for (; taxon < end; taxon++) {
        if (cell[0] == '0' && cell[1] == '\0') {

            values[taxon] = 0;
            zeros = true;
            cell += 2;
            continue;
        }
        const size_t length = strlen(cell);
        if (!(plain && number_parse_span(cell, length, &values[taxon])) &&
            !draft_read_cell(draft, cell, &values[taxon]) && tally->fault_count++ < FAULTS_LISTED)
            tally->faults[tally->fault_count - 1] = (Fault){row, taxon, filling->rows[row].line, cell};
        zeros |= values[taxon] == 0 && (*cell == '0' || *cell == '.');
        tally->irregular |= !(values[taxon] >= 0);
        cell += length + 1;
    }
    tally->zeros |= zeros;
    return cell;
}

static bool fill_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Filling *filling = context;
    const size_t width = filling->draft->frame->header.count, first = block * filling->block_rows;
    Tally tally = {0};
    for (size_t row = first; row < first + filling->block_rows && row < filling->draft->rows; row++) {
        const char *cell = filling->rows[row].cells;
        for (size_t column = 0, taxon = 0; column < width;) {
            const bool *other = memchr(filling->is_taxon + column, false, width - column);
            const size_t run = other ? (size_t)(other - filling->is_taxon) - column : width - column;
            cell = fill_run(filling, row, cell, taxon, taxon + run, &tally);
            taxon += run;
            for (column += run; column < width && !filling->is_taxon[column];
                 column++, cell = cell_after(cell))
                filling->cells[column][row] = cell;
        }
    }
    filling->tallies[block] = tally;
    return true;
}

static void fill(Draft *draft, const Record *rows, const bool *is_taxon)
{
    enum { BLOCK_CELLS = 1 << 18 };
    const Frame *frame = draft->frame;
    const size_t width = frame->header.count;
    Filling filling = {
        draft, rows, is_taxon, NEW(draft->arena, const char **, width), 1 + BLOCK_CELLS / width, NULL};
    draft->fields.count = draft->faults.count = draft->fault_count = 0;
    for (size_t i = 0; i < width; i++)
        if (!is_taxon[i]) {
            filling.cells[i] = NEW_UNSET(draft->arena, const char *, draft->rows);
            PUSH(draft->arena, &draft->fields,
                 (Field){is_row_names(frame, i) ? "" : frame->header.items[i], frame->meanings[i],
                         filling.cells[i], frame->column_places[i]});
        }
    draft->values = matrix_unset(draft->result, draft->rows, draft->taxa.count);
    const size_t blocks = (draft->rows + filling.block_rows - 1) / filling.block_rows;
    filling.tallies = NEW(draft->arena, Tally, blocks);
    parallel_for(blocks, fill_block, &filling, NULL);
    for (const Tally *tally = filling.tallies; tally < filling.tallies + blocks; tally++) {
        draft->writes_zeros |= tally->zeros;
        draft->irregular |= tally->irregular;
        draft->fault_count += tally->fault_count;
        for (size_t i = 0; i < tally->fault_count && draft->faults.count < FAULTS_LISTED; i++)
            PUSH(draft->arena, &draft->faults, tally->faults[i]);
    }
}

static bool is_summary_row(Arena *arena, Record row)
{
    const char *label = row.cells;
    while (!*label)
        label++;
    if (!strchr("TtSsMmAaGgCc", *label) || strpbrk(label, "0123456789"))
        return false;
    return names_find(names_from(WORDS("total", "totals", "sum", "sums", "grand total", "subtotal",
                                       "total count", "total counts", "column total", "column sum", "summe",
                                       "somme", "suma", "mean", "average")),
                      name_words(arena, label)) != NOT_FOUND;
}

bool wide_read(Draft *draft, Error *err)
{
    enum { CELLS_SAMPLED = 100000 };
    Frame samples = *draft->frame;
    draft->taxon_word = samples.column_word;
    Record *rows = NEW_UNSET(draft->arena, Record, samples.row_count);
    draft->lines = NEW(draft->arena, uint32_t, samples.row_count);
    for (size_t row = 0; row < samples.row_count; row++) {
        if (row > 0 && (row + 4 > samples.row_count || samples.header.count > 4) &&
            is_summary_row(draft->arena, samples.rows[row])) {
            PUSH(draft->arena, &draft->total_rows, samples.rows[row]);
            continue;
        }
        draft->lines[draft->rows] = samples.rows[row].line;
        rows[draft->rows++] = samples.rows[row];
    }
    samples.rows = rows;
    samples.row_count = draft->rows;
    draft->predictors |= draft->options->units == UNSET_CHOICE && is_samples_with_data(&samples);

    bool *is_taxon = NEW(draft->arena, bool, samples.header.count);
    if (!choose_taxa(draft, profile_columns(draft->arena, &samples, CELLS_SAMPLED), is_taxon, err))
        return false;
    fill(draft, rows, is_taxon);
    if (draft->fault_count == 0 || draft->taxa_chosen)
        return true;
    /* A column of occasional remarks can slip through the sample. */
    const size_t before = draft->taxa.count;
    if (!choose_taxa(draft, profile_columns(draft->arena, &samples, SIZE_MAX / 2), is_taxon, err))
        return false;
    if (draft->taxa.count != before)
        fill(draft, rows, is_taxon);
    return true;
}
