/* Any bytes as a recipe, through to its tasks: `make fuzz FUZZ=recipe`. Nothing is run or written. */
#include "engine/plan/plan.h"
#include "stages/catalog.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A tree's printed form stands in cache keys and bundles, so it must read back as the same tree. */
static void check_printing(Arena *arena, const Node *tree)
{
    Problems problems = {.arena = arena};
    const char *document = node_document(arena, tree);
    const Node *again =
        node_parse(arena, (Bytes){document, strlen(document)}, &(Origin){"printed", "."}, &problems);
    if (!again || !text_equal(node_flow(arena, again), node_flow(arena, tree)))
        abort();
}

/* `extends` would read whatever path the fuzzer came up with. */
static bool extends_another(Arena *arena, Bytes yaml)
{
    Problems problems = {.arena = arena};
    return node_entry(node_parse(arena, yaml, &(Origin){"recipe.yaml", "."}, &problems), "extends");
}

static void check_tasks(Arena *arena, const Plan *plan)
{
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const Task *task = &plan->tasks.items[i];
        if (i < 100 && !*task_title(arena, plan, task))
            abort();
        for (size_t slot = 0; slot < task->setup->input_count; slot++)
            for (size_t j = 0; j < task->links[slot].count; j++)
                if (task->links[slot].tasks[j] >= i)
                    abort(); /* an input must come first */
    }
}

static void check_recipe(Arena *arena, Bytes yaml)
{
    Problems problems = {.arena = arena};
    const Recipe *recipe = recipe_parse(arena, "recipe.yaml", yaml, &(Overrides){0}, &problems);
    const Plan *plan = recipe ? plan_recipe(arena, &varve_catalog, recipe, &problems) : NULL;
    if (plan && problems.raised == 0) {
        check_tasks(arena, plan);
        check_printing(arena, recipe_canonical(arena, recipe));
    } else if (!*problems_text(&problems)) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create();
    if (!extends_another(arena, (Bytes){data, size}))
        check_recipe(arena, (Bytes){data, size});
    arena_destroy(arena);
    return 0;
}
