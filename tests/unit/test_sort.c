#include "engine/base/rng.h"
#include "stages/numerics/sort.h"
#include "tests/support/test.h"

#include <math.h>

static double draw(Rng *rng, size_t kind)
{
    const double awkward[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, 5e-324, 1e308};
    if (kind == 0)
        return rng_normal(rng);
    if (kind == 1)
        return awkward[rng_below(rng, COUNT_OF(awkward))];
    return (rng_below(rng, 2) ? 1e9 : -1e9) +
           (double)rng_below(rng, 300) / 64; /* only the last digits differ */
}

TEST(the_order_is_ascending_and_stable)
{
    Rng rng = rng_seeded(1);
    for (size_t round = 0; round < 300; round++) {
        const size_t count = round < 60 ? round : rng_below(&rng, 900);
        double *values = NEW(arena, double, count);
        for (size_t i = 0; i < count; i++)
            values[i] = draw(&rng, round % 3);
        const uint32_t *order = sort_order(arena, values, count);
        for (size_t i = 0; i < count; i++)
            assert_true(order[i] < count);
        for (size_t i = 1; i < count; i++) {
            const double before = values[order[i - 1]], after = values[order[i]];
            assert_true(before < after || (before == after && order[i - 1] < order[i]));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(the_order_is_ascending_and_stable)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
