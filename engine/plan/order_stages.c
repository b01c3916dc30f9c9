#include "engine/plan/steps.h"

typedef enum { UNSEEN, ON_PATH, PLACED } Visit;

typedef struct {
    Arena *arena;
    Plan *plan;
    Problems *problems;
    Visit *visits; /* by a stage's `position`, which is provisional until the end */
    Stages path;
} Ordering;

static void refuse_cycle(const Ordering *job, const Stage *again)
{
    Buffer cycle = {0};
    for (size_t i = 0; i < job->path.count; i++)
        if (cycle.size > 0 || job->path.items[i] == again)
            buffer_format(&cycle, "%s -> ", job->path.items[i]->name);
    problem(job->problems, again->key,
            "these stages need each other in a cycle: %s%s; change one of their inputs",
            buffer_finish(&cycle, job->arena), again->name);
}

static void refuse_axes(const Ordering *job, const Stage *stage, AxisSet axes, const char *reason)
{
    if (axes)
        problem(job->problems, node_get(stage->node, "over"), "'%s' cannot gather '%s': %s", stage->name,
                job->plan->recipe->sweep.axes[first_axis(axes)].name, reason);
}

static void settle_axes(const Ordering *job, Stage *stage)
{
    AxisSet single = 0, gathered = 0;
    bool sound = stage->setup_count > 0, can_gather = false;
    const char *fault = NULL;
    for (size_t i = 0; i < stage->setup_count; i++) {
        const Setup *setup = stage->setups[i];
        for (size_t slot = 0; setup && slot < setup->input_count; slot++) {
            const Stage *input = setup->input_stages[slot];
            can_gather |= setup->inputs[slot].param->gathers;
            sound &= input && input->setup_count > 0;
            *(setup->inputs[slot].param->gathers ? &gathered : &single) |= input ? input->axes : 0;
            if (!fault && input && __builtin_popcountll(input->axes & stage->over) < 2)
                fault = setup->inputs[slot].param->one_axis_fault;
        }
    }
    stage->axes = (stage->mentioned | single | gathered) & ~stage->over;
    if (stage->type && stage->type->gathers_all && stage->axes)
        problem(job->problems, stage->key, "'%s' covers the whole run, so it cannot vary over an axis",
                stage->name);
    if (!sound)
        return;
    refuse_axes(job, stage, stage->over & stage->mentioned, "its own settings mention that axis");
    refuse_axes(job, stage, stage->over & single & ~stage->mentioned,
                can_gather
                    ? "an input that takes one task at a time varies over it"
                    : "this type of stage takes one task at a time, and its tables hold all tasks anyway");
    refuse_axes(job, stage, stage->over & ~(stage->mentioned | single | gathered),
                "none of its inputs varies over it");
    if (fault)
        problem(job->problems, stage->key, "in '%s', %s", stage->name, fault);
}

static void place(Ordering *job, Stage *stage)
{
    Visit *visit = &job->visits[stage->position];
    if (*visit == ON_PATH)
        refuse_cycle(job, stage);
    if (*visit != UNSEEN)
        return;
    *visit = ON_PATH;
    PUSH(job->arena, &job->path, stage);
    for (size_t i = 0; i < stage->inputs.count; i++)
        place(job, stage->inputs.items[i]);
    job->path.count--;
    *visit = PLACED;
    settle_axes(job, stage);
    PUSH(job->arena, &job->plan->stages, stage);
}

/* A stage may have its own copy of its type. */
static bool is_of_type(const Stage *stage, const StageType *type)
{
    return stage->type == type ||
           (stage->type && type && type->shape.apply && text_equal(stage->type->spec.name, type->spec.name));
}

/* By the catalogue's order of types, which follows the course of an analysis, and then as they came. */
static Stages by_type(Arena *arena, const Catalog *catalog, Stages stages)
{
    Stages sorted = {0};
    const StageType *const *type = catalog->stages;
    do /* the closing NULL picks up the stages whose type is wrong */
        for (size_t i = 0; i < stages.count; i++)
            if (is_of_type(stages.items[i], *type))
                PUSH(arena, &sorted, stages.items[i]);
    while (*type++);
    return sorted;
}

void stages_order(Arena *arena, const Catalog *catalog, Stages stages, Plan *plan, Problems *problems)
{
    Ordering job = {
        .arena = arena, .plan = plan, .problems = problems, .visits = NEW(arena, Visit, stages.count)};
    stages = by_type(arena, catalog, stages);
    for (size_t i = 0; i < stages.count; i++)
        stages.items[i]->position = i;
    Stage *last = NULL;
    for (size_t i = 0; i < stages.count; i++) {
        Stage *stage = stages.items[i];
        if (!stage->type || !stage->type->gathers_all)
            place(&job, stage);
        else if (last)
            problem(problems, stage->key, "'%s' and '%s' would both write the top of the results; keep one",
                    last->name, stage->name);
        else
            last = stage;
    }
    if (last)
        place(&job, last);
    for (size_t i = 0; i < plan->stages.count; i++)
        plan->stages.items[i]->position = i;
}
