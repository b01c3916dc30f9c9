/* The transfer functions against rioja and fxTWAPLS. */
#include "stages/data/read/read.h"
#include "stages/learners/learner.h"
#include "stages/numerics/paired_test.h"
#include "stages/numerics/resample.h"
#include "tests/support/learning.h"
#include "tests/support/test.h"

#define TOLERANCE 1e-8

static Table shared_table(Arena *arena, const char *relative)
{
    Table table;
    Error err;
    assert_ok(read_table(arena, shared_path(arena, relative), relative, NULL, NULL, &table, &err), err);
    return table;
}

static Table reference(Arena *arena, const char *set, const char *name)
{
    return shared_table(arena, text_format(arena, "reference/wapls/%s_%s.csv", set, name));
}

static Matrix abundances(Arena *arena, const Table *table, Names taxa)
{
    const Matrix x = matrix_zeroed(arena, table->rows, taxa.count);
    for (size_t j = 0; j < taxa.count; j++) {
        const Column *column = table_find(table, taxa.items[j]);
        for (size_t i = 0; column && i < x.rows; i++)
            matrix_row(&x, i)[j] = column->numbers[i];
    }
    return x;
}

typedef struct {
    Examples examples;
    Queries fossils;
} Study;

static Study study_of(Arena *arena, const Table *modern, const char *first_taxon, const char *target,
                      const char *core)
{
    const Names columns = table_names(arena, modern);
    const size_t first = names_find(columns, first_taxon);
    const Names taxa = {columns.items + first, columns.count - first};
    const Table fossils = shared_table(arena, core);
    return (Study){{abundances(arena, modern, taxa), taxa, UNITS_PERCENT, TARGET_QUANTITY,
                    .y = numbers_of(modern, target)},
                   {.x = abundances(arena, &fossils, taxa)}};
}

static Study swap_study(Arena *arena)
{
    const Table modern = shared_table(arena, "data/rioja/swap.csv");
    return study_of(arena, &modern, "AC001A", "pH", "data/rioja/rlgh.csv");
}

typedef struct {
    Table coefficients;
    const double *fitted, *fossils;
} Results;

static Results fit_study(Arena *arena, const Study *study, const char *yaml, Notes *notes)
{
    const Variant variant = learner_from(arena, yaml);
    const LearnerType *learner = learner_of(&variant);
    const void *fitted = fit_learner(arena, &variant, &study->examples, notes);
    return (Results){
        learner->coefficients(arena, fitted, &study->examples),
        learner_predict(arena, learner, fitted, &(Queries){.x = study->examples.x}, 1).values.values,
        learner_predict(arena, learner, fitted, &study->fossils, 1).values.values};
}

static void keep_estimate(const Batch *batch, const Refit *refit)
{
    matrix_row(batch->context, refit->setting)[refit->fold] =
        refit->failure ? NAN : refit->test.values.values[0];
}

/* A row for each of the settings. */
static Matrix leave_one_out(Arena *arena, const Study *study, const char *const *settings, size_t count)
{
    const void **options = NEW(arena, const void *, count);
    for (size_t i = 0; i < count; i++)
        options[i] = learner_from(arena, settings[i]).options;
    const size_t samples = study->examples.x.rows;
    Matrix estimates = matrix_unset(arena, count, samples);
    const Variant first = learner_from(arena, settings[0]);
    learner_refit(learner_of(&first),
                  &(Batch){&study->examples, options, count, folds_leave_one_out(arena, samples),
                           .deliver = keep_estimate, .context = &estimates});
    return estimates;
}

enum { COMPONENTS = 5 };

static const char *const *with_each_component(Arena *arena, const char *settings)
{
    const char **all = NEW(arena, const char *, COMPONENTS);
    for (size_t k = 0; k < COMPONENTS; k++)
        all[k] = text_format(arena, "{%s, components: %zu}", settings, k + 1);
    return all;
}

static void assert_column(const double *actual, const Table *expected, const char *name)
{
    assert_true(expected->rows > 0);
    const double *wanted = numbers_of(expected, name);
    for (size_t i = 0; i < expected->rows; i++)
        assert_near(actual[i], wanted[i], TOLERANCE);
}

static void check_wapls(Arena *arena, const Study *study, const char *set)
{
    const Table coefficients = reference(arena, set, "wapls_coefficients");
    const Table predictions = reference(arena, set, "wapls_predictions");
    const Table reconstruction = reference(arena, set, "wapls_reconstruction");
    const char *const *settings = with_each_component(arena, "type: wapls");
    const Matrix left_out = leave_one_out(arena, study, settings, COMPONENTS);
    for (size_t k = 0; k < COMPONENTS; k++) {
        const Results results = fit_study(arena, study, settings[k], NULL);
        const char *name = text_format(arena, "comp%zu", k + 1);
        assert_column(numbers_of(&results.coefficients, "coefficient"), &coefficients, name);
        assert_column(results.fossils, &reconstruction, name);
        assert_column(results.fitted, &predictions, text_format(arena, "fit_%s", name));
        assert_column(matrix_row(&left_out, k), &predictions, text_format(arena, "loo_%s", name));
    }
}

TEST(wapls_matches_rioja_on_swap)
{
    const Study study = swap_study(arena);
    check_wapls(arena, &study, "swap");
}

TEST(wapls_matches_rioja_on_imbrie_and_kipp)
{
    const Table modern = shared_table(arena, "data/rioja/ik_train.csv");
    const Study study = study_of(arena, &modern, "O.univ", "SumSST", "data/rioja/ik_core.csv");
    check_wapls(arena, &study, "ik");
}

static Table smpds_reference(Arena *arena, const char *name, const char *set, const char *variable)
{
    const Table all = reference(arena, "smpds", name), of_set = rows_where(arena, &all, "set", set);
    return rows_where(arena, &of_set, "variable", variable);
}

static void check_smpds_fits(Arena *arena, const Study *study, const char *set, const char *variable)
{
    const Table coefficients = smpds_reference(arena, "wapls_coefficients", set, variable);
    const Table cores = smpds_reference(arena, "wapls_reconstruction", set, variable);
    const Table core = rows_where(arena, &cores, "record", "ioannina_i");
    const char *const *settings = with_each_component(arena, "type: wapls");
    for (size_t k = 0; k < COMPONENTS; k++) {
        const Results results = fit_study(arena, study, settings[k], NULL);
        const char *name = text_format(arena, "comp%zu", k + 1);
        assert_column(results.fossils, &core, name);
        /* The reference lists only the taxa that the set has. */
        const double *all = numbers_of(&results.coefficients, "coefficient");
        VECTOR(double) present = {0};
        for (size_t j = 0; j < results.coefficients.rows; j++)
            if (!isnan(all[j]))
                PUSH(arena, &present, all[j]);
        assert_true(present.count == coefficients.rows && present.items);
        assert_column(present.items, &coefficients, name);
    }
}

static void check_smpds_validation(Arena *arena, const Study *study, const Table *modern, const char *set,
                                   const char *variable)
{
    const Table samples = smpds_reference(arena, "wapls_loo_samples", set, variable);
    const Table tests = smpds_reference(arena, "wapls_ttest", set, variable);
    const Matrix left_out =
        leave_one_out(arena, study, with_each_component(arena, "type: wapls"), COMPONENTS);
    const double *ids = numbers_of(modern, "id"), *wanted_ids = numbers_of(&samples, "id");
    for (size_t k = 0; k < COMPONENTS; k++) {
        double *estimates = matrix_row(&left_out, k), *listed = NEW(arena, double, samples.rows);
        for (size_t i = 0, found = 0; i < modern->rows; i++) {
            if (found < samples.rows && ids[i] == wanted_ids[found])
                listed[found++] = estimates[i];
            estimates[i] -= study->examples.y[i];
        }
        assert_column(listed, &samples, text_format(arena, "comp%zu", k + 1));
        if (k > 0)
            assert_near(
                paired_test_normal((PairedErrors){matrix_row(&left_out, k - 1), estimates, modern->rows}),
                numbers_of(&tests, "p_normal")[k], TOLERANCE);
    }
}

TEST(wapls_matches_rioja_on_smpds)
{
    const char *const core = "data/smpds/fossil_ioannina_i.csv";
    const Table full = shared_table(arena, "data/smpds/smpds_195.csv.gz");
    const Table emb = rows_where(arena, &full, "in_emb", "1");
    const Study winter = study_of(arena, &full, "Abies", "MTCO", core);
    const Study summer = study_of(arena, &full, "Abies", "GDD0", core);
    const Study part = study_of(arena, &emb, "Abies", "MTCO", core);
    check_smpds_fits(arena, &winter, "full", "MTCO");
    check_smpds_fits(arena, &summer, "full", "GDD0");
    check_smpds_fits(arena, &part, "EMB", "MTCO");
    check_smpds_validation(arena, &winter, &full, "full", "MTCO");
    check_smpds_validation(arena, &summer, &full, "full", "GDD0");
    check_smpds_validation(arena, &part, &emb, "EMB", "MTCO");

    Notes notes = {.arena = arena};
    fit_study(arena, &winter, "{type: wapls}", &notes);
    assert_int_equal(notes.list.count, 1);
    assert_contains(notes.list.items[0].text, "Chose 4 components");
}

TEST(wa_matches_rioja)
{
    const Study study = swap_study(arena);
    const Table coefficients = reference(arena, "swap", "wa_coefficients");
    const Table predictions = reference(arena, "swap", "wa_predictions");
    const Table reconstruction = reference(arena, "swap", "wa_reconstruction");
    const char *const names[] = {"inv", "cla", "inv_tol", "cla_tol"};
    const char *const settings[] = {"{type: wa}", "{type: wa, deshrinking: classical}",
                                    "{type: wa, tolerance_weighting: true}",
                                    "{type: wa, deshrinking: classical, tolerance_weighting: true}"};
    const Matrix left_out = leave_one_out(arena, &study, settings, COUNT_OF(settings));
    for (size_t k = 0; k < COUNT_OF(settings); k++) {
        const Results results = fit_study(arena, &study, settings[k], NULL);
        assert_column(numbers_of(&results.coefficients, "optimum"), &coefficients, "optimum");
        assert_column(numbers_of(&results.coefficients, "tolerance"), &coefficients, "tolerance");
        assert_column(results.fossils, &reconstruction, names[k]);
        assert_column(results.fitted, &predictions, text_format(arena, "fit_%s", names[k]));
        assert_column(matrix_row(&left_out, k), &predictions, text_format(arena, "loo_%s", names[k]));
    }
}

static Table twapls_reference(Arena *arena, const char *name, const char *method)
{
    const Table all = reference(arena, "swap", name);
    return rows_where(arena, &all, "method", method);
}

static void check_twapls(Arena *arena, const char *method, const char *correction)
{
    const Study study = swap_study(arena);
    const Table coefficients = twapls_reference(arena, "twapls_coefficients", method);
    const Table predictions = twapls_reference(arena, "twapls_predictions", method);
    const Table reconstruction = twapls_reference(arena, "twapls_reconstruction", method);
    const char *common =
        text_format(arena, "type: twapls, bin_width: 0.1, frequency_correction: %s", correction);
    const char *const *settings = with_each_component(arena, common);
    const Matrix left_out = leave_one_out(
        arena, &study, with_each_component(arena, text_format(arena, "%s, drop_singletons: true", common)),
        COMPONENTS);
    for (size_t k = 0; k < COMPONENTS; k++) {
        const Results results = fit_study(arena, &study, settings[k], NULL);
        const char *name = text_format(arena, "comp%zu", k + 1);
        assert_column(numbers_of(&results.coefficients, text_format(arena, "optimum_%zu", k + 1)),
                      &coefficients, text_format(arena, "u_%s", name));
        assert_column(numbers_of(&results.coefficients, text_format(arena, "tolerance_%zu", k + 1)),
                      &coefficients, text_format(arena, "t_%s", name));
        assert_column(results.fossils, &reconstruction, name);
        assert_column(results.fitted, &predictions, text_format(arena, "fit_%s", name));
        assert_column(matrix_row(&left_out, k), &predictions, text_format(arena, "loo_%s", name));
    }
}

TEST(twapls_matches_fxtwapls)
{
    check_twapls(arena, "twapls", "none");
}

TEST(twapls_matches_the_first_frequency_correction)
{
    check_twapls(arena, "fxtwapls1", "regression");
}

TEST(twapls_matches_the_second_frequency_correction)
{
    check_twapls(arena, "fxtwapls2", "throughout");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(wapls_matches_rioja_on_swap),
        CASE(wapls_matches_rioja_on_imbrie_and_kipp),
        CASE(wapls_matches_rioja_on_smpds),
        CASE(wa_matches_rioja),
        CASE(twapls_matches_fxtwapls),
        CASE(twapls_matches_the_first_frequency_correction),
        CASE(twapls_matches_the_second_frequency_correction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
