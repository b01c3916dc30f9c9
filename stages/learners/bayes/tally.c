#include "stages/learners/bayes/tally.h"

#include "stages/learners/classes.h"

Tally tally_new(Arena *arena, const Examples *examples, unsigned distributions)
{
    const size_t classes = examples->classes.count, columns = examples->x.columns;
    const size_t gaussian = distributions >> GAUSSIAN & 1, multinomial = distributions >> MULTINOMIAL & 1,
                 bernoulli = distributions >> BERNOULLI & 1;
    return (Tally){classes,
                   NEW(arena, double, classes),
                   matrix_zeroed(arena, gaussian * classes, columns),
                   matrix_zeroed(arena, gaussian * classes, columns),
                   matrix_zeroed(arena, multinomial * classes, columns),
                   matrix_zeroed(arena, multinomial, columns),
                   matrix_zeroed(arena, bernoulli * classes, columns)};
}

Tally tally_copy(Arena *arena, const Tally *tally)
{
    return (Tally){tally->classes,
                   COPY(arena, double, tally->totals, tally->classes),
                   matrix_copy(arena, &tally->means),
                   matrix_copy(arena, &tally->squares),
                   matrix_copy(arena, &tally->sums),
                   matrix_copy(arena, &tally->lowest),
                   matrix_copy(arena, &tally->occurrences)};
}

/* Samples of one class are added several at a time, which spares most of the reading and writing of the
 * tally. */
enum { BUNCH = 8 };

typedef struct {
    size_t count;
    const double *rows[BUNCH];
    double weights[BUNCH];
} Bunch;

#define EACH_OF_BUNCH _Pragma("GCC unroll 8") for (size_t i = 0; i < BUNCH; i++)

/* Chan's update, for further samples that have that share of the weight, gap from the mean, and squares of
 * their own. */
ALWAYS_INLINE void merge_moments(double weight_before, double share, double gap, double own, double *mean,
                                 double *squares)
{
    *mean += share * gap;
    *squares += own + weight_before * share * gap * gap;
}

VECTORIZED static void add_moments(Bunch bunch, double before, double weight, size_t columns,
                                   double *restrict means, double *restrict squares)
{
    const double inverse = 1 / weight, share = weight / (before + weight);
    for (size_t j = 0; j < columns; j++) {
        double offsets[BUNCH], mean = 0, sum = 0;
        EACH_OF_BUNCH mean += bunch.weights[i] * (offsets[i] = bunch.rows[i][j] - bunch.rows[0][j]);
        mean *= inverse;
        EACH_OF_BUNCH sum += bunch.weights[i] * (offsets[i] - mean) * (offsets[i] - mean);
        merge_moments(before, share, bunch.rows[0][j] - means[j] + mean, sum, &means[j], &squares[j]);
    }
}

VECTORIZED static void add_sums(Bunch bunch, size_t columns, double *restrict sums, double *restrict lowest)
{
    for (size_t j = 0; j < columns; j++) {
        double sum = sums[j], low = lowest[j];
        EACH_OF_BUNCH sum += bunch.weights[i] * bunch.rows[i][j];
        EACH_OF_BUNCH low = bunch.rows[i][j] < low ? bunch.rows[i][j] : low;
        sums[j] = sum;
        lowest[j] = low;
    }
}

/* In the order of the totals, so that the two are equal for a predictor that always occurs. */
VECTORIZED static void add_occurrences(Bunch bunch, size_t columns, double *restrict occurrences)
{
    for (size_t j = 0; j < columns; j++) {
        double sum = 0;
        EACH_OF_BUNCH sum += bunch.weights[i] * (bunch.rows[i][j] > 0 ? 1.0 : 0.0);
        occurrences[j] += sum;
    }
}

static void add_bunch(Tally *tally, size_t c, Bunch *bunch)
{
    double weight = 0;
    for (size_t i = bunch->count; i < BUNCH; i++) {
        bunch->rows[i] = bunch->rows[0];
        bunch->weights[i] = 0;
    }
    EACH_OF_BUNCH weight += bunch->weights[i];
    const size_t columns = tally->means.columns;
    if (tally->means.rows > 0)
        add_moments(*bunch, tally->totals[c], weight, columns, matrix_row(&tally->means, c),
                    matrix_row(&tally->squares, c));
    if (tally->sums.rows > 0)
        add_sums(*bunch, columns, matrix_row(&tally->sums, c), tally->lowest.values);
    if (tally->occurrences.rows > 0)
        add_occurrences(*bunch, columns, matrix_row(&tally->occurrences, c));
    tally->totals[c] += weight;
    bunch->count = 0;
}

void tally_add(Arena *scratch, Tally *tally, const Examples *examples, Rows rows, const double *weights)
{
    Bunch *bunches = NEW(scratch, Bunch, tally->classes);
    for (size_t i = 0; i < rows.count; i++) {
        const size_t sample = rows.items[i], c = (size_t)examples->y[sample];
        Bunch *bunch = &bunches[c];
        bunch->rows[bunch->count] = matrix_row(&examples->x, sample);
        if (examples->x.columns < 64)
            matrix_prefetch_row(&examples->x, sample);
        bunch->weights[bunch->count++] = weights ? weights[sample] : 1;
        if (bunch->count == BUNCH)
            add_bunch(tally, c, bunch);
    }
    for (size_t c = 0; c < tally->classes; c++)
        if (bunches[c].count > 0)
            add_bunch(tally, c, &bunches[c]);
}

void tally_merge(void *tally, const void *other)
{
    const Tally *to = tally, *from = other;
    const size_t columns = to->means.columns;
    for (size_t c = 0; c < to->means.rows; c++) {
        const double share = from->totals[c] / (to->totals[c] + from->totals[c]);
        for (size_t at = c * columns; from->totals[c] > 0 && at < (c + 1) * columns; at++)
            merge_moments(to->totals[c], share, from->means.values[at] - to->means.values[at],
                          from->squares.values[at], &to->means.values[at], &to->squares.values[at]);
    }
    vector_add(to->totals, 1, from->totals, to->classes);
    vector_add(to->sums.values, 1, from->sums.values, to->sums.rows * columns);
    vector_add(to->lowest.values, 1, from->lowest.values,
               to->lowest.rows * columns); /* only the sign matters */
    vector_add(to->occurrences.values, 1, from->occurrences.values, to->occurrences.rows * columns);
}

Tally tally_balanced(Arena *arena, const Tally *tally)
{
    const double *factors = class_balance(arena, tally->totals, tally->classes);
    const Tally balanced = tally_copy(arena, tally);
    const Matrix weighted[] = {
        {tally->classes, 1, balanced.totals}, balanced.squares, balanced.sums, balanced.occurrences};
    for (const Matrix *matrix = weighted; matrix < weighted + COUNT_OF(weighted); matrix++)
        for (size_t c = 0; c < matrix->rows; c++)
            for (size_t j = 0; j < matrix->columns; j++)
                matrix_row(matrix, c)[j] *= factors[c];
    return balanced;
}

size_t tally_first_negative(const Tally *tally)
{
    for (size_t j = 0; j < tally->lowest.rows * tally->lowest.columns; j++)
        if (tally->lowest.values[j] < 0)
            return j;
    return NOT_FOUND;
}
