/* Telling from its numbers that a table was read the wrong way round, where its names do not show it. */
#include "stages/data/read/draft.h"
#include "stages/numerics/summary.h"

enum { LEAST_EACH_WAY = 6, MOST_TAXA = 20000 };

/* The standard deviation over the mean. */
static double unevenness(Moments sums)
{
    return moments_sd(sums) / moments_mean(sums);
}

static bool make_wholes(Moments sums)
{
    return unevenness(sums) < 0.02 && (fabs(sums.mean - 100) < 2 || fabs(sums.mean - 1) < 0.02);
}

/* Samples are counted to like sums, whereas a few taxa are common and most are rare. */
bool draft_check_orientation(const Draft *draft, Error *err)
{
    const size_t taxa = draft->taxa.count;
    if (draft->taxa_chosen || draft->predictors || draft->options->id.count > 0 || taxa < LEAST_EACH_WAY ||
        draft->rows < LEAST_EACH_WAY || draft->rows > MOST_TAXA)
        return true;
    for (size_t i = 0; i < draft->fields.count; i++)
        if (draft->fields.items[i].meaning <= MEANS_RECORD)
            return true;
    for (size_t i = 0; i < draft->taxa.count; i++)
        if (draft->taxa.items[i].meaning == MEANS_ORGANISM)
            return true;
    double *totals = NEW(draft->arena, double, taxa);
    Moments rows = {0};
    for (size_t row = 0; row < draft->rows; row++) {
        const double *cells = draft_row(draft, row);
        double sum = 0;
        for (size_t i = 0; i < taxa; i++) {
            const double value = is_abundance(cells[i]) ? cells[i] : 0;
            sum += value;
            totals[i] += value;
        }
        moments_add(&rows, sum);
    }
    const Moments columns = moments_of(totals, taxa, 1);
    const bool turned =
        make_wholes(columns) ? unevenness(rows) > 0.1 : unevenness(columns) < 0.5 && unevenness(rows) > 1;
    return !turned || fail(err,
                           "the columns (%s) have like sums, as samples do, and the rows do not; set "
                           "'layout: transposed' if each row is a taxon, or else 'layout: wide'",
                           names_join(draft->arena, draft_taxon_names(draft), 3));
}
