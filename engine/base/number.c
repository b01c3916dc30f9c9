#include "engine/base/number.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 Wide;

/* The powers of ten that a double holds exactly. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static const char *read_digits(const char *at, const char *end, uint64_t *value)
{
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        *value = *value * 10 + (uint64_t)(*at - '0');
    return at;
}

static const char *skip_sign(const char *at, const char *end)
{
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

static bool parse_by_library(const char *text, size_t length, double *out)
{
    char terminated[400];
    if (length >= sizeof terminated)
        return false;
    memcpy(terminated, text, length);
    terminated[length] = '\0';
    *out = strtod(terminated, NULL);
    return isfinite(*out);
}

/* digits / 10^decimals. The quotient has over 60 bits, and its last says whether anything remained, so that
 * converting it rounds as the exact value would. */
static double divide_exactly(uint64_t digits, size_t decimals)
{
    const int shift = 64 + __builtin_clzll(digits | 1);
    const Wide scaled = (Wide)digits << shift, divisor = (uint64_t)powers_of_ten[decimals];
    const Wide quotient = scaled / divisor;
    return ldexp((double)(quotient | (quotient * divisor != scaled)), -shift);
}

bool number_parse_span(const char *text, size_t length, double *out)
{
    const char *end = text + length, *start = skip_sign(text, end);
    uint64_t digits = 0;
    const char *at = read_digits(start, end, &digits);
    size_t digit_count = (size_t)(at - start), decimals = 0;
    if (at < end && *at == '.') {
        start = at + 1;
        at = read_digits(start, end, &digits);
        decimals = (size_t)(at - start);
        digit_count += decimals;
    }
    if (digit_count == 0)
        return false;
    if (at == end && digit_count <= 19) {
        /* Up to 15 digits both operands are exact, so the one rounding of the division is the right one. */
        const double size =
            digit_count <= 15 ? (double)digits / powers_of_ten[decimals] : divide_exactly(digits, decimals);
        *out = *text == '-' ? -size : size;
        return true;
    }
    if (at < end && (*at == 'e' || *at == 'E')) {
        start = skip_sign(at + 1, end);
        at = read_digits(start, end, &digits);
        if (at == start)
            return false;
    }
    return at == end && parse_by_library(text, length, out);
}

bool number_parse(const char *text, double *out)
{
    return number_parse_span(text, strlen(text), out);
}
