#include "tests/support/project.h"

static const char recipe[] = "sweep: {k: [1, 3]}\n"
                             "stages:\n"
                             "  sites: {uses: ingest, file: sites.csv, taxa: [a, b]}\n"
                             "  folds: {uses: split, data: sites, method: loo}\n"
                             "  fit: {uses: train, data: sites, target: kind, learner: {type: knn, k: $k}}\n"
                             "  scores: {uses: evaluate, model: fit, split: folds}\n";

TEST(two_recipes_differ_in_their_settings_and_not_in_how_they_are_written)
{
    const Project project = project_new(arena, recipe);
    project_write(&project, "same.yaml", "# the same\nextends: recipe.yaml\n");
    assert_string_equal(VARVE(&project, "diff", "recipe.yaml", "same.yaml").out, "No differences\n");
    project_write(
        &project, "other.yaml",
        "extends: recipe.yaml\nseed: 2\nstages: {folds: {method: kfold}, fit: {learner: {type: lda}}}\n");
    assert_string_equal(
        VARVE(&project, "diff", "recipe.yaml", "other.yaml").out,
        "Settings\n  stages.folds.method loo -> kfold\n  stages.fit.learner knn -> lda\n  seed unset -> 2\n");
    assert_status(VARVE(&project, "diff", "recipe.yaml", "."), 2);
    assert_contains(VARVE(&project, "diff", ".", ".").err, "is not a results folder");
}

TEST(two_runs_differ_in_settings_data_and_scores_matched_by_label)
{
    const Project project = project_new(arena, recipe);
    project_write(
        &project, "sites.csv",
        "id,kind,a,b\np,wet,90,10\nq,dry,20,80\nr,wet,80,20\ns,dry,5,95\nt,wet,75,25\nu,dry,30,70\n");
    assert_status(VARVE(&project, "run", "recipe.yaml", "--out", "a"), 0);
    assert_string_equal(VARVE(&project, "diff", "a", "a").out, "No differences\n");
    project_write(
        &project, "sites.csv",
        "id,kind,a,b\np,wet,90,10\nq,dry,20,80\nr,wet,80,20\ns,dry,5,95\nt,wet,75,25\nu,dry,60,40\n");
    assert_status(VARVE(&project, "run", "recipe.yaml", "--out", "b", "--set", "k=[5, 1]"), 0);
    const char *said = VARVE(&project, "diff", "a", "b").out;
    assert_contains(said, "sweep.k [1, 3] -> [5, 1]\n");
    assert_contains(said, "Data and program\n  file sites.csv ");
    assert_contains(said, "scores/metrics.csv\n  k=5 is new\n  k=1: accuracy 1 -> 0.833333 (-0.167)\n");
    assert_contains(said, "  k=3 is gone\n");
    project_write(&project, "b/manifest.json", "{\"format\": 2}");
    assert_contains(VARVE(&project, "diff", "a", "b").err, "needs a later Varve");
}

TEST(the_cells_of_a_commands_tables_are_listed)
{
    const Project project = project_new(
        arena, "params: {n: 1}\nstages:\n  step: {uses: command, program: sh, tables: t, arguments: $n,\n"
               "    code: '(echo count; echo $$1) > outputs/t.csv'}\n");
    assert_status(VARVE(&project, "run", "recipe.yaml", "--allow-commands", "--out", "a"), 0);
    assert_status(VARVE(&project, "run", "recipe.yaml", "--allow-commands", "--out", "b", "--set", "n=3"), 0);
    assert_contains(VARVE(&project, "diff", "a", "b").out, "step/t.csv\n  count 1 -> 3 (+2)\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(two_recipes_differ_in_their_settings_and_not_in_how_they_are_written),
        CASE(two_runs_differ_in_settings_data_and_scores_matched_by_label),
        CASE(the_cells_of_a_commands_tables_are_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
