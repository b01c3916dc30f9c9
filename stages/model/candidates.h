/* The settings that `tune` tries: drawn from ranges, crossed as a grid, or listed. */
#pragma once

#include "stages/learners/learner.h"

typedef enum { RANGE_UNIFORM, RANGE_LOG_UNIFORM, RANGE_INTEGER, RANGE_CHOICE } RangeType;

typedef struct {
    RangeType type;
    double low, high;
    const Node *choices; /* a list */
} Range;

extern const ParamType param_range;
/* A mapping of a learner's settings, kept as a `const Node *` until the learner is known. */
extern const ParamType param_candidate;

typedef enum { SEARCH_RANDOM, SEARCH_GRID } SearchMethod;

typedef struct {
    Variant learner; /* the settings that do not vary */
    MAP_OF(Range) search;
    int method;
    long draws, steps;
    LIST_OF(const Node *) candidates;
} CandidateOptions;

/* Whether the learner has each of the settings, and accepts the ends of each range. */
bool candidates_check(const CandidateOptions *options, Error *err);

typedef struct {
    const Node *varied; /* the settings that the search chose */
    Variant learner;    /* with no spec if the learner refuses them together */
    const char *refusal;
} Candidate;

typedef VECTOR(Candidate) Candidates;

/* The listed ones, then those of the ranges. */
Candidates candidates_make(Arena *arena, const CandidateOptions *options, Rng rng);
