/* The stages report, diagram and sample_map. */
#include "engine/base/hash.h"
#include "engine/stage/param.h"
#include "tests/support/drawing.h"
#include "tests/support/project.h"

#include <string.h>

#define CORE \
    "  core: {uses: ingest, file: core.csv, id: id, age: age, lon: lon, lat: lat, taxa: {after: zone}, " \
    "units: counts}\n"
#define REPORT "  report: {uses: report}\n"

static const char core[] = "id,age,lon,lat,zone,Olea,Pinus,Abies,Never\n"
                           "a,300,1,50,cold,10,80,10,0\n"
                           "b,100,2,51,warm,20,20,10,0\n"
                           "c,,3,52,warm,5,5,5,0\n"
                           "d,200,4,53,cold,30,150,20,0\n";

static Project with_core(Arena *arena, const char *recipe, const char *csv)
{
    const Project project = project_new(arena, recipe);
    project_write(&project, "core.csv", csv);
    return project;
}

static const char *result(const Project *project, const char *name)
{
    return project_read(project, text_format(project->arena, "results/recipe/%s", name));
}

TEST(a_diagram_has_the_leading_taxa_as_percent_in_order_of_age)
{
    const Project project =
        with_core(arena, "stages:\n" CORE REPORT "  pollen: {uses: diagram, data: core, top: 2}\n", core);
    project_run(&project);
    const Table curves = project_show(&project, "pollen", NULL);
    assert_int_equal(curves.rows, 6);
    const double percents[] = {40, 75, 80, 40, 15, 10};
    for (size_t row = 0; row < COUNT_OF(percents); row++) {
        assert_string_equal(text_at(arena, &curves, "taxon", row), row < 3 ? "Pinus" : "Olea");
        assert_near(numbers_of(&curves, "level")[row], 100 * (double)(row % 3 + 1), 0);
        assert_near(numbers_of(&curves, "value")[row], percents[row], 1e-12);
    }
    const char *svg = result(&project, "figures/pollen-diagram.svg"), *page = result(&project, "report.html");
    assert_well_formed(svg);
    assert_contains(svg, ">Pinus<");
    assert_contains(page, svg);
    assert_contains(page, "Left out 1 sample with no 'age': c.");
    assert_contains(page, hash_hex(hash_text(core)).text);
}

TEST(users_text_stays_text_and_nothing_is_fetched)
{
    const Project project = with_core(
        arena,
        "title: '</title><i>&amp;%s'\ndescription: '<i>'\nsweep: {choice: {'<i>\"': 1, plain: "
        "2}}\nstages:\n" CORE REPORT "  pollen: {uses: diagram, data: core, top: $choice}\n  map: {uses: "
        "sample_map, data: core, colour: zone}\n"
        "  lost: {uses: sample_map, data: core, colour: '<i>'}\n",
        "id,age,lon,lat,zone,<i>Olea,Pinus\n<i>,,1,50,</text><i>,1,1\nb,1,2,51,<i>,9,1\nc,2,2,51,<i>,9,1\n");
    project_run_failing(&project, 1);
    const char *page = result(&project, "report.html");
    assert_contains(page, "<h1>&lt;/title&gt;&lt;i&gt;&amp;amp;%s</h1>");
    assert_contains(page, "&lt;i&gt;Olea");
    for (const char *const *part = WORDS("<i>", "src=", "url(", "@import", "<link", "href=\"h", "href=h");
         *part; part++)
        assert_lacks(page, *part);
    assert_well_formed(result(&project, "figures/pollen-diagram.svg"));
    assert_well_formed(result(&project, "figures/map-map.svg"));
}

TEST(failures_come_first_and_the_rest_is_still_shown)
{
    const Project project =
        with_core(arena,
                  "sweep: {by: [age, zone]}\nstages:\n" CORE REPORT
                  "  pollen: {uses: diagram, data: core, against: $by}\n"
                  "  none: {uses: filter_samples, data: core, where: {absent: 1}}\n  map: {uses: sample_map, "
                  "data: none}\n"
                  "expect: [{stage: pollen, table: curves, row: {by: age, taxon: Pinus, level: 100}, column: "
                  "value, value: 41, tolerance: 0.5, source: A paper}]\n",
                  core);
    project_run_failing(&project, 1);
    const char *at = result(&project, "report.html");
    assert_contains(at, "because an input failed");
    for (const char *const *part = WORDS(
             "2 tasks failed", "1 expectation not met", "<h2 id=failures>", "'zone' holds text", "by=zone",
             "<h2 id=expectations>", "<td>41<td>40<", "<h2 id=results>", "from 1 of 2 tasks", "<svg",
             "<h2 id=notes>", "<h2 id=methods>", "<h2 id=graph>", "<h2 id=provenance>", "against: $by");
         *part; part++) {
        assert_contains(at, *part);
        at = strstr(at, *part);
    }
}

TEST(tasks_with_different_axes_do_not_share_a_figure)
{
    const Project project = with_core(arena,
                                      "sweep: {by: [age, zone]}\nstages:\n" CORE REPORT
                                      "  map: {uses: sample_map, data: core, colour: $by}\n",
                                      core);
    project_run(&project);
    const char *ages = result(&project, "figures/map-map.svg"),
               *zones = result(&project, "figures/map-map-2.svg");
    assert_contains(ages, ">Age<");
    assert_lacks(ages, "warm");
    assert_contains(zones, ">Zone<");
    assert_contains(zones, ">warm<");
}

TEST(a_label_that_all_tasks_share_is_in_the_figure_file)
{
    const Project project = with_core(arena,
                                      "sweep: {by: [age, zone], n: [1, 2]}\nstages:\n" CORE REPORT
                                      "  kept: {uses: filter_taxa, data: core, min_occurrences: $n}\n"
                                      "  map: {uses: sample_map, data: kept, colour: $by}\n",
                                      core);
    project_run(&project);
    assert_contains(result(&project, "figures/map-map-2.svg"), ">By: zone<");
}

TEST(a_thousand_tasks_make_a_small_page)
{
    const Project project =
        project_new(arena, "sweep: {n: {from: 1, to: 1000}}\nstages:\n" REPORT
                           "  world: {uses: simulate, samples: 20, taxa: 5, replicate: $n}\n"
                           "  map: {uses: sample_map, data: world, colour: gradient1}\n");
    project_run(&project);
    const char *page = result(&project, "report.html");
    assert_contains(page, "first 24 of the sweep's 1000 combinations");
    assert_lacks(page, "Figure 2");
    assert_in_range(strlen(page), 20000, 300000);
}

#define WORLD "  world: {uses: simulate, samples: 40, taxa: 6}\n"
#define SCORED \
    "  folds: {uses: split, data: world, method: kfold, k: 3}\n  scores: {uses: evaluate, model: fit, " \
    "split: folds, bootstrap: 20}\n"

TEST(sections_choose_order_and_caption_the_results)
{
    static const char recipe[] =
        "stages:\n" WORLD SCORED "  fit: {uses: train, data: world, target: gradient1, learner: wa}\n"
        "  sites: {uses: sample_map, data: world}\n  axes: {uses: ordinate, data: world}\n"
        "  report: {uses: report, formats: svg, hide: %s, sections: [{stage: scores, title: How good, "
        "caption: Quite., show: [predicted, metrics, folds, residual]}]}\n";
    const Project project = project_new(arena, text_format(arena, recipe, "site"));
    assert_contains(project_run_failing(&project, 2), "there is no stage 'site'; did you mean 'sites'?");
    project_set_recipe(&project, text_format(arena, recipe, "scores"));
    assert_contains(project_run_failing(&project, 2), "under both");
    project_set_recipe(&project, text_format(arena, recipe, "sites"));
    assert_contains(project_run(&project).err,
                    "no figure or table 'residual' to show; did you mean 'residuals'?");
    const char *page = result(&project, "report.html"), *at = page;
    for (const char *const *part =
             WORDS("<h3>How good", "<p>Quite.", "Figure 1. Predicted", "<code>rmse</code>",
                   "scores/folds.csv", "<h3>axes", "leaves out the results of sites");
         *part; part++) {
        assert_contains(at, *part);
        at = strstr(at, *part);
    }
    for (const char *const *part =
             WORDS("scores-residuals", "sites-map", "<code>auc", "<code>kappa", "<code>selected");
         *part; part++)
        assert_lacks(page, *part);
}

TEST(scores_run_along_an_axis_of_numbers_and_draws_are_summarised)
{
    const Project project = project_new(
        arena, "sweep: {neighbours: [9, 1, 3, 5, 7], draw: [1, 2, 3]}\nstages:\n"
               "  world: {uses: simulate, samples: 40, taxa: 6, replicate: $draw}\n" SCORED
               "  fit: {uses: train, data: world, target: biome, learner: {type: knn, k: $neighbours}}\n"
               "  report: {uses: report, formats: svg}\n");
    project_run(&project);
    const char *svg = result(&project, "figures/scores-scores.svg");
    assert_contains(svg, ">Neighbours<");
    assert_contains(svg, ">Accuracy<");
    assert_lacks(svg, "Draw");
    assert_contains(result(&project, "report.html"), "Means over 3 values of ‘draw’, with their range.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(sections_choose_order_and_caption_the_results),
                                       CASE(scores_run_along_an_axis_of_numbers_and_draws_are_summarised),
                                       CASE(a_diagram_has_the_leading_taxa_as_percent_in_order_of_age),
                                       CASE(users_text_stays_text_and_nothing_is_fetched),
                                       CASE(failures_come_first_and_the_rest_is_still_shown),
                                       CASE(tasks_with_different_axes_do_not_share_a_figure),
                                       CASE(a_label_that_all_tasks_share_is_in_the_figure_file),
                                       CASE(a_thousand_tasks_make_a_small_page)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
