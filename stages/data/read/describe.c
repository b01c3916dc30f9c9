/* Descriptive columns: their types, their gaps and their roles. */
#include "engine/base/index.h"
#include "engine/base/number.h"
#include "stages/data/names.h"
#include "stages/data/read/draft.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const role_settings[ROLE_COUNT] = {"lon", "lat", "depth", "age"};

static Names cells_of(const Draft *draft, const Field *field)
{
    return (Names){field->cells, draft->rows};
}

typedef struct {
    size_t numbers, others;
    size_t dashes; /* among the others */
    size_t first_other;
    double least, most;
} Census;

/* Among numbers these can only mean a gap, though among counts they might mean 0. */
static bool is_dash(const char *cell)
{
    return cell[strspn(cell, "-?.")] == '\0' || strcmp(cell, "\u2013") == 0 || strcasecmp(cell, "na") == 0 ||
           strcasecmp(cell, "nd") == 0;
}

static Census take_census(const Draft *draft, const Field *field)
{
    Census census = {.least = INFINITY, .most = -INFINITY};
    for (size_t row = 0; row < draft->rows; row++) {
        double value;
        const CellKind kind = field_read(draft, field, row, &value);
        if (kind > CELL_MISSING && census.others++ == 0)
            census.first_other = row;
        census.dashes += kind > CELL_MISSING && is_dash(field->cells[row]);
        if (kind == CELL_NUMBER && !is_missing_code(&draft->frame->notation, value)) {
            census.numbers++;
            census.least = value < census.least ? value : census.least;
            census.most = value > census.most ? value : census.most;
        }
    }
    return census;
}

static bool is_unclear_number(const char *cell)
{
    return strpbrk(cell, ",.") && cell[strspn(cell, "-0123456789,.")] == '\0';
}

static const Field *field_with_numbers(const Draft *draft, Meaning meaning)
{
    for (size_t i = 0; i < draft->fields.count; i++) {
        const Field *field = &draft->fields.items[i];
        if (field->meaning == meaning) {
            const Census census = take_census(draft, field);
            /* "1,450" is a number once 'decimal' is set, so it stops the run instead. */
            if (census.others > 0 ? is_unclear_number(field->cells[census.first_other]) : census.numbers > 0)
                return field;
            if (census.others > 0 && meaning != MEANS_X && meaning != MEANS_Y)
                note_warning(draft->notes,
                             "'%s' is kept only as a label, since %s has '%s', not a plain number; to use "
                             "it, correct that or list it under 'missing'.",
                             field->name, draft_sample(draft, census.first_other),
                             field->cells[census.first_other]);
        }
    }
    return NULL;
}

static bool is_within(const Draft *draft, const Field *field, double limit)
{
    const Census census = take_census(draft, field);
    return census.least >= -limit && census.most <= limit;
}

static void clear_dashes(const Draft *draft, const Field *field)
{
    size_t row = field->numbers ? draft->rows : 0;
    while (row < draft->rows &&
           (!*field->cells[row] || text_equal(field->cells[row], "NA") || !is_dash(field->cells[row])))
        row++;
    const Census census = row < draft->rows ? take_census(draft, field) : (Census){0};
    if (census.numbers == 0 || census.dashes == 0 || census.dashes < census.others)
        return;
    note(draft_column_notes(draft), "Read '%s' under '%s' as missing, in %s%s.", field->cells[row],
         field->name, draft_sample(draft, row),
         census.dashes > 1 ? text_format(draft->arena, " and %zu more", census.dashes - 1) : "");
    for (; row < draft->rows; row++)
        field->cells[row] = is_dash(field->cells[row]) ? "" : field->cells[row];
}

static void recognise_roles(const Draft *draft, const Field *roles[ROLE_COUNT])
{
    static const Meaning meanings[ROLE_COUNT] = {MEANS_LON, MEANS_LAT, MEANS_DEPTH, MEANS_AGE};
    for (size_t role = 0; role < ROLE_COUNT; role++)
        roles[role] = field_with_numbers(draft, meanings[role]);
    if (draft_is_darwin_core(draft))
        roles[ROLE_DEPTH] = NULL; /* it is that of the water, in metres */
    if (roles[ROLE_LON] || roles[ROLE_LAT])
        return;
    const Field *x = field_with_numbers(draft, MEANS_X), *y = field_with_numbers(draft, MEANS_Y);
    if (x && y && is_within(draft, x, 180) && is_within(draft, y, 90)) {
        roles[ROLE_LON] = x;
        roles[ROLE_LAT] = y;
    }
}

static bool find_roles(const Draft *draft, const Field *roles[ROLE_COUNT], Error *err)
{
    const char **names = NEW(draft->arena, const char *, draft->fields.count);
    for (size_t i = 0; i < draft->fields.count; i++)
        names[i] = draft->fields.items[i].name;
    recognise_roles(draft, roles);
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        const char *name = draft->options->roles[role];
        size_t position;
        if (!name)
            continue;
        if (!name_lookup(draft->arena, (Names){names, draft->fields.count}, name, "column", &position, err))
            return fail_within(err, "%s", role_settings[role]);
        for (size_t other = 0; other < ROLE_COUNT; other++)
            if (roles[other] == &draft->fields.items[position] && !draft->options->roles[other])
                roles[other] = NULL;
        roles[role] = &draft->fields.items[position];
    }
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        const Census census = roles[role] ? take_census(draft, roles[role]) : (Census){0};
        if (census.others > 0)
            return fail(
                err,
                "%s has '%s' under '%s', which must be a number; correct it, or list it under 'missing'%s",
                draft_sample(draft, census.first_other), roles[role]->cells[census.first_other],
                roles[role]->name,
                is_unclear_number(roles[role]->cells[census.first_other])
                    ? ", or set 'decimal' to point or comma"
                    : "");
    }
    return true;
}

static Column make_column(const Draft *draft, const Field *field, bool has_role)
{
    const Notation *notation = &draft->frame->notation;
    Column column = has_role || field->numbers
                        ? (Column){.name = text_copy(draft->result, field->name), .numbers = field->numbers}
                        : cells_to_column(draft->result, notation, field->name, cells_of(draft, field));
    if (column.texts) {
        const Census census = take_census(draft, field);
        const bool numeric =
            field->meaning == MEANS_ENVIRONMENT ? census.numbers > 0 : census.numbers >= 4 * census.others;
        if (census.others > 0 && numeric && field->meaning > MEANS_DETAIL)
            note_warning(draft_column_notes(draft),
                         "'%s' holds numbers, but is read as text because %s has '%s'; if that marks a gap, "
                         "list it under 'missing'.",
                         field->name, draft_sample(draft, census.first_other),
                         field->cells[census.first_other]);
        return column;
    }
    double *numbers =
        column.numbers ? (double *)column.numbers : NEW_UNSET(draft->result, double, draft->rows);
    for (size_t row = 0; !column.numbers && row < draft->rows; row++)
        field_read(draft, field, row, &numbers[row]);
    size_t codes = 0, first = 0;
    const char *code = NULL;
    for (size_t row = 0; row < draft->rows; row++)
        if (is_missing_code(notation, numbers[row])) {
            first = codes++ ? first : row;
            code = code ? code : field_cell(draft->arena, field, row);
            numbers[row] = NAN;
        }
    if (codes > 0)
        note(draft_column_notes(draft), "Read %s under '%s' as missing, in %s%s.", code, field->name,
             draft_sample(draft, first),
             codes > 1 ? text_format(draft->arena, " and %zu more", codes - 1) : "");
    column.numbers = numbers;
    return column;
}

/* Shifts the decimal point, since 0.07 x 100 is not 7 in binary. */
static double times_power_of_ten(double value, int power)
{
    char text[NUMBER_TEXT_SIZE + 8];
    const size_t length = number_format(value, text);
    if (!isfinite(value) || strchr(text, 'e'))
        return value * pow(10, power);
    snprintf(text + length, sizeof text - length, "e%d", power);
    return strtod(text, NULL);
}

static void convert_depth(const Draft *draft, Column *depth)
{
    const char *words = name_words(draft->arena, depth->name);
    const char *joined = strstr(words, "depth"); /* as in DepthMetres */
    words = joined ? text_format(draft->arena, "%s %s", words, joined + strlen("depth")) : words;
    const bool metres =
        words_have_any(words, WORDS("m", "м", "metre", "metres", "meter", "meters", "mbsf", "mblf", "mcd"));
    if (metres ||
        words_have_any(words, WORDS("mm", "мм", "millimetre", "millimetres", "millimeter", "millimeters"))) {
        double *centimetres = NEW(draft->result, double, draft->rows);
        for (size_t row = 0; row < draft->rows; row++)
            centimetres[row] = times_power_of_ten(depth->numbers[row], metres ? 2 : -1);
        depth->numbers = centimetres;
        note(draft_column_notes(draft), "Converted '%s' from %s to 'depth' in cm.", depth->name,
             metres ? "metres" : "millimetres");
    } else if (!strstr(words, "cm") && !strstr(words, "centim") && !strstr(words, "см")) {
        note(draft_column_notes(draft), "Took '%s' to be in cm, since it names no other unit.", depth->name);
    }
    depth->name = "depth";
}

static bool check_coordinates(const Draft *draft, const Dataset *data, Error *err)
{
    const double *lon = dataset_role(data, ROLE_LON), *lat = dataset_role(data, ROLE_LAT);
    for (size_t row = 0; row < draft->rows; row++) {
        const bool bad_lat = lat && fabs(lat[row]) > 90;
        if (!bad_lat && !(lon && (lon[row] < -180 || lon[row] > 360)))
            continue;
        const bool swapped = bad_lat && lon && fabs(lon[row]) <= 90 && fabs(lat[row]) <= 360;
        return fail(err, "%s has a %s of %s under '%s', which is not possible; %s", draft_sample(draft, row),
                    bad_lat ? "latitude" : "longitude",
                    number_text(draft->arena, bad_lat ? lat[row] : lon[row]),
                    data->roles[bad_lat ? ROLE_LAT : ROLE_LON],
                    swapped ? "latitude and longitude may be swapped: correct the file or, if all rows are "
                              "swapped, set 'lat' and 'lon' to each other's columns"
                            : "give coordinates in decimal degrees, or list the value under 'missing'");
    }
    return true;
}

/* A name that is taken gets a number. */
static const char *claim_name(const Draft *draft, Index *taken, const char *name, size_t position)
{
    const char *stem = *name ? name : "unnamed", *unique = stem;
    for (size_t number = 2; index_find(taken, unique) != NOT_FOUND; number += 1 + (number > 9) * position)
        unique = text_format(draft->result, "%s_%zu", stem, number);
    index_add(taken, unique, 0);
    if (unique != stem)
        note_warning(draft_column_notes(draft),
                     "A column called '%s' is kept as '%s', since that name is taken.", stem, unique);
    return unique;
}

static bool is_blank(const Draft *draft, const Field *field)
{
    const Census census = take_census(draft, field);
    return census.numbers + census.others == 0;
}

static int compare_places(const void *first, const void *second)
{
    const Field *a = first, *b = second;
    return a->place != b->place ? (a->place > b->place) - (a->place < b->place) : strcmp(a->name, b->name);
}

bool draft_describe(Draft *draft, Dataset *data, Error *err)
{
    if (draft->fields.count > 1)
        qsort(draft->fields.items, draft->fields.count, sizeof(Field), compare_places);
    for (size_t i = 0; i < draft->fields.count; i++)
        clear_dashes(draft, &draft->fields.items[i]);
    const Field *roles[ROLE_COUNT];
    if (!find_roles(draft, roles, err))
        return false;
    Index *taken = index_of_names(draft->arena, data->taxa);
    if (index_add(taken, "sample", data->taxa.count) != data->taxa.count ||
        (roles[ROLE_DEPTH] && index_add(taken, "depth", data->taxa.count) != data->taxa.count))
        return fail(err, "a taxon cannot be called 'sample' or 'depth'; leave that column out of 'taxa'");
    data->columns = (Table){.rows = draft->rows};
    for (size_t i = 0; i < draft->fields.count; i++) {
        const Field *field = &draft->fields.items[i];
        if (!*field->name && is_blank(draft, field))
            continue;
        bool plays[ROLE_COUNT], has_role = false;
        for (size_t role = 0; role < ROLE_COUNT; role++) {
            plays[role] = roles[role] == field;
            has_role |= plays[role];
        }
        Column column = make_column(draft, field, has_role);
        if (plays[ROLE_DEPTH])
            convert_depth(draft, &column);
        else
            column.name = claim_name(draft, taken, column.name, i);
        for (size_t role = 0; role < ROLE_COUNT; role++)
            data->roles[role] = plays[role] ? column.name : data->roles[role];
        table_add(draft->result, &data->columns, column);
    }
    return check_coordinates(draft, data, err);
}
