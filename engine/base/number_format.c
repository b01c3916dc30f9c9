/* Numbers to text. */
#include "engine/base/number.h"

#include "engine/base/shortest.h"
#include "engine/base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are made in the bytes of a word");

/* A byte for each digit, the first lowest. Halves, pairs and single digits are each divided out at once. */
static uint64_t eight_digits(uint64_t value)
{
    const uint64_t halves = value / 10000 | value % 10000 << 32;
    const uint64_t hundreds = halves * 10486 >> 20 & 0x7f0000007f;
    const uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
    const uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
    return tens | (pairs - 10 * tens) << 8;
}

/* The ASCII zero in every byte. */
static const uint64_t ZEROS = 0x3030303030303030;

/* Seventeen digits, of which the first is not zero. */
typedef struct {
    uint64_t first, middle, last; /* one digit, and two words from eight_digits() */
    int count;                    /* without the zeros at the end */
    int exponent;                 /* of the first */
} Digits;

static Digits digits_of(Decimal decimal)
{
    const uint64_t eight = 100000000;
    while (decimal.digits < eight * eight / 10)
        decimal = (Decimal){decimal.digits * 10, decimal.exponent - 1};
    const bool one_short = decimal.digits < eight * eight;
    const uint64_t all = decimal.digits * (one_short ? 10 : 1);
    const uint64_t middle = eight_digits(all / eight % eight), last = eight_digits(all % eight);
    const int count = last ? 17 - __builtin_clzll(last) / 8 : middle ? 9 - __builtin_clzll(middle) / 8 : 1;
    return (Digits){all / (eight * eight), middle, last, count, decimal.exponent - one_short + 16};
}

/* These return the end of their text, beyond which they may have written more. */

static char *write_digits(Digits digits, char *out)
{
    *out = (char)('0' + digits.first);
    memcpy(out + 1, &(uint64_t){digits.middle | ZEROS}, 8);
    memcpy(out + 9, &(uint64_t){digits.last | ZEROS}, 8);
    return out + digits.count;
}

static char *write_whole(uint64_t value, int least_digits, char *out)
{
    const uint64_t digits = eight_digits(value);
    const int unused = __builtin_ctzll(digits | UINT64_C(1) << (64 - 8 * least_digits)) / 8;
    memcpy(out, &(uint64_t){(digits | ZEROS) >> 8 * unused}, 8);
    return out + 8 - unused;
}

static char *write_with_point(Digits digits, int before_point, char *out)
{
    char *end = write_digits(digits, out + 1), carried = '.';
    for (int i = before_point; i > 0; i--) {
        const char digit = out[i];
        out[i] = carried;
        carried = digit;
    }
    *out = carried;
    return digits.count > before_point ? end : out + before_point;
}

static char *write_positive(double value, char *out)
{
    if (value < 1e8 && value == (uint32_t)value)
        return write_whole((uint32_t)value, 1, out);
    const Digits digits = digits_of(shortest_decimal(value));
    if (digits.exponent < -4 || (digits.exponent >= 15 && digits.exponent >= digits.count)) {
        out = write_with_point(digits, 1, out);
        *out++ = 'e';
        *out++ = digits.exponent < 0 ? '-' : '+';
        return write_whole((uint64_t)abs(digits.exponent), 2, out);
    }
    if (digits.exponent >= 0)
        return write_with_point(digits, digits.exponent + 1, out);
    memcpy(out, "0.000", sizeof "0.000");
    return write_digits(digits, out + 1 - digits.exponent);
}

size_t number_format(double value, char out[NUMBER_TEXT_SIZE])
{
    *out = '-';
    char *start = out + (value < 0);
    char *end =
        isfinite(value) ? write_positive(fabs(value), start) : stpcpy(start, isnan(value) ? "NaN" : "Inf");
    *end = '\0';
    return (size_t)(end - out);
}

const char *number_text(Arena *arena, double value)
{
    char text[NUMBER_TEXT_SIZE];
    return text_slice(arena, text, number_format(value, text));
}
