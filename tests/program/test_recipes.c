/* The recipe language, the commands and the results folder. */
#include "tests/support/project.h"

#include "engine/base/file.h"
#include "engine/base/hash.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char sites[] = "site,country,version,Abies,Betula\nA,NO,1.10,1,9\nB,on,1.1,5,5\nC,SE,2b,0,4\n";

static Project project_with_sites(Arena *arena, const char *recipe)
{
    const Project project = project_new(arena, recipe);
    project_write(&project, "sites.csv", sites);
    return project;
}

TEST(every_problem_is_shown_at_once_with_its_place_and_the_nearest_name)
{
    const Project project = project_with_sites(
        arena, "varve: 1\n"
               "titel: Slips\n"
               "params: {peak: 3}\n"
               "sweep: {learner: {a: {type: knn, kk: 3}, b: {type: forrest}, c: {type: knn, k: 0}}}\n"
               "stages:\n"
               "  sites: {uses: ingest, file: site.csv}\n"
               "  common: {uses: filter_taxa, data: site, min_peak: $peek}\n"
               "  odd: {uses: normalise, data: sites}\n"
               "  fit: {uses: train, data: sites, target: x, learner: $learner}\n"
               "  scores: {uses: evaluate, model: sites}\n"
               "  a: {uses: filter_taxa, data: b, data: b}\n"
               "  b: {uses: filter_taxa, data: a, exprot: true}\n"
               "expect: [{stage: scores, table: metric, column: rmse, value: 1}]\n");
    static const char *const expected[] = {
        "recipe.yaml:2:1: a recipe has no setting 'titel'; did you mean 'title'?",
        "recipe.yaml:4:34: knn has no setting 'kk'; did you mean 'k'?",
        "recipe.yaml:4:52: there is no learner 'forrest'; did you mean 'forest'?",
        "recipe.yaml:4:80: 'learner.k' must be a whole number",
        "recipe.yaml:6:31: there is no file site.csv",
        "recipe.yaml:7:37: there is no stage 'site'; did you mean 'sites'?",
        "recipe.yaml:7:53: there is no parameter or axis 'peek'; did you mean 'peak'?",
        "recipe.yaml:8:15: there is no type of stage 'normalise'; did you mean 'normalize'?",
        "recipe.yaml:10:3: evaluate needs 'split'",
        "recipe.yaml:10:35: 'model' needs a stage that yields: model; but 'sites' yields a dataset",
        "recipe.yaml:11:3: these stages need each other in a cycle: a -> b -> a",
        "recipe.yaml:11:35: 'data' is repeated",
        "recipe.yaml:12:35: filter_taxa has no setting 'exprot'; did you mean 'export'?",
        "recipe.yaml:13:33: 'scores' has no table 'metric'; did you mean 'metrics'?",
        "14 problems; nothing was run",
    };
    const Outcome outcome = VARVE(&project, "check", "recipe.yaml");
    assert_status(outcome, 2);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_contains(outcome.err, expected[i]);
    project_run_failing(&project, 2);
    assert_false(file_exists(project_path(&project, ".varve")) ||
                 file_exists(project_path(&project, "results")));
}

TEST(text_stays_text_and_dollars_are_replaced_only_where_they_name_something)
{
    const Project project = project_with_sites(
        arena, "params: {stem: sites, pick: {by: country}}\n"
               "sweep: {wanted: [NO, on]}\n"
               "stages:\n"
               "  sites: {uses: ingest, file: '${stem}.csv', id: site, taxa: {match: '(ies|ula)$'}}\n"
               "  again: {uses: ingest, file: 'a$$b-$stem.csv', id: site, taxa: {from: Abies}}\n"
               "  some: {uses: filter_samples, data: sites, where: {$pick.by: $wanted}}\n"
               "  exact: {uses: filter_samples, data: again, where: {version: 1.10}}\n");
    project_write(&project, "a$b-sites.csv", sites);
    assert_string_equal(VARVE(&project, "show", "recipe.yaml", "some").out,
                        "wanted,sample,country,version,Abies,Betula\nNO,A,NO,1.10,1,9\non,B,on,1.1,5,5\n");
    assert_string_equal(VARVE(&project, "show", "recipe.yaml", "exact").out,
                        "sample,country,version,Abies,Betula\nA,NO,1.10,1,9\n");
}

TEST(set_changes_a_parameter_or_narrows_or_replaces_an_axis)
{
    const Project project =
        project_new(arena, "params: {taxa: 2}\nsweep: {size: {small: 10, large: 20}}\n"
                           "stages: {world: {uses: simulate, samples: $size, taxa: $taxa}}\n");
    assert_int_equal(project_show(&project, "world", NULL).rows, 30);
    assert_int_equal(
        parse_csv(arena, VARVE(&project, "show", "recipe.yaml", "world", "--set", "size=large").out).rows,
        20);
    assert_int_equal(parse_csv(arena, VARVE(&project, "show", "--set=size=[5, 6]", "recipe.yaml", "world",
                                            "taxa", "--set", "taxa=3")
                                          .out)
                         .rows,
                     6);
    assert_contains(VARVE(&project, "run", "recipe.yaml", "--set", "taxon=3").err, "did you mean 'taxa'?");
    assert_contains(VARVE(&project, "run", "recipe.yaml", "--set", "taxa=many").err,
                    "--set taxa=many:1:1: 'taxa' must be a whole number");
}

TEST(extends_merges_mappings_replaces_learners_and_keeps_paths_with_their_file)
{
    const Project project = project_new(arena, "extends: published/method.yaml\n"
                                               "sweep: {k: [1, 2]}\n"
                                               "stages:\n"
                                               "  mine: {file: mine.csv}\n"
                                               "  fit: {learner: {type: knn, k: $k}}\n"
                                               "  unwanted: null\n");
    project_write(&project, "published/sites.csv", sites);
    project_write(&project, "mine.csv", "site,Abies,Betula\nZ,1,9\n");
    project_write(
        &project, "published/method.yaml",
        text_format(arena,
                    "varve: 1\nparams: {k: 5}\nstages:\n"
                    "  theirs: {uses: ingest, file: sites.csv, id: site, taxa: {from: Abies}}\n"
                    "  mine: {uses: ingest, url: 'http://127.0.0.1/x.csv', sha256: %s, id: site}\n"
                    "  fit: {uses: train, data: theirs, target: country, learner: {type: forest, trees: 3}}\n"
                    "  guess: {uses: predict, model: fit, data: mine}\n"
                    "  unwanted: {uses: simulate}\n"
                    "expect: [{stage: guess, column: estimate, value: nonsense}]\n",
                    hash_hex(hash_text("x")).text));
    assert_string_equal(project_run(&project).out, "6 ran, 0 cached, 0 failed\n");
    assert_contains(project_read(&project, "results/recipe/guess/predictions.csv"), "\n1,Z,NO,");

    project_write(&project, "published/method.yaml", "extends: ../recipe.yaml\n");
    assert_contains(project_run_failing(&project, 2), "in a circle");
}

TEST(expectations_hold_fail_or_pin_a_known_difference)
{
    const char *recipe =
        "stages: {sites: {uses: ingest, file: sites.csv, id: site, taxa: {from: Abies}}}\nexpect:\n"
        "  - {stage: sites, table: taxa, row: {taxon: Abies}, column: peak, value: 50.1, tolerance: 0.1, "
        "source: p. 4}\n"
        "  - {stage: sites, row: 3, column: country, value: SE}\n";
    const Project project = project_with_sites(arena, recipe);
    assert_contains(project_run(&project).err,
                    "expectation held: sites peak (taxon=Abies): ours 50, expected 50.1");
    static const struct {
        const char *entry, *message;
        int status;
    } cases[] = {
        {"row: 1, column: Abies, value: 2, tolerance: 0.5",
         "expectation failed: sites Abies (1): ours 1, expected 2", 3},
        {"row: 1, column: Abies, value: 2, differs: a misprint, ours: 1", "known to differ", 0},
        {"row: 1, column: Abies, value: 1, differs: a misprint, ours: 3", "pinned at 3", 3},
        {"column: Abies, value: 1", "3 rows match", 3},
        {"row: 1, column: Abeis, value: 1", "did you mean 'Abies'?", 3},
        {"row: 1, column: Abies, value: 2, differs: a misprint", "needs both", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        project_set_recipe(&project,
                           text_format(arena, "%s  - {stage: sites, %s}\n", recipe, cases[i].entry));
        assert_contains(project_run_failing(&project, cases[i].status), cases[i].message);
    }
    project_set_recipe(&project, recipe);
    project_write(&project, "sites.csv", "site,Larix\nA,1\n");
    assert_contains(project_run_failing(&project, 1), "'sites' has no results, because it or one of its");
}

TEST(a_file_with_a_hash_is_found_under_varve_data_and_must_match)
{
    const Project project =
        project_new(arena, text_format(arena,
                                       "stages: {sites: {uses: ingest, url: "
                                       "'http://127.0.0.1:1/d/sites.csv?raw=1', sha256: %s, taxa: none}}",
                                       hash_hex(hash_text(sites)).text));
    setenv("VARVE_DATA", "nowhere:data", 1);
    assert_contains(VARVE(&project, "run", "recipe.yaml", "--offline").err,
                    "fetch http://127.0.0.1:1/d/sites.csv?raw=1");
    project_write(&project, "data/old/sites.csv", "site,Abies\nA,1\n");
    assert_contains(project_run_failing(&project, 1), "but the recipe asks for");
    project_write(&project, "data/deep/er/sites.csv", sites);
    project_run(&project);
    unsetenv("VARVE_DATA");
}

static const char two_stages[] =
    "params: {peak: 0}\nstages:\n"
    "  sites: {uses: ingest, file: sites.csv, id: site, taxa: {from: Abies}}\n"
    "  common: {uses: filter_taxa, data: sites, min_peak: $peak, export: true}\n";

TEST(results_hold_only_current_tables_and_never_lose_a_users_file)
{
    const Project project =
        project_with_sites(arena, text_format(arena, "%s  report: {uses: report}\n", two_stages));
    project_run(&project);
    assert_false(file_exists(project_path(&project, "results/recipe/sites/samples.csv")));
    const char *samples = project_read(&project, "results/recipe/common/samples.csv");

    project_write(&project, "results/recipe/common/samples.csv", "spoilt");
    assert_int_equal(unlink(project_path(&project, "results/recipe/report.html")), 0);
    assert_string_equal(project_run(&project).out, "0 ran, 3 cached, 0 failed\n");
    assert_string_equal(project_read(&project, "results/recipe/common/samples.csv"), samples);
    assert_contains(project_read(&project, "results/recipe/report.html"), "</html>");

    project_write(&project, "results/recipe/common/mine.txt", "mine");
    project_write(&project, "results/recipe/common/taxa.csv", "annotated");
    const Outcome failed = VARVE(&project, "run", "recipe.yaml", "--set", "peak=100");
    assert_status(failed, 1);
    assert_string_equal(failed.out, "1 ran, 1 cached, 1 failed\n");
    assert_false(file_exists(project_path(&project, "results/recipe/common/samples.csv")));
    assert_string_equal(project_read(&project, "results/recipe/common/mine.txt"), "mine");
    assert_string_equal(project_read(&project, "results/recipe/common/taxa.csv"), "annotated");
    assert_string_equal(project_run(&project).out, "0 ran, 3 cached, 0 failed\n");
}

TEST(results_never_replace_a_file_that_varve_did_not_write)
{
    static const char counts[] = "site,Abies,Betula\nA,1,2\nB,3,4\n";
    const Project project = project_new(arena, "stages:\n  data: {uses: ingest, file: data/taxa.csv}\n");
    project_write(&project, "data/taxa.csv", counts);
    const Outcome refused = VARVE(&project, "run", "recipe.yaml", "--out", ".");
    assert_status(refused, 1);
    assert_contains(refused.err, "data/taxa.csv, which Varve did not write");
    assert_string_equal(project_read(&project, "data/taxa.csv"), counts);

    assert_status(VARVE(&project, "run", "recipe.yaml", "--out", "out"), 0);
    project_write(&project, "data/taxa.csv", "site,Abies,Larix\nA,1,2\nB,3,4\n");
    assert_status(VARVE(&project, "run", "recipe.yaml", "--out", "out"), 0);
    assert_contains(project_read(&project, "out/data/taxa.csv"), "Larix");
}

TEST(the_manifest_names_the_hash_of_every_input_and_output)
{
    const Project project = project_with_sites(arena, two_stages);
    assert_status(VARVE(&project, "run", "recipe.yaml", "--out", "out", "--seed", "5", "--set", "peak=2.5"),
                  0);
    json_t *manifest = json_loads(project_read(&project, "out/manifest.json"), 0, NULL);
    const char *version, *kernel, *input, *output, *made, *taken;
    int seed;
    double peak;
    assert_int_equal(
        json_unpack(manifest,
                    "{s:s, s:{s:s}, s:i, s:{s:{s:f}}, s:[{s:s}], s:{s:s}, s:[{s:{s:s}}, {s:{s:s}}]}",
                    "version", &version, "machine", "blas_kernel", &kernel, "seed", &seed, "recipe", "params",
                    "peak", &peak, "sources", "sha256", &input, "files", "common/samples.csv", &output,
                    "tasks", "outputs", "value", &made, "inputs", "data", &taken),
        0);
    assert_true(seed == 5 && peak == 2.5 && *kernel);
    assert_contains(VARVE(&project, "--version").out, version);
    assert_string_equal(input, hash_hex(hash_text(sites)).text);
    assert_string_equal(output, hash_hex(hash_text(project_read(&project, "out/common/samples.csv"))).text);
    assert_string_equal(made, taken);
    json_decref(manifest);
}

TEST(help_and_bad_usage)
{
    const Project project = project_with_sites(arena, two_stages);
    assert_contains(VARVE(&project, "help").out, "filter_taxa");
    assert_contains(VARVE(&project, "help", "evaluate").out, "split: a stage that yields a split; required");
    assert_contains(VARVE(&project, "help", "forest").out, "trees: a whole number");
    static const char *const cases[][5] = {
        {"did you mean 'forest'?", "help", "forrest"},
        {"did you mean 'run'?", "rnu"},
        {"usage: varve show", "show", "recipe.yaml"},
        {"did you mean 'taxa'?", "show", "recipe.yaml", "sites", "taxs"},
        {"did you mean 'common'?", "run", "recipe.yaml", "comon"},
        {"-j takes a whole number", "run", "recipe.yaml", "-j0"},
        {"no option '--fast'", "run", "recipe.yaml", "--fast"},
        {"'--out' needs a value", "run", "recipe.yaml", "--out"},
        {"cannot open absent.yaml", "run", "absent.yaml"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = VARVE(&project, cases[i][1], cases[i][2], cases[i][3], cases[i][4]);
        assert_status(outcome, 2);
        assert_contains(outcome.err, cases[i][0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_problem_is_shown_at_once_with_its_place_and_the_nearest_name),
        CASE(text_stays_text_and_dollars_are_replaced_only_where_they_name_something),
        CASE(set_changes_a_parameter_or_narrows_or_replaces_an_axis),
        CASE(extends_merges_mappings_replaces_learners_and_keeps_paths_with_their_file),
        CASE(expectations_hold_fail_or_pin_a_known_difference),
        CASE(a_file_with_a_hash_is_found_under_varve_data_and_must_match),
        CASE(results_hold_only_current_tables_and_never_lose_a_users_file),
        CASE(results_never_replace_a_file_that_varve_did_not_write),
        CASE(the_manifest_names_the_hash_of_every_input_and_output),
        CASE(help_and_bad_usage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
