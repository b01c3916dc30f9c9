/* Settling one task whose inputs have all been settled. */
#pragma once

#include "engine/run/run.h"

typedef struct {
    const Run *run;
    size_t task;
    Arena *scratch;
    HashedFile *files;
    const Overview *overview;
    Bytes ingredients;
} Attempt;

/* Works out the task's key. If it cannot have one, sets its final state and returns false. */
bool task_find_key(Attempt *attempt);
/* Returns false if the task is still to be made, and otherwise sets its final state. With `verify`, its
 * objects are read through first. */
bool task_look_up(Attempt *attempt, bool verify);
/* Calls the stage and stores the record. */
void task_make(Attempt *attempt);
