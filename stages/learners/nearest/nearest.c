#include "stages/learners/nearest/nearest.h"

#include <string.h>

typedef struct {
    NearestRule rule;
    Matrix x;
    Voters voters;
    const NeighbourIndex *index;
} Nearest;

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
    for (size_t i = 0; rule->assemblages && i < search->x.rows; i++)
        if (!(matrix_row_sum(&search->x, i) > 0))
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
                           examples->x,
                           {examples->type, examples->y, examples->weights, .left_out = NOT_FOUND},
                           neighbours_index(fit->arena, &examples->x, rule.metric)};
    *fitted = COPY(fit->arena, Nearest, &model, 1);
    return true;
}

void nearest_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch)
{
    const Nearest *model = fitted;
    const NeighbourSearch search = {queries->x, queries->unknown, model->rule.k, NULL};
    const Neighbours *lists = nearest_find(scratch, &model->rule, model->index, &search);
    for (size_t i = 0; i < queries->x.rows; i++)
        nearest_vote(&model->rule, &model->voters, lists[i], matrix_row(&out->values, i),
                     out->values.columns);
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
    matrix_save(&model->x, to);
    write_size(to, model->voters.type);
    WRITE_ARRAY(to, model->voters.y, model->x.rows);
    write_size(to, model->voters.weights != NULL);
    if (model->voters.weights)
        WRITE_ARRAY(to, model->voters.weights, model->x.rows);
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
    model->x = matrix_load(from);
    model->voters.type = (TargetType)read_size(from);
    model->voters.y = READ_ARRAY(from, double, model->x.rows);
    model->voters.weights = read_size(from) ? READ_ARRAY(from, double, model->x.rows) : NULL;
    model->voters.left_out = NOT_FOUND;
    model->index = neighbours_index(from->arena, &model->x, model->rule.metric);
    return model;
}
