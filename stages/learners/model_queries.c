/* Bringing another dataset into the form that a model was trained on. */
#include "stages/learners/model.h"

#include "stages/data/names.h"
#include "stages/data/treatment.h"
#include "stages/numerics/sort.h"

#include <string.h>

/* Losing more of a sample than this to unknown taxa is a warning. */
static const double NOTABLE_LOSS = 0.05;

typedef struct {
    Arena *arena;
    const Model *model;
    const Dataset *data;
    Notes *notes;
    bool of_shares;
    bool
        as_trained; /* the treated samples have just the model's predictors, in its order, and need no copy */
    Dataset merged, treated;
    Matrix x, unknown;
    double *matched;
} Matching;

static bool treat(Matching *job, Error *err)
{
    const Dataset *data = job->data;
    job->merged = job->treated = *data;
    if (job->model->formula.taxa.count == 0)
        return true;
    if (job->of_shares && data->units == UNITS_OTHER)
        return fail(err, "the model needs abundances, but the units of " NAME_OF_DATA
                         " are 'other'; set 'units' where it is read");
    if (!treatment_replay(job->arena, job->model->treatment, data, job->notes, &job->merged, &job->treated,
                          err))
        return false;
    if (job->of_shares && job->treated.units != job->model->units)
        job->treated = dataset_convert(job->arena, &job->treated, job->model->units, false);
    if (job->of_shares && data->units != job->model->units)
        note(job->notes, "Converted " NAME_OF_DATA " from %s to %s, as the training set was.",
             units_names[data->units], units_names[job->model->units]);
    return true;
}

/* Predictors that are not abundances must all be there, as descriptive columns or in the matrix. */
static bool fill_by_name(Matching *job, Names names, size_t first, const Dataset *data, Error *err)
{
    for (size_t i = 0; i < names.count; i++) {
        Column column;
        if (!dataset_column(job->arena, data, names.items[i], &column, err))
            return fail_within(err, NAME_OF_DATA " lacks a predictor of the model");
        if (column.texts)
            return fail(err, "the predictor '%s' is text in " NAME_OF_DATA ", not numbers", column.name);
        for (size_t row = 0; row < job->x.rows; row++)
            matrix_row(&job->x, row)[first + i] = column.numbers[row];
    }
    return true;
}

static const char *list_losses(const Matching *job, const double *kept, double *worst)
{
    const size_t samples = job->x.rows;
    const uint32_t *order = sort_order(job->arena, kept, samples);
    NameVector losses = {0};
    for (size_t i = 0; i < samples && kept[order[i]] < 1; i++)
        PUSH(job->arena, &losses,
             i < 20 ? text_format(job->arena, "%.1f%% of %s", 100 * (1 - kept[order[i]]),
                                  job->data->ids.names.items[order[i]])
                    : "");
    *worst = 1 - kept[order[0]];
    return names_join(job->arena, NAMES_OF(losses), 20);
}

/* Few edits, since real taxa are often alike: Poaceae and Rosaceae are two apart, and codes such as EU9969
 * and EU9999 only one. */
static const char *likely_meant(Names candidates, const char *name)
{
    return strpbrk(name, "0123456789") ? NULL : names_within(candidates, name, strlen(name) < 12 ? 1 : 2);
}

static void report_unknown(const Matching *job, Names unknown, Names absent, const double *kept)
{
    Arena *arena = job->arena;
    if (absent.count > 0)
        note(job->notes, "%zu of the model's %zu taxa are not in " NAME_OF_DATA ", and count as 0: %s.",
             absent.count, job->model->formula.taxa.count, names_join(arena, absent, 30));
    if (unknown.count == 0)
        return;
    NameVector described = {0};
    for (int pass = 0; pass < 2; pass++) /* likely misspellings first */
        for (size_t i = 0; i < unknown.count; i++) {
            const char *meant = likely_meant(absent, unknown.items[i]);
            if ((meant != NULL) == (pass == 0))
                PUSH(arena, &described,
                     meant ? text_format(arena, "%s (did you mean '%s'?)", unknown.items[i], meant)
                           : unknown.items[i]);
        }
    double worst;
    const char *losses = list_losses(job, kept, &worst);
    const bool suspect = described.count > 0 && names_find(unknown, described.items[0]) == NOT_FOUND;
    (suspect || worst > NOTABLE_LOSS ? note_warning : note)(
        job->notes,
        "The model does not know %zu tax%s of " NAME_OF_DATA
        ": %s. That loses %s. Correct the names, or merge them with amalgamate.",
        unknown.count, unknown.count == 1 ? "on" : "a", names_join(arena, NAMES_OF(described), 30), losses);
}

/* Works out `matched`, and puts the taxa that training never saw on the scale of the treated ones. */
static bool weigh_unknown(Matching *job, Names absent, Error *err)
{
    Arena *arena = job->arena;
    const Dataset *merged = &job->merged;
    const bool all_known = names_equal(merged->taxa, job->model->formula.taxa);
    const size_t *known, *ignored,
        *occurrences = all_known ? NULL : dataset_summarise(arena, merged).occurrences;
    if (!names_match(arena, merged->taxa, job->model->formula.taxa, NULL, &known, err) ||
        !names_match(arena, merged->taxa, job->model->ignored, NULL, &ignored, err))
        return false;
    NameVector names = {0};
    VECTOR(size_t) columns = {0};
    for (size_t i = 0; !all_known && i < merged->taxa.count; i++)
        if (known[i] == NOT_FOUND && ignored[i] == NOT_FOUND && occurrences[i] > 0) {
            PUSH(arena, &names, merged->taxa.items[i]);
            PUSH(arena, &columns, i);
        }
    job->unknown = matrix_take_columns(arena, &merged->values, columns.items, columns.count);
    job->matched = NEW(arena, double, job->x.rows);
    double *kept = NEW(arena, double, job->x.rows);
    for (size_t row = 0; row < job->x.rows; row++) {
        if (all_known) {
            job->matched[row] = matrix_row_sum(&merged->values, row) > 0 ? 1 : (double)NAN;
            kept[row] = 1;
            continue;
        }
        double total = 0, before = 0, after = 0;
        for (size_t i = 0; i < merged->taxa.count; i++) {
            const double value = matrix_row(&merged->values, row)[i];
            total += value;
            before += known[i] == NOT_FOUND ? 0 : value;
            after += known[i] == NOT_FOUND
                         ? 0
                         : matrix_row(&job->x, row)[job->model->formula.columns.count + known[i]];
        }
        job->matched[row] = total > 0 ? before / total : (double)NAN;
        kept[row] = total > 0 ? 1 - matrix_row_sum(&job->unknown, row) / total : 1;
        for (size_t i = 0; i < columns.count; i++)
            matrix_row(&job->unknown, row)[i] *= before > 0 ? after / before : 0;
    }
    report_unknown(job, NAMES_OF(names), absent, kept);
    return true;
}

static bool fill_taxa(Matching *job, Error *err)
{
    const Formula *formula = &job->model->formula;
    const size_t *found;
    /* Once as the sheet spells them, for the note, and once as they stand after the treatment. */
    if (!names_match(job->arena, job->merged.taxa, formula->taxa, job->notes, &found, err) ||
        !names_match(job->arena, formula->taxa, job->treated.taxa, NULL, &found, err))
        return false;
    NameVector absent = {0};
    for (size_t i = 0; i < formula->taxa.count; i++)
        if (found[i] == NOT_FOUND)
            PUSH(job->arena, &absent, formula->taxa.items[i]);
    if (absent.count == formula->taxa.count)
        return fail(err,
                    NAME_OF_DATA
                    " has none of the model's taxa: it has %s, and the model %s; give them the same names",
                    job->merged.taxa.count ? names_join(job->arena, job->merged.taxa, 4) : "no taxa",
                    names_join(job->arena, formula->taxa, 4));
    for (size_t row = 0; !job->as_trained && row < job->x.rows; row++)
        for (size_t i = 0; i < formula->taxa.count; i++)
            if (found[i] != NOT_FOUND)
                matrix_row(&job->x, row)[formula->columns.count + i] =
                    matrix_row(&job->treated.values, row)[found[i]];
    return weigh_unknown(job, NAMES_OF(absent), err);
}

static bool fill(Matching *job, Error *err)
{
    const Formula *formula = &job->model->formula;
    job->as_trained = formula->columns.count == 0 && names_equal(formula->taxa, job->treated.taxa);
    job->x = job->as_trained ? job->treated.values
                             : matrix_zeroed(job->arena, job->data->ids.names.count,
                                             formula->columns.count + formula->taxa.count);
    if (!fill_by_name(job, formula->columns, 0, job->data, err))
        return false;
    if (job->of_shares)
        return fill_taxa(job, err);
    return job->as_trained || fill_by_name(job, formula->taxa, formula->columns.count, &job->treated, err);
}

static Rows usable_rows(const Matching *job)
{
    bool *usable = NEW(job->arena, bool, job->x.rows);
    const bool may_lack =
        !job->of_shares || job->model->formula.columns.count > 0; /* abundances have no gaps */
    NameVector skipped = {0};
    for (size_t row = 0; row < job->x.rows; row++) {
        const char *reason = may_lack && !isfinite(matrix_row_sum(&job->x, row)) ? "lacks a predictor"
                             : job->matched && isnan(job->matched[row])          ? "barren"
                             : job->matched && job->matched[row] == 0            ? "none of the model's taxa"
                                                                                 : NULL;
        usable[row] = !reason;
        if (reason)
            PUSH(job->arena, &skipped,
                 text_format(job->arena, "%s (%s)", job->data->ids.names.items[row], reason));
    }
    if (skipped.count > 0)
        note_warning(job->notes, "No prediction for %zu sample%s: %s.", skipped.count, plural(skipped.count),
                     names_join(job->arena, NAMES_OF(skipped), 30));
    return rows_flagged(job->arena, usable, job->x.rows);
}

bool model_queries(Arena *arena, const Model *model, const Dataset *data, Notes *notes, ModelQueries *out,
                   Error *err)
{
    Matching job = {
        .arena = arena, .model = model, .data = data, .notes = notes, .of_shares = model_takes_shares(model)};
    if (!treat(&job, err) || !fill(&job, err))
        return false;
    *out = (ModelQueries){.rows = usable_rows(&job), .queries.x = job.x, .matched = job.matched};
    if (out->rows.count < job.x.rows)
        out->queries.x = matrix_take_rows(arena, &job.x, out->rows.items, out->rows.count);
    if (job.unknown.columns > 0)
        out->queries.unknown = matrix_take_rows(arena, &job.unknown, out->rows.items, out->rows.count);
    return out->rows.count > 0 ||
           fail(err, "no sample of " NAME_OF_DATA
                     " can be predicted: each is barren, lacks a predictor or has none of the model's taxa");
}

double *model_queries_column(Arena *arena, const ModelQueries *queries, const double *values, size_t stride,
                             Table *table, const char *name)
{
    double *column = table_add_numbers(arena, table, name);
    for (size_t i = 0; i < queries->rows.count; i++)
        column[queries->rows.items[i]] = values[i * stride];
    return column;
}
