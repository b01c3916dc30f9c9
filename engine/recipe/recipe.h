/* A recipe as read: `extends` and the command line's overrides applied, and all but its stages checked. */
#pragma once

#include "engine/recipe/extends.h"
#include "engine/recipe/sweep.h"
#include "engine/stage/param.h"

enum { RECIPE_FORMAT = 1 };

/* What the command line changes. */
typedef struct {
    Names assignments;  /* "name=YAML" */
    const char *seed;   /* may be NULL */
    RecipeTexts *texts; /* may be NULL; see recipe_file_read() */
} Overrides;

/* An expected figure, such as a paper's, and where in the results to find ours. */
typedef struct {
    const char *stage, *table, *column, *value, *source, *differs, *ours;
    MAP_OF(const char *) row; /* without keys, the one item is a row's number */
    double tolerance;
    const Node *node;
} Expectation;

typedef struct {
    const char *folder; /* as seen from the working folder */
    const char *name;   /* its file's, without the ending */
    const char *title, *description;
    uint64_t seed;
    const Node *root;
    const Node *stages; /* a mapping */
    Sweep sweep;
    VECTOR(Expectation) expectations;
} Recipe;

/* The keys that this module reads, for the schema and the reference. */
extern const Spec recipe_heading_spec, expectation_spec;

/* Returns NULL if there is nothing to go on with. Lesser problems leave a recipe whose stages can be checked.
 */
const Recipe *recipe_load(Arena *arena, const char *path, const Overrides *overrides, Problems *problems);
/* The same, from text that stands for the file at `path`. */
const Recipe *recipe_parse(Arena *arena, const char *path, Bytes yaml, const Overrides *overrides,
                           Problems *problems);

/* A path that a recipe wrote, as seen from the folder of the recipe being run. */
const char *recipe_path(Arena *arena, const Node *path);
/* The recipe with its keys sorted, all but the labels of axes, whose order means something. */
const Node *recipe_canonical(Arena *arena, const Recipe *recipe);
