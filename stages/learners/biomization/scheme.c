#include "stages/learners/biomization/scheme.h"

#include "engine/base/index.h"
#include "engine/base/number.h"
#include "stages/data/names.h"
#include "stages/data/read/read.h"

#include <strings.h>

bool scheme_check(const void *options, Error *err)
{
    const Scheme *scheme = options;
    if (scheme->taxa_file.given == (scheme->taxa.items != NULL))
        return fail(err, "give the taxa's plant functional types in one of 'taxa_file' and 'taxa'");
    if (scheme->biomes_file.given == (scheme->biomes.items != NULL))
        return fail(err, "give the biomes' plant functional types in one of 'biomes_file' and 'biomes'");
    if (scheme->weights_file.given && (scheme->weights.items || scheme->thresholds.items))
        return fail(err, "give either 'weights_file' or 'weights' and 'thresholds'");
    return true;
}

typedef enum { CELL_NO, CELL_YES, CELL_OTHER } CellMark;

static CellMark mark_of(const char *cell)
{
    double number;
    if (!cell || strcasecmp(cell, "false") == 0)
        return CELL_NO;
    if (number_parse(cell, &number))
        return number == 0 ? CELL_NO : number == 1 ? CELL_YES : CELL_OTHER;
    return strcasecmp(cell, "x") == 0 || strcasecmp(cell, "true") == 0 ? CELL_YES : CELL_OTHER;
}

/* Whether a column has cells, and none is a number or a mark. */
static bool holds_words(const Column *column, size_t rows)
{
    bool filled = false;
    double number;
    for (size_t row = 0; column->texts && row < rows; row++) {
        const char *cell = column->texts[row];
        if (cell && (mark_of(cell) != CELL_OTHER || number_parse(cell, &number)))
            return false;
        filled |= cell != NULL;
    }
    return filled;
}

/* Whether the types are the columns. One stray cell must not make a grid read as lists of names. */
static bool is_grid(const Table *table)
{
    size_t marks = 0, others = 0;
    for (size_t column = 1; column < table->columns.count; column++) {
        if (holds_words(&table->columns.items[column], table->rows))
            continue;
        for (size_t row = 0; row < table->rows; row++) {
            const char *cell = table->columns.items[column].texts[row];
            marks += cell && mark_of(cell) != CELL_OTHER;
            others += mark_of(cell) == CELL_OTHER;
        }
    }
    return marks > others;
}

/* For a table of numbers or marks: its first column of words, which names the rows, and then the columns that
 * are not words. Row numbers without a heading, as R writes them, go too. */
static Table names_and_numbers(Arena *arena, const Table *table, Notes *notes)
{
    size_t names = 0;
    while (names < table->columns.count && !holds_words(&table->columns.items[names], table->rows))
        names++;
    names = names < table->columns.count ? names : 0; /* the names may be codes */
    Table kept = {.rows = table->rows};
    table_add(arena, &kept, table->columns.items[names]);
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        if (i != names && holds_words(column, table->rows))
            note(notes, "Took the scheme's column '%s' for remarks, since it holds only words.",
                 column->name);
        else if (i > names || (i < names && *column->name))
            table_add(arena, &kept, *column);
    }
    return kept;
}

static bool add_types(Arena *arena, const Table *table, bool grid, size_t row, NameVector *types, Error *err)
{
    for (size_t i = 1; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        const char *cell = column->texts[row];
        if (grid && mark_of(cell) == CELL_OTHER)
            return fail(err,
                        "'%s' has '%s' under '%s'; mark a type with 1 or x, and the rest with 0 or nothing",
                        table->columns.items[0].texts[row], cell, column->name);
        if (grid ? mark_of(cell) == CELL_YES : cell != NULL)
            PUSH(arena, types, grid ? column->name : cell);
    }
    return true;
}

/* Rows with one name add up. */
static bool memberships_of(Arena *arena, const Table *table, bool grid, Memberships *out, Error *err)
{
    if (table->columns.count < 2 || table->rows == 0)
        return fail(err, "it needs a column of names, and their plant functional types beside it");
    Index *positions = index_create(arena, table->rows);
    NameVector keys = {0}, *types = NEW(arena, NameVector, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        const char *name = table->columns.items[0].texts[row];
        if (!name)
            return fail(err, "row %zu below the header has no name in its first column", row + 1);
        const size_t position = index_add(positions, name, keys.count);
        if (position == keys.count)
            PUSH(arena, &keys, name);
        if (!add_types(arena, table, grid, row, &types[position], err))
            return false;
    }
    Names *lists = NEW(arena, Names, keys.count);
    for (size_t i = 0; i < keys.count; i++)
        lists[i] = NAMES_OF(types[i]);
    *out = (Memberships){lists, keys.count, keys.items};
    return true;
}

/* A blank leaves the taxon its default. */
static bool numbers_of_taxa(Arena *arena, const Table *table, const Column *column, double most,
                            TaxonNumbers *out, Error *err)
{
    Index *seen = index_create(arena, table->rows);
    NameVector keys = {0};
    double *numbers = NEW(arena, double, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        const char *taxon = cell_text(arena, &table->columns.items[0], row);
        if (cell_is_missing(column, row))
            continue;
        if (!taxon)
            return fail(err, "row %zu below the header has no name in its first column", row + 1);
        if (index_add(seen, taxon, row) != row)
            return fail(err, "'%s' has two rows; remove one", taxon);
        const char *cell = cell_text(arena, column, row);
        double *number = &numbers[keys.count];
        if (!number_parse(cell, number) || *number < 0 || *number > most)
            return fail(err, "'%s' has '%s' under '%s', which must be %s", taxon, cell, column->name,
                        isinf(most) ? "a number, 0 or more" : "a percent from 0 to 100");
        PUSH(arena, &keys, taxon);
    }
    *out = (TaxonNumbers){numbers, keys.count, keys.items};
    return true;
}

/* Published schemes misspell these headings, so a near miss will do. */
static const Column *column_like(Arena *arena, const Table *table, const char *heading)
{
    const char **keys = NEW(arena, const char *, table->columns.count);
    for (size_t i = 1; i < table->columns.count; i++)
        keys[i - 1] = name_key(arena, table->columns.items[i].name);
    const Names headings = {keys, table->columns.count - 1};
    const char *nearest = names_nearest(headings, heading);
    return nearest ? &table->columns.items[1 + names_find(headings, nearest)] : NULL;
}

static bool weights_of(const StageCall *call, const Table *table, Scheme *out, Error *err)
{
    Arena *arena = call->arena;
    const Column *weights = column_like(arena, table, "weight"),
                 *thresholds = column_like(arena, table, "threshold");
    if (!weights && !thresholds)
        return fail(err, "it needs a column 'weight' or 'threshold' after the taxa, but has %s",
                    names_join(arena, table_names(arena, table), 8));
    if (!weights || !thresholds)
        note(call->notes, "The scheme has no column '%s', so every taxon has %g.",
             weights ? "threshold" : "weight", weights ? out->threshold : 1);
    return (!weights || numbers_of_taxa(arena, table, weights, INFINITY, &out->weights, err)) &&
           (!thresholds || numbers_of_taxa(arena, table, thresholds, 100, &out->thresholds, err));
}

static bool read_memberships(const StageCall *call, Source source, const char *called, Memberships *out,
                             Error *err)
{
    Table table;
    if (!source.given)
        return true;
    if (!read_text_table(call->arena, stage_file(call, source), called, NULL, call->notes, &table, err))
        return false;
    const bool grid = is_grid(&table);
    if (grid)
        table = names_and_numbers(call->arena, &table, call->notes);
    return memberships_of(call->arena, &table, grid, out, err) || fail_within(err, "%s", called);
}

bool scheme_read_files(const StageCall *call, const Scheme *scheme, const char *within, Scheme *out,
                       Error *err)
{
    Arena *arena = call->arena;
    *out = *scheme;
    out->taxa_file = out->biomes_file = out->weights_file = (Source){0};
    if (!read_memberships(call, scheme->taxa_file, text_format(arena, ROLE("%staxa_file"), within),
                          &out->taxa, err) ||
        !read_memberships(call, scheme->biomes_file, text_format(arena, ROLE("%sbiomes_file"), within),
                          &out->biomes, err))
        return false;
    if (!scheme->weights_file.given)
        return true;
    const char *called = text_format(arena, ROLE("%sweights_file"), within);
    Table table;
    if (!read_table(arena, stage_file(call, scheme->weights_file), called, NULL, call->notes, &table, err))
        return false;
    if (table.rows == 0)
        return fail(err, "%s has a header but no rows", called);
    table = names_and_numbers(arena, &table, call->notes);
    return weights_of(call, &table, out, err) || fail_within(err, "%s", called);
}

static const Node *memberships_node(Arena *arena, Memberships memberships)
{
    Node *map = node_new(arena, NODE_MAP, NULL);
    for (size_t i = 0; i < memberships.count; i++) {
        Node *list = node_new(arena, NODE_LIST, NULL);
        for (size_t k = 0; k < memberships.items[i].count; k++)
            node_append(arena, list, NULL, node_scalar(arena, memberships.items[i].items[k], NULL));
        node_append(arena, map, node_scalar(arena, memberships.keys[i], NULL), list);
    }
    return map;
}

static const Node *numbers_node(Arena *arena, TaxonNumbers numbers)
{
    Node *map = node_new(arena, NODE_MAP, NULL);
    for (size_t i = 0; i < numbers.count; i++)
        node_append(arena, map, node_scalar(arena, numbers.keys[i], NULL),
                    node_number(arena, numbers.items[i]));
    return map;
}

const Node *scheme_as_settings(Arena *arena, const Scheme *scheme, const Node *settings)
{
    settings = node_with(arena, settings, "taxa_file", NULL);
    settings = node_with(arena, settings, "biomes_file", NULL);
    settings = node_with(arena, settings, "weights_file", NULL);
    settings = node_with(arena, settings, "taxa", memberships_node(arena, scheme->taxa));
    settings = node_with(arena, settings, "biomes", memberships_node(arena, scheme->biomes));
    settings = node_with(arena, settings, "weights", numbers_node(arena, scheme->weights));
    return node_with(arena, settings, "thresholds", numbers_node(arena, scheme->thresholds));
}
