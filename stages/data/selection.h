/* Choosing columns or taxa: a list, {from:, to:}, {after:} or {match:}, each with an optional `except`, or
 * `none`. */
#pragma once

#include "engine/stage/param.h"

typedef struct Selection Selection;

struct Selection {
    bool given;
    Names names; /* `items` is set for a list, and for `none`, which is the empty one */
    const char *from, *to, *after, *match;
    const Selection *except;
};

extern const ParamType param_selection;
#define PARAM_SELECTION(Options, field) PARAM_TYPED(Options, field, param_selection, Selection)

/* A flag for each of `among`. A name that is not there is an error, which calls it a `what`. */
bool selection_apply(Arena *arena, const Selection *selection, Names among, const char *what, bool **chosen,
                     Error *err);
