/* Sparse products, and the small numerical routines of the transfer functions. */
#include "engine/base/rng.h"
#include "stages/numerics/cholesky.h"
#include "stages/numerics/linalg.h"
#include "stages/numerics/median.h"
#include "stages/numerics/robust_regression.h"
#include "stages/numerics/sparse.h"
#include "tests/support/test.h"

#include <math.h>

static Matrix random_matrix(Arena *arena, size_t rows, size_t columns, size_t one_in, Rng *rng)
{
    const Matrix matrix = matrix_zeroed(arena, rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        matrix.values[i] = rng_below(rng, one_in) ? 0 : rng_normal(rng);
    return matrix;
}

static void assert_same(const Matrix *actual, const Matrix *expected)
{
    for (size_t i = 0; i < expected->rows * expected->columns; i++)
        assert_near(actual->values[i], expected->values[i], 1e-12);
}

TEST(sparse_products_equal_dense_ones)
{
    const size_t widths[] = {1, 3, SPARSE_FEW_LANES, SPARSE_LANES};
    Rng rng = rng_seeded(1);
    for (size_t turn = 0; turn < 30; turn++) {
        const size_t rows = 1 + rng_below(&rng, 20), columns = 1 + rng_below(&rng, 150),
                     width = widths[turn % COUNT_OF(widths)];
        const Matrix whole = random_matrix(arena, rows + 2, columns, 8, &rng),
                     a = matrix_slice(&whole, 1, rows);
        const Sparse all = sparse_from_matrix(arena, &whole), sparse = sparse_slice(&all, 1, rows);
        const Matrix b = random_matrix(arena, columns, width, 1, &rng), ab = matrix_unset(arena, rows, width);
        sparse_multiply(&sparse, &b, &ab);
        const Matrix expected = linalg_product(arena, &a, AS_IS, &b, AS_IS), sum = matrix_copy(arena, &b);
        assert_same(&ab, &expected);
        sparse_add_transposed(&sparse, &ab, &sum);
        linalg_multiply(1, &a, TRANSPOSED, &ab, AS_IS, 1, &b);
        assert_same(&sum, &b);
    }
}

TEST(the_median_has_half_on_each_side)
{
    assert_near(median_in_place((double[]){4, 1, 9, 2}, 4), 3, 0);
    Rng rng = rng_seeded(2);
    for (size_t count = 1; count < 200; count++) {
        double values[200];
        for (size_t i = 0; i < count; i++)
            values[i] = (double)rng_below(&rng, count % 3 ? 1000 : 3);
        const double median = median_in_place(COPY(arena, double, values, count), count);
        size_t below = 0, above = 0;
        for (size_t i = 0; i < count; i++) {
            below += values[i] < median;
            above += values[i] > median;
        }
        assert_true(below <= count / 2 && above <= count / 2);
        for (size_t guess = 0; guess < 20; guess++) {
            const double low = median - 20 + (double)rng_below(&rng, 25),
                         high = low + (double)rng_below(&rng, 30);
            assert_near(median_near(values, count, low, high, NEW(arena, double, count)), median, 0);
        }
    }
}

TEST(cholesky_solves_and_sees_collinearity)
{
    const Matrix good = {2, 2, (double[]){4, NAN, 2, 3}};
    double b[] = {8, 8};
    assert_true(cholesky_factor(&good));
    cholesky_solve(&good, b);
    assert_near(b[0], 1, 1e-15);
    assert_near(b[1], 2, 1e-15);
    assert_false(cholesky_factor(&(Matrix){2, 2, (double[]){0.1, 0.3, 0.3, 0.9}}));
}

TEST(robust_regression_shrugs_off_an_outlier)
{
    enum { SAMPLES = 50 };
    const Matrix terms = matrix_unset(arena, 2, SAMPLES);
    Rng rng = rng_seeded(3);
    double y[SAMPLES], coefficients[2];
    for (size_t i = 0; i < SAMPLES; i++) {
        matrix_row(&terms, 0)[i] = 1;
        matrix_row(&terms, 1)[i] = (double)i;
        y[i] = 3 + 2 * (double)i + 0.1 * rng_normal(&rng);
    }
    y[40] += 100;
    assert_int_equal(robust_regression(&terms, y, coefficients), ROBUST_CONVERGED);
    assert_near(coefficients[0], 3, 0.03);
    assert_near(coefficients[1], 2, 0.002);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(sparse_products_equal_dense_ones),
        CASE(the_median_has_half_on_each_side),
        CASE(cholesky_solves_and_sees_collinearity),
        CASE(robust_regression_shrugs_off_an_outlier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
