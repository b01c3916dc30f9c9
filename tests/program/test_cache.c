/* What reruns, and what does not. */
#include "tests/support/project.h"

#include "engine/base/file.h"
#include "engine/base/rng.h"
#include "engine/cache/file_hash.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char recipe[] = "varve: 1\n"
                             "seed: 7\n"
                             "params: {min_peak: 3}\n"
                             "sweep:\n"
                             "  learner:\n"
                             "    lda: {type: lda}\n"
                             "    knn: {type: knn, k: 3, p: 1}\n"
                             "    forest: {type: forest, trees: 20}\n"
                             "stages:\n"
                             "  pollen: {uses: ingest, file: pollen.csv, id: site, taxa: {after: biome}}\n"
                             "  common: {uses: filter_taxa, data: pollen, min_peak: $min_peak}\n"
                             "  folds: {uses: split, data: common, method: kfold, k: 3}\n"
                             "  fit: {uses: train, data: common, target: biome, learner: $learner}\n"
                             "  scores: {uses: evaluate, model: fit, split: folds, bootstrap: 50}\n"
                             "  drivers: {uses: importance, model: fit, split: folds, repeats: 2}\n"
                             "  report: {uses: report}\n";

static const char *replaced(Arena *arena, const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    assert_non_null(at);
    return text_format(arena, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
}

/* Counts of three biomes; the last taxon is never above 1 percent, and the others reach 10. */
static const char *pollen_csv(Arena *arena, size_t samples, uint64_t seed)
{
    Buffer csv = {0};
    Rng rng = rng_seeded(seed);
    buffer_text(&csv, "site,biome,Abies,Betula,Carex,Dryas,Erica\n");
    for (size_t i = 0; i < samples; i++) {
        buffer_format(&csv, "S%zu,%c", i, (int)('A' + i % 3));
        for (size_t taxon = 0; taxon < 4; taxon++)
            buffer_format(&csv, ",%zu", 30 + rng_below(&rng, 50) + (taxon == i % 3 ? 25 : 0));
        buffer_format(&csv, ",%zu\n", rng_below(&rng, 2));
    }
    return buffer_finish(&csv, arena);
}

static Project finished_project(Arena *arena)
{
    const Project project = project_new(arena, recipe);
    project_write(&project, "pollen.csv", pollen_csv(arena, 45, 1));
    assert_string_equal(project_run(&project).out, "13 ran, 0 cached, 0 failed\n");
    return project;
}

static const char *run_edited(const Project *project, const char *old, const char *new)
{
    project_set_recipe(project, replaced(project->arena, recipe, old, new));
    return project_run(project).out;
}

static Names files_like(const Project *project, const char *pattern)
{
    glob_t found;
    NameVector paths = {0};
    if (glob(project_path(project, pattern), 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            PUSH(project->arena, &paths, text_copy(project->arena, found.gl_pathv[i]));
    globfree(&found);
    return NAMES_OF(paths);
}

/* The name and content of every file in a results folder. */
static const char *all_results(const Project *project, const char *folder)
{
    Buffer all = {0};
    static const char *const patterns[] = {"*/*", "*.*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const Names files = files_like(project, path_join(project->arena, folder, patterns[i]));
        for (size_t j = 0; j < files.count; j++)
            buffer_format(&all, "== %s\n%s", files.items[j] + strlen(project_path(project, folder)),
                          read_text_file(project->arena, files.items[j]));
    }
    assert_true(all.size > 0);
    return buffer_finish(&all, project->arena);
}

TEST(a_second_run_executes_nothing_and_writes_nothing)
{
    const Project project = finished_project(arena);
    FileStamp before, after;
    Error err;
    assert_ok(file_stamp(project_path(&project, "results/recipe/manifest.json"), &before, &err), err);
    assert_string_equal(project_run(&project).out, "0 ran, 13 cached, 0 failed\n");
    assert_ok(file_stamp(project_path(&project, "results/recipe/manifest.json"), &after, &err), err);
    assert_true(file_stamp_equal(before, after));
}

TEST(changing_one_learner_reruns_its_tasks_and_the_report_and_undoing_it_nothing)
{
    const Project project = finished_project(arena);
    project_set_recipe(&project, replaced(arena, recipe, "k: 3, p", "k: 4, p"));
    const Outcome outcome = project_run(&project);
    assert_string_equal(outcome.out, "4 ran, 9 cached, 0 failed\n");
    static const char *const ran[] = {"fit (learner=knn)", "scores (learner=knn)", "drivers (learner=knn)",
                                      "ran report"};
    for (size_t i = 0; i < COUNT_OF(ran); i++)
        assert_contains(outcome.err, ran[i]);
    project_set_recipe(&project, recipe);
    assert_string_equal(project_run(&project).out, "0 ran, 13 cached, 0 failed\n");
}

TEST(touching_commenting_reordering_and_moving_rerun_nothing)
{
    Project project = finished_project(arena);
    const char *nothing = "0 ran, 13 cached, 0 failed\n";
    assert_int_equal(utimensat(AT_FDCWD, project_path(&project, "pollen.csv"), NULL, 0), 0);
    assert_string_equal(project_run(&project).out, nothing);
    assert_string_equal(run_edited(&project, "stages:\n", "# Why not\nstages:   # so\n"), nothing);
    assert_string_equal(run_edited(&project, "type: knn, k: 3, p: 1", "p: 1, 'k': 3, type: \"knn\""),
                        nothing);
    const char *last =
        "  drivers: {uses: importance, model: fit, split: folds, repeats: 2}\n  report: {uses: report}\n";
    const char *shuffled = replaced(arena, replaced(arena, recipe, last, "seed: 7\n"), "seed: 7\n", "");
    project_set_recipe(&project,
                       replaced(arena, shuffled, "stages:\n", text_format(arena, "stages:\n%s", last)));
    assert_string_equal(project_run(&project).out, nothing);

    const char *elsewhere = path_join(arena, scratch_folder(arena), "moved");
    assert_int_equal(rename(project.folder, elsewhere), 0);
    project.folder = elsewhere;
    assert_string_equal(project_run(&project).out, nothing);
    assert_string_equal(VARVE(&project, "run", project_path(&project, "recipe.yaml")).out, nothing);
}

TEST(renaming_a_stage_or_a_file_or_spelling_out_a_default_reruns_only_the_report)
{
    const Project project = finished_project(arena);
    const char *report = "1 ran, 12 cached, 0 failed\n";
    project_set_recipe(&project, replaced(arena, replaced(arena, recipe, "  pollen:", "  counts:"),
                                          "data: pollen", "data: counts"));
    assert_string_equal(project_run(&project).out, report);
    assert_string_equal(run_edited(&project, "  scores:", "  skill:"), report);
    assert_false(file_exists(project_path(&project, "results/recipe/scores")));
    assert_string_equal(run_edited(&project, "bootstrap: 50", "bootstrap: 5e1, level: 0.950"), report);
    project_write(&project, "copy.txt", project_read(&project, "pollen.csv"));
    assert_string_equal(run_edited(&project, "pollen.csv", "copy.txt"), report);
}

TEST(an_edit_that_leaves_an_output_the_same_stops_there)
{
    const Project project = finished_project(arena);
    assert_string_equal(VARVE(&project, "run", "recipe.yaml", "--set", "min_peak=5").out,
                        "2 ran, 11 cached, 0 failed\n");
    assert_string_equal(VARVE(&project, "run", "recipe.yaml", "--set", "min_peak=0").out,
                        "12 ran, 1 cached, 0 failed\n");
}

TEST(the_seed_reruns_only_what_draws)
{
    const Project project = finished_project(arena);
    const Outcome outcome = VARVE(&project, "run", "recipe.yaml", "--seed", "8");
    assert_string_equal(outcome.out, "9 ran, 4 cached, 0 failed\n");
    assert_lacks(outcome.err, "ran fit (learner=lda)");
}

static void change_a_byte_in_place(const char *path, off_t offset)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    const int file = open(path, O_RDWR);
    char byte = 0;
    assert_int_equal(pread(file, &byte, 1, offset), 1);
    byte ^= 1;
    assert_int_equal(pwrite(file, &byte, 1, offset), 1);
    assert_int_equal(futimens(file, (const struct timespec[]){status.st_atim, status.st_mtim}), 0);
    close(file);
}

TEST(a_changed_byte_with_the_same_size_and_time_reruns_also_once_the_hash_is_remembered)
{
    const Project project =
        project_new(arena, "stages: {pollen: {uses: ingest, file: pollen.csv, id: site}}");
    const char *csv = pollen_csv(arena, 3000, 1), *path = project_path(&project, "pollen.csv");
    const off_t last_count = (off_t)strlen(csv) - 2;
    project_write(&project, "pollen.csv", csv);
    project_run(&project);
    change_a_byte_in_place(path, last_count);
    assert_string_equal(project_run(&project).out, "1 ran, 0 cached, 0 failed\n");
    assert_int_equal(files_like(&project, ".varve/files/*/*").count, 0); /* too recent to be trusted */

    const Store store = {.folder = project_path(&project, "other")};
    Error err;
    for (HashedFile file = {0}; !file.settled; usleep(100000))
        assert_ok(file_hash(&store, path, &file, &err), err);
    assert_string_equal(project_run(&project).out, "0 ran, 1 cached, 0 failed\n");
    assert_int_equal(files_like(&project, ".varve/files/*/*").count, 1);
    change_a_byte_in_place(path, last_count - 2);
    assert_string_equal(project_run(&project).out, "1 ran, 0 cached, 0 failed\n");
}

TEST(a_remembered_file_is_not_read_again)
{
    /* The program under test is large, and old by now. A false memory of it can only be believed unread. */
    Store store = {.folder = scratch_folder(arena)};
    HashedFile first = {0}, second;
    Error err;
    for (; !first.settled; usleep(1000))
        assert_ok(file_hash(&store, "/proc/self/exe", &first, &err), err);
    const Project cache = {arena, store.folder};
    const char *memo = files_like(&cache, "files/*/*").items[0];
    Hash name;
    assert_true(
        hash_parse(text_format(arena, "%s%s", path_name(path_folder(arena, memo)), path_name(memo)), &name));
    const struct {
        FileStamp stamp;
        Hash hash;
    } lie = {first.stamp, hash_text("something else")};
    assert_ok(store_write(&store, "files", name, (Bytes){&lie, sizeof lie}, &err), err);
    assert_ok(file_hash(&store, "/proc/self/exe", &second, &err), err);
    assert_true(hash_equal(second.hash, lie.hash));
}

TEST(one_thread_and_eight_give_identical_results)
{
    const Project project = finished_project(arena);
    assert_status(VARVE(&project, "run", "recipe.yaml", "-j", "1", "--cache", "c1", "--out", "one"), 0);
    assert_status(VARVE(&project, "run", "recipe.yaml", "-j8", "--cache", "c8", "--out", "eight"), 0);
    assert_true(text_equal(all_results(&project, "one"), all_results(&project, "eight")));
}

TEST(plan_says_what_would_run_and_why)
{
    const Project project = finished_project(arena);
    assert_string_equal(VARVE(&project, "plan", "recipe.yaml").out, "0 stale, 0 behind those, 13 cached\n");
    const char *plan = VARVE(&project, "plan", "recipe.yaml", "--set", "min_peak=5").out;
    assert_contains(plan, "will run  common: min_peak 3 -> 5\n");
    assert_contains(plan, "may run   fit (learner=lda): input common may change\n");

    project_set_recipe(&project, replaced(arena, recipe, "k: 3, p", "k: 4, p"));
    assert_contains(VARVE(&project, "plan", "recipe.yaml").out, "fit (learner=knn): learner.k 3 -> 4\n");
    assert_string_equal(VARVE(&project, "run", "recipe.yaml", "fit").out, "1 ran, 4 cached, 0 failed\n");
    assert_contains(VARVE(&project, "plan", "recipe.yaml").out, "scores (learner=knn): input fit changed\n");
    assert_contains(VARVE(&project, "plan", "recipe.yaml", "--seed", "8").out, "folds: seed 7 -> 8\n");
    project_write(&project, "pollen.csv", pollen_csv(arena, 45, 2));
    assert_contains(VARVE(&project, "plan", "recipe.yaml").out, "pollen: file pollen.csv changed\n");
}

TEST(damage_to_the_cache_is_mended_and_never_used)
{
    const Project project = finished_project(arena);
    const char *edited = replaced(arena, recipe, "bootstrap: 50", "bootstrap: 60");
    project_set_recipe(&project, edited);
    assert_status(VARVE(&project, "run", "recipe.yaml", "--cache", "cold", "--out", "expected"), 0);
    const Names objects = files_like(&project, ".varve/objects/*/*"),
                records = files_like(&project, ".varve/tasks/*/*");
    for (size_t i = 0; i < objects.count; i++) {
        if (i % 3 == 0)
            change_a_byte_in_place(objects.items[i], 5);
        else
            assert_int_equal(i % 3 == 1 ? truncate(objects.items[i], 3) : unlink(objects.items[i]), 0);
    }
    assert_true(records.count > 0);
    change_a_byte_in_place(records.items[0], 5);
    assert_contains(project_run(&project).err, "missing or altered");
    assert_true(text_equal(all_results(&project, "results/recipe"), all_results(&project, "expected")));
}

/* Large enough that the objects are mapped, and that the table is written in several rounds. */
TEST(large_objects_that_change_places_are_not_taken_for_each_other)
{
    static const char large[] = "stages:\n"
                                "  a: {uses: simulate, samples: 12000, taxa: 30, export: %s}\n"
                                "  b: {uses: simulate, samples: 12000, taxa: 30, replicate: 2, export: %s}\n";
    const Project project = project_new(arena, text_format(arena, large, "false", "false"));
    project_run(&project);
    const char *before = VARVE(&project, "show", "recipe.yaml", "a").out;
    const Names objects = files_like(&project, ".varve/objects/*/*");
    NameVector mapped = {0};
    for (size_t i = 0; i < objects.count; i++) {
        struct stat status;
        if (stat(objects.items[i], &status) == 0 && status.st_size >= 1 << 20)
            PUSH(arena, &mapped, objects.items[i]);
    }
    assert_int_equal(mapped.count, 2);
    const Names both = NAMES_OF(mapped);
    for (size_t i = 1; i < both.count; i++)
        assert_int_equal(renameat2(AT_FDCWD, both.items[0], AT_FDCWD, both.items[i], RENAME_EXCHANGE), 0);
    project_set_recipe(&project, text_format(arena, large, "true", "true"));
    assert_contains(project_run(&project).err, "missing or altered");
    const char *written = project_read(&project, "results/recipe/a/samples.csv");
    assert_true(text_equal(written, before));
    assert_contains(project_read(&project, "results/recipe/manifest.json"),
                    hash_hex(hash_text(written)).text);
}

TEST(an_interrupt_keeps_finished_tasks)
{
    const Project project = project_new(
        arena, "stages:\n"
               "  world: {uses: simulate, samples: 2000}\n"
               "  loo: {uses: split, data: world, method: loo}\n"
               "  fit: {uses: train, data: world, target: biome, learner: {type: forest, trees: 50}}\n"
               "  endless: {uses: importance, model: fit, split: loo, repeats: 1}\n");
    const pid_t process = project_start(&project, (const char *const[]){"run", "recipe.yaml", NULL});
    for (int waited = 0; waited < 6000 && !strstr(project_read(&project, ".stderr"), "[3/4]"); waited++)
        usleep(10000);
    kill(process, SIGINT);
    const Outcome outcome = project_wait(&project, process);
    assert_status(outcome, 128 + SIGINT);
    assert_contains(outcome.err, "3 finished tasks are kept");
    assert_string_equal(VARVE(&project, "run", "recipe.yaml", "fit", "loo").out,
                        "0 ran, 3 cached, 0 failed\n");
}

/* A random recipe is one choice from each row, put in place of @0, @1, ... An edit chooses anew in one row.
 */
static const char *const choices[][4] = {
    {"1", "2", "3", "1"},
    {"[0, 3]", "[3, 0]", "{low: 0, high: 99}", "[3]"},
    {"{a: lda, b: {type: tree, splitter: random}}", "{a: {type: knn, k: 2}}", "{b: lda, a: bayes}",
     "[{type: forest, trees: 5}]"},
    {"pollen", "counts", "zeta", "pollen"},
    {"pollen.csv", "other.csv", "pollen.csv", "other.csv"},
    {"to: percent", "to: proportion", "to: proportion, resum: false", "to: percent, export: true"},
    {"kfold, k: 3", "kfold, k: 3, replicate: 2", "holdout", "bootstrap, repeats: 3"},
    {"[]", "[sqrt]", "[standardize]", "[sqrt, {pca: 2}]"},
    {"", "  rank: {uses: compare, scores: scores, over: learner, bootstrap: 100}\n",
     "  guess: {uses: predict, model: fit, data: @3}\n",
     "  drivers: {uses: importance, model: fit, split: folds, repeats: 2}\n"},
    {"", "title: Another\n", "sweep_exclude: [{learner: a, peak: 3}]\n", "# nothing\n"},
    {"  peak: @1\n  learner: @2\n", "  learner: @2\n  peak: @1\n", "  peak: @1\n  learner: @2\n",
     "  learner: @2\n  peak: @1\n"},
};

static const char pattern[] =
    "seed: @0\n@9sweep:\n@:stages:\n"
    "  @3: {uses: ingest, file: @4, id: site, taxa: {after: biome}}\n"
    "  common: {uses: filter_taxa, data: @3, min_peak: $peak}\n"
    "  shares: {uses: normalize, data: common, @5}\n"
    "  folds: {uses: split, data: @3, method: @6}\n"
    "  fit: {uses: train, data: shares, target: biome, learner: $learner, preprocess: @7}\n"
    "  scores: {uses: evaluate, model: fit, split: folds, bootstrap: 20}\n"
    "@8  report: {uses: report}\n";

static void fill_pattern(Buffer *out, const char *text, const size_t *chosen)
{
    for (; *text; text++) {
        if (*text != '@') {
            buffer_char(out, *text);
            continue;
        }
        const size_t row = (size_t)(*++text - '0');
        fill_pattern(out, choices[row][chosen[row]], chosen);
    }
}

TEST(after_any_edits_the_cached_results_equal_a_cold_run)
{
    size_t compared = 0, with_reuse = 0;
    for (uint64_t seed = 0; seed < 5; seed++) {
        Rng rng = rng_seeded(seed);
        const Project project = project_new(arena, "");
        size_t chosen[COUNT_OF(choices)];
        for (size_t i = 0; i < COUNT_OF(choices); i++)
            chosen[i] = rng_below(&rng, 4);
        project_write(&project, "pollen.csv", pollen_csv(arena, 30, 0));
        for (int edit = 0; edit < 12; edit++) {
            chosen[rng_below(&rng, COUNT_OF(choices))] = rng_below(&rng, 4);
            project_write(&project, "other.csv", pollen_csv(arena, 30, rng_below(&rng, 2)));
            Buffer text = {0};
            fill_pattern(&text, pattern, chosen);
            project_set_recipe(&project, buffer_finish(&text, arena));
            if (rng_below(&rng, 4) == 0)
                VARVE(&project, "run", "recipe.yaml", "fit");
            const char *cold = text_format(arena, "cold%d", edit);
            const Outcome warm = VARVE(&project, "run", "recipe.yaml");
            assert_status(VARVE(&project, "run", "recipe.yaml", "--cache",
                                text_format(arena, "%s.cache", cold), "--out", cold),
                          warm.status);
            if (warm.status == 2) /* an exclusion of a label that the axis lacks */
                continue;
            if (!text_equal(all_results(&project, "results/recipe"), all_results(&project, cold)))
                fail_msg("the results differ for:\n%s", project_read(&project, "recipe.yaml"));
            compared++;
            with_reuse += !strstr(warm.out, " 0 cached");
        }
    }
    assert_true(compared >= 40 && with_reuse >= 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_second_run_executes_nothing_and_writes_nothing),
        CASE(changing_one_learner_reruns_its_tasks_and_the_report_and_undoing_it_nothing),
        CASE(touching_commenting_reordering_and_moving_rerun_nothing),
        CASE(renaming_a_stage_or_a_file_or_spelling_out_a_default_reruns_only_the_report),
        CASE(an_edit_that_leaves_an_output_the_same_stops_there),
        CASE(the_seed_reruns_only_what_draws),
        CASE(a_changed_byte_with_the_same_size_and_time_reruns_also_once_the_hash_is_remembered),
        CASE(a_remembered_file_is_not_read_again),
        CASE(one_thread_and_eight_give_identical_results),
        CASE(plan_says_what_would_run_and_why),
        CASE(damage_to_the_cache_is_mended_and_never_used),
        CASE(large_objects_that_change_places_are_not_taken_for_each_other),
        CASE(an_interrupt_keeps_finished_tasks),
        CASE(after_any_edits_the_cached_results_equal_a_cold_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
