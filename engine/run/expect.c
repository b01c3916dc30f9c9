#include "engine/run/expect.h"

#include "engine/base/number.h"
#include "engine/run/outputs.h"

#include <float.h>

static const Column *find_column(Arena *arena, const Table *table, const char *name, Error *err)
{
    const Column *column = table_find(table, name);
    if (!column)
        error_set(err, "the table has no column '%s'; %s", name,
                  names_hint(arena, table_names(arena, table), name));
    return column;
}

/* Labels of axes are text, yet "0.50" should find "0.5". */
static bool cell_matches(const Column *column, size_t row, const char *wanted)
{
    double a, b;
    return cell_equals(column, row, wanted) ||
           (column->texts && column->texts[row] && number_parse(column->texts[row], &a) &&
            number_parse(wanted, &b) && a == b);
}

static bool find_row(Arena *arena, const Table *table, const Expectation *entry, size_t *out, Error *err)
{
    double number;
    if (entry->row.count == 1 && !entry->row.keys && number_parse(entry->row.items[0], &number)) {
        if (number > (double)table->rows)
            return fail(err, "the table has only %zu row%s", table->rows, plural(table->rows));
        *out = (size_t)number - 1;
        return true;
    }
    bool *refused = NEW(arena, bool, table->rows);
    for (size_t i = 0; entry->row.keys && i < entry->row.count; i++) {
        const Column *column = find_column(arena, table, entry->row.keys[i], err);
        if (!column)
            return false;
        for (size_t row = 0; row < table->rows; row++)
            refused[row] |= !cell_matches(column, row, entry->row.items[i]);
    }
    size_t matches = 0;
    for (size_t row = 0; row < table->rows; row++)
        if (!refused[row] && matches++ == 0)
            *out = row;
    return matches == 1 || fail(err, "%zu rows match, and 'row' must pick one", matches);
}

static const char *find_figure(Arena *arena, const Table *table, const Expectation *entry, Error *err)
{
    const Column *column = find_column(arena, table, entry->column, err);
    size_t row = 0;
    if (!column || !find_row(arena, table, entry, &row, err))
        return NULL;
    const char *text = cell_text(arena, column, row);
    if (!text)
        error_set(err, "that cell is empty");
    return text;
}

static bool holds(const char *ours, const char *expected, double tolerance)
{
    double a, b;
    if (!number_parse(ours, &a) || !number_parse(expected, &b))
        return text_equal(ours, expected);
    /* 0.78 is within 0.01 of 0.77, though the doubles differ by a hair more. */
    return fabs(a - b) <= tolerance + 4 * DBL_EPSILON * fmax(fabs(a), fabs(b));
}

static const char *row_text(Arena *arena, const Expectation *entry)
{
    NameVector parts = {0};
    for (size_t i = 0; i < entry->row.count; i++)
        PUSH(arena, &parts,
             entry->row.keys ? text_format(arena, "%s=%s", entry->row.keys[i], entry->row.items[i])
                             : entry->row.items[i]);
    return parts.count ? names_join(arena, NAMES_OF(parts), SIZE_MAX) : NULL;
}

/* Neighbouring expectations mostly ask for one table, which is then read once. */
typedef struct {
    const Stage *stage;
    const char *name;
    bool ok;
    Table table;
    Error err;
} LastTable;

static Table judge(Arena *arena, const Run *run, const Stage *stage, const Expectation *entry,
                   LastTable *last)
{
    Error err;
    const char *name = stage_find_table(arena, stage, entry->table, &err);
    if (last->stage != stage || !text_equal(last->name, name)) {
        *last = (LastTable){.stage = stage, .name = name};
        last->ok = run_table(arena, run, stage, name, &last->table, &last->err);
    }
    err = last->err;
    const char *ours = last->ok ? find_figure(arena, &last->table, entry, &err) : NULL;
    const bool held = ours && holds(ours, entry->ours ? entry->ours : entry->value, entry->tolerance);
    const char *reason = !ours ? text_copy(arena, err.message)
                         : !held && entry->ours
                             ? text_format(arena, "it is known to differ, but was pinned at %s", entry->ours)
                             : entry->differs;
    const char *const cells[][2] = {
        {"stage", stage->name},
        {"table", name},
        {"row", row_text(arena, entry)},
        {"column", entry->column},
        {"expected", entry->value},
        {"ours", ours},
        {"tolerance", number_text(arena, entry->tolerance)},
        {"status", !held            ? "failed"
                   : entry->differs ? "known"
                                    : "held"},
        {"source", entry->source},
        {"reason", reason},
    };
    Table row = {.rows = 1};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        table_add_texts(arena, &row, cells[i][0])[0] = cells[i][1];
    return row;
}

Table run_expectations(Arena *arena, const Run *run)
{
    const Recipe *recipe = run->plan->recipe;
    VECTOR(Table) rows = {0};
    LastTable last = {0};
    for (size_t i = 0; i < recipe->expectations.count; i++) {
        const Expectation *entry = &recipe->expectations.items[i];
        Error err;
        const Stage *stage = plan_find(arena, run->plan, entry->stage, &err);
        bool current = true;
        for (size_t task = stage->first_task; task < stage->first_task + stage->task_count; task++)
            current &= task_is_done(&run->results[task]);
        if (current || run->modes[stage->position] == STAGE_RUN)
            PUSH(arena, &rows, judge(arena, run, stage, entry, &last));
    }
    return table_stack(arena, rows.items, rows.count);
}
