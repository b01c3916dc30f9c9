/* The stages plot and map, and the files of figures. */
#include "engine/base/file.h"
#include "engine/stage/param.h"
#include "tests/support/drawing.h"
#include "tests/support/project.h"

#include <string.h>
#include <unistd.h>

#define SITES \
    "  sites: {uses: ingest, file: sites.csv, id: id, lon: lon, lat: lat, taxa: none}\n  report: {uses: " \
    "report}\n"
#define LAND "  land: {uses: ingest_grid, file: land.asc}\n"

static Project with_files(Arena *arena, const char *recipe)
{
    const Project project = project_new(arena, recipe);
    project_write(
        &project, "sites.csv",
        "id,lon,lat,zone,rain\na,3.5,51.5,wet,9\nb,1.5,50.5,dry,1\nc,2.5,51.5,dry,3\nd,0.5,50.5,dry,2\n");
    project_write(
        &project, "land.asc",
        "ncols 4\nnrows 2\nxllcorner 0\nyllcorner 50\ncellsize 1\nNODATA_value -9\n-9 1 2 2\n1 1 2 -9\n");
    return project;
}

static const char *result(const Project *project, const char *name)
{
    return project_read(project, text_format(project->arena, "results/recipe/%s", name));
}

TEST(boxes_summarise_rows_and_lines_run_in_order)
{
    const Project project = with_files(
        arena, "stages:\n" SITES
               "  boxes: {uses: plot, data: sites, mark: boxes, x: zone, y: rain, y_label: Rain (mm)}\n"
               "  lines: {uses: plot, data: sites, table: samples, mark: lines, x: lon, y: rain}\n");
    project_run(&project);
    const Table boxes = project_show(&project, "boxes", NULL), lines = project_show(&project, "lines", NULL);
    assert_string_equal(text_at(arena, &boxes, "x", 1), "dry");
    assert_near(numbers_of(&boxes, "q1")[1], 1.5, 0);
    assert_near(numbers_of(&boxes, "median")[0], 9, 0);
    assert_memory_equal(numbers_of(&lines, "y"), ((const double[]){2, 1, 3, 9}), 4 * sizeof(double));
    assert_contains(result(&project, "figures/boxes-plot.svg"), ">Rain (mm)<");
}

TEST(a_gathered_axis_is_a_column_and_parts_lines)
{
    const Project project =
        project_new(arena, "sweep: {n: [40, 20], r: [1, 2], k: [3, 4]}\nstages:\n  report: {uses: report}\n"
                           "  world: {uses: simulate, samples: $n, taxa: $k, replicate: $r}\n"
                           "  fit: {uses: train, data: world, target: gradient1, learner: {type: wa}}\n"
                           "  folds: {uses: split, data: world, method: loo}\n  scores: {uses: evaluate, "
                           "model: fit, split: folds}\n"
                           "  curve: {uses: plot, data: scores, table: metrics, over: [n, r, k], mark: "
                           "lines, x: n, y: rmse, facet: k}\n");
    project_run(&project);
    const Table drawn = project_show(&project, "curve", NULL);
    assert_int_equal(drawn.rows, 8);
    for (size_t row = 0; row < drawn.rows; row++) {
        assert_near(numbers_of(&drawn, "x")[row], row % 2 ? 40 : 20, 0);
        assert_int_equal(numbers_of(&drawn, "line")[row], row / 2 + 1);
    }
    assert_contains(result(&project, "figures/curve-plot.svg"), ">k: 4<");
}

TEST(mistakes_are_named)
{
    const char *const cases[][2] = {
        {"plot, data: sites, x: lon, y: rian", "did you mean 'rain'"},
        {"plot, data: sites, table: sample, x: lon, y: rain", "did you mean 'samples'"},
        {"plot, data: sites, mark: bars, x: zone, y: rain", "3 rows would share the bar at 'dry'"},
        {"plot, data: sites, mark: boxes, x: zone, y: sample", "both hold text"},
        {"plot, data: sites, x: lon, y: rain, low: zone, high: rain", "'zone' holds text"},
        {"map, data: land, layers: [lnad]", "did you mean 'land'"},
    };
    const Project project = with_files(arena, "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        project_set_recipe(&project,
                           text_format(arena, "stages:\n" SITES LAND "  bad: {uses: %s}\n", cases[i][0]));
        assert_contains(project_run_failing(&project, 1), cases[i][1]);
    }
}

TEST(maps_are_written_alike_by_any_number_of_threads)
{
    const Project project = with_files(
        arena, "stages:\n" SITES LAND
               "  cover: {uses: ingest_grid, file: land.asc, labels: {land: {1: '<i>heath', 2: wood}}}\n"
               "  kinds: {uses: map, data: cover}\n  where: {uses: sample_map, data: sites, grid: land, "
               "colour: zone}\n");
    project_run(&project);
    const char *kinds = result(&project, "figures/kinds-map.svg"),
               *where = result(&project, "figures/where-map.svg");
    assert_well_formed(kinds);
    for (const char *const *part =
             WORDS(">&lt;i&gt;heath<", ">wood<", ">51°N<", "data:image/png;base64,iVBOR");
         *part; part++)
        assert_contains(kinds, *part);
    assert_contains(where, ">wet<");
    assert_contains(result(&project, "report.html"), "img-src data:");
    assert_status(VARVE(&project, "run", "recipe.yaml", "-j", "1", "--cache", "other", "--out", "again"), 0);
    for (const char *const *name = WORDS("kinds-map.pdf", "kinds-map.png", "where-map.pdf", "where-map.png");
         *name; name++) {
        Bytes first, second;
        Error err;
        assert_true(file_read(arena,
                              project_path(&project, text_format(arena, "results/recipe/figures/%s", *name)),
                              SIZE_MAX / 2, &first, &err));
        assert_true(file_read(arena, project_path(&project, text_format(arena, "again/figures/%s", *name)),
                              SIZE_MAX / 2, &second, &err));
        assert_int_equal(first.size, second.size);
        assert_memory_equal(first.data, second.data, first.size);
    }
}

TEST(labels_replace_names_at_the_ends_of_titles)
{
    const Project project = with_files(
        arena,
        "stages:\n" LAND
        "  sites: {uses: ingest, file: sites.csv, id: id, taxa: none}\n  cover: {uses: map, data: land}\n"
        "  dots: {uses: plot, data: sites, x: lon, y: rain, colour: lat, x_label: Terrain, y_label: Summer "
        "Rain, colour_label: SD (rain)}\n"
        "  report: {uses: report, formats: svg, labels: {rain: rain (mm), land: Land (ha)}}\n");
    project_run(&project);
    for (const char *const *part = WORDS(">Terrain<", ">Summer rain (mm)<", ">SD, rain (mm)<", ">Land (ha)<",
                                         ". rain (mm) by lon.<", ". Map of Land (ha).<");
         *part; part++)
        assert_contains(result(&project, "report.html"), *part);
}

TEST(only_the_formats_asked_for_are_written)
{
    const Project project =
        with_files(arena, "stages:\n" LAND
                          "  cover: {uses: map, data: land}\n  report: {uses: report, formats: [pdf]}\n");
    project_run(&project);
    assert_true(text_starts_with(result(&project, "figures/cover-map.pdf"), "%PDF"));
    assert_int_equal(access(project_path(&project, "results/recipe/figures/cover-map.png"), F_OK), -1);
    assert_lacks(result(&project, "report.html"), "cover-map.svg");
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(boxes_summarise_rows_and_lines_run_in_order),
                                       CASE(a_gathered_axis_is_a_column_and_parts_lines),
                                       CASE(mistakes_are_named),
                                       CASE(maps_are_written_alike_by_any_number_of_threads),
                                       CASE(labels_replace_names_at_the_ends_of_titles),
                                       CASE(only_the_formats_asked_for_are_written)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
