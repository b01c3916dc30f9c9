/* The report's page, from a run that is made up. */
#include "stages/report/page/page.h"
#include "tests/support/test.h"

#include <string.h>

static const StageType check_stage = {
    .spec.name = "check",
    .tables = (const TableSpec[]){{"scores", TABLE_HEADLINE, "Each `score`."},
                                  {"verdict", TABLE_HEADLINE, ""},
                                  {"detail", TABLE_DETAIL, ""},
                                  {0}},
};

static StageOverview swept_stage(size_t tasks)
{
    static const char *const axes[] = {"k"};
    return (StageOverview){"probe", &check_stage, .task_count = tasks, .done = {{axes, 1}, .count = tasks}};
}

static const char *page_of(Arena *arena, const StageOverview *stage, const char *table, const char *csv)
{
    const Overview overview = {.title = "Title", .recipe = "", .stages = stage, .stage_count = 1};
    Page page = {.arena = arena, .overview = &overview};
    Products products = {0};
    PUSH(arena, &products, (Product){PRODUCT_TABLE, table, .table = parse_csv(arena, csv)});
    page_add_stage(&page, arena, &(Entry){.stage = stage}, &products, (Exhibits){0});
    return page_finish(&page);
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(small_numbers_keep_their_figures_beside_large_ones)
{
    const StageOverview stage = swept_stage(3);
    const char *page = page_of(arena, &stage, "scores",
                               "k,rmse,p,n\na,4.84834,0.00000012,7\nb,1036.27,0.25,1200\nc,-0.5,,0\n");
    for (const char *const *cell =
             WORDS(">4.848<", ">1036\u2008", ">−0.500<", ">1.2e-07<", ">0.250<", ">1200\n");
         *cell; cell++)
        assert_contains(page, *cell);
    assert_lacks(page, ">nan");
    assert_lacks(page_of(arena, &stage, "detail", "k,secret\na,1\n"), "secret");
}

TEST(a_cut_table_keeps_rows_of_every_task_and_says_so)
{
    Buffer csv = {0};
    buffer_text(&csv, "k,row\n");
    for (size_t row = 0; row < 200; row++)
        buffer_format(&csv, "k%zu,%zu\n", row / 100, row);
    const StageOverview stage = swept_stage(2);
    const char *page = page_of(arena, &stage, "scores", buffer_finish(&csv, arena));
    assert_int_equal(occurrences(page, "<td>k0"), 10);
    assert_int_equal(occurrences(page, "<td>k1"), 10);
    assert_contains(page, "20 of 200 rows");
    assert_contains(page, "probe/scores.csv");
}

TEST(one_failed_check_among_many_comes_first)
{
    Buffer csv = {0};
    buffer_text(&csv, "k,check,status,value,message\n");
    for (size_t row = 0; row < 500; row++)
        buffer_format(&csv, "k%zu,gaps,%s,1,%s\n", row, row == 400 ? "fail" : "pass",
                      row == 400 ? "A hole." : "Fine.");
    const StageOverview stage = swept_stage(500);
    const char *page = page_of(arena, &stage, "verdict", buffer_finish(&csv, arena));
    assert_int_equal(occurrences(page, "A hole."), 1);
    assert_true(strstr(page, "A hole.") < strstr(page, "Fine."));
    assert_contains(page, "1 check failed");
    assert_contains(page, "499 checks passed");
    assert_true(strstr(page, "A hole.") < strstr(page, "<details>"));
    assert_true(strstr(page, "<details>") < strstr(page, "Fine."));
    assert_contains(page, "499 passed</span> gaps</summary>");
    assert_contains(page, "60 of 499 rows");
}

TEST(shared_notes_are_shown_once_and_warnings_are_never_crowded_out)
{
    StageOverview stage = swept_stage(100);
    for (size_t task = 0; task < 100; task++) {
        const char *name = text_format(arena, "k=%zu", task);
        PUSH(arena, &stage.notes, (Remark){name, NOTE_PLAIN, text_format(arena, "Dropped %zu taxa.", task)});
        PUSH(arena, &stage.notes, (Remark){name, NOTE_PLAIN, "Blanks are zeros."});
    }
    PUSH(arena, &stage.notes, (Remark){"k=99", NOTE_WARNING, "It did not converge."});
    const char *page = page_of(arena, &stage, "detail", "k\na\n");
    assert_int_equal(occurrences(page, "Blanks are zeros.<small>all 100 tasks"), 1);
    assert_contains(page, "<b>Warning:</b> It did not converge.<small>k=99");
    assert_true(strstr(page, "It did not converge.") < strstr(page, "<details><summary>97 more notes"));
    assert_contains(page, "77 more are not shown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(small_numbers_keep_their_figures_beside_large_ones),
                                       CASE(a_cut_table_keeps_rows_of_every_task_and_says_so),
                                       CASE(one_failed_check_among_many_comes_first),
                                       CASE(shared_notes_are_shown_once_and_warnings_are_never_crowded_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
