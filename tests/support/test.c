#include "tests/support/test.h"

#include "engine/base/csv_rows.h"
#include "engine/base/file.h"
#include "engine/base/number.h"
#include "engine/base/pool.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static NameVector scratch_folders;

int test_begin(void **state)
{
    *state = arena_create();
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)status, (void)type, (void)where;
    return remove(path);
}

int test_end(void **state)
{
    for (size_t i = 0; i < scratch_folders.count; i++)
        nftw(scratch_folders.items[i], remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    scratch_folders = (NameVector){0};
    arena_destroy(*state);
    return 0;
}

void assert_near_at(double actual, double expected, double tolerance, const char *file, int line)
{
    if (actual == expected || fabs(actual - expected) <= tolerance * fmax(1, fabs(expected)) ||
        (isnan(actual) && isnan(expected)))
        return;
    print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
    _fail(file, line);
}

void assert_contains_at(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if (text && (strstr(text, part) != NULL) == wanted)
        return;
    fprintf(stderr, "expected %s\"%s\" in:\n%.4000s\n", wanted ? "" : "no ", part, text ? text : "(null)");
    _fail(file, line);
}

void assert_ok_at(bool ok, const Error *err, const char *file, int line)
{
    if (ok)
        return;
    print_error("%s\n", err->message);
    _fail(file, line);
}

const char *scratch_folder(Arena *arena)
{
    char *path = text_format(arena, "%s/varve-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    assert_non_null(mkdtemp(path));
    PUSH(arena, &scratch_folders, path);
    return path;
}

const char *shared_path(Arena *arena, const char *relative)
{
    char *path = NEW(arena, char, PATH_MAX);
    if (!realpath(path_join(arena, "../shared", relative), path)) {
        print_message("skipped: ../shared/%s is absent\n", relative);
        skip();
    }
    return path;
}

const char *read_text_file(Arena *arena, const char *path)
{
    Bytes content = {"", 0};
    Error err;
    assert_ok(file_read(arena, path, SIZE_MAX, &content, &err), err);
    return content.data;
}

void write_text_file(const char *path, const char *text)
{
    Error err;
    assert_ok(file_write(path, (Bytes){text, strlen(text)}, &err), err);
}

Table parse_csv(Arena *arena, const char *text)
{
    CsvRows rows;
    Error err;
    assert_ok(csv_rows_split(arena, (Bytes){text, strlen(text)}, CSV_TRIM_SPACES, &rows, &err), err);
    assert_true(rows.count > 0);
    const Names header = rows.items[0];
    for (size_t row = 1; row < rows.count; row++)
        assert_int_equal(rows.items[row].count, header.count);

    Table table = {.rows = rows.count - 1};
    for (size_t column = 0; column < header.count; column++) {
        const char **texts = NEW(arena, const char *, table.rows);
        double *numbers = NEW(arena, double, table.rows);
        bool numeric = true;
        for (size_t row = 0; row < table.rows; row++) {
            const char *cell = rows.items[row + 1].items[column];
            texts[row] = *cell ? cell : NULL;
            numbers[row] = NAN;
            numeric &= !texts[row] || number_parse(texts[row], &numbers[row]);
        }
        table_add(arena, &table,
                  (Column){header.items[column], numeric ? numbers : NULL, numeric ? NULL : texts});
    }
    return table;
}

Table read_csv(Arena *arena, const char *path)
{
    return parse_csv(arena, read_text_file(arena, path));
}

static const Column *column_of(const Table *table, const char *name)
{
    const Column *column = table_find(table, name);
    if (!column)
        print_error("the table has no column '%s'\n", name);
    assert_non_null(column);
    return column;
}

const double *numbers_of(const Table *table, const char *column)
{
    const double *numbers = column_of(table, column)->numbers;
    assert_non_null(numbers);
    return numbers;
}

const char *text_at(Arena *arena, const Table *table, const char *column, size_t row)
{
    assert_true(row < table->rows);
    const char *text = cell_text(arena, column_of(table, column), row);
    return text ? text : "";
}

Table rows_where(Arena *arena, const Table *table, const char *column, const char *value)
{
    const Column *cells = column_of(table, column);
    VECTOR(uint32_t) rows = {0};
    for (uint32_t row = 0; row < table->rows; row++)
        if (cell_equals(cells, row, value))
            PUSH(arena, &rows, row);
    return table_take(arena, table, (Rows){rows.items, rows.count});
}

void run_in_pool(size_t threads, void (*work)(void *context), void *context)
{
    Pool *pool = pool_create(threads);
    pool_submit(pool, work, context);
    pool_destroy(pool);
}
