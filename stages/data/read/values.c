/* Whether the taxa's cells can be abundances, and what becomes of those that are not. */
#include "engine/base/number.h"
#include "stages/data/read/draft.h"

static bool report_faults(const Draft *draft, Error *err)
{
    NameVector places = {0};
    bool digits = false;
    for (const Fault *fault = draft->faults.items; fault < draft->faults.items + draft->faults.count;
         fault++) {
        const char *id =
            draft->numbered ? "" : text_format(draft->arena, "sample '%.40s', ", draft->ids[fault->row]);
        PUSH(draft->arena, &places,
             text_format(draft->arena, "'%.40s' (%s%.60s, %s %u)", fault->cell, id,
                         draft->taxa.items[fault->taxon].name, draft->frame->row_word, fault->line));
        digits |= strpbrk(fault->cell, ",.") && fault->cell[strspn(fault->cell, "0123456789,.")] == '\0';
    }
    const size_t more = draft->fault_count - places.count;
    return fail(err,
                "%zu cell%s among the taxa %s: %s%s; %scorrect the file, give marks a value (as in marks: "
                "{\"+\": 0}), or leave the column out of 'taxa'",
                draft->fault_count, plural(draft->fault_count),
                draft->fault_count == 1 ? "is not a number" : "are not numbers",
                names_join(draft->arena, NAMES_OF(places), FAULTS_LISTED),
                more ? text_format(draft->arena, " and %zu more", more) : "",
                digits ? "set 'decimal' to point or comma, " : "");
}

static size_t count_negative_columns(const Draft *draft)
{
    bool *negative = NEW(draft->arena, bool, draft->taxa.count);
    size_t count = 0;
    for (size_t row = 0; draft->irregular && row < draft->rows && count < draft->taxa.count; row++)
        for (size_t i = 0; i < draft->taxa.count; i++) {
            const double value = draft_value(draft, row, i);
            if (!negative[i] && value < 0 && !is_missing_code(&draft->frame->notation, value)) {
                negative[i] = true;
                count++;
            }
        }
    return count;
}

static size_t count_absences(const Draft *draft)
{
    size_t absences = 0;
    for (size_t row = 0; row < draft->rows; row++) {
        const double *values = draft_row(draft, row);
        for (size_t i = 0; i < draft->taxa.count; i++)
            absences += values[i] == 0 || isnan(values[i]);
    }
    return absences;
}

/* Many values have decimals, other than the halves in which broken grains are counted, and yet the rows do
 * not add up as shares would. */
static bool is_measured(const Draft *draft)
{
    size_t fractions = 0, whole_rows = 0;
    for (size_t row = 0; row < draft->rows; row++) {
        const double sum = draft_row_sum(draft, row), *values = draft_row(draft, row);
        whole_rows += fabs(sum - 100) <= 2 || fabs(sum - 1) <= 0.02;
        for (size_t i = 0; i < draft->taxa.count; i++)
            fractions += values[i] > 0 && values[i] < 0x1p51 && is_fractional(values[i]);
    }
    return 2 * whole_rows <= draft->rows && 6 * fractions >= draft->rows * draft->taxa.count;
}

/* Tells an assemblage from a table of climate or other measurements whose names are not known. The mark of an
 * assemblage is its zeros. */
static bool is_assemblage(const Draft *draft)
{
    enum { MOST_MEASUREMENTS = 30 };
    const size_t count = draft->taxa.count;
    size_t measurements = 0;
    for (size_t i = 0; i < count; i++)
        if (draft->taxa.items[i].meaning == MEANS_ORGANISM)
            return true;
    for (size_t i = 0; i < draft->fields.count; i++)
        measurements += draft->fields.items[i].meaning == MEANS_ENVIRONMENT;
    if (count < 2 || 5 * count_negative_columns(draft) >= count ||
        (count <= MOST_MEASUREMENTS && 20 * count_absences(draft) < draft->rows * count &&
         is_measured(draft)))
        return false;
    return measurements == 0 || count > 2 * measurements || (draft->writes_zeros && count > measurements);
}

/* Predictors keep their gaps. */
static void mark_gaps(Draft *draft)
{
    size_t gaps = 0;
    const Matrix *values = draft_matrix(draft);
    for (double *value = values->values; value < matrix_row(values, draft->rows); value++) {
        if (isnan(*value) && draft->options->blanks == BLANKS_ZERO)
            *value = 0;
        if (isnan(*value) || is_missing_code(&draft->frame->notation, *value)) {
            *value = NAN;
            gaps++;
        }
    }
    if (gaps > 0)
        note(draft->notes, "Read %zu value%s as missing.", gaps, plural(gaps));
}

static bool refuse_value(const Draft *draft, size_t row, size_t taxon, Error *err)
{
    const double value = draft_value(draft, row, taxon);
    const char *sample = draft_sample(draft, row), *name = draft->taxa.items[taxon].name;
    if (isnan(value))
        return fail(err,
                    "%s has no value for %s, and this file does not use blanks for its zeros; fill it in, or "
                    "set 'blanks: zero' if none were found",
                    sample, name);
    const char *text = number_text(draft->arena, value);
    if (is_missing_code(&draft->frame->notation, value))
        return fail(err,
                    "%s has %s for %s, which marks a gap and is no abundance; correct it, remove the sample, "
                    "or give it a value, as in marks: {\"%s\": 0}",
                    sample, text, name, text);
    return fail(err,
                "%s has %s for %s, but an abundance cannot be negative; if the column is not a taxon, set "
                "'taxa: {except: [%s]}', and for measurements set 'units: other'",
                sample, text, name, name);
}

/* A stray 0 does not undo a file's habit of leaving its zeros blank. */
static bool blanks_prevail(const Draft *draft, const bool *seen)
{
    size_t blanks = 0, zeros = 0;
    for (size_t row = 0; row < draft->rows; row++)
        for (size_t i = 0; i < draft->taxa.count; i++) {
            const double value = draft_value(draft, row, i);
            blanks += seen[i] && isnan(value);
            zeros += value == 0;
        }
    return zeros > 0 && blanks >= 10 * zeros;
}

static bool check_abundances(Draft *draft, Error *err)
{
    const Notation *notation = &draft->frame->notation;
    const Matrix *matrix = draft_matrix(draft);
    const bool blank_is_zero = !draft->writes_zeros || draft->options->blanks == BLANKS_ZERO;
    /* A column that is blank throughout is a taxon on the counting sheet that was never seen. */
    bool *seen = NEW(draft->arena, bool, draft->taxa.count);
    for (size_t row = 0; !blank_is_zero && row < draft->rows; row++)
        for (size_t i = 0; i < draft->taxa.count; i++)
            seen[i] |= !isnan(draft_value(draft, row, i));
    if (!blank_is_zero && blanks_prevail(draft, seen))
        memset(seen, false, draft->taxa.count);
    size_t blanks = 0;
    for (size_t row = 0; row < draft->rows; row++) {
        double *values = matrix_row(matrix, row);
        for (size_t i = 0; i < draft->taxa.count; i++) {
            if (isnan(values[i]) && !seen[i]) {
                values[i] = 0;
                blanks++;
            } else if (!is_abundance(values[i]) ||
                       (notation->missing.count > 0 && is_missing_code(notation, values[i]))) {
                return refuse_value(draft, row, i, err);
            }
        }
    }
    if (blanks > 0)
        note(draft->notes, "Read %zu blank%s as 0.", blanks, plural(blanks));
    return true;
}

bool draft_check_cells(Draft *draft, Error *err)
{
    if (draft->fault_count > 0)
        return report_faults(draft, err);
    if (!draft->taxa_chosen && !draft->predictors && draft->options->units == UNSET_CHOICE &&
        !is_assemblage(draft)) {
        bool *all = memset(NEW(draft->arena, bool, draft->taxa.count), true, draft->taxa.count);
        const char *names = draft_remove_taxa(draft, all, true);
        if (names)
            note(draft->notes,
                 "Kept as descriptive, since this does not look like an assemblage: %s. If these are taxa, "
                 "set 'taxa'.",
                 names);
    }
    for (size_t i = 0; i < draft->options->marks.count; i++)
        note(draft->notes, "Any '%s' among the taxa is read as %s.", draft->options->marks.keys[i],
             number_text(draft->arena, draft->options->marks.items[i]));
    if (draft->predictors) {
        mark_gaps(draft);
        return true;
    }
    return !(draft->irregular || draft->frame->notation.missing.count > 0) || check_abundances(draft, err);
}
