/* The stage biomize and the learner biomization. */
#include "tests/support/project.h"

#include <math.h>

TEST(affinities_match_the_reference)
{
    const char *folder = shared_path(arena, "data/biomization");
    const Project project = project_new(
        arena, text_format(arena,
                           "stages:\n"
                           "  pollen: {uses: ingest, file: %s/pollen_data.csv, taxa: {from: Pinus}}\n"
                           "  biomes:\n"
                           "    uses: biomize\n"
                           "    data: pollen\n"
                           "    taxa_file: %s/pollen-pft.csv\n"
                           "    biomes_file: %s/pft-biome.csv\n"
                           "    weights_file: %s/pollen_variable.csv\n",
                           folder, folder, folder, folder));
    const Table found = project_show(&project, "biomes", "affinities");
    const Table wanted =
        read_csv(arena, shared_path(arena, "reference/biome-classifiers/biomization_scores.csv"));
    assert_int_equal(found.rows, 19);
    assert_int_equal(found.columns.count, 20);
    for (size_t biome = 1; biome < wanted.columns.count; biome++)
        for (size_t row = 0; row < wanted.rows; row++)
            assert_near(numbers_of(&found, wanted.columns.items[biome].name)[row],
                        wanted.columns.items[biome].numbers[row], 1e-8);
    const Table assigned = project_show(&project, "biomes", NULL);
    assert_string_equal(text_at(arena, &assigned, "assigned", 0), "M_TEGR");
    assert_string_equal(text_at(arena, &assigned, "runner_up", 0), "L_TEXE");
}

/* Taiga's taxa are a subset of the mixed forest's. In s1 the oak lies on its threshold. */
static Project small_project(Arena *arena, const char *stages)
{
    const Project project = project_new(
        arena,
        text_format(arena, "stages:\n  pollen: {uses: ingest, file: pollen.csv, units: counts}\n%s", stages));
    project_write(&project, "pollen.csv",
                  "site,biome,Picea,Quercus,Poaceae,Humulus\n"
                  "s1,taiga,199,1,0,0\ns2,mixed,50,50,0,0\ns3,steppe,5,0,95,0\ns4,steppe,60,0,40,0\ns5,"
                  "desert,0,0,0,10\n");
    project_write(&project, "taxa.csv",
                  ",conifer,broadleaf,grass\nPicea,1,0,0\nquercus,0,1,0\nPoaceae,0,0,1\n");
    project_write(&project, "biomes.csv",
                  "biome,type\nmixed,conifer\nmixed,broadleaf\ntaiga,conifer\nsteppe,grass\n");
    return project;
}

static const char biomize[] =
    "  biomes: {uses: biomize, data: pollen, taxa_file: taxa.csv, biomes_file: biomes.csv}\n";

TEST(a_tie_goes_to_the_biome_with_fewest_taxa)
{
    const Project project = small_project(arena, biomize);
    const Table table = project_show(&project, "biomes", NULL);
    assert_string_equal(text_at(arena, &table, "assigned", 0), "taiga");
    assert_near(numbers_of(&table, "affinity")[0], sqrt(99), 1e-12);
    assert_near(numbers_of(&table, "margin")[0], 0, 0);
    assert_string_equal(text_at(arena, &table, "assigned", 1), "mixed");
    assert_true(cell_is_missing(table_find(&table, "assigned"), 4));
    const char *notes = project_notes(&project, "biomes");
    assert_contains(notes, "count towards no biome: Humulus");
    assert_contains(notes, "no affinity for any: s5");
}

TEST(row_numbers_and_remarks_in_a_scheme_change_nothing)
{
    const Project project = small_project(arena, biomize);
    const char *plain = VARVE(&project, "show", "recipe.yaml", "biomes").out;
    project_write(
        &project, "taxa.csv",
        ",conifer,taxon,broadleaf,grass,source\n1,x,Picea,,,\n2,,Quercus,X,,a flora\n3,,Poaceae,,x,\n");
    assert_string_equal(VARVE(&project, "show", "recipe.yaml", "biomes").out, plain);
    assert_contains(project_notes(&project, "biomes"), "'source' for remarks");
}

TEST(a_scheme_may_be_written_in_the_recipe)
{
    const Project project = small_project(arena, "  biomes:\n    uses: biomize\n    data: pollen\n"
                                                 "    taxa: {Picea: conifer, Poaceae: [grass]}\n"
                                                 "    biomes: {taiga: conifer, steppe: grass}\n"
                                                 "    weights: {Picea: 0.5}\n    thresholds: {Poaceae: 4}\n");
    const Table table = project_show(&project, "biomes", "affinities");
    assert_near(numbers_of(&table, "taiga")[3], sqrt(0.5 * 59.5), 1e-12);
    assert_near(numbers_of(&table, "steppe")[3], 6, 1e-12);
}

TEST(faults_in_a_scheme_are_named)
{
    const Project project = small_project(arena, biomize);
    project_write(&project, "taxa.csv", ",conifer,broadleaf,grass\nPicea,1,0,0\nQuercus,0,l,0\n");
    assert_contains(project_run_failing(&project, 1), "taxa.csv: 'Quercus' has 'l' under 'broadleaf'");
    project_write(&project, "taxa.csv", ",Picea,Quercus\nconifer,1,0\nbroadleaf,0,1\n");
    assert_contains(project_run_failing(&project, 1), "must have its taxa or biomes in rows");
    const Project bare =
        small_project(arena, "  biomes: {uses: biomize, data: pollen, taxa_file: taxa.csv}\n");
    assert_contains(project_run_failing(&bare, 2), "one of 'biomes_file' and 'biomes'");
}

TEST(the_learner_is_scored_from_its_files_and_names_what_does_not_match)
{
    const Project project = small_project(
        arena, "  fit:\n    uses: train\n    data: pollen\n    target: biome\n"
               "    learner: {type: biomization, taxa_file: taxa.csv, biomes_file: biomes.csv}\n"
               "  each: {uses: split, data: pollen, method: loo}\n"
               "  scores: {uses: evaluate, model: fit, split: each}\n");
    project_write(&project, "pollen.csv",
                  "site,biome,Picea,Quercus,Poaceae\n"
                  "s1,Taiga,199,1,0\ns2,mixed,50,50,0\ns3,desert,5,0,95\ns4,mixed,60,0,40\ns5,mixed,0,9,1\n");
    const Table metrics = project_show(&project, "scores", "metrics");
    assert_near(numbers_of(&metrics, "accuracy")[0], 0.6, 1e-12);
    const char *notes = project_notes(&project, "fit");
    assert_contains(notes, "no biome named desert");
    assert_contains(notes, "no class named steppe");
    project_write(&project, "biomes.csv", "biome\nmixed\n");
    assert_contains(project_run_failing(&project, 1), "biomes.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(affinities_match_the_reference),
        CASE(a_tie_goes_to_the_biome_with_fewest_taxa),
        CASE(row_numbers_and_remarks_in_a_scheme_change_nothing),
        CASE(a_scheme_may_be_written_in_the_recipe),
        CASE(faults_in_a_scheme_are_named),
        CASE(the_learner_is_scored_from_its_files_and_names_what_does_not_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
