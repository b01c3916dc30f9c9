/* The shortest decimal that reads back as a given double. */
#pragma once

#include <stdint.h>

/* digits x 10^exponent. There are at most 17 digits, and they may end in zeros. */
typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

/* Of a finite value above 0. Among decimals that are equally short, it is the nearest. */
Decimal shortest_decimal(double value);
