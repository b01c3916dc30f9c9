/* Reading each stage's settings, once for each combination of the axes that they mention. */
#include "engine/plan/steps.h"

#include "engine/base/index.h"

typedef struct {
    Arena *arena;
    Arena *scratch; /* cleared after each setup */
    const Sweep *sweep;
    Problems *problems;
    Stages stages;
    Names names;
    const Index *by_name;
    const Stage **last_taker; /* of each of `stages`, so that no stage lists an input twice */
} Reading;

static bool accepts(const Param *param, const ValueKind *kind)
{
    for (const ValueKind *const *accepted = param->kinds; accepted && *accepted; accepted++)
        if (*accepted == kind)
            return true;
    return !param->kinds;
}

static void refuse_kind(const Reading *job, const InputSetting *input, const Stage *given)
{
    NameVector kinds = {0}, fitting = {0};
    for (const ValueKind *const *kind = input->param->kinds; *kind; kind++)
        PUSH(job->scratch, &kinds, (*kind)->name);
    for (size_t i = 0; i < job->stages.count; i++)
        if (job->stages.items[i]->type && accepts(input->param, job->stages.items[i]->type->yields))
            PUSH(job->scratch, &fitting, job->stages.items[i]->name);
    const ValueKind *kind = given->type->yields;
    problem(job->problems, input->name,
            "'%s' needs a stage that yields: %s; but '%s' yields %s. Those that would do: %s", input->role,
            names_join(job->scratch, NAMES_OF(kinds), SIZE_MAX), given->name,
            kind ? text_format(job->scratch, "a %s", kind->name) : "only tables",
            fitting.count ? names_join(job->scratch, NAMES_OF(fitting), 12) : "none yet");
}

static size_t find_named(const Reading *job, const Node *name)
{
    const size_t found = index_find(job->by_name, name->text);
    if (found >= job->stages.count)
        problem(job->problems, name, "there is no stage '%s'; %s", name->text,
                names_hint(job->scratch, job->names, name->text));
    return found;
}

static Stage *find_input(const Reading *job, Stage *stage, const InputSetting *input)
{
    const char *name = input->name->text;
    const size_t found = find_named(job, input->name);
    if (found >= job->stages.count)
        return NULL;
    Stage *given = job->stages.items[found];
    if (given->type && given->type->gathers_all) {
        problem(job->problems, input->name, "'%s' runs after all other stages, so none can take it as input",
                name);
        return NULL;
    }
    if (given->type && !accepts(input->param, given->type->yields))
        refuse_kind(job, input, given);
    if (job->last_taker[found] != stage)
        PUSH(job->arena, &stage->inputs, given);
    job->last_taker[found] = stage;
    return given;
}

static const Node *read_settings(ParamReader *reader, const StageType *type, const Node *settings,
                                 const void **options)
{
    static const char *const common_keys[] = {"uses", "over", "export", "replicate"};
    reader->shared_keys = (Names){common_keys, COUNT_OF(common_keys) - !type->draws};
    return spec_read(reader, &type->spec, settings, options);
}

const void *setup_options(Arena *arena, const StageType *type, const Setup *setup)
{
    const void *options;
    read_settings(&(ParamReader){.arena = arena, .problems = &(Problems){.arena = arena}}, type,
                  setup->settings, &options);
    return options;
}

/* A type of setting may have made the node, in the scratch arena. */
static const Node *lasting(Arena *arena, const Node *node)
{
    if (!node)
        return NULL;
    Node *copy = node_new(arena, node->type, node);
    copy->text = node->text ? text_copy(arena, node->text) : NULL;
    return copy;
}

static void keep_inputs(const Reading *job, Stage *stage, const ParamReader *reader, Setup *setup)
{
    InputSetting *inputs = NEW(job->arena, InputSetting, reader->inputs.count);
    Stage **stages = NEW(job->arena, Stage *, reader->inputs.count);
    for (size_t i = 0; i < reader->inputs.count; i++) {
        const InputSetting *read = &reader->inputs.items[i];
        inputs[i] =
            (InputSetting){text_copy(job->arena, read->role), read->param, lasting(job->arena, read->name)};
        stages[i] = find_input(job, stage, read);
    }
    setup->inputs = inputs;
    setup->input_stages = stages;
    setup->input_count = reader->inputs.count;
}

static void keep_sources(Arena *arena, const ParamReader *reader, Setup *setup)
{
    SourceSetting *sources = NEW(arena, SourceSetting, reader->sources.count);
    for (size_t i = 0; i < reader->sources.count; i++) {
        const SourceSetting *read = &reader->sources.items[i];
        sources[i] = (SourceSetting){text_copy(arena, read->role),
                                     lasting(arena, read->file),
                                     lasting(arena, read->url),
                                     lasting(arena, read->sha256),
                                     read->sidecars,
                                     lasting(arena, read->credit)};
    }
    setup->sources = sources;
    setup->source_count = reader->sources.count;
}

static const Setup *read_setup(const Reading *job, Stage *stage, const Node *settings)
{
    Setup *setup = COPY(job->arena, Setup, (&(Setup){.settings = settings, .replicate = 1}), 1);
    ParamReader reader = {.arena = job->scratch, .problems = job->problems};
    const void *options;
    const Node *canonical = read_settings(&reader, stage->type, settings, &options);
    if (canonical) {
        setup->canonical = node_flow(job->arena, canonical);
        setup->draws = stage->type->draws && stage->type->draws(options);
    }
    reader.role = "replicate";
    if (node_get(settings, "replicate"))
        param_read(&reader, ITEM(param_int, .help = ""), node_get(settings, "replicate"), &setup->replicate);
    for (size_t i = 0; i < reader.stage_names.count; i++)
        find_named(job, reader.stage_names.items[i]);
    keep_inputs(job, stage, &reader, setup);
    keep_sources(job->arena, &reader, setup);
    arena_clear(job->scratch);
    return setup;
}

/* Goes by the setups read so far, so that a refusal need not wait until the limit is reached. */
static bool will_unfold_too_far(const Reading *job, const Stage *stage, size_t before, size_t done)
{
    const double each = (double)(*job->sweep->unfolded - before) / (double)done;
    const bool too_far = (double)before + each * (double)stage->setup_count > MOST_UNFOLDED;
    if (too_far)
        problem(job->problems, stage->key,
                "with the %zu tasks of '%s' the settings unfold past the limit of %d values; shorten an axis "
                "or a list",
                stage->setup_count, stage->name, MOST_UNFOLDED);
    return too_far;
}

static void read_setups(const Reading *job, Stage *stage, size_t most)
{
    const double count = fmin(sweep_size(job->sweep, stage->mentioned), (double)most);
    const size_t before = *job->sweep->unfolded;
    stage->setups = NEW(job->arena, const Setup *, (size_t)count);
    stage->setup_count = (size_t)count;
    /* A missing setting is the stage's fault, so it is reported at the stage's name. */
    Node *written = node_with(job->arena, stage->node, "uses", NULL);
    written->place = stage->key->place;
    Point point = {{0}};
    for (size_t i = 0; i < stage->setup_count && !problems_are_many(job->problems); i++) {
        sweep_move(job->sweep, stage->mentioned, i, &point);
        if (!sweep_excludes(job->sweep, stage->mentioned, &point))
            stage->setups[i] =
                read_setup(job, stage, substitute(job->arena, job->sweep, &point, written, job->problems));
        if (will_unfold_too_far(job, stage, before, i + 1))
            break;
    }
}

void stages_read(Arena *arena, const Sweep *sweep, Stages stages, size_t most_setups, Problems *problems)
{
    NameVector names = {0};
    for (size_t i = 0; i < stages.count; i++)
        PUSH(arena, &names, stages.items[i]->name);
    const Reading job = {.arena = arena,
                         .scratch = arena_create(),
                         .sweep = sweep,
                         .problems = problems,
                         .stages = stages,
                         .names = NAMES_OF(names),
                         .by_name = index_of_names(arena, NAMES_OF(names)),
                         .last_taker = NEW(arena, const Stage *, stages.count)};
    for (size_t i = 0; i < stages.count; i++)
        if (stages.items[i]->type)
            read_setups(&job, stages.items[i], most_setups);
    arena_destroy(job.scratch);
}
