#include "tests/support/checks.h"

Project project_simulated(Arena *arena, const char *world, const char *model, const char *stages)
{
    return project_new(arena, text_format(arena,
                                          "seed: 1\nstages:\n  modern: {uses: simulate, %s}\n"
                                          "  core: {uses: simulate, part: core, %s}\n"
                                          "  fit: {uses: train, %s}\n%s\n",
                                          world, world, model, stages));
}

Table assert_verdict(const Project *project, const char *check, const char *status)
{
    Arena *arena = project->arena;
    const Table all = project_show(project, "check", "verdict"),
                row = rows_where(arena, &all, "check", check);
    assert_int_equal(row.rows, 1);
    if (!text_equal(text_at(arena, &row, "status", 0), status))
        fail_msg("%s is %s, not %s: %s", check, text_at(arena, &row, "status", 0), status,
                 text_at(arena, &row, "message", 0));
    return row;
}

double share_firing(const Project *project, const char *stage, const char *check, size_t tasks)
{
    Arena *arena = project->arena;
    const Table all = project_show(project, stage, "verdict"),
                rows = check ? rows_where(arena, &all, "check", check) : all;
    size_t firing = 0;
    const char *counted = NULL; /* the task, by its label on the first axis */
    for (size_t i = 0; i < rows.rows; i++) {
        const char *status = text_at(arena, &rows, "status", i),
                   *task = cell_text(arena, rows.columns.items, i);
        if ((text_equal(status, "warn") || text_equal(status, "fail")) && !text_equal(task, counted)) {
            firing++;
            counted = task;
        }
    }
    assert_true(rows.rows >= tasks);
    return (double)firing / (double)tasks;
}
