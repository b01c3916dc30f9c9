/* Which of the things counted make up the sum, where a file says what each is: Tilia's and Neotoma's groups
 * (TRSH, AQVP, LABO), elements (pollen, stomate) and contexts (redeposited). */
#pragma once

#include "stages/data/read/options.h"

typedef struct {
    size_t count;
    const char **names;                                   /* NULL for one that is to be passed over */
    const char **groups, **elements, **contexts, **units; /* each NULL if the file has no such column */
} Variables;

/* Sets to NULL the names of those left out, and lengthens the names of those that must stay apart from a
 * taxon of the same name: "Pinus (stomate)". */
bool variables_choose(Arena *arena, Variables variables, const ReadOptions *options, Notes *notes,
                      Error *err);
