#include "tests/support/project.h"

TEST(balanced_presence_is_fitted_and_scored)
{
    const Project project =
        project_new(arena, "stages:\n"
                           "  world: {uses: simulate, samples: 300, taxa: 8}\n"
                           "  samples: {uses: derive, data: world, columns: {presence: lon > 28}}\n"
                           "  folds: {uses: split, data: samples, method: kfold, k: 5, stratify: presence}\n"
                           "  fit: {uses: train, data: samples, target: presence, predictors: [lon, lat],\n"
                           "        learner: {type: mars}, weights: balanced}\n"
                           "  scores: {uses: evaluate, model: fit, split: folds, bootstrap: 0}\n");
    const Table metrics = project_show(&project, "scores", "metrics"),
                terms = project_show(&project, "fit", "coefficients");
    assert_true(numbers_of(&metrics, "auc")[0] > 0.98);
    assert_string_equal(text_at(arena, &terms, "term", 0), "(intercept)");
    assert_contains(text_at(arena, &terms, "term", 1), "lon");
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(balanced_presence_is_fitted_and_scored)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
