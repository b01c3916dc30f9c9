/* The additive model against mgcv, and the convex hull that trims its slices. */
#include "engine/base/rng.h"
#include "stages/numerics/additive_model.h"
#include "stages/numerics/hull.h"
#include "tests/support/test.h"

#include <math.h>

enum { SAMPLES = 500 };

/* In R, with mgcv 1.9-4:
 *   i <- 1:500; a <- (i * 0.618) %% 1; b <- (i * 0.414) %% 1; c <- (i * 0.732) %% 1
 *   y <- plogis(-1 - 20 * (a - 0.4)^2 + sin(5 * b) + c^2 + sin(i^2))
 *   gam(y ~ s(a, bs = "ps") + s(b, bs = "ps") + s(c, bs = "ps"), family = quasibinomial,
 *       control = list(epsilon = 1e-12, newton = list(conv.tol = 1e-11)))
 * and the same with the first term, and the first two. */
static const struct {
    double score, deviance, freedom, fitted[3];
} mgcv[] = {
    {0.1187871116, 58.05735301, 5.656353618, {0.2255616676, 0.2897944449, 0.0172387065}},
    {0.06708720128, 31.88100108, 12.54880445, {0.3451816938, 0.1325106352, 0.0215015929}},
    {0.05948553772, 28.0255721, 14.64830605, {0.3715380417, 0.118359992, 0.01834506538}},
};

static Matrix simulate(Arena *arena, double y[SAMPLES])
{
    const Matrix x = matrix_unset(arena, SAMPLES, 3);
    for (size_t row = 0; row < SAMPLES; row++) {
        const double i = (double)row + 1;
        double *place = matrix_row(&x, row);
        const double a = place[0] = fmod(i * 0.618, 1), b = place[1] = fmod(i * 0.414, 1),
                     c = place[2] = fmod(i * 0.732, 1);
        y[row] = 1 / (1 + exp(1 + 20 * (a - 0.4) * (a - 0.4) - sin(5 * b) - c * c - sin(i * i)));
    }
    return x;
}

TEST(it_matches_mgcv)
{
    double y[SAMPLES];
    const Matrix all = simulate(arena, y);
    for (size_t i = 0; i < COUNT_OF(mgcv); i++) {
        const Matrix x = matrix_take_columns(arena, &all, (const size_t[]){0, 1, 2}, i + 1);
        AdditiveModel model;
        Error err;
        assert_ok(additive_model_fit(arena, &x, y, 10, &model, &err), err);
        assert_true(model.converged);
        assert_near(model.null_deviance, 130.6180057, 1e-9);
        assert_near(model.score, mgcv[i].score, 1e-8);
        /* The score is flat at its minimum, so what follows from the smoothness is less sharply fixed. */
        assert_near(model.deviance, mgcv[i].deviance, 1e-5);
        assert_near(model.freedom, mgcv[i].freedom, 1e-4);
        for (size_t k = 0; k < 3; k++)
            assert_near(additive_model_predict(&model, matrix_row(&x, k)), mgcv[i].fitted[k], 1e-5);
    }
}

TEST(an_exact_logistic_curve_is_recovered)
{
    double y[SAMPLES];
    const Matrix x = simulate(arena, y);
    for (size_t i = 0; i < SAMPLES; i++)
        y[i] = 1 / (1 + exp(2 - 3 * matrix_row(&x, i)[1]));
    AdditiveModel model;
    Error err;
    assert_ok(additive_model_fit(arena, &x, y, 10, &model, &err), err);
    for (size_t i = 0; i < SAMPLES; i++)
        assert_near(additive_model_predict(&model, matrix_row(&x, i)), y[i], 1e-7);
}

TEST(collinear_variables_are_refused)
{
    double y[SAMPLES];
    const Matrix all = simulate(arena, y), x = matrix_take_columns(arena, &all, (const size_t[]){0, 0}, 2);
    AdditiveModel model;
    Error err;
    assert_false(additive_model_fit(arena, &x, y, 10, &model, &err));
    assert_contains(err.message, "collinear");
}

/* The points fill a solid |x| + |y| + |z| <= 1, stretched and moved, and include its corners. */
TEST(the_hull_of_an_octahedron_is_known)
{
    enum { POINTS = 300, PLACES = 3000 };
    Rng rng = rng_seeded(1);
    for (size_t dimensions = 1; dimensions <= HULL_MOST_DIMENSIONS; dimensions++) {
        const Matrix points = matrix_zeroed(arena, POINTS, dimensions),
                     places = matrix_unset(arena, PLACES, dimensions);
        for (size_t i = 0; i < POINTS * dimensions; i++)
            points.values[i] = (2 * rng_uniform(&rng) - 1) / (double)dimensions;
        for (size_t corner = 0; corner < 4 * dimensions; corner++) /* each twice */
            for (size_t axis = 0; axis < dimensions; axis++)
                matrix_row(&points, 7 * corner)[axis] = axis != corner / 4 ? 0 : corner % 2 ? 1 : -1;
        double sizes[PLACES] = {0};
        for (size_t i = 0; i < PLACES * dimensions; i++) { /* on a lattice, so that many lie on faces */
            places.values[i] = ((double)rng_below(&rng, 21) - 10) / 8;
            sizes[i / dimensions] += fabs(places.values[i]);
            places.values[i] = 5 + places.values[i] * pow(1000, (double)(i % dimensions));
        }
        for (size_t i = 0; i < POINTS * dimensions; i++)
            points.values[i] = 5 + points.values[i] * pow(1000, (double)(i % dimensions));
        const bool *inside = hull_contains(arena, &points, &places);
        for (size_t i = 0; i < PLACES; i++)
            assert_int_equal(inside[i], sizes[i] <= 1);
    }
}

TEST(a_hull_holds_its_own_points_and_may_be_flat)
{
    Rng rng = rng_seeded(2);
    const Matrix cloud = matrix_unset(arena, 400, 3);
    for (size_t i = 0; i < 1200; i++)
        cloud.values[i] = rng_normal(&rng);
    const bool *own = hull_contains(arena, &cloud, &cloud);
    for (size_t i = 0; i < cloud.rows; i++)
        assert_true(own[i]);
    const Matrix line = {2, 3, (double[]){0, 0, 7, 2, 2, 7}};
    const bool *inside =
        hull_contains(arena, &line, &(Matrix){3, 3, (double[]){1, 1, 7, 1, 1.1, 7, 1, 1, 7.5}});
    assert_true(inside[0] && !inside[1] && !inside[2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(it_matches_mgcv),
        CASE(an_exact_logistic_curve_is_recovered),
        CASE(collinear_variables_are_refused),
        CASE(the_hull_of_an_octahedron_is_known),
        CASE(a_hull_holds_its_own_points_and_may_be_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
