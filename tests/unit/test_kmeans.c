#include "stages/numerics/centre_watch.h"
#include "stages/numerics/distance.h"
#include "stages/numerics/kmeans.h"
#include "tests/support/test.h"

#include <math.h>

/* With `levels`, the values are few, so that rows repeat and distances tie. */
static Matrix random_rows(Arena *arena, size_t rows, size_t columns, size_t levels, Rng *rng)
{
    const Matrix x = matrix_unset(arena, rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        x.values[i] = levels ? 0.1 * (double)rng_below(rng, levels) : rng_normal(rng);
    return x;
}

static void assert_settled(Arena *arena, const Matrix *x, const Kmeans *fit)
{
    assert_true(fit->converged);
    const Matrix sums = matrix_zeroed(arena, fit->centres.rows, x->columns);
    double inertia = 0;
    for (size_t i = 0; i < x->rows; i++) {
        const double *row = matrix_row(x, i);
        const double own = term_sum(TERM_SQUARE, row, matrix_row(&fit->centres, fit->labels[i]), x->columns);
        for (size_t c = 0; c < fit->centres.rows; c++)
            assert_true(own <= term_sum(TERM_SQUARE, row, matrix_row(&fit->centres, c), x->columns) + 1e-12);
        vector_add(matrix_row(&sums, fit->labels[i]), 1, row, x->columns);
        inertia += own;
    }
    assert_near(fit->inertia, inertia, 1e-12);
    for (size_t c = 0; c < fit->centres.rows; c++) {
        assert_true(fit->sizes[c] > 0);
        assert_near(matrix_row(&fit->centres, c)[0], matrix_row(&sums, c)[0] / (double)fit->sizes[c], 1e-12);
    }
}

TEST(each_row_ends_with_its_nearest_centre)
{
    Rng rng = rng_seeded(1);
    for (size_t trial = 0; trial < 200; trial++) {
        const size_t rows = 1 + rng_below(&rng, 300), k = 1 + rng_below(&rng, 40), levels = trial % 2 * 4;
        const Matrix x = random_rows(arena, rows, 1 + rng_below(&rng, 6), levels, &rng);
        const Kmeans fit = kmeans_fit(arena, &x, (KmeansSettings){.k = k}, rng);
        assert_settled(arena, &x, &fit);
        if (!levels)
            assert_int_equal(fit.centres.rows, k < rows ? k : rows);
    }
}

/* Single precision cannot tell these rows apart. */
TEST(an_outlier_does_not_blur_the_rest)
{
    Rng rng = rng_seeded(4);
    const Matrix x = random_rows(arena, 500, 3, 0, &rng);
    x.values[0] = 1e7;
    const Kmeans fit = kmeans_fit(arena, &x, (KmeansSettings){.k = 9}, rng);
    assert_settled(arena, &x, &fit);
}

TEST(after_polishing_no_single_move_lowers_the_inertia)
{
    Rng rng = rng_seeded(5);
    for (size_t trial = 0; trial < 10; trial++) {
        const Matrix x = random_rows(arena, 70, 4, trial % 2 * 3, &rng);
        const Kmeans fit = kmeans_fit(arena, &x, (KmeansSettings){.k = 6, .polish = true}, rng);
        assert_settled(arena, &x, &fit);
        uint32_t *labels = COPY(arena, uint32_t, fit.labels, x.rows);
        for (size_t row = 0; row < x.rows; row++) {
            for (labels[row] = 0; labels[row] < 6; labels[row]++)
                assert_true(kmeans_of_labels(arena, &x, labels, 6).inertia > fit.inertia - 1e-8);
            labels[row] = fit.labels[row];
        }
    }
}

TEST(there_are_no_more_clusters_than_distinct_rows)
{
    const Matrix x = {6, 1, (double[]){5, 5, 2, 5, 9, 2}};
    const Kmeans fit = kmeans_fit(arena, &x, (KmeansSettings){.k = 5, .starts = 3}, rng_seeded(1));
    const uint32_t labels[] = {0, 0, 1, 0, 2, 1};
    assert_int_equal(fit.centres.rows, 3);
    assert_memory_equal(fit.labels, labels, sizeof labels);
    assert_near(fit.inertia, 0, 0);
}

typedef struct {
    Arena *arena;
    const Matrix *x;
    Kmeans fit;
} Job;

static void fit_job(void *context)
{
    Job *job = context;
    job->fit = kmeans_fit(job->arena, job->x, (KmeansSettings){.k = 7, .starts = 4}, rng_seeded(3));
}

TEST(threads_change_nothing)
{
    Rng rng = rng_seeded(2);
    const Matrix x = random_rows(arena, 9000, 2, 0, &rng);
    Job one = {.arena = arena, .x = &x}, many = one;
    run_in_pool(1, fit_job, &one);
    run_in_pool(4, fit_job, &many);
    assert_settled(arena, &x, &one.fit);
    assert_memory_equal(one.fit.labels, many.fit.labels, x.rows * sizeof *one.fit.labels);
    assert_near(one.fit.inertia, many.fit.inertia, 0);
}

static uint32_t nearest_of(const Matrix *centres, const double *row)
{
    uint32_t nearest = 0;
    for (uint32_t c = 1; c < centres->rows; c++)
        if (term_sum(TERM_SQUARE, row, matrix_row(centres, c), centres->columns) <
            term_sum(TERM_SQUARE, row, matrix_row(centres, nearest), centres->columns))
            nearest = c;
    return nearest;
}

TEST(only_watched_rows_change_centre_while_a_watch_holds)
{
    Rng rng = rng_seeded(6);
    size_t changes = 0;
    for (size_t trial = 0; trial < 20; trial++) {
        const size_t k = 2 + trial % 3, columns = 1 + trial % 2;
        const Matrix x = random_rows(arena, 2000, columns, 0, &rng),
                     centres = random_rows(arena, k, columns, 0, &rng),
                     steps = random_rows(arena, k, columns, 0, &rng);
        const Screen screen = screen_new(arena, &x);
        Sighting sighting = sighting_new(arena, &screen, k);
        uint32_t *labels = NEW(arena, uint32_t, x.rows + SCREEN_ROWS);
        for (size_t i = 0; i < x.rows; i++)
            labels[i] = nearest_of(&centres, matrix_row(&x, i));
        sighting_aim(&sighting, &screen, &centres);
        for (size_t b = 0; b < screen.blocks; b++)
            screen_block(&screen, &sighting, b, labels);
        Watch watch = watch_new(arena, &screen, k);
        watch.anchors = matrix_copy(arena, &centres);
        vector_add(centres.values, 0.004, steps.values, k * columns);
        watch_start(&watch, &screen, &sighting, labels, &centres);
        for (size_t i = 0; watch.on && i < watch.screen.rows; i++)
            labels[watch.rows[i]] |= 1U << 31;
        for (; watch_holds(&watch, &centres); vector_add(centres.values, 0.003, steps.values, k * columns))
            for (size_t i = 0; i < x.rows; i++) {
                const uint32_t nearest = nearest_of(&centres, matrix_row(&x, i));
                assert_true(labels[i] >> 31 || nearest == labels[i]);
                changes += nearest != labels[i] % (1U << 31);
            }
    }
    assert_true(changes > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_row_ends_with_its_nearest_centre),
        CASE(an_outlier_does_not_blur_the_rest),
        CASE(after_polishing_no_single_move_lowers_the_inertia),
        CASE(there_are_no_more_clusters_than_distinct_rows),
        CASE(threads_change_nothing),
        CASE(only_watched_rows_change_centre_while_a_watch_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
