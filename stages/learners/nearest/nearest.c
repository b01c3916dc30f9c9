#include "stages/learners/nearest/nearest.h"

#include <pthread.h>
#include <string.h>

/* Most stages that make or read a model never predict with it, so its samples are unpacked and indexed only
 * when one does. */
typedef struct {
    Arena *arena;
    Matrix x;     /* if it was fitted */
    Bytes packed; /* if it was loaded */
    pthread_mutex_t lock;
    const NeighbourIndex *index;
} Samples;

typedef struct {
    NearestRule rule;
    size_t count;
    Voters voters;
    Samples *samples;
} Nearest;

static Samples *samples_new(Arena *arena, Matrix x, Bytes packed)
{
    Samples *samples = NEW(arena, Samples, 1);
    *samples = (Samples){arena, x, packed, .lock = PTHREAD_MUTEX_INITIALIZER};
    return samples;
}

static const NeighbourIndex *index_of(const Nearest *model)
{
    Samples *samples = model->samples;
    pthread_mutex_lock(&samples->lock);
    if (!samples->index && samples->packed.data) {
        Reader from = reader_open(samples->arena, samples->packed);
        const Matrix x = matrix_load(&from);
        samples->index = neighbours_index_in_place(samples->arena, &x, model->rule.metric);
    } else if (!samples->index) {
        samples->index = neighbours_index(samples->arena, &samples->x, model->rule.metric);
    }
    pthread_mutex_unlock(&samples->lock);
    return samples->index;
}

bool nearest_vote(const NearestRule *rule, const Voters *voters, Neighbours list, double *out, size_t outputs)
{
    memset(out, 0, outputs * sizeof *out);
    double places = (double)rule->k, total = 0, nearest = NAN;
    for (const Neighbour *neighbour = list.items; neighbour < list.items + list.count && places > 0;
         neighbour++) {
        const uint32_t row = neighbour->row, times = voters->times ? voters->times[row] : 1;
        if (times == 0 || row == voters->left_out)
            continue;
        const double weight = voters->class_weights ? voters->class_weights[(size_t)voters->y[row]]
                              : voters->weights     ? voters->weights[row]
                                                    : 1;
        /* A heavy sample stands for copies, each of which takes a place. A light one still takes one. */
        const double width = weight > 1 ? weight : 1, taken = times * width < places ? times * width : places;
        double vote = taken * (weight / width);
        places -= taken;
        if (rule->weighted) {
            const double distance =
                neighbour->distance > rule->least_distance ? neighbour->distance : rule->least_distance;
            nearest = isnan(nearest) ? distance : nearest;
            vote *= distance == nearest ? 1 : nearest / distance;
        }
        if (voters->type == TARGET_QUANTITY)
            out[0] += vote * voters->y[row];
        else
            out[(size_t)voters->y[row]] += vote;
        total += vote;
    }
    for (size_t i = 0; i < outputs; i++)
        out[i] = total > 0 ? out[i] / total : NAN;
    return places <= 0;
}

bool nearest_has_enough(const NearestRule *rule, size_t samples, Error *err)
{
    if (samples < rule->k)
        return fail(err, "k is %zu, which is more than the %zu sample%s to train on; lower k", rule->k,
                    samples, plural(samples));
    return true;
}

const Neighbours *nearest_find(Arena *arena, const NearestRule *rule, const NeighbourIndex *index,
                               const NeighbourSearch *search)
{
    Neighbours *lists = neighbours_find(arena, index, search);
    for (size_t i = 0; rule->assemblages && i < search_count(search); i++)
        if (!(matrix_row_sum(&search->x, search_row(search, i)) > 0))
            lists[i].count = 0;
    return lists;
}

bool nearest_fit(NearestRuleOf rule_of, const Fit *fit, const void **fitted, Error *err)
{
    const Examples *examples = fit->examples;
    const NearestRule rule = rule_of(fit->options, examples->units);
    if (!nearest_has_enough(&rule, examples->x.rows, err))
        return false;
    const Nearest model = {rule,
                           examples->x.rows,
                           {examples->type, examples->y, examples->weights, .left_out = NOT_FOUND},
                           samples_new(fit->arena, examples->x, (Bytes){0})};
    *fitted = COPY(fit->arena, Nearest, &model, 1);
    return true;
}

void nearest_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch)
{
    const Nearest *model = fitted;
    const NeighbourSearch search = {queries->x, queries->unknown, .k = model->rule.k};
    const Neighbours *lists = nearest_find(scratch, &model->rule, index_of(model), &search);
    for (size_t i = 0; i < queries->x.rows; i++)
        nearest_vote(&model->rule, &model->voters, lists[i], matrix_row(&out->values, i),
                     out->values.columns);
}

static void save_samples(const Samples *samples, Writer *to)
{
    Writer packing = {0};
    if (!samples->packed.data)
        matrix_save(&samples->x, &packing);
    const Bytes packed =
        samples->packed.data ? samples->packed : (Bytes){packing.bytes.data, packing.bytes.size};
    write_size(to, packed.size);
    write_array(to, packed.data, packed.size, 1);
    writer_free(&packing);
}

void nearest_save(const void *fitted, Writer *to)
{
    const Nearest *model = fitted;
    write_size(to, model->rule.metric.distance);
    write_number(to, model->rule.metric.p);
    write_size(to, model->rule.metric.percent);
    write_size(to, model->rule.k);
    write_size(to, model->rule.weighted);
    write_number(to, model->rule.least_distance);
    write_size(to, model->rule.assemblages);
    save_samples(model->samples, to);
    write_size(to, model->count);
    write_size(to, model->voters.type);
    WRITE_ARRAY(to, model->voters.y, model->count);
    write_size(to, model->voters.weights != NULL);
    if (model->voters.weights)
        WRITE_ARRAY(to, model->voters.weights, model->count);
}

const void *nearest_load(Reader *from)
{
    Nearest *model = NEW(from->arena, Nearest, 1);
    model->rule.metric.distance = (Distance)read_size(from);
    model->rule.metric.p = read_number(from);
    model->rule.metric.percent = read_size(from);
    model->rule.k = read_size(from);
    model->rule.weighted = read_size(from);
    model->rule.least_distance = read_number(from);
    model->rule.assemblages = read_size(from);
    const size_t bytes = read_count(from);
    const void *packed = from->borrows ? read_in_place(from, bytes) : read_array(from, bytes, 1);
    model->samples = samples_new(from->arena, (Matrix){0}, (Bytes){packed, bytes});
    model->count = read_count(from);
    model->voters.type = (TargetType)read_size(from);
    model->voters.y = READ_ARRAY(from, double, model->count);
    model->voters.weights = read_size(from) ? READ_ARRAY(from, double, model->count) : NULL;
    model->voters.left_out = NOT_FOUND;
    return model;
}
