#include "stages/learners/mat.h"

#include "stages/learners/nearest/nearest.h"

typedef struct {
    long k;
    int distance;
    bool weighted;
} Options;

static const Param params[] = {
    {PARAM_INT(Options, k), .fallback = "5", .min = 1, .max = INFINITY,
     .help = "The number of analogues. `evaluate` also scores every smaller number."},
    {PARAM_CHOICE(Options, distance), .fallback = "sq_chord", .choices = distance_names,
     .help = "How unlike two assemblages are."},
    {PARAM_BOOL(Options, weighted), .fallback = "false", .help = "Weight the analogues by 1 / distance."},
    {0},
};

static NearestRule rule_of(const void *options, Units units)
{
    const Options *opt = options;
    return (NearestRule){.metric = {.distance = (Distance)opt->distance, .percent = units == UNITS_PERCENT},
                         .k = (size_t)opt->k,
                         .weighted = opt->weighted,
                         .least_distance = 1e-6,
                         .assemblages = true};
}

static bool has_abundances(const Examples *examples, Error *err)
{
    const Matrix *x = &examples->x;
    for (size_t i = 0; examples->units == UNITS_OTHER && i < x->rows * x->columns; i++)
        if (x->values[i] < 0)
            return fail(err,
                        "mat compares abundances, but '%s' has the value %g; for such predictors use knn",
                        examples->predictors.items[i % x->columns], x->values[i]);
    return true;
}

static bool fit(const Fit *call, const void **fitted, Error *err)
{
    return has_abundances(call->examples, err) && nearest_fit(rule_of, call, fitted, err);
}

static bool fit_batch(const Batch *batch)
{
    Error err;
    return has_abundances(batch->examples, &err) && nearest_fit_batch(rule_of, batch);
}

static size_t most_steps(const void *options)
{
    return (size_t)((const Options *)options)->k;
}

const LearnerType mat_learner = {
    .spec = {.name = "mat",
             .summary = "The modern analogue technique: the mean of the k most similar training assemblages.",
             .details = "For classes, a probability is that class's share of the analogues. Percentages are "
                        "taken as proportions, and rows are not rescaled. With a and b the proportions of a "
                        "taxon in two samples, and sums over taxa:\n\n"
                        "| `distance` | is |\n|---|---|\n"
                        "| `sq_chord` | sum (√a − √b)² |\n"
                        "| `sq_euclidean` | sum (a − b)² |\n"
                        "| `sq_chi_squared` | sum (a − b)² / (a + b) |\n"
                        "| `chord`, `euclidean`, `chi_squared` | the square roots of those |\n"
                        "| `manhattan` | sum abs(a − b) |\n"
                        "| `bray` | sum abs(a − b) / sum (a + b) |\n\n"
                        "A fossil taxon that the training set lacks counts in every distance. A sample with "
                        "none of the training taxa gets no estimate. Of equally distant samples the earlier "
                        "is taken. Weights treat distances below 1e-6 as 1e-6, so a perfect analogue gives a "
                        "finite estimate. Sample weights act as in `knn`.\n\n"
                        "Results equal rioja's, except that leave-one-out always drops the sample itself, "
                        "where rioja may drop an identical twin. Neighbouring sites make good analogues, so "
                        "leave-one-out flatters this method more than most: score it on spatial blocks too.",
             .methods = "the modern analogue technique (@overpeck1985), as the [weighted:inverse-distance "
                        "weighted ]mean of the {k:#closest analogue} by [distance=sq_chord:squared "
                        "chord|distance=sq_euclidean:squared Euclidean|distance=sq_chi_squared:squared "
                        "chi-squared|distance=chi_squared:chi-squared|distance=euclidean:Euclidean|distance="
                        "manhattan:Manhattan|distance=bray:Bray–Curtis|:chord] distance",
             .params = params,
             .options_size = sizeof(Options)},
    .learns = LEARNS_CLASSES | LEARNS_QUANTITY | LEARNS_PRESENCE,
    .takes_weights = true,
    .feels_weight_scale = true,
    .needs_shares = true,
    .fit = fit,
    .predict = nearest_predict,
    .save = nearest_save,
    .load = nearest_load,
    .fit_batch = fit_batch,
    .steps_setting = "k",
    .most_steps = most_steps,
};

DistanceMetric analogue_metric(const Variant *learner, Units units)
{
    const Options usual = {.distance = DISTANCE_SQ_CHORD};
    return rule_of(learner_of(learner) == &mat_learner ? learner->options : &usual, units).metric;
}

/* `own`, if not NULL, holds the training row that each query is, and so must pass over. */
static const Neighbour *find_nearest(Arena *arena, DistanceMetric metric, const Matrix *training,
                                     const Queries *queries, const uint32_t *own)
{
    Arena *scratch = arena_create();
    const NeighbourSearch search = {queries->x, queries->unknown, .k = own ? 2 : 1};
    const Neighbours *lists = neighbours_find(scratch, neighbours_index(scratch, training, metric), &search);
    Neighbour *nearest = NEW(arena, Neighbour, search.x.rows);
    for (size_t i = 0; i < search.x.rows; i++) {
        const size_t at = own && lists[i].count > 0 && lists[i].items[0].row == own[i];
        nearest[i] = at < lists[i].count ? lists[i].items[at] : (Neighbour){.distance = NAN};
    }
    arena_destroy(scratch);
    return nearest;
}

const Neighbour *nearest_analogues(Arena *arena, DistanceMetric metric, const Matrix *training,
                                   const Queries *queries)
{
    return find_nearest(arena, metric, training, queries, NULL);
}

const Neighbour *nearest_others(Arena *arena, DistanceMetric metric, const Matrix *training, Rows rows)
{
    const Queries queries = {.x = matrix_take_rows(arena, training, rows.items, rows.count)};
    return find_nearest(arena, metric, training, &queries, rows.items);
}
