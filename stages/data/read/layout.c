/* Telling wide, transposed and long tables apart. What is not plainly one of the last two is wide. */
#include "stages/data/names.h"
#include "stages/data/read/draft.h"

enum { ROWS_SAMPLED = 300 }; /* fewer than sheet_from_table() spells */

static size_t count_of(const Frame *frame, Meaning meaning)
{
    return meaning_count(frame->meanings, frame->header.count, meaning);
}

static size_t count_numbers(const Frame *frame, Names cells)
{
    size_t numbers = 0;
    for (size_t i = 0; i < cells.count; i++) {
        double value;
        numbers += cell_read(&frame->notation, cells.items[i], &value) == CELL_NUMBER;
    }
    return numbers;
}

static Names leading_cells(Arena *arena, const Frame *frame, size_t column)
{
    const size_t count = frame->row_count < ROWS_SAMPLED ? frame->row_count : ROWS_SAMPLED;
    const char **cells = NEW(arena, const char *, count);
    for (size_t row = 0; row < count; row++)
        cells[row] = record_cell(frame->rows[row], column);
    return (Names){cells, count};
}

/* The first column but for R's row numbers. */
static size_t first_named(const Frame *frame)
{
    return frame->header.count > 3 && !*frame->header.items[0];
}

/* Three columns, of which the first has a name that says nothing else. */
static bool is_triple(const Frame *frame)
{
    const size_t first = first_named(frame);
    return frame->header.count == first + 3 && frame->meanings[first] > MEANS_TAXON_DETAIL;
}

static bool is_long(const Frame *frame)
{
    const size_t samples = count_of(frame, MEANS_SAMPLE_NAME) + count_of(frame, MEANS_SAMPLE_ID) +
                           count_of(frame, MEANS_DEPTH) + count_of(frame, MEANS_AGE) +
                           count_of(frame, MEANS_RECORD);
    const bool names = count_of(frame, MEANS_ACCEPTED_NAME) + count_of(frame, MEANS_TAXON_NAME) +
                           count_of(frame, MEANS_ORIGINAL_NAME) >
                       0;
    const bool located = count_of(frame, MEANS_LAT) + count_of(frame, MEANS_Y) > 0;
    /* With coordinates, a site's list of species and numbers may as well be occurrences. */
    const bool keyed = located ? samples > count_of(frame, MEANS_RECORD) + count_of(frame, MEANS_SAMPLE_ID)
                               : samples > 0 || is_triple(frame);
    return names && count_of(frame, MEANS_VALUE) > 0 && keyed && count_of(frame, MEANS_ORGANISM) == 0;
}

static size_t count_repeats(Names cells)
{
    size_t repeats = 0;
    for (size_t i = 0; i < cells.count; i++)
        repeats += *cells.items[i] && names_find(cells, cells.items[i]) != i;
    return repeats;
}

static bool names_organisms(Arena *arena, Names cells)
{
    const size_t organisms = meaning_count(names_meanings(arena, cells), cells.count, MEANS_ORGANISM);
    return organisms >= 2 && 10 * organisms >= cells.count;
}

/* A narrow table in which samples repeat may call its taxa and values anything. */
static void recognise_by_content(Arena *arena, Frame *frame)
{
    const size_t width = frame->header.count, first = first_named(frame);
    if (width < 3 || width > 6 || count_of(frame, MEANS_ORGANISM) > 0 ||
        count_of(frame, MEANS_UNKNOWN) > first + 3 || frame->meanings[first] == MEANS_TAXON_NAME ||
        count_repeats(leading_cells(arena, frame, first)) == 0)
        return;
    Meaning *meanings = COPY(arena, Meaning, frame->meanings, width);
    size_t names = meaning_find(meanings, width, MEANS_TAXON_NAME),
           values = meaning_find(meanings, width, MEANS_VALUE);
    size_t numeric = 0, last_numeric = 0;
    for (size_t i = first + 1; i < width; i++) {
        const Names cells = leading_cells(arena, frame, i);
        if (names == NOT_FOUND && meanings[i] >= MEANS_TAXON_DETAIL && names_organisms(arena, cells))
            names = i;
        if (meanings[i] == MEANS_UNKNOWN && 2 * count_numbers(frame, cells) > cells.count) {
            numeric++;
            last_numeric = i;
        }
    }
    values = values == NOT_FOUND && numeric == 1 && (meanings[first] <= MEANS_RECORD || is_triple(frame))
                 ? last_numeric
                 : values;
    if (names == NOT_FOUND || values == NOT_FOUND)
        return;
    meanings[names] = MEANS_TAXON_NAME;
    meanings[values] = MEANS_VALUE;
    frame->meanings = meanings;
}

/* "Eunotia incisa" or "G. ruber". */
static bool is_binomial(const char *name)
{
    static const char lower[] = "abcdefghijklmnopqrstuvwxyz";
    const char *rest = *name >= 'A' && *name <= 'Z' ? name + 1 + strspn(name + 1, lower) : "";
    return strspn(rest, ". _") > 0 && strspn(rest + strspn(rest, ". _"), lower) > 3 &&
           !strpbrk(name, "0123456789");
}

/* Species down the side, and codes or numbers along the top. */
static bool has_binomials_by_codes(const Frame *frame, Names labels)
{
    size_t binomials = 0, codes = 0;
    for (size_t i = 0; i < labels.count; i++)
        binomials += is_binomial(labels.items[i]);
    for (size_t i = 0; i < frame->header.count; i++)
        codes += strpbrk(frame->header.items[i], "0123456789") != NULL;
    return 2 * binomials > labels.count && 2 * codes > frame->header.count;
}

static bool labels_are_variables(Arena *arena, const Frame *frame, size_t column)
{
    const Names labels = leading_cells(arena, frame, column);
    const Meaning *meanings = names_meanings(arena, labels);
    if (2 * count_repeats(labels) >= labels.count)
        return false;
    /* A row of depths or ages says so wherever it is; so do the names of taxa, or a heading such as "Taxon".
     */

    const size_t details =
        meaning_count(meanings, labels.count, MEANS_DEPTH) + meaning_count(meanings, labels.count, MEANS_AGE);
    return details > 0 || names_organisms(arena, labels) ||
           (frame->meanings[column] > MEANS_RECORD && has_binomials_by_codes(frame, labels)) ||
           (frame->meanings[column] == MEANS_TAXON_NAME && frame->header.count > column + 2);
}

/* How many cells have the same letters as the last before their number, as in LK1, LK2, LK3. */
static size_t count_serial(Names cells)
{
    const char *last = cells.items[cells.count - 1];
    const size_t stem = strcspn(last, "0123456789");
    size_t serial = 0;
    for (size_t i = 0; last[stem] && i < cells.count; i++)
        serial += strcspn(cells.items[i], "0123456789") == stem && strncmp(cells.items[i], last, stem) == 0;
    return serial;
}

/* Samples are usually numbered in one series and taxa are not, but codes prove nothing. */
static bool may_be_transposed(Arena *arena, const Frame *frame)
{
    const size_t width = frame->header.count;
    if (width < 4 || frame->row_count < 3 || frame->meanings[0] <= MEANS_RECORD ||
        count_serial(frame->header) + 1 < width || frame->meanings[width - 1] != MEANS_UNKNOWN)
        return false;
    const char *last = frame->header.items[width - 1];
    const char *stem = name_words(arena, text_slice(arena, last, strcspn(last, "0123456789")));
    const Names labels = leading_cells(arena, frame, 0);
    return !words_have("sp spp spec species t tax taxon taxa type otu asv v var x pc band", stem) &&
           2 * count_numbers(frame, labels) < labels.count && 2 * count_serial(labels) < labels.count;
}

static bool holds_words(Arena *arena, const Frame *frame, size_t column)
{
    const Names cells = leading_cells(arena, frame, column);
    size_t words = 0;
    for (size_t row = 0; row < cells.count; row++) {
        double value;
        words += cell_read(&frame->notation, cells.items[row], &value) == CELL_WORD;
    }
    return words > 8 ? 2 * words > cells.count : words > 0 && count_numbers(frame, cells) == 0;
}

static bool is_transposed(Arena *arena, const Frame *frame)
{
    const size_t width = frame->header.count;
    if (width < 2 || count_of(frame, MEANS_ORGANISM) > 0)
        return false;
    if (width > 2 && strcasecmp(frame->header.items[0], "Code") == 0 &&
        strcasecmp(frame->header.items[1], "Name") == 0 && count_of(frame, MEANS_GROUP) > 0)
        return true;
    /* Samples are not called "depth" or "lat", and the taxa's rows are mostly numbers. */
    for (size_t i = 1; i < width; i++)
        if (frame->meanings[i] <= MEANS_AGE || frame->meanings[i] == MEANS_ENVIRONMENT ||
            frame->meanings[i] == MEANS_VALUE ||
            (frame->meanings[i] == MEANS_DETAIL && !strpbrk(frame->header.items[i], "0123456789") &&
             !is_summary_name(arena, frame->header.items[i])))
            return false;
    /* The last column may hold remarks, unless it is numbered as a sample is. */
    if (holds_words(arena, frame, width > 3 ? width - 2 : width - 1) ||
        (strpbrk(frame->header.items[width - 1], "0123456789") && holds_words(arena, frame, width - 1)))
        return false;
    for (size_t column = 0; column < 3 && column + 1 < width; column++)
        if (labels_are_variables(arena, frame, column))
            return true;
    return false;
}

/* The column that would name a wide table's samples, but might name taxa. Occurrences have no such. */
static size_t find_label_column(Arena *arena, const Frame *frame)
{
    const size_t ids = meaning_find(frame->meanings, frame->header.count, MEANS_SAMPLE_NAME);
    const bool located = count_of(frame, MEANS_LAT) + count_of(frame, MEANS_Y) > 0;
    const size_t width = frame->header.count;
    const bool matrix = width > 3 && 2 * count_of(frame, MEANS_UNKNOWN) > width &&
                        count_numbers(frame, record_cells(arena, frame->rows[0], width)) > 1;
    return ids == NOT_FOUND && !located && matrix ? 0 : ids;
}

/* Settings that name the header's cells show that those are the variables. */
static bool settings_name_header(Arena *arena, const Frame *frame, const ReadOptions *options)
{
    const Selection *taxa = &options->taxa;
    const char *named = taxa->from              ? taxa->from
                        : taxa->to              ? taxa->to
                        : taxa->names.count > 0 ? taxa->names.items[0]
                                                : NULL;
    size_t column;
    Error ignored;
    return (taxa->names.items && taxa->names.count == 0) ||
           (named && name_lookup(arena, frame->header, named, "column", &column, &ignored)) ||
           (options->id.count > 0 &&
            name_lookup(arena, frame->header, options->id.items[0], "column", &column, &ignored) &&
            frame->meanings[column] > MEANS_AGE);
}

bool layout_find(Arena *arena, Frame *frame, const ReadOptions *options, Layout *out, Error *err)
{
    if (options->layout == UNSET_CHOICE || options->layout == LAYOUT_LONG)
        recognise_by_content(arena, frame);
    const Selection *taxa = &options->taxa;
    if (options->layout != UNSET_CHOICE)
        *out = (Layout)options->layout;
    else if (options->taxon_column || options->value_column ||
             (is_long(frame) && !(taxa->names.items && taxa->names.count == 0)))
        *out = LAYOUT_LONG;
    else
        *out = !settings_name_header(arena, frame, options) && is_transposed(arena, frame) ? LAYOUT_TRANSPOSED
                                                                                           : LAYOUT_WIDE;
    if (options->layout != UNSET_CHOICE || *out != LAYOUT_WIDE || taxa->given)
        return true;
    const size_t ids = find_label_column(arena, frame);
    if (ids != NOT_FOUND && count_of(frame, MEANS_ORGANISM) == 0 && labels_are_variables(arena, frame, ids))
        return fail(err,
                    "the samples under '%s' are named like taxa; set 'layout: transposed' if each row is a "
                    "taxon, or else 'layout: wide'",
                    frame->header.items[ids]);
    if (options->id.count == 0 && may_be_transposed(arena, frame))
        return fail(err,
                    "the columns are numbered as samples are (%s), and the rows are not (%s); set 'layout: "
                    "transposed' if each row is a taxon, or else 'layout: wide'",
                    names_join(arena, (Names){frame->header.items + 1, frame->header.count - 1}, 3),
                    names_join(arena, (Names){leading_cells(arena, frame, 0).items, 3}, 3));
    const size_t numbers = count_numbers(frame, frame->header);
    if (2 * numbers <= frame->header.count || frame->meanings[0] <= MEANS_SAMPLE_ID)
        return true;
    return fail(err,
                "the header is mostly numbers ('%s'), so it may be missing; add a row of names, or set "
                "'layout: transposed' if those are the samples, or 'layout: wide' if they are the taxa",
                names_join(arena, frame->header, 4));
}
