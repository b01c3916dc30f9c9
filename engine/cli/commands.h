/* The engine's commands. Each prints for itself and returns the exit status. */
#pragma once

#include "engine/recipe/recipe.h"
#include "engine/stage/stage.h"

enum { EXIT_DONE, EXIT_TASK_FAILED, EXIT_BAD_USE, EXIT_EXPECTATION_FAILED };

typedef struct {
    Arena *arena;
    const Catalog *catalog;
    Names arguments; /* after the command's name, without the options */
    Overrides overrides;
    size_t threads;
    const char *out, *cache; /* NULL for the defaults */
    bool offline;
} Invocation;

int command_run(const Invocation *invocation);
int command_check(const Invocation *invocation);
int command_plan(const Invocation *invocation);
int command_show(const Invocation *invocation);
int command_reference(const Invocation *invocation);

/* Prints "varve: " and the message on standard error, and returns the status. */
int complain(int status, const char *format, ...) PRINTF_LIKE(2, 3);
