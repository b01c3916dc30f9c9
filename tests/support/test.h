/* What every test includes: CMocka, an arena for each test, and a few assertions. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/stage/table.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* CMocka has a fail() of its own; tests use fail_msg(). */
#undef fail
#include <cmocka.h>

/* A failed assertion ends the test, which the analyser cannot tell from CMocka's declarations. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#define assert_true(condition) ((condition) ? (void)0 : __builtin_trap())
#define assert_non_null(pointer) ((pointer) ? (void)0 : __builtin_trap())
#endif

/* TEST(name) { ... } defines a test in which `arena` is its own; list it in main() as CASE(name). */
#define TEST(name) \
    static void name##_body(Arena *arena); \
    static void name(void **state) \
    { \
        name##_body(*state); \
    } \
    static void name##_body(Arena *arena __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, test_begin, test_end)

int test_begin(void **state);
int test_end(void **state);

/* |actual - expected| <= tolerance x max(1, |expected|). Two NANs are equal. */
#define assert_near(actual, expected, tolerance) \
    assert_near_at(actual, expected, tolerance, __FILE__, __LINE__)
#define assert_contains(text, part) assert_contains_at(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) assert_contains_at(text, part, false, __FILE__, __LINE__)
/* For a call that reports through `err`. */
#define assert_ok(call, err) assert_ok_at(call, &(err), __FILE__, __LINE__)

void assert_near_at(double actual, double expected, double tolerance, const char *file, int line);
void assert_contains_at(const char *text, const char *part, bool wanted, const char *file, int line);
void assert_ok_at(bool ok, const Error *err, const char *file, int line);

/* A new folder, which is removed when the test ends. */
const char *scratch_folder(Arena *arena);
/* The absolute path of something under ../shared. If it is absent the test is skipped, and says so. */
const char *shared_path(Arena *arena, const char *relative);

const char *read_text_file(Arena *arena, const char *path);
void write_text_file(const char *path, const char *text);

/* Plain CSV with a header. A column is numbers if all its filled cells are. */
Table parse_csv(Arena *arena, const char *text);
Table read_csv(Arena *arena, const char *path);
/* These fail the test if the column is missing or, for the first, is text. */
const double *numbers_of(const Table *table, const char *column);
const char *text_at(Arena *arena, const Table *table, const char *column, size_t row);
/* The rows in which a column has that value. */
Table rows_where(Arena *arena, const Table *table, const char *column, const char *value);

/* Runs `work` as a job of a pool with that many threads. It must not assert: CMocka is for one thread. */
void run_in_pool(size_t threads, void (*work)(void *context), void *context);
