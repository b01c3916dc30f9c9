#include "engine/base/rng.h"
#include "stages/numerics/pca.h"
#include "tests/support/test.h"

#include <math.h>

static Matrix random_matrix(Arena *arena, size_t rows, size_t columns, Rng *rng)
{
    const Matrix x = matrix_unset(arena, rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        x.values[i] = 10 + rng_normal(rng) * (double)(1 + i % columns);
    return x;
}

TEST(points_on_a_line_have_one_component)
{
    const Matrix x = {3, 2, (double[]){1, 1, 4, -3, 7, -7}};
    Pca pca;
    Error err;
    assert_ok(pca_fit(arena, &x, 2, &pca, &err), err);
    assert_int_equal(pca.axes.rows, 1);
    assert_near(pca.axes.values[0], -0.6, 1e-12);
    assert_near(pca.axes.values[1], 0.8, 1e-12);
    assert_near(pca.variances[0], 25, 1e-12);
    assert_near(pca_project(arena, &pca, &x).values[0], 5, 1e-12);
}

TEST(equal_rows_have_none)
{
    for (size_t rows = 0; rows <= 3; rows++) {
        const Matrix x = {rows, 1, (double[]){0.1, 0.1, 0.1}};
        Pca pca;
        Error err;
        assert_ok(pca_fit(arena, &x, 2, &pca, &err), err);
        assert_int_equal(pca_project(arena, &pca, &x).columns, 0);
    }
}

TEST(scores_are_uncorrelated_and_hold_all_the_variance)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        Rng rng = rng_seeded(seed);
        const size_t rows = 2 + rng_below(&rng, 20), columns = 1 + rng_below(&rng, 20);
        const Matrix x = random_matrix(arena, rows, columns, &rng);
        Pca pca;
        Error err;
        assert_ok(pca_fit(arena, &x, 100, &pca, &err), err);
        assert_int_equal(pca.axes.rows, rows - 1 < columns ? rows - 1 : columns);
        const Matrix scores = pca_project(arena, &pca, &x);
        double total = 0;
        for (size_t a = 0; a < scores.columns; total += pca.variances[a++])
            for (size_t b = 0; b <= a; b++) {
                double sum = 0;
                for (size_t row = 0; row < rows; row++)
                    sum += matrix_row(&scores, row)[a] * matrix_row(&scores, row)[b];
                assert_near(sum / (double)(rows - 1), a == b ? pca.variances[a] : 0, 1e-8);
            }
        assert_near(total, pca.total_variance, 1e-10);
    }
}

TEST(a_few_components_of_sparse_data_are_the_first_of_all)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        Rng rng = rng_seeded(seed);
        const Matrix x = seed % 2 ? random_matrix(arena, 60, 20, &rng) : random_matrix(arena, 25, 70, &rng);
        const size_t occurring = 1 + rng_below(&rng, x.columns);
        for (size_t i = 0; i < x.rows * x.columns; i++)
            x.values[i] *= i % x.columns < occurring && rng_uniform(&rng) < 0.2;
        Pca few, all;
        Error err;
        assert_ok(pca_fit(arena, &x, 4, &few, &err), err);
        assert_ok(pca_fit(arena, &x, 20, &all, &err), err);
        assert_int_equal(few.axes.rows, occurring < 4 ? occurring : 4);
        assert_near(few.total_variance, all.total_variance, 1e-12);
        for (size_t i = 0; i < few.axes.rows; i++)
            assert_near(few.variances[i], all.variances[i], 1e-12);
        for (size_t i = 0; i < few.axes.rows * x.columns; i++)
            assert_near(few.axes.values[i], all.axes.values[i], 1e-8);
    }
}

TEST(a_few_components_of_dense_data_are_the_first_of_all_on_any_scales)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        Rng rng = rng_seeded(seed);
        const Matrix x = random_matrix(arena, 2 + rng_below(&rng, 60), 1 + rng_below(&rng, 30), &rng);
        for (size_t i = 0; i < x.rows * x.columns; i++)
            x.values[i] *= pow(1 + (double)(seed % 6), -(double)(i % x.columns));
        Pca few, all;
        Error err;
        assert_ok(pca_fit(arena, &x, 8, &few, &err), err);
        assert_ok(pca_fit(arena, &x, 30, &all, &err), err);
        assert_int_equal(few.axes.rows, all.axes.rows < 8 ? all.axes.rows : 8);
        for (size_t i = 0; i < few.axes.rows; i++)
            assert_near(few.variances[i] / all.variances[0], all.variances[i] / all.variances[0], 1e-14);
        for (size_t i = 0; i < few.axes.rows * x.columns; i++) /* rounding weighs more on a small component */
            assert_near(few.axes.values[i], all.axes.values[i],
                        1e-8 + 1e-14 * all.variances[0] / all.variances[i / x.columns]);
    }
}

TEST(equal_variances_give_a_component_each)
{
    const Matrix identity = {3, 3, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1}};
    Pca pca;
    Error err;
    assert_ok(pca_of_covariance(arena, &identity, (double[3]){0}, 4, &pca, &err), err);
    assert_int_equal(pca.axes.rows, 3);
    for (size_t i = 0; i < 9; i++)
        assert_near(vector_dot(matrix_row(&pca.axes, i / 3), matrix_row(&pca.axes, i % 3), 3),
                    identity.values[i], 1e-14);
}

TEST(a_saved_fit_projects_alike)
{
    Rng rng = rng_seeded(1);
    const Matrix x = random_matrix(arena, 30, 8, &rng);
    Pca pca;
    Error err;
    assert_ok(pca_fit(arena, &x, 3, &pca, &err), err);
    Writer to = {0};
    pca_save(&pca, &to);
    Reader from = reader_open(arena, buffer_bytes(&to.bytes));
    const Pca loaded = pca_load(&from);
    assert_true(!from.broken && from.at == from.end);
    writer_free(&to);
    const Matrix last = matrix_slice(&x, 29, 1), all = pca_project(arena, &pca, &x);
    assert_memory_equal(pca_project(arena, &loaded, &last).values, matrix_row(&all, 29), 3 * sizeof(double));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(points_on_a_line_have_one_component),
        CASE(equal_rows_have_none),
        CASE(scores_are_uncorrelated_and_hold_all_the_variance),
        CASE(a_few_components_of_sparse_data_are_the_first_of_all),
        CASE(a_few_components_of_dense_data_are_the_first_of_all_on_any_scales),
        CASE(equal_variances_give_a_component_each),
        CASE(a_saved_fit_projects_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
