/* The report's methods section. */
#include "stages/catalog.h"
#include "stages/learners/learner.h"
#include "stages/report/methods/prose.h"
#include "stages/report/methods/references.h"
#include "tests/support/project.h"

#include <string.h>

TEST(every_stage_and_learner_has_a_sound_text_and_every_reference_is_cited)
{
    Error err;
    const char *all = "";
    for (const StageType *const *type = varve_catalog.stages; *type; type++) {
        assert_ok(prose_check(arena, &(*type)->spec, *type, &err), err);
        all = text_format(arena, "%s %s", all, (*type)->spec.methods);
    }
    for (const Spec *const *learner = learner_family.members; *learner; learner++) {
        assert_ok(prose_check(arena, *learner, NULL, &err), err);
        all = text_format(arena, "%s %s", all, (*learner)->methods);
    }
    for (size_t i = 0; i < reference_count; i++) {
        assert_int_equal(reference_find(references[i].key), i);
        assert_contains(references[i].key, text_format(arena, "%d", references[i].year));
        assert_contains(all, text_format(arena, "@%s", references[i].key));
    }
}

TEST(a_missing_or_faulty_text_is_caught)
{
    static const char *const faults[][2] = {
        {NULL, "no methods text"},        {"", "no methods text"}, {"(@nobody1900)", "nobody1900"},
        {"[k:open", "malformed"},         {"{k", "malformed"},     {"[k:{kk}]", "'kk'"},
        {"[weights=heavy:x]", "'heavy'"}, {"{k:loud}", "'loud'"}};
    Spec spec = *family_find(&learner_family, "knn");
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        Error err;
        spec.methods = faults[i][0];
        assert_false(prose_check(arena, &spec, NULL, &err));
        assert_contains(err.message, faults[i][1]);
    }
}

static const char *methods_of(const Project *project)
{
    project_run(project);
    const char *text = project_read(project, "results/recipe/methods.txt");
    assert_lacks(text, PROSE_GAP);
    return text;
}

TEST(the_data_have_their_credit_and_address_which_rerun_nothing_else)
{
    static const char csv[] = "id,a,b\np,1,2\nq,3,4\n";
    const Project project = project_new(
        arena, text_format(arena,
                           "params: {who: Smith (2020).}\nstages:\n"
                           "  near: {uses: ingest, file: near.csv}\n"
                           "  far: {uses: ingest, file: far.csv, url: 'http://me:secret@127.0.0.1/a@b.csv',\n"
                           "    sha256: %s, credit: $who}\n  report: {uses: report}\n",
                           hash_hex(hash_text(csv)).text));
    project_write(&project, "far.csv", csv);
    project_write(&project, "near.csv", "id,a,b\np,5,6\nq,7,8\n");
    assert_contains(methods_of(&project), "\nData\n\nfar.csv: Smith (2020). From http://127.0.0.1/a@b.csv\n");
    assert_contains(VARVE(&project, "run", "recipe.yaml", "--set", "who=<i>").out, "1 ran, 2 cached");
    const char *page = project_read(&project, "results/recipe/report.html");
    assert_contains(page, ">far.csv: &lt;i&gt;. From");
    assert_contains(page, "<code>url</code>: near.csv.");
    project_write(&project, "own.yaml", "extends: recipe.yaml\nstages: {far: {file: near.csv}}\n");
    assert_status(VARVE(&project, "run", "own.yaml"), 0);
    assert_lacks(project_read(&project, "results/own/methods.txt"), "Smith");
}

TEST(a_sweep_is_told_once_with_defaults_counts_and_settled_values)
{
    const Project project =
        project_new(arena, "sweep: {draw: [1, 2, 3], learner: {near: {type: knn}, pls: {type: wapls}, trees: "
                           "{type: forest, trees: 7, min_leaf: 2}}}\n"
                           "stages:\n  world: {uses: simulate, samples: 60, taxa: 12}\n"
                           "  some: {uses: filter_samples, data: world, where: {gradient1: {above: -1}}}\n"
                           "  fit: {uses: train, data: some, target: gradient1, learner: $learner}\n"
                           "  folds: {uses: split, data: some, method: kfold, replicate: $draw}\n"
                           "  scores: {uses: evaluate, model: fit, split: folds, bootstrap: 0}\n"
                           "  none: {uses: analogues, model: fit}\n  report: {uses: report, formats: []}\n");
    const char *text = methods_of(&project);
    const Table fits = project_show(&project, "fit", "summary");
    const Node *pls = node_literal(arena, text_at(arena, &fits, "settings", 1));
    assert_contains(text, text_format(arena, "limited to the %.0f where gradient1 above -1.",
                                      numbers_of(&fits, "samples")[0]));
    assert_contains(text, text_format(arena, "(WA-PLS; ter Braak & Juggins 1993) with %s component",
                                      node_get(pls, "components")->text));
    for (const char *const *part =
             WORDS("each of 3 learners: k-nearest neighbours (Cover & Hart 1967), with k = 5", "of 7 trees",
                   "(min_leaf = 2)", "at random into 10 folds. This was done for each of 3 random draws",
                   "\nBreiman, L. (2001). Random forests.");
         *part; part++) {
        assert_contains(text, *part);
        assert_lacks(strstr(text, *part) + 1, *part);
    }
    assert_lacks(text, "bootstrap");
    assert_lacks(text, "Overpeck"); /* that check was skipped */
    assert_contains(project_read(&project, "results/recipe/references.bib"),
                    "@article{breiman2001,\n  author = {Breiman, L.},\n  year = {2001},\n  title = {{Random "
                    "forests}},\n  journal = {Machine Learning},\n  volume = {45},\n  pages = {5--32},\n");
}

TEST(tasks_that_differ_are_told_apart_and_an_earlier_result_is_named)
{
    const Project project = project_new(
        arena, "sweep: {how: [kfold, loo]}\nstages:\n  world: {uses: simulate, samples: 30, taxa: 5}\n"
               "  shares: {uses: normalize, data: world, to: percent}\n"
               "  folds: {uses: split, data: world, method: $how}\n  report: {uses: report}\n");
    const char *text = methods_of(&project);
    assert_contains(text, "(hereafter ‘world’). The abundances in the samples were expressed as percentages");
    assert_contains(
        text, "The samples ‘world’ were split at random into 10 folds (for kfold) or for leave-one-out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_stage_and_learner_has_a_sound_text_and_every_reference_is_cited),
        CASE(a_missing_or_faulty_text_is_caught),
        CASE(the_data_have_their_credit_and_address_which_rerun_nothing_else),
        CASE(a_sweep_is_told_once_with_defaults_counts_and_settled_values),
        CASE(tasks_that_differ_are_told_apart_and_an_earlier_result_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
