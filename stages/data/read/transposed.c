/* A sample in each column, as on a counting sheet or in Tilia and Neotoma: turned into a sample in each row.
 */
#include "stages/data/read/draft.h"
#include "stages/data/read/variables.h"

/* A row of the file, which becomes a column. */
typedef struct {
    const char *name;
    Meaning meaning;
    Record record;
    int part; /* of an age written as older/best/younger: 1, 2 or 3; else 0 */
} Series;

typedef struct {
    Arena *arena;
    const Frame *frame;
    bool *is_label;       /* for each column: it describes the rows, and is no sample */
    const char ***labels; /* those columns' cells */
    const char **names, **codes;
    VECTOR(Series) series;
} Turning;

static bool is_wordy(const Frame *frame, size_t column)
{
    size_t words = 0, others = 0;
    for (size_t row = 0; row < frame->row_count; row++) {
        double value;
        const char *cell = record_cell(frame->rows[row], column);
        const CellKind kind = cell_read(&frame->notation, cell, &value);
        words += kind == CELL_WORD;
        others += kind == CELL_NUMBER || kind == CELL_MARK;
    }
    return words > others;
}

static const char **label_column(const Turning *turning, Meaning meaning)
{
    const size_t column = meaning_find(turning->frame->meanings, turning->frame->header.count, meaning);
    return column == NOT_FOUND ? NULL : turning->labels[column];
}

static const char **label_called(const Turning *turning, const char *name)
{
    for (size_t i = 0; i < turning->frame->header.count; i++)
        if (strcasecmp(turning->frame->header.items[i], name) == 0)
            return turning->labels[i];
    return NULL;
}

static void find_labels(Turning *turning)
{
    const Frame *frame = turning->frame;
    turning->is_label = NEW(turning->arena, bool, frame->header.count);
    size_t first_wordy = NOT_FOUND;
    for (size_t i = 0, leading = 1; i < frame->header.count; i++) {
        const Meaning meaning = frame->meanings[i];
        /* Remarks may follow the samples. */
        const bool wordy =
            (leading || (i + 1 == frame->header.count && !strpbrk(frame->header.items[i], "0123456789"))) &&
            is_wordy(frame, i);
        turning->is_label[i] =
            (i == 0 && frame->meanings[frame->header.count - 1] != MEANS_SAMPLE_NAME) || wordy ||
            (meaning >= MEANS_ACCEPTED_NAME && meaning <= MEANS_TAXON_DETAIL && meaning != MEANS_VALUE);
        leading = leading && turning->is_label[i];
        if (wordy && first_wordy == NOT_FOUND && meaning != MEANS_GROUP)
            first_wordy = i;
    }
    first_wordy = first_wordy == NOT_FOUND ? 0 : first_wordy;
    turning->is_label[first_wordy] = true;
    turning->labels = frame_columns(turning->arena, frame, turning->is_label);
    turning->codes = label_called(turning, "code");
    const char **choices[] = {label_column(turning, MEANS_ACCEPTED_NAME),
                              label_column(turning, MEANS_TAXON_NAME), label_called(turning, "name"),
                              turning->labels[first_wordy]};
    for (size_t i = 0; !turning->names && i < COUNT_OF(choices); i++)
        turning->names = choices[i];
}

/* A taxon's number of occurrences, or Hill's N2, lies between 1 and the number of samples. */
static bool is_occurrence_count(Arena *arena, const Frame *frame, size_t column)
{
    const Names known =
        names_from(WORDS("n2", "hill n2", "hills n2", "hill s n2", "occ", "n occ", "nocc", "occurrences"));
    if (names_find(known, name_words(arena, frame->header.items[column])) == NOT_FOUND)
        return false;
    for (size_t row = 0; row < frame->row_count; row++) {
        double value;
        cell_read(&frame->notation, record_cell(frame->rows[row], column), &value);
        if (value > (double)column || (value > 0 && value < 1))
            return false;
    }
    return strcasecmp(frame->header.items[column - 1], "N1") != 0;
}

static void leave_out_statistics(Turning *turning, Notes *notes)
{
    const Frame *frame = turning->frame;
    for (size_t i = frame->header.count - 1; i > 1; i--) {
        if (turning->is_label[i] || is_summary_name(turning->arena, frame->header.items[i]))
            continue;
        if (!is_occurrence_count(turning->arena, frame, i))
            return;
        turning->is_label[i] = true;
        note_warning(notes,
                     "'%s' (column %zu) looks like a statistic of the taxa, and was left out. Rename it if "
                     "it is a sample.",
                     frame->header.items[i], i + 1);
    }
}

static void add_series(Turning *turning, const char *name, Meaning meaning, Record record, int part)
{
    PUSH(turning->arena, &turning->series, (Series){name, meaning, record, part});
}

static bool has_three_part_ages(const Turning *turning, Record record)
{
    const char *cell = record.cells;
    for (size_t i = 0; i < turning->frame->header.count; i++, cell = cell_after(cell)) {
        const char *slash = strchr(cell, '/');
        if (!turning->is_label[i] && *cell)
            return slash && strchr(slash + 1, '/') && cell[strspn(cell, "0123456789/-.,")] == '\0';
    }
    return false;
}

static void add_sample_data(Turning *turning, const char *name, Meaning meaning, Record record)
{
    if (!has_three_part_ages(turning, record)) {
        add_series(turning, name, meaning < MEANS_ORGANISM ? meaning : MEANS_DETAIL, record, 0);
        return;
    }
    add_series(turning, name, MEANS_DETAIL, record, 2);
    add_series(turning, text_format(turning->arena, "%s older", name), MEANS_DETAIL, record, 1);
    add_series(turning, text_format(turning->arena, "%s younger", name), MEANS_DETAIL, record, 3);
}

static bool has_values(const Turning *turning, Record record)
{
    const char *cell = record.cells;
    for (size_t i = 0; i < turning->frame->header.count && i < record.count; i++, cell = cell_after(cell))
        if (!turning->is_label[i] && *cell)
            return true;
    return false;
}

/* The header holds the samples' names, unless its corner says that they are depths, say. */
static void add_headings(Turning *turning, const Meaning *row_meanings)
{
    const Frame *frame = turning->frame;
    RecordBuilder builder = {0};
    for (size_t i = 0; i < frame->header.count; i++)
        record_add(&builder, frame->header.items[i]);
    const Record header = record_finish(turning->arena, &builder, frame->header_line);
    buffer_free(&builder.text);
    size_t corner = 0;
    while (corner + 1 < frame->header.count && turning->is_label[corner + 1] &&
           frame->meanings[corner] > MEANS_AGE)
        corner++;
    const bool named_below = meaning_count(row_meanings, frame->row_count, MEANS_SAMPLE_NAME) > 0;
    if (frame->meanings[corner] <= MEANS_AGE)
        add_series(turning, frame->header.items[corner], frame->meanings[corner], header, 0);
    else if (has_values(turning, header))
        add_series(turning, named_below ? "heading" : "sample", MEANS_SAMPLE_ID, header, 0);
    if (!has_values(turning, frame->above))
        return;
    /* Tilia has the depths above the names, with no label. */
    const char *label = record_cell(frame->above, 0);
    const Meaning meaning = names_meanings(turning->arena, (Names){&label, 1})[0];
    if (*label ? meaning <= MEANS_AGE : turning->codes != NULL)
        add_series(turning, *label ? label : "depth", *label ? meaning : MEANS_DEPTH, frame->above, 0);
}

/* Among several chronologies, the user chooses. */
static void leave_chronology_open(Turning *turning)
{
    size_t ages = 0;
    for (size_t i = 0; i < turning->series.count; i++)
        ages += turning->series.items[i].meaning == MEANS_AGE;
    for (size_t i = 0; ages > 1 && i < turning->series.count; i++)
        if (turning->series.items[i].meaning == MEANS_AGE)
            turning->series.items[i].meaning = MEANS_DETAIL;
}

static bool choose_series(Turning *turning, const ReadOptions *options, Notes *notes, Error *err)
{
    Arena *arena = turning->arena;
    const Frame *frame = turning->frame;
    const size_t count = frame->row_count;
    const Variables taxa = {count,
                            COPY(arena, const char *, turning->names, count),
                            label_column(turning, MEANS_GROUP),
                            label_column(turning, MEANS_ELEMENT),
                            label_column(turning, MEANS_CONTEXT),
                            label_column(turning, MEANS_UNITS)};
    const Meaning *meanings = names_meanings(arena, (Names){turning->names, count});
    add_headings(turning, meanings);
    /* Tilia marks sample data with #, and Neotoma puts it before the first row that has an element. */
    size_t first_element = 0;
    while (taxa.elements && !turning->codes && first_element < count && !*taxa.elements[first_element])
        first_element++;
    for (size_t row = 0; row < count; row++) {
        const bool marked = turning->codes && *turning->codes[row] == '#';
        const bool classed = (taxa.groups && *taxa.groups[row]) || (taxa.elements && *taxa.elements[row]);
        const bool vacant = !has_values(turning, frame->rows[row]);
        if (marked || (row < first_element && first_element < count) ||
            (!classed && meanings[row] < MEANS_SUBTOTAL)) {
            if (!vacant)
                add_sample_data(turning, marked ? turning->codes[row] + 1 : taxa.names[row], meanings[row],
                                frame->rows[row]);
            taxa.names[row] = NULL;
        } else if (vacant && !classed && meanings[row] < MEANS_ORGANISM) {
            taxa.names[row] = NULL; /* a heading such as "Trees" */
        }
    }
    leave_chronology_open(turning);
    if (!variables_choose(arena, taxa, options, notes, err))
        return false;
    for (size_t row = 0; row < count; row++)
        if (taxa.names[row])
            add_series(turning, taxa.names[row],
                       meanings[row] == MEANS_UNKNOWN ? MEANS_ORGANISM : meanings[row], frame->rows[row], 0);
    return true;
}

static void add_part(RecordBuilder *builder, const char *cell, int part)
{
    for (int i = 1; i < part && *cell; i++)
        cell += strcspn(cell, "/") + (strchr(cell, '/') != NULL);
    const size_t length = part ? strcspn(cell, "/") : strlen(cell);
    record_add_span(builder, cell, part && strspn(cell, "-") == length ? 0 : length);
}

static void turn(const Turning *turning, Frame *out)
{
    Arena *arena = turning->arena;
    const size_t count = turning->series.count;
    const Series *series = turning->series.items;
    const char **next = NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        next[i] = series[i].record.cells;
    Sheet samples = {0};
    RecordBuilder builder = {0};
    for (size_t column = 0; column < turning->frame->header.count; column++) {
        for (size_t i = 0; i < count; i++) {
            const char *cell = column < series[i].record.count ? next[i] : "";
            if (!turning->is_label[column])
                add_part(&builder, cell, series[i].part);
            next[i] = cell_after(cell);
        }
        if (!turning->is_label[column])
            sheet_add(arena, &samples, record_finish(arena, &builder, turning->frame->column_places[column]));
    }
    buffer_free(&builder.text);
    out->rows = samples.records.items;
    out->row_count = samples.records.count;
}

bool transposed_turn(Arena *arena, const Frame *frame, const ReadOptions *options, Notes *notes, Frame *out,
                     Error *err)
{
    Turning turning = {.arena = arena, .frame = frame};
    find_labels(&turning);
    leave_out_statistics(&turning, notes);
    if (!choose_series(&turning, options, notes, err))
        return false;
    const size_t count = turning.series.count;
    const char **names = NEW(arena, const char *, count);
    Meaning *meanings = NEW(arena, Meaning, count);
    uint32_t *places = NEW(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = turning.series.items[i].name;
        meanings[i] = turning.series.items[i].meaning;
        places[i] = turning.series.items[i].record.line;
    }
    *out = (Frame){.header = {names, count},
                   .meanings = meanings,
                   .notation = frame->notation,
                   .row_word = frame->column_word,
                   .column_word = frame->row_word,
                   .column_places = places};
    turn(&turning, out);
    return out->row_count > 0 || fail(err, "it has no columns of samples; correct 'layout'");
}
