#include "engine/base/rng.h"
#include "tests/support/project.h"

static Project merging(Arena *arena, const char *settings, const char *table)
{
    const Project project =
        project_new(arena, text_format(arena,
                                       "stages:\n  pollen: {uses: ingest, file: pollen.csv, units: counts}\n"
                                       "  out: {uses: amalgamate, data: pollen, %s}\n"
                                       "  shares: {uses: normalize, data: out, to: percent, resum: false}\n",
                                       settings));
    project_write(&project, "pollen.csv",
                  "sample,depth,Pinus nigra,Nymphaea,Pinus.sylvestris,Gramineae,Betula\n"
                  "A,1,10,50,20,15,5\nB,2,1,0,0,2,7\n");
    project_write(&project, "names.csv", table);
    return project;
}

TEST(every_way_of_saying_it_merges_alike)
{
    const char *const ways[][2] = {
        {"merge: {Pinus: [Pinus nigra, Pinus sylvestris], Poaceae: Gramineae}, exclude: Nymphaea", ""},
        {"rules: [{match: '^Nym', exclude: true}, {match: '^(\\w+)[ .]', into: $1}, {match: neae$, into: "
         "Poaceae}]",
         ""},
        {"table: {file: names.csv, blank: exclude}",
         "old,new\nPinus nigra,Pinus\nPinus sylvestris,pinus\nGramineae,Poaceae\nNymphaea,\nAbies "
         "alba,Abies\n"},
        {"table: {file: names.csv}, merge: {Poaceae: Gramineae}",
         "taxon,action,amalgamated\nPinus nigra,keep,Pinus\nPinus "
         "sylvestris,keep,Pinus\nGramineae,keep,Grass\nNymphaea,exclude,\n"},
        {"table: {file: names.csv, from: raw, to: group, where: {set: {match: v1}}}, exclude: Nymphaea",
         "set,group,raw\nv1 v2,Pinus,Pinus nigra\nv1,Pinus,Pinus "
         "sylvestris\nv2,Grass,Gramineae\nv1,Poaceae,Gramineae\n"},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const Project project = merging(arena, ways[i][0], ways[i][1]);
        assert_string_equal(VARVE(&project, "show", "recipe.yaml", "shares").out,
                            "sample,depth,Pinus,Poaceae,Betula\nA,1,60,30,10\nB,2,10,20,70\n");
    }
}

TEST(size_classes_stay_apart)
{
    const Project project = merging(arena, "merge: {'Poaceae <37': Gramineae, 'Poaceae >37': Betula}", "");
    assert_contains(VARVE(&project, "show", "recipe.yaml", "out").out, "Poaceae <37,Poaceae >37\n");
    project_set_recipe(&project, "stages:\n  pollen: {uses: ingest, file: pollen.csv, duplicates: sum}\n"
                                 "  out: {uses: amalgamate, data: pollen, table: {file: names.csv}, merge: "
                                 "{Cereals: 'Poaceae >37'}}\n");
    project_write(&project, "pollen.csv", "sample,Poaceae <37,Poaceae >37,Poaceae >37\nA,10,20,5\n");
    project_write(&project, "names.csv", "old,new\nPoaceae <37,Grasses\n");
    assert_string_equal(VARVE(&project, "show", "recipe.yaml", "out").out,
                        "sample,Grasses,Cereals\nA,10,25\n");
}

TEST(every_merge_is_reported)
{
    const Project project =
        merging(arena, "table: {file: names.csv}, exclude: [Nymphaea, Betual]",
                "old,new\nPinus nigra,Pinus\nPinus sylvestris,Pinus\nGramineae,Poaceae\n");
    assert_string_equal(
        VARVE(&project, "show", "recipe.yaml", "out", "merges").out,
        "taxon,into,action,occurrences\nPinus nigra,Pinus,merged,2\nNymphaea,,excluded,1\n"
        "Pinus.sylvestris,Pinus,merged,1\nGramineae,Poaceae,renamed,2\nBetula,Betula,unlisted,2\n");
    const char *notes = project_notes(&project, "out");
    assert_contains(notes, "Pinus (Pinus nigra, Pinus.sylvestris)");
    assert_contains(notes, "Gramineae to Poaceae");
    assert_contains(notes, "Excluded: Nymphaea");
    assert_contains(notes, "Betual (did you mean 'Betula'?)");
}

TEST(what_is_ambiguous_stops_the_run)
{
    const struct {
        const char *settings, *table;
        int status;
        const char *message;
    } cases[] = {
        {"table: {file: names.csv}", "old,new\nBetula,Birch\nBetula,Trees\n", 1, "both 'Birch' and 'Trees'"},
        {"table: {file: names.csv}", "old,new\nGramineae,Poaceae\nBetula,\n", 1,
         "'blank: exclude' or 'blank: keep'"},
        {"table: {file: names.csv}", "old,genus,family\nBetula,Betula,Betulaceae\n", 1, "say in 'to'"},
        {"table: {file: names.csv, to: gnus}", "old,genus,family\nBetula,Betula,Betulaceae\n", 1,
         "did you mean 'genus'"},
        {"table: {file: names.csv}", "new,old\nPoaceae,Gramineae\nPinus,Pinus nigra\n", 1, "say in 'from'"},
        {"merge: {depth: Betula}", "", 1, "already a descriptive column"},
        {"unlisted: drop", "", 1, "no taxon is left"},
        {"merge: {Trees: Betula}, exclude: Betula", "", 2, "named twice"},
        {"rules: {match: Betula}", "", 2, "either 'into' or 'exclude: true'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Project project = merging(arena, cases[i].settings, cases[i].table);
        assert_contains(project_run_failing(&project, cases[i].status), cases[i].message);
    }
}

TEST(random_merges_lose_no_grain)
{
    enum { TAXA = 9, GROUPS = 3 };
    for (uint64_t seed = 0; seed < 10; seed++) {
        Rng rng = rng_seeded(seed);
        const Project project =
            project_new(arena, "stages:\n  all: {uses: simulate, samples: 12, taxa: 9}\n"
                               "  out: {uses: amalgamate, data: all, table: {file: names.csv}}\n");
        size_t groups[TAXA];
        const char *table = "old,new\n";
        for (size_t i = 0; i < TAXA; i++) {
            groups[i] = i < GROUPS ? i : rng_below(&rng, GROUPS);
            table = text_format(arena, "%staxon%zu,group%zu\n", table, i + 1, groups[i]);
        }
        project_write(&project, "names.csv", table);
        const Table all = project_show(&project, "all", NULL), out = project_show(&project, "out", NULL);
        for (size_t row = 0; row < all.rows; row++) {
            double sums[GROUPS] = {0};
            for (size_t i = 0; i < TAXA; i++)
                sums[groups[i]] += numbers_of(&all, text_format(arena, "taxon%zu", i + 1))[row];
            for (size_t i = 0; i < GROUPS; i++)
                assert_near(numbers_of(&out, text_format(arena, "group%zu", i))[row], sums[i], 0);
        }
    }
}

static Project merging_smpds(Arena *arena, const char *table, const char *settings)
{
    return project_new(
        arena, text_format(arena,
                           "stages:\n  raw: {uses: ingest, file: '%s', id: ID_SMPDSv1, taxa: "
                           "{after: DOI}, missing: [assumed modern, <50], blanks: zero, units: counts}\n"
                           "  merged: {uses: amalgamate, data: raw, table: {file: '%s', %s}}\n"
                           "  out: {uses: filter_taxa, data: merged, min_occurrences: 10}\n",
                           shared_path(arena, "data/smpds/published/SMPDSv1.rda"), shared_path(arena, table),
                           settings));
}

TEST(the_smpds_taxa_come_to_those_of_the_paper)
{
    const Project project = merging_smpds(arena, "data/smpds/taxon_map.csv", "");
    assert_int_equal(project_show(&project, "merged", "taxa").rows, 246);
    assert_int_equal(project_show(&project, "out", "taxa").rows, 195);
}

TEST(a_fossil_sheet_comes_to_its_published_sums)
{
    const Project project = project_new(
        arena, text_format(arena,
                           "stages:\n  raw: {uses: ingest, file: '%s', id: [record, sample]}\n"
                           "  site: {uses: filter_samples, data: raw, where: {sample: {match: xinias}}}\n"
                           "  out: {uses: amalgamate, data: site, table: {file: '%s'}}\n",
                           shared_path(arena, "data/smpds/fossil_counts_long.csv"),
                           shared_path(arena, "data/smpds/fossil_taxon_map.csv")));
    const Table ours = project_show(&project, "out", NULL),
                sums = read_csv(arena, shared_path(arena, "data/smpds/fossil_xinias.csv"));
    assert_int_equal(ours.rows, sums.rows);
    for (size_t i = 3; i < sums.columns.count; i++)
        for (size_t row = 0; row < sums.rows; row++)
            assert_near(numbers_of(&ours, sums.columns.items[i].name)[row],
                        sums.columns.items[i].numbers[row], 1e-12);
}

TEST(the_published_table_serves_once_its_database_is_chosen)
{
    const char *table = "data/published/smpdsv2_pollen_amalgamations.csv";
    const Project whole = merging_smpds(arena, table, "");
    assert_contains(project_run_failing(&whole, 1), "choose rows with 'where'");
    const Project chosen = merging_smpds(arena, table, "where: {included in: {match: SMPDSv1}}");
    const Table merges = project_show(&chosen, "merged", "merges");
    const Table gorse = rows_where(arena, &merges, "taxon", "Ulex");
    assert_string_equal(text_at(arena, &gorse, "into", 0), "Genisteae");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_way_of_saying_it_merges_alike),
        CASE(size_classes_stay_apart),
        CASE(every_merge_is_reported),
        CASE(what_is_ambiguous_stops_the_run),
        CASE(random_merges_lose_no_grain),
        CASE(the_smpds_taxa_come_to_those_of_the_paper),
        CASE(a_fossil_sheet_comes_to_its_published_sums),
        CASE(the_published_table_serves_once_its_database_is_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
