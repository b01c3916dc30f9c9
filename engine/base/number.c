#include "engine/base/number.h"

#include "engine/base/number_short.h"
#include "engine/base/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 Wide;

const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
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

/* Writes digits / 10^decimals. */
static size_t write_decimal(bool negative, uint64_t digits, int decimals, char *out)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[NUMBER_TEXT_SIZE], *end = text + sizeof text - 1, *at = end;
    *at = '\0';
    for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
        if (place == decimals && place > 0)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    if (negative)
        *--at = '-';
    memcpy(out, at, (size_t)(end - at) + 1);
    return (size_t)(end - at);
}

/* Between 1e-4 and 1e15, significand x 10^decimals fits 128 bits, so rounding can be judged exactly and
 * ten times as fast as by printing and reading back. */
static size_t format_moderate(double value, char *out)
{
    int exponent;
    const uint64_t significand = (uint64_t)(frexp(fabs(value), &exponent) * 0x1p53);
    const int shift = 53 - exponent;
    int decimals = 0;
    while (decimals < 18 && fabs(value) * powers_of_ten[decimals] < 1e14)
        decimals++;
    for (Wide scale = (uint64_t)powers_of_ten[decimals];; scale *= 10, decimals++) {
        const Wide exact = significand * scale;
        const Wide digits = (exact + ((Wide)1 << (shift - 1))) >> shift, back = digits << shift;
        /* The next double is `scale` away in these units; half that just below a power of two. */
        const bool narrow = back < exact && significand == (uint64_t)1 << 52;
        if ((back > exact ? back - exact : exact - back) * (narrow ? 4 : 2) < scale)
            return write_decimal(value < 0, (uint64_t)digits, decimals, out);
    }
}

/* Probabilities are often below 1e-4. Extended precision settles nearly all of their roundings, several times
 * as fast as printing and reading back. Returns 0 if one is too close to call. */
static size_t format_tiny(double value, char *out)
{
    int exponent;
    const double fraction = frexp(fabs(value), &exponent);
    if (fraction == 0.5 || exponent < -900) /* the doubles on either side may not be equally far */
        return 0;
    const int zeros = -(int)floor(log10(fabs(value)));
    long double scaled = fabs(value), power = 1e27L, doubt = LDBL_EPSILON; /* 1e27 has 63 significant bits */
    for (int left = zeros + 16; left > 0; left -= 27, doubt += LDBL_EPSILON / 2) {
        if (left < 27)
            power = (long double)powers_of_ten[left / 2] * powers_of_ten[left - left / 2];
        scaled *= power;
    }
    const uint64_t whole = (uint64_t)scaled;
    const double part = (double)(scaled - whole), reach = (double)whole / fraction * 0x1p-54;
    const double margin = (double)doubt * (double)whole;
    for (uint64_t unit = 100; unit > 0 && whole > 10000000000000000 && whole < 99999999999999900;
         unit /= 10) {
        const double below = (double)(whole % unit) + part, above = (double)unit - below;
        const double gap = below < above ? below : above;
        if (fabs(gap - reach) < margin || fabs(above - below) < 2 * margin)
            return 0;
        if (gap < reach) {
            char *end = out + write_decimal(value < 0, (whole / unit + (above < below)) * unit, 16, out);
            end = stpcpy(end, zeros < 10 ? "e-0" : "e-");
            return (size_t)(end - out) + write_decimal(false, (uint64_t)zeros, 0, end);
        }
    }
    return 0;
}

size_t number_format(double value, char out[NUMBER_TEXT_SIZE])
{
    const double size = fabs(value);
    if (size < 1e15 && size == (double)(uint64_t)size)
        return write_decimal(value < 0, (uint64_t)size, 0, out);
    if (size >= 1e-4 && size < 1e15)
        return format_moderate(value, out);
    const size_t tiny = size < 1e-4 ? format_tiny(value, out) : 0;
    if (tiny)
        return tiny;
    if (!isfinite(value))
        return (size_t)snprintf(out, NUMBER_TEXT_SIZE, "%s",
                                isnan(value) ? "NaN"
                                : value > 0  ? "Inf"
                                             : "-Inf");
    for (int digits = 15;; digits++) {
        const int length = snprintf(out, NUMBER_TEXT_SIZE, "%.*g", digits, value);
        if (digits == 17 || strtod(out, NULL) == value)
            return (size_t)length;
    }
}

const char *number_text(Arena *arena, double value)
{
    char text[NUMBER_TEXT_SIZE];
    return text_slice(arena, text, number_format(value, text));
}

void buffer_number(Buffer *buffer, double value)
{
    char text[NUMBER_TEXT_SIZE];
    buffer_append(buffer, text, number_format(value, text));
}
