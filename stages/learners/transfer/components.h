/* The number of components of a model that has them: its settings, and the choice that `auto` makes. */
#pragma once

#include "stages/learners/transfer/transfer.h"

/* The first member of the learner's options. */
typedef struct {
    NumberOrWord components;
    long max_components;
    double significance;
} ComponentOptions;

enum { MOST_COMPONENTS = 50 };

#define PARAMS_COMPONENTS \
    {PARAM_NUMBER_OR_WORD(ComponentOptions, components), \
     .choices = WORDS("auto"), \
     .fallback = "auto", \
     .min = 1, \
     .max = MOST_COMPONENTS, \
     .help = "The number of components. `auto` adds them for as long as each lowers the leave-one-out " \
             "errors significantly. `train` decides that once, and refits keep the number."}, \
        {PARAM_INT(ComponentOptions, max_components), .fallback = "5", .min = 1, .max = MOST_COMPONENTS, \
         .help = "The most components that `auto` tries and that `evaluate` reports."}, \
    { \
        PARAM_REAL(ComponentOptions, significance), \
            .fallback = "0.05", .min = 0, .max = 1, .above_min = true, \
            .help = "`auto` adds a component if van der Voet's test gives a probability of this or less." \
    }

/* 0 while it is still `auto`. */
size_t components_count(const void *options);
/* The most that any of the settings has, or 0 if one is still `auto`. */
size_t components_largest(const void *const *options, size_t count);
/* The options with a number in place of `auto`. The learner's `fit` needs them when nothing has settled it.
 */
const void *components_decided(Arena *arena, const LearnerType *learner, const Fit *fit);
/* The remark for a fit whose data ran out after that many. */
const char *components_exhausted(Arena *arena, size_t extracted);

/* For a Spec and a LearnerType. */
bool components_check(const void *options, Error *err);
const Node *components_settle(const StageCall *call, const Variant *learner, const Examples *examples,
                              Error *err);
size_t components_most(const void *options);
