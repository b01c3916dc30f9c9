/* The learners `tree` and `forest`: their settings and their tables. */
#include "stages/learners/trees/fitting.h"
#include "stages/learners/trees/plan.h"

extern const LearnerType tree_learner, forest_learner;

#define MAX_FEATURES \
    PARAM_NUMBER_OR_WORD(TreeOptions, max_features), \
        .min = 0, .above_min = true, .max = INFINITY, \
        .choices = WORDS("all", "sqrt", "log2", "third", "auto"), \
        .help = \
            "How many predictors to draw for each split: a count, a fraction below 1, or a rule, rounded " \
            "down. `auto` is `sqrt` for classes and presence and `third` for a quantity."

#define MIN_SPLIT PARAM_INT(TreeOptions, min_split), .min = 2, .max = INFINITY

// clang-format off
#define SHARED_PARAMS \
    {PARAM_CHOICE(TreeOptions, criterion), .choices = WORDS("gini", "entropy", "squared_error"), \
     .help = "The impurity that splits reduce. Unless set, `gini` for classes and presence (for which " \
             "`squared_error` is the same thing) and `squared_error` for a quantity."}, \
    {PARAM_CHOICE(TreeOptions, splitter), .fallback = "best", .choices = WORDS("best", "random"), \
     .help = "Try every threshold of a predictor, or one drawn evenly from its range in the node."}, \
    {PARAM_REAL(TreeOptions, min_split_fraction), .fallback = "0", .min = 0, .max = 1, \
     .help = "As `min_split`, as a fraction of the training samples, rounded up. The larger applies."}, \
    {PARAM_INT(TreeOptions, min_leaf), .fallback = "1", .min = 1, .max = INFINITY, \
     .help = "The fewest samples on either side of a split."}, \
    {PARAM_REAL(TreeOptions, min_leaf_fraction), .fallback = "0", .min = 0, .max = 0.5, \
     .help = "As `min_leaf`, as a fraction of the training samples, rounded up. The larger applies."}, \
    {PARAM_INT(TreeOptions, max_depth), .min = 1, .max = INFINITY, \
     .help = "The most splits on the way to a leaf. No limit unless set."}, \
    {PARAM_REAL(TreeOptions, min_gain), .fallback = "0", .min = 0, .max = INFINITY, \
     .help = "The least fall in impurity, times the node's share of all weight, for which a node is split " \
             "(scikit-learn's `min_impurity_decrease`)."}
// clang-format on

static const Param tree_params[] = {
    {MAX_FEATURES, .fallback = "all"},
    {MIN_SPLIT, .fallback = "2", .help = "The fewest samples in a node that is split."},
    SHARED_PARAMS,
    {PARAM_REAL(TreeOptions, cp), .fallback = "0", .min = 0, .max = 1,
     .help = "Prune the grown tree: the price of a split, as a fraction of the error of a tree with none "
             "(rpart's `cp`). 0 prunes nothing."},
    {PARAM_CHOICE(TreeOptions, class_weight), .fallback = "none", .choices = WORDS("none", "balanced"),
     .help = "`balanced` gives every class the same total weight."},
    {0},
};

static const Param forest_params[] = {
    {PARAM_INT(TreeOptions, trees), .fallback = "500", .min = 1, .max = 1000000, .help = "How many trees."},
    {MAX_FEATURES, .fallback = "auto"},
    {MIN_SPLIT, .help = "The fewest samples in a node that is split. Unless set, 2 for classes and 5 for "
                        "presence or a quantity."},
    SHARED_PARAMS,
    {PARAM_CHOICE(TreeOptions, class_weight), .fallback = "none",
     .choices = WORDS("none", "balanced", "balanced_subsample"),
     .help = "Give every class the same total weight: among all training samples (`balanced`), or among "
             "those drawn for each tree (`balanced_subsample`)."},
    {PARAM_BOOL(TreeOptions, bootstrap), .fallback = "true",
     .help = "Grow each tree on samples drawn with replacement. Otherwise each tree has them all."},
    {PARAM_REAL(TreeOptions, sample_fraction), .fallback = "1", .min = 0, .above_min = true, .max = 1,
     .help = "The draws for each tree, as a fraction of the training samples."},
    {0},
};

static bool check(const void *options, Error *err)
{
    const TreeOptions *opt = options;
    const NumberOrWord features = opt->max_features;
    if (features.word == UNSET_CHOICE && features.number > 1 && features.number != floor(features.number))
        return fail(err, "max_features is %g; give a whole number, or a fraction below 1", features.number);
    if (opt->trees && !opt->bootstrap && opt->sample_fraction != 1)
        return fail(err, "sample_fraction needs 'bootstrap: true'");
    return true;
}

static bool tree_draws(const void *options)
{
    const TreeOptions *opt = options;
    return opt->splitter == SPLITTER_RANDOM || opt->max_features.word != FEATURES_ALL;
}

static bool forest_draws(const void *options)
{
    (void)options;
    return true;
}

static bool tree_fit_batch(const Batch *batch)
{
    return trees_fit_batch(&tree_learner, batch);
}

static bool forest_fit_batch(const Batch *batch)
{
    return trees_fit_batch(&forest_learner, batch);
}

const LearnerType tree_learner = {
    .spec =
        {.name = "tree",
         .summary = "One decision tree: a chain of thresholds on single predictors.",
         .details =
             "A classification or regression tree (CART; Breiman, Friedman, Olshen & Stone 1984). Each node "
             "takes the split that most reduces its weighted impurity, found exactly. The threshold lies "
             "midway between the two values that it parts, and values up to it go left. Of equal splits the "
             "first tried wins; with all predictors and the best splitter they are tried in order of name, "
             "so nothing is random. If none of the `max_features` drawn can split a node, more are drawn "
             "until one can. A leaf predicts its weighted mean or class shares.\n\n"
             "The settings mean what they do in scikit-learn, except that `max_features: 1` and `1.0` are "
             "both one predictor. As there, `min_split` and `min_leaf` count samples whatever their weights. "
             "By default the tree grows until its leaves are pure, so its probabilities are 0 or 1: raise "
             "`min_leaf` for graded ones, or use `forest`. A tree never predicts beyond the range of its "
             "training values.\n\n"
             "`cp` is cost-complexity pruning: it keeps the smallest subtree with the least sum of error and "
             "price, so a weak split stays if those below it pay for it. As in rpart, the error for classes "
             "is the weight misclassified. For a quantity or presence it is the impurity, as in rpart's "
             "regression trees. `{type: tree, cp: 0.01, min_split: 20, min_leaf: 7}` has rpart's defaults "
             "and mostly gives its tree; the two may settle ties differently, and rpart sometimes drops a "
             "branch that would pay. In a search, all values of `cp` share one grown tree.",
         .methods =
             "a decision tree (@breiman1984)[splitter=random: with random thresholds], split by "
             "[criterion=entropy:entropy|found.task=quantity:squared error|:Gini impurity] among "
             "[max_features=auto:[found.task=quantity:a third of the|:the square root of the number "
             "of]|max_features=sqrt:the square root of the number of|max_features=log2:the binary logarithm "
             "of the number of|max_features=third:a third of the|max_features=all:all|:{max_features} of "
             "the] predictors[cp: and pruned at a complexity of {cp}]",
         .params = tree_params,
         .options_size = sizeof(TreeOptions),
         .check = check},
    .learns = LEARNS_CLASSES | LEARNS_QUANTITY | LEARNS_PRESENCE,
    .takes_weights = true,
    .draws = tree_draws,
    .fit = trees_fit,
    .predict = forest_predict,
    .save = forest_save,
    .load = forest_load,
    .fit_batch = tree_fit_batch,
};

const LearnerType forest_learner = {
    .spec = {.name = "forest",
             .summary = "A random forest: the mean of many trees, each grown on a resample.",
             .details =
                 "Each tree is grown as by `tree`, on a bootstrap sample and with predictors drawn afresh at "
                 "every node (Breiman 2001). The forest predicts the mean of its trees' leaf means or class "
                 "shares. `splitter: random` with `bootstrap: false` gives extremely randomised trees "
                 "(Geurts, Ernst & Wehenkel 2006).\n\n"
                 "All samples are equally likely to be drawn, and a sample's weight is multiplied by the "
                 "times it was. As in scikit-learn, `min_split` and `min_leaf` count the distinct samples "
                 "drawn, about 63% of all, so a `min_split_fraction` above that leaves nothing to split.\n\n"
                 "In a search, candidates that differ only in `trees`, `min_split`, `min_split_fraction`, "
                 "`max_depth` or `min_gain` share their trees, with the same results as if each were grown "
                 "alone. A forest never predicts beyond the range of its training values, and draws extreme "
                 "values towards the mean.",
             .methods =
                 "a random forest (@breiman2001) of {trees:#tree}[splitter=random: with random thresholds "
                 "(@geurts2006)], split by [criterion=entropy:entropy|found.task=quantity:squared "
                 "error|:Gini impurity] among [max_features=auto:[found.task=quantity:a third of the|:the "
                 "square root of the number of]|max_features=sqrt:the square root of the number "
                 "of|max_features=log2:the binary logarithm of the number of|max_features=third:a third of "
                 "the|max_features=all:all|:{max_features} of the] predictors",
             .params = forest_params,
             .options_size = sizeof(TreeOptions),
             .check = check},
    .learns = LEARNS_CLASSES | LEARNS_QUANTITY | LEARNS_PRESENCE,
    .takes_weights = true,
    .draws = forest_draws,
    .fit = trees_fit,
    .predict = forest_predict,
    .block_numbers = FOREST_BLOCK_NUMBERS,
    .save = forest_save,
    .load = forest_load,
    .fit_batch = forest_fit_batch,
};
