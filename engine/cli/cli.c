#include "engine/cli/cli.h"

#include "engine/base/identity.h"
#include "engine/base/number.h"
#include "engine/base/pool.h"
#include "engine/cli/commands.h"
#include "engine/cli/help.h"

#include <getopt.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 1024 };

static int command_help(const Invocation *invocation);

typedef struct {
    const char *name, *usage, *summary;
    size_t least, most; /* arguments */
    int (*run)(const Invocation *invocation);
} EngineCommand;

static const EngineCommand commands[] = {
    {"run", "RECIPE [STAGE...]", "run what is stale, and write the results", 1, SIZE_MAX, command_run},
    {"check", "RECIPE", "validate without running", 1, 1, command_check},
    {"plan", "RECIPE [STAGE...]", "say what would run, and why", 1, SIZE_MAX, command_plan},
    {"show", "RECIPE STAGE [TABLE]", "print a table as CSV, running what it needs", 2, 3, command_show},
    {"help", "[STAGE|LEARNER]", "describe a type of stage or a learner", 0, 1, command_help},
    {"reference", "FOLDER", "write the JSON schemas and the reference pages", 1, 1, command_reference},
};

static const char options_help[] =
    "Options:\n"
    "  -j, --jobs N        use N threads (default: all cores); results are the same for any N\n"
    "  --set NAME=VALUE    change a parameter or an axis; VALUE is YAML\n"
    "  --seed N            change the recipe's seed\n"
    "  --out DIR           write results here (default: results/RECIPE beside the recipe)\n"
    "  --cache DIR         keep the cache here (default: VARVE_CACHE, or .varve beside the recipe)\n"
    "  --offline           never use the network (or set VARVE_OFFLINE=1)\n"
    "  --version           print the version\n"
    "\n"
    "Exit status: 0 done, 1 a task failed, 2 bad recipe or usage, 3 an expectation failed.\n";

int complain(int status, const char *format, ...)
{
    Buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    fprintf(stderr, "varve: %s\n", text.data);
    buffer_free(&text);
    return status;
}

static void print_usage(Arena *arena, const Catalog *catalog, FILE *to)
{
    fputs("Varve runs a recipe of stages, and reruns only what an edit made stale.\n\nCommands:\n", to);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(to, "  varve %-34s %s\n", text_format(arena, "%s %s", commands[i].name, commands[i].usage),
                commands[i].summary);
    for (const Command *const *command = catalog->commands; command && *command; command++)
        fprintf(to, "  varve %-34s %s\n", text_format(arena, "%s %s", (*command)->name, (*command)->usage),
                (*command)->summary);
    fprintf(to, "\n%s", options_help);
}

static int command_help(const Invocation *invocation)
{
    const Catalog *catalog = invocation->catalog;
    const char *topic = invocation->arguments.count ? invocation->arguments.items[0] : NULL;
    bool is_command = false;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        is_command |= text_equal(commands[i].name, topic);
    for (const Command *const *command = catalog->commands; command && *command; command++)
        is_command |= text_equal((*command)->name, topic);
    if (!topic || is_command)
        print_usage(invocation->arena, catalog, stdout);
    Error err;
    const char *text = is_command ? ""
                       : topic    ? help_topic(invocation->arena, catalog, topic, &err)
                                  : help_index(invocation->arena, catalog);
    if (!text)
        return complain(EXIT_BAD_USE, "%s", err.message);
    fputs(text, stdout);
    return EXIT_DONE;
}

static const char *setting_from_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool read_threads(const char *text, size_t *threads, Error *err)
{
    double number;
    if (!number_parse(text, &number) || number < 1 || number > MOST_THREADS || number != trunc(number))
        return fail(err, "-j takes a whole number from 1 to %d, not '%s'", MOST_THREADS, text);
    *threads = (size_t)number;
    return true;
}

typedef enum { WANTS_COMMAND, WANTS_HELP, WANTS_VERSION } Wish;

static bool read_options(int argc, char **argv, Invocation *invocation, Wish *wish, Error *err)
{
    static const struct option options[] = {
        {"jobs", required_argument, NULL, 'j'},
        {"set", required_argument, NULL, 'S'},
        {"seed", required_argument, NULL, 'R'},
        {"out", required_argument, NULL, 'O'},
        {"cache", required_argument, NULL, 'C'},
        {"offline", no_argument, NULL, 'F'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    NameVector assignments = {0}, words = {0};
    optind = 0;
    for (int option; (option = getopt_long(argc, argv, "-:j:h", options, NULL)) != -1;) {
        if (option == '?' || option == ':' || (optarg && !*optarg && option != 1))
            return fail(err,
                        option == '?' ? "there is no option '%s'; 'varve help' lists them"
                                      : "'%s' needs a value",
                        argv[optind - 1 - (optarg == argv[optind - 1])]);
        if (option == 'j' && !read_threads(optarg, &invocation->threads, err))
            return false;
        if (option == 1 || option == 'S')
            PUSH(invocation->arena, option == 1 ? &words : &assignments, optarg);
        invocation->overrides.seed = option == 'R' ? optarg : invocation->overrides.seed;
        invocation->out = option == 'O' ? optarg : invocation->out;
        invocation->cache = option == 'C' ? optarg : invocation->cache;
        invocation->offline |= option == 'F';
        *wish = option == 'h' ? WANTS_HELP : option == 'V' ? WANTS_VERSION : *wish;
    }
    for (int i = optind; i < argc; i++)
        PUSH(invocation->arena, &words, argv[i]);
    invocation->overrides.assignments = NAMES_OF(assignments);
    invocation->arguments = NAMES_OF(words);
    return true;
}

static int run_catalog_command(Arena *arena, const Command *command, int argc, char **argv)
{
    NameVector arguments = {0};
    for (int i = 2; i < argc; i++)
        PUSH(arena, &arguments, argv[i]);
    Buffer out = {0};
    Error err;
    const bool ok = command->run(arena, NAMES_OF(arguments), &out, &err);
    fputs(buffer_finish(&out, arena), stdout);
    return ok ? EXIT_DONE : complain(EXIT_BAD_USE, "%s", err.message);
}

static int run_engine_command(Invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    invocation->arguments = (Names){invocation->arguments.items + 1, invocation->arguments.count - 1};
    NameVector known = {0};
    for (const EngineCommand *command = commands; command < commands + COUNT_OF(commands); command++) {
        PUSH(invocation->arena, &known, command->name);
        if (!text_equal(command->name, name))
            continue;
        if (invocation->arguments.count < command->least || invocation->arguments.count > command->most)
            return complain(EXIT_BAD_USE, "usage: varve %s %s", name, command->usage);
        return command->run(invocation);
    }
    for (const Command *const *command = invocation->catalog->commands; command && *command; command++)
        PUSH(invocation->arena, &known, (*command)->name);
    return complain(EXIT_BAD_USE, "there is no command '%s'; %s", name,
                    names_hint(invocation->arena, NAMES_OF(known), name));
}

static int dispatch(Arena *arena, const Catalog *catalog, int argc, char **argv)
{
    for (const Command *const *command = catalog->commands; argc > 1 && command && *command; command++)
        if (text_equal((*command)->name, argv[1]) && !text_equal(argv[2], "--help"))
            return run_catalog_command(arena, *command, argc, argv);

    const char *offline = setting_from_environment("VARVE_OFFLINE");
    Invocation invocation = {.arena = arena,
                             .catalog = catalog,
                             .threads = available_cores(),
                             .cache = setting_from_environment("VARVE_CACHE"),
                             .offline = offline && !text_equal(offline, "0")};
    Wish wish = WANTS_COMMAND;
    Error err;
    if (!read_options(argc, argv, &invocation, &wish, &err))
        return complain(EXIT_BAD_USE, "%s", err.message);
    if (wish == WANTS_VERSION) {
        printf("varve %s (%.12s)\n", program_version, program_identity);
        return EXIT_DONE;
    }
    if (wish == WANTS_COMMAND && invocation.arguments.count > 0)
        return run_engine_command(&invocation);
    print_usage(arena, catalog, wish == WANTS_HELP ? stdout : stderr);
    return wish == WANTS_HELP ? EXIT_DONE : EXIT_BAD_USE;
}

int cli_main(const Catalog *catalog, int argc, char **argv)
{
    /* Refits allocate and free the same few megabytes thousands of times. Left to itself, malloc() would hand
     * them back to the kernel each time, and then fault every page in again. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);

    Arena *arena = arena_create();
    int status = dispatch(arena, catalog, argc, argv);
    arena_destroy(arena);
    if (fflush(stdout) != 0 || ferror(stdout))
        status = complain(EXIT_TASK_FAILED, "cannot write to standard output; is the disk full?");
    return status;
}
