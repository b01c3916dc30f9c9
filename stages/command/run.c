#include "stages/command/run.h"

#include "engine/base/file.h"
#include "engine/base/process.h"
#include "engine/base/scratch.h"
#include "engine/base/visible.h"

#include <stdio.h>
#include <string.h>

/* Of the program's output, as much as a message holds. */
enum { SHOWN_BYTES = 1400 };

#define OUTPUT_MARGIN "    | "

const char *command_program(const CommandOptions *options)
{
    if (options->program || !options->script)
        return options->program;
    const char *name = options->script->file.name;
    return text_ends_with(name, ".py")                                ? "python3"
           : text_ends_with(name, ".R") || text_ends_with(name, ".r") ? "Rscript"
                                                                      : NULL;
}

Execution command_execution(Arena *arena, const void *options)
{
    const CommandOptions *opt = options;
    NameVector words = {0};
    PUSH(arena, &words, command_program(opt));
    if (opt->script || opt->code) /* with its folder, so that no name can pass for an option */
        PUSH(arena, &words, text_format(arena, "./%s", opt->script ? opt->script->file.name : CODE_FILE));
    for (size_t i = 0; i < opt->arguments.count; i++)
        PUSH(arena, &words, opt->arguments.items[i]);
    return (Execution){NAMES_OF(words), opt->code};
}

/* Copies and not links, so that the program can neither alter the user's files nor find others beside them.
 */
static bool lay_out(const StageCall *call, const char *folder, Error *err)
{
    const CommandOptions *options = call->options;
    Arena *arena = call->arena;
    if (!file_make_folders(path_join(arena, folder, OUTPUTS_FOLDER "/."), err))
        return false;
    for (size_t i = 0; i <= options->files.count; i++) {
        const NamedFile *named = i < options->files.count ? options->files.items[i] : options->script;
        if (named &&
            !file_copy(stage_file(call, named->file), path_join(arena, folder, named->file.name), err))
            return false;
    }
    return (!options->code || file_write(path_join(arena, folder, CODE_FILE),
                                         (Bytes){options->code, strlen(options->code)}, err)) &&
           command_write_inputs(call, folder, err);
}

/* The end of the log, which is where programs say what went wrong. */
static const char *last_output(Arena *arena, const char *log)
{
    char *text = NEW(arena, char, SHOWN_BYTES);
    size_t size = 0;
    FILE *file = fopen(log, "re");
    if (file) {
        fseek(file, -SHOWN_BYTES, SEEK_END); /* fails, and stays at the start, if there is less */
        size = fread(text, 1, SHOWN_BYTES, file);
        fclose(file);
    }
    bool whole = size < SHOWN_BYTES;
    while (size > 0 && text[size - 1] == '\n')
        size--;
    const char *shown = text_visible(arena, (Bytes){text, size}, OUTPUT_MARGIN);
    for (; strlen(shown) > SHOWN_BYTES || (*shown & 0xC0) == 0x80; shown++)
        whole = false;
    return size ? text_format(arena, ". It printed:\n" OUTPUT_MARGIN "%s%s", whole ? "" : "...", shown) : "";
}

static bool execute(const StageCall *call, Launch launch, Error *err)
{
    const char *program = line_visible(call->arena, launch.arguments.items[0]);
    int status;
    if (!process_run_tethered(call->arena, launch, &status, err))
        return fail_within(err, "the program '%s'", program);
    if (status > 128 && sigdescr_np(status - 128))
        return fail(err, "%s ended with status %d (%s)", program, status, sigdescr_np(status - 128));
    return status == 0 || fail(err, "%s ended with status %d", program, status);
}

static bool run_in(const StageCall *call, const char *scratch, Error *err)
{
    Arena *arena = call->arena;
    Rng rng = call->rng;
    /* R takes no seed above 2^31 - 1. */
    const char *const environment[] = {text_format(arena, "VARVE_SEED=%zu", rng_below(&rng, INT32_MAX)),
                                       text_format(arena, "TMPDIR=%s", scratch),
                                       text_format(arena, "PWD=%s/work", scratch)};
    const Launch launch = {.arguments = command_execution(arena, call->options).words,
                           .folder = path_join(arena, scratch, "work"),
                           .environment = {environment, COUNT_OF(environment)},
                           .log = path_join(arena, scratch, "varve.log")};
    if (!lay_out(call, launch.folder, err))
        return false;
    return (execute(call, launch, err) && command_read_outputs(call, launch.folder, err)) ||
           fail(err, "%s%s", err->message, last_output(arena, launch.log));
}

bool command_stage_run(const StageCall *call, Error *err)
{
    ScratchFolder scratch;
    const bool ok = scratch_create(call->arena, &scratch, err) && run_in(call, scratch.path, err);
    scratch_remove(&scratch);
    return ok;
}
