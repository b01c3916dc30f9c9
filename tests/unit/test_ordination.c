#include "stages/numerics/cca.h"
#include "stages/numerics/dca.h"
#include "stages/numerics/lanczos.h"
#include "stages/numerics/linalg.h"
#include "tests/support/test.h"

#include <math.h>

static void multiply(void *context, const double *in, double *out)
{
    const Matrix *matrix = context;
    for (size_t row = 0; row < matrix->rows; row++)
        out[row] = vector_dot(matrix_row(matrix, row), in, matrix->columns);
}

static void assert_eigenvalues(Arena *arena, Matrix *matrix, const double *wanted, size_t count)
{
    const SymmetricMap map = {matrix->rows, multiply, matrix, 1e-10};
    Matrix known = matrix_zeroed(arena, count, map.size);
    double *image = NEW(arena, double, map.size);
    for (known.rows = 0; known.rows < count; known.rows++) {
        double *vector = matrix_row(&known, known.rows);
        const double value = lanczos_leading(&map, &known, vector);
        assert_near(value, wanted[known.rows], 1e-9);
        if (value == 0)
            return;
        multiply(matrix, vector, image);
        for (size_t i = 0; i < map.size; i++)
            assert_near(image[i], value * vector[i], 1e-7);
        assert_near(vector_dot(vector, vector, map.size), 1, 1e-12);
    }
}

TEST(lanczos_agrees_with_lapack)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        Rng rng = rng_seeded(seed);
        const Matrix x = matrix_unset(arena, 1 + rng_below(&rng, 40), 1 + rng_below(&rng, 30));
        for (size_t i = 0; i < x.rows * x.columns; i++)
            x.values[i] = rng_normal(&rng);
        Matrix gram = linalg_gram(arena, &x), vectors;
        const double *values;
        Error err;
        assert_ok(linalg_eigen(arena, &gram, &values, &vectors, &err), err);
        assert_eigenvalues(arena, &gram, values, gram.rows);
    }
}

TEST(lanczos_finds_repeated_and_crowded_values)
{
    enum { SIZE = 600 }; /* evenly spaced values need more steps than fit between restarts */
    Matrix diagonal = matrix_zeroed(arena, SIZE, SIZE);
    for (size_t i = 0; i < SIZE; i++)
        matrix_row(&diagonal, i)[i] = i < 2 ? 1 : 1 - (double)(i - 1) / 1000;
    assert_eigenvalues(arena, &diagonal, (double[]){1, 1, 0.999}, 3);
}

/* Taxa along one gradient, in samples whose sums differ a hundredfold. */
static Matrix random_assemblages(Arena *arena, size_t samples, size_t taxa, Rng *rng, double *gradient)
{
    const Matrix values = matrix_unset(arena, samples, taxa);
    for (size_t row = 0; row < samples; row++) {
        const double sum = pow(100, rng_uniform(rng));
        gradient[row] = 5 * rng_uniform(rng);
        for (size_t i = 0; i < taxa; i++)
            matrix_row(&values, row)[i] =
                sum * exp(0.5 * rng_normal(rng) - pow(gradient[row] - 5.0 * (double)i / (double)taxa, 2) / 2);
    }
    return values;
}

TEST(dca_does_not_depend_on_order_or_units)
{
    enum { SAMPLES = 40, TAXA = 12 };
    for (uint64_t seed = 0; seed < 20; seed++) {
        Rng rng = rng_seeded(seed);
        double gradient[SAMPLES];
        const Matrix values = random_assemblages(arena, SAMPLES, TAXA, &rng, gradient),
                     turned = matrix_unset(arena, SAMPLES, TAXA);
        for (size_t i = 0; i < values.rows * values.columns; i++)
            turned.values[i] = 1e-4 * values.values[values.rows * values.columns - 1 - i];
        const Abundances first = abundances_new(arena, &values), second = abundances_new(arena, &turned);
        const Dca a = dca_fit(arena, &first, (DcaSettings){4, 26, 4}),
                  b = dca_fit(arena, &second, (DcaSettings){4, 26, 4});
        assert_int_equal(a.axes.samples.rows, 4);
        for (size_t axis = 0; axis < 4; axis++)
            for (size_t i = 0; i < SAMPLES; i++)
                assert_near(matrix_row(&a.axes.samples, axis)[i],
                            matrix_row(&b.axes.samples, axis)[SAMPLES - 1 - i], 1e-7);
    }
}

TEST(a_round_is_the_same_with_and_without_its_matrix)
{
    enum { SAMPLES = 5000, TAXA = 9 };
    Rng rng = rng_seeded(1);
    const Matrix values = random_assemblages(arena, SAMPLES, TAXA, &rng, NEW(arena, double, SAMPLES));
    Abundances abundances = abundances_new(arena, &values);
    assert_int_equal(abundances.shared.rows, TAXA);
    double scores[TAXA], with[TAXA], without[TAXA];
    for (size_t i = 0; i < TAXA; i++)
        scores[i] = rng_normal(&rng);
    abundances_round(&abundances, scores, with);
    abundances.shared = (Matrix){0};
    abundances_round(&abundances, scores, without);
    for (size_t i = 0; i < TAXA; i++)
        assert_near(without[i], with[i], 1e-11);
}

TEST(the_axes_of_a_partial_cca_add_up_to_the_inertia)
{
    enum { SAMPLES = 15, TAXA = 7 };
    for (uint64_t seed = 0; seed < 20; seed++) {
        Rng rng = rng_seeded(seed);
        const Matrix all = matrix_unset(arena, 5, SAMPLES);
        const Matrix values = random_assemblages(arena, SAMPLES, TAXA, &rng, all.values);
        for (size_t i = SAMPLES; i < all.rows * all.columns; i++)
            all.values[i] = 1000 + rng_normal(&rng);
        const size_t conditions = rng_below(&rng, 3);
        const Abundances abundances = abundances_new(arena, &values);
        const Cca cca =
            cca_fit(arena, &abundances,
                    (CcaVariables){matrix_slice(&all, 0, conditions), matrix_slice(&all, conditions, 3)}, 20);
        assert_int_equal(cca.axes.taxa.rows, 3 + TAXA - 1);
        double sum = 0;
        for (size_t axis = 0; axis < cca.axes.taxa.rows; axis++) {
            sum += cca.axes.eigenvalues[axis];
            if (axis == 2)
                assert_near(sum, cca.constrained_inertia, 1e-10);
        }
        assert_near(sum + cca.conditional_inertia, abundances.inertia, 1e-10);
    }
}

TEST(the_permutation_test_keeps_its_level)
{
    enum { SAMPLES = 30, TRIALS = 600 };
    for (Permuting permuting = PERMUTE_FREELY; permuting <= PERMUTE_BY_SHIFTS; permuting++) {
        double false_alarms = 0, detections = 0;
        for (uint64_t seed = 0; seed < TRIALS; seed++) {
            Rng rng = rng_seeded(seed);
            double gradient[SAMPLES], noise[SAMPLES];
            const Matrix values = random_assemblages(arena, SAMPLES, 8, &rng, gradient);
            for (size_t i = 0; i < SAMPLES; i++)
                noise[i] = rng_normal(&rng);
            const Abundances abundances = abundances_new(arena, &values);
            const Matrix real = {1, SAMPLES, gradient}, idle = {1, SAMPLES, noise};
            false_alarms +=
                cca_test(&abundances, (CcaVariables){real, idle}, 49, permuting, rng).p_value <= 0.1;
            detections +=
                cca_test(&abundances, (CcaVariables){idle, real}, 49, permuting, rng).p_value <= 0.1;
        }
        assert_near(false_alarms / TRIALS, 0.1, 0.04); /* three standard errors */
        assert_true(detections / TRIALS > 0.9);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(lanczos_agrees_with_lapack),
        CASE(lanczos_finds_repeated_and_crowded_values),
        CASE(dca_does_not_depend_on_order_or_units),
        CASE(a_round_is_the_same_with_and_without_its_matrix),
        CASE(the_axes_of_a_partial_cca_add_up_to_the_inertia),
        CASE(the_permutation_test_keeps_its_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
