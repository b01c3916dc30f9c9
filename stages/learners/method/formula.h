/* What is learnt from what: turning a dataset into a learner's examples. */
#pragma once

#include "stages/data/selection.h"
#include "stages/learners/method/preprocess.h"

typedef enum { MISSING_STOP, MISSING_DROP } MissingRule;

/* The settings that `train` and `tune` share. Embed it as the member `formula`. */
typedef struct {
    const char *target;
    int task;
    Selection predictors;
    const char *weights;
    int missing;
    Preprocess preprocess;
} FormulaOptions;

#define FORMULA_PARAM(Options, field, of_type) \
    .name = #field, .type = &(of_type), .offset = offsetof(Options, formula.field)
#define PARAMS_FORMULA(Options) \
    {FORMULA_PARAM(Options, target, param_text), .help = "The column to predict."}, \
        {FORMULA_PARAM(Options, task, param_choice), .choices = target_type_names, \
         .help = "What the target is. By default text is classes, 0 and 1 are presence, and other numbers " \
                 "are a quantity."}, \
        {FORMULA_PARAM(Options, predictors, param_selection), \
         .help = "Taxa or numeric columns to predict from; by default all taxa."}, \
        {FORMULA_PARAM(Options, preprocess, param_list), .item = ITEM(param_preprocess_step, .help = ""), \
         .help = "Steps applied to the predictors, in order, and fitted anew in every fold."}, \
        {FORMULA_PARAM(Options, weights, param_text), \
         .help = "`balanced` gives every class the same total weight; any other word names a column of " \
                 "weights."}, \
    { \
        FORMULA_PARAM(Options, missing, param_choice), \
            .choices = WORDS("stop", "drop"), \
            .help = "What to do about samples that lack the target or a predictor; by default stop." \
    }

/* Those settings, resolved against a dataset. */
typedef struct {
    const char *target;
    TargetType type;
    Names columns, taxa; /* the predictors, in this order */
    const char *weights; /* a column, or NULL */
    bool balanced;
    MissingRule missing;
} Formula;

bool formula_resolve(Arena *arena, const FormulaOptions *options, const Dataset *data, Formula *out,
                     Error *err);
Names formula_predictors(Arena *arena, const Formula *formula);
/* Whether the learner can take such examples, after such steps. */
bool formula_suits(const Formula *formula, Preprocess preprocess, const LearnerType *learner, Error *err);

/* A dataset's usable samples as examples. */
typedef struct {
    const Dataset *source;
    Rows rows;    /* of the source: those used */
    Dataset data; /* those samples, with counts turned into proportions */
    Examples examples;
} TrainingSet;

bool formula_apply(Arena *arena, const Formula *formula, const Dataset *data, Notes *notes, TrainingSet *out,
                   Error *err);

void formula_save(const Formula *formula, Writer *to);
Formula formula_load(Reader *from);
