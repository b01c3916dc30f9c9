/* The modern analogue technique against rioja. */
#include "stages/data/read/unpack.h"
#include "stages/learners/mat.h"
#include "stages/numerics/resample.h"
#include "tests/support/learning.h"
#include "tests/support/test.h"

#define TOLERANCE 1e-8

enum { MOST = 10, MODELS = 2 * MOST };

static Table shared_table(Arena *arena, const char *relative)
{
    Bytes text = {"", 0};
    Error err;
    assert_ok(unpack_file(arena, shared_path(arena, relative), &text, &err), err);
    return parse_csv(arena, text.data);
}

static Matrix columns_of(Arena *arena, const Table *table, Names names)
{
    const Matrix x = matrix_zeroed(arena, table->rows, names.count);
    for (size_t j = 0; j < names.count; j++) {
        const Column *column = table_find(table, names.items[j]);
        for (size_t i = 0; column && i < x.rows; i++)
            matrix_row(&x, i)[j] = column->numbers[i];
    }
    return x;
}

static Examples examples_of(Arena *arena, const Table *table, const char *first_taxon, const char *target,
                            Units units)
{
    const Names columns = table_names(arena, table);
    const size_t first = names_find(columns, first_taxon);
    const Names taxa = {columns.items + first, columns.count - first};
    return (Examples){columns_of(arena, table, taxa), taxa, units, TARGET_QUANTITY,
                      .y = numbers_of(table, target)};
}

/* As the reference files call it. */
static const char *model_name(Arena *arena, size_t model)
{
    return text_format(arena, "%smean_k%zu", model < MOST ? "" : "w", model % MOST + 1);
}

static const char *model_settings(Arena *arena, size_t model)
{
    return text_format(arena, "{type: mat, k: %zu, weighted: %s}", model % MOST + 1,
                       model < MOST ? "false" : "true");
}

static void keep_estimate(const Batch *batch, const Refit *refit)
{
    matrix_row(batch->context, refit->setting)[refit->fold] =
        refit->failure ? NAN : refit->test.values.values[0];
}

/* A row for each model, and a column for each fold. */
static Matrix estimates_in(Arena *arena, const Examples *examples, Folds folds)
{
    const void *options[MODELS];
    Variant mat;
    for (size_t model = 0; model < MODELS; model++) {
        mat = learner_from(arena, model_settings(arena, model));
        options[model] = mat.options;
    }
    Matrix estimates = matrix_unset(arena, MODELS, folds.count);
    learner_refit(learner_of(&mat), &(Batch){examples, options, MODELS, folds, .deliver = keep_estimate,
                                             .context = &estimates});
    return estimates;
}

static void assert_column(const double *actual, const Table *expected, const char *name)
{
    assert_true(expected->rows > 0);
    for (size_t i = 0; i < expected->rows; i++)
        assert_near(actual[i], numbers_of(expected, name)[i], TOLERANCE);
}

static void assert_analogues(Arena *arena, const Neighbour *nearest, const Table *modern,
                             const Table *expected)
{
    for (size_t i = 0; i < expected->rows; i++) {
        assert_near(nearest[i].distance, numbers_of(expected, "min_distance")[i], TOLERANCE);
        assert_string_equal(text_at(arena, modern, "sample", nearest[i].row),
                            text_at(arena, expected, "nearest", i));
    }
}

TEST(swap_matches_rioja)
{
    const Table modern = shared_table(arena, "data/rioja/swap.csv"),
                core = shared_table(arena, "data/rioja/rlgh.csv");
    const Table left_out = shared_table(arena, "reference/wapls/swap_mat_predictions.csv");
    const Table reconstruction = shared_table(arena, "reference/wapls/swap_mat_reconstruction.csv");
    const Examples swap = examples_of(arena, &modern, "AC001A", "pH", UNITS_PERCENT);
    const Names in_core = examples_of(arena, &core, "AC013A", "Age", UNITS_PERCENT).predictors;
    NameVector unknown = {0};
    for (size_t j = 0; j < in_core.count; j++)
        if (names_find(swap.predictors, in_core.items[j]) == NOT_FOUND)
            PUSH(arena, &unknown, in_core.items[j]);
    assert_true(unknown.count > 0);
    const Queries fossils = {columns_of(arena, &core, swap.predictors),
                             columns_of(arena, &core, NAMES_OF(unknown))};

    const Matrix estimates = estimates_in(arena, &swap, folds_leave_one_out(arena, swap.x.rows));
    for (size_t model = 0; model < MODELS; model++) {
        assert_column(matrix_row(&estimates, model), &left_out, model_name(arena, model));
        assert_column(fit_and_predict(arena, model_settings(arena, model), &swap, &fossils).values.values,
                      &reconstruction, model_name(arena, model));
    }
    const Variant mat = learner_from(arena, "{type: mat}");
    const DistanceMetric metric = analogue_metric(&mat, swap.units);
    assert_analogues(arena, nearest_others(arena, metric, &swap.x, rows_all(arena, swap.x.rows)), &modern,
                     &left_out);
    assert_analogues(arena, nearest_analogues(arena, metric, &swap.x, &fossils), &modern, &reconstruction);
}

/* Sample 2578 repeats an earlier one, and rioja leaves that one out in its place. So does this. */
static Folds folds_as_in_rioja(Arena *arena, const Table *modern, const Examples *smpds)
{
    const size_t samples = smpds->x.rows, later = 2577;
    assert_near(numbers_of(modern, "id")[later], 2578, 0);
    const Queries query = {.x = matrix_slice(&smpds->x, later, 1)};
    const Neighbour *twin =
        nearest_analogues(arena, (DistanceMetric){.distance = DISTANCE_SQ_CHORD}, &smpds->x, &query);
    assert_true(twin->row < later);
    Fold *folds = COPY(arena, Fold, folds_leave_one_out(arena, samples).items, samples);
    folds[later].drawn = fold_training(arena, &folds[twin->row], samples);
    return (Folds){folds, samples};
}

TEST(smpds_matches_rioja)
{
    const Table modern = shared_table(arena, "data/smpds/smpds_195.csv.gz");
    const Table performance = shared_table(arena, "reference/wapls/smpds_mat_performance.csv");
    const Examples smpds = examples_of(arena, &modern, "Abies", "MTCO", UNITS_PROPORTION);
    const Matrix estimates = estimates_in(arena, &smpds, folds_as_in_rioja(arena, &modern, &smpds));
    for (size_t model = 0; model < MODELS; model++) {
        double bias = 0, squares = 0;
        for (size_t i = 0; i < smpds.x.rows; i++) {
            const double residual = smpds.y[i] - matrix_row(&estimates, model)[i];
            bias += residual / (double)smpds.x.rows;
            squares += residual * residual / (double)smpds.x.rows;
        }
        const Table expected = rows_where(arena, &performance, "model", model_name(arena, model));
        assert_column(&bias, &expected, "avg_bias");
        assert_column(&(double){sqrt(squares)}, &expected, "rmse");
    }
}

TEST(a_perfect_analogue_is_finite_and_a_stranger_has_no_estimate)
{
    double x[] = {100, 0, 0, 100, 50, 50}, known[] = {100, 0, 0, 0}, unknown[] = {0, 100};
    const double y[] = {1, 2, 3};
    const Examples examples = {
        {3, 2, x}, names_from(WORDS("a", "b")), UNITS_PERCENT, TARGET_QUANTITY, .y = y};
    const Queries queries = {{2, 2, known}, {2, 1, unknown}};
    const double *estimates =
        fit_and_predict(arena, "{type: mat, k: 2, weighted: true}", &examples, &queries).values.values;
    const double second = 2 - sqrt(2);
    assert_near(estimates[0], (1 / 1e-6 + 3 / second) / (1 / 1e-6 + 1 / second), 1e-14);
    assert_true(isnan(estimates[1]));
}

TEST(other_learners_are_checked_by_the_squared_chord)
{
    const Variant knn = learner_from(arena, "{type: knn, p: 1}"),
                  mat = learner_from(arena, "{type: mat, distance: bray}");
    assert_true(metric_equal(analogue_metric(&knn, UNITS_PERCENT),
                             (DistanceMetric){DISTANCE_SQ_CHORD, .percent = true}));
    assert_true(metric_equal(analogue_metric(&mat, UNITS_PROPORTION),
                             (DistanceMetric){DISTANCE_BRAY, .percent = false}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(swap_matches_rioja),
        CASE(smpds_matches_rioja),
        CASE(a_perfect_analogue_is_finite_and_a_stranger_has_no_estimate),
        CASE(other_learners_are_checked_by_the_squared_chord),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
