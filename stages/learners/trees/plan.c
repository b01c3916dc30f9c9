#include "stages/learners/trees/plan.h"

/* ranger and randomForest stop there too: smaller nodes cost time and add only noise to a mean. */
enum { FOREST_MIN_SPLIT = 5 };

static size_t columns_to_try(NumberOrWord setting, const Examples *examples)
{
    const double columns = (double)examples->x.columns;
    const double by_word[] = {
        [FEATURES_ALL] = columns,
        [FEATURES_SQRT] = sqrt(columns),
        [FEATURES_LOG2] = log2(columns),
        [FEATURES_THIRD] = columns / 3,
        [FEATURES_AUTO] = examples->type == TARGET_QUANTITY ? columns / 3 : sqrt(columns),
    };
    const double wanted = setting.word != UNSET_CHOICE ? by_word[setting.word]
                          : setting.number < 1         ? setting.number * columns
                                                       : setting.number;
    return (size_t)fmax(1, fmin(wanted, columns));
}

static size_t least_samples(long count, double fraction, size_t samples)
{
    const size_t by_fraction = (size_t)ceil(fraction * (double)samples);
    return by_fraction > (size_t)count ? by_fraction : (size_t)count;
}

bool plan_make(const TreeOptions *options, const Training *training, Plan *out, Error *err)
{
    const Examples *examples = training->examples;
    if (examples->type == TARGET_QUANTITY && options->class_weight != BALANCE_NONE)
        return fail(err, "class_weight needs classes, but the target is a quantity; leave it out");
    if (examples->type == TARGET_QUANTITY && options->criterion != UNSET_CHOICE &&
        options->criterion != CRITERION_SQUARED_ERROR)
        return fail(err, "that criterion needs classes, but the target is a quantity; use squared_error");

    const size_t samples = training->rows.count, tries = columns_to_try(options->max_features, examples);
    const long usual_split = options->trees && examples->type != TARGET_CLASSES ? FOREST_MIN_SPLIT : 2;
    const long min_split = options->min_split == UNSET_INT ? usual_split : options->min_split;
    const bool random_thresholds = options->splitter == SPLITTER_RANDOM;
    *out = (Plan){
        .rule = {.entropy = options->criterion == CRITERION_ENTROPY,
                 .random_thresholds = random_thresholds,
                 .random_columns = options->trees || random_thresholds || tries < examples->x.columns,
                 .tries = tries,
                 .min_leaf = least_samples(options->min_leaf, options->min_leaf_fraction, samples)},
        .balance = options->class_weight,
        .draws = options->bootstrap ? (size_t)fmax(1, round(options->sample_fraction * (double)samples)) : 0,
        .trees = options->trees ? (size_t)options->trees : 1,
        .limits = {.min_split = least_samples(min_split, options->min_split_fraction, samples),
                   .max_depth = options->max_depth == UNSET_INT ? SIZE_MAX : (size_t)options->max_depth,
                   .min_gain = options->min_gain},
        .complexity = {.cp = options->cp, .counts_errors = examples->type == TARGET_CLASSES},
    };
    return true;
}

bool plans_share_trees(const Plan *a, const Plan *b)
{
    return a->rule.entropy == b->rule.entropy && a->rule.random_thresholds == b->rule.random_thresholds &&
           a->rule.random_columns == b->rule.random_columns && a->rule.tries == b->rule.tries &&
           a->rule.min_leaf == b->rule.min_leaf && a->balance == b->balance && a->draws == b->draws;
}

/* For all the examples, of which those that the tree does not see get 0. */
static const double *tree_weights(Arena *scratch, const Plan *plan, const Training *training, Rng *rng)
{
    const Examples *examples = training->examples;
    const Rows rows = training->rows;
    uint32_t *times = NEW(scratch, uint32_t, rows.count);
    for (size_t i = 0; i < plan->draws; i++)
        times[rng_below(rng, rows.count)]++;
    double *weights = NEW(scratch, double, examples->x.rows);
    double *class_totals = NEW(scratch, double, examples->classes.count);
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t row = rows.items[i];
        const double given = training->weights ? training->weights[i] : 1;
        weights[row] = plan->draws ? given * times[i] : given;
        if (plan->balance != BALANCE_NONE)
            class_totals[(size_t)examples->y[row]] +=
                plan->balance == BALANCE_EACH_TREE ? weights[row] : given;
    }
    for (size_t i = 0; plan->balance != BALANCE_NONE && i < rows.count; i++) {
        const double total = class_totals[(size_t)examples->y[rows.items[i]]];
        weights[rows.items[i]] /= total > 0 ? total : 1;
    }
    return weights;
}

Tree plan_grow(Arena *scratch, const Plan *plan, const Training *training, Rng rng, size_t number)
{
    Rng own = rng_derive(rng, number);
    const TreeTask task = {.ranks = training->ranks,
                           .y = training->examples->y,
                           .classes = training->examples->classes.count,
                           .weights = tree_weights(scratch, plan, training, &own),
                           .rule = plan->rule,
                           .limits = plan->limits,
                           /* The worth of a split depends on all that is below it. */
                           .queries = plan->complexity.cp > 0 ? NULL : training->queries};
    return tree_grow(scratch, &task, own);
}

PackedTree plan_pack(Arena *arena, const Plan *plan, const Tree *tree, size_t classes, Arena *scratch)
{
    return tree_pack(arena, tree, classes, tree_prune(scratch, tree, &plan->limits, plan->complexity),
                     scratch);
}
