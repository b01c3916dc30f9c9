#include "stages/command/run.h"
#include "stages/data/file_setting.h"
#include "stages/data/grid/grid.h"

#include <ctype.h>
#include <string.h>

typedef CommandOptions Options;

enum { LONGEST_NAME = 100 };

static const Param file_params[] = {PARAMS_SOURCE_WITH(NamedFile, .keeps_name = true), {0}};
static const Spec file_spec = {.name = "a file", .params = file_params, .options_size = sizeof(NamedFile)};

static const Node *read_named_file(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    (void)param;
    return read_path_or_record(reader, &file_spec, node, field);
}

static const ParamType param_named_file = {"a path, or a mapping of `file`, `url`, `sha256` and `credit`",
                                           sizeof(void *), read_named_file,
                                           "{\"type\": [\"string\", \"object\"]}"};

static const Param input_params[] = {
    {PARAM_INPUT(CommandInput, stage), .required = true, .gathers = true, .help = "Any stage."},
    {PARAM_TEXT(CommandInput, table), .help = "Which of its tables."},
    {0},
};
static const Spec input_spec = {
    .name = "an input", .params = input_params, .options_size = sizeof(CommandInput)};

static const Node *read_input(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    if (node->type == NODE_SCALAR)
        node = node_with(reader->arena, node_new(reader->arena, NODE_MAP, node), "stage", node);
    return node->type == NODE_MAP ? spec_read(reader, &input_spec, node, field)
                                  : param_refuse(reader, node, param->type->form);
}

static const ParamType param_command_input = {"a stage's name, or a mapping of `stage` and `table`",
                                              sizeof(void *), read_input,
                                              "{\"type\": [\"string\", \"object\"]}"};

static const Node *read_kind(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    for (const ValueKind *const *kind = KINDS(&dataset_kind, &grid_kind); *kind; kind++)
        if (text_equal((*kind)->name, node->text)) {
            *(const ValueKind **)field = *kind;
            return node;
        }
    return param_refuse(reader, node, param->type->form);
}

static const ParamType param_kind = {"dataset or grid", sizeof(void *), read_kind,
                                     "{\"enum\": [\"dataset\", \"grid\"]}"};

static const Param params[] = {
    {PARAM(Options, script, param_named_file), .help = "The script, which is the program's first argument."},
    {PARAM_TEXT(Options, code), .help = "Or the script's text. Write `$$` for a dollar sign."},
    {PARAM_TEXT(Options, program),
     .help = "A name on the PATH, an absolute path, or `./NAME` for one of `files`. By default `Rscript` for "
             "a script that ends in .R, and `python3` for .py."},
    {PARAM_NAMES(Options, arguments), .help = "Passed after the script, each as one word."},
    {PARAM_LIST(Options, files), .item = ITEM(param_named_file, .help = ""),
     .help = "Other files that it reads. They are copied beside the script."},
    {PARAM_MAP(Options, inputs), .item = ITEM(param_command_input, .help = ""),
     .help = "Each is written to `inputs/NAME.csv`, or for a grid to `inputs/NAME.tif`."},
    {PARAM_NAMES(Options, tables), .help = "The tables that it writes, each to `outputs/NAME.csv`."},
    {PARAM(Options, yields, param_kind),
     .help = "What it writes for later stages, to `outputs/dataset.csv` or `outputs/grid.tif`."},
    {PARAM_NAMES(Options, id), .help = "The dataset's column of sample ids, as in `ingest`."},
    {PARAM_SELECTION(Options, taxa), .help = "Which of the dataset's columns are taxa, as in `ingest`."},
    {PARAM_CHOICE(Options, units), .choices = units_names, .help = "The dataset's units, as in `ingest`."},
    {0},
};

/* They become the names of files. */
static bool check_names(Names names, const char *setting, Error *err)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        bool fit = *name && strlen(name) <= LONGEST_NAME;
        for (const char *at = name; *at; at++)
            fit &= isalnum((unsigned char)*at) || strchr("_-", *at);
        if (!fit)
            return fail(err, "name %zu of '%s' cannot name a file; use up to %d letters, digits, '_' and '-'",
                        i + 1, setting, LONGEST_NAME);
        if (names_find(names, name) < i)
            return fail(err, "'%s' has '%s' twice", setting, name);
    }
    return true;
}

static bool check_outputs(const Options *options, Error *err)
{
    const ValueKind *kind = options->yields;
    if (options->tables.count == 0 && !kind)
        return fail(err, "say what it writes, with 'tables' or 'yields'");
    const char *const taken[] = {"notes", "verdict", kind ? kind->name : NULL, kind ? kind->view.name : NULL,
                                 kind ? kind->digest.name : NULL};
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (names_find(options->tables, taken[i]) != NOT_FOUND)
            return fail(err, "Varve has its own use for the name '%s'; call the table something else",
                        taken[i]);
    if (kind != &dataset_kind && (options->id.items || options->taxa.given || options->units != UNSET_CHOICE))
        return fail(err, "'id', 'taxa' and 'units' are for 'yields: dataset'");
    return check_names(options->tables, "tables", err);
}

/* How many of the things in the program's folder would have that name. */
static size_t count_named(const Options *options, const char *name)
{
    size_t count = text_equal(name, INPUTS_FOLDER) || text_equal(name, OUTPUTS_FOLDER);
    count += text_equal(name, options->script ? options->script->file.name
                              : options->code ? CODE_FILE
                                              : NULL);
    for (size_t i = 0; i < options->files.count; i++)
        count += text_equal(name, options->files.items[i]->file.name);
    return count;
}

static bool check(const void *settings, Error *err)
{
    const Options *options = settings;
    const char *program = command_program(options);
    if (options->script && options->code)
        return fail(err, "give 'script' or 'code', not both");
    if (!program || !*program)
        return fail(err, "it needs 'program', such as Rscript or python3");
    if (*program != '/' && strchr(program, '/') &&
        !(text_starts_with(program, "./") && count_named(options, program + 2)))
        return fail(err, "the program starts in a scratch folder, so give its name alone or its absolute "
                         "path, or list it in 'files' and write ./NAME");
    for (size_t i = 0; i < options->files.count + (options->script != NULL); i++) {
        const char *name = (i < options->files.count ? options->files.items[i] : options->script)->file.name;
        if (count_named(options, name) > 1)
            return fail(err, "two things in the program's folder would be called '%s'; rename the file",
                        name);
    }
    return check_names((Names){options->inputs.keys, options->inputs.count}, "inputs", err) &&
           check_outputs(options, err);
}

static void shape(Arena *arena, const void *settings, StageType *type)
{
    const Options *options = settings;
    TableSpec *tables = NEW(arena, TableSpec, options->tables.count + 1);
    for (size_t i = 0; i < options->tables.count; i++)
        tables[i] =
            (TableSpec){options->tables.items[i], TABLE_HEADLINE, "Written by the recipe's own command."};
    type->tables = tables;
    type->yields = options->yields;
}

const StageType command_stage = {
    .spec =
        {.name = "command",
         .summary = "Runs your own R or Python script, or any other program, on copies of its inputs.",
         .details =
             "It runs only under `--allow-commands`, without a shell, in a scratch folder, with a seed in "
             "`VARVE_SEED`. It is cached by its script, files, arguments and inputs, but not by the version "
             "of the program or its packages. [Your own steps](commands.md) has examples and the limits.",
         .methods =
             "A further step was carried out by [script.file:the script {script.file:text}|script:a "
             "script|code:code given in the recipe|:an outside program][program:, run with {program:text}].",
         .params = params,
         .options_size = sizeof(Options),
         .check = check},
    .shape = {WORDS("tables", "yields"), shape},
    .draws = always_draws,
    .executes = command_execution,
    .run = command_stage_run,
};
