/* Reading a table as `ingest` would, and finding the settings that say aloud what it chose. */
#include "stages/init/init.h"

#include "engine/base/file.h"
#include "engine/base/index.h"
#include "stages/catalog.h"
#include "stages/data/read/draft.h"
#include "stages/data/read/format.h"
#include "stages/data/read/read.h"

enum { MOST_TAXA_LISTED = 12 };

static const ReadOptions *options_from(Arena *arena, const Node *settings, Error *err)
{
    Problems problems = {.arena = arena};
    ParamReader reader = {.arena = arena, .problems = &problems};
    const void *options;
    if (spec_read(&reader, &catalog_find(&varve_catalog, "ingest")->spec, settings, &options))
        return &((const IngestOptions *)options)->read;
    error_set(err, "--set: %s", problems.list.items[0].message);
    return NULL;
}

static bool read_with(Arena *arena, const Node *settings, Survey *out, Error *err)
{
    const ReadOptions *options = options_from(arena, settings, err);
    const char *path = node_get(settings, "file")->text;
    *out = (Survey){.settings = settings, .notes = {.arena = arena}};
    if (!options)
        return false;
    if (read_dataset(arena, path, path, options, &out->notes, &out->data, err))
        return true;
    if (file_exists(path))
        error_set(err, "%s\nTo give a setting here: varve init FILE --set SETTING=VALUE",
                  text_copy(arena, err->message));
    return false;
}

/* The samples and the warnings. A setting must change neither: it would hide the doubt behind a warning. */
static Hash outcome_of(const Survey *survey)
{
    Writer writer = {0};
    dataset_kind.save(&survey->data, &writer);
    for (size_t i = 0; i < survey->notes.list.count; i++)
        if (survey->notes.list.items[i].level == NOTE_WARNING)
            write_text(&writer, survey->notes.list.items[i].text);
    const Hash hash = hash_bytes(buffer_bytes(&writer.bytes));
    writer_free(&writer);
    return hash;
}

static bool has_outcome(const Node *settings, Hash outcome)
{
    Arena *scratch = arena_create();
    Survey survey;
    Error ignored;
    const bool same =
        read_with(scratch, settings, &survey, &ignored) && hash_equal(outcome_of(&survey), outcome);
    arena_destroy(scratch);
    return same;
}

static void put(Arena *arena, Node *map, const char *key, const Node *value)
{
    if (value)
        node_append(arena, map, node_scalar(arena, key, NULL), value);
}

static const Node *word(Arena *arena, const char *text)
{
    return text && *text ? node_scalar(arena, text, NULL) : NULL;
}

static const Node *list_of(Arena *arena, Names names)
{
    Node *list = node_new(arena, NODE_LIST, NULL);
    for (size_t i = 0; i < names.count; i++)
        node_append(arena, list, NULL, node_scalar(arena, names.items[i], NULL));
    return list;
}

/* The first column that has the ids in order, perhaps among rows that were left out. */
static const char *id_column(const Frame *frame, Names ids)
{
    enum { COLUMNS_TRIED = 64 };
    for (size_t column = 0; column < frame->header.count && column < COLUMNS_TRIED; column++) {
        size_t found = 0;
        for (size_t row = 0; row < frame->row_count && found < ids.count; row++)
            found += text_equal(record_cell(frame->rows[row], column), ids.items[found]);
        if (found == ids.count)
            return frame->header.items[column];
    }
    return NULL;
}

static const Node *taxa_selection(Arena *arena, Names header, Names taxa)
{
    if (taxa.count <= MOST_TAXA_LISTED)
        return taxa.count ? list_of(arena, taxa) : word(arena, "none");
    const size_t from = names_find(header, taxa.items[0]),
                 to = names_find(header, taxa.items[taxa.count - 1]);
    if (from == NOT_FOUND || to == NOT_FOUND)
        return NULL;
    const Index *chosen = index_of_names(arena, taxa);
    NameVector others = {0};
    for (size_t column = from; column < to; column++)
        if (index_find(chosen, header.items[column]) == NOT_FOUND)
            PUSH(arena, &others, header.items[column]);
    Node *range = node_new(arena, NODE_MAP, NULL);
    put(arena, range, "from", word(arena, taxa.items[0]));
    put(arena, range, "to", word(arena, taxa.items[taxa.count - 1]));
    put(arena, range, "except", others.count ? list_of(arena, NAMES_OF(others)) : NULL);
    return range;
}

/* Settings that probably say what the reader did. */
static const Node *guess_choices(Arena *arena, const Frame *frame, Layout layout, const Dataset *data)
{
    static const char *const layouts[] = {
        [LAYOUT_WIDE] = "wide", [LAYOUT_TRANSPOSED] = "transposed", [LAYOUT_LONG] = "long"};
    const size_t depth = meaning_find(frame->meanings, frame->header.count, MEANS_DEPTH);
    const bool has_ids = layout == LAYOUT_WIDE && hash_is_none(data->ids.numbered_in);
    Node *choices = node_new(arena, NODE_MAP, NULL);
    put(arena, choices, "layout", word(arena, layouts[layout]));
    put(arena, choices, "id", has_ids ? word(arena, id_column(frame, data->ids.names)) : NULL);
    put(arena, choices, "lon", word(arena, data->roles[ROLE_LON]));
    put(arena, choices, "lat", word(arena, data->roles[ROLE_LAT]));
    put(arena, choices, "depth",
        data->roles[ROLE_DEPTH] && depth != NOT_FOUND ? word(arena, frame->header.items[depth]) : NULL);
    put(arena, choices, "age", word(arena, data->roles[ROLE_AGE]));
    put(arena, choices, "taxa",
        layout == LAYOUT_WIDE ? taxa_selection(arena, frame->header, data->taxa) : NULL);
    put(arena, choices, "units", data->taxa.count ? word(arena, units_names[data->units]) : NULL);
    return choices;
}

static const Node *find_choices(Arena *arena, const Survey *survey, Error *err)
{
    Arena *scratch = arena_create();
    const ReadOptions *options = options_from(scratch, survey->settings, err);
    Sheet sheet;
    Frame frame;
    Layout layout;
    const bool ok =
        options &&
        format_read(scratch, node_get(survey->settings, "file")->text, &options->format, NULL, &sheet, err) &&
        frame_find(scratch, &sheet, &options->format, NULL, &frame, err) &&
        layout_find(scratch, &frame, options, &layout, err);
    if (ok)
        frame_spell(scratch, &frame);
    const Node *choices =
        ok ? node_literal(arena, node_flow(scratch, guess_choices(scratch, &frame, layout, &survey->data)))
           : NULL;
    arena_destroy(scratch);
    return choices;
}

/* Adds those of `count` choices that leave the outcome as it is. Usually all do, at the cost of one reading.
 */
static const Node *add_choices(Arena *arena, const Node *settings, const NodeEntry *choices, size_t count,
                               Hash outcome)
{
    const Node *with_all = settings;
    for (size_t i = 0; i < count; i++)
        if (!node_entry(settings, choices[i].key->text))
            with_all = node_with(arena, with_all, choices[i].key->text, choices[i].value);
    if (with_all == settings || has_outcome(with_all, outcome))
        return with_all;
    if (count == 1)
        return settings;
    settings = add_choices(arena, settings, choices, count / 2, outcome);
    return add_choices(arena, settings, choices + count / 2, count - count / 2, outcome);
}

bool init_survey(Arena *arena, const Node *given, Survey *out, Error *err)
{
    const Node *choices = read_with(arena, given, out, err) ? find_choices(arena, out, err) : NULL;
    if (choices)
        out->settings = add_choices(arena, given, choices->items, choices->count, outcome_of(out));
    return choices != NULL;
}
