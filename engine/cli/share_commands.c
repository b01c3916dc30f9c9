/* pack, verify and diff. */
#include "engine/base/identity.h"
#include "engine/base/visible.h"
#include "engine/cache/lease.h"
#include "engine/cli/commands.h"
#include "engine/cli/scratch.h"
#include "engine/cli/summary.h"
#include "engine/share/compare.h"
#include "engine/share/diff.h"
#include "engine/share/pack.h"

#include <stdio.h>

/* The same options, for another recipe that has them applied already. */
static bool prepare_other(const Invocation *invocation, const char *recipe, const char *cache, Run *run)
{
    Invocation other = *invocation;
    other.arguments = (Names){&recipe, 1};
    other.overrides = (Overrides){0};
    other.cache = cache;
    return prepare_run(&other, (Names){0}, STAGE_RUN, STAGE_RUN, run);
}

/* Whether the results were written, be they whole or not. The caller frees them. */
static bool run_to(Run *run, Results *results)
{
    Error err;
    const bool written =
        run_execute(run, results_prepare, results, &err) && results_commit(run->arena, results, &err);
    summarise_tasks(run);
    if (!written)
        complain(EXIT_TASK_FAILED, "%s", err.message);
    return written;
}

static void say_packed(Arena *arena, const Pack *pack, const char *path)
{
    size_t included = 0;
    for (const PackedFile *file = pack->files.items; file < pack->files.items + pack->files.count; file++) {
        included += file->included;
        if (!text_starts_with(file->name, PACK_RESULTS "/"))
            printf("%-9s %s (%s)\n", file->included ? "packed" : "left out",
                   file->included ? file->name : path_name(file->name),
                   size_text(arena, file->file.stamp.size));
    }
    for (size_t i = 0; i < pack->warnings.list.count; i++)
        fprintf(stderr, "warning: %s\n", pack->warnings.list.items[i].text);
    if (included < pack->files.count)
        puts("What has an address is left out; --with-data packs it too.");
    printf("Wrote %s, with the results: %zu files\n", path, included);
}

static int pack_run(const Invocation *invocation, const Run *original, const char *scratch)
{
    Arena *arena = invocation->arena;
    Pack pack;
    Error err;
    Run run;
    if (!pack_lay_out(original, scratch, invocation->with_data, &pack, &err))
        return complain(EXIT_BAD_USE, "%s", err.message);
    if (!prepare_other(invocation, path_join(arena, scratch, pack.recipe_name), original->store->folder,
                       &run))
        return EXIT_BAD_USE;
    const char *path = invocation->out ? invocation->out : text_format(arena, "%s.tar.gz", pack.name);
    Results results = {.folder = path_join(arena, scratch, PACK_RESULTS)};
    int status = EXIT_DONE;
    if (!run_to(&run, &results) || run_count(&run, TASK_FAILED) > 0)
        status = complain(EXIT_TASK_FAILED, "nothing was packed, because the recipe does not run to its end");
    else if (!pack_write(arena, &pack, &results, path, &err))
        status = complain(EXIT_TASK_FAILED, "%s", err.message);
    results_free(&results);
    if (status != EXIT_DONE)
        return status;
    const bool held = summarise_expectations(&results.expectations);
    say_packed(arena, &pack, path);
    return held ? EXIT_DONE : EXIT_EXPECTATION_FAILED;
}

static int pack_in(const Invocation *invocation, const char *scratch)
{
    Run original;
    if (!prepare_run(invocation, (Names){0}, STAGE_RUN, STAGE_RUN, &original))
        return EXIT_BAD_USE;
    Error unwritable;
    Lease *lease = lease_take(original.store, LEASE_RUN, &unwritable); /* downloads are read after the run */
    const int status = pack_run(invocation, &original, scratch);
    lease_give_up(lease);
    return status;
}

int command_pack(const Invocation *invocation)
{
    /* So that a slip cannot replace the recipe or its data. */
    if (invocation->out && !text_ends_with(invocation->out, ".tar.gz") &&
        !text_ends_with(invocation->out, ".tgz"))
        return complain(EXIT_BAD_USE, "--out names the archive, which must end in .tar.gz, not '%s'",
                        invocation->out);
    return in_scratch_folder(invocation, pack_in);
}

/* An archive's names and cells could otherwise overwrite the verdict on a terminal. */
static const char *describe(Arena *arena, const Compared *file)
{
    const FileComparison *found = &file->comparison;
    if (found->likeness == IDENTICAL)
        return line_visible(arena, file->name);
    return text_format(arena, "%s: %s%s", line_visible(arena, file->name), line_visible(arena, found->first),
                       found->count > 1 ? text_format(arena, "; and %zu more", found->count - 1) : "");
}

/* Returns whether all is as it was packed. */
static bool say_verdict(Arena *arena, const Unpacked *pack, Comparisons files)
{
    static const char *const words[] = {"identical", "within tolerance", "DIFFERENT"};
    size_t counts[COUNT_OF(words)] = {0};
    const Compared *first = NULL;
    for (size_t i = 0; i < pack->altered.count; i++)
        printf("%-17s %s\n", "ALTERED", line_visible(arena, pack->altered.items[i]));
    for (const Compared *file = files.items; file < files.items + files.count; file++) {
        const Likeness likeness = file->comparison.likeness;
        printf("%-17s %s\n", words[likeness], describe(arena, file));
        counts[likeness]++;
        if (likeness > (first ? first->comparison.likeness : IDENTICAL))
            first = file;
    }
    if (first && !text_equal(pack->program, program_identity))
        printf("It was packed by another build: Varve %s (%.12s), and this is %s (%.12s)\n",
               line_visible(arena, pack->version), line_visible(arena, pack->program), program_version,
               program_identity);
    if (first)
        printf("First diverged at %s\n", describe(arena, first));
    printf("%zu identical, %zu equal within tolerance, %zu different%s\n", counts[IDENTICAL],
           counts[WITHIN_TOLERANCE], counts[DIFFERENT],
           pack->altered.count ? "; the archive has been altered" : "");
    return counts[DIFFERENT] == 0 && pack->altered.count == 0;
}

/* Only the command line says what the rerun may do: nothing in an archive can set an option. */
static int verify_in(const Invocation *invocation, const char *scratch)
{
    Arena *arena = invocation->arena;
    const char *archive = invocation->arguments.items[0], *folder = path_join(arena, scratch, "archive");
    Unpacked pack;
    Error err;
    if (!pack_open(arena, archive, folder, &pack, &err))
        return complain(EXIT_BAD_USE, "%s", err.message);
    Run run;
    const Plan *plan = load_plan(invocation, pack.recipe);
    if (plan && !pack_confine(arena, plan, &err))
        return complain(EXIT_BAD_USE, "%s: %s", archive, err.message);
    Invocation confined = *invocation;
    confined.data_folder = path_join(arena, folder, PACK_PUBLISHED);
    if (!plan || !prepare_other(&confined, pack.recipe, path_join(arena, scratch, "cache"), &run))
        return EXIT_BAD_USE;
    Results results = {.folder = invocation->out ? invocation->out : path_join(arena, scratch, "rerun"),
                       .shared = true};
    const bool written = run_to(&run, &results);
    const bool same =
        written && say_verdict(arena, &pack,
                               compare_results(arena, run.plan, path_join(arena, folder, PACK_RESULTS),
                                               pack.results, &results, invocation->tolerance));
    results_free(&results);
    const bool ran = written && run_count(&run, TASK_FAILED) == 0;
    return !ran && pack.altered.count == 0 ? EXIT_TASK_FAILED : same ? EXIT_DONE : EXIT_EXPECTATION_FAILED;
}

int command_verify(const Invocation *invocation)
{
    return in_scratch_folder(invocation, verify_in);
}

int command_diff(const Invocation *invocation)
{
    const char *first = invocation->arguments.items[0], *second = invocation->arguments.items[1], *text;
    if (file_is_folder(first) != file_is_folder(second))
        return complain(EXIT_BAD_USE, "give two recipes or two results folders; only %s is a folder",
                        file_is_folder(first) ? first : second);
    if (file_is_folder(first)) {
        Error err;
        text = diff_results(invocation->arena, first, second, invocation->tolerance, &err);
        if (!text)
            return complain(EXIT_BAD_USE, "%s", err.message);
    } else {
        const Plan *before = load_plan(invocation, first), *now = load_plan(invocation, second);
        if (!before || !now)
            return EXIT_BAD_USE;
        text = diff_recipes(invocation->arena, before, now);
    }
    fputs(*text ? text : "No differences\n", stdout);
    return EXIT_DONE;
}
