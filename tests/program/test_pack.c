#include "engine/base/file.h"
#include "engine/base/hash.h"
#include "engine/base/rng.h"
#include "engine/share/tar.h"
#include "engine/stage/param.h"
#include "tests/support/project.h"
#include "tests/support/server.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char sites[] = "id,kind,a,b,c\np,wet,90,5,5\nq,dry,20,70,10\nr,wet,80,15,5\ns,dry,5,90,5\n";

static const char recipe[] = "params: {peak: 1}\n"
                             "stages:\n"
                             "  sites: {uses: ingest, file: data/sites.csv, taxa: [a, b, c]}\n"
                             "  common: {uses: filter_taxa, data: sites, min_peak: $peak}\n"
                             "  folds: {uses: split, data: common, method: kfold, k: 2, export: true}\n"
                             "  report: {uses: report}\n";

/* Archives are opened and altered with the system's tar, as a user would. */
#define TAR(project, ...) run_tar(project, (const char *const[]){"tar", __VA_ARGS__, NULL})
static void run_tar(const Project *project, const char *const *arguments)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(chdir(project->folder) == 0 ? execvp("tar", (char *const *)arguments) : 1);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static Project new_project(Arena *arena, const char *text)
{
    const Project project = project_new(arena, text);
    project_write(&project, "data/sites.csv", sites);
    return project;
}

/* Leaves it unpacked in recipe/. */
static Project packed_project(Arena *arena)
{
    const Project project = new_project(arena, recipe);
    assert_status(VARVE(&project, "pack", "recipe.yaml"), 0);
    TAR(&project, "xf", "recipe.tar.gz");
    return project;
}

static void replace_in(const Project *project, const char *file, const char *old, const char *now)
{
    const char *text = project_read(project, file), *at = strstr(text, old);
    assert_non_null(at);
    project_write(project, file,
                  text_format(project->arena, "%.*s%s%s", (int)(at - text), text, now, at + strlen(old)));
}

static Outcome verify_repacked(const Project *project)
{
    TAR(project, "czf", "altered.tar.gz", "recipe");
    return VARVE(project, "verify", "altered.tar.gz");
}

static const char *hash_of(const Project *project, const char *file)
{
    Hash hash;
    Error err;
    assert_ok(hash_file(project_path(project, file), &hash, &err), err);
    return text_copy(project->arena, hash_hex(hash).text);
}

TEST(what_macos_adds_on_repacking_is_passed_over)
{
    const Project project = packed_project(arena);
    for (const char *const *name = WORDS("._recipe", "recipe/._pack.json", "recipe/.DS_Store",
                                         "recipe/recipe/data/._sites.csv", "recipe/results/sites/._taxa.csv");
         *name; name++)
        project_write(&project, *name, "Mac OS X");
    TAR(&project, "czf", "mac.tar.gz", "._recipe", "recipe");
    const Outcome outcome = VARVE(&project, "verify", "mac.tar.gz");
    assert_status(outcome, 0);
    assert_lacks(outcome.out, "._");
}

TEST(text_is_deflated_between_blocks_that_are_stored)
{
    enum { PART = 300000 };
    const Project project = project_new(arena, "");
    Rng rng = rng_seeded(1);
    Buffer content = {0};
    for (size_t i = 0; i < 6 * (size_t)PART; i++)
        buffer_char(&content, (char)(i / PART % 2 ? rng_next(&rng) : 'a' + i % 7));
    Error err;
    TarEntries entries = {0};
    PUSH(arena, &entries, (TarEntry){"mixed", project_path(&project, "mixed")});
    const char *path = project_path(&project, "mixed.tar.gz");
    FileStamp stamp = {0};
    assert_ok(file_write(entries.items[0].path, buffer_bytes(&content), &err) &&
                  tar_write(path, "top", entries, &err) && file_stamp(path, &stamp, &err),
              err);
    buffer_free(&content);
    assert_in_range(stamp.size, 3 * PART, 4 * PART);
    TAR(&project, "xf", "mixed.tar.gz");
    assert_string_equal(hash_of(&project, "top/mixed"), hash_of(&project, "mixed"));
    assert_false(tar_write("/dev/full", "top", entries, &err));
    assert_contains(err.message, "No space left");
}

TEST(an_archive_verifies_and_is_the_same_from_any_folder)
{
    const Project first = new_project(arena, recipe), second = new_project(arena, recipe),
                  colleague = project_new(arena, "");
    assert_int_equal(chmod(project_path(&second, "data/sites.csv"), 0600), 0);
    assert_status(
        VARVE(&first, "pack", "recipe.yaml", "--set", "peak=50", "--seed", "7", "--out", "a.tar.gz"), 0);
    assert_status(VARVE(&colleague, "pack", project_path(&second, "recipe.yaml"), "--set", "peak=50",
                        "--seed", "7", "-j1"),
                  0);
    assert_string_equal(hash_of(&first, "a.tar.gz"), hash_of(&colleague, "recipe.tar.gz"));

    const char *scratch = scratch_folder(arena);
    setenv("TMPDIR", scratch, true);
    const Outcome verified = VARVE(&colleague, "verify", "recipe.tar.gz", "--out", "again");
    unsetenv("TMPDIR");
    assert_status(verified, 0);
    assert_contains(verified.out, "identical         common/taxa.csv\n");
    assert_contains(verified.out, "0 equal within tolerance, 0 different\n");
    assert_int_equal(rmdir(scratch), 0);
    assert_int_equal(mkdir(scratch, 0700), 0);
    assert_false(file_exists(project_path(&colleague, ".varve")));
    assert_int_equal(read_csv(arena, project_path(&colleague, "again/common/taxa.csv")).rows, 2);
    assert_contains(project_read(&colleague, "again/manifest.json"), "\"seed\": 7");
}

TEST(one_altered_number_in_the_data_is_caught_where_it_first_shows)
{
    const Project project = packed_project(arena);
    replace_in(&project, "recipe/recipe/data/sites.csv", "20,70,10", "20,69,11");
    const Outcome outcome = verify_repacked(&project);
    assert_status(outcome, 3);
    assert_contains(outcome.out, "recipe/data/sites.csv has been changed");
    assert_contains(outcome.out, "DIFFERENT         common/taxa.csv");
    assert_contains(outcome.out,
                    "First diverged at sites/taxa.csv: row 3 (taxon c), column peak: packed 10, rerun 11\n");
}

TEST(one_altered_number_in_a_table_is_caught_and_last_digits_are_told_apart)
{
    const Project project = packed_project(arena);
    const char *table = "recipe/results/common/taxa.csv", *hash = hash_of(&project, table);
    replace_in(&project, table, "c,4,10", "c,4,10.000000000001");
    assert_status(verify_repacked(&project), 3);
    replace_in(&project, "recipe/pack.json", text_format(arena, "common/taxa.csv\": \"%s", hash),
               text_format(arena, "common/taxa.csv\": \"%s",
                           hash_of(&project, table))); /* as from another processor */
    Outcome outcome = verify_repacked(&project);
    assert_status(outcome, 0);
    assert_contains(outcome.out, "within tolerance  common/taxa.csv: row 3");
    assert_status(VARVE(&project, "verify", "altered.tar.gz", "--tolerance", "0"), 3);

    replace_in(&project, table, "b,4,90", "b,4,90.1");
    assert_int_equal(unlink(project_path(&project, "recipe/results/sites/taxa.csv")), 0);
    outcome = verify_repacked(&project);
    assert_status(outcome, 3);
    assert_contains(
        outcome.out,
        "DIFFERENT         common/taxa.csv: row 2 (taxon b), column peak: packed 90.1, rerun 90\n");
    assert_contains(outcome.out, "sites/taxa.csv: it is not in the archive");

    replace_in(&project, table, "90.1", "\033[2J");
    assert_contains(verify_repacked(&project).out, "packed \\x1b[2J, rerun 90\n");
}

#define GRID_HEADER "ncols 2\nnrows 2\nxllcorner 500000\nyllcorner 5000000\ncellsize 1000\n"

TEST(a_grid_travels_with_its_side_car_and_is_compared_cell_by_cell)
{
    const Project project =
        project_new(arena, "stages: {map: {uses: ingest_grid, file: maps/../maps/heat.asc, export: true}}\n");
    project_write(&project, "maps/heat.asc", GRID_HEADER "1.5 2.5\n3.5 4.5\n");
    project_write(
        &project, "maps/heat.prj",
        "PROJCS[\"UTM_33N\",GEOGCS[\"GCS_WGS_1984\",DATUM[\"D_WGS_1984\",SPHEROID[\"WGS_1984\",6378137,298."
        "257223563]],"
        "PRIMEM[\"Greenwich\",0],UNIT[\"Degree\",0.0174532925199433]],PROJECTION[\"Transverse_Mercator\"],"
        "PARAMETER[\"False_Easting\",500000],PARAMETER[\"Central_Meridian\",15],PARAMETER[\"Scale_Factor\",0."
        "9996],UNIT[\"Meter\",1]]");
    assert_contains(VARVE(&project, "pack", "recipe.yaml").out, "recipe/outside/1/heat.prj");
    const Outcome same = VARVE(&project, "verify", "recipe.tar.gz");
    assert_status(same, 0);
    assert_contains(same.out, "identical         map/grid.tif");
    TAR(&project, "xf", "recipe.tar.gz");
    project_write(&project, "recipe/recipe/outside/1/heat.asc", GRID_HEADER "1.5 2.5\n3.75 4.5\n");
    assert_contains(verify_repacked(&project).out,
                    "DIFFERENT         map/grid.tif: layer heat, row 2, column 1: packed 3.5, rerun 3.75\n");
}

static const char scattered[] =
    "varve: 1\nextends: ../method/base.yaml\n"
    "params: {root: HERE/far, unused: HERE/data, up: ../far}\n"
    "sweep:\n  n: [1, 2]\n  whole: [HERE/far/s1.csv, HERE/far/s2.csv]\n  near: [../far/s1.csv, "
    "../far/s2.csv]\n"
    "  place: {one: {dir: HERE/far}, two: {dir: ../other}}\n"
    "stages:\n"
    "  b: {uses: ingest, file: '${root}/s${n}.csv', taxa: $taxa}\n"
    "  c: {uses: ingest, file: $whole, taxa: $taxa}\n"
    "  d: {uses: ingest, file: $near, taxa: $taxa}\n"
    "  e: {uses: ingest, file: '${place.dir}/s1.csv', taxa: $taxa}\n"
    "  f: {uses: ingest, file: '${up}/../other/s1.csv', taxa: $taxa}\n"
    "  g: {uses: ingest, file: ./own.csv, taxa: $taxa}\n"
    "  report: {uses: report}\n"
    "expect: [{stage: c, table: taxa, row: {whole: HERE/far/s2.csv, taxon: a}, column: peak, value: 62}]\n";

/* Leaves NAME.tar.gz unpacked in NAME/. */
static void assert_names_no_folder(const Project *project, const char *name)
{
    Arena *arena = project->arena;
    NameVector files = {0};
    Error err;
    assert_ok(tar_unpack(arena, project_path(project, text_format(arena, "%s.tar.gz", name)),
                         project_path(project, name), &files, &err),
              err);
    for (size_t i = 0; i < files.count; i++)
        assert_lacks(project_read(project, path_join(arena, name, files.items[i])),
                     path_name(project->folder));
}

TEST(files_outside_the_folder_travel_without_its_name_or_a_change_of_meaning)
{
    const Project project = new_project(arena, "");
    static const char *const files[] = {"far/s1.csv", "far/s2.csv", "other/s1.csv", "method/own.csv",
                                        "study/own.csv"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        project_write(&project, files[i], text_format(arena, "id,a,b\np,%zu,%zu\nq,10,90\n", 61 + i, 39 - i));
    project_write(
        &project, "method/base.yaml",
        "varve: 1\nparams: {taxa: [a, b]}\nstages:\n  a: {uses: ingest, file: own.csv, taxa: $taxa}\n");
    project_write(&project, "study/mine.yaml", scattered);
    while (strstr(project_read(&project, "study/mine.yaml"), "HERE"))
        replace_in(&project, "study/mine.yaml", "HERE", project.folder);
    assert_status(VARVE(&project, "run", "study/mine.yaml", "--out", "direct"), 0);
    assert_contains(project_read(&project, "direct/manifest.json"),
                    "\"file\": \"../method/own.csv\",\n    \"taxa\"");
    assert_status(VARVE(&project, "pack", "study/mine.yaml"), 0);
    assert_status(VARVE(&project, "verify", "mine.tar.gz"), 0);

    assert_names_no_folder(&project, "mine");
    for (const char *stage = "abdefg"; *stage; stage++)
        assert_string_equal(project_read(&project, text_format(arena, "mine/results/%c/taxa.csv", *stage)),
                            project_read(&project, text_format(arena, "direct/%c/taxa.csv", *stage)));
    assert_contains(project_read(&project, "mine/results/c/taxa.csv"), "/s2.csv,a,2,62\n");
    assert_status(VARVE(&project, "run", "mine/recipe/mine.yaml"), 0);
}

TEST(nor_does_the_folders_name_travel_in_a_label_or_in_a_path_that_is_not_used)
{
    const Project project = new_project(
        arena, "params: {old: HERE/gone/old.csv}\n"
               "sweep: {set: [{file: HERE/data/sites.csv, taxa: [a, b]}, {file: HERE/lost.csv, taxa: [c]}]}\n"
               "sweep_exclude: [{set: {file: HERE/lost.csv, taxa: [c]}}]\n"
               "stages: {sites: {uses: ingest, file: $set.file, taxa: $set.taxa}}\n");
    while (strstr(project_read(&project, "recipe.yaml"), "HERE"))
        replace_in(&project, "recipe.yaml", "HERE", project.folder);
    assert_status(VARVE(&project, "pack", "recipe.yaml"), 0);
    assert_status(VARVE(&project, "verify", "recipe.tar.gz"), 0);
    assert_names_no_folder(&project, "recipe");
}

TEST(what_cannot_be_packed_faithfully_is_refused)
{
    const Project project =
        new_project(arena, "params: {f: data/../data/sites.csv}\n"
                           "stages: {sites: {uses: ingest, file: $f, taxa: [a, b], missing: [$f]}}\n");
    assert_contains(VARVE(&project, "pack", "recipe.yaml").err, "uses a path as some other setting");
    assert_contains(VARVE(&project, "pack", "recipe.yaml", "--out", "recipe.yaml").err,
                    "must end in .tar.gz");
    project_set_recipe(&project, "stages: {sites: {uses: ingest, file: data/sites.csv, taxa: [absent]}}\n");
    assert_status(VARVE(&project, "pack", "recipe.yaml"), 1);
    assert_false(file_exists(project_path(&project, "recipe.tar.gz")));
}

TEST(data_with_an_address_is_packed_only_on_request)
{
    Server *server = SERVER_START(arena, reply_with(arena, sites));
    const Project project = project_new(
        arena,
        text_format(arena, "stages: {sites: {uses: ingest, url: '%s', sha256: '%s', taxa: [a, b, c]}}\n",
                    server_url(server, "/sites.csv"), hash_hex(hash_text(sites)).text));
    setenv("VARVE_OFFLINE", "0", true);
    const Outcome lean = VARVE(&project, "pack", "recipe.yaml"),
                  fetched = VARVE(&project, "verify", "recipe.tar.gz");
    setenv("VARVE_OFFLINE", "1", true);
    assert_string_equal(server_stop(server), "/sites.csv /sites.csv ");
    assert_contains(lean.out, "left out  sites.csv");
    assert_status(fetched, 0);
    assert_contains(VARVE(&project, "verify", "recipe.tar.gz").err, "is missing and Varve is offline");
    assert_status(VARVE(&project, "pack", "recipe.yaml", "--with-data"), 0);
    assert_status(VARVE(&project, "verify", "recipe.tar.gz"), 0);
}

static void assert_refused(Outcome outcome, const char *words)
{
    assert_status(outcome, 2);
    assert_contains(outcome.err, words);
}

TEST(unpacking_takes_only_ordinary_files_that_stay_inside)
{
    const Project project = packed_project(arena);
    const char *const escapes[] = {"recipe/../../escaped", project_path(&project, "escaped")};
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        TAR(&project, "cPf", "bad.tar", text_format(arena, "--transform=s,^recipe.yaml,%s,", escapes[i]),
            "recipe", "recipe.yaml");
        assert_refused(VARVE(&project, "verify", "bad.tar"), "leads out of the archive");
    }
    assert_false(file_exists(project_path(&project, "escaped")));
    TAR(&project, "cf", "bad.tar", "--hard-dereference", "recipe", "recipe/pack.json");
    assert_refused(VARVE(&project, "verify", "bad.tar"), "it comes twice");
    const char *odd = project_path(&project, "recipe/odd"), *outside = project_path(&project, "data");
    for (int kind = 0; kind < 3; kind++) {
        assert_int_equal(kind == 0   ? symlink(outside, odd)
                         : kind == 1 ? mkfifo(odd, 0600)
                                     : link(project_path(&project, "recipe/pack.json"), odd),
                         0);
        assert_refused(verify_repacked(&project), "is a link or a device");
        assert_int_equal(unlink(odd), 0);
    }
    project_write(&project, "recipe/odd", "");
    assert_int_equal(truncate(odd, TAR_MOST_BYTES + 1), 0);
    TAR(&project, "cf", "bad.tar", "--sparse", "recipe");
    assert_refused(VARVE(&project, "verify", "bad.tar"), "at most 200000 entries and 50 GB");
    assert_int_equal(truncate(project_path(&project, "recipe.tar.gz"), 900), 0);
    assert_status(VARVE(&project, "verify", "recipe.tar.gz"), 2);
    assert_refused(VARVE(&project, "verify", "recipe.yaml"), "cannot be read as a .tar.gz");
}

TEST(a_recipe_in_an_archive_reads_nothing_outside_it_and_a_later_format_is_refused)
{
    const Project project = packed_project(arena);
    const char *outside = project_path(&project, "data/sites.csv"),
               *hash = hash_of(&project, "data/sites.csv");
    const char *const cases[][2] = {
        {text_format(arena, "stages: {s: {uses: ingest, file: %s}}", outside), "outside the archive"},
        {"sweep: {d: [data, ..]}\nstages: {s: {uses: ingest, file: $d/sites.csv}}", "outside the archive"},
        {text_format(arena, "stages: {s: {uses: ingest, file: sites.csv, sha256: '%s'}}", hash),
         "not in the archive"},
        {text_format(arena, "stages: {s: {uses: ingest, url: 'file://%s', sha256: '%s'}}", outside, hash),
         "http"},
        {text_format(arena, "extends: %s", project_path(&project, "recipe.yaml")), "must stand alone"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        project_write(&project, "recipe/recipe/recipe.yaml",
                      text_format(arena, "varve: 1\n%s\n", cases[i][0]));
        assert_refused(verify_repacked(&project), cases[i][1]);
    }
    replace_in(&project, "recipe/pack.json", "\"recipe/recipe.yaml\",", "\"recipe/../../recipe.yaml\",");
    assert_refused(verify_repacked(&project), "names a recipe within it");
    replace_in(&project, "recipe/pack.json", "\"format\": 1", "\"format\": 2");
    assert_refused(verify_repacked(&project), "a later format needs a later Varve");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(what_macos_adds_on_repacking_is_passed_over),
        CASE(text_is_deflated_between_blocks_that_are_stored),
        CASE(an_archive_verifies_and_is_the_same_from_any_folder),
        CASE(one_altered_number_in_the_data_is_caught_where_it_first_shows),
        CASE(one_altered_number_in_a_table_is_caught_and_last_digits_are_told_apart),
        CASE(a_grid_travels_with_its_side_car_and_is_compared_cell_by_cell),
        CASE(files_outside_the_folder_travel_without_its_name_or_a_change_of_meaning),
        CASE(nor_does_the_folders_name_travel_in_a_label_or_in_a_path_that_is_not_used),
        CASE(what_cannot_be_packed_faithfully_is_refused),
        CASE(data_with_an_address_is_packed_only_on_request),
        CASE(unpacking_takes_only_ordinary_files_that_stay_inside),
        CASE(a_recipe_in_an_archive_reads_nothing_outside_it_and_a_later_format_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
