#include "stages/catalog.h"

#include "stages/init/init.h"
#include "stages/learners/learner.h"
#include "stages/numerics/linalg.h"

#define STAGE(name) extern const StageType name##_stage;
#include "stages/stages.def"
#undef STAGE

static const StageType *const stages[] = {
#define STAGE(name) &name##_stage,
#include "stages/stages.def"
    NULL,
};

static const Family *const families[] = {&learner_family, NULL};

static const Command *const commands[] = {&init_command, NULL};

static void describe_machine(Arena *arena, Node *facts)
{
    node_append(arena, facts, node_scalar(arena, "blas_kernel", NULL),
                node_scalar(arena, linalg_kernel(), NULL));
}

const Catalog varve_catalog = {.stages = stages,
                               .families = families,
                               .describe_machine = describe_machine,
                               .machine_variable = "OPENBLAS_CORETYPE",
                               .commands = commands};
