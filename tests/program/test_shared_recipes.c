/* The recipes in ../shared, run as written on real data, against what scikit-learn and rioja give. */
#include "tests/support/project.h"

#include "engine/base/file.h"

#include <math.h>

static Table show(const Project *project, const char *recipe, const char *stage, const char *table,
                  const char *option)
{
    const Outcome outcome = VARVE(project, "show", recipe, stage, table, "--cache", "cache", option);
    assert_status(outcome, 0);
    return parse_csv(project->arena, outcome.out);
}

static void assert_runs(const Project *project, const char *recipe, const char *summary)
{
    const Outcome outcome = VARVE(project, "run", recipe, "--cache", "cache", "--out", "out");
    assert_status(outcome, 0);
    assert_string_equal(outcome.out, summary);
    assert_contains(project_read(project, "out/report.html"), "<svg");
}

TEST(classify_gives_the_reference_predictions)
{
    const char *recipe = shared_path(arena, "recipes/classify.yaml");
    const Table reference =
        read_csv(arena, shared_path(arena, "reference/biome-classifiers/test_predictions.csv"));
    const Table scores = read_csv(arena, shared_path(arena, "reference/biome-classifiers/test_metrics.csv"));
    const Project project = {arena, scratch_folder(arena)};
    assert_runs(&project, recipe, "20 ran, 0 cached, 0 failed\n");
    const Table predictions = show(&project, recipe, "scores", "predictions", NULL),
                metrics = show(&project, recipe, "scores", "metrics", NULL);
    static const char *const learners[][2] = {{"lda", "lda"}, {"bayes", "bayes_bernoulli"}, {"knn", "knn"}};
    static const char *const names[][2] = {{"accuracy", "accuracy"},
                                           {"kappa", "kappa"},
                                           {"precision", "precision_weighted"},
                                           {"f1", "f1_weighted"}};
    for (size_t i = 0; i < COUNT_OF(learners); i++) {
        const Table ours = rows_where(arena, &predictions, "learner", learners[i][0]),
                    theirs = rows_where(arena, &reference, "model", learners[i][1]);
        assert_true(ours.rows == 111 && theirs.rows == 111);
        for (size_t row = 0; row < ours.rows; row++) {
            const Table same = rows_where(arena, &theirs, "OSN", text_at(arena, &ours, "sample", row));
            assert_string_equal(text_at(arena, &ours, "predicted", row),
                                text_at(arena, &same, "predicted", 0));
            for (size_t column = 3; column < same.columns.count; column++)
                assert_near(numbers_of(&ours, same.columns.items[column].name)[row],
                            same.columns.items[column].numbers[0], 1e-8);
        }
        const Table our_scores = rows_where(arena, &metrics, "learner", learners[i][0]),
                    their_scores = rows_where(arena, &scores, "model", learners[i][1]);
        for (size_t j = 0; j < COUNT_OF(names); j++)
            assert_near(numbers_of(&our_scores, names[j][0])[0], numbers_of(&their_scores, names[j][1])[0],
                        1e-6);
    }
}

TEST(the_forest_of_classify_is_as_accurate_as_the_reference_over_ten_seeds)
{
    const char *recipe = shared_path(arena, "recipes/classify.yaml");
    const Project project = {arena, scratch_folder(arena)};
    double mean = 0;
    for (int seed = 1; seed <= 10; seed++) {
        const Table metrics =
            show(&project, recipe, "scores", "metrics", text_format(arena, "--seed=%d", seed));
        const Table forest = rows_where(arena, &metrics, "learner", "forest");
        mean += numbers_of(&forest, "accuracy")[0] / 10;
    }
    print_message("mean accuracy %.4f\n", mean);
    assert_near(mean, 0.855, 0.015);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(classify_gives_the_reference_predictions),
        CASE(the_forest_of_classify_is_as_accurate_as_the_reference_over_ten_seeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
