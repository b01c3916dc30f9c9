#include "stages/data/read/ids.h"

#include "engine/base/index.h"
#include "engine/base/number.h"
#include "stages/data/names.h"

bool key_from_setting(const Draft *draft, const Field *fields, size_t count, Key *out, Error *err)
{
    const Names id = draft->options->id;
    *out = (Key){0};
    if (id.count == 1 && text_equal(id.items[0], "row"))
        return true;
    if (id.count > COUNT_OF(out->positions))
        return fail(err, "'id' can join at most %zu columns", COUNT_OF(out->positions));
    const char **names = NEW(draft->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = fields[i].name;
    for (; out->count < id.count; out->count++)
        if (!name_lookup(draft->arena, (Names){names, count}, id.items[out->count], "column",
                         &out->positions[out->count], err))
            return fail_within(err, "id");
    return true;
}

static bool is_absent(const Field *field, size_t row)
{
    return field->cells ? !*field->cells[row] || strcmp(field->cells[row], "NA") == 0
                        : isnan(field->numbers[row]);
}

size_t field_find_complete(const Field *fields, size_t count, size_t rows, Meaning meaning)
{
    for (size_t i = 0; i < count; i++) {
        size_t row = 0;
        while (fields[i].meaning == meaning && row < rows && !is_absent(&fields[i], row))
            row++;
        if (row == rows)
            return i;
    }
    return NOT_FOUND;
}

const char *key_text(Arena *arena, const Field *fields, Key key, size_t row)
{
    const char *text = field_cell(arena, &fields[key.positions[0]], row);
    for (size_t i = 1; i < key.count; i++)
        text = text_format(arena, "%s/%s", text, field_cell(arena, &fields[key.positions[i]], row));
    return text;
}

/* The first row whose key an earlier row has, or NOT_FOUND. */
static size_t find_repeat(const Draft *draft, Key key, size_t *earlier)
{
    Index *seen = index_create(draft->arena, draft->rows);
    for (size_t row = 0; row < draft->rows; row++)
        if ((*earlier = index_add(seen, key_text(draft->arena, draft->fields.items, key, row), row)) != row)
            return row;
    return NOT_FOUND;
}

static bool is_unique(const Draft *draft, Key key)
{
    size_t earlier;
    return find_repeat(draft, key, &earlier) == NOT_FOUND;
}

static void remove_field(Draft *draft, size_t position)
{
    Field *fields = draft->fields.items;
    memmove(fields + position, fields + position + 1, (--draft->fields.count - position) * sizeof *fields);
}

static bool has_role(const Draft *draft, const Field *field)
{
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (text_equal(draft->options->roles[role], field->name))
            return true;
    return field->meaning == MEANS_DEPTH || field->meaning == MEANS_AGE;
}

bool draft_set_ids(Draft *draft, Key key, Error *err)
{
    const char *word = draft->frame->row_word;
    for (size_t i = 0; i < key.count; i++)
        for (size_t row = 0; draft->fields.items[key.positions[i]].cells && row < draft->rows; row++)
            if (!*draft->fields.items[key.positions[i]].cells[row])
                return fail(err,
                            "%s %u has no sample id under '%s'; fill it in, or set 'id' to another column or "
                            "to 'row'",
                            word, draft->lines[row], draft->fields.items[key.positions[i]].name);
    size_t earlier;
    const size_t repeat = key.count > 0 ? find_repeat(draft, key, &earlier) : NOT_FOUND;
    if (repeat != NOT_FOUND)
        return fail(
            err,
            "sample '%s' appears twice, in %ss %u and %u; rename or remove one, or set 'id' to the column or "
            "columns that tell samples apart, or to 'row' (if each row is one taxon's, set 'layout: long')",
            key_text(draft->arena, draft->fields.items, key, repeat), word, draft->lines[earlier],
            draft->lines[repeat]);
    draft->ids = NEW(draft->result, const char *, draft->rows);
    for (size_t row = 0; row < draft->rows; row++)
        draft->ids[row] =
            key.count > 0 ? text_copy(draft->result, key_text(draft->arena, draft->fields.items, key, row))
                          : number_text(draft->result, (double)row + 1);
    if (key.count == 0)
        return true;
    const size_t last = key.positions[key.count - 1];
    const Field *field = &draft->fields.items[last];
    if (key.count == 1 ? !has_role(draft, field) : text_equal(field->name, "sample"))
        remove_field(draft, last);
    return true;
}

static bool counts_rows(const Draft *draft, const Field *field)
{
    /* R counts from 1 and pandas from 0. */
    const double first = text_equal(field_cell(draft->arena, field, 0), "0") ? 0 : 1;
    for (size_t row = 0; row < draft->rows; row++) {
        char number[NUMBER_TEXT_SIZE];
        number_format(first + (double)row, number);
        if (strcmp(field_cell(draft->arena, field, row), number) != 0)
            return false;
    }
    return true;
}

static bool is_text(const Draft *draft, const Field *field)
{
    bool word = false;
    for (size_t row = 0; field->cells && row < draft->rows; row++) {
        double value;
        if (!*field->cells[row])
            return false;
        word = word || cell_read(&draft->frame->notation, field->cells[row], &value) == CELL_WORD;
    }
    return word;
}

/* Samples that are numbered afresh in each core are told apart by the core. */
static Key qualify(const Draft *draft, Key key)
{
    if (!draft_field(draft, MEANS_RECORD) || is_unique(draft, key))
        return key;
    for (size_t i = 0; i < draft->fields.count; i++) {
        const Key joined = {{i, key.positions[0]}, 2};
        if (draft->fields.items[i].meaning == MEANS_RECORD && is_unique(draft, joined))
            return joined;
    }
    return key;
}

static Key guess_key(const Draft *draft)
{
    const Field *fields = draft->fields.items;
    for (Meaning meaning = MEANS_SAMPLE_NAME; meaning <= MEANS_SAMPLE_ID; meaning++) {
        const size_t found = field_find_complete(fields, draft->fields.count, draft->rows, meaning);
        if (found != NOT_FOUND)
            return qualify(draft, (Key){{found}, 1});
    }
    if (draft->fields.count == 0)
        return (Key){0};
    /* A gap among names is to be reported; a column with none at all is passed over. */
    const Key first = {{0}, 1};
    if (fields[0].meaning <= MEANS_SAMPLE_ID && !is_absent(&fields[0], 0))
        return first;
    if (!*fields[0].name)
        return first;
    const bool leads = draft->taxa.count == 0 || draft->taxa.items[0].place > fields[0].place;
    return leads && is_text(draft, &fields[0]) && is_unique(draft, first) ? first : (Key){0};
}

bool draft_name_samples(Draft *draft, Error *err)
{
    if (draft->ids)
        return true;
    if (draft->fields.count > 0 && !*draft->fields.items[0].name && counts_rows(draft, draft->fields.items))
        remove_field(draft, 0);
    Key key;
    if (draft->options->id.count > 0)
        return key_from_setting(draft, draft->fields.items, draft->fields.count, &key, err) &&
               draft_set_ids(draft, key, err);
    key = guess_key(draft);
    draft->numbered = key.count == 0;
    if (key.count == 0)
        note(draft->notes, "No column names the samples, so they are numbered by row; 'id' can name one.");
    else if (key.count == 2)
        note(draft->notes, "Sample ids join '%s' and '%s'.", draft->fields.items[key.positions[0]].name,
             draft->fields.items[key.positions[1]].name);
    return draft_set_ids(draft, key, err);
}
