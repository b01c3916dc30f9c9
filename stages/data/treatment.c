#include "stages/data/treatment.h"

#include "engine/base/index.h"
#include "stages/data/names.h"

typedef enum { STEP_MERGE, STEP_KEEP, STEP_CONVERT } StepType;

struct TreatmentStep {
    StepType type;
    MergeScheme scheme;  /* merge */
    Names kept, dropped; /* keep */
    Units units;         /* convert: the new units; merge: those at the time */
    bool resum;          /* convert */
    bool outside_sum;    /* merge of shares: no excluded taxon was a part of their whole */
};

static Treatment followed_by(Arena *arena, Treatment treatment, TreatmentStep step)
{
    TreatmentStep *steps = NEW(arena, TreatmentStep, treatment.count + 1);
    for (size_t i = 0; i < treatment.count; i++)
        steps[i] = treatment.steps[i];
    steps[treatment.count] = step;
    return (Treatment){steps, treatment.count + 1};
}

Treatment treatment_start(Arena *arena, Units units)
{
    if (isnan(units_whole(units)))
        return (Treatment){0};
    return followed_by(arena, (Treatment){0}, (TreatmentStep){.type = STEP_CONVERT, .units = units});
}

NameVector treatment_dropped(Arena *arena, Treatment treatment)
{
    NameVector dropped = {0};
    for (size_t i = 0; i < treatment.count; i++)
        for (size_t j = 0; j < treatment.steps[i].dropped.count; j++)
            PUSH(arena, &dropped, treatment.steps[i].dropped.items[j]);
    return dropped;
}

static void add_up(Arena *arena, const Dataset *data, const size_t *columns, bool shrinks_sum, Dataset *out)
{
    const size_t samples = data->values.rows;
    out->values = matrix_zeroed(arena, samples, out->taxa.count);
    double *sums = COPY(arena, double, data->sums, samples),
           *counted = COPY(arena, double, data->counted, samples);
    for (size_t row = 0; row < samples; row++) {
        const double *from = matrix_row(&data->values, row);
        double *to = matrix_row(&out->values, row), excluded = 0;
        for (size_t i = 0; i < data->taxa.count; i++)
            *(columns[i] == NOT_FOUND ? &excluded : &to[columns[i]]) += from[i];
        if (shrinks_sum && excluded > 0) {
            sums[row] = fmax(sums[row] - excluded, matrix_row_sum(&out->values, row));
            counted[row] = counted[row] * sums[row] / data->sums[row];
        }
    }
    out->sums = sums;
    out->counted = counted;
}

/* A column that was computed from a taxon gives away the taxon that this is merged into. */
static void follow_lineage(Arena *arena, const Dataset *data, const char *const *names, Dataset *out)
{
    NameVector columns = {0}, taxa = {0};
    for (size_t i = 0; i < data->derived.count; i++) {
        const size_t taxon = names_find(data->taxa, data->derived_from.items[i]);
        if (taxon != NOT_FOUND && names[taxon]) {
            PUSH(arena, &columns, data->derived.items[i]);
            PUSH(arena, &taxa, names[taxon]);
        }
    }
    out->derived = NAMES_OF(columns);
    out->derived_from = NAMES_OF(taxa);
}

/* `names` has each taxon's new name, or NULL. */
static Dataset merge(Arena *arena, const Dataset *data, TreatmentStep step, const char *const *names)
{
    Index *index = index_create(arena, data->taxa.count);
    NameVector taxa = {0};
    size_t *columns = NEW(arena, size_t, data->taxa.count);
    for (size_t i = 0; i < data->taxa.count; i++) {
        columns[i] = names[i] ? index_add(index, names[i], taxa.count) : NOT_FOUND;
        if (columns[i] == taxa.count)
            PUSH(arena, &taxa, names[i]);
    }
    Dataset merged = *data;
    merged.taxa = NAMES_OF(taxa);
    follow_lineage(arena, data, names, &merged);
    add_up(arena, data, columns, step.units == UNITS_COUNTS || step.outside_sum, &merged);
    merged.treatment = followed_by(arena, data->treatment, step);
    return merged;
}

/* Whether the shares make up their whole at least as well without the excluded taxa as with them. */
static bool excluded_are_outside_sum(const Dataset *data, const char *const *names)
{
    double surplus = 0;
    for (size_t row = 0; row < data->values.rows; row++) {
        double excluded = 0;
        for (size_t i = 0; i < data->taxa.count; i++)
            excluded += names[i] ? 0 : matrix_row(&data->values, row)[i];
        if (excluded > 0)
            surplus += matrix_row_sum(&data->values, row) - excluded / 2 - data->sums[row];
    }
    return surplus >= 0;
}

bool dataset_merge(Arena *arena, const Dataset *data, const MergeScheme *scheme, Notes *notes, Dataset *out,
                   Names *targets, Error *err)
{
    const char **names = NEW(arena, const char *, data->taxa.count);
    if (!merge_scheme_targets(arena, scheme, data->taxa, notes, names, err))
        return false;
    TreatmentStep step = {.type = STEP_MERGE, .scheme = *scheme, .units = data->units};
    Dataset merged = merge(arena, data, step, names);
    /* These samples have their sum already. It is other sheets that must be brought to the same. */
    step.outside_sum = !isnan(units_whole(data->units)) && excluded_are_outside_sum(data, names);
    merged.treatment = followed_by(arena, data->treatment, step);
    if (targets)
        *targets = (Names){names, data->taxa.count};
    *out = merged;
    return true;
}

Dataset dataset_keep(Arena *arena, const Dataset *data, const bool *keep)
{
    NameVector taxa = {0}, dropped = {0};
    size_t *columns = NEW(arena, size_t, data->taxa.count);
    for (size_t i = 0; i < data->taxa.count; i++) {
        columns[taxa.count] = i;
        PUSH(arena, keep[i] ? &taxa : &dropped, data->taxa.items[i]);
    }
    Dataset kept = *data;
    kept.taxa = NAMES_OF(taxa);
    if (taxa.count < data->taxa.count)
        kept.values = matrix_take_columns(arena, &data->values, columns, taxa.count);
    kept.treatment =
        followed_by(arena, data->treatment,
                    (TreatmentStep){.type = STEP_KEEP, .kept = kept.taxa, .dropped = NAMES_OF(dropped)});
    return kept;
}

VECTORIZED static void rescale(const double *restrict from, size_t count, double times, double over,
                               double *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i] * times / over;
}

Dataset dataset_convert(Arena *arena, const Dataset *data, Units to, bool resum)
{
    const size_t samples = data->values.rows;
    const double whole = units_whole(to);
    Dataset converted = *data;
    converted.values = matrix_zeroed(arena, samples, data->taxa.count);
    double *sums = NEW(arena, double, samples);
    for (size_t row = 0; row < samples; row++) {
        const double sum = resum ? matrix_row_sum(&data->values, row) : data->sums[row];
        if (!(sum > 0))
            continue;
        sums[row] = whole;
        rescale(matrix_row(&data->values, row), data->taxa.count, sum == whole ? 1 : whole,
                sum == whole ? 1 : sum, matrix_row(&converted.values, row));
    }
    converted.sums = sums;
    converted.units = to;
    converted.treatment = followed_by(arena, data->treatment,
                                      (TreatmentStep){.type = STEP_CONVERT, .units = to, .resum = resum});
    return converted;
}

static void step_save(const TreatmentStep *step, Writer *to)
{
    write_size(to, step->type);
    merge_scheme_save(&step->scheme, to);
    write_names(to, step->kept);
    write_names(to, step->dropped);
    write_size(to, step->units);
    write_size(to, step->resum);
    write_size(to, step->outside_sum);
}

static TreatmentStep step_load(Reader *from)
{
    TreatmentStep step = {.type = (StepType)read_size(from)};
    step.scheme = merge_scheme_load(from);
    step.kept = read_names(from);
    step.dropped = read_names(from);
    step.units = (Units)read_size(from);
    step.resum = read_size(from);
    step.outside_sum = read_size(from);
    return step;
}

void treatment_save(Treatment treatment, Writer *to)
{
    write_size(to, treatment.count);
    for (size_t i = 0; i < treatment.count; i++)
        step_save(&treatment.steps[i], to);
}

Treatment treatment_load(Reader *from)
{
    const size_t count = read_count(from);
    TreatmentStep *steps = NEW(from->arena, TreatmentStep, count);
    for (size_t i = 0; i < count; i++)
        steps[i] = step_load(from);
    return (Treatment){steps, count};
}

/* Whether the samples have been through this step, or for a merge through this scheme in any units. */
static bool same_step(TreatmentStep a, TreatmentStep b)
{
    if (a.type == STEP_MERGE) {
        a.units = b.units;
        a.outside_sum = b.outside_sum;
    }
    Writer first = {0}, second = {0};
    step_save(&a, &first);
    step_save(&b, &second);
    const bool same =
        hash_equal(hash_bytes(buffer_bytes(&first.bytes)), hash_bytes(buffer_bytes(&second.bytes)));
    writer_free(&first);
    writer_free(&second);
    return same;
}

static bool already_merged(const Dataset *data, TreatmentStep step)
{
    for (size_t i = 0; i < data->treatment.count; i++)
        if (same_step(data->treatment.steps[i], step))
            return true;
    return false;
}

/* Puts names through the merges, less those that `data`, if not NULL, has been through. */
static bool follow_merges(Arena *arena, Treatment treatment, const Dataset *data, Names taxa, Names *out,
                          Error *err)
{
    const char **names = COPY(arena, const char *, taxa.items, taxa.count);
    for (size_t step = 0; step < treatment.count; step++) {
        if (treatment.steps[step].type != STEP_MERGE || (data && already_merged(data, treatment.steps[step])))
            continue;
        NameVector left = {0};
        for (size_t i = 0; i < taxa.count; i++)
            if (names[i])
                PUSH(arena, &left, names[i]);
        const char **targets = NEW(arena, const char *, left.count);
        if (!merge_scheme_targets(arena, &treatment.steps[step].scheme, NAMES_OF(left), NULL, targets, err))
            return false;
        for (size_t i = 0, at = 0; i < taxa.count; i++)
            if (names[i])
                names[i] = targets[at++];
    }
    *out = (Names){names, taxa.count};
    return true;
}

bool treatment_merges(Treatment treatment)
{
    for (size_t i = 0; i < treatment.count; i++)
        if (treatment.steps[i].type == STEP_MERGE)
            return true;
    return false;
}

bool treatment_targets(Arena *arena, Treatment treatment, const Dataset *data, Names *out, Error *err)
{
    return follow_merges(arena, treatment, data, data->taxa, out, err);
}

/* A name that the filter never saw waits for the `later` steps, if they merge it with a taxon that was kept
 * or take it out of the sum. So does one that has been through those merges already. */
static bool replay_keep(Arena *arena, const TreatmentStep *step, Treatment later, Dataset *data, Error *err)
{
    NameVector seen = {0};
    for (size_t i = 0; i < step->kept.count + step->dropped.count; i++)
        PUSH(arena, &seen,
             i < step->kept.count ? step->kept.items[i] : step->dropped.items[i - step->kept.count]);
    const size_t *found;
    Names ours, theirs;
    if (!names_match(arena, data->taxa, NAMES_OF(seen), NULL, &found, err) ||
        !follow_merges(arena, later, NULL, step->kept, &ours, err) ||
        !follow_merges(arena, later, data, data->taxa, &theirs, err))
        return false;
    bool merges = false, ahead = false;
    for (size_t i = 0; i < later.count; i++) {
        merges |= later.steps[i].type == STEP_MERGE;
        ahead |= later.steps[i].type == STEP_MERGE && already_merged(data, later.steps[i]);
    }
    Index *wanted = index_create(arena, ours.count);
    for (size_t i = 0; merges && i < ours.count; i++)
        if (ours.items[i])
            index_add(wanted, ours.items[i], i);
    bool *keep = NEW(arena, bool, data->taxa.count);
    for (size_t i = 0; i < data->taxa.count; i++)
        keep[i] = found[i] < step->kept.count ||
                  ((found[i] == NOT_FOUND || ahead) &&
                   (!theirs.items[i] || index_find(wanted, theirs.items[i]) != NOT_FOUND));
    *data = dataset_keep(arena, data, keep);
    return true;
}

static bool replay_merge(Arena *arena, TreatmentStep step, Notes *notes, Dataset *merged, Dataset *out,
                         Error *err)
{
    const char **names = NEW(arena, const char *, out->taxa.count),
               **all = NEW(arena, const char *, merged->taxa.count);
    if (!merge_scheme_targets(arena, &step.scheme, out->taxa, notes, names, err) ||
        !merge_scheme_targets(arena, &step.scheme, merged->taxa, NULL, all, err))
        return false;
    /* What a filter has dropped stays apart, or it would pass for a part of a taxon that is used. */
    const Index *left = index_of_names(arena, out->taxa);
    for (size_t i = 0; i < merged->taxa.count; i++)
        if (all[i] && index_find(left, merged->taxa.items[i]) == NOT_FOUND)
            all[i] = merged->taxa.items[i];
    *merged = merge(arena, merged, step, all);
    *out = merge(arena, out, step, names);
    if (step.outside_sum)
        *out = dataset_convert(arena, out, step.units, false);
    return true;
}

bool treatment_replay(Arena *arena, Treatment treatment, const Dataset *data, Notes *notes, Dataset *merged,
                      Dataset *out, Error *err)
{
    size_t done = 0;
    while (done < treatment.count && done < data->treatment.count &&
           same_step(treatment.steps[done], data->treatment.steps[done]))
        done++;
    *out = *merged = *data;
    for (size_t i = done; i < treatment.count; i++) {
        const TreatmentStep step = treatment.steps[i];
        if (step.type == STEP_CONVERT) {
            *out = dataset_convert(arena, out, step.units, step.resum);
        } else if (step.type == STEP_KEEP) {
            const Treatment later = {treatment.steps + i + 1, treatment.count - i - 1};
            if (!replay_keep(arena, &step, later, out, err))
                return false;
        } else if (!already_merged(data, step)) { /* rules such as A to B, B to C must not run twice */
            if (!replay_merge(arena, step, notes, merged, out, err))
                return false;
        }
    }
    return true;
}
