/* What a recipe cannot show. The rest is in tests/program/test_sources.c. */
#include "tests/support/server.h"

#include "engine/base/file.h"
#include "engine/cache/download.h"

#include <string.h>

static void record(void *context, uint64_t done, uint64_t total)
{
    uint64_t *last = context;
    last[0] = done;
    last[1] = total;
}

TEST(reports_progress_and_replaces_what_was_there)
{
    const char *path = path_join(arena, scratch_folder(arena), "file");
    write_text_file(path, "something damaged");
    Server *server = SERVER_START(arena, reply_with(arena, "pollen"));
    uint64_t last[2] = {0};
    Error err;
    const bool ok = download(server_url(server, "/a"), hash_text("pollen"), path, record, last, &err);
    server_stop(server);
    assert_ok(ok, err);
    assert_string_equal(read_text_file(arena, path), "pollen");
    assert_int_equal(last[0], strlen("pollen"));
    assert_int_equal(last[1], strlen("pollen"));
}

TEST(fetches_an_empty_file_into_a_new_folder)
{
    const char *path = path_join(arena, scratch_folder(arena), "new/folder/file");
    Server *server = SERVER_START(arena, reply_with(arena, ""));
    Error err;
    const bool ok = download(server_url(server, "/a"), hash_text(""), path, NULL, NULL, &err);
    server_stop(server);
    assert_ok(ok, err);
    assert_string_equal(read_text_file(arena, path), "");
}

TEST(takes_only_web_addresses)
{
    const char *folder = scratch_folder(arena), *path = path_join(arena, folder, "copy");
    write_text_file(path_join(arena, folder, "original"), "pollen");
    Error err;
    assert_false(download(text_format(arena, "file://%s/original", folder), hash_text("pollen"), path, NULL,
                          NULL, &err));
    assert_contains(err.message, "must start with https:// or http://");
    assert_false(file_exists(path));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(reports_progress_and_replaces_what_was_there),
        CASE(fetches_an_empty_file_into_a_new_folder),
        CASE(takes_only_web_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
