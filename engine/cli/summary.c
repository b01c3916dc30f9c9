#include "engine/cli/summary.h"

#include "engine/base/index.h"
#include "engine/run/outputs.h"

#include <stdio.h>

enum { MOST_PER_STAGE = 10 };

static void print_remarks(Arena *arena, const char *label, const char *stage, const Remark *remarks,
                          size_t count)
{
    Index *seen = index_create(arena, 0);
    size_t *repeats = NEW(arena, size_t, count), distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (remarks[i].level == NOTE_WARNING)
            repeats[index_add(seen, remarks[i].text, i)]++;
    for (size_t i = 0; i < count; i++) {
        if (repeats[i] == 0 || ++distinct > MOST_PER_STAGE)
            continue;
        const char *others = repeats[i] > 1 ? text_format(arena, ", and %zu more", repeats[i] - 1) : "";
        const char *task = *remarks[i].task ? text_format(arena, " (%s%s)", remarks[i].task, others) : "";
        fprintf(stderr, "%s: %s%s: %s\n", label, stage, task, remarks[i].text);
    }
    if (distinct > MOST_PER_STAGE)
        fprintf(stderr, "%s: %s: %zu more are in manifest.json\n", label, stage, distinct - MOST_PER_STAGE);
}

void summarise_tasks(const Run *run)
{
    Arena *arena = arena_create();
    VECTOR(StageOverview) stages = {0};
    for (size_t i = 0; i < run->plan->stages.count; i++)
        if (run->modes[i] == STAGE_RUN)
            PUSH(arena, &stages, run_stage_overview(arena, run, run->plan->stages.items[i]));
    overviews_drop_echoes(arena, stages.items, stages.count);
    for (size_t i = 0; i < stages.count; i++)
        print_remarks(arena, "warning", stages.items[i].name, stages.items[i].notes.items,
                      stages.items[i].notes.count);
    for (size_t i = 0; i < stages.count; i++)
        print_remarks(arena, "error", stages.items[i].name, stages.items[i].errors.items,
                      stages.items[i].errors.count);
    const size_t blocked = run_count(run, TASK_BLOCKED);
    if (blocked > 0)
        fprintf(stderr, "%zu task%s did not run because an input failed\n", blocked, plural(blocked));
    arena_destroy(arena);
}

static const char *cell(const Table *table, const char *column, size_t row, const char *if_missing)
{
    const char *text = table_find(table, column)->texts[row];
    return text ? text : if_missing;
}

bool summarise_expectations(const Table *expectations)
{
    size_t failed = 0;
    for (size_t row = 0; row < expectations->rows; row++) {
        const char *status = cell(expectations, "status", row, ""),
                   *where = cell(expectations, "row", row, "");
        const char *reason = cell(expectations, "reason", row, "");
        failed += text_equal(status, "failed");
        fprintf(stderr, "expectation %s: %s %s%s%s%s: ours %s, expected %s (tolerance %s)%s%s\n",
                text_equal(status, "known") ? "known to differ" : status,
                cell(expectations, "stage", row, ""), cell(expectations, "column", row, ""),
                *where ? " (" : "", where, *where ? ")" : "", cell(expectations, "ours", row, "none"),
                cell(expectations, "expected", row, ""), cell(expectations, "tolerance", row, ""),
                *reason ? "; " : "", reason);
    }
    return failed == 0;
}
