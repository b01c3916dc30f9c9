#include "tests/support/test.h"

#include "engine/base/file.h"
#include "engine/base/index.h"
#include "engine/base/number.h"
#include "engine/base/pool.h"
#include "engine/base/rng.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double random_double(Rng *rng)
{
    const uint64_t bits = rng_next(rng);
    double any;
    memcpy(&any, &bits, sizeof any);
    switch (rng_below(rng, 4)) {
    case 0:
        return isfinite(any) ? any : 0;
    case 1:
        return ldexp(1, (int)rng_below(rng, 80) - 20);
    case 2:
        return (double)rng_below(rng, 1000000) / pow(10, (double)rng_below(rng, 9));
    default:
        return rng_normal(rng) * pow(10, (double)rng_below(rng, 22) - 6);
    }
}

TEST(numbers_read_back_exactly_and_are_no_longer_than_needed)
{
    Rng rng = rng_seeded(1);
    for (int i = 0; i < 100000; i++) {
        const double value = random_double(&rng);
        char text[NUMBER_TEXT_SIZE], short_form[NUMBER_TEXT_SIZE];
        number_format(value, text);
        double parsed;
        assert_true(strtod(text, NULL) == value && number_parse(text, &parsed) && parsed == value);
        snprintf(short_form, sizeof short_form, "%.15g", value);
        if (isnormal(value) && strtod(short_form, NULL) == value)
            assert_string_equal(text, short_form);
    }
}

/* Where the next double below is nearer, or has fewer bits, a shorter decimal than the library's may do. */
static void assert_written_as_by_library(double value)
{
    char text[NUMBER_TEXT_SIZE], expected[NUMBER_TEXT_SIZE] = "0";
    const size_t length = number_format(value, text);
    for (int digits = 15; strtod(expected, NULL) != value; digits++)
        snprintf(expected, sizeof expected, "%.*g", digits, value);
    int exponent;
    if (fabs(frexp(value, &exponent)) == 0.5 || !isnormal(value))
        assert_true(strtod(text, NULL) == value && length <= strlen(expected));
    else
        assert_string_equal(text, expected);
    assert_int_equal(length, strlen(text));
}

TEST(numbers_of_every_size_are_written_as_the_library_would)
{
    Rng rng = rng_seeded(3);
    for (int twos = -1074; twos < 1024; twos++) {
        const double power = ldexp(1, twos);
        assert_written_as_by_library(power);
        assert_written_as_by_library(-nextafter(power, 0));
        for (int i = 0; i < 20; i++)
            assert_written_as_by_library(power * (1 + rng_uniform(&rng)));
    }
    for (int i = 0; i < 50000; i++) {
        char text[32];
        snprintf(text, sizeof text, "%de%d", 1 + (int)rng_below(&rng, i % 2 ? 9 : 99999999),
                 (int)rng_below(&rng, 60) - 30);
        assert_written_as_by_library(strtod(text, NULL));
    }
}

TEST(long_decimals_round_as_the_library_does)
{
    Rng rng = rng_seeded(2);
    for (int i = 0; i < 200000; i++) {
        char text[24] = {0};
        const size_t length = 17 + rng_below(&rng, 5), zeros = rng_below(&rng, 4) ? 0 : rng_below(&rng, 22);
        for (size_t place = 0; place < length; place++)
            text[place] = (char)('0' + (place < zeros ? 0 : rng_below(&rng, 10)));
        text[rng_below(&rng, length)] = '.';
        double parsed;
        assert_true(number_parse(text, &parsed) && parsed == strtod(text, NULL));
    }
}

TEST(short_numbers_are_parsed_as_others_are)
{
    enum { COUNT = 200003, ROOM = NUMBER_TEXT_SIZE };
    Rng rng = rng_seeded(5);
    const char **texts = NEW(arena, const char *, COUNT);
    char *text = NEW(arena, char, (size_t)COUNT *ROOM);
    for (size_t i = 0; i < COUNT; i++, text += ROOM) {
        for (size_t at = 0; at < ROOM; at++)
            text[at] = "0123456789....--/:e+\xb1"[rng_below(&rng, rng_below(&rng, 6) ? 10 : 21)];
        text[rng_below(&rng, i < COUNT / 2 ? 5 : 20)] = '\0';
        if (i < COUNT / 2 && rng_below(&rng, 100))
            number_format((double)rng_below(&rng, 1 + rng_below(&rng, 1010)), text);
        texts[i] = text;
    }
    double *quick = NEW(arena, double, COUNT), usual;
    number_parse_batch(texts, COUNT, quick);
    for (size_t i = 0; i < COUNT; i++)
        if (number_parse(texts[i], &usual) && !strpbrk(texts[i], "e+") && strlen(texts[i]) <= 15)
            assert_memory_equal(&quick[i], &usual, sizeof usual);
        else
            assert_true(isnan(quick[i]));
}

TEST(only_plain_decimals_are_numbers)
{
    static const char *const refused[] = {"",     "-",   ".",   "1e",  "e5",    "1 ",   " 1",
                                          "0x10", "nan", "inf", "1,5", "1e999", "1.2.3"};
    double value;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(number_parse(refused[i], &value));
    assert_true(number_parse("+.5E+1", &value) && value == 5);
}

TEST(hashes_are_sha256)
{
    const char *abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    const char *path = path_join(arena, scratch_folder(arena), "new/folder/abc");
    write_text_file(path, "abc");
    Hash of_file, parsed;
    Error err;
    assert_ok(hash_file(path, &of_file, &err), err);
    assert_string_equal(hash_hex(of_file).text, abc);
    assert_true(hash_parse(abc, &parsed) && hash_equal(parsed, hash_text("abc")));
    assert_false(hash_parse(abc + 1, &parsed));
}

TEST(slips_get_the_nearest_name)
{
    const Names names = names_from((const char *const[]){"min_peak", "min_occurrences", "keep", NULL});
    assert_string_equal(names_nearest(names, "min_paek"), "min_peak");
    assert_string_equal(names_nearest(names, "KEEP"), "keep");
    assert_null(names_nearest(names, "threshold"));
    assert_string_equal(names_nearest(names_from((const char *const[]){"loo", "blocks", NULL}), "blok"),
                        "blocks");
}

TEST(an_index_finds_what_was_added_as_it_grows)
{
    Index *index = index_create(arena, 0);
    for (size_t i = 0; i < 5000; i++)
        assert_int_equal(index_add(index, text_format(arena, "%zu", i % 3000), i), i % 3000);
    assert_int_equal(index_find(index, "2999"), 2999);
    assert_int_equal(index_find(index, "3000"), NOT_FOUND);
}

TEST(streams_differ_along_every_path)
{
    Index *seen = index_create(arena, 0);
    size_t count = 0;
    for (uint64_t seed = 0; seed < 20; seed++)
        for (uint64_t a = 0; a < 20; a++)
            for (uint64_t b = 0; b < 20; b++, count++) {
                const Rng rng = rng_derive(rng_derive(rng_seeded(seed), a), b);
                assert_int_equal(index_add_bytes(seen, (Bytes){COPY(arena, Rng, &rng, 1), sizeof rng}, count),
                                 count);
            }
}

TEST(a_cut_off_record_is_broken_wherever_it_is_cut)
{
    Writer to = {0};
    write_size(&to, SIZE_MAX);
    write_names(&to, (Names){(const char *const[]){"Pinus", NULL, ""}, 3});
    write_number(&to, -0.25);
    for (size_t size = 0; size <= to.bytes.size; size++) {
        Reader from = reader_open(arena, (Bytes){to.bytes.data, size});
        const size_t largest = read_size(&from);
        const Names names = read_names(&from);
        const double number = read_number(&from);
        assert_int_equal(from.broken, size < to.bytes.size);
        if (!from.broken)
            assert_true(largest == SIZE_MAX && number == -0.25 && !names.items[1] &&
                        text_equal(names.items[2], ""));
    }
    writer_free(&to);
}

TEST(a_long_error_is_cut_between_characters)
{
    Buffer text = {0};
    for (int i = 0; i < 3000; i++)
        buffer_text(&text, "\xc3\xab");
    Error err;
    error_set(&err, "%s", buffer_finish(&text, arena));
    error_prefix(&err, "here");
    assert_true(text_starts_with(err.message, "here: "));
    assert_contains(err.message, "\xc3\xab...");
}

enum { TURNS = 40 };

typedef struct {
    atomic_int visits[TURNS][TURNS];
    atomic_int arrived;
    bool ok;
    Error err;
} Loops;

static bool inner_turn(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    atomic_fetch_add(&((atomic_int *)context)[index], 1);
    return true;
}

static bool outer_turn(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)scratch;
    Loops *loops = context;
    if (index >= TURNS) {
        error_set(err, "turn %zu", index);
        return false;
    }
    return parallel_for(TURNS, inner_turn, loops->visits[index], err);
}

static void run_nested(void *context)
{
    Loops *loops = context;
    loops->ok = parallel_for((size_t)2 * TURNS, outer_turn, loops, &loops->err);
}

TEST(nested_loops_take_each_turn_once_and_report_the_first_failure)
{
    for (size_t threads = 1; threads <= 8; threads++) {
        Loops *loops = NEW(arena, Loops, 1);
        run_in_pool(threads, run_nested, loops);
        assert_false(loops->ok);
        assert_string_equal(loops->err.message, "turn 40");
        for (size_t i = 0; i < (size_t)TURNS * TURNS; i++)
            assert_int_equal(loops->visits[i / TURNS][i % TURNS], 1);
    }
}

/* Ends well only if four turns are under way at once. The deadline only keeps a failure from hanging. */
static bool meet(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)index, (void)scratch, (void)err;
    Loops *loops = context;
    atomic_fetch_add(&loops->arrived, 1);
    for (const double deadline = clock_seconds() + 30; atomic_load(&loops->arrived) < 4;)
        if (clock_seconds() > deadline)
            return false;
    return true;
}

static void run_meeting(void *context)
{
    ((Loops *)context)->ok = parallel_for(4, meet, context, NULL);
}

TEST(one_job_gets_every_thread)
{
    Loops *loops = NEW(arena, Loops, 1);
    run_in_pool(4, run_meeting, loops);
    assert_true(loops->ok);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(numbers_read_back_exactly_and_are_no_longer_than_needed),
        CASE(numbers_of_every_size_are_written_as_the_library_would),
        CASE(long_decimals_round_as_the_library_does),
        CASE(short_numbers_are_parsed_as_others_are),
        CASE(only_plain_decimals_are_numbers),
        CASE(hashes_are_sha256),
        CASE(slips_get_the_nearest_name),
        CASE(an_index_finds_what_was_added_as_it_grows),
        CASE(streams_differ_along_every_path),
        CASE(a_cut_off_record_is_broken_wherever_it_is_cut),
        CASE(a_long_error_is_cut_between_characters),
        CASE(nested_loops_take_each_turn_once_and_report_the_first_failure),
        CASE(one_job_gets_every_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
