#include "stages/learners/svm/svm.h"
#include "tests/support/africa.h"
#include "tests/support/learning.h"
#include "tests/support/oak.h"
#include "tests/support/test.h"

static const char *const two_classes[] = {"0", "1"};

TEST(gives_the_classes_of_scikit_learn_with_useful_probabilities)
{
    const Africa africa = africa_load(arena);
    const char *settings =
        "{type: svm, kernel: poly, degree: 1, C: 21.234911067828, gamma: 617.482509627716}";
    const Predictions ours = fit_and_predict(arena, settings, &africa.training, &africa.test);
    const Predictions theirs = africa_reference(arena, "svm");
    size_t differences = 0;
    double log_loss = 0;
    for (size_t i = 0; i < africa.test.x.rows; i++) {
        differences += predictions_class(&ours, i) != predictions_class(&theirs, i);
        log_loss -= log(matrix_row(&ours.values, i)[(size_t)africa.test_y[i]]) / (double)africa.test.x.rows;
    }
    assert_in_range(differences, 0, 2);
    assert_true(log_loss < 1); /* the shares of the classes alone score 1.37 */
}

TEST(scores_the_candidates_of_the_search_as_scikit_learn_does)
{
    const Africa africa = africa_load(arena);
    const AfricaSearch search = africa_search(arena, "svm");
    /* Radial; the best of all; and the worst conditioned polynomials of each degree. */
    const size_t chosen[] = {25, 27, 24, 46, 36};
    for (size_t k = 0; k < COUNT_OF(chosen); k++) {
        const AfricaSearch one = {search.learner, &search.options[chosen[k]], NULL, 1};
        assert_near(*africa_search_scores(arena, &africa, &one), search.scores[chosen[k]], 0.0025);
    }
}

static void standardise(const Matrix *x, Rows by)
{
    for (size_t j = 0; j < x->columns; j++) {
        double mean = 0, squares = 0;
        for (size_t i = 0; i < by.count; i++)
            mean += matrix_row(x, by.items[i])[j] / (double)by.count;
        for (size_t i = 0; i < by.count; i++)
            squares += pow(matrix_row(x, by.items[i])[j] - mean, 2);
        for (size_t i = 0; i < x->rows; i++)
            matrix_row(x, i)[j] = (matrix_row(x, i)[j] - mean) / sqrt(squares / (double)(by.count - 1));
    }
}

static Rows rows_unlike(Arena *arena, const double *values, size_t count, double value)
{
    bool *flags = NEW(arena, bool, count);
    for (size_t i = 0; i < count; i++)
        flags[i] = values[i] != value;
    return rows_flagged(arena, flags, count);
}

TEST(regression_gives_the_predictions_of_e1071)
{
    const Table table = read_csv(arena, shared_path(arena, "reference/sdm/oak_h11_table.csv"));
    const Table reference = read_csv(arena, shared_path(arena, "reference/sdm/oak_h11_heldout.csv"));
    const double *folds = numbers_of(&table, "fold"), *expected = numbers_of(&reference, "svm");
    double worst = 0;
    for (int fold = 1; fold <= 10; fold++) {
        const Examples all = oak_load(arena).examples;
        const Rows rows = rows_unlike(arena, folds, table.rows, fold);
        standardise(&all.x, rows);
        Examples training = examples_take(arena, &all, rows);
        const Queries queries = {.x = all.x};
        const Predictions clipped =
            fit_and_predict(arena, "{type: svm, gamma: auto, presence: regress}", &training, &queries);
        training.type = TARGET_QUANTITY;
        const Predictions raw = fit_and_predict(arena, "{type: svm, gamma: auto}", &training, &queries);
        for (size_t i = 0; i < table.rows; i++)
            if (folds[i] == fold) {
                worst = fmax(worst, fabs(raw.values.values[i] - expected[i]));
                assert_true(matrix_row(&clipped.values, i)[1] == fmin(fmax(raw.values.values[i], 0), 1));
            }
    }
    assert_near(worst, 0, 1e-3);
}

/* The row of the cell that holds a sample well within it, or NOT_FOUND. Cells are a quarter of a degree wide.
 */
static size_t cell_of(const Table *cells, const Table *samples, size_t sample)
{
    const double *lon = numbers_of(cells, "lon"), *lat = numbers_of(cells, "lat");
    const double x = numbers_of(samples, "lon")[sample], y = numbers_of(samples, "lat")[sample];
    for (size_t cell = 0; cell < cells->rows; cell++)
        if (fabs(lon[cell] - x) < 0.12 && fabs(lat[cell] - y) < 0.12)
            return cell;
    return NOT_FOUND;
}

TEST(one_class_gives_the_machine_of_e1071)
{
    const Table table = read_csv(arena, shared_path(arena, "reference/sdm/oak_h11_table.csv"));
    const Examples all = oak_load(arena).examples;
    const Rows presences = rows_unlike(arena, all.y, table.rows, 0);
    standardise(&all.x, presences);
    const Variant learner = learner_from(arena, "{type: svm, gamma: auto, presence: one_class}");
    const Svm *svm = fit_learner(arena, &learner, &all, NULL);
    assert_near(svm->machines->bias + 35.59245, 0, 1e-3);

    const Predictions predictions =
        learner_predict(arena, learner_of(&learner), svm, &(Queries){.x = all.x}, 2);
    const Matrix outputs = svm_outputs(arena, svm, &all.x);
    const Table cells = read_csv(arena, shared_path(arena, "reference/sdm/ocsvm_profile.csv"));
    size_t compared = 0;
    for (size_t i = 0; i < table.rows; i++) {
        const size_t cell = cell_of(&cells, &table, i);
        if (cell == NOT_FOUND)
            continue;
        const double expected = numbers_of(&cells, "decision")[cell];
        assert_near(outputs.values[i], expected, 1e-3);
        if (fabs(expected) > 0.01)
            assert_int_equal(predictions_class(&predictions, i), expected > 0);
        assert_true(matrix_row(&predictions.values, i)[1] >
                    0.01); /* even far outside, places are told apart */
        compared++;
    }
    assert_true(compared > 150);
}

static Examples four_samples(Arena *arena, double scale, const double y[4])
{
    const double x[] = {scale, 2 * scale, 2 * scale, 3 * scale};
    return (Examples){.x = {4, 1, COPY(arena, double, x, 4)},
                      .type = TARGET_PRESENCE,
                      .y = COPY(arena, double, y, 4),
                      .classes = {two_classes, 2}};
}

TEST(says_when_a_fit_is_lost_in_rounding)
{
    const Variant learner = learner_from(arena, "{type: svm, kernel: poly, gamma: 1000, C: 100}");
    const double y[] = {0, 0, 1, 1};
    const Examples modest = four_samples(arena, 0.1, y), huge = four_samples(arena, 1000, y);
    Notes notes = {.arena = arena};
    fit_learner(arena, &learner, &modest, &notes);
    assert_int_equal(notes.list.count, 0);
    fit_learner(arena, &learner, &huge, &notes);
    assert_int_equal(notes.list.count, 1);
    assert_int_equal(notes.list.items[0].level, NOTE_WARNING);
    assert_contains(notes.list.items[0].text, "did not converge");
}

TEST(a_radial_machine_is_the_same_far_from_zero)
{
    enum { SAMPLES = 60, COLUMNS = 3 };
    const double offsets[COLUMNS] = {1e9, -1e9, 0};
    const Matrix near = matrix_unset(arena, SAMPLES, COLUMNS), far = matrix_unset(arena, SAMPLES, COLUMNS);
    double *y = NEW(arena, double, SAMPLES);
    Rng rng = rng_seeded(1);
    for (size_t i = 0; i < near.rows * COLUMNS; i++) {
        near.values[i] = (double)rng_below(&rng, 256) / 64 - 2;
        far.values[i] = near.values[i] + offsets[i % COLUMNS];
        y[i / COLUMNS] += sin(near.values[i]);
    }
    const char *settings = "{type: svm, gamma: auto, tolerance: 1e-10}";
    const Predictions expected = fit_and_predict(
        arena, settings, &(Examples){.x = near, .type = TARGET_QUANTITY, .y = y}, &(Queries){.x = near});

    const Variant learner = learner_from(arena, settings);
    Writer to = {0};
    svm_save(fit_learner(arena, &learner, &(Examples){.x = far, .type = TARGET_QUANTITY, .y = y}, NULL), &to);
    Reader from = reader_open(arena, buffer_bytes(&to.bytes));
    const Matrix outputs = svm_outputs(arena, svm_load(&from), &far);
    writer_free(&to);
    for (size_t i = 0; i < SAMPLES; i++)
        assert_near(outputs.values[i], expected.values.values[i], 1e-7);
}

TEST(refuses_what_it_cannot_fit)
{
    const Examples huge = four_samples(arena, 1e40, (const double[]){0, 0, 1, 1});
    const Variant cubic = learner_from(arena, "{type: svm, kernel: poly, gamma: 1}");
    assert_contains(fit_failure(arena, &cubic, &huge), "too large");
    const Examples absences = four_samples(arena, 1, (const double[]){0, 0, 0, 0});
    const Variant one_class = learner_from(arena, "{type: svm, presence: one_class}");
    assert_contains(fit_failure(arena, &one_class, &absences), "no presences");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(gives_the_classes_of_scikit_learn_with_useful_probabilities),
        CASE(scores_the_candidates_of_the_search_as_scikit_learn_does),
        CASE(regression_gives_the_predictions_of_e1071),
        CASE(one_class_gives_the_machine_of_e1071),
        CASE(says_when_a_fit_is_lost_in_rounding),
        CASE(a_radial_machine_is_the_same_far_from_zero),
        CASE(refuses_what_it_cannot_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
