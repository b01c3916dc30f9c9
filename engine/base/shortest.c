/* The method is Giulietti's (2020, "The Schubfach way to render doubles"). The numbers that round to a double
 * form an interval. With 10^k the largest power of ten that is no wider, the interval holds at least one
 * multiple of 10^k and at most one of 10^(k+1), so four candidates are all that need be looked at. */
#include "engine/base/shortest.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

__extension__ typedef unsigned __int128 Wide;

enum { LEAST_POWER = -292, GREATEST_POWER = 324, LIMBS = 14 };

/* The leading 128 bits of each power of ten, rounded up. They are those of the same power of five. */
static Wide powers[GREATEST_POWER - LEAST_POWER + 1];

/* Of a number held in limbs, the least first. `more` says that there is a fraction beyond them. */
static Wide leading_bits(const uint64_t limbs[LIMBS], bool more)
{
    int top = LIMBS - 1;
    while (limbs[top] == 0)
        top--;
    const int shift = __builtin_clzll(limbs[top]);
    const Wide rest = (Wide)limbs[top - 2] << shift;
    more |= (uint64_t)rest != 0;
    for (int i = 0; i < top - 2; i++)
        more |= limbs[i] != 0;
    return (((Wide)limbs[top] << 64 | limbs[top - 1]) << shift | rest >> 64) + more;
}

static void work_out_powers(void)
{
    uint64_t rising[LIMBS] = {[2] = 1}, falling[LIMBS] = {[LIMBS - 1] = UINT64_C(1) << 63};
    for (int power = 0; power <= GREATEST_POWER; power++) {
        powers[power - LEAST_POWER] = leading_bits(rising, false);
        Wide carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64)
            rising[i] = (uint64_t)(carry += (Wide)rising[i] * 5);
    }
    for (int power = -1; power >= LEAST_POWER; power--) {
        Wide left = 0;
        for (int i = LIMBS; i-- > 0; left %= 5) {
            left = left << 64 | falling[i];
            falling[i] = (uint64_t)(left / 5);
        }
        powers[power - LEAST_POWER] = leading_bits(falling, true);
    }
}

/* factor x power / 2^128, made odd if it is not whole, so that it compares with even numbers as the exact
 * product would. */
static uint64_t scale(uint64_t factor, Wide power)
{
    const Wide product = (power >> 64) * factor + (((Wide)(uint64_t)power * factor) >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

Decimal shortest_decimal(double value)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, work_out_powers);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t hidden = UINT64_C(1) << 52, fraction = bits % hidden;
    const int biased = (int)(bits >> 52);
    /* value = whole x 2^twos. Below a power of two, the next double is only half as far. */
    const uint64_t whole = biased ? hidden + fraction : fraction;
    const int twos = (biased ? biased : 1) - 1075;
    const bool lopsided = fraction == 0 && biased > 1;

    /* The constants are log10(2) and log10(4/3) in 22 binary places, and log2(10) in 19. */
    const int tens = (twos * 1262611 - (lopsided ? 524031 : 0)) >> 22;
    const int shift = twos + ((-tens * 1741647) >> 19) + 1;
    const Wide power = powers[-tens - LEAST_POWER];
    /* In quarters of 10^tens. The ends round to the value only if it is even. */
    const uint64_t middle = scale(4 * whole << shift, power);
    const uint64_t low = scale((4 * whole - 2 + lopsided) << shift, power) + whole % 2;
    const uint64_t high = scale((4 * whole + 2) << shift, power) - whole % 2;

    const uint64_t fine = middle / 4, coarse = fine / 10 * 10;
    const bool coarse_below = low <= 4 * coarse, coarse_above = 4 * (coarse + 10) <= high;
    const bool fine_below = low <= 4 * fine, fine_above = 4 * (fine + 1) <= high;
    const bool above_is_nearer = middle + fine % 2 > 4 * fine + 2;
    const uint64_t shorter = coarse + (coarse_above ? 10 : 0),
                   longer = fine + (fine_above & (above_is_nearer | !fine_below));
    return (Decimal){(coarse_below | coarse_above) ? shorter : longer, tens};
}
