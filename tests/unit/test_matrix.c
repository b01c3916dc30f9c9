#include "tests/support/test.h"

#include "engine/base/rng.h"
#include "stages/numerics/matrix.h"

#include <math.h>
#include <string.h>

TEST(a_matrix_of_any_mix_of_values_reads_back_as_it_was_saved)
{
    static const double others[] = {65535, 65536, -1, 0.5, NAN, INFINITY, 0x1p52 + 1, 1e-300};
    Rng rng = rng_seeded(6);
    for (size_t trial = 0; trial < 200; trial++) {
        const Matrix matrix = matrix_zeroed(arena, rng_below(&rng, 40), 1 + rng_below(&rng, 40));
        const size_t choices = trial % 3 ? 600 : COUNT_OF(others); /* sparse, or dense */
        for (size_t i = 0; i < matrix.rows * matrix.columns; i++) {
            const size_t pick = rng_below(&rng, choices);
            matrix.values[i] = pick < COUNT_OF(others) ? others[pick] : pick < 200 ? (double)pick : 0;
        }
        /* Whatever stands before it, in the writing or only in the reading. */
        const size_t written = rng_below(&rng, 9), shift = rng_below(&rng, 3);
        Writer to = {0};
        write_array(&to, "12345678", written, 1);
        matrix_save(&matrix, &to);
        const Bytes moved = {
            memcpy(NEW(arena, char, shift + to.bytes.size) + shift, to.bytes.data, to.bytes.size),
            to.bytes.size};
        Reader from = (trial % 2 ? reader_open : reader_borrowing)(arena, moved);
        read_in_place(&from, written);
        const Matrix back = matrix_load(&from);
        assert_true(!from.broken && from.at == from.end && back.rows == matrix.rows &&
                    back.columns == matrix.columns);
        for (size_t i = 0; i < matrix.rows * matrix.columns; i++)
            assert_near(back.values[i], matrix.values[i], 0);
        writer_free(&to);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_matrix_of_any_mix_of_values_reads_back_as_it_was_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
