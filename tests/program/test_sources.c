/* Finding and fetching the files that a recipe names by hash, from a server on loopback. */
#include "tests/support/project.h"
#include "tests/support/server.h"

#include "engine/base/file.h"

#include <fts.h>
#include <signal.h>
#include <stdlib.h>

static const char counts[] = "sample,Pinus,Betula\nS1,30,12\nS2,7,41\n";
static const char cut_reply[] = "HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n"
                                "the first part of a reply, which is longer than the whole of the right one";

static const char *stage_from(Arena *arena, const char *name, const char *url, const char *content)
{
    return text_format(arena, "  %s: {uses: ingest, url: '%s', sha256: '%s'}\n", name, url,
                       hash_hex(hash_text(content)).text);
}

static Project project_from(Arena *arena, const Server *server)
{
    return project_new(arena,
                       text_format(arena, "stages:\n%s",
                                   stage_from(arena, "core", server_url(server, "/counts.csv"), counts)));
}

static const char *cached_copy(Arena *arena, const Project *project)
{
    char *folder = text_copy(arena, project_path(project, ".varve/downloads"));
    FTS *walk = fts_open((char *const[]){folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    assert_non_null(walk);
    NameVector found = {0};
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F)
            PUSH(arena, &found, text_copy(arena, entry->fts_path));
    fts_close(walk);
    assert_true(found.count <= 1);
    return found.count ? found.items[0] : NULL;
}

static void assert_has_counts(const Project *project)
{
    const Table samples = project_show(project, "core", NULL);
    assert_int_equal(samples.rows, 2);
    assert_near(numbers_of(&samples, "Betula")[1], 41, 0);
}

/* The messages of a run that must fail, keep nothing, and have asked for just those paths. */
static const char *failure_from(Arena *arena, Server *server, const char *paths)
{
    const Project project = project_from(arena, server);
    const char *messages = project_run_failing(&project, 1);
    assert_string_equal(server_stop(server), paths);
    assert_null(cached_copy(arena, &project));
    assert_contains(messages, "cannot download http://127.0.0.1:");
    return messages;
}

TEST(follows_redirects_and_then_needs_no_network)
{
    Server *server =
        SERVER_START(arena, reply_status(arena, 301, "Location: /moved\r\n"),
                     reply_status(arena, 307, "Location: /again\r\n"), reply_with(arena, counts));
    const Project project = project_from(arena, server);
    assert_contains(project_run(&project).err,
                    text_format(arena, "downloading %s\n", server_url(server, "/counts.csv")));
    assert_has_counts(&project);
    assert_status(VARVE(&project, "run", "recipe.yaml", "--offline"), 0);
    assert_string_equal(server_stop(server), "/counts.csv /moved /again ");
}

static Project project_of_many_readers(Arena *arena, const Server *server)
{
    Buffer recipe = {0};
    buffer_text(&recipe, "stages:\n");
    for (int i = 0; i < 8; i++)
        buffer_format(&recipe, "  core%d: {uses: ingest, url: '%s', sha256: '%s', missing: gap%d}\n", i,
                      server_url(server, "/counts.csv"), hash_hex(hash_text(counts)).text, i);
    return project_new(arena, buffer_finish(&recipe, arena));
}

TEST(downloads_once_for_many_tasks)
{
    /* The pause after the first reply keeps the download going while the other tasks come to want it. */
    Server *server = SERVER_START(arena, reply_status(arena, 503, ""), reply_with(arena, counts));
    const Project project = project_of_many_readers(arena, server);
    assert_contains(VARVE(&project, "run", "recipe.yaml", "-j", "8").out, "8 ran, 0 cached, 0 failed");
    assert_string_equal(server_stop(server), "/counts.csv /counts.csv ");
}

TEST(fails_once_for_many_tasks)
{
    Server *server = SERVER_START(arena, reply_status(arena, 404, ""));
    const Project project = project_of_many_readers(arena, server);
    assert_contains(VARVE(&project, "run", "recipe.yaml", "-j", "8").out, "8 failed");
    assert_string_equal(server_stop(server), "/counts.csv ");
}

TEST(starts_again_after_a_cut_connection)
{
    Server *server = SERVER_START(arena, cut_reply, reply_with(arena, counts));
    const Project project = project_from(arena, server);
    assert_has_counts(&project);
    assert_string_equal(server_stop(server), "/counts.csv /counts.csv ");
}

TEST(gives_up_on_a_fault_that_does_not_pass)
{
    assert_contains(failure_from(arena, SERVER_START(arena, reply_status(arena, 503, "")),
                                 "/counts.csv /counts.csv /counts.csv /counts.csv "),
                    "status 503 (tried 4 times); try again later");
}

TEST(does_not_retry_a_missing_page)
{
    assert_contains(failure_from(arena, SERVER_START(arena, reply_status(arena, 404, "")), "/counts.csv "),
                    "status 404; check the address");
}

TEST(refuses_other_content)
{
    const char *messages =
        failure_from(arena, SERVER_START(arena, reply_with(arena, "other")), "/counts.csv ");
    assert_contains(messages, text_format(arena, "have SHA-256 %s, not %s", hash_hex(hash_text("other")).text,
                                          hash_hex(hash_text(counts)).text));
    const char *page = "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n<p>Sign in</p>";
    assert_contains(failure_from(arena, SERVER_START(arena, page), "/counts.csv "), "it is a web page");
}

TEST(is_not_redirected_to_a_local_file)
{
    const char *path = path_join(arena, scratch_folder(arena), "counts.csv");
    write_text_file(path, counts);
    Server *server =
        SERVER_START(arena, reply_status(arena, 302, text_format(arena, "Location: file://%s\r\n", path)));
    assert_contains(failure_from(arena, server, "/counts.csv "), "not HTTP or HTTPS");
}

TEST(is_not_redirected_for_ever)
{
    Server *server = SERVER_START(arena, reply_status(arena, 302, "Location: /a\r\n"));
    assert_contains(failure_from(arena, server, "/counts.csv /a /a /a /a /a /a /a /a /a /a "), "redirects");
}

TEST(refuses_a_file_over_the_limit_before_it_comes)
{
    Server *server =
        SERVER_START(arena, "HTTP/1.1 200 OK\r\nContent-Length: 50000000001\r\n\r\n" SERVER_HOLDS);
    assert_contains(failure_from(arena, server, "/counts.csv "), "over the limit of 50 GB");
}

TEST(leaves_nothing_when_it_is_killed)
{
    Server *server =
        SERVER_START(arena, text_format(arena, "%s" SERVER_HOLDS, cut_reply), reply_with(arena, counts));
    const Project project = project_from(arena, server);
    const pid_t process = project_start(&project, (const char *const[]){"run", "recipe.yaml", NULL});
    server_wait_until_holding(server);
    kill(process, SIGKILL);
    assert_status(project_wait(&project, process), 128 + SIGKILL);
    assert_null(cached_copy(arena, &project));
    assert_has_counts(&project);
    server_stop(server);
}

TEST(fetches_a_damaged_copy_again)
{
    Server *server = SERVER_START(arena, reply_with(arena, counts));
    const Project project = project_from(arena, server);
    project_run(&project);
    write_text_file(cached_copy(arena, &project), "sample,Pinus,Betula\nS1,30,12\nS2,7,99\n");
    assert_has_counts(&project);
    assert_string_equal(read_text_file(arena, cached_copy(arena, &project)), counts);
    assert_string_equal(server_stop(server), "/counts.csv /counts.csv ");
}

TEST(asks_for_nothing_when_checking_or_planning)
{
    Server *server = SERVER_START(arena, reply_with(arena, counts));
    const Project project = project_from(arena, server);
    assert_status(VARVE(&project, "check", "recipe.yaml"), 0);
    assert_status(VARVE(&project, "plan", "recipe.yaml"), 0);
    assert_string_equal(server_stop(server), "");
}

TEST(offline_lists_every_missing_file)
{
    Server *server = SERVER_START(arena, reply_with(arena, counts));
    const char *first = server_url(server, "/a.csv"), *second = server_url(server, "/b.csv");
    const Project project =
        project_new(arena, text_format(arena, "stages:\n%s%s", stage_from(arena, "a", first, "a"),
                                       stage_from(arena, "b", second, "b")));
    const Outcome by_option = VARVE(&project, "run", "recipe.yaml", "--offline");
    setenv("VARVE_OFFLINE", "1", 1);
    const Outcome by_variable = VARVE(&project, "run", "recipe.yaml");
    unsetenv("VARVE_OFFLINE");
    assert_string_equal(server_stop(server), "");
    assert_status(by_option, 2);
    assert_contains(by_option.err, first);
    assert_contains(by_option.err, second);
    assert_status(by_variable, 2);
    assert_string_equal(by_variable.err, by_option.err);
}

TEST(prefers_a_copy_under_the_data_folders)
{
    Server *server = SERVER_START(arena, reply_with(arena, counts));
    const Project project = project_from(arena, server);
    project_write(&project, "data/old/counts.csv", "other");
    setenv("VARVE_DATA", project_path(&project, "data"), 1);
    assert_contains(project_run_failing(&project, 1), "data/old/counts.csv has the SHA-256");
    project_write(&project, "data/new/counts.csv", counts);
    assert_has_counts(&project);
    unsetenv("VARVE_DATA");
    assert_string_equal(server_stop(server), "");
}

int main(void)
{
    unsetenv("VARVE_OFFLINE");
    unsetenv("VARVE_DATA");
    const struct CMUnitTest tests[] = {
        CASE(follows_redirects_and_then_needs_no_network),
        CASE(downloads_once_for_many_tasks),
        CASE(fails_once_for_many_tasks),
        CASE(starts_again_after_a_cut_connection),
        CASE(gives_up_on_a_fault_that_does_not_pass),
        CASE(does_not_retry_a_missing_page),
        CASE(refuses_other_content),
        CASE(is_not_redirected_to_a_local_file),
        CASE(is_not_redirected_for_ever),
        CASE(refuses_a_file_over_the_limit_before_it_comes),
        CASE(leaves_nothing_when_it_is_killed),
        CASE(fetches_a_damaged_copy_again),
        CASE(asks_for_nothing_when_checking_or_planning),
        CASE(offline_lists_every_missing_file),
        CASE(prefers_a_copy_under_the_data_folders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
