#include "stages/model/candidates.h"

enum { MOST_CANDIDATES = 100000 };

static const char *const range_names[] = {"uniform", "log_uniform", "integer", "choice", NULL};

static const Node *read_range(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    Arena *arena = reader->arena;
    Range *range = field;
    if (node->type == NODE_LIST)
        node = node_with(arena, NULL, "choice", node);
    const size_t type =
        node->count == 1 ? names_find(names_from(range_names), node->items[0].key->text) : NOT_FOUND;
    const Node *list = type == NOT_FOUND ? NULL : node->items[0].value;
    if (!list || list->type != NODE_LIST || list->count == 0)
        return param_refuse(reader, node, param->type->form);
    range->type = (RangeType)type;
    range->choices = node_sorted_deeply(arena, list);
    if (range->type == RANGE_CHOICE)
        return node_with(arena, NULL, "choice", range->choices);

    const bool numbers = list->count == 2 && node_to_number(list->items[0].value, &range->low) &&
                         node_to_number(list->items[1].value, &range->high);
    const char *fault = !numbers || range->low > range->high                  ? "two numbers, the lower first"
                        : range->type == RANGE_LOG_UNIFORM && range->low <= 0 ? "numbers above 0"
                        : range->type == RANGE_INTEGER &&
                                (range->low != trunc(range->low) || range->high != trunc(range->high))
                            ? "whole numbers"
                            : NULL;
    if (fault) {
        problem(reader->problems, list, "'%s' of '%s' needs %s", range_names[type], reader->role, fault);
        return NULL;
    }
    Node *ends = node_new(arena, NODE_LIST, list);
    node_append(arena, ends, NULL, node_number(arena, range->low));
    node_append(arena, ends, NULL, node_number(arena, range->high));
    return node_with(arena, NULL, range_names[type], ends);
}

const ParamType param_range = {
    "a list of choices, {uniform: [LOW, HIGH]}, {log_uniform: [LOW, HIGH]} or {integer: [LOW, HIGH]}",
    sizeof(Range),
    read_range,
    "{\"type\": [\"array\", \"object\"], \"propertyNames\": {\"enum\": [\"uniform\", \"log_uniform\", "
    "\"integer\", \"choice\"]}}",
};

static const Node *read_candidate(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    if (node->type != NODE_MAP)
        return param_refuse(reader, node, param->type->form);
    return *(const Node **)field = node_sorted_deeply(reader->arena, node);
}

const ParamType param_candidate = {"a mapping of the learner's settings", sizeof(const Node *),
                                   read_candidate, "{\"type\": \"object\"}"};

/* A point of a numeric range, from 0 at its low end to 1 at its high end. Ten digits can be copied into a
 * recipe. */
static const Node *value_at(Arena *arena, const Range *range, double share)
{
    const double value = range->type == RANGE_LOG_UNIFORM ? range->low * pow(range->high / range->low, share)
                                                          : range->low + share * (range->high - range->low);
    return node_scalar(arena, text_format(arena, "%.10g", value), NULL);
}

static double grid_size(const CandidateOptions *options, const Range *range)
{
    if (range->type == RANGE_CHOICE)
        return (double)range->choices->count;
    return range->type == RANGE_INTEGER ? range->high - range->low + 1 : (double)options->steps;
}

static const Node *grid_value(Arena *arena, const CandidateOptions *options, const Range *range, size_t step)
{
    if (range->type == RANGE_CHOICE)
        return range->choices->items[step].value;
    if (range->type == RANGE_INTEGER)
        return node_number(arena, range->low + (double)step);
    return value_at(arena, range, (double)step / (double)(options->steps - 1));
}

static const Node *random_value(Arena *arena, const CandidateOptions *options, const Range *range, Rng rng)
{
    if (range->type == RANGE_CHOICE || range->type == RANGE_INTEGER)
        return grid_value(arena, options, range, (size_t)(rng_uniform(&rng) * grid_size(options, range)));
    return value_at(arena, range, rng_uniform(&rng));
}

static double ranged_count(const CandidateOptions *options)
{
    double count = options->search.count == 0         ? 0
                   : options->method == SEARCH_RANDOM ? (double)options->draws
                                                      : 1;
    for (size_t i = 0; options->method == SEARCH_GRID && i < options->search.count; i++)
        count *= grid_size(options, &options->search.items[i]);
    return count;
}

/* Checks one setting by itself, since whether several go together differs from candidate to candidate. */
static bool check_setting(Arena *arena, const Spec *learner, const char *name, const Node *value, Error *err)
{
    NameVector known = {0};
    for (const Param *param = learner->params; param && param->name; param++) {
        PUSH(arena, &known, param->name);
        if (!text_equal(param->name, name))
            continue;
        Problems problems = {.arena = arena};
        ParamReader reader = {.arena = arena, .problems = &problems, .role = name};
        return value->type == NODE_NULL ||
               param_read(&reader, param, value, arena_zeroed(arena, 1, param->type->size)) ||
               fail(err, "for %s, %s", learner->name, problems.list.items[0].message);
    }
    return fail(err, "%s has no setting '%s'; %s", learner->name, name,
                names_hint(arena, NAMES_OF(known), name));
}

static bool check_range(Arena *arena, const CandidateOptions *options, const char *name, const Range *range,
                        Error *err)
{
    const Spec *learner = options->learner.spec;
    /* A random draw never falls on an end, so {uniform: [0, 1]} suits a setting that must be above 0. */
    const double margin = options->method == SEARCH_RANDOM && range->type == RANGE_UNIFORM ? 1e-6 : 0;
    if (range->type != RANGE_CHOICE)
        return check_setting(arena, learner, name, value_at(arena, range, margin), err) &&
               check_setting(arena, learner, name, value_at(arena, range, 1 - margin), err);
    for (size_t i = 0; i < range->choices->count; i++)
        if (!check_setting(arena, learner, name, range->choices->items[i].value, err))
            return false;
    return true;
}

bool candidates_check(const CandidateOptions *options, Error *err)
{
    const double count = ranged_count(options) + (double)options->candidates.count;
    if (count > MOST_CANDIDATES)
        return fail(
            err, "the search has %.0f candidates, and the limit is %d; use 'method: random' or fewer values",
            count, MOST_CANDIDATES);
    Arena *arena = arena_create();
    bool ok = true;
    for (size_t i = 0; ok && i < options->search.count; i++)
        ok = check_range(arena, options, options->search.keys[i], &options->search.items[i], err);
    for (size_t i = 0; i < options->candidates.count; i++) {
        const Node *listed = options->candidates.items[i];
        for (size_t j = 0; ok && j < listed->count; j++)
            ok = check_setting(arena, options->learner.spec, listed->items[j].key->text,
                               listed->items[j].value, err);
    }
    arena_destroy(arena);
    return ok;
}

static Candidate candidate_of(Arena *arena, const Variant *base, const Node *varied)
{
    Candidate candidate = {.varied = varied, .learner = *base};
    const Node *settings = base->settings;
    for (size_t i = 0; i < varied->count; i++)
        settings = node_with(arena, settings, varied->items[i].key->text, varied->items[i].value);
    Error err;
    if (varied->count > 0 && !variant_read(arena, &learner_family, settings, &candidate.learner, &err))
        candidate = (Candidate){.varied = varied, .refusal = text_copy(arena, err.message)};
    return candidate;
}

Candidates candidates_make(Arena *arena, const CandidateOptions *options, Rng rng)
{
    Candidates all = {0};
    for (size_t i = 0; i < options->candidates.count; i++)
        PUSH(arena, &all, candidate_of(arena, &options->learner, options->candidates.items[i]));
    const size_t count = (size_t)ranged_count(options);
    for (size_t i = 0; i < count; i++) {
        Node *varied = node_new(arena, NODE_MAP, NULL);
        for (size_t j = 0, stride = count; j < options->search.count; j++) {
            const char *name = options->search.keys[j];
            const Range *range = &options->search.items[j];
            const Node *value;
            if (options->method == SEARCH_RANDOM) {
                /* A stream for each setting, so that adding one leaves the draws of the others alone. */
                value = random_value(arena, options, range, rng_derive(rng_derive_named(rng, name), i));
            } else {
                const size_t size = (size_t)grid_size(options, range);
                stride /= size;
                value = grid_value(arena, options, range, i / stride % size);
            }
            node_append(arena, varied, node_scalar(arena, name, NULL), value);
        }
        PUSH(arena, &all, candidate_of(arena, &options->learner, varied));
    }
    if (all.count == 0)
        PUSH(arena, &all, candidate_of(arena, &options->learner, node_new(arena, NODE_MAP, NULL)));
    return all;
}
