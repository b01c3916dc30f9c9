/* The exponential in a form that the compiler can turn into vector instructions, which it cannot do with the
 * C library's. Each result has the same bits on any processor, and is within a few units in the last place.
 *
 * e^x = 2^k e^r, where k is the whole number nearest to x / ln 2, and e^r is a Taylor polynomial. */
#pragma once

#include "engine/base/compiler.h"

#include <stdint.h>
#include <string.h>

/* Means nothing for arguments beyond 700 either way. */
ALWAYS_INLINE double exponential_unguarded(double x)
{
    /* Adding this rounds to a whole number, and leaves that number in the lowest bits. */
    const double rounder = 0x1.8p52, shifted = x * 0x1.71547652b82fep0 + rounder, k = shifted - rounder;
    /* ln 2 in two parts, of which the first multiplies exactly. */
    const double r = x - k * 0x1.62e42feep-1 - k * 0x1.a39ef35793c76p-33, r2 = r * r;
    const double high =
        (1 / 40320. + r * (1 / 362880.)) + r2 * (1 / 3628800. + r * (1 / 39916800.) + r2 * (1 / 479001600.));
    const double middle = (1 / 24. + r * (1 / 120.)) + r2 * (1 / 720. + r * (1 / 5040.) + r2 * high);
    const double series = 1 + (r + r2 * (1 / 2. + r * (1 / 6.) + r2 * middle));
    uint64_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return series * power;
}

/* Arguments beyond 700 either way count as 700. */
ALWAYS_INLINE double exponential(double x)
{
    return exponential_unguarded(x < -700 ? -700 : x > 700 ? 700 : x);
}

/* For u from 0 to 1. It is twice the inverse tanh of u / (2 + u), a series in the square of that. */
ALWAYS_INLINE double log_one_plus(double u)
{
    const double s = u / (2 + u);
    const double floored = s > 1e-10 ? s : 0; /* or the powers would be subnormal, and slow */
    const double s2 = floored * floored, s4 = s2 * s2;
    double even = 0, odd = 0;
#pragma GCC unroll 8
    for (int k = 7; k >= 0; k--) {
        even = even * s4 + 2.0 / (4 * k + 1);
        odd = odd * s4 + 2.0 / (4 * k + 3);
    }
    return s * (even + s2 * odd);
}

/* Arguments beyond 80 either way count as 80. */
ALWAYS_INLINE float exponential_single(float x)
{
    x = x < -80 ? -80 : x > 80 ? 80 : x;
    const float rounder = 0x1.8p23F, shifted = x * 0x1.715476p0F + rounder, k = shifted - rounder;
    const float r = x - k * 0x1.63p-1F + k * 0x1.bd0106p-13F, r2 = r * r;
    const float high = 1 / 24.F + r * (1 / 120.F) + r2 * (1 / 720.F);
    const float series = 1 + (r + r2 * (1 / 2.F + r * (1 / 6.F) + r2 * high));
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 127) << 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    return series * power;
}
