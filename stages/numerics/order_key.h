/* Whole numbers that order as doubles do, for sorting by digits and for comparing halves. */
#pragma once

#include "engine/base/compiler.h"

#include <stdint.h>
#include <string.h>

#define KEY_OF_ZERO ((uint64_t)1 << 63)

/* -0 has the key of 0, and a short number of either sign has a key that ends in zeros. Not for NAN. */
ALWAYS_INLINE uint64_t order_key(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    const uint64_t negative = -(bits >> 63);
    return KEY_OF_ZERO + (((bits & ~KEY_OF_ZERO) ^ negative) - negative);
}

ALWAYS_INLINE double order_key_number(uint64_t key)
{
    const uint64_t negative = (key >> 63) - 1;
    const uint64_t bits = (((key - KEY_OF_ZERO) ^ negative) - negative) | (negative & KEY_OF_ZERO);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}
