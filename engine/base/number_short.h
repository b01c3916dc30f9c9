/* The usual number in a table, such as -12.345, parsed without a branch on its sign or its digits, which a
 * processor cannot foresee. */
#pragma once

#include "engine/base/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { NUMBER_SHORT_LENGTH = 16 };

extern const double powers_of_ten[23]; /* those that a double holds exactly */

typedef uint8_t Chars16 __attribute__((vector_size(16)));
typedef uint16_t Pairs16 __attribute__((vector_size(16)));
typedef uint32_t Fours16 __attribute__((vector_size(16)));
typedef uint64_t Eights16 __attribute__((vector_size(16)));

ALWAYS_INLINE Chars16 chars_before(const void *end)
{
    Chars16 chars;
    memcpy(&chars, (const char *)end - sizeof chars, sizeof chars);
    return chars;
}

/* A mask of the last 0 to 16. */
ALWAYS_INLINE Chars16 chars_last(size_t count)
{
    static const uint64_t edge[] = {0, 0, UINT64_MAX, UINT64_MAX};
    return chars_before((const char *)edge + sizeof(Chars16) + count);
}

/* As number_parse_span(), but it declines an exponent, a plus sign and more than 16 characters after any
 * minus. The 16 bytes before `text` must be readable. */
ALWAYS_INLINE bool number_parse_short(const char *text, size_t length, double *out)
{
    static const double signs[] = {1, -1};
    const size_t negative = *text == '-', size = length - negative;
    if (size - 1 >= NUMBER_SHORT_LENGTH)
        return false;
    const Chars16 chars = chars_before(text + length);
    const Eights16 points = (Eights16)((Chars16)(chars == '.') & chars_last(size));
    const size_t has_point = (points[0] | points[1]) != 0, digit_count = size - has_point;
    /* The count of characters after the last point: 16 if there is none. */
    const size_t in_low = (size_t)(__builtin_clzll(points[0] | 1) + !points[0]) / 8,
                 in_high = (size_t)(__builtin_clzll(points[1] | 1) + !points[1]) / 8,
                 after = in_high + (in_low & -(in_high / 8));
    /* What stands before the point moves up over it. */
    const Chars16 stays = chars_last(after),
                  closed = (chars & stays) | (chars_before(text + length - 1) & ~stays);
    const Chars16 digits = (closed - '0') & chars_last(digit_count);
    const Eights16 others = (Eights16)(digits > 9);
    if ((others[0] | others[1]) || digit_count == 0)
        return false;
    /* Each product adds ten, a hundred or ten thousand times one group of digits to the next. */
    const Pairs16 pairs = (Pairs16)digits * (1 + (10 << 8)) >> 8;
    const Eights16 fours = (Eights16)((Fours16)pairs * (1 + (100 << 16)) >> 16);
    const uint64_t scale = 1 + ((uint64_t)10000 << 32);
    const uint64_t whole = (fours[0] * scale >> 32) * 100000000 + (fours[1] * scale >> 32);
    /* With a point there are at most 15 digits, so only the division rounds. */
    *out = (double)(int64_t)whole / powers_of_ten[after % NUMBER_SHORT_LENGTH] * signs[negative];
    return true;
}
