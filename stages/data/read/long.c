/* A row for each sample and taxon. A pair that has no row is 0. */
#include "engine/base/index.h"
#include "stages/data/names.h"
#include "stages/data/read/ids.h"
#include "stages/data/read/variables.h"

enum { CELL_LIMIT = 1000000000 };

/* Rows that have the same text, numbered in the order first met. */
typedef struct {
    uint32_t *of_row;
    VECTOR(uint32_t) first_rows;
} Grouping;

typedef struct {
    Draft *draft;
    Field *columns;
    size_t width, rows;
    size_t taxon_column, value_column;
    const char **names;     /* each row's taxon, or NULL if it is left out */
    const char **originals; /* its name before it was standardised; may be NULL */
    Key key;
    Grouping samples, taxa;
} Pivot;

static Grouping group_rows(Arena *arena, const char *const *texts, size_t rows)
{
    Grouping groups = {.of_row = NEW(arena, uint32_t, rows)};
    Index *index = index_create(arena, 256);
    for (size_t row = 0; row < rows; row++) {
        if (!texts[row])
            continue;
        const bool as_before = row > 0 && texts[row - 1] && strcmp(texts[row], texts[row - 1]) == 0;
        groups.of_row[row] = as_before ? groups.of_row[row - 1]
                                       : (uint32_t)index_add(index, texts[row], groups.first_rows.count);
        if (groups.of_row[row] == groups.first_rows.count)
            PUSH(arena, &groups.first_rows, (uint32_t)row);
    }
    return groups;
}

static void group_samples(Pivot *pivot)
{
    Arena *arena = pivot->draft->arena;
    const char **keys = NEW(arena, const char *, pivot->rows);
    for (size_t row = 0; row < pivot->rows; row++)
        keys[row] = key_text(arena, pivot->columns, pivot->key, row);
    pivot->samples = group_rows(arena, keys, pivot->rows);
}

static bool is_blank(const char *cell)
{
    return !*cell || strcmp(cell, "NA") == 0;
}

/* Each sample's cell in a column, which may be written in only some of its rows. Returns NULL if a sample has
 * two, and sets `row` to the second. */
static const char **cells_by_sample(const Pivot *pivot, size_t column, size_t *row)
{
    const Notation *notation = &pivot->draft->frame->notation;
    const char **cells = NEW(pivot->draft->arena, const char *, pivot->samples.first_rows.count);
    for (*row = 0; *row < pivot->rows; ++*row) {
        const char **known = &cells[pivot->samples.of_row[*row]], *cell = pivot->columns[column].cells[*row];
        if (*known && strcmp(*known, cell) == 0)
            continue;
        double old, new;
        if (!*known || cell_read(notation, *known, &old) == CELL_MISSING)
            *known = cell;
        else if (cell_read(notation, cell, &new) != CELL_MISSING && old != new)
            return NULL;
    }
    return cells;
}

static bool find_column(const Pivot *pivot, const char *setting, const char *name, Meaning first,
                        Meaning last, size_t *out, Error *err)
{
    const Frame *frame = pivot->draft->frame;
    Arena *arena = pivot->draft->arena;
    if (name)
        return name_lookup(arena, frame->header, name, "column", out, err) || fail_within(err, "%s", setting);
    for (Meaning meaning = first; meaning <= last; meaning++)
        if ((*out = meaning_find(frame->meanings, pivot->width, meaning)) != NOT_FOUND)
            return true;
    return fail(err, "a long table needs '%s'; choose from %s", setting,
                names_join(arena, frame->header, 30));
}

/* Beside a count, a column called "N" or "number" may hold the sample's total or the taxon's serial number.
 */
static bool choose_value_column(Pivot *pivot, Error *err)
{
    const Frame *frame = pivot->draft->frame;
    Arena *arena = pivot->draft->arena;
    if (pivot->draft->options->value_column || meaning_count(frame->meanings, pivot->width, MEANS_VALUE) < 2)
        return true;
    NameVector choices = {0};
    for (const char *const *word = WORDS("count", "counts", "nisp", "value", "abundance"); *word; word++)
        for (size_t i = 0; i < pivot->width; i++)
            if (frame->meanings[i] == MEANS_VALUE &&
                words_have(name_words(arena, frame->header.items[i]), *word)) {
                pivot->value_column = i;
                return true;
            }
    for (size_t i = 0; i < pivot->width; i++)
        if (frame->meanings[i] == MEANS_VALUE)
            PUSH(arena, &choices, frame->header.items[i]);
    return fail(err, "several columns may hold the values; set 'value_column' to one of %s",
                names_join(arena, NAMES_OF(choices), 10));
}

static size_t guess_key_column(const Pivot *pivot)
{
    static const Meaning likeliest[] = {MEANS_SAMPLE_NAME, MEANS_SAMPLE_ID, MEANS_DEPTH, MEANS_AGE,
                                        MEANS_RECORD};
    for (size_t i = 0; i < COUNT_OF(likeliest); i++) {
        const size_t column = field_find_complete(pivot->columns, pivot->width, pivot->rows, likeliest[i]);
        if (column != NOT_FOUND)
            return column;
    }
    for (size_t column = 0; column < pivot->width; column++)
        if (column != pivot->taxon_column && column != pivot->value_column && *pivot->columns[column].name)
            return column;
    return NOT_FOUND;
}

static bool find_samples(Pivot *pivot, Error *err)
{
    const Draft *draft = pivot->draft;
    const bool declared = draft->options->id.count > 0;
    pivot->key = (Key){{guess_key_column(pivot)}, 1};
    if (declared && !key_from_setting(draft, pivot->columns, pivot->width, &pivot->key, err))
        return false;
    if (pivot->key.count == 0 || pivot->key.positions[0] == NOT_FOUND)
        return fail(
            err, "a long table needs a column that says which sample each row is from; name it under 'id'");
    group_samples(pivot);
    /* Samples that are numbered afresh in each core are told apart by the core. */
    Key *key = &pivot->key;
    for (size_t column = 0, row; !declared && column < pivot->width && key->count < COUNT_OF(key->positions);
         column++)
        if (pivot->columns[column].meaning == MEANS_RECORD && !cells_by_sample(pivot, column, &row)) {
            key->positions[key->count] = key->positions[key->count - 1];
            key->positions[key->count++ - 1] = column;
            group_samples(pivot);
        }
    NameVector names = {0};
    for (size_t i = 0; i < key->count; i++)
        PUSH(draft->arena, &names, text_format(draft->arena, "'%s'", pivot->columns[key->positions[i]].name));
    note(draft->notes, "Read as a long table: samples from %s, taxa from '%s' and values from '%s'.",
         names_join(draft->arena, NAMES_OF(names), names.count), pivot->columns[pivot->taxon_column].name,
         pivot->columns[pivot->value_column].name);
    return true;
}

/* The columns that hold one value for each sample describe the samples. */
static bool describe_samples(Pivot *pivot, Error *err)
{
    Draft *draft = pivot->draft;
    const Record *records = draft->frame->rows;
    draft->rows = pivot->samples.first_rows.count;
    draft->lines = NEW(draft->arena, uint32_t, draft->rows);
    for (size_t i = 0; i < draft->rows; i++)
        draft->lines[i] = records[pivot->samples.first_rows.items[i]].line;
    Key key = pivot->key;
    NameVector varying = {0};
    for (size_t column = 0, row; column < pivot->width; column++) {
        Field field = pivot->columns[column];
        bool in_key = false;
        for (size_t i = 0; i < key.count; i++)
            if (pivot->key.positions[i] == column) {
                key.positions[i] = draft->fields.count;
                in_key = true;
            }
        if (!in_key && (column == pivot->taxon_column || column == pivot->value_column || !*field.name ||
                        (field.meaning >= MEANS_ACCEPTED_NAME && field.meaning <= MEANS_TAXON_DETAIL)))
            continue;
        if ((field.cells = cells_by_sample(pivot, column, &row)))
            PUSH(draft->arena, &draft->fields, field);
        else if (field.meaning > MEANS_RECORD || text_equal(name_words(draft->arena, field.name), "id"))
            PUSH(draft->arena, &varying, field.name);
        else
            return fail(err,
                        "sample '%s', which starts at %s %u, has another '%s' in %s %u ('%s'); correct it, "
                        "or list under 'id' all the columns that tell samples apart",
                        key_text(draft->arena, pivot->columns, pivot->key, row), draft->frame->row_word,
                        draft->lines[pivot->samples.of_row[row]], field.name, draft->frame->row_word,
                        records[row].line, pivot->columns[column].cells[row]);
    }
    if (varying.count > 0)
        note(draft->notes, "Left out columns that vary within a sample: %s.",
             names_join(draft->arena, NAMES_OF(varying), 20));
    return draft_set_ids(draft, key, err);
}

static const char **cells_meaning(const Pivot *pivot, Meaning meaning)
{
    const size_t column = meaning_find(pivot->draft->frame->meanings, pivot->width, meaning);
    return column == NOT_FOUND || column == pivot->taxon_column ? NULL : pivot->columns[column].cells;
}

static bool find_taxa(Pivot *pivot, Error *err)
{
    Draft *draft = pivot->draft;
    const Frame *frame = draft->frame;
    pivot->names = COPY(draft->arena, const char *, pivot->columns[pivot->taxon_column].cells, pivot->rows);
    pivot->originals = cells_meaning(pivot, MEANS_ORIGINAL_NAME);
    if (!pivot->originals)
        pivot->originals = cells_meaning(pivot, MEANS_TAXON_NAME);
    const Variables variables = {pivot->rows,
                                 pivot->names,
                                 cells_meaning(pivot, MEANS_GROUP),
                                 cells_meaning(pivot, MEANS_ELEMENT),
                                 cells_meaning(pivot, MEANS_CONTEXT),
                                 cells_meaning(pivot, MEANS_UNITS)};
    if (!variables_choose(draft->arena, variables, draft->options, draft->notes, err))
        return false;
    pivot->taxa = group_rows(draft->arena, pivot->names, pivot->rows);
    for (size_t i = 0; i < pivot->taxa.first_rows.count; i++) {
        const size_t row = pivot->taxa.first_rows.items[i];
        if (is_blank(pivot->names[row]))
            return fail(err, "%s %u names no taxon under '%s'; fill it in or remove the row", frame->row_word,
                        frame->rows[row].line, pivot->columns[pivot->taxon_column].name);
        PUSH(draft->arena, &draft->taxa, (Taxon){.name = pivot->names[row], .place = frame->rows[row].line});
    }
    const Meaning *meanings = names_meanings(draft->arena, draft_taxon_names(draft));
    for (size_t i = 0; i < draft->taxa.count; i++)
        draft->taxa.items[i].meaning = meanings[i];
    if (draft->taxa.count > CELL_LIMIT / draft->rows)
        return fail(err,
                    "%zu samples by %zu taxa is over the limit of %d values; check 'id' and 'taxon_column'",
                    draft->rows, draft->taxa.count, CELL_LIMIT);
    return true;
}

/* Notes each taxon that several original names were summed into. */
static void note_synonyms(const Pivot *pivot, const Grouping *originals)
{
    Arena *arena = pivot->draft->arena;
    NameVector *synonyms = NEW(arena, NameVector, pivot->draft->taxa.count), merges = {0};
    for (size_t i = 0; i < originals->first_rows.count; i++) {
        const size_t row = originals->first_rows.items[i];
        if (pivot->names[row])
            PUSH(arena, &synonyms[pivot->taxa.of_row[row]], pivot->originals[row]);
    }
    for (size_t i = 0; i < pivot->draft->taxa.count; i++)
        if (synonyms[i].count > 1)
            PUSH(arena, &merges,
                 text_format(arena, "%s (from %s)", pivot->draft->taxa.items[i].name,
                             names_join(arena, NAMES_OF(synonyms[i]), 10)));
    if (merges.count > 0)
        note(pivot->draft->notes, "Summed several original names into %s.",
             names_join(arena, NAMES_OF(merges), 50));
}

static bool check_repeats(const Pivot *pivot, Error *err)
{
    const Draft *draft = pivot->draft;
    const Grouping originals =
        pivot->originals ? group_rows(draft->arena, pivot->originals, pivot->rows) : pivot->taxa;
    if (pivot->originals)
        note_synonyms(pivot, &originals);
    Index *seen = index_create(draft->arena, pivot->rows);
    uint32_t *keys = NEW(draft->arena, uint32_t, 3 * pivot->rows);
    size_t repeats = 0;
    for (size_t row = 0; row < pivot->rows; row++) {
        uint32_t *key = keys + 3 * row;
        key[0] = pivot->samples.of_row[row], key[1] = pivot->taxa.of_row[row], key[2] = originals.of_row[row];
        const size_t first =
            pivot->names[row] ? index_add_bytes(seen, (Bytes){key, 3 * sizeof *key}, row) : row;
        if (first != row && draft->options->duplicates != DUPLICATES_SUM)
            return fail(err,
                        "sample '%s' has %s twice, in %ss %u and %u; remove one, set 'duplicates: sum' to "
                        "add them, or list under 'id' all the columns that tell samples apart",
                        draft->ids[key[0]], pivot->names[row], draft->frame->row_word,
                        draft->frame->rows[first].line, draft->frame->rows[row].line);
        repeats += first != row;
    }
    if (repeats > 0)
        note(draft->notes, "Added %zu row%s to an earlier one of the same sample and taxon.", repeats,
             plural(repeats));
    return true;
}

static void fill(const Pivot *pivot)
{
    Draft *draft = pivot->draft;
    draft_make_values(draft, false);
    /* Leaving rows out is this table's way of writing zeros, unless it has every pair. */
    draft->writes_zeros = pivot->rows < draft->rows * draft->taxa.count;
    for (size_t row = 0; row < pivot->rows; row++) {
        if (!pivot->names[row])
            continue;
        const Fault place = {pivot->samples.of_row[row], pivot->taxa.of_row[row],
                             draft->frame->rows[row].line, pivot->columns[pivot->value_column].cells[row]};
        double value, *sum = &matrix_row(&draft->dense, place.row)[place.taxon];
        if (!draft_read_cell(draft, place.cell, &value) && draft->fault_count++ < FAULTS_LISTED)
            PUSH(draft->arena, &draft->faults, place);
        draft->writes_zeros |= value == 0 && *place.cell == '0';
        if (!is_abundance(value)) {
            draft->irregular = true;
            draft->lines[place.row] = place.line; /* where a message should send the user */
        }
        /* A negative value must not vanish into a sum. */
        *sum = *sum < 0 ? *sum : value < 0 ? value : *sum + value;
    }
}

/* Rows such as "Pollen sum" or "Lycopodium spike" become descriptive columns. */
static bool select_taxa(Draft *draft, Error *err)
{
    const Selection *selection = &draft->options->taxa;
    bool *chosen = NULL, *others = NEW(draft->arena, bool, draft->taxa.count);
    if (selection->given &&
        !selection_apply(draft->arena, selection, draft_taxon_names(draft), "taxon", &chosen, err))
        return fail_within(err, "taxa");
    for (size_t i = 0; i < draft->taxa.count; i++) {
        Taxon *taxon = &draft->taxa.items[i];
        taxon->listed = selection->names.items;
        others[i] = (chosen && !chosen[i]) ||
                    (!taxon->listed && !draft->predictors && taxon->meaning < MEANS_ORGANISM &&
                     taxon->meaning >= MEANS_TOTAL && taxon->meaning != MEANS_SUBTOTAL);
    }
    const char *names = draft->fault_count == 0 ? draft_remove_taxa(draft, others, true) : NULL;
    if (names)
        note(draft->notes, "Left out of the taxa: %s.", names);
    draft->taxa_chosen = true;
    return true;
}

bool long_read(Draft *draft, Error *err)
{
    const Frame *frame = draft->frame;
    const ReadOptions *options = draft->options;
    Pivot pivot = {.draft = draft,
                   .columns = NEW(draft->arena, Field, frame->header.count),
                   .width = frame->header.count,
                   .rows = frame->row_count};
    draft->taxon_word = frame->row_word;
    const char ***cells = frame_columns(draft->arena, frame, NULL);
    for (size_t i = 0; i < pivot.width; i++)
        pivot.columns[i] =
            (Field){frame->header.items[i], frame->meanings[i], cells[i], frame->column_places[i], NULL};
    if (!find_column(&pivot, "taxon_column", options->taxon_column, MEANS_ACCEPTED_NAME, MEANS_ORIGINAL_NAME,
                     &pivot.taxon_column, err) ||
        !find_column(&pivot, "value_column", options->value_column, MEANS_VALUE, MEANS_VALUE,
                     &pivot.value_column, err) ||
        !choose_value_column(&pivot, err) || !find_samples(&pivot, err) || !describe_samples(&pivot, err) ||
        !find_taxa(&pivot, err) || !check_repeats(&pivot, err))
        return false;
    fill(&pivot);
    return select_taxa(draft, err);
}
