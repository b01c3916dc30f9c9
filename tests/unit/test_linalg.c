#include "engine/base/rng.h"
#include "stages/numerics/linalg.h"
#include "tests/support/test.h"

#include <math.h>

/* Of small whole numbers, so that every sum is exact. */
static Matrix random_matrix(Arena *arena, size_t rows, size_t columns, Rng *rng)
{
    const Matrix matrix = matrix_unset(arena, rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        matrix.values[i] = (double)rng_below(rng, 19) - 9;
    return matrix;
}

/* Mostly small, and perhaps 0; one in ten spans several bands. */
static size_t random_length(Rng *rng)
{
    return rng_below(rng, rng_below(rng, 10) ? 30 : 500);
}

TEST(a_product_of_any_shape_is_that_of_rows_and_columns)
{
    Rng rng = rng_seeded(1);
    for (size_t trial = 0; trial < 200; trial++) {
        const size_t rows = random_length(&rng), columns = trial % 5 ? random_length(&rng) : 1,
                     depth = random_length(&rng);
        const Matrix a = random_matrix(arena, rows, depth, &rng),
                     b = random_matrix(arena, columns, depth, &rng);
        const Matrix a_turned = matrix_transposed(arena, &a), b_turned = matrix_transposed(arena, &b);
        const Matrix before = random_matrix(arena, rows, columns, &rng), out = matrix_copy(arena, &before);
        const double keep = (double)(trial % 3);
        for (size_t i = 0; keep == 0 && i < rows * columns; i++)
            out.values[i] = NAN;
        linalg_multiply(-2, trial & 1 ? &a : &a_turned, trial & 1 ? AS_IS : TRANSPOSED,
                        trial & 2 ? &b_turned : &b, trial & 2 ? AS_IS : TRANSPOSED, keep, &out);
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++)
                assert_true(matrix_row(&out, i)[j] ==
                            keep * matrix_row(&before, i)[j] -
                                2 * vector_dot(matrix_row(&a, i), matrix_row(&b, j), depth));
    }
}

TEST(products_with_itself_are_added_to_the_lower_triangle_only)
{
    Rng rng = rng_seeded(2);
    for (size_t trial = 0; trial < 40; trial++) {
        const size_t size = trial < 2 ? 411 : random_length(&rng), depth = random_length(&rng);
        const Matrix a = random_matrix(arena, size, depth, &rng), turned = matrix_transposed(arena, &a);
        const Matrix before = random_matrix(arena, size, size, &rng), sums = matrix_copy(arena, &before);
        const Matrix gram = linalg_gram(arena, &turned);
        if (trial % 2)
            linalg_add_row_products(&a, &sums);
        else
            linalg_add_column_products(&turned, &sums);
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; j < size; j++) {
                const double product = vector_dot(matrix_row(&a, i), matrix_row(&a, j), depth);
                assert_true(matrix_row(&gram, i)[j] == product);
                assert_true(matrix_row(&sums, i)[j] == matrix_row(&before, i)[j] + (j <= i ? product : 0));
            }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_product_of_any_shape_is_that_of_rows_and_columns),
        CASE(products_with_itself_are_added_to_the_lower_triangle_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
