/* The whole run, as a stage that gathers all others sees it. Nothing here depends on the order of the
 * recipe's keys, on where the project lies or on what was cached, because all of it is in that stage's key.
 */
#pragma once

#include "engine/stage/stage.h"

/* A note or an error, with names and paths filled in. */
typedef struct {
    const char *task; /* "learner=knn, k=3"; empty if the stage has no axes */
    NoteLevel level;
    const char *text;
} Remark;

typedef struct {
    const char *yaml;  /* with defaults filled in, and without names or paths */
    const Node *names; /* of inputs and files, by their roles, such as "data" or "table.file"; may be NULL */
} TaskSettings;

typedef struct {
    const char *name;
    const StageType *type;
    const char *part_of;  /* the stage that stands for it, if any; `notes` then holds only new warnings */
    const Node *settings; /* as written, in the order of the keys; `$name` is not replaced */
    Names inputs;         /* the stages that it takes */
    size_t task_count;    /* with those that failed or could not run */
    Members done;         /* for stage_products(); its axes are all of the stage's */
    const TaskSettings *task_settings; /* for each of those */
    VECTOR(Remark) notes;
    VECTOR(Remark) errors;
    size_t blocked; /* tasks that did not run because an input failed */
} StageOverview;

typedef struct {
    const char *title;       /* the recipe's, or else its file's name without the ending */
    const char *description; /* may be NULL */
    uint64_t seed;
    const char *recipe; /* as YAML, with `extends` and `--set` applied */
    /* Each after its inputs, and otherwise in the catalogue's order of types and by name. */
    const StageOverview *stages;
    size_t stage_count;
    Names draw_axes; /* those that no setting but `replicate` mentions: their tasks differ by chance alone */
    /* stage, table, row, column, expected, ours, tolerance, status (held, failed or known), source, reason
     */
    Table expectations;
    /* stage, file, sha256, url, credit; a side-car file follows its own, and has no url */
    Table sources;
} Overview;

const Overview *stage_overview(const StageCall *call);
