#include "stages/numerics/fold_sums.h"
#include "stages/numerics/resample.h"
#include "tests/support/learning.h"
#include "tests/support/test.h"

enum { SAMPLES = 300 };

/* The sums are how often each sample has been added. */
typedef struct {
    Folds folds;
    size_t *added, *finished;
} Counting;

static void *extend(const void *context, Arena *arena, const void *sums, Rows rows)
{
    double *times = sums ? COPY(arena, double, sums, SAMPLES) : NEW(arena, double, SAMPLES);
    for (size_t i = 0; i < rows.count; i++)
        times[rows.items[i]]++;
    *((const Counting *)context)->added += rows.count;
    return times;
}

static void merge(void *sums, const void *other)
{
    vector_add(sums, 1, other, SAMPLES);
}

static void finish(const void *context, Arena *scratch, const void *sums, size_t fold)
{
    const Counting *job = context;
    const uint32_t *expected = fold_multiplicities(scratch, &job->folds.items[fold], SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++)
        assert_near(((const double *)sums)[i], expected[i], 0);
    job->finished[fold]++;
}

static size_t rows_added(Arena *arena, Folds folds)
{
    size_t added = 0;
    const Counting job = {folds, &added, NEW(arena, size_t, folds.count)};
    folds_sum(folds, SAMPLES, (FoldSums){extend, merge, finish, &job});
    for (size_t i = 0; i < folds.count; i++)
        assert_int_equal(job.finished[i], 1);
    return added;
}

TEST(each_fold_gets_its_own_samples_and_few_are_added_twice)
{
    const Rng rng = rng_seeded(1);
    const Folds five = folds_kfold(arena, SAMPLES, 5, NO_STRATA, rng);
    assert_int_equal(rows_added(arena, five), SAMPLES);
    assert_int_equal(rows_added(arena, (Folds){five.items, 3}), SAMPLES);
    assert_true(rows_added(arena, folds_leave_one_out(arena, SAMPLES)) <= (size_t)9 * SAMPLES);
    assert_int_equal(rows_added(arena, folds_bootstrap(arena, SAMPLES, 3, NO_STRATA, rng)), 3 * SAMPLES);
    const uint32_t *all = rows_all(arena, SAMPLES).items;
    const Fold mixed[] = {five.items[0],
                          five.items[0],
                          five.items[1],
                          {.test = {all, SAMPLES}},
                          {.test = {all, 0}},
                          {{all + 5, 1}, .omitted = {all + 6, 40}},
                          {{all, 1}, .drawn = {all + 7, 9}}};
    for (size_t first = 0; first < COUNT_OF(mixed); first++)
        for (size_t count = 0; first + count <= COUNT_OF(mixed); count++)
            rows_added(arena, (Folds){mixed + first, count});
}

/* Far from 0, with a predictor that only one sample has, and uneven weights. */
static Examples awkward_examples(Arena *arena, TargetType type)
{
    static const char *const names[] = {"0", "1", "2", "3", "4", "5"};
    double *y = NEW(arena, double, SAMPLES), *weights = NEW(arena, double, SAMPLES);
    const size_t classes = type == TARGET_CLASSES ? 4 : 2;
    const Matrix x = matrix_zeroed(arena, SAMPLES, COUNT_OF(names));
    Rng rng = rng_seeded(2);
    for (size_t i = 0; i < SAMPLES; i++) {
        y[i] = i == 0 ? (double)classes - 1 : (double)rng_below(&rng, classes < 3 ? classes : 3);
        weights[i] = 0.1 + rng_uniform(&rng);
        for (size_t j = 1; j < x.columns; j++)
            matrix_row(&x, i)[j] = j < 3 ? 100 + y[i] + rng_normal(&rng) : fmax(0, rng_normal(&rng));
    }
    matrix_row(&x, 1)[0] = 1;
    return (Examples){x,
                      {names, x.columns},
                      UNITS_OTHER,
                      type,
                      y,
                      {names, type == TARGET_QUANTITY ? 0 : classes},
                      .weights = weights};
}

/* The table of the test that all learners share is too small for parts to be merged. */
TEST(merged_sums_give_the_fits_of_plain_refitting)
{
    const struct {
        const char *settings;
        TargetType type;
    } cases[] = {{"{type: bayes}", TARGET_CLASSES},
                 {"{type: bayes, distribution: multinomial}", TARGET_CLASSES},
                 {"{type: bayes, distribution: bernoulli}", TARGET_CLASSES},
                 {"{type: lda}", TARGET_CLASSES},
                 {"{type: glm}", TARGET_QUANTITY}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Examples examples = awkward_examples(arena, cases[i].type);
        const Variant learner = learner_from(arena, cases[i].settings);
        Batch batch = {&examples, &learner.options, 1,
                       .folds = folds_kfold(arena, SAMPLES, 5, NO_STRATA, rng_seeded(3))};
        const Deliveries *fast = keep_deliveries(arena, learner_of(&learner), &batch);
        assert_true(learner_of(&learner)->fit_batch(&batch));
        const Deliveries *plain = keep_deliveries(arena, learner_of(&learner), &batch);
        learner_refit_plainly(learner_of(&learner), &batch);
        for (size_t fold = 0; fold < batch.folds.count; fold++) {
            const Matrix *expected = &plain->items[fold].test.values;
            assert_null(fast->items[fold].failure);
            for (size_t cell = 0; cell < expected->rows * expected->columns; cell++)
                assert_near(fast->items[fold].test.values.values[cell], expected->values[cell], 1e-9);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_fold_gets_its_own_samples_and_few_are_added_twice),
        CASE(merged_sums_give_the_fits_of_plain_refitting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
