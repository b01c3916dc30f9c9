/* `varve init`: a first recipe, written for a user's table or copied from the examples. */
#pragma once

#include "stages/data/read/options.h"
#include "stages/learners/learner.h"

extern const Command init_command;

typedef struct {
    const char *name, *yaml;
} Example;

/* Those in examples/, ending with {0}. The Makefile writes the definition. */
extern const Example init_examples[];

/* A table as `ingest` reads it. */
typedef struct {
    const Node *settings; /* of `ingest`, with its choices spelt out */
    Dataset data;
    Notes notes;
} Survey;

/* `given` holds `file`, and any other settings of `ingest` that the user named. */
bool init_survey(Arena *arena, const Node *given, Survey *out, Error *err);

/* A model that the table could support. */
typedef struct {
    const char *target; /* NULL if there is none */
    TargetType type;
    bool is_guess;
    Names other_targets;
    Names with_gaps; /* columns in which some samples must be left out for lack of a value */
    bool has_rare_classes;
    size_t samples;   /* those left */
    const char *site; /* a column by which samples come in groups, or NULL */
    size_t sites;
} Proposal;

enum { INIT_LEAST_CLASS = 5 };

/* Of the wanted column or, if that is NULL, of the likeliest. */
bool init_propose(Arena *arena, const Dataset *data, const char *wanted, Proposal *out, Error *err);

const char *init_recipe(Arena *arena, const char *name, const Survey *survey, const Proposal *proposal);
