/* Where the data came from, as far as the recipe says. */
#pragma once

#include "engine/stage/table.h"

typedef struct {
    NameVector known;   /* an entry for each file with a credit or an address */
    NameVector unknown; /* the names of the others */
} Origins;

/* From Overview.sources. */
Origins origins_of(Arena *arena, const Table *sources);
