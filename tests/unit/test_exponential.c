#include "engine/base/rng.h"
#include "stages/numerics/exponential.h"
#include "tests/support/test.h"

#include <math.h>

TEST(agrees_with_the_c_library)
{
    Rng rng = rng_seeded(1);
    for (size_t trial = 0; trial < 100000; trial++) {
        const double share = (2 * rng_uniform(&rng) - 1) * (trial % 2 ? 1 : 0.01);
        assert_near(exponential(700 * share) / exp(700 * share), 1, 1e-15);
        const float x = (float)(80 * share);
        assert_near(exponential_single(x) / exp((double)x), 1, 4e-7);
    }
}

TEST(is_exact_at_zero_and_finite_beyond_its_range)
{
    assert_true(exponential(0) == 1 && exponential_single(0) == 1);
    assert_true(exponential(INFINITY) == exponential(700) && exponential(-1e300) == exponential(-700));
    assert_true(exponential_single(1e30F) == exponential_single(80));
    assert_true(exponential_single(-INFINITY) == exponential_single(-80));
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(agrees_with_the_c_library),
                                       CASE(is_exact_at_zero_and_finite_beyond_its_range)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
