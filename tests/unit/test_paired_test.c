#include "tests/support/test.h"
#include "stages/numerics/paired_test.h"

#include <math.h>

TEST(equal_errors_are_no_evidence)
{
    const double errors[] = {1, -2, 3};
    assert_near(paired_test_normal((PairedErrors){errors, errors, 3}), 1, 0);
    assert_near(paired_test_randomised(arena, (PairedErrors){errors, errors, 3}, 99, rng_seeded(1)), 1, 0);
    assert_near(paired_test_normal((PairedErrors){errors, errors, 0}), 1, 0);
}

TEST(four_equal_gains_have_known_chances)
{
    const double before[] = {2, -2, NAN, 2, 2}, after[] = {1, 1, 9, -1, 1};
    const PairedErrors errors = {before, after, 5};
    assert_near(paired_test_normal(errors), 0.02275013194817921, 1e-14); /* two standard deviations */
    assert_near(paired_test_randomised(arena, errors, 99999, rng_seeded(1)), 1.0 / 16, 0.003);
}

TEST(the_two_tests_agree_on_many_samples)
{
    enum { SAMPLES = 1003 };
    for (uint64_t seed = 0; seed < 10; seed++) {
        Rng rng = rng_seeded(seed);
        double before[SAMPLES], after[SAMPLES];
        for (size_t i = 0; i < SAMPLES; i++) {
            before[i] = rng_normal(&rng);
            after[i] = 0.98 * rng_normal(&rng);
        }
        const PairedErrors errors = {before, after, SAMPLES};
        assert_near(paired_test_randomised(arena, errors, 19999, rng), paired_test_normal(errors), 0.015);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(equal_errors_are_no_evidence),
        CASE(four_equal_gains_have_known_chances),
        CASE(the_two_tests_agree_on_many_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
