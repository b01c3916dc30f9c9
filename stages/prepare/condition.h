/* A test of a column's cells, as `where` gives it: a value, a list, a range or a pattern. */
#pragma once

#include "engine/base/notes.h"
#include "engine/stage/param.h"
#include "engine/stage/table.h"

typedef struct {
    Names is, except; /* `items` is set if given */
    double from, to, above, below;
    const char *match;
    int missing; /* UNSET_CHOICE, or the position in "false", "true" */
} Condition;

typedef MAP_OF(Condition) Conditions;

extern const ParamType param_condition;
#define PARAM_CONDITIONS(Options, field) \
    PARAM_TYPED(Options, field, param_map, Conditions), .item = ITEM(param_condition, .help = "")

/* Clears the flag of each row that does not meet the condition. Warns of listed values that never occur. */
bool condition_apply(Arena *arena, const Condition *condition, const Column *column, size_t rows,
                     Notes *notes, bool *keep, Error *err);
/* The distinct values of a column, in order of appearance. */
Names column_values(Arena *arena, const Column *column, size_t rows);
/* Sets the flag of each row that holds one of the values, and returns those that no row holds. */
Names column_flag_values(Arena *arena, const Column *column, size_t rows, Names values, bool *flags);
