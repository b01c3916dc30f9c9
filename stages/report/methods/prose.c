#include "stages/report/methods/prose.h"

#include "stages/learners/learner.h"
#include "stages/report/methods/groups.h"
#include "stages/report/methods/phrases.h"
#include "stages/report/methods/references.h"
#include "stages/report/methods/template.h"

#include <string.h>

enum { MOST_VALUES = 5, MOST_LABELS = 4 };

typedef struct {
    Arena *arena;
    Telling *telling;
    const StageOverview *stage;
} Teller;

static const char *fill(const Teller *teller, Template text, Witnesses tasks);

static Template parsed(Arena *arena, const Spec *spec)
{
    Template text;
    Error err;
    if (!template_parse(arena, spec->methods ? spec->methods : "", &text, &err))
        fatal("a fault in Varve: %s: %s", spec->name, err.message);
    return text;
}

/* "MTCO and MI", or with its axis, "k 3 and 5". NULL if no axis tells the groups apart in a few words. */
static const char *group_label(const Teller *teller, TaskGroups groups, size_t group)
{
    const Names axes = teller->stage->done.axes;
    const size_t axis = groups_axis(teller->arena, groups, axes.count);
    if (axis == NOT_FOUND)
        return NULL;
    for (size_t i = 0; i < groups.count; i++)
        if (*groups.items[i].key &&
            tasks_labels(teller->arena, groups.items[i].tasks, axis).count > MOST_LABELS)
            return NULL;
    const Names labels = tasks_labels(teller->arena, groups.items[group].tasks, axis);
    const char *listed = phrase_list(teller->arena, labels, "and", MOST_LABELS);
    if (text_equal(phrase_number(teller->arena, listed), groups.items[group].key))
        return NULL; /* the label is the value */
    return phrase_range(teller->arena, labels) ? text_format(teller->arena, "%s %s", axes.items[axis], listed)
                                               : listed;
}

static TaskGroups by_value(Arena *arena, Witnesses tasks, const char *name, const char *style)
{
    const char **keys = NEW(arena, const char *, tasks.count);
    const Node *last = NULL;
    for (size_t i = 0; i < tasks.count; i++) {
        const Node *value = witness_get(arena, &tasks.items[i], name);
        keys[i] = !value ? NULL : value == last ? keys[i - 1] : phrase_value(arena, value, style);
        last = value;
    }
    return tasks_group(arena, tasks, keys);
}

/* Few values are listed, each with its tasks' labels; many numbers give a range. */
static const char *tell_plain(const Teller *teller, const char *name, const char *style, Witnesses tasks)
{
    Arena *arena = teller->arena;
    const TaskGroups groups = by_value(arena, tasks, name, style);
    if (groups.count < 2)
        return groups.count ? groups.items[0].key : PROSE_GAP;
    const bool measured = text_starts_with(name, "found.") && !group_label(teller, groups, 0);
    const char *range = phrase_range(arena, groups_keys(arena, by_value(arena, tasks, name, "text")));
    if (range && !*style && (measured || groups.count > MOST_VALUES))
        return range;
    NameVector values = {0};
    for (size_t i = 0; i < groups.count; i++) {
        const char *label = groups.count > MOST_VALUES ? NULL : group_label(teller, groups, i),
                   *value = groups.items[i].key;
        PUSH(arena, &values,
             label && !strstr(value, label) ? text_format(arena, "%s (%s)", value, label) : value);
    }
    if (groups.count > MOST_VALUES)
        return text_format(arena, "%s (and likewise for %zu others)", values.items[0], groups.count - 1);
    return phrase_list(arena, NAMES_OF(values), "or", MOST_VALUES);
}

static const char *tell_count(const Teller *teller, const Piece *piece, Witnesses tasks)
{
    const char *count = tell_plain(teller, piece->text, "", tasks), *noun = piece->style + 1;
    const char *slash = strchrnul(noun, '/');
    if (text_equal(count, "1"))
        return text_format(teller->arena, "1 %.*s", (int)(slash - noun), noun);
    return text_format(teller->arena, "%s %s%s", count, *slash ? slash + 1 : noun, *slash ? "" : "s");
}

static bool mentions(Template text, const char *name)
{
    for (size_t i = 0; i < text.count; i++) {
        const Piece *piece = &text.items[i];
        if (piece->type == PIECE_VALUE && text_equal(piece->text, name))
            return true;
        for (size_t k = 0; k < piece->branches.count; k++)
            if (text_equal(piece->branches.items[k].name, name) ||
                mentions(piece->branches.items[k].text, name))
                return true;
    }
    return false;
}

/* The settings that its template passes over are added unless they are at their defaults. */
static const char *tell_learner(const Teller *teller, const Spec *spec, Witnesses tasks)
{
    Arena *arena = teller->arena;
    const Template text = parsed(arena, spec);
    Variant plain = {0};
    Error needs_settings;
    variant_read(arena, &learner_family, node_scalar(arena, spec->name, NULL), &plain, &needs_settings);
    NameVector others = {0};
    for (const Param *param = spec->params; plain.settings && param && param->name; param++) {
        const TaskGroups values = by_value(arena, tasks, param->name, "");
        const Node *usual = node_get(plain.settings, param->name);
        const bool is_usual =
            values.count == 1 && usual && text_equal(values.items[0].key, phrase_value(arena, usual, ""));
        if (values.count && !is_usual && !mentions(text, param->name))
            PUSH(arena, &others,
                 text_format(arena, "%s = %s", param->name, tell_plain(teller, param->name, "", tasks)));
    }
    const char *own = fill(teller, text, tasks);
    return others.count ? text_format(arena, "%s (%s)", own, names_join(arena, NAMES_OF(others), SIZE_MAX))
                        : own;
}

static const char *tell_learners(const Teller *teller, const char *name, Witnesses tasks)
{
    Arena *arena = teller->arena;
    Witnesses inner = {0};
    for (size_t i = 0; i < tasks.count; i++) {
        const Witness *task = &tasks.items[i];
        PUSH(arena, &inner,
             (Witness){
                 node_with(arena, witness_get(arena, task, name), "found", node_get(task->known, "found")),
                 task->labels});
    }
    const TaskGroups types = by_value(arena, inner, "type", "text");
    const Names axes = teller->stage->done.axes;
    const size_t axis = types.count > 1 ? groups_axis(arena, types, axes.count) : NOT_FOUND;
    if (axis != NOT_FOUND && tasks_labels(arena, tasks, axis).count == types.count)
        PUSH(arena, &teller->telling->listed_axes, axes.items[axis]);
    Buffer list = {0};
    if (types.count > 1)
        buffer_format(&list, "each of %zu learners: ", types.count);
    for (size_t i = 0; i < types.count; i++)
        buffer_format(
            &list, "%s%s",
            i == 0                ? ""
            : i + 1 < types.count ? "; "
                                  : "; and ",
            tell_learner(teller, family_find(&learner_family, types.items[i].key), types.items[i].tasks));
    const char *text = buffer_finish(&list, arena), *before = teller->telling->learners;
    teller->telling->learners = text;
    return !text_equal(text, before) ? text
           : types.count > 1         ? "each of the same learners"
                                     : "the same learner";
}

size_t stage_called(const Overview *overview, const char *name)
{
    size_t at = 0;
    while (at + 1 < overview->stage_count && !text_equal(overview->stages[at].name, name))
        at++;
    return at;
}

static const char *tell_names(const Teller *teller, Names names, const char *last)
{
    NameVector quoted = {0};
    for (size_t i = 0; i < names.count; i++) {
        teller->telling->named[stage_called(teller->telling->overview, names.items[i])] = true;
        PUSH(teller->arena, &quoted, text_format(teller->arena, "‘%s’", names.items[i]));
    }
    return phrase_list(teller->arena, NAMES_OF(quoted), last, SIZE_MAX);
}

static bool is_latest_of_its_kind(const Telling *telling, const char *name)
{
    const StageOverview *stages = telling->overview->stages,
                        *wanted = &stages[stage_called(telling->overview, name)];
    for (size_t i = telling->told.count; i-- > 0;) {
        const StageOverview *stage = &stages[telling->told.items[i]];
        if (stage->type->yields == wanted->type->yields)
            return stage == wanted;
    }
    return false;
}

static bool is_input(const Spec *spec, const char *name)
{
    for (const Param *param = spec->params; param && param->name; param++)
        if (text_equal(param->name, name))
            return param->type == &param_input;
    return false;
}

static const char *tell_value(const Teller *teller, const Piece *piece, Witnesses tasks)
{
    if (*piece->style == '#')
        return tell_count(teller, piece, tasks);
    if (text_equal(piece->style, "learner"))
        return tell_learners(teller, piece->text, tasks);
    if (text_equal(piece->text, "inputs"))
        return tell_names(teller, teller->stage->inputs, "and");
    if (text_equal(piece->text, "over")) {
        const Node *over = node_get(teller->stage->settings, "over");
        return over ? phrase_value(teller->arena, over, "words") : "member";
    }
    if (!is_input(&teller->stage->type->spec, piece->text))
        return tell_plain(teller, piece->text, piece->style, tasks);
    const Names names = groups_keys(teller->arena, by_value(teller->arena, tasks, piece->text, "text"));
    if (text_equal(piece->style, "name"))
        return tell_names(teller, names, "or");
    if (names.count == 1 && is_latest_of_its_kind(teller->telling, names.items[0]))
        return "";
    return text_format(teller->arena, " %s", tell_names(teller, names, "or"));
}

static bool is_first_of_its_type(const Teller *teller)
{
    const Telling *telling = teller->telling;
    for (size_t i = 0; i < telling->told.count; i++)
        if (telling->overview->stages[telling->told.items[i]].type == teller->stage->type)
            return false;
    return true;
}

static bool holds(const Teller *teller, const Branch *branch, const Witness *task)
{
    if (!*branch->name || text_equal(branch->name, "first"))
        return !*branch->name || is_first_of_its_type(teller);
    const Node *value = witness_get(teller->arena, task, branch->name);
    if (!value || !value->text)
        return value && value->count > 0;
    if (branch->values.count)
        return names_find(branch->values, value->text) != NOT_FOUND;
    return !text_equal(value->text, "false") && !text_equal(value->text, "0");
}

/* The tasks by what their branch says, which is nothing if none holds. */
static TaskGroups by_branch(const Teller *teller, const Piece *choice, Witnesses tasks)
{
    Arena *arena = teller->arena;
    const size_t count = choice->branches.count;
    Witnesses *takers = NEW(arena, Witnesses, count + 1);
    size_t *taken = NEW(arena, size_t, tasks.count);
    for (size_t i = 0; i < tasks.count; i++) {
        while (taken[i] < count && !holds(teller, &choice->branches.items[taken[i]], &tasks.items[i]))
            taken[i]++;
        PUSH(arena, &takers[taken[i]], tasks.items[i]);
    }
    const char **texts = NEW(arena, const char *, count + 1), **keys = NEW(arena, const char *, tasks.count);
    for (size_t i = 0; i <= count; i++)
        texts[i] =
            i < count && takers[i].count ? fill(teller, choice->branches.items[i].text, takers[i]) : "";
    for (size_t i = 0; i < tasks.count; i++)
        keys[i] = texts[taken[i]];
    return tasks_group(arena, tasks, keys);
}

static const char *tell_choice(const Teller *teller, const Piece *choice, Witnesses tasks)
{
    const TaskGroups groups = by_branch(teller, choice, tasks);
    if (groups.count == 1)
        return groups.items[0].key;
    Buffer out = {0};
    for (size_t i = 0; i < groups.count; i++) {
        const char *text = groups.items[i].key, *label = group_label(teller, groups, i);
        if (!*text)
            continue;
        const bool sentence = text_ends_with(text, ".");
        if (out.size && !sentence) {
            buffer_text(&out, " or ");
            text += strspn(text, ", ");
        }
        buffer_append(&out, text, strlen(text) - sentence);
        buffer_format(&out, " (%s%s)%s", label ? "for " : "", label ? label : "in some runs",
                      sentence ? "." : "");
    }
    return buffer_finish(&out, teller->arena);
}

static const char *cite(const Teller *teller, const Piece *piece)
{
    const size_t at = reference_find(piece->text);
    if (at == NOT_FOUND)
        return PROSE_GAP;
    teller->telling->cited[at] = true;
    return text_format(teller->arena, *piece->style ? "%s (%d)" : "%s %d",
                       reference_surnames(teller->arena, &references[at]), references[at].year);
}

static const char *fill(const Teller *teller, Template text, Witnesses tasks)
{
    Buffer out = {0};
    for (size_t i = 0; i < text.count; i++) {
        const Piece *piece = &text.items[i];
        buffer_text(&out, piece->type == PIECE_TEXT     ? piece->text
                          : piece->type == PIECE_VALUE  ? tell_value(teller, piece, tasks)
                          : piece->type == PIECE_CHOICE ? tell_choice(teller, piece, tasks)
                                                        : cite(teller, piece));
    }
    return buffer_finish(&out, teller->arena);
}

const char *prose_tell(Telling *telling, const StageOverview *stage, Witnesses tasks)
{
    telling->listed_axes.count = 0;
    return fill(&(Teller){telling->arena, telling, stage}, parsed(telling->arena, &stage->type->spec), tasks);
}
