/* Whether the taxa are counts, percentages or proportions, judged from what the rows add up to. */
#include "engine/base/number.h"
#include "engine/base/pool.h"
#include "stages/data/read/draft.h"

typedef struct {
    double sum, most;
    size_t present;
    size_t fractional;
} RowFacts;

VECTORIZED static RowFacts gather_facts(const double *values, size_t count)
{
    size_t present = 0, fractional = 0;
    int64_t most = 0; /* numbers that are not negative sort as their bits do, which vectorises */
    for (size_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        most = bits > most ? bits : most;
        present += values[i] > 0;
        fractional += is_fractional(values[i]);
    }
    RowFacts facts = {.sum = vector_sum(values, count), .present = present, .fractional = fractional};
    memcpy(&facts.most, &most, sizeof most);
    return facts;
}

enum { BLOCK_ROWS = 256 };

typedef struct {
    const Draft *draft;
    RowFacts *rows;
} Gathering;

static bool gather_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)err;
    const Gathering *job = context;
    const Draft *draft = job->draft;
    Nonzeros cells = nonzeros_new(scratch, draft->taxa.count);
    for (size_t row = block * BLOCK_ROWS; row < (block + 1) * BLOCK_ROWS && row < draft->rows; row++)
        if (draft->packed) {
            nonzeros_unpack(&cells, draft->packed->row_bytes[row]);
            job->rows[row] = gather_facts(cells.values, cells.count);
        } else {
            job->rows[row] = gather_facts(draft_row(draft, row), draft->taxa.count);
        }
    return true;
}

typedef struct {
    const RowFacts *rows;
    size_t filled; /* rows that are not barren */
    size_t near_100, near_1, over_100, over_1;
    size_t counted; /* rows that look like counts, and do not come to 100 or 1 */
    size_t present, fractional;
    double most;
} Survey;

static bool is_near(double sum, double whole)
{
    return fabs(sum - whole) <= 0.02 * whole;
}

static bool looks_counted(const RowFacts *row)
{
    return 3 * row->fractional <= row->present;
}

static Survey survey_rows(const Draft *draft)
{
    Gathering job = {draft, NEW(draft->arena, RowFacts, draft->rows)};
    parallel_for((draft->rows + BLOCK_ROWS - 1) / BLOCK_ROWS, gather_block, &job, NULL);
    Survey survey = {.rows = job.rows};
    for (const RowFacts *row = job.rows; row < job.rows + draft->rows; row++) {
        survey.filled += row->sum > 0;
        survey.near_100 += is_near(row->sum, 100);
        survey.near_1 += is_near(row->sum, 1);
        survey.over_100 += row->sum > 102;
        survey.over_1 += row->sum > 1.02;
        survey.counted +=
            row->sum > 0 && looks_counted(row) && !is_near(row->sum, 100) && !is_near(row->sum, 1);
        survey.present += row->present;
        survey.fractional += row->fractional;
        survey.most = fmax(survey.most, row->most);
    }
    return survey;
}

static bool mostly(size_t some, size_t all)
{
    return all > 0 && 10 * some >= 9 * all;
}

/* In a table of shares, numbers that stand before the taxa (a class code, a diversity index) give themselves
 * away: without them the rows add up. */
static bool drop_leading_columns(Draft *draft, const Survey *survey)
{
    enum { MOST_LEADING = 30 };
    const size_t count = draft->taxa.count;
    if (survey->filled < 5 || mostly(survey->near_100, survey->filled) ||
        mostly(survey->near_1, survey->filled))
        return false;
    size_t to_100[MOST_LEADING] = {0}, to_1[MOST_LEADING] = {0}, reach = 0, best = 0;
    while (reach < MOST_LEADING && 2 * (reach + 1) < count &&
           draft->taxa.items[reach].meaning != MEANS_ORGANISM)
        reach++;
    for (size_t row = 0; row < draft->rows; row++) {
        if (!mostly(best + draft->rows - row, survey->filled))
            return false;
        double rest = survey->rows[row].sum;
        for (size_t i = 0; i < reach; i++) {
            rest -= draft_value(draft, row, i);
            to_100[i] += fabs(rest - 100) <= 0.5;
            to_1[i] += fabs(rest - 1) <= 0.005;
            best = to_100[i] > best ? to_100[i] : to_1[i] > best ? to_1[i] : best;
        }
    }
    bool *flags = NEW(draft->arena, bool, count);
    for (size_t i = 0; i < reach; i++) {
        flags[i] = true;
        if (mostly(to_100[i], survey->filled) || mostly(to_1[i], survey->filled)) {
            note(draft->notes, "Left out of the taxa, since the other columns add up to %d: %s.",
                 to_100[i] > to_1[i] ? 100 : 1, draft_remove_taxa(draft, flags, true));
            return true;
        }
    }
    return false;
}

static Units guess_units(const Survey *survey)
{
    if (survey->fractional > 0 && survey->most <= 1 && 2 * survey->over_1 <= survey->filled)
        return UNITS_PROPORTION;
    if (survey->filled > 0 && survey->near_100 + survey->near_1 == survey->filled && survey->near_100 > 0 &&
        (survey->fractional > 0 || survey->near_100 >= 3))
        return UNITS_PERCENT;
    if (survey->fractional == 0 || 2 * survey->counted > survey->filled ||
        (survey->counted > 0 && survey->over_100 > 0 &&
         survey->counted + survey->near_100 + survey->near_1 == survey->filled &&
         (survey->most > 100 || 20 * survey->counted > survey->filled)))
        return UNITS_COUNTS;
    /* Taxa may have been left out of the file, or counted outside the sum. */
    return survey->most <= 100 && (survey->near_100 > 0 || 2 * survey->over_100 <= survey->filled)
               ? UNITS_PERCENT
               : UNITS_OTHER;
}

static const char *sample_names(const Draft *draft, const bool *flags)
{
    NameVector names = {0};
    for (size_t row = 0; row < draft->rows; row++)
        if (flags[row])
            PUSH(draft->arena, &names, draft->numbered ? draft_sample(draft, row) : draft->ids[row]);
    return names.count > 0 ? names_join(draft->arena, NAMES_OF(names), 20) : NULL;
}

static bool check_columns_counted(const Draft *draft, const Survey *survey, Error *err)
{
    const size_t count = draft->taxa.count;
    size_t *present = NEW(draft->arena, size_t, count), *fractional = NEW(draft->arena, size_t, count),
           all = 0;
    for (size_t row = 0; row < draft->rows; row++)
        for (size_t i = 0; i < count && !draft->sum_unknown[row] &&
                           survey->rows[row].fractional <= 4 + survey->rows[row].present / 10;
             i++) {
            const double value = draft_value(draft, row, i);
            present[i] += value > 0;
            /* Thirds and quarters of grains are counted too. */
            fractional[i] += is_fractional(value) && fabs(12 * value - round(12 * value)) > 0.05;
        }
    for (size_t i = 0; i < count; i++)
        all += fractional[i];
    for (size_t i = 0; i < count; i++)
        if (fractional[i] >= 3 && 2 * fractional[i] > present[i] && 4 * all < survey->present &&
            100 * fractional[i] > draft->rows)
            return fail(
                err,
                "'%s' holds fractions among columns of counts, so it may be a percentage or no taxon at all; "
                "correct it, set 'taxa: {except: [%s]}', or set 'units: counts' if it is a count",
                draft->taxa.items[i].name, draft->taxa.items[i].name);
    return true;
}

static bool check_counts(Draft *draft, const Survey *survey, Error *err)
{
    draft->sum_unknown = NEW(draft->arena, bool, draft->rows);
    size_t shares = 0;
    for (size_t row = 0; row < draft->rows; row++) {
        const RowFacts *facts = &survey->rows[row];
        draft->sum_unknown[row] = !looks_counted(facts) && facts->sum <= 102;
        shares += draft->sum_unknown[row];
    }
    if (shares > 0)
        note_warning(draft->notes,
                     "%zu sample%s percentages or proportions rather than counts: %s. Their shares can be "
                     "used, but their count sums are unknown.",
                     shares, shares == 1 ? " holds" : "s hold", sample_names(draft, draft->sum_unknown));
    return draft->options->units == UNITS_COUNTS || survey->fractional == 0 ||
           check_columns_counted(draft, survey, err);
}

static bool check_shares(Draft *draft, const Survey *survey, Error *err)
{
    const double whole = units_whole(draft->units);
    if (draft->units == UNITS_PERCENT && mostly(survey->near_1, survey->filled))
        return fail(err, "its rows add up to 1, so they are not percentages; set 'units: proportion'");
    bool *rescaled = NEW(draft->arena, bool, draft->rows), *over = NEW(draft->arena, bool, draft->rows);
    for (size_t row = 0; row < draft->rows; row++) {
        const RowFacts *facts = &survey->rows[row];
        if (facts->most > 1.02 * whole)
            return fail(err,
                        "%s has a value of %s, too much for 'units: %s'; correct 'units', or leave columns "
                        "that are not taxa out of 'taxa'",
                        draft_sample(draft, row), number_text(draft->arena, facts->most),
                        units_names[draft->units]);
        over[row] = facts->sum > 1.05 * whole;
        rescaled[row] = draft->units == UNITS_PERCENT && is_near(facts->sum, 1) && facts->present > 1 &&
                        survey->near_100 + survey->near_1 == survey->filled;
        for (size_t i = 0; rescaled[row] && i < draft->taxa.count; i++)
            matrix_row(draft_matrix(draft), row)[i] *= 100;
        draft->row_sums[row] *= rescaled[row] ? 100 : 1;
    }
    const char *names = sample_names(draft, rescaled);
    if (names)
        note_warning(draft->notes, "Samples that add up to 1 among percentages were multiplied by 100: %s.",
                     names);
    if ((names = sample_names(draft, over)))
        note_warning(
            draft->notes,
            "Samples add up to more than %g, so some columns may lie outside the sum or not be taxa: %s.",
            whole, names);
    return true;
}

static void warn_of_barren(const Draft *draft, const Survey *survey)
{
    bool *barren = NEW(draft->arena, bool, draft->rows);
    for (size_t row = 0; row < draft->rows; row++)
        barren[row] = survey->rows[row].sum == 0;
    const size_t count = draft->rows - survey->filled;
    if (count > 0)
        note_warning(draft->notes, "%zu sample%s barren, with no taxon above 0: %s.", count,
                     count == 1 ? " is" : "s are", sample_names(draft, barren));
}

bool draft_find_units(Draft *draft, Error *err)
{
    if (draft->predictors || draft->taxa.count == 0) {
        draft->units = UNITS_OTHER;
        return true;
    }
    Survey survey = survey_rows(draft);
    if (!draft->taxa_chosen && drop_leading_columns(draft, &survey))
        survey = survey_rows(draft);
    if (draft->options->units != UNSET_CHOICE) {
        draft->units = (Units)draft->options->units;
    } else {
        draft->units = draft->units == UNITS_OTHER ? guess_units(&survey) : draft->units;
        if (draft->units == UNITS_OTHER)
            note_warning(draft->notes, "The values look like neither counts, percentages nor proportions; if "
                                       "they are, set 'units'.");
        else
            note(draft->notes, "Took the units to be %s; 'units' can say otherwise.",
                 units_names[draft->units]);
    }
    /* These sums are kept, and their last bits depend on where the zeros stand. */
    if (draft->packed &&
        (draft->units == UNITS_OTHER || (draft->units == UNITS_COUNTS && survey.fractional > 0))) {
        draft_matrix(draft);
        survey = survey_rows(draft);
    }
    warn_of_barren(draft, &survey);
    draft->row_sums = NEW(draft->arena, double, draft->rows);
    for (size_t row = 0; row < draft->rows; row++)
        draft->row_sums[row] = survey.rows[row].sum;
    if (draft->units == UNITS_OTHER)
        return true;
    return draft->units == UNITS_COUNTS ? check_counts(draft, &survey, err)
                                        : check_shares(draft, &survey, err);
}
