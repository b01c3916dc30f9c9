/* The cells of R's vectors, as numbers and UTF-8 text. */
#include "stages/data/read/rdata_object.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MARKED_LATIN1 = 1 << 14, MARKED_UTF8 = 1 << 15, SECONDS_A_DAY = 86400 };

void r_decoder_close(RDecoder *decoder)
{
    if (decoder->converting)
        iconv_close(decoder->converter);
    decoder->converting = NULL;
}

bool r_expand(RDecoder *decoder, size_t values, Error *err)
{
    if (values > decoder->expansion_left)
        return fail(err, "it expands past the limit of %d values and one for each byte of the file",
                    RDATA_MAX_EXPANSION);
    decoder->expansion_left -= values;
    return true;
}

bool r_has_cells(const RObject *object)
{
    const RType type = object->type;
    return type == R_LOGICAL || type == R_INTEGER || type == R_DOUBLE || type == R_CHARACTER;
}

static bool read_numbers(RDecoder *decoder, const RObject *vector, const double **out, Error *err)
{
    if (vector->form == R_SEQUENCE && !r_expand(decoder, vector->length, err))
        return false;
    const uint8_t *cells = vector->cells;
    double *numbers = NEW_UNSET(decoder->arena, double, vector->length);
    for (size_t i = 0; i < vector->length; i++) {
        double value;
        if (vector->form == R_SEQUENCE)
            value = r_double(cells + 8) + (double)i * r_double(cells + 16);
        else if (vector->type == R_DOUBLE)
            value = r_double(cells + 8 * i);
        else
            value =
                (int32_t)r_word(cells + 4 * i) == INT32_MIN ? (double)NAN : (int32_t)r_word(cells + 4 * i);
        numbers[i] = isnan(value) ? NAN : value; /* R's NA is a NaN with bits of its own */
    }
    *out = numbers;
    return true;
}

static bool is_ascii(Bytes bytes)
{
    for (const uint8_t *at = bytes.data, *end = at + bytes.size; at < end; at++)
        if (*at == 0 || *at > 127)
            return false;
    return true;
}

static bool convert(RDecoder *decoder, RString string, const char **out, Error *err)
{
    /* R itself reads what is marked as Latin-1 as its superset. */
    const char *encoding = string.flags & MARKED_UTF8     ? "UTF-8"
                           : string.flags & MARKED_LATIN1 ? "windows-1252"
                                                          : decoder->encoding;
    if (!text_equal(decoder->converting, encoding)) {
        r_decoder_close(decoder);
        decoder->converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)decoder->converter == -1)
            return fail(err, "the encoding '%s' is not known; name another under 'encoding'", encoding);
        decoder->converting = encoding;
    }
    size_t left = string.bytes.size, room = 4 * left;
    char *from = (char *)string.bytes.data, *text = NEW(decoder->arena, char, room + 1), *to = text;
    if (memchr(from, 0, left) || iconv(decoder->converter, &from, &left, &to, &room) == (size_t)-1 ||
        iconv(decoder->converter, NULL, NULL, &to, &room) == (size_t)-1)
        return fail(err, "the text that starts '%s' is not %s; %s", text, encoding,
                    string.flags & (MARKED_UTF8 | MARKED_LATIN1)
                        ? "R has it marked so, and Encoding() there can mend that"
                        : "say what it is, as in 'encoding: windows-1252'");
    *out = text;
    return true;
}

static bool read_strings(RDecoder *decoder, const RObject *vector, const char *const **out, Error *err)
{
    const char **texts = NEW(decoder->arena, const char *, vector->length);
    const uint8_t *at = vector->cells;
    for (size_t i = 0; i < vector->length; i++) {
        const RString string = r_next_string(&at);
        if (!string.bytes.data)
            continue;
        if (is_ascii(string.bytes))
            texts[i] = text_slice(decoder->arena, string.bytes.data, string.bytes.size);
        else if (!convert(decoder, string, &texts[i], err))
            return fail_within(err, "item %zu", i + 1);
    }
    *out = texts;
    return true;
}

/* As as.character() has it: up to 15 digits, with an exponent if that is shorter by more than `penalty`. */
static const char *double_text(Arena *arena, double value, double penalty)
{
    if (isinf(value))
        return value > 0 ? "Inf" : "-Inf";
    if (value == 0)
        return "0";
    char digits[32];
    snprintf(digits, sizeof digits, "%.14e", fabs(value));
    const long exponent = strtol(digits + strlen("0.00000000000000e"), NULL, 10);
    int decimals = 14;
    while (decimals > 0 && digits[1 + decimals] == '0')
        decimals--;
    const int places = decimals > exponent ? decimals - (int)exponent : 0;
    const int fixed = snprintf(NULL, 0, "%.*f", places, value);
    const int scientific = snprintf(NULL, 0, "%.*e", decimals, value);
    return fixed > scientific + penalty ? text_format(arena, "%.*e", decimals, value)
                                        : text_format(arena, "%.*f", places, value);
}

static bool numbers_as_texts(RDecoder *decoder, const RObject *vector, double penalty,
                             const char *const **out, Error *err)
{
    const double *numbers;
    if (!read_numbers(decoder, vector, &numbers, err))
        return false;
    const char **texts = NEW(decoder->arena, const char *, vector->length);
    for (size_t i = 0; i < vector->length; i++)
        if (!isnan(numbers[i]))
            texts[i] = vector->type == R_DOUBLE ? double_text(decoder->arena, numbers[i], penalty)
                                                : text_format(decoder->arena, "%.0f", numbers[i]);
    *out = texts;
    return true;
}

bool r_texts(RDecoder *decoder, const RObject *vector, const char *const **out, Error *err)
{
    if (vector->form == R_DEFERRED) {
        const RObject *option = vector->items[1];
        const bool is_set = option->type == R_INTEGER && option->form == R_STORED && option->length == 1;
        return numbers_as_texts(decoder, vector->items[0], is_set ? (int32_t)r_word(option->cells) : 0, out,
                                err);
    }
    if (vector->type == R_CHARACTER || vector->type == R_SYMBOL)
        return read_strings(decoder, vector, out, err);
    return numbers_as_texts(decoder, vector, 0, out, err);
}

static bool label_factor(RDecoder *decoder, const RObject *factor, const double *codes, Column *out,
                         Error *err)
{
    const RObject *levels = r_attribute(factor, "levels");
    const char *const *labels;
    if (!levels || !r_has_cells(levels))
        return fail(err, "it is a factor without levels");
    if (!r_texts(decoder, levels, &labels, err))
        return fail_within(err, "its levels");
    const char **texts = NEW(decoder->arena, const char *, factor->length);
    for (size_t i = 0; i < factor->length; i++) {
        if (codes[i] < 1 || codes[i] > (double)levels->length)
            return fail(err, "item %zu is level %g of a factor that has %zu", i + 1, codes[i],
                        levels->length);
        texts[i] = isnan(codes[i]) ? NULL : labels[(size_t)codes[i] - 1];
    }
    *out = (Column){.texts = texts};
    return true;
}

/* R counts days, or seconds, from the start of 1970 in UTC. Parts of a second are dropped. */
static bool write_dates(Arena *arena, const double *counts, size_t length, bool are_days, Column *out,
                        Error *err)
{
    const char **texts = NEW(arena, const char *, length);
    for (size_t i = 0; i < length; i++) {
        if (!isfinite(counts[i]))
            continue;
        const double seconds = floor(counts[i]) * (are_days ? SECONDS_A_DAY : 1);
        struct tm date;
        if (fabs(seconds) > 1e15 || !gmtime_r(&(time_t){(time_t)seconds}, &date))
            return fail(err, "item %zu is %g, which is too far off for a date", i + 1, counts[i]);
        const char *day =
            text_format(arena, "%04d-%02d-%02d", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
        texts[i] =
            are_days ? day
                     : text_format(arena, "%sT%02d:%02d:%02dZ", day, date.tm_hour, date.tm_min, date.tm_sec);
    }
    *out = (Column){.texts = texts};
    return true;
}

/* bit64 keeps whole numbers in the bits of doubles. If a double would round any, all become text. */
static Column read_integer64(Arena *arena, const RObject *vector)
{
    const int64_t largest_exact = INT64_C(1) << 53;
    double *numbers = NEW_UNSET(arena, double, vector->length);
    bool is_exact = true;
    for (size_t i = 0; i < vector->length; i++) {
        const int64_t value = (int64_t)r_long_word(vector->cells + 8 * i);
        numbers[i] = value == INT64_MIN ? (double)NAN : (double)value;
        is_exact &= value == INT64_MIN || (value >= -largest_exact && value <= largest_exact);
    }
    if (is_exact)
        return (Column){.numbers = numbers};
    const char **texts = NEW(arena, const char *, vector->length);
    for (size_t i = 0; i < vector->length; i++)
        if (!isnan(numbers[i]))
            texts[i] = text_format(arena, "%" PRId64, (int64_t)r_long_word(vector->cells + 8 * i));
    return (Column){.texts = texts};
}

bool r_column(RDecoder *decoder, const RObject *vector, Column *out, Error *err)
{
    *out = (Column){0};
    if (vector->type == R_CHARACTER)
        return r_texts(decoder, vector, &out->texts, err);
    if (vector->type == R_DOUBLE && vector->form == R_STORED && r_inherits(vector, "integer64")) {
        *out = read_integer64(decoder->arena, vector);
        return true;
    }
    if (!read_numbers(decoder, vector, &out->numbers, err))
        return false;
    if (r_inherits(vector, "factor"))
        return label_factor(decoder, vector, out->numbers, out, err);
    if (r_inherits(vector, "Date") || r_inherits(vector, "POSIXct"))
        return write_dates(decoder->arena, out->numbers, vector->length, r_inherits(vector, "Date"), out,
                           err);
    return true;
}
