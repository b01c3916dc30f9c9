/* Help and reference pages, made from the parameter tables. */
#pragma once

#include "engine/stage/stage.h"

/* For a terminal: every type of stage and every member of a family, a line each. */
const char *help_index(Arena *arena, const Catalog *catalog);
/* For a terminal; NULL and a suggestion if nothing has that name. */
const char *help_topic(Arena *arena, const Catalog *catalog, const char *name, Error *err);

/* Markdown. */
const char *help_stages_page(Arena *arena, const Catalog *catalog);
const char *help_family_page(Arena *arena, const Family *family);
