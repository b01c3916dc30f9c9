/* Small recipes that stand for far too much. */
#include "tests/support/project.h"

/* Parameters p0 to pN, each a list of nine of the one before. */
static const char *multiplying(Arena *arena, int levels, char sign)
{
    Buffer text = {0};
    buffer_text(&text, "params:\n  p0: &p0 x\n");
    for (int level = 1; level <= levels; level++) {
        buffer_format(&text, "  p%d: &p%d [", level, level);
        for (int i = 0; i < 9; i++)
            buffer_format(&text, "%cp%d, ", sign, level - 1);
        buffer_text(&text, "]\n");
    }
    return buffer_finish(&text, arena);
}

static const char *refusal(Arena *arena, const char *start, const char *rest)
{
    const Project project = project_new(arena, text_format(arena, "%s%s", start, rest));
    return project_run_failing(&project, 2);
}

TEST(aliases_and_parameters_cannot_multiply_without_end)
{
    const char *stages = "stages: {a: {uses: ingest, file: recipe.yaml, missing: $p15}}";
    assert_contains(refusal(arena, multiplying(arena, 15, '*'), stages), "limit of 2000000 values");
    assert_contains(refusal(arena, multiplying(arena, 15, '$'), stages), "limit of 2000000 values");
}

TEST(nor_can_they_over_a_sweep)
{
    assert_contains(refusal(arena, multiplying(arena, 5, '$'),
                            "sweep: {k: {from: 1, to: 5000}}\n"
                            "stages: {a: {uses: ingest, file: recipe.yaml, header: $k, missing: $p5}}"),
                    "with the 5000 tasks of 'a' the settings unfold past the limit of 50000000 values");
}

TEST(ranges_share_one_limit)
{
    assert_contains(refusal(arena, "sweep: {a: {from: 1, to: 10}, b: {from: 1, to: 1999995}}\n",
                            "stages: {a: {uses: ingest, file: recipe.yaml}}"),
                    "the limit is 2000000 for all axes together");
}

TEST(stages_share_one_limit)
{
    assert_contains(
        refusal(arena, "sweep: {x: {from: 1, to: 1200}, y: {from: 1, to: 1200}}\n",
                "stages: {a: &a {uses: ingest, file: recipe.yaml, header: $x, sheet: $y}, b: *a}"),
        "with 'b' the sweep has at least 2880000 tasks");
}

TEST(a_no_break_space_is_named)
{
    assert_contains(refusal(arena, "title:\u00a0Pasted\n", "stages: {}\n"), "no-break space");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(aliases_and_parameters_cannot_multiply_without_end),
        CASE(nor_can_they_over_a_sweep),
        CASE(ranges_share_one_limit),
        CASE(stages_share_one_limit),
        CASE(a_no_break_space_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
