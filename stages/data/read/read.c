#include "stages/data/read/read.h"

#include "stages/data/read/draft.h"
#include "stages/data/read/format.h"

/* Work that lasts only as long as one file is being read. */
typedef struct {
    Arena *arena;
    Notes notes;
    Frame frame;
} Reading;

static bool begin(Reading *reading, const char *path, const FormatOptions *options, Error *err)
{
    Arena *arena = arena_create();
    *reading = (Reading){.arena = arena, .notes = {.arena = arena}};
    Sheet sheet;
    return format_read(arena, path, options, &reading->notes, &sheet, err) &&
           frame_find(arena, &sheet, options, &reading->notes, &reading->frame, err);
}

static bool end(Reading *reading, bool ok, const char *called, Notes *notes, Error *err)
{
    for (size_t i = 0; i < reading->notes.list.count; i++) {
        const Note *made = &reading->notes.list.items[i];
        (made->level == NOTE_WARNING ? note_warning : note)(notes, "%s: %s", called, made->text);
    }
    arena_destroy(reading->arena);
    return ok || fail_within(err, "%s", called);
}

typedef Column (*ColumnMaker)(Arena *, const Notation *, const char *, Names);

static bool read_columns(Arena *arena, const char *path, const char *called, const FormatOptions *options,
                         ColumnMaker make, Notes *notes, Table *out, Error *err)
{
    Reading reading;
    const bool ok = begin(&reading, path, options ? options : &(FormatOptions)FORMAT_DEFAULTS, err);
    if (ok) {
        Frame *frame = &reading.frame;
        frame_spell(reading.arena, frame);
        const char ***cells = frame_columns(reading.arena, frame, NULL);
        *out = (Table){.rows = frame->row_count};
        for (size_t i = 0; i < frame->header.count; i++)
            table_add(arena, out,
                      make(arena, &frame->notation, frame->header.items[i], (Names){cells[i], out->rows}));
    }
    return end(&reading, ok, called, notes, err);
}

bool read_table(Arena *arena, const char *path, const char *called, const FormatOptions *options,
                Notes *notes, Table *out, Error *err)
{
    return read_columns(arena, path, called, options, cells_to_column, notes, out, err);
}

bool read_text_table(Arena *arena, const char *path, const char *called, const FormatOptions *options,
                     Notes *notes, Table *out, Error *err)
{
    return read_columns(arena, path, called, options, cells_to_texts, notes, out, err);
}

static bool start_draft(Draft *draft, Frame *frame, Error *err)
{
    if (frame->row_count == 0)
        return fail(err, "it has a header but no rows");
    const ReadOptions *options = draft->options;
    Layout layout;
    if (!layout_find(draft->arena, frame, options, &layout, err))
        return false;
    if (layout != LAYOUT_WIDE || options->marks.count > 0)
        frame_spell(draft->arena, frame);
    if (layout == LAYOUT_LONG)
        return long_read(draft, err);
    if (layout == LAYOUT_WIDE && options->groups.count + options->elements.count > 0)
        return fail(err,
                    "a table with taxa in columns has no groups or elements; choose with 'taxa' instead");
    if (layout == LAYOUT_TRANSPOSED) {
        const Frame written = *frame;
        if (options->layout == UNSET_CHOICE)
            note(draft->notes, "Read with a sample in each column; 'layout' can say otherwise.");
        if (!transposed_turn(draft->arena, &written, options, draft->notes, frame, err))
            return false;
    }
    return wide_read(draft, err) &&
           (options->layout != UNSET_CHOICE || layout != LAYOUT_WIDE || draft_check_orientation(draft, err));
}

static void note_choice(const Draft *draft, const Dataset *data)
{
    const Names taxa = data->taxa, others = table_names(draft->arena, &data->columns);
    if (taxa_are_given(draft->options))
        return;
    const char *described = others.count > 0 ? names_join(draft->arena, others, 60) : "none";
    if (taxa.count == 0)
        note(draft->notes, "Found no taxa. Descriptive columns: %s.", described);
    else
        note(draft->notes, "Took %zu as %s: %s. Descriptive columns: %s.", taxa.count,
             draft->predictors ? "predictors" : "taxa", names_join(draft->arena, taxa, 12), described);
}

/* Two tables in one file are different sources. */
static bool hash_source(const Draft *draft, const char *path, Hash *out, Error *err)
{
    const FormatOptions *format = &draft->options->format;
    if (!hash_file(path, out, err))
        return false;
    *out = hash_text(text_format(draft->arena, "%s %s %s %ld %zu", hash_hex(*out).text,
                                 format->sheet ? format->sheet : "",
                                 names_join(draft->arena, format->objects, format->objects.count),
                                 format->header > 0 ? format->header : 0, draft->rows));
    return true;
}

static bool finish_draft(Draft *draft, const char *path, Dataset *out, Error *err)
{
    draft_drop_total_row(draft);
    if (!draft_name_samples(draft, err) || !draft_check_cells(draft, err) || !draft_tidy_taxa(draft, err))
        return false;
    draft_drop_axes(draft);
    draft_drop_sums(draft);
    if (!draft_find_units(draft, err))
        return false;
    draft_warn_of_spike(draft);
    draft_warn_of_lost_taxa(draft);
    const char **taxa = NEW(draft->result, const char *, draft->taxa.count);
    for (size_t i = 0; i < draft->taxa.count; i++)
        taxa[i] = text_copy(draft->result, draft->taxa.items[i].name);
    *out = (Dataset){.ids.names = {draft->ids, draft->rows},
                     .taxa = {taxa, draft->taxa.count},
                     .values = draft->options->only_to_store ? draft->dense : *draft_matrix(draft),
                     .units = draft->units,
                     .lines = COPY(draft->result, uint32_t, draft->lines, draft->rows),
                     .line_word = draft->frame->row_word};
    out->packed = draft->packed;
    if (!draft_describe(draft, out, err) ||
        (draft->numbered && !hash_source(draft, path, &out->ids.numbered_in, err)))
        return false;
    note_choice(draft, out);
    dataset_start(draft->result, out, draft->row_sums);
    double *counted = COPY(draft->result, double, out->counted, draft->rows);
    for (size_t row = 0; draft->sum_unknown && row < draft->rows; row++)
        counted[row] = draft->sum_unknown[row] ? (double)NAN : counted[row];
    out->counted = counted;
    return occurrences_clean(draft, out, err);
}

bool read_dataset(Arena *arena, const char *path, const char *called, const ReadOptions *options,
                  Notes *notes, Dataset *out, Error *err)
{
    static const ReadOptions defaults = READ_DEFAULTS;
    options = options ? options : &defaults;
    Reading reading;
    bool ok = begin(&reading, path, &options->format, err);
    Draft draft = {.arena = reading.arena,
                   .result = arena,
                   .options = options,
                   .notes = &reading.notes,
                   .frame = &reading.frame,
                   .taxa_chosen = taxa_are_given(options),
                   .predictors = options->units == UNITS_OTHER,
                   .units = UNITS_OTHER};
    ok = ok && start_draft(&draft, &reading.frame, err) && finish_draft(&draft, path, out, err);
    return end(&reading, ok, called, notes, err);
}
