/* A table's numbers, many at once. Each is held in two words of eight characters, the first character in the
 * lowest byte, and worked on without a branch, so that the loop over them is vectorised. */
#include "engine/base/number.h"

#include <endian.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define EACH_BYTE(byte) (UINT64_MAX / 0xff * (byte))

typedef struct {
    uint64_t first, second;
} Chars;

/* The bytes before the first that is no digit. */
ALWAYS_INLINE uint64_t digits_of_word(uint64_t word)
{
    const uint64_t offset = word ^ EACH_BYTE('0');
    const uint64_t others =
        (((offset & EACH_BYTE(0x7f)) + EACH_BYTE(0x80 - 10)) | offset) >> 7 & EACH_BYTE(1);
    return (others - 1) & ~others;
}

ALWAYS_INLINE Chars leading_digits(Chars text)
{
    const uint64_t first = digits_of_word(text.first);
    return (Chars){first, digits_of_word(text.second) & -(first >> 63)};
}

/* 0 if the character after the masked ones is `wanted`, or there is none. */
ALWAYS_INLINE uint64_t next_differs(Chars text, Chars mask, unsigned char wanted)
{
    const Chars wider = {mask.first << 8 | 0xff, mask.second << 8 | mask.first >> 56};
    return ((text.first ^ EACH_BYTE(wanted)) & (wider.first ^ mask.first)) |
           ((text.second ^ EACH_BYTE(wanted)) & (wider.second ^ mask.second));
}

/* From eight digits, a byte each. */
ALWAYS_INLINE double word_value(uint64_t digits)
{
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    digits = (digits * 10000 + (digits >> 32)) & 0xffffffff;
    /* Only the widest vectors can convert an integer of 64 bits. */
    union {
        uint64_t bits;
        double value;
    } shifted = {digits | 0x4330000000000000};
    return shifted.value - 0x1p52;
}

ALWAYS_INLINE double parse(Chars text)
{
    /* A minus becomes a leading zero. */
    const uint64_t negative = -(uint64_t)((text.first & 0xff) == '-');
    text.first ^= negative & ('-' ^ '0');
    /* What follows a point moves up over it. */
    const Chars whole = leading_digits(text),
                after = {text.first >> 8 | text.second << 56, text.second >> 8 | (uint64_t)'x' << 56};
    const uint64_t point = -(uint64_t)(next_differs(text, whole, '.') == 0);
    text.first ^= (text.first ^ after.first) & ~whole.first & point;
    text.second ^= (text.second ^ after.second) & ~whole.second & point;
    const Chars all = leading_digits(text);
    const uint64_t wrong =
        next_differs(text, all, '\0') | all.second >> 63 | (~all.first & ((negative & 0x100) | 1));
    /* As sixteen digits, of which the last is 0, over a power of ten: both are exact, so only the division
     * rounds. */
    const double digits = word_value(text.first & all.first & EACH_BYTE(0xf)) * 1e8 +
                          word_value(text.second & all.second & EACH_BYTE(0xf));
    const double power =
        word_value(~whole.first & EACH_BYTE(9)) * 1e8 + (word_value(~whole.second & EACH_BYTE(9)) + 1);
    const double size = digits / power;
    return wrong ? (double)NAN : negative ? -size : size;
}

enum { LANES = 8, BLOCK = 128 };

ALWAYS_INLINE void parse_block(const char *const *texts, size_t count, double *out)
{
    /* A few more in the vectors cost less than the last few one by one. */
    const size_t padded = (count + LANES - 1) / LANES * LANES;
    uint64_t first[BLOCK], second[BLOCK];
    double values[BLOCK];
    for (size_t i = 0; i < padded; i++) {
        const char *text = texts[i < count ? i : 0];
        memcpy(&first[i], text, sizeof *first);
        memcpy(&second[i], text + sizeof *first, sizeof *second);
    }
    for (size_t i = 0; i < padded; i++)
        values[i] = parse((Chars){le64toh(first[i]), le64toh(second[i])});
    memcpy(out, values, count * sizeof *out);
}

/* Counts take far less work. False unless each text is one to three digits. */
ALWAYS_INLINE bool parse_counts(const char *const *texts, size_t count, double *out)
{
    uint32_t words[BLOCK], wrong = 0;
    for (size_t i = 0; i < count; i++)
        memcpy(&words[i], texts[i], sizeof *words);
    for (size_t i = 0; i < count; i++) {
        const uint32_t word = le32toh(words[i]);
        const uint32_t shift = !(word & 0xff00) ? 24 : !(word & 0xff0000) ? 16 : !(word >> 24) ? 8 : 0;
        const uint32_t digits = (word ^ 0x30303030) << shift;
        wrong |= (((digits + 0x76767676) | digits) & 0x80808080) | !shift;
        out[i] = (int32_t)((digits >> 8 & 0xff) * 100 + (digits >> 16 & 0xff) * 10 + (digits >> 24));
    }
    return !wrong;
}

VECTORIZED void number_parse_batch(const char *const *texts, size_t count, double *out)
{
    for (size_t start = 0; start < count; start += BLOCK) {
        const size_t size = count - start < BLOCK ? count - start : BLOCK;
        if (strnlen(texts[start], 4) == 4 || !parse_counts(texts + start, size, out + start))
            parse_block(texts + start, size, out + start);
    }
}
