/* Grids in the results folder and the cache, and rasterize. */
#include "tests/support/project.h"
#include "tests/support/server.h"

#include "engine/base/file.h"
#include "engine/stage/param.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ASCII "ncols 3\nnrows 2\nxllcorner 10\nyllcorner 40\ncellsize 1\n1 2 2\n0.1 -9999 1\n"

static Names files_like(const Project *project, const char *pattern)
{
    glob_t found = {0};
    NameVector paths = {0};
    glob(project_path(project, pattern), GLOB_PERIOD, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        PUSH(project->arena, &paths, text_copy(project->arena, found.gl_pathv[i]));
    globfree(&found);
    return NAMES_OF(paths);
}

static void assert_same_file(const Project *project, const char *a, const char *b)
{
    Hash first, second;
    Error err;
    assert_ok(hash_file(project_path(project, a), &first, &err) &&
                  hash_file(project_path(project, b), &second, &err),
              err);
    assert_true(hash_equal(first, second));
}

static const char *shown(const Project *project, const char *stage)
{
    const Outcome outcome = VARVE(project, "show", "recipe.yaml", stage);
    assert_status(outcome, 0);
    return outcome.out;
}

TEST(an_export_reads_back_as_the_same_grid)
{
    for (const char *const *crs = WORDS("degrees", "EPSG:3035", "+proj=moll +datum=WGS84"); *crs; crs++) {
        const char *first = text_format(
            arena,
            "stages:\n  g: {uses: ingest_grid, files: [a.asc, {file: a.asc, name: 'k <&> \u00e9'}], crs: "
            "'%s',\n"
            "      labels: {'k <&> \u00e9': {0.1: 'a=b', 1: '\u00c5s & \"fen\"', 2: '<c>'}}, export: true}\n",
            *crs);
        const Project project = project_new(arena, first);
        project_write(&project, "a.asc", ASCII);
        project_run(&project);
        assert_int_equal(files_like(&project, "results/recipe/g/*.[tap][iua][fxr]*").count, 1);
        project_set_recipe(
            &project,
            text_format(arena, "%s  back: {uses: ingest_grid, file: results/recipe/g/grid.tif, like: g}\n",
                        first));
        project_run(&project);
        assert_contains(shown(&project, "g"), "<c>");
        assert_string_equal(shown(&project, "back"), shown(&project, "g"));
    }
}

TEST(exports_go_when_they_are_stale)
{
    const Project project = project_new(
        arena,
        "sweep: {n: [a, b]}\nstages:\n  g: {uses: ingest_grid, file: a.asc, name: $n, export: true}\n");
    project_write(&project, "a.asc", ASCII);
    project_run(&project);
    assert_int_equal(files_like(&project, "results/recipe/g/*.tif").count, 2);
    project_set_recipe(
        &project,
        "sweep: {n: [a]}\nstages:\n  g: {uses: ingest_grid, file: a.asc, name: $n, export: true}\n");
    project_run(&project);
    assert_int_equal(files_like(&project, "results/recipe/g/*.tif").count, 1);
    project_set_recipe(&project, "stages:\n  g: {uses: ingest_grid, file: a.asc}\n");
    project_run(&project);
    assert_int_equal(files_like(&project, "results/recipe/g/*.tif").count, 0);
}

TEST(a_damaged_tile_is_made_again)
{
    const Project project = project_new(arena, "stages:\n  g: {uses: ingest_grid, file: a.asc}\n");
    project_write(&project, "a.asc", ASCII);
    project_run(&project);
    const char *before = shown(&project, "g");
    const Names objects = files_like(&project, ".varve/objects/[0-9a-f]*/[0-9a-f]*");
    size_t tiles = 0;
    for (size_t i = 0; i < objects.count; i++) {
        FileStamp stamp;
        Error err;
        if (file_stamp(objects.items[i], &stamp, &err) && stamp.size == 8 + 5 * sizeof(double) + 8 && ++tiles)
            write_text_file(objects.items[i], "a tile that has been damaged, and is of the same length.");
    }
    assert_int_equal(tiles, 1);
    project_set_recipe(&project, "stages:\n  g: {uses: ingest_grid, file: a.asc, export: true}\n");
    project_run(&project);
    assert_int_equal(files_like(&project, "results/recipe/g/*.tif").count, 1);
    assert_string_equal(shown(&project, "g"), before);
}

TEST(a_download_is_named_after_its_address)
{
    Server *server = SERVER_START(arena, reply_with(arena, ASCII));
    const Project project = project_new(
        arena, text_format(arena, "stages:\n  g: {uses: ingest_grid, files: [{url: '%s', sha256: '%s'}]}\n",
                           server_url(server, "/rain.asc?raw=1"), hash_hex(hash_text(ASCII)).text));
    unsetenv("VARVE_OFFLINE");
    const Outcome outcome = VARVE(&project, "run", "recipe.yaml");
    setenv("VARVE_OFFLINE", "1", 1);
    server_stop(server);
    assert_status(outcome, 0);
    assert_contains(shown(&project, "g"), "rain");
}

static Project points_project(Arena *arena, const char *table, const char *settings)
{
    const Project project =
        project_new(arena, text_format(arena,
                                       "stages:\n  t: {uses: ingest, file: t.csv, taxa: none, id: row}\n  g: "
                                       "{uses: rasterize, data: t, %s}\n",
                                       settings));
    project_write(&project, "t.csv", table);
    return project;
}

TEST(regular_points_give_their_cells)
{
    /* 30 arc-seconds, written to four decimals, with a long gap. */
    Buffer table = {0};
    buffer_text(&table, "lon,lat,v\n");
    for (int i = 0; i < 1200; i += i == 299 ? 600 : 1)
        for (int row = 0; row < 2; row++)
            buffer_format(&table, "%.4f,%.4f,%d\n", 5 + (i + 0.5) / 120, 40 + (row + 0.5) / 120, i);
    const Project project = points_project(arena, buffer_finish(&table, arena), "layers: v");
    project_run(&project);
    assert_contains(project_notes(&project, "g"), "1200 x 2 cells");
    const Table cells = project_show(&project, "g", NULL);
    assert_int_equal(cells.rows, 1202);
    for (size_t i = 0; i < cells.rows; i++)
        assert_near(numbers_of(&cells, "lon")[i], 5 + (numbers_of(&cells, "v")[i] + 0.5) / 120, 2e-5);

    const Project whole =
        points_project(arena, "lon,lat,v\n0,0,1\n120,0,2\n240,0,3\n", "cell_size: [120, 10]");
    project_run(&whole);
    assert_contains(project_notes(&whole, "g"),
                    "3 x 1 cells of 120 x 10 degrees, with the north-west corner at (-180, 5)");
}

TEST(points_across_a_seam_of_longitude_stay_together)
{
    const char *const cases[][2] = {
        {"lon,lat,v\n179.85,5,1\n179.95,5,2\n-179.95,5,3\n",
         "3 x 1 cells of 0.1 x 0.1 degrees, with the north-west corner at (179.8, "},
        {"lon,lat,v\n359.85,5,1\n359.95,5,2\n0.05,5,3\n",
         "3 x 1 cells of 0.1 x 0.1 degrees, with the north-west corner at (-0.2, "}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Project project = points_project(arena, cases[i][0], "layers: v");
        const Table cells = project_show(&project, "g", NULL);
        assert_contains(project_notes(&project, "g"), cases[i][1]);
        for (size_t cell = 0; cell < 3; cell++)
            assert_near(numbers_of(&cells, "v")[cell], (double)cell + 1, 0);
    }
}

TEST(scattered_points_need_a_size_and_follow_the_rule)
{
    const char *table =
        "lon,lat,v,soil\n0.21,0.33,1,sand\n0.75,0.52,2,clay\n0.4,0.9,9,sand\n1.5,0.1,NA,peat\n";
    const Project bare = points_project(arena, table, "layers: v");
    assert_contains(project_run_failing(&bare, 1), "give 'cell_size' or 'like'");
    static const struct {
        const char *method;
        double value;
    } rules[] = {
        {"", 4}, {", method: sum", 12}, {", method: min", 1}, {", method: max", 9}, {", method: mode", 1}};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const Project project =
            points_project(arena, table, text_format(arena, "cell_size: 1%s", rules[i].method));
        assert_int_equal(strstr(project_run(&project).err, "4 points fall in 2 cells") != NULL, i == 0);
        const Table cells = project_show(&project, "g", NULL);
        assert_near(numbers_of(&cells, "v")[0], rules[i].value, 0);
        assert_near(numbers_of(&cells, "v")[1], NAN, 0);
        assert_near(numbers_of(&cells, "lon")[1], 1.5, 0);
        assert_string_equal(text_at(arena, &cells, "soil", 0), "sand");
    }
}

TEST(a_stray_word_does_not_make_categories)
{
    const Project project = points_project(arena, "lon,lat,v\n1,1,0.5\n2,1,#DIV/0!\n3,1,0.7\n", "layers: v");
    assert_contains(project_run_failing(&project, 1), "'v' holds numbers, but sample 2 has '#DIV/0!'");
}

TEST(a_word_among_coordinates_is_named)
{
    const Project project = points_project(arena, "lon,lat,v\n1,5,1\n#REF!,5,2\n3,5,3\n", "layers: v");
    assert_contains(project_run_failing(&project, 1), "has '#REF!' under 'lon'");
}

TEST(projected_points_need_their_system)
{
    const char *table = "e,n,v\n4321000,3210000,1\n4322000,3210000,2\n";
    const Project bare = points_project(arena, table, "x: e, y: n");
    assert_contains(project_run_failing(&bare, 1), "cannot be degrees");
    const Project project = points_project(arena, table, "x: e, y: n, crs: 'EPSG:3035'");
    project_run(&project);
    const Table cells = project_show(&project, "g", NULL);
    assert_near(numbers_of(&cells, "lon")[0], 10, 1e-8);
    assert_near(numbers_of(&cells, "v")[1], 2, 0);
}

TEST(the_published_table_equals_the_geotiff)
{
    const char *in = shared_path(arena, "data");
    const Project project = project_new(
        arena,
        text_format(
            arena,
            "stages:\n  t: {uses: ingest, file: %s/published/bioclim_gswp3-w5e5_obsclim_1995_landonly.rda}\n"
            "  g: {uses: rasterize, data: t, extent: {west: -12, east: 42, south: 33, north: 72}, export: "
            "true}\n"
            "  tif: {uses: ingest_grid, file: %s/oak/isimip3b/baseline_gswp3-w5e5_1980-2009.tif, export: "
            "true}\n",
            in, in));
    project_run(&project);
    assert_same_file(&project, "results/recipe/g/grid.tif", "results/recipe/tif/grid.tif");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_export_reads_back_as_the_same_grid),
        CASE(exports_go_when_they_are_stale),
        CASE(a_damaged_tile_is_made_again),
        CASE(a_download_is_named_after_its_address),
        CASE(regular_points_give_their_cells),
        CASE(points_across_a_seam_of_longitude_stay_together),
        CASE(scattered_points_need_a_size_and_follow_the_rule),
        CASE(a_stray_word_does_not_make_categories),
        CASE(a_word_among_coordinates_is_named),
        CASE(projected_points_need_their_system),
        CASE(the_published_table_equals_the_geotiff),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
