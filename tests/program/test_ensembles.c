/* Maps from models, and what is made of many: predict, mess, variance, ensemble and range_change. */
#include "tests/support/project.h"

#include "engine/base/file.h"
#include "engine/base/rng.h"
#include "stages/numerics/summary.h"

#include <math.h>
#include <stdlib.h>

/* An ESRI ASCII grid of one-degree cells, with its south-west corner at 0 E and that latitude. */
static void write_grid(const Project *project, const char *name, size_t columns, size_t rows, double south,
                       const double *values)
{
    Buffer text = {0};
    buffer_format(&text, "ncols %zu\nnrows %zu\nxllcorner 0\nyllcorner %g\ncellsize %g\nNODATA_value -9999\n",
                  columns, rows, south, columns > 100 ? 0.1 : 1);
    for (size_t i = 0; i < columns * rows; i++)
        buffer_format(&text, "%.17g%c", isnan(values[i]) ? -9999 : values[i], (i + 1) % columns ? ' ' : '\n');
    project_write(project, name, buffer_finish(&text, project->arena));
}

static double only(const Table *table, const char *column)
{
    assert_int_equal(table->rows, 1);
    return numbers_of(table, column)[0];
}

#define MAPS "  maps: {uses: ingest_grid, file: '${draw}_${climate}/v.asc'}\n"

TEST(variance_equals_the_reference)
{
    const Table input = read_csv(arena, shared_path(arena, "reference/sdm/variance_input.csv")),
                expected = read_csv(arena, shared_path(arena, "reference/sdm/variance_expected.csv"));
    const Project project =
        project_new(arena, "sweep: {draw: [1, 2, 3, 4], climate: [1, 2, 3]}\nstages:\n" MAPS
                           "  spread: {uses: variance, grids: maps, over: [draw, climate]}\n");
    for (int i = 0; i < 12; i++) {
        const char *draw = text_format(arena, "%d", i / 3 + 1),
                   *climate = text_format(arena, "%d", i % 3 + 1);
        const Table drawn = rows_where(arena, &input, "realisation", draw),
                    map = rows_where(arena, &drawn, "climate", climate);
        write_grid(&project, text_format(arena, "%s_%s/v.asc", draw, climate), 6, 1, 0,
                   numbers_of(&map, "value"));
    }
    static const char *const columns[][2] = {{"mean", "mean"},
                                             {"sd", "sd"},
                                             {"percent_draw", "pct_realisation"},
                                             {"percent_climate", "pct_climate"},
                                             {"percent_interaction", "pct_interaction"}};
    const Table cells = project_show(&project, "spread", "cells"),
                summary = project_show(&project, "spread", NULL);
    assert_int_equal(cells.rows, 6);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        for (size_t row = 0; row < 6; row++)
            assert_near(numbers_of(&cells, columns[i][0])[row], numbers_of(&expected, columns[i][1])[row],
                        1e-9);
    const Table climate = rows_where(arena, &summary, "factor", "climate");
    assert_string_equal(text_at(arena, &climate, "region", 0), "all");
    assert_near(only(&climate, "percent"),
                moments_mean(moments_of(numbers_of(&expected, "pct_climate"), 6, 1)), 1e-9);
}

/* Effects that average 0, so each factor's part is the mean of its squares; the grid has two tiles. */
TEST(variance_recovers_the_effects_that_made_the_maps)
{
    enum { COLUMNS = 300, ROWS = 220, CELLS = COLUMNS * ROWS };
    const Project project = project_new(
        arena, "sweep: {a: [0, 1], b: [0, 1], c: [0, 1]}\nstages:\n"
               "  maps: {uses: ingest_grid, file: '${a}${b}${c}/v.asc'}\n"
               "  spread: {uses: variance, grids: maps, over: [a, b, c], divide: [2, 1], boxes: {sw: {west: "
               "0, east: 1, south: 0, north: 1}, sea: {west: 100, east: 101, south: 0, north: 1}}}\n");
    double *values = NEW(arena, double, CELLS);
    for (int member = 0; member < 8; member++) {
        const int a = member & 4 ? 1 : -1, b = member & 2 ? 1 : -1, c = member & 1 ? 1 : -1;
        for (size_t i = 0; i < CELLS; i++)
            values[i] = i % COLUMNS < COLUMNS / 2 ? 1000 + a + 2 * b + 2 * c + a * b : 5 + 3 * a;
        values[CELLS - 1] = member == 5 ? (double)NAN : values[CELLS - 1];
        write_grid(&project, text_format(arena, "%d%d%d/v.asc", a > 0, b > 0, c > 0), COLUMNS, ROWS, 0,
                   values);
    }
    const Table summary = project_show(&project, "spread", "summary"),
                regions = project_show(&project, "spread", "regions");
    static const char *const names[] = {"r1c1", "sw", "r1c2"};
    static const double percents[][4] = {{10, 40, 40, 10}, {10, 40, 40, 10}, {100, 0, 0, 0}},
                        cells[] = {CELLS / 2.0, 100, CELLS / 2.0 - 1}, variances[] = {10, 10, 9};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Table shares = rows_where(arena, &summary, "region", names[i]),
                    own = rows_where(arena, &regions, "region", names[i]);
        for (size_t factor = 0; factor < 4; factor++)
            assert_near(numbers_of(&shares, "percent")[factor], percents[i][factor], 1e-9);
        assert_near(only(&own, "cells"), cells[i], 0);
        assert_near(only(&own, "sd"), sqrt(variances[i]), 1e-9);
    }
    assert_contains(project_notes(&project, "spread"), "without any cell: sea");
    assert_contains(project_notes(&project, "spread"), "65999 cells that every map has");
}

static Project four_maps(Arena *arena, const char *rest)
{
    const Project project = project_new(
        arena, text_format(arena, "sweep: {draw: [1, 2], climate: [x, y]}\nstages:\n" MAPS "%s", rest));
    write_grid(&project, "1_x/v.asc", 3, 1, 0, (const double[]){0.125, 0.75, 1});
    write_grid(&project, "1_y/v.asc", 3, 1, 0, (const double[]){0.25, 0.75, 1});
    write_grid(&project, "2_x/v.asc", 3, 1, 0, (const double[]){0.5, 0.75, NAN});
    write_grid(&project, "2_y/v.asc", 3, 1, 0, (const double[]){0.625, 0.75, 1});
    return project;
}

TEST(an_ensemble_averages_or_votes_over_chosen_members)
{
    const Project project = four_maps(
        arena, "  mean: {uses: ensemble, grids: maps, over: [draw, climate]}\n"
               "  vote: {uses: ensemble, grids: maps, over: [draw, climate], method: vote, threshold: 0.25}\n"
               "  some: {uses: ensemble, grids: maps, over: [draw, climate], members: [{draw: 1}, {draw: 2, "
               "climate: y}]}\n");
    const Table mean = project_show(&project, "mean", "cells"),
                vote = project_show(&project, "vote", "cells"),
                some = project_show(&project, "some", "cells");
    assert_int_equal(mean.rows, 2);
    assert_near(numbers_of(&mean, "mean")[0], 0.375, 1e-15);
    assert_near(numbers_of(&mean, "sd")[0], sqrt((0.0625 + 0.015625) / 2), 1e-15);
    assert_near(numbers_of(&mean, "sd")[1], 0, 0);
    assert_near(numbers_of(&vote, "vote")[0], 0.75, 0);
    assert_int_equal(some.rows, 3);
    assert_near(numbers_of(&some, "mean")[0], 1.0 / 3, 1e-15);
    project_run(&project);
    assert_true(file_exists(project_path(&project, "results/recipe/mean/grid.tif")));
    assert_false(file_exists(project_path(&project, "results/recipe/maps/grid_draw=1_climate=x.tif")));
}

TEST(slips_in_a_gather_are_named)
{
    static const char *const cases[][2] = {
        {"uses: ensemble, over: [draw, climate], members: [{climate: z}]", "climate=z"},
        {"uses: ensemble, over: [draw], members: [{climate: x}]", "not a gathered axis"},
        {"uses: ensemble, over: [draw], method: vote", "needs a 'threshold'"},
        {"uses: ensemble", "name the axes"},
        {"uses: variance, over: [draw, climate], layer: w", "has no layer 'w'"},
        {"uses: variance, over: [draw, climate]}\nsweep_exclude: [{draw: 2, climate: x}]\nparams: {",
         "has 3 of 4"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Project project = four_maps(arena, text_format(arena, "  s: {grids: maps, %s}\n", cases[i][0]));
        assert_contains(project_run_failing(&project, 1), cases[i][1]);
    }
    const Project project = four_maps(arena, "  s: {uses: variance, grids: maps, over: [draw]}\n");
    const Outcome checked = VARVE(&project, "check", "recipe.yaml");
    assert_status(checked, 2);
    assert_contains(checked.err, "two or more axes");
}

TEST(range_change_weighs_cells_by_their_area)
{
    const Project project =
        project_new(arena, "stages:\n  now: {uses: ingest_grid, file: now.asc}\n"
                           "  then: {uses: ingest_grid, file: then.asc}\n"
                           "  change: {uses: range_change, before: now, after: then, threshold: 0.5}\n");
    write_grid(&project, "now.asc", 3, 2, 59, (const double[]){0, 0.5, 0, 1, 1, 1});
    write_grid(&project, "then.asc", 3, 2, 59, (const double[]){1, 1, 0, 0, 0, NAN});
    const double degree = M_PI / 180, band = 6371.0 * 6371.0 * degree;
    const double north = band * (sin(61 * degree) - sin(60 * degree)),
                 south = band * (sin(60 * degree) - sin(59 * degree));
    const Table change = project_show(&project, "change", NULL),
                cells = project_show(&project, "change", "cells");
    assert_near(only(&change, "kept_km2"), north, 1e-12);
    assert_near(only(&change, "gained_km2"), north, 1e-12);
    assert_near(only(&change, "lost_km2"), 2 * south, 1e-12);
    assert_near(only(&change, "percent_change"), 100 * (north - 2 * south) / (north + 2 * south), 1e-12);
    static const char *const fates[] = {"gained", "kept", "absent", "lost", "lost"};
    assert_int_equal(cells.rows, COUNT_OF(fates));
    for (size_t i = 0; i < COUNT_OF(fates); i++)
        assert_string_equal(text_at(arena, &cells, "change", i), fates[i]);
}

/* Sites at the centres of all cells of a small world, with a target of each type. */
static Project sampled_world(Arena *arena, const char *rest)
{
    enum { SIDE = 12, CELLS = SIDE * SIDE };
    const Project project = project_new(
        arena,
        text_format(
            arena,
            "stages:\n  sites: {uses: ingest, file: sites.csv, id: site, lon: lon, lat: lat, taxa: none}\n"
            "  world: {uses: ingest_grid, files: [heat.asc, rain.asc]}\n"
            "  samples: {uses: extract, data: sites, grid: world}\n%s",
            rest));
    double heat[CELLS], rain[CELLS];
    Buffer sites = {0};
    buffer_text(&sites, "site,lon,lat,presence,height,biome\n");
    Rng rng = rng_seeded(6);
    for (size_t i = 0; i < CELLS; i++) {
        heat[i] = rng_uniform(&rng);
        rain[i] = rng_uniform(&rng);
        const double signal = heat[i] + rain[i] + rng_uniform(&rng);
        const size_t row = i / SIDE;
        buffer_format(&sites, "s%zu,%g,%g,%d,%.4f,%s\n", i, (double)(i % SIDE) + 0.5,
                      SIDE - 0.5 - (double)row, signal > 1.5, signal,
                      signal > 1.8   ? "wood"
                      : signal > 1.2 ? "scrub"
                                     : "steppe");
    }
    write_grid(&project, "heat.asc", SIDE, SIDE, 0, heat);
    write_grid(&project, "rain.asc", SIDE, SIDE, 0, rain);
    project_write(&project, "sites.csv", buffer_finish(&sites, arena));
    return project;
}

TEST(a_grid_is_predicted_as_its_cells_would_be_in_a_table)
{
    const Project project = sampled_world(
        arena, "  fit: {uses: train, data: samples, target: $case.target, learner: $case.learner, "
               "predictors: [rain, heat]}\n"
               "  table: {uses: predict, model: fit, data: samples}\n"
               "  map: {uses: predict, model: fit, data: world}\n"
               "sweep:\n  case:\n    glm: {target: presence, learner: glm}\n    maxent: {target: presence, "
               "learner: maxent}\n"
               "    mars: {target: height, learner: mars}\n    forest: {target: biome, learner: forest}\n");
    const Table table = project_show(&project, "table", NULL), map = project_show(&project, "map", "cells");
    assert_int_equal(map.rows, 4 * 144);
    for (size_t i = 0; i < map.rows; i++)
        assert_string_equal(text_at(arena, &map, "estimate", i), text_at(arena, &table, "estimate", i));
}

TEST(scores_weight_choose_and_threshold_the_members)
{
    const Project project = sampled_world(
        arena, "  fit: {uses: train, data: samples, target: presence, learner: glm, predictors: $use}\n"
               "  folds: {uses: split, data: samples, method: kfold, k: 3}\n"
               "  scores: {uses: evaluate, model: fit, split: folds}\n"
               "  maps: {uses: predict, model: fit, data: world}\n"
               "  weighted: {uses: ensemble, grids: maps, scores: scores, over: use, method: weighted, "
               "metric: auc}\n"
               "  vote: {uses: ensemble, grids: maps, scores: scores, over: use, method: vote}\n"
               "  none: {uses: ensemble, grids: maps, scores: scores, over: use, min_score: 0.99}\n"
               "  same: {uses: range_change, before: maps, after: maps, scores: scores}\n"
               "sweep: {use: {heat: [heat], both: [heat, rain]}}\n");
    const Table scores = project_show(&project, "scores", "metrics"),
                maps = project_show(&project, "maps", "cells"),
                weighted = project_show(&project, "weighted", "cells"),
                vote = project_show(&project, "vote", "cells"), same = project_show(&project, "same", NULL);
    const double *auc = numbers_of(&scores, "auc"), *threshold = numbers_of(&scores, "threshold"),
                 *first = numbers_of(&maps, "estimate"), *second = first + 144;
    for (size_t i = 0; i < 144; i++) {
        assert_near(numbers_of(&weighted, "mean")[i],
                    (auc[0] * first[i] + auc[1] * second[i]) / (auc[0] + auc[1]), 1e-12);
        assert_near(numbers_of(&vote, "vote")[i],
                    ((first[i] >= threshold[0]) + (second[i] >= threshold[1])) / 2.0, 0);
    }
    assert_near(numbers_of(&same, "threshold")[1], threshold[1], 0);
    assert_near(numbers_of(&same, "percent_change")[1], 0, 0);
    assert_contains(project_run_failing(&project, 1), "no map is left");
}

TEST(maps_of_classes_elect_the_commonest)
{
    const Project project = sampled_world(
        arena, "  fit: {uses: train, data: samples, target: biome, learner: $learner}\n"
               "  maps: {uses: predict, model: fit, data: world}\n"
               "  vote: {uses: ensemble, grids: maps, over: learner}\nsweep: {learner: [lda, knn, tree]}\n");
    const Table maps = project_show(&project, "maps", "cells"),
                vote = project_show(&project, "vote", "cells");
    for (size_t i = 0; i < 144; i++) {
        int agreeing = 0, pairs = 0;
        for (size_t member = 0; member < 3; member++) {
            const char *own = text_at(arena, &maps, "estimate", member * 144 + i);
            agreeing += text_equal(own, text_at(arena, &vote, "estimate", i));
            pairs += text_equal(own, text_at(arena, &maps, "estimate", (member + 1) % 3 * 144 + i));
        }
        assert_int_equal(agreeing, pairs == 3 ? 3 : pairs + 1);
        assert_near(numbers_of(&vote, "vote")[i], agreeing / 3.0, 1e-15);
    }
}

TEST(mess_follows_its_definition_on_grids_and_samples)
{
    const Project project = project_new(
        arena,
        "stages:\n  train: {uses: ingest, file: train.csv, id: id, taxa: [a, b], units: other}\n"
        "  fit: {uses: train, data: train, target: y, learner: glm}\n"
        "  grid: {uses: ingest_grid, files: [a.asc, b.asc]}\n"
        "  new: {uses: ingest, file: new.csv, id: id, taxa: [a, b], units: other}\n"
        "  mapped: {uses: mess, model: fit, data: grid}\n  listed: {uses: mess, model: fit, data: new}\n");
    project_write(&project, "train.csv",
                  "id,y,a,b\np,1.5,0,30\nq,2.5,2,10\nr,2.25,4,50\ns,4.5,6,20\nt,3.5,10,40\n");
    project_write(&project, "new.csv", "id,a,b\nw,3,35\nx,7,25\ny,-1,25\nz,3,70\n");
    write_grid(&project, "a.asc", 4, 1, 0, (const double[]){3, 7, -1, 3});
    write_grid(&project, "b.asc", 4, 1, 0, (const double[]){35, 25, 25, 70});
    static const double expected[] = {80, 40, -10, -50};
    static const char *const stages[][2] = {{"mapped", "cells"}, {"listed", "similarity"}};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        const Table table = project_show(&project, stages[i][0], stages[i][1]),
                    verdict = project_show(&project, stages[i][0], "verdict");
        for (size_t row = 0; row < COUNT_OF(expected); row++)
            assert_near(numbers_of(&table, "mess")[row], expected[row], 1e-12);
        assert_string_equal(text_at(arena, &table, "least_similar", 3), "b");
        assert_near(only(&verdict, "value"), 0.5, 1e-12);
        assert_string_equal(text_at(arena, &verdict, "status", 0), "warn");
    }
}

TEST(a_future_in_other_units_is_caught)
{
    const Project project = project_new(
        arena, text_format(arena,
                           "params: {inputs: '%s'}\nstages:\n"
                           "  oak: {uses: ingest, file: '${inputs}/occ_clean.csv', taxa: none}\n"
                           "  now: {uses: ingest_grid, files: [{file: '${inputs}/bio1.asc', name: bio1}]}\n"
                           "  then: {uses: ingest_grid, files: [{file: "
                           "'${inputs}/fault_bio1_future_x10.asc', name: bio1}]}\n"
                           "  points: {uses: pseudo_absences, presences: oak, background: now, count: 15}\n"
                           "  samples: {uses: extract, data: points, grid: now}\n"
                           "  fit: {uses: train, data: samples, target: presence, learner: glm}\n"
                           "  today: {uses: predict, model: fit, data: now}\n  map: {uses: predict, model: "
                           "fit, data: then}\n",
                           shared_path(arena, "inputs")));
    const char *messages = project_run(&project).err;
    assert_contains(messages, "all 28 cells of 'then' (103 to 173) are outside the training range");
    assert_contains(messages, "units");
    assert_lacks(project_notes(&project, "today"), "outside");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(variance_equals_the_reference),
        CASE(variance_recovers_the_effects_that_made_the_maps),
        CASE(an_ensemble_averages_or_votes_over_chosen_members),
        CASE(slips_in_a_gather_are_named),
        CASE(range_change_weighs_cells_by_their_area),
        CASE(a_grid_is_predicted_as_its_cells_would_be_in_a_table),
        CASE(scores_weight_choose_and_threshold_the_members),
        CASE(maps_of_classes_elect_the_commonest),
        CASE(mess_follows_its_definition_on_grids_and_samples),
        CASE(a_future_in_other_units_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
