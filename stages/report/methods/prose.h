/* Filling in a Spec's `methods` for all the tasks of a stage at once. A stage's template is whole sentences
 * in the past tense. A learner's is a noun phrase that can follow "fitted by".
 *
 * Values. Where tasks differ, they are listed, or their range is given.
 *   {k}, {table.file}   a setting
 *   {found.NAME}        a stage_fact()
 *   {TABLE.COLUMN}      the cell of a table of one row
 *   {data}              an input: a space and its name, or nothing if it is the last described of its kind
 *   {inputs}, {over}    the names of all inputs; the axes gathered
 *
 * Styles, as in {k:words}.
 *   #sample, #taxon/taxa   a count and its noun
 *   %                      a share as a percentage
 *   words                  a name such as `max_bias` in words
 *   text                   as written
 *   or                     a list of alternatives
 *   count                  a list's length
 *   keys, =, each          a mapping's keys: alone, as "a = 1", or each before its condition
 *   learner                that learner's own template, and any other settings not at their defaults
 *   name                   an input's name, always
 *
 * Choices. Where tasks differ, each branch is given.
 *   [k:...]                    only if k is set, and is not false, 0 or empty
 *   [first:...]                only for the first stage of a type
 *   [m=a,b:...|m=c:...|:...]   the first branch that holds
 *
 * Citations, from references.def.
 *   @key, @key()   "Breiman 2001" and "Breiman (2001)" */
#pragma once

#include "engine/stage/overview.h"

/* Stands for a value that a template quotes and no task has. */
#define PROSE_GAP "[unknown]"

typedef struct {
    const Node *known; /* its settings, with `found` and its tables of one row */
    const char *const *labels;
} Witness;

typedef VECTOR(Witness) Witnesses;

/* What is kept from one stage's sentences to the next. The arrays start zeroed. */
typedef struct {
    Arena *arena;
    const Overview *overview;
    bool *cited;            /* by reference */
    bool *named;            /* by stage: a sentence refers to it */
    VECTOR(size_t) told;    /* the stages described so far, in order */
    const char *learners;   /* the last description of any */
    NameVector listed_axes; /* those whose labels the current stage's sentences have gone through */
} Telling;

/* The place in the overview of a stage that is known to be there. */
size_t stage_called(const Overview *overview, const char *name);
const char *prose_tell(Telling *telling, const StageOverview *stage, Witnesses tasks);
/* Whether the template is well formed, and names only settings, choices, tables and references that exist.
 * `type` is NULL for a learner. */
bool prose_check(Arena *arena, const Spec *spec, const StageType *type, Error *err);
